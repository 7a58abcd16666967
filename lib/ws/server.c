/* A session that a server's request begins, and what that server may ask of it. */
#include "ws/session.h"

#include "sys/alloc.h"
#include "ws/handshake.h"

static struct evws_connection *
session_of(struct et_http_session *http)
{
	return ET_CONTAINER_OF(http, struct evws_connection, http);
}

static void
drop(struct et_http_session *http)
{
	evws_connection_free(session_of(http));
}

static void
drain(struct et_http_session *http)
{
	evws_close(session_of(http), ET_WS_GOING_AWAY);
}

static void
evict(struct et_http_session *http)
{
	struct evws_connection *ws = session_of(http);
	bufferevent_lock(http->bev);
	ws->charged = 0;
	et_ws_reader_clear(&ws->reader);
	et_ws_fail(ws, ET_WS_TRY_LATER);
	bufferevent_unlock(http->bev);
}

struct evws_connection *
evws_new_session(struct evhttp_request *req, ws_on_msg_cb on_message, void *arg, int options)
{
	int refusal = et_ws_prepare_answer(req);
	if (!refusal && (options & BEV_OPT_THREADSAFE)) {
		struct evhttp_connection *conn = evhttp_request_get_connection(req);
		if (conn == NULL ||
		    et_ws_enable_locking(evhttp_connection_get_bufferevent(conn)) != 0)
			refusal = HTTP_INTERNAL;
	}
	struct evws_connection *ws = refusal ? NULL : et_ws_new(on_message, arg, options);
	if (ws == NULL) {
		et_ws_refuse(req, refusal ? refusal : HTTP_INTERNAL);
		return NULL;
	}
	ws->http.drop = drop;
	ws->http.drain = drain;
	ws->http.evict = evict;
	if (!et_http_upgrade(req, &ws->http)) {
		et_free(ws);
		return NULL;
	}
	et_ws_attach(ws);
	et_ws_open(ws);
	return ws;
}
