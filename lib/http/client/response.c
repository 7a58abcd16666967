/* What a response's head means: whether it is the final one, whether a body follows, and whether
 * the socket can be used again. */
#include "http/client/connection.h"

#include <event2/buffer.h>

#include "http/input.h"
#include "http/output.h"

/* How long a response that may have no body waits for the first byte of one. */
static const struct timeval body_wait = { 0, 100000 };

enum et_read_step
et_http_take_status_line(struct evhttp_connection *conn, struct evhttp_request *req,
                         struct et_span line)
{
	struct et_http_status_line status;
	if (!et_http_parse_status_line(line, &status))
		return ET_STEP_MALFORMED;
	req->major = status.version.major;
	req->minor = status.version.minor;
	return et_request_set_status(req, status.code, status.reason) ? ET_STEP_NO_MEMORY
	                                                              : ET_STEP_GO_ON;
}

static void
skip_interim_response(struct evhttp_connection *conn, struct evhttp_request *req)
{
	bool is_continue = req->response_code == HTTP_CONTINUE;
	if (is_continue && !et_http_call_header_cb(conn, req))
		return;
	evhttp_clear_headers(req->input_headers);
	req->headers_size = 0;
	et_http_begin_message(&conn->reader);
	if (is_continue && et_client_side(conn)->upload == ET_UPLOAD_AWAITS_CONTINUE &&
	    et_client_send_held_body(conn, req) != 0)
		et_client_fail(conn, EVREQ_HTTP_BUFFER_ERROR);
}

static bool
no_body_has_come(const struct evhttp_connection *conn)
{
	return conn->reader.phase == ET_READ_TO_EOF && conn->reader.body_length == 0 &&
	       evbuffer_get_length(conn->bev->input) == 0;
}

static void
stop_waiting_for_body(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	if (!no_body_has_come(conn))
		return;
	if (conn->paused) {
		et_http_timer_set(&client->timer, &body_wait, stop_waiting_for_body);
		return;
	}
	client->server_omits_length = true;
	conn->reader.phase = ET_READ_FINISHED;
	et_http_read_message(conn);
}

/* A body with no length runs to the close. But if a Connection header says that no close is coming,
 * libevent takes the body for empty, and some servers mean just that. So it is empty unless it
 * begins promptly, and a server that has left one empty is not waited for again. */
static void
allow_for_no_body(struct evhttp_connection *conn, const struct evhttp_request *req)
{
	struct et_http_client *client = et_client_side(conn);
	if (!no_body_has_come(conn) || conn->reader.summary.close ||
	    et_http_timer_is_set(&client->timer) ||
	    evhttp_find_header(req->input_headers, "Connection") == NULL)
		return;
	if (client->server_omits_length)
		conn->reader.phase = ET_READ_FINISHED;
	else
		et_http_timer_set(&client->timer, &body_wait, stop_waiting_for_body);
}

void
et_client_head(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (req->response_code / 100 == 1 && req->response_code != HTTP_SWITCH_PROTOCOLS)
		skip_interim_response(conn, req);
	else if (et_http_call_header_cb(conn, req) && et_response_has_body(req) &&
	         !et_http_fail_on(conn, et_http_begin_body(conn, req, ET_READ_TO_EOF)))
		allow_for_no_body(conn, req);
}

/* Whether, by its own account, the request or the response is the socket's last. */
static bool
close_was_announced(const struct evhttp_connection *conn, const struct evhttp_request *req)
{
	const struct et_header_summary *response = &conn->reader.summary;
	return response->close ||
	       (et_client_side(conn)->request_closes &&
	        et_header_scan(req->output_headers).close) ||
	       ((req->flags & EVHTTP_PROXY_REQUEST) && !response->proxy_keep_alive);
}

static bool
can_carry_another_request(const struct evhttp_connection *conn, const struct evhttp_request *req)
{
	const struct et_header_summary *response = &conn->reader.summary;
	/* Bytes beyond a response must never pass for the next one. */
	return !et_client_side(conn)->request_closes &&
	       evbuffer_get_length(conn->bev->input) == 0 &&
	       (et_request_is_1_1(req) || (response->keep_alive && !response->has_coding));
}

enum et_socket_fate
et_client_socket_fate(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (req->header_cb != NULL || req->chunk_cb != NULL) /* They may have edited the headers. */
		et_header_rescan_connection(&conn->reader.summary, req->input_headers);
	bool is_tunnel = et_response_opens_tunnel(req);
	if (!is_tunnel && close_was_announced(conn, req))
		return ET_SOCKET_CLOSES_FIRST;

	bool request_was_sent =
		et_client_side(conn)->upload == ET_UPLOAD_QUEUED && !et_http_has_unsent(conn);
	bool kept = request_was_sent && !et_http_input_has_ended(conn) &&
	            (is_tunnel || can_carry_another_request(conn, req));
	return kept ? ET_SOCKET_KEPT : ET_SOCKET_CLOSES_AFTER;
}
