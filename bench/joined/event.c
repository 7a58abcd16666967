/* A TCP proxy made with the library's relay, and the same written by hand. Both turn off Nagle's
 * algorithm, as HAProxy does. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <eventail.h>

#include "ends.h"
#include "harness/event_base.h"

enum { PAUSE_AT = 512 * 1024 };

static uint16_t origin_port;
static void (*join)(struct bufferevent *client, struct bufferevent *origin);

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
	if (evbuffer_get_length(bufferevent_get_output(to)) < PAUSE_AT)
		return;
	bufferevent_setcb(to, forward, resume, NULL, from);
	bufferevent_disable(from, EV_READ);
}

static void
join_by_hand(struct bufferevent *client, struct bufferevent *origin)
{
	resume(client, origin);
	resume(origin, client);
}

static void
join_by_relay(struct bufferevent *client, struct bufferevent *origin)
{
	bench_check(eventail_bufferevent_relay(client, origin, NULL, NULL) == 0);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *base)
{
	int upstream = bench_connect(SOCK_STREAM, origin_port);
	bench_check(evutil_make_socket_nonblocking(upstream) == 0);
	bench_no_delay(fd);
	bench_no_delay(upstream);
	struct bufferevent *client = bufferevent_socket_new(base, fd, 0);
	struct bufferevent *origin = bufferevent_socket_new(base, upstream, 0);
	bench_check(client != NULL && origin != NULL);
	join(client, origin);
}

static void
serve(const struct bench_workload *workload)
{
	struct proxy_place place = start_ends(workload);
	origin_port = place.origin_port;
	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, on_accept, base, 0, 0, place.listener) != NULL);
	event_base_dispatch(base);
}

static void
serve_by_hand(const struct bench_workload *workload)
{
	join = join_by_hand;
	serve(workload);
}

static void
serve_by_relay(const struct bench_workload *workload)
{
	bench_need_function("eventail_bufferevent_relay");
	join = join_by_relay;
	serve(workload);
}

BENCH_WORKLOADS(JOINED_WORKLOADS("by-hand", serve_by_hand),
                JOINED_WORKLOADS("relay", serve_by_relay))
