/* A client's connection. It sends its requests one at a time, and reconnects when it has to. */
#include "http/client/dial.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http_compat.h>
#include <sys/un.h>

#include "http/bufferevent.h"
#include "http/input.h"
#include "http/message/names.h"
#include "http/message/writer.h"
#include "http/output.h"
#include "sys/alloc.h"
#include "sys/log.h"
#include "wire/http_head.h"

/* How long a response that may have no body waits for the first byte of one. */
static const struct timeval body_wait = { 0, 100000 };

static void fail(struct evhttp_connection *conn, enum evhttp_request_error error);

/* Sending */

static struct evhttp_ext_method
method_of(const struct evhttp_connection *conn, ev_uint32_t type)
{
	struct evhttp_ext_method method = et_http_method_of_type(type);
	if (method.method != NULL || conn->ext_method_cb == NULL)
		return method;
	if (conn->ext_method_cb(&method) != 0 || method.type != type ||
	    (method.method != NULL && !et_http_is_token(et_span_of(method.method))))
		method.method = NULL;
	return method;
}

static int
write_request(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct evhttp_ext_method method = method_of(conn, req->type);
	struct et_header_summary summary = et_header_scan(req->output_headers);
	size_t length = evbuffer_get_length(req->output_buffer);
	bool announces = (length > 0 || (method.flags & EVHTTP_METHOD_HAS_BODY)) &&
	                 !summary.has_length && !summary.has_coding;
	et_client_side(conn)->last_use =
		summary.close || (!et_request_is_1_1(req) && !summary.keep_alive);
	et_client_side(conn)->withholds_body =
		summary.expects_continue && length > 0 && et_request_is_1_1(req);

	if (summary.has_proxy_connection)
		evhttp_remove_header(req->output_headers, "Proxy-Connection");
	if (method.method == NULL || (announces && et_http_add_content_length(req, length)) ||
	    et_http_write_request_head(conn, req, method.method))
		return -ENOMEM;
	return et_client_side(conn)->withholds_body ? 0
	                                            : et_http_write_body(conn, req->output_buffer);
}

static void
send_first_request(struct evhttp_connection *conn)
{
	et_client_side(conn)->state = ET_CLIENT_BUSY;
	et_http_begin_message(&conn->reader);
	et_http_begin_output(conn);
	int err = write_request(conn, TAILQ_FIRST(&conn->requests));
	et_http_end_output(conn);
	if (err) {
		fail(conn, EVREQ_HTTP_BUFFER_ERROR);
		return;
	}
	et_http_enable_reading(conn);
	if (evbuffer_get_length(conn->bev->input) > 0) /* Left in a tunnel. */
		et_http_read_later(conn);
}

/* Does what the queue calls for after an outcome. A new socket waits for the loop, so that failures
 * that come at once neither nest nor starve it. */
static void
carry_on(struct evhttp_connection *conn)
{
	if (conn->freed)
		return;
	bool has_work = !TAILQ_EMPTY(&conn->requests);
	if (et_client_side(conn)->state == ET_CLIENT_IDLE && has_work)
		send_first_request(conn);
	else if (et_client_side(conn)->state == ET_CLIENT_CLOSED && has_work)
		et_http_dial_soon(conn);
	else if (et_client_side(conn)->state == ET_CLIENT_CLOSED &&
	         et_client_side(conn)->frees_itself && et_client_side(conn)->reporting == 0)
		evhttp_connection_free(conn);
}

static int
prepare(struct evhttp_connection *conn, struct evhttp_request *req, enum evhttp_cmd_type type,
        const char *uri)
{
	if (conn->freed || et_client_side(conn) == NULL)
		return et_fail(-EINVAL,
		               "evhttp_make_request: the connection is a server's, or freed");
	if (method_of(conn, type).method == NULL)
		return et_fail(-EINVAL, "evhttp_make_request: no method has type %#x", type);
	if (strpbrk(uri, "\r\n") != NULL)
		return et_fail(-EINVAL, "evhttp_make_request: the target holds a line break");
	if (et_client_side(conn)->state == ET_CLIENT_CLOSED && !et_http_can_bind(conn))
		return et_fail(-errno, "evhttp_make_request: cannot bind the local address");
	char *copy = et_strdup(uri);
	if (copy == NULL)
		return et_fail(-ENOMEM, "evhttp_make_request");

	et_free(req->uri);
	req->uri = copy;
	req->type = type;
	req->kind = EVHTTP_REQUEST;
	if (req->major == 0 && req->minor == 0)
		req->major = req->minor = 1;
	return 0;
}

int
evhttp_make_request(struct evhttp_connection *evcon, struct evhttp_request *req,
                    enum evhttp_cmd_type type, const char *uri)
{
	if (prepare(evcon, req, type, uri) != 0) {
		et_request_release(req);
		return -1;
	}
	req->evcon = evcon;
	et_request_enqueue(req, &evcon->requests);

	et_http_enter(evcon);
	if (et_client_side(evcon)->state == ET_CLIENT_CLOSED &&
	    et_client_side(evcon)->reporting == 0)
		et_http_dial(evcon);
	else
		carry_on(evcon);
	et_http_leave(evcon);
	return 0;
}

/* Outcomes */

static void
disconnect(struct evhttp_connection *conn)
{
	if (conn->freed || et_client_side(conn)->state == ET_CLIENT_CLOSING)
		return;
	et_client_side(conn)->state = ET_CLIENT_CLOSING;
	conn->reader.phase = ET_READ_NOTHING;
	et_client_side(conn)->dialer.retries = 0;
	et_http_stop_dialing(conn);
	et_http_call_close_cb(conn);
	if (conn->freed)
		return;
	et_http_reset_bufferevent(conn);
	et_client_side(conn)->state = ET_CLIENT_CLOSED;
}

static void
fail(struct evhttp_connection *conn, enum evhttp_request_error error)
{
	int err = errno;
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	struct evhttp_request callbacks = { 0 };
	if (req != NULL) {
		callbacks = *req;
		et_request_release(req);
	}

	et_client_side(conn)->reporting++;
	disconnect(conn);
	errno = err;
	if (callbacks.error_cb != NULL)
		ET_CALL_PROGRAM(callbacks.error_cb, -1,
		                callbacks.error_cb(error, callbacks.cb_arg));
	errno = err;
	if (callbacks.cb != NULL && error != EVREQ_HTTP_REQUEST_CANCEL)
		ET_CALL_PROGRAM(callbacks.cb, -1, callbacks.cb(NULL, callbacks.cb_arg));
	et_client_side(conn)->reporting--;
	carry_on(conn);
}

/* Gives a request that has left its connection back to the program. It may be made again. */
static void
hand_back(struct evhttp_request *req)
{
	et_request_pin(req);
	if (req->cb != NULL && !et_request_of(req)->freed)
		ET_CALL_PROGRAM(req->cb, -1, req->cb(req, req->cb_arg));
	if (req->evcon == NULL)
		et_request_release(req);
	et_request_unpin(req);
}

void
et_http_connected(struct evhttp_connection *conn)
{
	et_client_side(conn)->state = ET_CLIENT_IDLE;
	et_client_side(conn)->dialer.retries = 0;
	conn->open = true;
	et_http_apply_timeouts(conn);
	carry_on(conn);
}

void
et_http_unreachable(struct evhttp_connection *conn)
{
	fail(conn, EVREQ_HTTP_EOF);
}

void
et_http_refused(struct evhttp_connection *conn)
{
	int err = errno;
	struct et_request_queue refused = TAILQ_HEAD_INITIALIZER(refused);
	struct evhttp_request *req;
	while ((req = TAILQ_FIRST(&conn->requests)) != NULL) {
		et_request_detach(req);
		et_request_enqueue(req, &refused);
	}

	et_client_side(conn)->reporting++;
	disconnect(conn);
	while ((req = TAILQ_FIRST(&refused)) != NULL) {
		et_request_dequeue(req);
		errno = err;
		hand_back(req);
	}
	et_client_side(conn)->reporting--;
	carry_on(conn);
}

/* Whether either end said in so many words that this exchange is the socket's last. */
static bool
close_was_announced(const struct evhttp_connection *conn, const struct evhttp_request *req)
{
	const struct et_header_summary *summary = &conn->reader.summary;
	if (et_response_opens_tunnel(req))
		return false;
	return summary->close ||
	       (et_client_side(conn)->last_use && et_header_scan(req->output_headers).close) ||
	       ((req->flags & EVHTTP_PROXY_REQUEST) && !summary->proxy_keep_alive);
}

/* Whether the socket is unfit for another request all the same. */
static bool
is_spent(const struct evhttp_connection *conn, const struct evhttp_request *req)
{
	const struct et_header_summary *summary = &conn->reader.summary;
	if (et_http_input_has_ended(conn) || et_client_side(conn)->withholds_body ||
	    et_http_has_unsent(conn))
		return true;
	if (et_response_opens_tunnel(req))
		return false;
	/* Bytes beyond a response must never pass for the next one. */
	return et_client_side(conn)->last_use || evbuffer_get_length(conn->bev->input) > 0 ||
	       (!et_request_is_1_1(req) && (!summary->keep_alive || summary->has_coding));
}

/* The response is whole, and nothing more of the request will be sent. As in libevent, only a close
 * that was announced comes before the request's callback. */
static void
succeed(struct evhttp_connection *conn)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	if (req->header_cb != NULL || req->chunk_cb != NULL)
		et_header_rescan_connection(&conn->reader.summary, req->input_headers);
	bool spent = is_spent(conn, req), closes_first = close_was_announced(conn, req);
	et_request_detach(req);
	et_request_pin(req);

	et_client_side(conn)->reporting++;
	et_client_side(conn)->state = spent ? ET_CLIENT_SPENT : ET_CLIENT_IDLE;
	if (closes_first)
		disconnect(conn);
	else if (!spent)
		et_http_enable_reading(conn);
	hand_back(req);
	et_request_unpin(req);
	if (et_client_side(conn)->state == ET_CLIENT_SPENT)
		disconnect(conn);
	et_client_side(conn)->reporting--;
	carry_on(conn);
}

/* Receiving */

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
	bool permits_body = req->response_code == HTTP_CONTINUE;
	if (permits_body && !et_http_call_header_cb(conn, req))
		return;
	evhttp_clear_headers(req->input_headers);
	req->headers_size = 0;
	et_http_begin_message(&conn->reader);
	if (!permits_body || !et_client_side(conn)->withholds_body)
		return;

	et_client_side(conn)->withholds_body = false;
	et_http_begin_output(conn);
	int err = et_http_write_body(conn, req->output_buffer);
	et_http_end_output(conn);
	if (err)
		fail(conn, EVREQ_HTTP_BUFFER_ERROR);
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
	if (!no_body_has_come(conn))
		return;
	if (conn->paused) {
		et_http_timer_set(&et_client_side(conn)->timer, &body_wait, stop_waiting_for_body);
		return;
	}
	et_client_side(conn)->server_omits_length = true;
	conn->reader.phase = ET_READ_FINISHED;
	et_http_read_message(conn);
}

/* A body with no length runs to the close. But if a Connection header says that no close is coming,
 * libevent takes the body for empty, and some servers mean just that. So it is empty unless it
 * begins promptly, and a server that has left one empty is not waited for again. */
static void
allow_for_no_body(struct evhttp_connection *conn, const struct evhttp_request *req)
{
	if (!no_body_has_come(conn) || conn->reader.summary.close ||
	    evhttp_find_header(req->input_headers, "Connection") == NULL)
		return;
	if (et_client_side(conn)->server_omits_length)
		conn->reader.phase = ET_READ_FINISHED;
	else
		et_http_timer_set(&et_client_side(conn)->timer, &body_wait, stop_waiting_for_body);
}

static void
head(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (req->response_code / 100 == 1 && req->response_code != HTTP_SWITCH_PROTOCOLS)
		skip_interim_response(conn, req);
	else if (et_http_call_header_cb(conn, req) && et_response_has_body(req) &&
	         !et_http_fail_on(conn, et_http_begin_body(conn, req, ET_READ_TO_EOF)))
		allow_for_no_body(conn, req);
}

/* A server may answer early and still want the rest of the request, unless it has refused it or
 * redirects it and closes. */
static void
complete(struct evhttp_connection *conn, struct evhttp_request *req)
{
	int first_refusal = conn->reader.summary.close ? 300 : 400;
	if (req->response_code < first_refusal && !et_http_input_has_ended(conn) &&
	    et_http_has_unsent(conn))
		et_client_side(conn)->state = ET_CLIENT_ANSWERED;
	else
		succeed(conn);
}

static void
drained(struct evhttp_connection *conn)
{
	if (et_client_side(conn)->state == ET_CLIENT_ANSWERED)
		succeed(conn);
}

static void
hang_up(struct evhttp_connection *conn)
{
	disconnect(conn);
	carry_on(conn);
}

static void
readable(struct evhttp_connection *conn)
{
	if (et_client_side(conn)->state == ET_CLIENT_BUSY)
		et_http_read_message(conn);
	else if (et_client_side(conn)->state == ET_CLIENT_ANSWERED)
		et_http_throttle(conn);
	else if (et_client_side(conn)->state == ET_CLIENT_IDLE &&
	         evbuffer_get_length(conn->bev->input) > 0)
		hang_up(conn);
}

static void
event_while_busy(struct evhttp_connection *conn, short what)
{
	if (what & BEV_EVENT_TIMEOUT) {
		fail(conn, EVREQ_HTTP_TIMEOUT);
	} else if ((what & ~BEV_EVENT_READING) == BEV_EVENT_EOF) { /* A TLS filter gives it bare. */
		et_http_end_input(conn);
		et_http_read_message(conn);
	} else if (!(what & BEV_EVENT_READING) &&
	           (et_client_side(conn)->flags & EVHTTP_CON_READ_ON_WRITE_ERROR) &&
	           (conn->bev->enabled & EV_READ)) {
		et_client_side(conn)->last_use = true;
		et_http_drop_output(conn);
	} else {
		fail(conn, EVREQ_HTTP_EOF);
	}
}

static void
event(struct evhttp_connection *conn, short what)
{
	if (et_client_side(conn)->state == ET_CLIENT_DIALING)
		et_http_dial_event(conn, what);
	else if (what == BEV_EVENT_CONNECTED)
		return;
	else if (et_client_side(conn)->state == ET_CLIENT_BUSY)
		event_while_busy(conn, what);
	else if (et_client_side(conn)->state == ET_CLIENT_ANSWERED)
		succeed(conn);
	else if (et_client_side(conn)->state == ET_CLIENT_IDLE)
		hang_up(conn);
}

/* Making connections */

static const struct et_http_role client_role = {
	.side = ET_HTTP_CLIENT,
	.size = sizeof(struct et_http_client),
	.first_line = et_http_take_status_line,
	.head = head,
	.complete = complete,
	.readable = readable,
	.drained = drained,
	.event = event,
	.fail = fail,
	.set_timeout = et_http_set_usual_connect_timeout,
	.stop = et_http_dialer_free,
	.destroy = et_http_dialer_destroy,
};

struct evhttp_connection *
evhttp_connection_base_bufferevent_new(struct event_base *base, struct evdns_base *dns,
                                       struct bufferevent *bev, const char *address,
                                       ev_uint16_t port)
{
	struct bufferevent *transport = bev ? bev : bufferevent_socket_new(base, -1, 0);
	if (transport == NULL)
		return NULL;
	struct evhttp_connection *conn =
		et_http_connection_new(&client_role, base, transport, address, port);
	if (conn == NULL) {
		if (bev == NULL)
			bufferevent_free(transport);
		return NULL;
	}
	conn->limits = et_http_default_limits();
	et_client_side(conn)->timer.conn = conn;
	et_http_dialer_init(&et_client_side(conn)->dialer, dns);
	evhttp_connection_set_timeout_tv(conn, NULL);
	return conn;
}

struct evhttp_connection *
evhttp_connection_base_new(struct event_base *base, struct evdns_base *dns, const char *address,
                           ev_uint16_t port)
{
	return evhttp_connection_base_bufferevent_new(base, dns, NULL, address, port);
}

struct evhttp_connection *
evhttp_connection_new(const char *address, ev_uint16_t port)
{
	return evhttp_connection_base_new(NULL, NULL, address, port);
}

struct evhttp_connection *
evhttp_connection_base_bufferevent_unix_new(struct event_base *base, struct bufferevent *bev,
                                            const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t size = strlen(path) + 1;
	if (size > sizeof address.sun_path) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	memcpy(address.sun_path, path, size);

	struct evhttp_connection *conn =
		evhttp_connection_base_bufferevent_new(base, NULL, bev, path, 0);
	if (conn != NULL) {
		et_client_side(conn)->dialer.family = AF_UNIX;
		conn->peer_size = sizeof address;
		memcpy(&conn->peer, &address, sizeof address);
	}
	return conn;
}

struct evhttp_connection *
evhttp_connection_base_bufferevent_reuse_new(struct event_base *base, struct evdns_base *dns,
                                             struct bufferevent *bev)
{
	struct evhttp_connection *conn =
		bev ? evhttp_connection_base_bufferevent_new(base, dns, bev, NULL, 0) : NULL;
	if (conn != NULL) {
		et_http_set_callbacks(conn);
		et_http_connected(conn);
	}
	return conn;
}

void
evhttp_connection_free_on_completion(struct evhttp_connection *evcon)
{
	if (et_client_side(evcon) != NULL)
		et_client_side(evcon)->frees_itself = true;
}

int
evhttp_connection_set_flags(struct evhttp_connection *evcon, int flags)
{
	if (flags & ~(EVHTTP_CON_REUSE_CONNECTED_ADDR | EVHTTP_CON_READ_ON_WRITE_ERROR))
		return 1;
	if (et_client_side(evcon) != NULL)
		et_client_side(evcon)->flags = flags;
	return 0;
}
