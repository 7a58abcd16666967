#include "ends.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/run.h"

enum { REQUEST = 200, CLIENTS = 10 };

static struct {
	int client, origin;
} routes[CLIENTS];
static struct bench_bytes reply;
static char *inbox;

static size_t
offer_reply(int origin, size_t sent)
{
	ssize_t count = send(origin, reply.data + sent, reply.len - sent, MSG_DONTWAIT);
	bench_check(count >= 0 || errno == EAGAIN);
	return count > 0 ? (size_t)count : 0;
}

static long
fetch_all(void *unused)
{
	size_t sent[CLIENTS];
	for (int i = 0; i < CLIENTS; i++)
		bench_check(send(routes[i].client, reply.data, REQUEST, 0) == REQUEST);
	for (int i = 0; i < CLIENTS; i++) {
		bench_check(recv(routes[i].origin, inbox, REQUEST, MSG_WAITALL) == REQUEST);
		sent[i] = offer_reply(routes[i].origin, 0);
	}
	for (int i = 0; i < CLIENTS; i++) {
		for (size_t received = 0; received < reply.len;) {
			if (sent[i] < reply.len)
				sent[i] += offer_reply(routes[i].origin, sent[i]);
			ssize_t count =
				recv(routes[i].client, inbox + received, reply.len - received, 0);
			bench_check(count > 0);
			received += (size_t)count;
		}
		bench_check(memcmp(inbox, reply.data, reply.len) == 0);
	}
	return CLIENTS;
}

struct proxy_place
start_ends(const struct bench_workload *workload)
{
	int origin = bench_listen(SOCK_STREAM);
	struct proxy_place place = { bench_listen(SOCK_STREAM), bench_port(origin) };
	bench_no_delay(origin);
	if (bench_fork_server()) {
		close(origin);
		return place;
	}

	reply = bench_payload(workload->size);
	inbox = bench_alloc(1, reply.len);
	for (int i = 0; i < CLIENTS; i++) {
		routes[i].client = bench_connect(SOCK_STREAM, bench_port(place.listener));
		bench_check(poll(&(struct pollfd){ origin, POLLIN }, 1, 10000) == 1);
		bench_check((routes[i].origin = accept(origin, NULL, NULL)) >= 0);
	}
	bench_measure(fetch_all, NULL);
	bench_finish();
}
