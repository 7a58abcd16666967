/* A broadcast as a bare loop of sends. */
#include <poll.h>
#include <sys/socket.h>

#include "peer.h"

static void
serve(const struct bench_workload *workload)
{
	struct bench_bytes frame = frame_of(bench_payload(BROADCAST), BINARY, false);
	int listening = start_listeners(NULL), fds[LISTENERS];
	for (int i = 0; i < LISTENERS; i++) {
		bench_check(poll(&(struct pollfd){ listening, POLLIN }, 1, -1) == 1);
		bench_check((fds[i] = accept(listening, NULL, NULL)) >= 0);
	}
	for (char prompt[16];;) {
		if (recv(fds[LISTENERS - 1], prompt, sizeof prompt, 0) <= 0)
			poll(NULL, 0, -1); /* The client has finished, and its end is the run's. */
		for (int i = 0; i < LISTENERS; i++)
			bench_check(send(fds[i], frame.data, frame.len, 0) == (ssize_t)frame.len);
	}
}

BENCH_WORKLOADS({ "ws/broadcast-16k", serve })
