#include "http/server/upgrade.h"

#include "http/bufferevent.h"
#include "http/server/server.h"

static void
evict_session(struct et_http_account *account)
{
	struct et_http_session *session = ET_CONTAINER_OF(account, struct et_http_session, account);
	session->evict(session);
}

void
et_http_charge_session(struct et_http_session *session, size_t bytes)
{
	et_http_charge(session->server, &session->account, bytes);
}

bool
et_http_upgrade(struct evhttp_request *req, struct et_http_session *session)
{
	struct evhttp_connection *conn = et_http_ready_for_whole(req);
	if (conn == NULL)
		return false;
	if (et_exchange_state(conn) != ET_EXCHANGE_HELD)
		et_exchange_mark_broken(conn);
	et_http_set_status(conn, req, HTTP_SWITCH_PROTOCOLS, NULL);
	et_http_send_whole(conn, req);
	if (et_server_side(conn)->broken)
		return false;

	session->server = et_server_side(conn)->server;
	session->server->open_count++;
	LIST_INSERT_HEAD(&session->server->sessions, session, link);
	session->account = (struct et_http_account){ .evict = evict_session };
	et_http_drain_note_session(session->server);
	session->bev = et_http_take_bufferevent(conn);
	bufferevent_set_timeouts(session->bev, NULL, NULL);
	bufferevent_enable(session->bev, EV_READ);

	et_request_free(req);
	conn->open = false;
	evhttp_connection_free(conn);
	return true;
}

void
et_http_leave_server(struct et_http_session *session)
{
	LIST_REMOVE(session, link);
	session->server->open_count--;
	et_http_charge_session(session, 0);
	et_http_drain_note_departure(session->server);
}

void
et_http_close_session(struct et_http_session *session)
{
	et_http_free_bufferevent(session->bev);
}
