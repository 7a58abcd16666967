/* The calls that send a reply, whole or as a stream. Each may come from any thread (http/lock.h). A
 * failure in one is not returned: the exchange is marked as broken, and the loop closes it. */
#include "http/server/server.h"

#include <errno.h>
#include <event2/buffer.h>

#include "buffer/pack.h"
#include "http/input.h"
#include "http/message/names.h"
#include "http/message/writer.h"
#include "http/output.h"
#include "stream/own_writes.h"
#include "sys/log.h"

static int
write_piece(struct evhttp_connection *conn, struct evhttp_request *req, struct evbuffer *piece)
{
	if (et_reply_of(req)->framing == ET_FRAMING_CHUNKED)
		return et_http_write_chunk(conn, piece);
	return et_http_write_body(conn, piece);
}

/* The head, and what is in the output buffer. */
static int
write_start(struct evhttp_connection *conn, struct evhttp_request *req, bool streamed)
{
	if (et_http_write_reply_head(conn, req, streamed) != 0)
		return -ENOMEM;
	/* What follows a 101 or a successful CONNECT is the start of the tunnel, and no body. */
	if (et_reply_of(req)->framing == ET_FRAMING_NO_BODY && !et_response_opens_tunnel(req))
		return evbuffer_drain(req->output_buffer, SIZE_MAX) ? -ENOMEM : 0;
	return write_piece(conn, req, req->output_buffer);
}

/* Begins output, and says whether the write callback will have anything to tell the program. */
static void
begin_output(struct evhttp_connection *conn, const struct evhttp_request *req, bool has_drained_cb)
{
	et_http_begin_output(conn);
	bool is_quiet = !has_drained_cb && req->on_complete_cb == NULL &&
	                evbuffer_get_length(conn->bev->input) == 0;
	et_stream_set_quiet_writes(conn->bev, is_quiet);
}

static void
start(struct evhttp_connection *conn, struct evhttp_request *req, bool streamed)
{
	bool written = false;
	if (!et_server_side(conn)->broken) {
		/* First, so that the write goes ahead of an end of input that is waiting. */
		et_http_enable_reading(conn);
		if (et_unlikely(et_server_side(conn)->pipeline.state != ET_PIPELINE_APART) &&
		    !streamed)
			et_reply_of(req)->is_own_memory =
				et_buffer_is_own_memory(req->output_buffer);
		begin_output(conn, req, false);
		written = write_start(conn, req, streamed) == 0;
		et_http_end_output(conn);
	}
	if (streamed)
		et_exchange_begin_stream(conn, req);
	else
		et_exchange_end_reply(conn, req);
	if (written)
		et_http_watch_client(conn);
	else
		et_exchange_abort(conn);
}

void
et_http_send_whole(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (et_exchange_state(conn) == ET_EXCHANGE_RECEIVING)
		et_http_stop_receiving(conn, req);
	start(conn, req, false);
}

void
et_http_set_status(struct evhttp_connection *conn, struct evhttp_request *req, int code,
                   const char *reason)
{
	if (et_request_set_status(req, code,
	                          et_span_of(reason ? reason : et_http_usual_reason(code))))
		et_exchange_mark_broken(conn);
}

/* The connection, if `req` is a server's and its reply has not been ended. */
static struct evhttp_connection *
open_for_reply(const struct evhttp_request *req)
{
	struct evhttp_connection *conn = et_http_connection_of(req);
	return conn && conn->role->side == ET_HTTP_SERVER && !et_exchange_reply_has_ended(conn)
	               ? conn
	               : NULL;
}

/* As open_for_reply, for a call that hands the request back: one with no connection is freed. */
static struct evhttp_connection *
open_for_end(struct evhttp_request *req)
{
	struct evhttp_connection *conn = open_for_reply(req);
	if (conn == NULL && (req->evcon == NULL || req->evcon->freed))
		et_request_free(req);
	else if (conn == NULL)
		et_warn("evhttp: ignoring a reply to a request that is not waiting for one");
	return conn;
}

/* Whether no final status has been sent. An interim one is forgotten. */
static bool
takes_a_status(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (et_exchange_state(conn) != ET_EXCHANGE_STREAMING)
		return true;
	if (et_reply_of(req)->framing != ET_FRAMING_NO_BODY || !et_response_is_interim(req))
		return false;
	et_exchange_restart_reply(conn);
	return true;
}

struct evhttp_connection *
et_http_ready_for_whole(struct evhttp_request *req)
{
	struct evhttp_connection *conn = open_for_end(req);
	if (conn == NULL || takes_a_status(conn, req))
		return conn;
	/* It is too late for another status, but the client must not take the body for whole. */
	et_exchange_mark_broken(conn);
	evhttp_send_reply_end(req);
	return NULL;
}

void
evhttp_send_reply(struct evhttp_request *req, int code, const char *reason, struct evbuffer *body)
{
	bool moved = body == NULL || evbuffer_add_buffer(req->output_buffer, body) == 0;
	struct et_http_lock *lock = et_request_lock(req);
	struct evhttp_connection *conn = et_http_ready_for_whole(req);
	if (conn != NULL) {
		if (!moved)
			et_exchange_mark_broken(conn);
		et_http_set_status(conn, req, code, reason);
		et_http_send_whole(conn, req);
	}
	et_http_unlock(lock);
}

void
evhttp_send_reply_start(struct evhttp_request *req, int code, const char *reason)
{
	struct et_http_lock *lock = et_request_lock(req);
	struct evhttp_connection *conn = open_for_reply(req);
	if (conn != NULL && takes_a_status(conn, req)) {
		et_http_set_status(conn, req, code, reason);
		start(conn, req, true);
	}
	et_http_unlock(lock);
}

static void
send_chunk_locked(struct evhttp_request *req, struct evbuffer *piece,
                  void (*cb)(struct evhttp_connection *, void *), void *arg)
{
	struct evhttp_connection *conn = open_for_reply(req);
	if (conn == NULL || et_server_side(conn)->broken ||
	    et_reply_of(req)->framing == ET_FRAMING_NO_BODY || evbuffer_get_length(piece) == 0)
		return;
	et_reply_of(req)->drained_cb = cb;
	et_reply_of(req)->drained_arg = arg;
	begin_output(conn, req, cb != NULL);
	int err = write_piece(conn, req, piece);
	et_http_end_output(conn);
	if (err)
		et_exchange_abort(conn);
}

void
evhttp_send_reply_chunk_with_cb(struct evhttp_request *req, struct evbuffer *piece,
                                void (*cb)(struct evhttp_connection *, void *), void *arg)
{
	struct et_http_lock *lock = et_request_lock(req);
	send_chunk_locked(req, piece, cb, arg);
	et_http_unlock(lock);
}

void
evhttp_send_reply_chunk(struct evhttp_request *req, struct evbuffer *piece)
{
	evhttp_send_reply_chunk_with_cb(req, piece, NULL, NULL);
}

static void
finish_now(struct evhttp_connection *conn)
{
	if (et_http_on_worker(conn->lock)) {
		et_http_report_drained_later(conn);
		return;
	}
	et_http_enter(conn);
	et_exchange_finish(conn);
	et_http_leave(conn);
}

static void
end_locked(struct evhttp_request *req)
{
	struct evhttp_connection *conn = open_for_end(req);
	if (conn == NULL)
		return;
	/* The program may have changed its mind, or written its own reply to the bufferevent. */
	et_http_recheck_keep_alive(conn, req);
	if (et_http_is_reading(&conn->reader))
		et_http_stop_receiving(conn, req);
	et_exchange_end_reply(conn, req);
	req->chunked = false;

	bool is_chunked = et_reply_of(req)->framing == ET_FRAMING_CHUNKED;
	bool written = !et_server_side(conn)->broken;
	if (written) {
		begin_output(conn, req, false);
		written = !is_chunked || et_http_write_text(conn, "0\r\n\r\n") == 0;
		et_http_end_output(conn);
	}
	if (!written)
		et_exchange_abort(conn);
	else if (!is_chunked && !et_http_has_unsent(conn))
		finish_now(conn);
}

void
evhttp_send_reply_end(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	end_locked(req);
	et_http_unlock(lock);
}
