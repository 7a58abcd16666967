/* A server in a child process, for a measured program to call. It is not measured itself. */
#include "client.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static void
watch(int epoll, int fd)
{
	struct epoll_event event = { EPOLLIN, { .fd = fd } };
	bench_check(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) == 0);
}

/* Accepted sockets block, which is no hindrance: each has one request at a time. */
void
bench_respond(int listener, struct bench_bytes reply)
{
	static struct epoll_event ready[1024];
	static char request[64 * 1024];
	int epoll = epoll_create1(0);
	watch(epoll, listener);
	for (;;) {
		int count = epoll_wait(epoll, ready, BENCH_COUNT(ready), -1);
		for (int i = 0; i < count; i++) {
			int fd = ready[i].data.fd;
			if (fd == listener) {
				watch(epoll, accept(listener, NULL, NULL));
				continue;
			}
			ssize_t len = recv(fd, request, sizeof request, 0);
			struct bench_bytes out =
				reply.len > 0 ? reply : (struct bench_bytes){ request, len };
			if (len <= 0 || send(fd, out.data, out.len, 0) < 0)
				close(fd);
		}
	}
}

uint16_t
bench_fork_responder(struct bench_bytes reply)
{
	int listener = bench_listen(SOCK_STREAM);
	uint16_t port = bench_port(listener);
	bench_no_delay(listener);
	if (bench_fork_helper())
		bench_respond(listener, reply);
	close(listener);
	return port;
}
