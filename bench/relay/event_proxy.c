/* A TCP proxy that stops reading from one side while too much waits for the other. The forked
 * process plays both the clients and the origin. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>

#include "harness/client.h"
#include "harness/event_base.h"

enum { REPLY = 1 << 20, STALLED_CLIENTS = 50, SLOW_LINK = 64 * 1024 };

/* A workload's variant. Its size is how much may wait. */
enum { TIMED, STALLED };

static size_t pause_at;
static int origin_listener;

/* The proxy */

static void forward(struct bufferevent *from, void *to);

static void
resume(struct bufferevent *to, void *from)
{
	bufferevent_setcb(to, forward, NULL, NULL, from);
	bufferevent_enable(from, EV_READ);
}

static void
forward(struct bufferevent *from, void *to)
{
	bench_check(bufferevent_write_buffer(to, bufferevent_get_input(from)) == 0);
	if (evbuffer_get_length(bufferevent_get_output(to)) < pause_at)
		return;
	bufferevent_setcb(to, forward, resume, NULL, from);
	bufferevent_disable(from, EV_READ);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *base)
{
	int upstream = bench_connect_plainly(SOCK_STREAM, bench_port(origin_listener));
	bench_check(evutil_make_socket_nonblocking(upstream) == 0);
	struct bufferevent *ends[] = { bufferevent_socket_new(base, fd, 0),
		                       bufferevent_socket_new(base, upstream, 0) };
	bench_check(ends[0] != NULL && ends[1] != NULL);
	for (int i = 0; i < 2; i++) {
		bufferevent_setcb(ends[i], forward, NULL, NULL, ends[!i]);
		bench_check(bufferevent_enable(ends[i], EV_READ) == 0);
	}
}

/* Its peers */

struct route {
	int client, origin;
};

static struct bench_bytes reply;

static struct route
open_route(uint16_t port)
{
	struct route route = { .client = bench_connect(SOCK_STREAM, port) };
	bench_check(poll(&(struct pollfd){ origin_listener, POLLIN }, 1, -1) == 1);
	bench_check((route.origin = accept(origin_listener, NULL, NULL)) >= 0);
	return route;
}

/* Sends what fits of the reply from `sent` on, and returns how much that was. */
static size_t
offer_reply(const struct route *route, size_t sent)
{
	ssize_t count = send(route->origin, reply.data + sent, REPLY - sent, MSG_DONTWAIT);
	bench_check(count >= 0 || errno == EAGAIN);
	return count > 0 ? (size_t)count : 0;
}

static long
fetch(void *arg)
{
	static char inbox[REPLY];
	const struct route *route = arg;
	bench_check(send(route->client, "?", 1, 0) == 1 && recv(route->origin, inbox, 1, 0) == 1);
	for (size_t sent = 0, received = 0; received < REPLY;) {
		if (sent < REPLY)
			sent += offer_reply(route, sent);
		ssize_t count = recv(route->client, inbox + received, REPLY - received, 0);
		bench_check(count > 0);
		received += (size_t)count;
	}
	bench_check(memcmp(inbox, reply.data, REPLY) == 0);
	return 1;
}

/* Each client takes one reply, and leaves the next unread. */
static void
weigh_stalled_clients(uint16_t port)
{
	for (int i = 0; i <= STALLED_CLIENTS; i++) {
		struct route route = open_route(port);
		/* Otherwise the kernel would hold the second reply. */
		bench_check(setsockopt(route.client, SOL_SOCKET, SO_RCVBUF, &(int){ SLOW_LINK },
		                       sizeof(int)) == 0);
		fetch(&route);
		for (size_t sent = 0, count = 1; sent < REPLY && count > 0; sent += count) {
			count = offer_reply(&route, sent);
			bench_await_idle_server(2);
		}
		if (i == 0) /* The proxy has now paid what it pays only once. */
			bench_memory_begin();
	}
	bench_await_idle_server(50);
	bench_memory_end(STALLED_CLIENTS);
}

static void
drive(uint16_t port, const void *arg)
{
	const struct bench_workload *workload = arg;
	reply = bench_payload(REPLY);
	if (workload->variant == STALLED) {
		weigh_stalled_clients(port);
		return;
	}
	struct route route = open_route(port);
	bench_measure(fetch, &route);
}

static void
serve(const struct bench_workload *workload)
{
	pause_at = (size_t)workload->size;
	origin_listener = bench_listen(SOCK_STREAM);
	int listening = bench_listen(SOCK_STREAM);
	if (workload->variant == STALLED)
		bench_check(setsockopt(listening, SOL_SOCKET, SO_SNDBUF, &(int){ SLOW_LINK },
		                       sizeof(int)) == 0);
	bench_fork_client(listening, drive, workload);

	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, on_accept, base, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "relay/proxy-1m", serve, 512L * 1024, TIMED },
                { "relay/stalled-memory", serve, 64L * 1024, STALLED })
