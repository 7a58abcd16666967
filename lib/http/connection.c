#include "http/connection.h"

#include <event2/http_compat.h>
#include <eventail.h>

#include "http/bufferevent.h"
#include "sys/alloc.h"

enum { DEFAULT_IO_S = 50 };

struct evhttp_connection *
et_http_connection_new(const struct et_http_role *role, struct event_base *base,
                       struct bufferevent *bev, const char *address, ev_uint16_t port)
{
	struct evhttp_connection *conn = et_calloc(1, role->size);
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
et_http_leave(struct evhttp_connection *conn)
{
	struct et_http_lock *lock = conn->lock;
	et_assert(conn->entered > 0);
	if (--conn->entered == 0 && conn->freed) {
		conn->role->destroy(conn);
		et_http_lock_free(lock);
		et_free(conn->address);
		et_free(conn);
	}
	et_http_unlock(lock);
}

void
et_http_call_close_cb(struct evhttp_connection *conn)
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
	et_http_enter(evcon);
	evcon->freed = true;
	et_http_stop_reader(&evcon->reader);
	evcon->role->stop(evcon);
	et_http_call_close_cb(evcon);

	while (!TAILQ_EMPTY(&evcon->requests))
		et_request_release(TAILQ_FIRST(&evcon->requests));
	if (evcon->bev != NULL)
		et_http_free_bufferevent(et_http_take_bufferevent(evcon));
	et_http_leave(evcon);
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
	evcon->read_timeout_chosen = true;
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
evhttp_connection_set_timeout_tv(struct evhttp_connection *evcon, const struct timeval *timeout)
{
	bool nonzero = timeout != NULL && evutil_timerisset(timeout);
	bool given = nonzero || (timeout != NULL && evcon->open);
	if (evcon->role->set_timeout != NULL)
		evcon->role->set_timeout(evcon, nonzero ? timeout : NULL);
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
	evcon->limits.head = et_http_chosen_limit(size);
}

void
evhttp_connection_set_max_body_size(struct evhttp_connection *evcon, ev_ssize_t size)
{
	evcon->limits.body = et_http_chosen_limit(size);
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
	if (evcon->role->lending != NULL)
		evcon->role->lending(evcon);
	return evcon->bev;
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
