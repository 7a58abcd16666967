/* Writing a request. Nothing is added to its headers but what frames its body.
 *
 * A body is whole in the request's output buffer, or else streamed:
 *
 *   WHOLE --eventail_http_stream_body--> OPEN --eventail_http_end_body--> ENDED
 *
 * Pieces of a streamed body collect in that buffer until the request is on the wire, and the server
 * has sent any 100 that is expected. From then on the client is ET_UPLOAD_STREAMING, each piece
 * goes straight to the output, and the program is asked for more whenever that has drained. */
#include "http/client/connection.h"

#include <errno.h>
#include <event2/buffer.h>

#include "http/message/names.h"
#include "http/message/writer.h"
#include "http/output.h"

struct evhttp_ext_method
et_client_method(const struct evhttp_connection *conn, ev_uint32_t type)
{
	struct evhttp_ext_method method = et_http_method_of_type(type);
	if (method.method != NULL || conn->ext_method_cb == NULL)
		return method;
	if (conn->ext_method_cb(&method) != 0 || method.type != type ||
	    (method.method != NULL && !et_http_is_token(et_span_of(method.method))))
		method.method = NULL;
	return method;
}

/* NULL unless the body is streamed. */
static struct et_request_options *
stream_of(struct evhttp_request *req)
{
	struct et_request_options *options = et_request_of(req)->options;
	return options != NULL && options->stream != ET_BODY_WHOLE ? options : NULL;
}

/* Moves what has collected to the output, and ends the body if the program has. */
static int
write_streamed(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_request_options *options = stream_of(req);
	bool ended = options->stream == ET_BODY_ENDED;
	et_client_side(conn)->upload = ended ? ET_UPLOAD_QUEUED : ET_UPLOAD_STREAMING;
	options->body_cb_is_due = !ended;
	if (options->body_left < 0) {
		int err = et_http_write_chunk(conn, req->output_buffer);
		return err == 0 && ended ? et_http_write_text(conn, "0\r\n\r\n") : err;
	}
	options->body_left -= (int64_t)evbuffer_get_length(req->output_buffer);
	if (options->body_left < 0 || (ended && options->body_left > 0))
		return -EMSGSIZE; /* The program has changed the header or the buffer since. */
	return et_http_write_body(conn, req->output_buffer);
}

static int
write_body(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (stream_of(req) != NULL)
		return write_streamed(conn, req);
	et_client_side(conn)->upload = ET_UPLOAD_QUEUED;
	return et_http_write_body(conn, req->output_buffer);
}

static int
add_framing(struct evhttp_request *req, const struct et_header_summary *given,
            ev_uint16_t method_flags)
{
	if (stream_of(req) != NULL)
		stream_of(req)->body_left = given->has_length ? given->length : -1;
	if (given->has_length || given->has_coding)
		return 0;
	if (stream_of(req) != NULL)
		return et_header_append_text(req->output_headers, "Transfer-Encoding", "chunked");
	size_t length = evbuffer_get_length(req->output_buffer);
	return length > 0 || (method_flags & EVHTTP_METHOD_HAS_BODY)
	               ? et_http_add_content_length(req, length)
	               : 0;
}

static int
write_request(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_http_client *client = et_client_side(conn);
	struct evhttp_ext_method method = et_client_method(conn, req->type);
	struct et_header_summary given = et_header_scan(req->output_headers);
	bool has_body = evbuffer_get_length(req->output_buffer) > 0 || stream_of(req) != NULL;
	bool holds_body = given.expects_continue && has_body && et_request_is_1_1(req);
	client->request_closes = given.close || (!et_request_is_1_1(req) && !given.keep_alive);
	client->upload = holds_body ? ET_UPLOAD_AWAITS_CONTINUE : ET_UPLOAD_QUEUED;

	if (given.has_proxy_connection)
		evhttp_remove_header(req->output_headers, "Proxy-Connection");
	if (method.method == NULL || add_framing(req, &given, method.flags) ||
	    et_http_write_request_head(conn, req, method.method))
		return -ENOMEM;
	return holds_body ? 0 : write_body(conn, req);
}

int
et_client_send_request(struct evhttp_connection *conn, struct evhttp_request *req)
{
	et_http_begin_output(conn);
	int err = write_request(conn, req);
	et_http_end_output(conn);
	return err;
}

int
et_client_send_held_body(struct evhttp_connection *conn, struct evhttp_request *req)
{
	et_assert(et_client_side(conn)->upload == ET_UPLOAD_AWAITS_CONTINUE);
	et_http_begin_output(conn);
	int err = write_body(conn, req);
	et_http_end_output(conn);
	if (stream_of(req) != NULL && !et_http_has_unsent(conn))
		et_http_report_drained_later(conn);
	return err;
}

/* Streamed bodies */

const char *
et_client_check_streamed_body(struct evhttp_request *req)
{
	if (stream_of(req) == NULL)
		return NULL;
	struct et_header_summary given = et_header_scan(req->output_headers);
	if (given.doubtful_framing || given.has_coding != given.chunked)
		return "the headers cannot frame a streamed body";
	if (!given.has_length)
		return req->major == 1 && req->minor == 0 ? "HTTP/1.0 needs a Content-Length"
		                                          : NULL;
	int64_t excess = (int64_t)evbuffer_get_length(req->output_buffer) - given.length;
	bool fits = stream_of(req)->stream == ET_BODY_ENDED ? excess == 0 : excess <= 0;
	return fits ? NULL : "the body does not match its Content-Length";
}

void
et_client_ask_for_body(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_request_options *options = stream_of(req);
	if (!options->body_cb_is_due || options->body_cb == NULL)
		return;
	options->body_cb_is_due = false;
	et_request_pin(req);
	ET_CALL_PROGRAM(options->body_cb, -1, options->body_cb(req, options->body_arg));
	et_request_unpin(req);
}

int
eventail_http_stream_body(struct evhttp_request *req, void (*cb)(struct evhttp_request *, void *),
                          void *arg)
{
	if (req->evcon != NULL)
		return (int)et_public_result(-EINVAL);
	struct et_request_options *options = et_request_options(req);
	if (options == NULL)
		return -1;
	options->stream = ET_BODY_OPEN;
	options->body_cb = cb;
	options->body_arg = arg;
	return 0;
}

/* The connection that has sent the request's head and awaits the response, or NULL. */
static struct evhttp_connection *
sender_of(const struct evhttp_request *req)
{
	struct evhttp_connection *conn = et_http_connection_of(req);
	enum et_client_state state = conn != NULL ? et_client_side(conn)->state : ET_CLIENT_CLOSED;
	return state == ET_CLIENT_BUSY || state == ET_CLIENT_ANSWERED ? conn : NULL;
}

/* How many more bytes the program has promised, or -1 if it has given no length. */
static int64_t
promised(struct evhttp_request *req)
{
	struct et_header_summary given = { .has_length = stream_of(req)->body_left >= 0,
		                           .length = stream_of(req)->body_left };
	if (sender_of(req) == NULL)
		given = et_header_scan(req->output_headers);
	int64_t collected = (int64_t)evbuffer_get_length(req->output_buffer);
	return given.has_length ? ET_MAX(given.length - collected, 0) : -1;
}

static int
check_open(struct evhttp_request *req)
{
	if (stream_of(req) == NULL || stream_of(req)->stream != ET_BODY_OPEN)
		return -EINVAL;
	struct evhttp_connection *conn = sender_of(req);
	return conn != NULL && et_client_side(conn)->upload == ET_UPLOAD_DROPPED ? -EPIPE : 0;
}

static void
fail_for_memory(struct evhttp_connection *conn)
{
	et_client_fail(conn, EVREQ_HTTP_BUFFER_ERROR);
}

/* Sends what has collected, if it is time to. A failure ends the request, from the loop. */
static int
send_collected(struct evhttp_request *req)
{
	struct evhttp_connection *conn = sender_of(req);
	struct et_http_client *client = conn != NULL ? et_client_side(conn) : NULL;
	if (client == NULL || client->upload != ET_UPLOAD_STREAMING)
		return 0;
	et_http_enter(conn);
	et_http_begin_output(conn);
	int err = write_streamed(conn, req);
	et_http_end_output(conn);
	if (err != 0) {
		client->upload = ET_UPLOAD_DROPPED;
		client->write_error = -err;
		et_http_timer_set(&client->timer, &(struct timeval){ 0 }, fail_for_memory);
	} else if (!et_http_has_unsent(conn)) {
		et_http_report_drained_later(conn);
	}
	et_http_leave(conn);
	return err;
}

int
eventail_http_write_body(struct evhttp_request *req, struct evbuffer *piece)
{
	size_t len = evbuffer_get_length(piece);
	int err = check_open(req);
	if (err != 0 || len == 0)
		return (int)et_public_result(err);
	int64_t left = promised(req);
	if (piece == req->output_buffer)
		return (int)et_public_result(-EINVAL);
	if (left >= 0 && len > (uint64_t)left)
		return (int)et_public_result(-EMSGSIZE);
	if (evbuffer_add_buffer(req->output_buffer, piece) != 0)
		return (int)et_public_result(-ENOMEM);
	return (int)et_public_result(send_collected(req));
}

int
eventail_http_end_body(struct evhttp_request *req)
{
	int err = check_open(req);
	if (err == 0 && promised(req) > 0)
		err = -EMSGSIZE;
	if (err != 0)
		return (int)et_public_result(err);
	stream_of(req)->stream = ET_BODY_ENDED;
	return (int)et_public_result(send_collected(req));
}
