#include "echo_proxy.h"

#include <event2/listener.h>

#include "harness/event_base.h"

enum { MESSAGE = 200 };

static struct bufferevent *(*open_client)(struct event_base *, int fd);
static struct sockaddr_in origin;

static void
forward(struct bufferevent *from, void *to)
{
	bench_check(bufferevent_write_buffer(to, bufferevent_get_input(from)) == 0);
}

/* A client leaves only once it has had its reply, so nothing is left to flush. */
static void
on_event(struct bufferevent *bev, short what, void *other)
{
	if (what & BEV_EVENT_CONNECTED)
		return;
	bufferevent_free(bev);
	bufferevent_free(other);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *base)
{
	struct bufferevent *ends[] = { open_client(base, fd),
		                       bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE) };
	bench_check(ends[0] != NULL && ends[1] != NULL);
	bench_check(bufferevent_socket_connect(ends[1], (struct sockaddr *)&origin,
	                                       sizeof origin) == 0);
	for (int i = 0; i < 2; i++) {
		bufferevent_setcb(ends[i], forward, NULL, on_event, ends[!i]);
		bench_check(bufferevent_enable(ends[i], EV_READ | EV_WRITE) == 0);
	}
}

void
serve_echo_proxy(struct bench_client client,
                 struct bufferevent *(*open)(struct event_base *, int fd))
{
	open_client = open;
	bench_need_fds(2 * client.connections);
	origin = bench_loopback(bench_fork_responder((struct bench_bytes){ 0 }));
	client.request = client.reply = bench_payload(MESSAGE);
	int listening = bench_start_client(&client);
	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, on_accept, base, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}
