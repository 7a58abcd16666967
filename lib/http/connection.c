#include "http/connection.h"

#include <event2/http_compat.h>
#include <eventail.h>

#include "http/client/dial.h"
#include "http/transport.h"
#include "sys/alloc.h"

enum { DEFAULT_CONNECT_S = 45, DEFAULT_IO_S = 50 };

struct evhttp_connection *
et_http_connection_new(const struct et_http_role *role, struct event_base *base,
                       struct bufferevent *bev, const char *address, ev_uint16_t port)
{
	struct evhttp_connection *conn = et_calloc(1, sizeof *conn);
	if (conn == NULL)
		return NULL;
	if (address != NULL && (conn->address = et_strdup(address)) == NULL) {
		et_free(conn);
		return NULL;
	}
	conn->role = role;
	conn->base = base;
	conn->bev = bev;
	conn->port = port;
	TAILQ_INIT(&conn->requests);
	return conn;
}

void
et_http_let_go(struct evhttp_connection *conn)
{
	struct et_http_lock *lock = conn->lock;
	if (--conn->holds == 0 && conn->freed) {
		et_http_lock_free(lock);
		et_free(conn->address);
		et_free(conn->dialer.local_address);
		et_free(conn);
	}
	et_http_unlock(lock);
}

void
et_http_announce_close(struct evhttp_connection *conn)
{
	bool owed = conn->open;
	conn->open = false;
	if (owed && conn->close_cb != NULL)
		ET_HTTP_CALL_PROGRAM(conn, conn->close_cb, conn->close_cb(conn, conn->close_arg));
}

void
evhttp_connection_free(struct evhttp_connection *evcon)
{
	if (evcon->freed)
		return;
	et_http_hold(evcon);
	evcon->freed = true;
	evcon->reader.phase = ET_READ_NOTHING;
	evcon->role->stop(evcon);
	et_http_announce_close(evcon);

	et_http_clear_timer(evcon);
	while (!TAILQ_EMPTY(&evcon->requests))
		et_request_release(TAILQ_FIRST(&evcon->requests));
	if (evcon->bev != NULL)
		et_http_free_transport(et_http_take_transport(evcon));
	et_http_let_go(evcon);
}

static void
timer_expired(evutil_socket_t fd, short what, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_hold(conn);
	void (*on_timer)(struct evhttp_connection *) = conn->on_timer;
	/* A worker may have cleared it or set it again while this waited for the lock. */
	if (on_timer != NULL && !evtimer_pending(&conn->timer, NULL)) {
		et_http_clear_timer(conn);
		on_timer(conn);
	}
	et_http_let_go(conn);
}

void
et_http_set_timer(struct evhttp_connection *conn, const struct timeval *delay,
                  void (*on_timer)(struct evhttp_connection *))
{
	et_http_clear_timer(conn);
	conn->on_timer = on_timer;
	evtimer_assign(&conn->timer, et_base_or_current(conn->base), timer_expired, conn);
	if (conn->incoming.deadline_runs)
		et_event_make_internal(&conn->timer);
	if (event_add(&conn->timer, delay) != 0) /* Too early is better than never. */
		event_active(&conn->timer, EV_TIMEOUT, 1);
}

void
et_http_clear_timer(struct evhttp_connection *conn)
{
	if (conn->on_timer == NULL)
		return;
	conn->on_timer = NULL;
	event_del_noblock(&conn->timer);
	event_debug_unassign(&conn->timer);
}

static struct timeval
or_none(const struct timeval *timeout)
{
	return timeout ? *timeout : (struct timeval){ 0 };
}

void
evhttp_connection_set_read_timeout_tv(struct evhttp_connection *evcon,
                                      const struct timeval *timeout)
{
	evcon->read_timeout = or_none(timeout);
	evcon->has_own_timeout = true;
	evcon->incoming.has_default_deadline = false;
	et_http_apply_timeouts(evcon);
}

void
evhttp_connection_set_write_timeout_tv(struct evhttp_connection *evcon,
                                       const struct timeval *timeout)
{
	evcon->write_timeout = or_none(timeout);
	evcon->has_own_timeout = true;
	et_http_apply_timeouts(evcon);
}

void
evhttp_connection_set_connect_timeout_tv(struct evhttp_connection *evcon,
                                         const struct timeval *timeout)
{
	evcon->dialer.timeout = or_none(timeout);
	evcon->dialer.timeout_set_alone = true;
	et_http_redo_connect_timeout(evcon);
}

void
evhttp_connection_set_timeout_tv(struct evhttp_connection *evcon, const struct timeval *timeout)
{
	bool nonzero = timeout != NULL && evutil_timerisset(timeout);
	bool given = nonzero || (timeout != NULL && evcon->open);
	if (!evcon->dialer.timeout_set_alone) {
		evcon->dialer.timeout =
			nonzero ? *timeout : (struct timeval){ DEFAULT_CONNECT_S, 0 };
		et_http_redo_connect_timeout(evcon);
	}
	evcon->write_timeout = given ? *timeout : (struct timeval){ DEFAULT_IO_S, 0 };
	evhttp_connection_set_read_timeout_tv(evcon, &evcon->write_timeout);
	evcon->has_own_timeout = given;
}

int
eventail_http_has_own_timeout(const struct evhttp_connection *conn)
{
	return conn->has_own_timeout;
}

void
evhttp_connection_set_timeout(struct evhttp_connection *evcon, int seconds)
{
	evhttp_connection_set_timeout_tv(evcon,
	                                 seconds < 0 ? NULL : &(struct timeval){ seconds, 0 });
}

void
evhttp_connection_set_max_headers_size(struct evhttp_connection *evcon, ev_ssize_t size)
{
	evcon->caps.head = et_http_chosen_cap(size);
}

void
evhttp_connection_set_max_body_size(struct evhttp_connection *evcon, ev_ssize_t size)
{
	evcon->caps.body = et_http_chosen_cap(size);
}

void
evhttp_connection_set_ext_method_cmp(struct evhttp_connection *evcon, evhttp_ext_method_cb cb)
{
	evcon->ext_method_cb = cb;
}

void
evhttp_connection_set_closecb(struct evhttp_connection *evcon,
                              void (*cb)(struct evhttp_connection *, void *), void *arg)
{
	evcon->close_cb = cb;
	evcon->close_arg = arg;
}

void
evhttp_connection_set_base(struct evhttp_connection *evcon, struct event_base *base)
{
	evcon->base = base;
	bufferevent_base_set(base, evcon->bev);
}

struct event_base *
evhttp_connection_get_base(struct evhttp_connection *evcon)
{
	return evcon->base;
}

struct bufferevent *
evhttp_connection_get_bufferevent(struct evhttp_connection *evcon)
{
	return evcon->bev;
}

struct evhttp *
evhttp_connection_get_server(struct evhttp_connection *evcon)
{
	return evcon->incoming.server;
}

void
evhttp_connection_get_peer(struct evhttp_connection *evcon, char **address, ev_uint16_t *port)
{
	*address = evcon->address;
	*port = evcon->port;
}

const struct sockaddr *
evhttp_connection_get_addr(struct evhttp_connection *evcon)
{
	return evcon->peer_size > 0 ? (const struct sockaddr *)&evcon->peer : NULL;
}
