/* A client's queue of requests. They go out one at a time, and each ends in one callback.
 *
 *   CLOSED --a request waits--> CONNECTING --connected--> IDLE --a request waits--> BUSY
 *   IDLE --a request waits, but the server has closed--> MUST_CLOSE
 *   IDLE --a request waits, but TLS has input--> CHECKING --a turn later--> BUSY or CLOSING
 *   BUSY --whole response--> IDLE, or MUST_CLOSE if the socket is of no more use
 *   BUSY --whole response, upload unfinished--> ANSWERED --written--> IDLE or MUST_CLOSE
 *   any state --failure, cancel, announced or idle close, after MUST_CLOSE--> CLOSING --> CLOSED
 *
 * Invariants: the state changes only in this file. While BUSY or ANSWERED, the first request of the
 * queue is the one on the wire. Any callback may make or cancel requests or free the connection, so
 * a request leaves the queue before its callback runs, and `advance` looks afresh afterwards. */
#include "http/client/connection.h"

#include <event2/buffer.h>

#include "http/bufferevent.h"
#include "http/input.h"
#include "http/output.h"
#include "stream/tls/failure.h"
#include "sys/alloc.h"
#include "sys/log.h"
#include "sys/socket.h"

static const struct timeval at_once = { 0 };

static void close_idle_socket(struct evhttp_connection *conn);

/* Starting */

static void
send_first_request(struct evhttp_connection *conn)
{
	et_client_side(conn)->state = ET_CLIENT_BUSY;
	et_http_begin_message(&conn->reader);
	if (et_client_send_request(conn, TAILQ_FIRST(&conn->requests)) != 0) {
		et_client_fail(conn, EVREQ_HTTP_BUFFER_ERROR);
		return;
	}
	et_http_enable_reading(conn);
	if (evbuffer_get_length(conn->bev->input) > 0) /* It came behind a tunnel's opening. */
		et_http_read_later(conn);
}

enum server_status { SERVER_LISTENS, SERVER_HAS_CLOSED, SERVER_MAY_HAVE_CLOSED };

/* The loop may not have run since the server closed. A request that is written then is lost, and
 * cannot be sent again, since nothing shows that the server did not act on it. */
static enum server_status
server_status(const struct evhttp_connection *conn)
{
	if (!et_client_side(conn)->socket_was_kept)
		return SERVER_LISTENS;
	et_socket_t fd = bufferevent_getfd(conn->bev);
	int ready = 0;
	if (fd >= 0 && !et_base_classic_io(conn->bev->ev_base))
		ready = et_socket_readiness(fd, ET_READY_PEER_CLOSED | ET_READY_TO_READ);
	if (ready > 0 && (ready & (ET_READY_PEER_CLOSED | ET_READY_FAILED)))
		return SERVER_HAS_CLOSED;
	return et_tls_has_undelivered(conn->bev, ready > 0) ? SERVER_MAY_HAVE_CLOSED
	                                                    : SERVER_LISTENS;
}

/* Only reading tells close_notify from a session ticket or a key update. */
static void
finish_checking(struct evhttp_connection *conn)
{
	et_assert(et_client_side(conn)->state == ET_CLIENT_CHECKING);
	if (server_status(conn) == SERVER_LISTENS && evbuffer_get_length(conn->bev->input) == 0)
		send_first_request(conn);
	else
		close_idle_socket(conn);
}

static void
use_idle_socket(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	switch (server_status(conn)) {
	case SERVER_LISTENS:
		send_first_request(conn);
		break;
	case SERVER_HAS_CLOSED:
		client->state = ET_CLIENT_MUST_CLOSE;
		et_http_timer_set(&client->timer, &at_once, close_idle_socket);
		break;
	case SERVER_MAY_HAVE_CLOSED:
		client->state = ET_CLIENT_CHECKING;
		et_http_timer_set(&client->timer, &at_once, finish_checking);
		break;
	}
}

/* Does what the queue calls for after an outcome. A new socket waits for the loop, so that failures
 * that come at once neither nest nor starve it. */
static void
advance(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	if (conn->freed)
		return;
	bool has_work = !TAILQ_EMPTY(&conn->requests);
	if (client->state == ET_CLIENT_IDLE && has_work) {
		use_idle_socket(conn);
	} else if (client->state == ET_CLIENT_CLOSED && has_work) {
		client->state = ET_CLIENT_CONNECTING;
		et_http_timer_set(&client->timer, &at_once, et_client_connect);
	} else if (client->state == ET_CLIENT_CLOSED && client->frees_itself &&
	           client->reporting == 0) {
		evhttp_connection_free(conn);
	}
}

static int
prepare(struct evhttp_connection *conn, struct evhttp_request *req, enum evhttp_cmd_type type,
        const char *uri)
{
	if (conn->freed || et_client_side(conn) == NULL)
		return et_fail(-EINVAL,
		               "evhttp_make_request: the connection is a server's, or freed");
	if (et_client_method(conn, type).method == NULL)
		return et_fail(-EINVAL, "evhttp_make_request: no method has type %#x", type);
	if (strpbrk(uri, "\r\n") != NULL)
		return et_fail(-EINVAL, "evhttp_make_request: the target holds a line break");
	int err = et_client_side(conn)->state == ET_CLIENT_CLOSED
	                  ? et_client_check_local_address(conn)
	                  : 0;
	if (err != 0)
		return et_fail(err, "evhttp_make_request: cannot bind the local address");
	const char *fault = et_client_check_streamed_body(req);
	if (fault != NULL)
		return et_fail(-EINVAL, "evhttp_make_request: %s", fault);
	char *copy = et_strdup(uri);
	if (copy == NULL)
		return et_fail(-ENOMEM, "evhttp_make_request");

	et_free(req->uri);
	req->uri = copy;
	req->type = type;
	req->kind = EVHTTP_REQUEST;
	if (req->major == 0 && req->minor == 0)
		req->major = req->minor = 1;
	req->evcon = conn;
	return et_request_start_deadline(req) ? et_fail(-ENOMEM, "evhttp_make_request") : 0;
}

int
evhttp_make_request(struct evhttp_connection *evcon, struct evhttp_request *req,
                    enum evhttp_cmd_type type, const char *uri)
{
	if (prepare(evcon, req, type, uri) != 0) {
		et_request_release(req);
		return -1;
	}
	et_request_enqueue(req, &evcon->requests);

	struct et_http_client *client = et_client_side(evcon);
	et_http_enter(evcon);
	if (client->state == ET_CLIENT_CLOSED && client->reporting == 0) {
		client->state = ET_CLIENT_CONNECTING;
		et_client_connect(evcon);
	} else {
		advance(evcon);
	}
	et_http_leave(evcon);
	return 0;
}

void
et_client_connected(struct evhttp_connection *conn)
{
	et_client_side(conn)->state = ET_CLIENT_IDLE;
	et_client_side(conn)->socket_was_kept = false;
	conn->open = true;
	et_http_apply_timeouts(conn);
	advance(conn);
}

/* Outcomes */

static void
disconnect(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	if (conn->freed || client->state == ET_CLIENT_CLOSING)
		return;
	client->state = ET_CLIENT_CLOSING;
	conn->reader.phase = ET_READ_NOTHING;
	et_client_stop_connecting(conn);
	et_http_call_close_cb(conn);
	if (conn->freed)
		return;
	et_http_reset_bufferevent(conn);
	client->state = ET_CLIENT_CLOSED;
}

/* Ends a request, which may be NULL, with no response. The socket goes too if it was the first. */
static void
fail_request(struct evhttp_connection *conn, struct evhttp_request *req,
             enum evhttp_request_error error, struct et_client_failure failure)
{
	int err = et_socket_error();
	bool was_first = req == TAILQ_FIRST(&conn->requests);
	struct evhttp_request callbacks = { 0 };
	if (req != NULL) {
		callbacks = *req;
		et_request_release(req);
	}

	et_client_side(conn)->reporting++;
	et_client_set_failure(conn, failure);
	if (was_first)
		disconnect(conn);
	et_set_socket_error(err);
	if (callbacks.error_cb != NULL)
		ET_CALL_PROGRAM(callbacks.error_cb, -1,
		                callbacks.error_cb(error, callbacks.cb_arg));
	et_set_socket_error(err);
	if (callbacks.cb != NULL && error != EVREQ_HTTP_REQUEST_CANCEL)
		ET_CALL_PROGRAM(callbacks.cb, -1, callbacks.cb(NULL, callbacks.cb_arg));
	et_client_side(conn)->reporting--;
	advance(conn);
}

void
et_client_fail(struct evhttp_connection *conn, enum evhttp_request_error error)
{
	static const enum eventail_http_failure kinds[] = {
		[EVREQ_HTTP_TIMEOUT] = EVENTAIL_HTTP_TIMEOUT,
		[EVREQ_HTTP_EOF] = EVENTAIL_HTTP_HANG_UP,
		[EVREQ_HTTP_INVALID_HEADER] = EVENTAIL_HTTP_BAD_RESPONSE,
		[EVREQ_HTTP_BUFFER_ERROR] = EVENTAIL_HTTP_NO_MEMORY,
		[EVREQ_HTTP_REQUEST_CANCEL] = EVENTAIL_HTTP_CANCELLED,
		[EVREQ_HTTP_DATA_TOO_LONG] = EVENTAIL_HTTP_TOO_LARGE,
	};
	const struct et_http_client *client = et_client_side(conn);
	struct et_client_failure failure = { kinds[error], NULL };
	if (error == EVREQ_HTTP_EOF && !et_http_input_has_ended(conn))
		failure = (struct et_client_failure){ EVENTAIL_HTTP_CANCELLED,
			                              "by the header callback" };
	else if (error == EVREQ_HTTP_EOF && client->upload == ET_UPLOAD_DROPPED)
		et_set_socket_error(client->write_error);
	fail_request(conn, TAILQ_FIRST(&conn->requests), error, failure);
}

void
et_client_unreachable(struct evhttp_connection *conn, int err, struct et_client_failure failure)
{
	et_set_socket_error(err);
	fail_request(conn, TAILQ_FIRST(&conn->requests), EVREQ_HTTP_EOF, failure);
}

void
et_client_expire(struct evhttp_connection *conn, struct evhttp_request *req)
{
	et_set_socket_error(ETIMEDOUT);
	fail_request(
		conn, req, EVREQ_HTTP_TIMEOUT,
		(struct et_client_failure){ EVENTAIL_HTTP_TIMEOUT, "the deadline has passed" });
}

/* Gives a request that has left its connection back to the program. It may be made again. */
static void
call_done_cb(struct evhttp_request *req)
{
	et_request_pin(req);
	if (req->cb != NULL && !et_request_of(req)->freed)
		ET_CALL_PROGRAM(req->cb, -1, req->cb(req, req->cb_arg));
	if (req->evcon == NULL)
		et_request_release(req);
	et_request_unpin(req);
}

void
et_client_refused(struct evhttp_connection *conn, int err)
{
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
		et_client_set_failure(conn, et_client_connect_failure(err));
		et_set_socket_error(err);
		call_done_cb(req);
	}
	et_client_side(conn)->reporting--;
	advance(conn);
}

/* The response is whole, and nothing more of the request will be sent. */
static void
succeed(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	et_assert(client->state == ET_CLIENT_BUSY || client->state == ET_CLIENT_ANSWERED);
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	enum et_socket_fate fate = et_client_socket_fate(conn, req);
	et_request_detach(req);
	et_request_pin(req);

	client->reporting++;
	client->failure = EVENTAIL_HTTP_NO_FAILURE;
	client->socket_was_kept = !et_response_opens_tunnel(req);
	client->state = fate == ET_SOCKET_KEPT ? ET_CLIENT_IDLE : ET_CLIENT_MUST_CLOSE;
	if (fate == ET_SOCKET_CLOSES_FIRST)
		disconnect(conn);
	else if (fate == ET_SOCKET_KEPT)
		et_http_enable_reading(conn);
	call_done_cb(req);
	et_request_unpin(req);
	if (client->state == ET_CLIENT_MUST_CLOSE)
		disconnect(conn);
	client->reporting--;
	advance(conn);
}

static void
close_idle_socket(struct evhttp_connection *conn)
{
	disconnect(conn);
	advance(conn);
}

/* What the connection reports */

/* A server may answer early and still want the rest of the request, unless it has refused it or
 * redirects it and closes. */
void
et_client_complete(struct evhttp_connection *conn, struct evhttp_request *req)
{
	int first_refusal = conn->reader.summary.close ? 300 : 400;
	bool is_uploading =
		et_client_side(conn)->upload == ET_UPLOAD_STREAMING || et_http_has_unsent(conn);
	if (req->response_code < first_refusal && !et_http_input_has_ended(conn) && is_uploading)
		et_client_side(conn)->state = ET_CLIENT_ANSWERED;
	else
		succeed(conn);
}

void
et_client_drained(struct evhttp_connection *conn)
{
	const struct et_http_client *client = et_client_side(conn);
	bool is_on_wire = client->state == ET_CLIENT_BUSY || client->state == ET_CLIENT_ANSWERED;
	if (is_on_wire && client->upload == ET_UPLOAD_STREAMING)
		et_client_ask_for_body(conn, TAILQ_FIRST(&conn->requests));
	else if (client->state == ET_CLIENT_ANSWERED)
		succeed(conn);
}

void
et_client_readable(struct evhttp_connection *conn)
{
	enum et_client_state state = et_client_side(conn)->state;
	if (state == ET_CLIENT_BUSY)
		et_http_read_message(conn);
	else if (state == ET_CLIENT_ANSWERED)
		et_http_throttle(conn);
	else if (state == ET_CLIENT_IDLE && evbuffer_get_length(conn->bev->input) > 0)
		close_idle_socket(conn);
}

/* A server that refuses an upload often says why, and closes with the rest unread. */
static bool
may_have_answered(const struct evhttp_connection *conn, short what, int err)
{
	if ((what & BEV_EVENT_READING) || et_client_side(conn)->upload == ET_UPLOAD_DROPPED ||
	    !((conn->bev->enabled & EV_READ) || conn->paused))
		return false;
	return err == EPIPE || err == ECONNRESET ||
	       (et_client_side(conn)->flags & EVHTTP_CON_READ_ON_WRITE_ERROR);
}

static void
event_while_busy(struct evhttp_connection *conn, short what)
{
	struct et_http_client *client = et_client_side(conn);
	int err = et_socket_error();
	if (what & BEV_EVENT_TIMEOUT) {
		et_client_fail(conn, EVREQ_HTTP_TIMEOUT);
	} else if ((what & ~BEV_EVENT_READING) == BEV_EVENT_EOF) { /* A TLS filter gives it bare. */
		et_http_end_input(conn);
		et_http_read_message(conn);
	} else if (may_have_answered(conn, what, err)) {
		client->upload = ET_UPLOAD_DROPPED;
		client->write_error = err;
		et_http_drop_output(conn);
		/* TLS may have ended its reading with this same event. Then it now says so again.
		 */
		if (!conn->paused)
			bufferevent_enable(conn->bev, EV_READ);
	} else {
		et_client_unreachable(conn, err, et_client_stream_failure(conn, err));
	}
}

void
et_client_event(struct evhttp_connection *conn, short what)
{
	enum et_client_state state = et_client_side(conn)->state;
	if (state == ET_CLIENT_CONNECTING)
		et_client_connect_event(conn, what);
	else if (what == BEV_EVENT_CONNECTED)
		return;
	else if (state == ET_CLIENT_BUSY)
		event_while_busy(conn, what);
	else if (state == ET_CLIENT_ANSWERED)
		succeed(conn);
	else if (state == ET_CLIENT_IDLE || state == ET_CLIENT_CHECKING)
		close_idle_socket(conn);
}
