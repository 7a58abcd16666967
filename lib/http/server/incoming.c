/* A server's connection. It reads a request, hands it to the program, waits until the reply is
 * written, and only then looks at the next one. That also sets its pace: one handler a turn. */
#include "http/server/server.h"

#include <event2/buffer.h>
#include <netdb.h>

#include "http/message/writer.h"
#include "http/transport.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "wire/address.h"

/* Before that, a burst's connections would push each other out unread. */
enum { IDLE_AFTER_MS = 250 };

/* An upload has more to lose, and a poor network can hold one up for seconds. */
enum { SILENT_AFTER_MS = 10000 };

static const struct timeval head_deadline = { 120, 0 };

static void fail(struct evhttp_connection *conn, enum evhttp_request_error error);

/* Waiting for a request */

static void
head_is_overdue(struct evhttp_connection *conn)
{
	conn->incoming.deadline_runs = false;
	if (conn->incoming.has_default_deadline && !et_http_was_taken_over(conn))
		fail(conn, EVREQ_HTTP_TIMEOUT);
}

static void
start_head_deadline(struct evhttp_connection *conn)
{
	if (!conn->incoming.has_default_deadline || conn->incoming.deadline_runs)
		return;
	conn->incoming.deadline_runs = true;
	et_http_set_timer(conn, &head_deadline, head_is_overdue);
}

static void
leave_queue(struct evhttp_connection *conn)
{
	if (conn->incoming.queue != NULL)
		TAILQ_REMOVE(conn->incoming.queue, conn, incoming.queue_link);
	conn->incoming.queue = NULL;
}

static void
join_queue(struct evhttp_connection *conn, struct et_connection_list *queue)
{
	leave_queue(conn);
	conn->incoming.queue = queue;
	conn->incoming.queued_at_ns = et_clock_ns(ET_CLOCK_COARSE);
	TAILQ_INSERT_TAIL(queue, conn, incoming.queue_link);
}

static void
stop_waiting(struct evhttp_connection *conn)
{
	struct et_http_incoming *in = &conn->incoming;
	if (!et_http_on_worker(conn->lock)) /* Otherwise close_first_overdue finds it there. */
		leave_queue(conn);
	if (!in->waiting)
		return;
	in->waiting = in->deadline_runs = false;
	et_http_clear_timer(conn);
}

/* NULL, with the connection freed, for lack of memory. */
static struct evhttp_request *
add_request(struct evhttp_connection *conn)
{
	struct evhttp_request *req = evhttp_request_new(NULL, conn->incoming.server);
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
static void
await_request(struct evhttp_connection *conn)
{
	struct et_http_incoming *in = &conn->incoming;
	struct evhttp *http = in->server;
	in->reply = ET_REPLY_NOT_DUE;
	in->framing = ET_BODY_RAW;
	in->waiting = true;
	join_queue(conn, &http->waiting);
	et_http_begin_message(&conn->reader);
	et_http_claim_transport(conn);
	et_http_want_input(conn);

	struct evhttp_request *req;
	if (http->new_request_cb == NULL || (req = add_request(conn)) == NULL)
		return;
	bool wanted;
	ET_HTTP_CALL_PROGRAM(conn, http->new_request_cb,
	                     wanted = http->new_request_cb(req, http->new_request_arg) >= 0);
	if (!wanted)
		evhttp_connection_free(conn);
}

/* An upload may since have ended, been paused or had a reply, and then silence is no fault. */
static bool
waits_for_client(const struct evhttp_connection *conn)
{
	if (et_http_was_taken_over(conn))
		return false;
	return conn->incoming.waiting ||
	       (conn->incoming.reply == ET_REPLY_NOT_DUE && (conn->bev->enabled & EV_READ));
}

/* Says whether it closed one. */
static bool
close_first_overdue(struct et_connection_list *queue, int64_t after_ms)
{
	int64_t latest_ns = et_clock_ns(ET_CLOCK_COARSE) - after_ms * ET_NS_PER_MS;
	struct evhttp_connection *first;
	while ((first = TAILQ_FIRST(queue)) != NULL && first->incoming.queued_at_ns <= latest_ns) {
		et_http_hold(first);
		bool overdue = waits_for_client(first);
		if (overdue)
			fail(first, EVREQ_HTTP_TIMEOUT);
		else
			leave_queue(first);
		et_http_let_go(first);
		if (overdue)
			return true;
	}
	return false;
}

void
et_http_close_idlest(struct evhttp *http)
{
	if (!close_first_overdue(&http->waiting, IDLE_AFTER_MS))
		close_first_overdue(&http->uploading, SILENT_AFTER_MS);
}

/* Giving up on a request */

/* Lets go of a request that the program still counts on, and tells it what it asked to hear. */
static void
report_failure(struct evhttp_connection *conn, struct evhttp_request *req,
               enum evhttp_request_error error)
{
	struct et_request *whole = et_request_of(req);
	bool ended = conn->incoming.reply == ET_REPLY_ENDED;
	bool tells_errors = conn->incoming.server->new_request_cb != NULL;
	et_request_pin(req);
	if (error == EVREQ_HTTP_REQUEST_CANCEL)
		et_request_release(req);
	else if (!ended && (!req->userdone || conn->paused || whole->gone_cb != NULL))
		et_request_detach(req);

	if (tells_errors && req->error_cb != NULL)
		ET_HTTP_CALL_PROGRAM(conn, req->error_cb, req->error_cb(error, req->cb_arg));
	if (whole->gone_cb != NULL && !ended && !whole->freed)
		ET_HTTP_CALL_PROGRAM(conn, whole->gone_cb, whole->gone_cb(req, whole->gone_arg));
	et_request_unpin(req);
}

void
et_http_drop_client(struct evhttp_connection *conn, enum evhttp_request_error error)
{
	conn->reader.phase = ET_READ_NOTHING;
	conn->incoming.broken = true;
	if (!TAILQ_EMPTY(&conn->requests))
		report_failure(conn, TAILQ_FIRST(&conn->requests), error);
	evhttp_connection_free(conn);
}

/* Answers a request that will not reach its handler. */
static void
refuse(struct evhttp_connection *conn, enum evhttp_request_error error, int code)
{
	if (conn->incoming.reply != ET_REPLY_NOT_DUE) {
		et_http_drop_client(conn, error);
		return;
	}
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	enum evhttp_cmd_type type = req->type;
	report_failure(conn, req, error);
	if (conn->freed || conn->incoming.reply != ET_REPLY_NOT_DUE)
		return;
	if (TAILQ_EMPTY(&conn->requests) && add_request(conn) == NULL)
		return;
	req = TAILQ_FIRST(&conn->requests);
	req->type = type;
	evbuffer_drain(req->output_buffer, SIZE_MAX);
	evhttp_send_error(req, code, NULL);
}

/* A client that waits for permission sends nothing to linger over. */
static bool
should_linger(struct evhttp_connection *conn)
{
	if (!(conn->incoming.server->flags & EVHTTP_SERVER_LINGERING_CLOSE) ||
	    conn->reader.phase == ET_READ_EXCESS)
		return false;
	return !conn->reader.facts.expects_continue || conn->reader.facts.chunked ||
	       evbuffer_get_length(conn->bev->input) > 0;
}

static void
fail(struct evhttp_connection *conn, enum evhttp_request_error error)
{
	if (error == EVREQ_HTTP_INVALID_HEADER)
		refuse(conn, error, HTTP_BADREQUEST);
	else if (error != EVREQ_HTTP_DATA_TOO_LONG)
		et_http_drop_client(conn, error);
	else if (should_linger(conn))
		conn->reader.phase = ET_READ_EXCESS;
	else
		refuse(conn, error, HTTP_ENTITYTOOLARGE);
}

/* Reading a request */

static void
readable(struct evhttp_connection *conn)
{
	if (conn->reader.phase == ET_READ_NOTHING) {
		/* A call that was queued may find reading off, for a request that is held. */
		if ((conn->bev->enabled & EV_READ) && et_http_throttle(conn))
			et_http_probe_if_deaf(conn);
		return;
	}
	if (TAILQ_EMPTY(&conn->requests) && add_request(conn) == NULL)
		return;
	et_http_pump(conn);
	if (conn->incoming.waiting && (conn->reader.head_cost > 0 || conn->reader.mid_line))
		start_head_deadline(conn);
	else if (!conn->incoming.waiting && conn->reader.phase != ET_READ_NOTHING && !conn->freed)
		join_queue(conn, &conn->incoming.server->uploading);
}

static void
permit_body(struct evhttp_connection *conn)
{
	et_http_begin_output(conn);
	int err = et_http_write_text(conn, "HTTP/1.1 100 Continue\r\n\r\n");
	et_http_end_output(conn);
	if (err)
		et_http_drop_client(conn, EVREQ_HTTP_BUFFER_ERROR);
}

static void
head(struct evhttp_connection *conn, struct evhttp_request *req)
{
	const struct et_header_facts *facts = &conn->reader.facts;
	stop_waiting(conn);
	conn->incoming.client_would_stay = !facts->close && (facts->keep_alive || req->minor > 0);
	if (facts->doubtful_host || facts->doubtful_framing ||
	    (facts->has_coding && !(facts->chunked && et_request_is_1_1(req)))) {
		refuse(conn, EVREQ_HTTP_INVALID_HEADER, HTTP_BADREQUEST);
		return;
	}
	/* The header callback may still change the limit, or take the body in pieces. */
	if (!et_http_show_head(conn, req) ||
	    et_http_fail_on(conn, et_http_begin_body(conn, req, ET_READ_FINISHED)))
		return;

	if (conn->reader.phase == ET_READ_FINISHED || !et_request_is_1_1(req))
		return;
	if (facts->expects_other)
		refuse(conn, EVREQ_HTTP_INVALID_HEADER, HTTP_EXPECTATIONFAILED);
	else if (facts->expects_continue && conn->incoming.reply == ET_REPLY_NOT_DUE &&
	         evbuffer_get_length(conn->bev->input) == 0)
		permit_body(conn);
}

static void
hand_over(struct evhttp_connection *conn, struct evhttp_request *req,
          struct et_http_handler handler)
{
	struct bufferevent *bev = conn->bev;
	req->userdone = false;
	if (conn->incoming.reply == ET_REPLY_NOT_DUE)
		conn->incoming.reply = ET_REPLY_HELD;

	/* The handler sees reading off, as it is for a held request. The stream hears of it only if
	 * neither a reply nor the program turns it on again, which spares two system calls. */
	bev->enabled &= ~EV_READ;
	if (conn->incoming.reply == ET_REPLY_STREAMING || et_request_of(req)->gone_cb != NULL)
		et_http_watch_client(conn);
	ET_HTTP_CALL_PROGRAM(conn, handler.call, handler.call(req, handler.arg));
	if (!conn->freed && !(bev->enabled & EV_READ))
		bufferevent_disable(bev, EV_READ);
}

static void
complete(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_http_handler handler;
	int code = et_http_route(conn->incoming.server, req, &handler);
	if (code == HTTP_OK) {
		hand_over(conn, req, handler);
	} else if (et_request_of(req)->gone_cb != NULL ||
	           conn->incoming.reply == ET_REPLY_STREAMING) { /* The program is to end it. */
		refuse(conn, EVREQ_HTTP_INVALID_HEADER, code);
	} else {
		conn->incoming.reply = ET_REPLY_HELD;
		if (code == HTTP_NOTFOUND)
			et_http_send_not_found(req);
		else
			evhttp_send_error(req, code, NULL);
	}
}

void
et_http_stop_reading(struct evhttp_connection *conn)
{
	stop_waiting(conn);
	conn->reader.phase = ET_READ_NOTHING;
	conn->paused = false;
	conn->last_use = conn->incoming.answered_early = true;
}

/* After the reply */

static bool
close_ends_body(const struct evhttp_connection *conn, const struct evhttp_request *req)
{
	return conn->incoming.framing == ET_BODY_RAW &&
	       evhttp_find_header(req->output_headers, "Content-Length") == NULL;
}

void
et_http_finish_exchange(struct evhttp_connection *conn)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	et_request_dequeue(req);
	et_request_pin(req);
	if (req->on_complete_cb != NULL)
		ET_HTTP_CALL_PROGRAM(conn, req->on_complete_cb,
		                     req->on_complete_cb(req, req->on_complete_cb_arg));
	bool ends_body =
		conn->last_use && !conn->incoming.is_bare_socket && close_ends_body(conn, req);
	et_request_free(req);
	et_request_unpin(req);

	if (conn->freed)
		return;
	if (conn->last_use) {
		et_http_hang_up(conn, ends_body);
		return;
	}
	et_http_clear_timer(conn);
	await_request(conn);
	/* As in libevent, the next handler waits behind the turn's other callbacks. */
	if (!conn->freed && (conn->peer_done || evbuffer_get_length(conn->bev->input) > 0))
		et_http_read_later(conn);
}

static void
drained(struct evhttp_connection *conn)
{
	struct et_http_incoming *in = &conn->incoming;
	if (in->broken)
		return;
	if (in->reply == ET_REPLY_ENDED) {
		et_http_finish_exchange(conn);
	} else if (in->drained_cb != NULL) {
		void (*drained_cb)(struct evhttp_connection *, void *) = in->drained_cb;
		void *arg = in->drained_arg;
		in->drained_cb = NULL;
		ET_HTTP_CALL_PROGRAM(conn, drained_cb, drained_cb(conn, arg));
	}
}

/* Opening and closing */

static void
stop(struct evhttp_connection *conn)
{
	struct evhttp *http = conn->incoming.server;
	stop_waiting(conn);
	TAILQ_REMOVE(&http->connections, conn, incoming.link);
	http->open_count--;
	http->turned_away_count -= conn->incoming.turned_away;
}

static const struct et_http_role server_role = {
	.first_line = et_http_take_request_line,
	.head = head,
	.complete = complete,
	.readable = readable,
	.drained = drained,
	.event = et_http_client_event,
	.paused = et_http_probe_if_deaf,
	.fail = fail,
	.stop = stop,
};

/* Gives the port. */
static ev_uint16_t
name_peer(const struct sockaddr *peer, socklen_t size, char name[static NI_MAXHOST])
{
	if (peer->sa_family == AF_INET) {
		const struct sockaddr_in *v4 = (const struct sockaddr_in *)peer;
		et_format_ipv4(&v4->sin_addr, name);
		return ntohs(v4->sin_port);
	}
	if (peer->sa_family == AF_INET6 &&
	    getnameinfo(peer, size, name, NI_MAXHOST, NULL, 0, NI_NUMERICHOST) == 0)
		return ntohs(((const struct sockaddr_in6 *)peer)->sin6_port);
	memcpy(name, "localhost", sizeof "localhost");
	return 0;
}

/* A socket that only drops input has a place under the cap, but gives it up to a newcomer. */
static bool
find_place(struct evhttp *http)
{
	if (http->max_connections <= 0)
		return true;
	while (http->open_count - http->turned_away_count + http->lingerer_count >=
	       http->max_connections) {
		if (!et_http_dismiss_lingerer(http))
			return false;
	}
	return true;
}

static void
join_server(struct evhttp_connection *conn, struct evhttp *http)
{
	struct et_http_incoming *in = &conn->incoming;
	in->server = http;
	in->has_default_deadline = !http->read_timeout_chosen;
	in->turned_away = !find_place(http);
	TAILQ_INSERT_TAIL(&http->connections, conn, incoming.link);
	http->open_count++;
	http->turned_away_count += in->turned_away;

	conn->open = true;
	conn->caps = http->caps;
	conn->ext_method_cb = http->ext_method_cb;
	conn->read_timeout = http->read_timeout;
	conn->write_timeout = http->write_timeout;
	if (evutil_timerisset(&http->read_timeout) || evutil_timerisset(&http->write_timeout))
		et_http_apply_timeouts(conn);
}

void
et_http_serve(struct evhttp *http, struct bufferevent *bev, evutil_socket_t fd,
              const struct sockaddr *peer, socklen_t peer_size)
{
	bool is_bare_socket = bev == NULL;
	if (is_bare_socket &&
	    (bev = bufferevent_socket_new(et_base_or_current(http->base), -1, 0)) == NULL) {
		evutil_closesocket(fd);
		return;
	}

	char name[NI_MAXHOST];
	ev_uint16_t port = name_peer(peer, peer_size, name);
	struct evhttp_connection *conn = NULL;
	bufferevent_disable(bev, EV_WRITE);
	struct et_http_lock *lock;
	if (et_http_lock_new(bev, &lock) == 0 && bufferevent_setfd(bev, fd) == 0)
		conn = et_http_connection_new(&server_role, http->base, bev, name, port);
	if (conn == NULL) {
		if (bufferevent_getfd(bev) != fd)
			evutil_closesocket(fd);
		et_http_lock_free(lock);
		et_http_free_transport(bev);
		return;
	}
	conn->lock = lock;
	conn->peer_size = ET_MIN(peer_size, (socklen_t)sizeof conn->peer);
	memcpy(&conn->peer, peer, conn->peer_size);
	conn->incoming.is_bare_socket = is_bare_socket;
	join_server(conn, http);
	start_head_deadline(conn);

	et_http_hold(conn);
	struct evhttp_request *req;
	if (!conn->incoming.turned_away)
		await_request(conn);
	else if ((req = add_request(conn)) != NULL)
		evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
	et_http_let_go(conn);
}
