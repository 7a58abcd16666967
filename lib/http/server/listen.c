/* A server's listening sockets. */
#include "http/server/server.h"

#include <event2/listener.h>

#include "http/bufferevent.h"
#include "stream/listener.h"
#include "stream/socket/connector.h"
#include "sys/alloc.h"
#include "sys/socket.h"

enum {
	BACKLOG = 128,
	MOST_LAST_ACCEPTS = 4096, /* A drain does not go on for as long as clients keep coming. */
	OPTIONS = LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE,
};

struct evhttp_bound_socket {
	TAILQ_ENTRY(evhttp_bound_socket) link;
	struct evhttp *server;
	struct evconnlistener *listener; /* NULL after a drain. */
	bool has_no_delay;               /* Its connections inherit that. */
	struct et_http_bev_maker bev_maker;
};

/* NULL if the program leaves it to us. */
static struct bufferevent *
make_bufferevent(struct evhttp_bound_socket *bound)
{
	struct event_base *base = et_base_or_current(bound->server->base);
	const struct et_http_bev_maker makers[] = { bound->bev_maker, bound->server->bev_maker };
	struct bufferevent *bev = NULL;
	for (size_t i = 0; i < ET_COUNT(makers) && bev == NULL; i++)
		bev = makers[i].call ? makers[i].call(base, makers[i].arg) : NULL;
	return bev;
}

/* False if the program has freed the server meanwhile. */
static bool
serve(struct evhttp_bound_socket *bound, evutil_socket_t fd, const struct sockaddr *peer,
      socklen_t peer_len)
{
	struct evhttp *http = bound->server;
	if (!bound->has_no_delay && (peer->sa_family == AF_INET || peer->sa_family == AF_INET6))
		et_http_set_no_delay(et_base_or_current(http->base), fd);
	bool freed = false;
	http->freed_notice = &freed;
	struct bufferevent *bev = make_bufferevent(bound);
	if (!freed) {
		et_http_serve(http, bev, fd, peer, peer_len);
	} else {
		if (bev != NULL)
			et_http_free_bufferevent(bev);
		evutil_closesocket(fd);
	}
	if (!freed)
		http->freed_notice = NULL;
	return !freed;
}

static void
accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int peer_len,
         void *bound)
{
	serve(bound, fd, peer, (socklen_t)peer_len);
}

static struct evhttp_bound_socket *
first_listening(struct evhttp *http)
{
	struct evhttp_bound_socket *bound = TAILQ_FIRST(&http->sockets);
	while (bound != NULL && bound->listener == NULL)
		bound = TAILQ_NEXT(bound, link);
	return bound;
}

/* A client in the queue takes itself for connected, and closing the listener would reset it.
 * Serving one calls the program, which may delete any socket. */
bool
et_http_stop_listening(struct evhttp *http)
{
	struct evhttp_bound_socket *bound;
	for (int accepts = 0; (bound = first_listening(http)) != NULL; accepts++) {
		struct sockaddr_storage peer;
		socklen_t len = sizeof peer;
		et_socket_t fd =
			accepts >= MOST_LAST_ACCEPTS
				? -EAGAIN
				: et_socket_accept(evconnlistener_get_fd(bound->listener),
		                                   (struct sockaddr *)&peer, &len, ET_SOCKET_OURS);
		if (fd < 0) {
			evconnlistener_free(bound->listener);
			bound->listener = NULL;
		} else if (!serve(bound, fd, (struct sockaddr *)&peer, len)) {
			return false;
		}
	}
	return true;
}

void
et_http_free_a_descriptor(void *http)
{
	if (!et_http_close_oldest_lingering(http) && !et_http_close_idlest(http))
		et_http_close_slowest(http);
}

/* Completes `bound`, or frees it if there is no listener. */
static struct evhttp_bound_socket *
adopt(struct evhttp *http, struct evhttp_bound_socket *bound, struct evconnlistener *listener)
{
	if (listener == NULL) {
		et_free(bound);
		return NULL;
	}
	*bound = (struct evhttp_bound_socket){ .server = http, .listener = listener };
	TAILQ_INSERT_TAIL(&http->sockets, bound, link);
	et_listener_on_shortage(listener, et_http_free_a_descriptor, http);
	return bound;
}

struct evhttp_bound_socket *
evhttp_bind_listener(struct evhttp *http, struct evconnlistener *listener)
{
	struct evhttp_bound_socket *bound = et_malloc(sizeof *bound);
	if (bound == NULL || adopt(http, bound, listener) == NULL)
		return NULL;
	evconnlistener_set_cb(listener, accepted, bound);
	return bound;
}

struct evhttp_bound_socket *
evhttp_accept_socket_with_handle(struct evhttp *http, evutil_socket_t fd)
{
	struct evhttp_bound_socket *bound = et_malloc(sizeof *bound);
	if (bound == NULL)
		return NULL;
	struct event_base *base = et_base_or_current(http->base);
	return adopt(http, bound, evconnlistener_new(base, accepted, bound, OPTIONS, 0, fd));
}

struct evhttp_bound_socket *
evhttp_bind_socket_with_handle(struct evhttp *http, const char *address, ev_uint16_t port)
{
	struct evutil_addrinfo *local = et_find_local_address(address, port, AF_UNSPEC);
	if (local == NULL)
		return NULL;
	struct evhttp_bound_socket *bound = et_malloc(sizeof *bound);
	if (bound != NULL) {
		struct evconnlistener *listener = evconnlistener_new_bind(
			et_base_or_current(http->base), accepted, bound, OPTIONS, BACKLOG,
			local->ai_addr, (int)local->ai_addrlen);
		bound = adopt(http, bound, listener);
	}
	/* Once here, which spares each connection the call. */
	if (bound != NULL)
		bound->has_no_delay = et_http_set_no_delay(evconnlistener_get_base(bound->listener),
		                                           evconnlistener_get_fd(bound->listener));
	int err = et_socket_error();
	evutil_freeaddrinfo(local);
	et_set_socket_error(err);
	return bound;
}

int
evhttp_accept_socket(struct evhttp *http, evutil_socket_t fd)
{
	return evhttp_accept_socket_with_handle(http, fd) ? 0 : -1;
}

int
evhttp_bind_socket(struct evhttp *http, const char *address, ev_uint16_t port)
{
	return evhttp_bind_socket_with_handle(http, address, port) ? 0 : -1;
}

void
evhttp_del_accept_socket(struct evhttp *http, struct evhttp_bound_socket *bound)
{
	TAILQ_REMOVE(&http->sockets, bound, link);
	if (bound->listener != NULL)
		evconnlistener_free(bound->listener);
	et_free(bound);
}

void
evhttp_foreach_bound_socket(struct evhttp *http, evhttp_bound_socket_foreach_fn *visit, void *arg)
{
	struct evhttp_bound_socket *bound, *rest;
	TAILQ_FOREACH_SAFE(bound, &http->sockets, link, rest)
		visit(bound, arg);
}

void
evhttp_bound_set_bevcb(struct evhttp_bound_socket *bound,
                       struct bufferevent *(*cb)(struct event_base *, void *), void *arg)
{
	bound->bev_maker = (struct et_http_bev_maker){ cb, arg };
}

struct evconnlistener *
evhttp_bound_socket_get_listener(struct evhttp_bound_socket *bound)
{
	return bound->listener;
}

evutil_socket_t
evhttp_bound_socket_get_fd(struct evhttp_bound_socket *bound)
{
	return bound->listener != NULL ? evconnlistener_get_fd(bound->listener) : -1;
}
