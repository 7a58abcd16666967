/* From a connection's input to a handler, or else to a refusal. */
#include "http/server/server.h"

#include <event2/buffer.h>

#include "http/input.h"
#include "http/message/writer.h"
#include "http/output.h"
#include "stream/lazy_disable.h"

/* Refusing */

/* Answers a request that will not reach its handler. */
static void
refuse(struct evhttp_connection *conn, enum evhttp_request_error error, int code)
{
	if (et_exchange_state(conn) != ET_EXCHANGE_RECEIVING) {
		et_exchange_drop(conn, error);
		return;
	}
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	enum evhttp_cmd_type type = req->type;
	et_exchange_report_failure(conn, req, error);
	if (conn->freed || et_exchange_state(conn) != ET_EXCHANGE_RECEIVING)
		return;
	/* If the program has kept that request, another carries the refusal. */
	if (TAILQ_EMPTY(&conn->requests) && et_exchange_add_request(conn) == NULL)
		return;
	req = TAILQ_FIRST(&conn->requests);
	req->type = type;
	evbuffer_drain(req->output_buffer, SIZE_MAX);
	evhttp_send_error(req, code, NULL);
}

/* Whether to read a body that is too large before refusing it. A client that waits for a 100 will
 * send none. */
static bool
should_skip_body(struct evhttp_connection *conn)
{
	if (!(et_server_side(conn)->server->flags & EVHTTP_SERVER_LINGERING_CLOSE) ||
	    conn->reader.phase == ET_READ_EXCESS)
		return false;
	return !conn->reader.summary.expects_continue || conn->reader.summary.chunked ||
	       evbuffer_get_length(conn->bev->input) > 0;
}

void
et_http_fail_request(struct evhttp_connection *conn, enum evhttp_request_error error)
{
	/* Earlier replies go first. The end of the input is met again when they have gone. */
	if (error == EVREQ_HTTP_EOF && et_http_input_has_ended(conn) &&
	    et_pipeline_has_unsent(conn) && conn->reader.needs_more)
		return;
	if (error == EVREQ_HTTP_INVALID_HEADER)
		refuse(conn, error, HTTP_BADREQUEST);
	else if (error != EVREQ_HTTP_DATA_TOO_LONG)
		et_exchange_drop(conn, error);
	else if (should_skip_body(conn))
		et_http_skip_body(&conn->reader);
	else
		refuse(conn, error, HTTP_ENTITYTOOLARGE);
}

/* Reading */

/* A request is charged to the server's budget from the read that leaves it incomplete. */
static void
charge(struct evhttp_connection *conn, size_t bytes)
{
	struct et_http_server_connection *side = et_server_side(conn);
	if (bytes == side->account.bytes)
		return;
	side->account.body_limit = conn->limits.body.bytes;
	et_http_charge(side->server, &side->account, bytes);
}

void
et_http_evict_request(struct et_http_account *account)
{
	struct et_http_server_connection *side =
		ET_CONTAINER_OF(account, struct et_http_server_connection, account);
	struct evhttp_connection *conn = &side->shared;
	et_http_enter(conn);
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	if (et_http_is_reading(&conn->reader) && req != NULL) { /* Or a worker has answered it. */
		/* Now, since the client need not read the refusal. */
		evbuffer_drain(conn->bev->input, SIZE_MAX);
		evbuffer_drain(req->input_buffer, SIZE_MAX);
		if (side->server->new_request_cb == NULL) /* The program has not seen them. */
			evhttp_clear_headers(req->input_headers);
		refuse(conn, EVREQ_HTTP_BUFFER_ERROR, HTTP_SERVUNAVAIL);
	}
	et_http_leave(conn);
}

static void
await_more(struct evhttp_connection *conn)
{
	const struct et_http_reader *reader = &conn->reader;
	if (!et_http_is_reading_head(reader))
		et_http_note_upload(conn);
	else if (reader->head_cost > 0 || reader->mid_line)
		et_http_start_head_deadline(conn);
	charge(conn, reader->memory + evbuffer_get_length(conn->bev->input));
}

void
et_http_receive(struct evhttp_connection *conn)
{
	if (!et_http_is_reading(&conn->reader)) {
		/* A call that was queued may find reading off, for a request that is held. */
		if ((conn->bev->enabled & EV_READ) && et_http_throttle(conn))
			et_http_check_disconnect_later(conn);
		return;
	}
	do {
		if (TAILQ_EMPTY(&conn->requests) && et_exchange_add_request(conn) == NULL)
			return;
		et_http_read_message(conn);
	} while (!conn->freed && et_pipeline_advance(conn));
	if (et_http_is_reading(&conn->reader))
		await_more(conn);
	else if (!conn->freed)
		charge(conn, 0);
}

static void
send_continue(struct evhttp_connection *conn)
{
	et_http_begin_output(conn);
	int err = et_http_write_text(conn, "HTTP/1.1 100 Continue\r\n\r\n");
	et_http_end_output(conn);
	if (err)
		et_exchange_drop(conn, EVREQ_HTTP_BUFFER_ERROR);
}

void
et_http_receive_head(struct evhttp_connection *conn, struct evhttp_request *req)
{
	const struct et_header_summary *summary = &conn->reader.summary;
	et_http_not_idle(conn);
	et_http_timer_clear(&et_server_side(conn)->head_deadline);
	et_reply_of(req)->client_keeps_alive =
		!summary->close && (summary->keep_alive || req->minor > 0);
	if (summary->doubtful_host || summary->doubtful_framing ||
	    (summary->has_coding && !(summary->chunked && et_request_is_1_1(req)))) {
		refuse(conn, EVREQ_HTTP_INVALID_HEADER, HTTP_BADREQUEST);
		return;
	}
	/* The header callback may still change the limit, or take the body in pieces. */
	if (!et_http_call_header_cb(conn, req) ||
	    et_http_fail_on(conn, et_http_begin_body(conn, req, ET_READ_FINISHED)))
		return;

	if (conn->reader.phase == ET_READ_FINISHED || !et_request_is_1_1(req))
		return;
	if (summary->expects_other)
		refuse(conn, EVREQ_HTTP_INVALID_HEADER, HTTP_EXPECTATIONFAILED);
	else if (summary->expects_continue && et_exchange_state(conn) == ET_EXCHANGE_RECEIVING &&
	         evbuffer_get_length(conn->bev->input) == 0)
		send_continue(conn);
}

void
et_http_stop_receiving(struct evhttp_connection *conn, struct evhttp_request *req)
{
	et_http_not_idle(conn);
	/* A connection over the limit reads nothing, and keeps its deadline for sending the 503. */
	if (et_http_is_reading(&conn->reader))
		et_http_timer_clear(&et_server_side(conn)->head_deadline);
	et_http_abandon_message(conn);
	et_reply_of(req)->is_last = et_reply_of(req)->is_early = true;
}

/* The handler */

static void
call_handler(struct evhttp_connection *conn, struct evhttp_request *req,
             struct et_http_handler handler)
{
	struct bufferevent *bev = conn->bev;
	req->userdone = false;
	et_exchange_hold(conn);
	et_pipeline_note_handler(conn);

	/* Reading is off for a held request. Most handlers reply, which turns it on again. */
	et_stream_disable_reading_lazily(bev);
	if (et_exchange_state(conn) == ET_EXCHANGE_STREAMING || et_reply_of(req)->gone_cb != NULL)
		et_http_watch_client(conn);
	ET_HTTP_CALL_PROGRAM(conn, handler.call, handler.call(req, handler.arg));
	if (!conn->freed && !(bev->enabled & EV_READ))
		bufferevent_disable(bev, EV_READ);
}

void
et_http_dispatch(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_http_handler handler;
	charge(conn, 0);
	et_http_forget_progress(conn);
	int code = et_http_route(et_server_side(conn)->server, req, &handler);
	bool program_ends_it = et_reply_of(req)->gone_cb != NULL ||
	                       et_exchange_state(conn) == ET_EXCHANGE_STREAMING;
	if (code == HTTP_OK) {
		call_handler(conn, req, handler);
	} else if (program_ends_it) {
		refuse(conn, EVREQ_HTTP_INVALID_HEADER, code);
	} else {
		et_exchange_hold(conn);
		if (code == HTTP_NOTFOUND)
			et_http_send_not_found(req);
		else
			evhttp_send_error(req, code, NULL);
	}
}
