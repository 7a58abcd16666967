/* An exchange: one request and its reply. A connection has one at a time, and looks at the next
 * request only when the reply is written. That also sets its pace: one handler a turn. (pipeline.c
 * has the exception.)
 *
 *   RECEIVING --whole request--> HELD --send_reply, send_error--> SENDING
 *                                HELD --send_reply_start--> STREAMING --send_reply_end--> SENDING
 *   SENDING --all written--> RECEIVING, or CLOSING after the connection's last reply
 *
 * A reply may also begin while RECEIVING, from a header callback or as a refusal. STREAMING goes
 * back if its status was only an interim one. In any state the connection may be dropped.
 *
 * - The reader is at work only in RECEIVING and STREAMING.
 * - HELD, STREAMING and SENDING have a request, until the connection is dropped. RECEIVING has one
 *   from its first byte.
 * - Only the loop's thread leaves SENDING. */
#include "http/server/server.h"

#include <event2/buffer.h>

#include "http/bufferevent.h"
#include "http/input.h"
#include "sys/alloc.h"

static bool
may_follow(enum et_exchange_state next, enum et_exchange_state now)
{
	if (now == ET_EXCHANGE_SENDING)
		return next == ET_EXCHANGE_RECEIVING || next == ET_EXCHANGE_CLOSING;
	return now != ET_EXCHANGE_CLOSING && next != ET_EXCHANGE_CLOSING &&
	       !(now == ET_EXCHANGE_HELD && next == ET_EXCHANGE_RECEIVING);
}

static void
set_state(struct evhttp_connection *conn, enum et_exchange_state next)
{
	et_assert(may_follow(next, et_exchange_state(conn)));
	et_assert(next == ET_EXCHANGE_RECEIVING || next == ET_EXCHANGE_STREAMING ||
	          !et_http_is_reading(&conn->reader));
	et_assert(next == ET_EXCHANGE_RECEIVING || next == ET_EXCHANGE_CLOSING || conn->freed ||
	          !TAILQ_EMPTY(&conn->requests));
	et_server_side(conn)->state = next;
}

/* The request */

struct evhttp_request *
et_exchange_add_request(struct evhttp_connection *conn)
{
	et_assert(TAILQ_EMPTY(&conn->requests));
	struct evhttp_request *req = evhttp_request_new(NULL, et_server_side(conn)->server);
	if (req == NULL || (req->remote_host = et_strdup(conn->address)) == NULL) {
		if (req != NULL)
			et_request_free(req);
		evhttp_connection_free(conn);
		return NULL;
	}
	req->remote_port = conn->port;
	req->kind = EVHTTP_REQUEST;
	req->flags = EVHTTP_REQ_OWN_CONNECTION;
	req->userdone = true;
	req->evcon = conn;
	et_request_of(req)->lock = et_http_lock_share(conn->lock);
	et_request_enqueue(req, &conn->requests);
	return req;
}

/* Unless the program wants to see it now, the request is made when its first byte comes. */
void
et_exchange_begin(struct evhttp_connection *conn)
{
	struct evhttp *http = et_server_side(conn)->server;
	bool is_new = et_exchange_state(conn) == ET_EXCHANGE_RECEIVING;
	set_state(conn, ET_EXCHANGE_RECEIVING);
	et_http_become_idle(conn, is_new);
	et_http_begin_message(&conn->reader);
	et_http_set_callbacks(conn);
	et_http_enable_reading(conn);

	struct evhttp_request *req;
	if (http->new_request_cb == NULL || (req = et_exchange_add_request(conn)) == NULL)
		return;
	bool wanted;
	ET_HTTP_CALL_PROGRAM(conn, http->new_request_cb,
	                     wanted = http->new_request_cb(req, http->new_request_arg) >= 0);
	if (!wanted)
		evhttp_connection_free(conn);
}

void
et_exchange_hold(struct evhttp_connection *conn)
{
	if (et_exchange_state(conn) == ET_EXCHANGE_RECEIVING)
		set_state(conn, ET_EXCHANGE_HELD);
}

/* The reply */

void
et_exchange_begin_stream(struct evhttp_connection *conn, struct evhttp_request *req)
{
	set_state(conn, ET_EXCHANGE_STREAMING);
	et_reply_of(req)->drained_cb = NULL;
	req->userdone = false;
}

void
et_exchange_restart_reply(struct evhttp_connection *conn)
{
	set_state(conn,
	          et_http_is_reading(&conn->reader) ? ET_EXCHANGE_RECEIVING : ET_EXCHANGE_HELD);
}

void
et_exchange_end_reply(struct evhttp_connection *conn, struct evhttp_request *req)
{
	set_state(conn, ET_EXCHANGE_SENDING);
	et_reply_of(req)->drained_cb = NULL;
	req->userdone = true;
}

void
et_exchange_finish_early(struct evhttp_connection *conn)
{
	et_assert(et_exchange_state(conn) == ET_EXCHANGE_SENDING);
	et_request_free(TAILQ_FIRST(&conn->requests));
	et_http_timer_clear(&et_server_side(conn)->disconnect_check);
	et_exchange_begin(conn);
}

void
et_exchange_finish(struct evhttp_connection *conn)
{
	et_assert(et_exchange_state(conn) == ET_EXCHANGE_SENDING && !et_http_on_worker(conn->lock));
	bool after_run = et_pipeline_has_unsent(conn);
	if (after_run)
		et_pipeline_note_drained(conn);
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	et_request_dequeue(req);
	et_request_pin(req);
	if (req->on_complete_cb != NULL)
		ET_HTTP_CALL_PROGRAM(conn, req->on_complete_cb,
		                     req->on_complete_cb(req, req->on_complete_cb_arg));
	bool is_last = et_reply_of(req)->is_last;
	bool close_ends_body = is_last && et_http_plan_close(conn, req);
	et_request_free(req);
	et_request_unpin(req);

	if (conn->freed)
		return;
	if (is_last) {
		set_state(conn, ET_EXCHANGE_CLOSING);
		et_http_close(conn, close_ends_body);
		return;
	}
	et_http_timer_clear(&et_server_side(conn)->disconnect_check);
	et_exchange_begin(conn);
	/* As in libevent, the next handler waits behind the turn's other callbacks. */
	if (!conn->freed &&
	    (et_http_input_has_ended(conn) || evbuffer_get_length(conn->bev->input) > 0))
		et_pipeline_read_on(conn, after_run && !et_http_input_has_ended(conn));
}

/* Failures */

void
et_exchange_mark_broken(struct evhttp_connection *conn)
{
	et_server_side(conn)->broken = true;
}

void
et_exchange_abort(struct evhttp_connection *conn)
{
	et_exchange_mark_broken(conn);
	et_http_set_callbacks(conn);
	bufferevent_disable(conn->bev, EV_READ | EV_WRITE);
	bufferevent_trigger_event(conn->bev, BEV_EVENT_WRITING | BEV_EVENT_ERROR,
	                          BEV_TRIG_DEFER_CALLBACKS);
}

void
et_exchange_report_failure(struct evhttp_connection *conn, struct evhttp_request *req,
                           enum evhttp_request_error error)
{
	const struct et_http_reply *reply = et_reply_of(req);
	bool ended = et_exchange_reply_has_ended(conn);
	bool tells_errors = et_server_side(conn)->server->new_request_cb != NULL;
	et_request_pin(req);
	if (error == EVREQ_HTTP_REQUEST_CANCEL)
		et_request_release(req);
	else if (!ended && (!req->userdone || conn->paused || reply->gone_cb != NULL))
		et_request_detach(req);

	if (tells_errors && req->error_cb != NULL)
		ET_HTTP_CALL_PROGRAM(conn, req->error_cb, req->error_cb(error, req->cb_arg));
	if (reply->gone_cb != NULL && !ended && !et_request_of(req)->freed)
		ET_HTTP_CALL_PROGRAM(conn, reply->gone_cb, reply->gone_cb(req, reply->gone_arg));
	et_request_unpin(req);
}

void
et_exchange_drop(struct evhttp_connection *conn, enum evhttp_request_error error)
{
	et_http_stop_reader(&conn->reader);
	et_exchange_mark_broken(conn);
	if (!TAILQ_EMPTY(&conn->requests))
		et_exchange_report_failure(conn, TAILQ_FIRST(&conn->requests), error);
	evhttp_connection_free(conn);
}
