/* Replies: which headers they gain, how their body is framed, and whether the connection lasts. */
#include "http/server/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <time.h>

#include "http/message/names.h"
#include "http/message/writer.h"
#include "http/transport.h"
#include "sys/log.h"

static const char *
current_date(void)
{
	static _Thread_local struct {
		time_t second;
		char text[32];
	} date = { .second = -1 };
	time_t now = time(NULL);
	if (now != date.second) {
		struct tm parts;
		evutil_date_rfc1123(date.text, sizeof date.text, gmtime_r(&now, &parts));
		date.second = now;
	}
	return date.text;
}

/* Another status is to follow this one. */
static bool
is_interim(const struct evhttp_request *req)
{
	return req->response_code / 100 == 1 && !et_response_opens_tunnel(req);
}

static bool
asks_to_close(const struct evhttp_request *req, const struct et_header_facts *facts)
{
	return facts->close || ((req->flags & EVHTTP_PROXY_REQUEST) && !facts->proxy_keep_alive);
}

static bool
may_persist(const struct evhttp_request *req, const struct et_header_facts *asked,
            const struct et_header_facts *given)
{
	if (!et_request_is_1_1(req) && !(req->major == 1 && asked->keep_alive))
		return false;
	return (req->type == EVHTTP_REQ_CONNECT && et_response_opens_tunnel(req)) ||
	       !(asks_to_close(req, asked) || asks_to_close(req, given));
}

/* Removes framing headers that would have the client wait for a body that is dropped, or look for
 * chunks in a stream that has none (RFC 9110 §8.6, RFC 9112 §6.1). */
static void
remove_false_framing(struct evhttp_request *req, struct et_header_facts *given, bool streamed)
{
	bool drops_body = (is_interim(req) || req->response_code == HTTP_NOCONTENT) &&
	                  !et_response_opens_tunnel(req) &&
	                  evbuffer_get_length(req->output_buffer) > 0;
	if (given->has_length && drops_body) {
		et_header_remove_all(req->output_headers, "Content-Length");
		given->has_length = false;
	}
	if (given->has_coding &&
	    (drops_body || (streamed && (given->has_length || !et_request_is_1_1(req))))) {
		et_header_remove_all(req->output_headers, "Transfer-Encoding");
		given->has_coding = given->chunked = false;
	}
}

static void
choose_framing(struct evhttp_connection *conn, struct evhttp_request *req,
               const struct et_header_facts *given, bool streamed)
{
	conn->incoming.framing = et_response_has_body(req) ? ET_BODY_RAW : ET_BODY_NONE;
	if (conn->incoming.framing == ET_BODY_RAW && !given->has_length) {
		if (streamed && et_request_is_1_1(req))
			conn->incoming.framing = ET_BODY_CHUNKED;
		else if (streamed || (given->has_coding && !given->chunked))
			conn->last_use = true; /* Only the close shows where it ends. */
	}
	req->chunked = conn->incoming.framing == ET_BODY_CHUNKED;
	conn->last_use |= !may_persist(req, &conn->reader.facts, given);
}

static int
announce_close(struct evhttp_request *req)
{
	et_header_remove_all(req->output_headers, "Connection");
	et_header_remove_all(req->output_headers, "Proxy-Connection");
	if (req->flags & EVHTTP_PROXY_REQUEST)
		return 0;
	return et_header_append_text(req->output_headers, "Connection", "close");
}

static int
add_automatic_headers(struct evhttp_connection *conn, struct evhttp_request *req,
                      const struct et_header_facts *given, bool streamed)
{
	struct evhttp *http = conn->incoming.server;
	struct evkeyvalq *headers = req->output_headers;
	const struct et_header_facts *asked = &conn->reader.facts;
	bool is_1_1 = et_request_is_1_1(req), has_body = conn->incoming.framing != ET_BODY_NONE;
	int err = 0;

	if (req->chunked && !given->chunked)
		err |= et_header_append_text(headers, "Transfer-Encoding", "chunked");
	if (is_1_1 && !given->has_date)
		err |= et_header_append_text(headers, "Date", current_date());
	if (!is_1_1 && !conn->last_use && !given->keep_alive)
		err |= et_header_append_text(headers, "Connection", "keep-alive");
	if (has_body && !streamed && !given->has_length && !given->has_coding &&
	    (is_1_1 || asked->keep_alive))
		err |= et_http_announce_length(req, evbuffer_get_length(req->output_buffer));
	if (has_body && !given->has_type && http->content_type != NULL)
		err |= et_header_append_text(headers, "Content-Type", http->content_type);

	bool cut_short = !streamed && conn->incoming.reply == ET_REPLY_NOT_DUE && !given->close;
	if ((asks_to_close(req, asked) && req->response_code != HTTP_SWITCH_PROTOCOLS) || cut_short)
		err |= announce_close(req);
	return err;
}

static int
write_piece(struct evhttp_connection *conn, struct evbuffer *piece)
{
	if (conn->incoming.framing == ET_BODY_CHUNKED)
		return et_http_write_chunk(conn, piece);
	return et_http_write_body(conn, piece);
}

/* The head, and what is in the output buffer. */
static int
write_start(struct evhttp_connection *conn, struct evhttp_request *req, bool streamed)
{
	if (req->major == 0 && req->minor == 0) /* Its first line has not come. */
		req->major = req->minor = 1;
	et_header_heed_edits(&conn->reader.facts, req->input_headers);
	struct et_header_facts given = et_header_survey(req->output_headers);
	remove_false_framing(req, &given, streamed);
	choose_framing(conn, req, &given, streamed);
	if (add_automatic_headers(conn, req, &given, streamed) ||
	    et_http_write_response_head(conn, req))
		return -ENOMEM;

	/* What follows a 101 or a successful CONNECT is the start of the tunnel, and no body. */
	if (conn->incoming.framing == ET_BODY_NONE && !et_response_opens_tunnel(req))
		return evbuffer_drain(req->output_buffer, SIZE_MAX) ? -ENOMEM : 0;
	return write_piece(conn, req->output_buffer);
}

void
et_http_break(struct evhttp_connection *conn)
{
	conn->incoming.broken = true;
	et_http_claim_transport(conn);
	bufferevent_disable(conn->bev, EV_READ | EV_WRITE);
	bufferevent_trigger_event(conn->bev, BEV_EVENT_WRITING | BEV_EVENT_ERROR,
	                          BEV_TRIG_DEFER_CALLBACKS);
}

static bool
start(struct evhttp_connection *conn, struct evhttp_request *req, bool streamed)
{
	bool written = false;
	if (!conn->incoming.broken) {
		/* First, so that the write goes ahead of an end of input that is waiting. */
		et_http_want_input(conn);
		et_http_begin_output(conn);
		written = write_start(conn, req, streamed) == 0;
		et_http_end_output(conn);
	}
	conn->incoming.reply = streamed ? ET_REPLY_STREAMING : ET_REPLY_ENDED;
	conn->incoming.drained_cb = NULL;
	req->userdone = !streamed;
	if (written)
		et_http_watch_client(conn);
	else
		et_http_break(conn);
	return written;
}

bool
et_http_begin_stream(struct evhttp_connection *conn, struct evhttp_request *req)
{
	return start(conn, req, true);
}

void
et_http_send_whole(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (conn->incoming.reply == ET_REPLY_NOT_DUE)
		et_http_stop_reading(conn);
	start(conn, req, false);
}

void
et_http_set_status(struct evhttp_connection *conn, struct evhttp_request *req, int code,
                   const char *reason)
{
	if (et_request_set_status(req, code,
	                          et_span_of(reason ? reason : et_http_usual_reason(code))))
		conn->incoming.broken = true;
}

/* The connection, if `req` is a server's and its reply has not been ended. */
static struct evhttp_connection *
open_for_reply(const struct evhttp_request *req)
{
	struct evhttp_connection *conn = et_http_serving(req);
	return conn && conn->incoming.server && conn->incoming.reply != ET_REPLY_ENDED ? conn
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
takes_a_status(struct evhttp_connection *conn, const struct evhttp_request *req)
{
	struct et_http_incoming *in = &conn->incoming;
	if (in->reply == ET_REPLY_STREAMING && in->framing == ET_BODY_NONE && is_interim(req))
		in->reply =
			conn->reader.phase == ET_READ_NOTHING ? ET_REPLY_HELD : ET_REPLY_NOT_DUE;
	return in->reply != ET_REPLY_STREAMING;
}

struct evhttp_connection *
et_http_ready_for_whole(struct evhttp_request *req)
{
	struct evhttp_connection *conn = open_for_end(req);
	if (conn == NULL || takes_a_status(conn, req))
		return conn;
	/* It is too late for another status, but the client must not take the body for whole. */
	conn->incoming.broken = true;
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
		conn->incoming.broken |= !moved;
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
		et_http_begin_stream(conn, req);
	}
	et_http_unlock(lock);
}

static void
send_chunk_locked(struct evhttp_request *req, struct evbuffer *piece,
                  void (*cb)(struct evhttp_connection *, void *), void *arg)
{
	struct evhttp_connection *conn = open_for_reply(req);
	if (conn == NULL || conn->incoming.broken || conn->incoming.framing == ET_BODY_NONE ||
	    evbuffer_get_length(piece) == 0)
		return;
	conn->incoming.drained_cb = cb;
	conn->incoming.drained_arg = arg;
	et_http_begin_output(conn);
	int err = write_piece(conn, piece);
	et_http_end_output(conn);
	if (err)
		et_http_break(conn);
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
	et_http_hold(conn);
	et_http_finish_exchange(conn);
	et_http_let_go(conn);
}

static void
end_locked(struct evhttp_request *req)
{
	struct evhttp_connection *conn = open_for_end(req);
	if (conn == NULL)
		return;
	struct et_http_incoming *in = &conn->incoming;
	/* The program may have changed its mind, or written its own reply to the transport. */
	et_header_heed_edits(&conn->reader.facts, req->input_headers);
	conn->last_use |= !may_persist(req, &conn->reader.facts, &conn->reader.facts);
	if (conn->reader.phase != ET_READ_NOTHING)
		et_http_stop_reading(conn);
	in->reply = ET_REPLY_ENDED;
	in->drained_cb = NULL;
	req->userdone = true;
	req->chunked = false;

	et_http_begin_output(conn);
	if (!in->broken && in->framing == ET_BODY_CHUNKED)
		in->broken = et_http_write_text(conn, "0\r\n\r\n") != 0;
	et_http_end_output(conn);
	if (in->broken)
		et_http_break(conn);
	else if (in->framing != ET_BODY_CHUNKED && !et_http_has_unsent(conn))
		finish_now(conn);
}

void
evhttp_send_reply_end(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	end_locked(req);
	et_http_unlock(lock);
}
