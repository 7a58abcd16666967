#include "http/transport.h"

#include <errno.h>
#include <event2/buffer.h>
#include <eventail.h>

#include "stream/pace.h"

enum {
	READ_AHEAD = 64 * 1024,
	LATER = BEV_TRIG_DEFER_CALLBACKS | BEV_TRIG_IGNORE_WATERMARKS,
};

struct bufferevent *
et_http_bottom_of(struct bufferevent *bev)
{
	for (struct bufferevent *below; (below = bufferevent_get_underlying(bev)) != NULL;)
		bev = below;
	return bev;
}

bool
et_http_has_unsent(const struct evhttp_connection *conn)
{
	for (struct bufferevent *bev = conn->bev; bev; bev = bufferevent_get_underlying(bev)) {
		if (evbuffer_get_length(bev->output) > 0)
			return true;
	}
	return false;
}

static void
restart_read_timeout(struct evhttp_connection *conn)
{
	if ((conn->bev->enabled & EV_READ) && evutil_timerisset(&conn->bev->timeout_read))
		bufferevent_enable(conn->bev, EV_READ);
}

static void
bottom_changed(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
	struct evhttp_connection *conn = arg;
	if (change->n_deleted > 0)
		restart_read_timeout(conn);
	if (evbuffer_get_length(output) == 0)
		et_http_report_drained_later(conn);
}

/* A filter calls back when it has handed output down, and closing then would lose it. */
static void
watch_bottom(struct evhttp_connection *conn)
{
	struct bufferevent *bottom = et_http_bottom_of(conn->bev);
	if (bottom == conn->bev || conn->bottom_watch != NULL)
		return;
	conn->bottom_watch = evbuffer_add_cb(bottom->output, bottom_changed, conn);
	if (conn->bottom_watch == NULL)
		conn->role->fail(conn, EVREQ_HTTP_BUFFER_ERROR);
}

/* A layer may call these three from inside a worker's reply, and they then wait for the loop. */

static void
on_read(struct bufferevent *bev, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_hold(conn);
	if (et_http_on_worker(conn->lock))
		et_http_read_later(conn);
	else
		conn->role->readable(conn);
	et_http_let_go(conn);
}

static void
on_write(struct bufferevent *bev, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_hold(conn);
	if (conn->appending) {
		conn->drained_while_appending = true;
	} else if (et_http_on_worker(conn->lock)) {
		et_http_report_drained_later(conn);
	} else if (et_http_has_unsent(conn)) {
		watch_bottom(conn);
	} else {
		restart_read_timeout(conn);
		conn->role->drained(conn);
	}
	et_http_let_go(conn);
}

static void
on_event(struct bufferevent *bev, short what, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_hold(conn);
	/* A peer that is being written to owes nothing yet; the write timeout covers that time. */
	if (what == (BEV_EVENT_READING | BEV_EVENT_TIMEOUT) && evbuffer_get_length(bev->output) > 0)
		bufferevent_enable(bev, EV_READ);
	else if (et_http_on_worker(conn->lock))
		bufferevent_trigger_event(bev, what, LATER);
	else
		conn->role->event(conn, what);
	et_http_let_go(conn);
}

bool
et_http_peer_stopped_sending(short what)
{
	short cause = what & ~BEV_EVENT_READING;
	return cause == BEV_EVENT_EOF || (cause == BEV_EVENT_ERROR && errno == 0);
}

bool
et_http_was_taken_over(const struct evhttp_connection *conn)
{
	const struct bufferevent *bev = conn->bev;
	return bev->readcb != on_read || bev->writecb != on_write || bev->errorcb != on_event ||
	       bev->cbarg != conn;
}

void
et_http_claim_transport(struct evhttp_connection *conn)
{
	if (et_http_was_taken_over(conn))
		bufferevent_setcb(conn->bev, on_read, on_write, on_event, conn);
}

void
et_http_begin_output(struct evhttp_connection *conn)
{
	conn->appending = true;
	et_http_claim_transport(conn);
}

void
et_http_end_output(struct evhttp_connection *conn)
{
	/* Not before: with nothing to write, that would ask the poller for room. */
	if (!(conn->bev->enabled & EV_WRITE) && !conn->incoming.broken &&
	    bufferevent_enable(conn->bev, EV_WRITE) != 0)
		bufferevent_trigger_event(conn->bev, BEV_EVENT_WRITING | BEV_EVENT_ERROR, LATER);
	if (conn->drained_while_appending)
		et_http_report_drained_later(conn);
	conn->appending = conn->drained_while_appending = false;
}

void
et_http_want_input(struct evhttp_connection *conn)
{
	if (conn->paused || conn->peer_done || (conn->bev->enabled & EV_READ))
		return;
	conn->throttled = evbuffer_get_length(conn->bev->input) >= READ_AHEAD;
	if (!conn->throttled && bufferevent_enable(conn->bev, EV_READ) != 0)
		bufferevent_trigger_event(conn->bev, BEV_EVENT_READING | BEV_EVENT_ERROR, LATER);
}

bool
et_http_throttle(struct evhttp_connection *conn)
{
	if (evbuffer_get_length(conn->bev->input) < READ_AHEAD)
		return false;
	conn->throttled = true;
	bufferevent_disable(conn->bev, EV_READ);
	return true;
}

void
et_http_read_later(struct evhttp_connection *conn)
{
	bufferevent_trigger(conn->bev, EV_READ, LATER);
}

void
et_http_report_drained_later(struct evhttp_connection *conn)
{
	bufferevent_trigger(conn->bev, EV_WRITE, LATER);
}

bool
et_http_fail_on(struct evhttp_connection *conn, enum et_read_step step)
{
	if (step == ET_STEP_MALFORMED)
		conn->role->fail(conn, EVREQ_HTTP_INVALID_HEADER);
	else if (step == ET_STEP_TOO_LARGE)
		conn->role->fail(conn, EVREQ_HTTP_DATA_TOO_LONG);
	else if (step == ET_STEP_NO_MEMORY)
		conn->role->fail(conn, EVREQ_HTTP_BUFFER_ERROR);
	return step >= ET_STEP_MALFORMED;
}

bool
et_http_show_head(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (req->header_cb == NULL)
		return true;
	bool wanted;
	ET_HTTP_CALL_PROGRAM(conn, req->header_cb, wanted = req->header_cb(req, req->cb_arg) >= 0);
	if (et_http_serving(req) == NULL || conn->reader.phase == ET_READ_NOTHING)
		return false;
	if (!wanted)
		conn->role->fail(conn, EVREQ_HTTP_EOF);
	return wanted;
}

static void
starve(struct evhttp_connection *conn, const struct evhttp_request *req)
{
	size_t expected = et_http_bytes_expected(&conn->reader, req);
	if (expected > 0)
		et_stream_expect(conn->bev, expected);
	if (conn->peer_done) {
		conn->role->fail(conn, EVREQ_HTTP_EOF);
	} else if (conn->throttled) {
		conn->throttled = false;
		if (bufferevent_enable(conn->bev, EV_READ) != 0)
			conn->role->fail(conn, EVREQ_HTTP_BUFFER_ERROR);
	}
}

static void
act_on(struct evhttp_connection *conn, struct evhttp_request *req, enum et_read_step step)
{
	if (step == ET_STEP_HEAD) {
		conn->role->head(conn, req);
	} else if (step == ET_STEP_COMPLETE) {
		conn->reader.phase = ET_READ_NOTHING;
		conn->role->complete(conn, req);
	} else if (step == ET_STEP_PIECE) {
		ET_HTTP_CALL_PROGRAM(conn, req->chunk_cb, req->chunk_cb(req, req->cb_arg));
		evbuffer_drain(req->input_buffer, SIZE_MAX);
	} else if (step == ET_STEP_STARVED) {
		starve(conn, req);
	} else {
		et_http_fail_on(conn, step);
	}
}

void
et_http_pump(struct evhttp_connection *conn)
{
	if (conn->pumping)
		return;
	conn->pumping = true;
	struct evhttp_request *req;
	enum et_read_step step = ET_STEP_GO_ON;
	while (step != ET_STEP_STARVED && conn->reader.phase != ET_READ_NOTHING && !conn->paused &&
	       (req = TAILQ_FIRST(&conn->requests)) != NULL) {
		et_request_pin(req);
		step = et_http_read(conn, req);
		act_on(conn, req, step);
		et_request_unpin(req);
	}
	conn->pumping = false;
}

static int
pause_locked(struct evhttp_connection *conn)
{
	if (conn == NULL || conn->reader.phase <= ET_READ_FIELDS)
		return -1;
	conn->paused = true;
	bufferevent_disable(conn->bev, EV_READ);
	if (conn->role->paused != NULL)
		conn->role->paused(conn);
	return 0;
}

int
eventail_http_pause_body(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	int result = pause_locked(et_http_serving(req));
	et_http_unlock(lock);
	return result;
}

int
eventail_http_resume_body(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	struct evhttp_connection *conn = et_http_serving(req);
	if (conn != NULL && conn->paused) {
		conn->paused = false;
		et_http_want_input(conn);
		et_http_read_later(conn);
	}
	et_http_unlock(lock);
	return conn != NULL ? 0 : -1;
}

void
et_http_apply_timeouts(struct evhttp_connection *conn)
{
	if (conn->open)
		bufferevent_set_timeouts(conn->bev, &conn->read_timeout, &conn->write_timeout);
}

void
et_http_drop_output(struct evhttp_connection *conn)
{
	for (struct bufferevent *bev = conn->bev; bev; bev = bufferevent_get_underlying(bev)) {
		evbuffer_unfreeze(bev->output, 1);
		evbuffer_drain(bev->output, SIZE_MAX);
	}
}

static void
withdraw_callbacks(struct evhttp_connection *conn)
{
	bufferevent_setcb(conn->bev, NULL, NULL, NULL, NULL);
	et_stream_expect(conn->bev, 0);
	if (conn->bottom_watch != NULL)
		evbuffer_remove_cb_entry(et_http_bottom_of(conn->bev)->output, conn->bottom_watch);
	conn->bottom_watch = NULL;
}

/* The shutdown reaches the peer even if a forked child holds the socket too. */
static void
close_socket(struct bufferevent *bev)
{
	evutil_socket_t fd = bufferevent_getfd(bev);
	bufferevent_disable(bev, EV_READ | EV_WRITE);
	if (fd >= 0) {
		shutdown(fd, SHUT_WR);
		bufferevent_replacefd(bev, -1);
	}
}

void
et_http_reset_transport(struct evhttp_connection *conn)
{
	withdraw_callbacks(conn);
	close_socket(conn->bev);
	bufferevent_set_timeouts(conn->bev, NULL, NULL);
	et_http_drop_output(conn);
	for (struct bufferevent *bev = conn->bev; bev; bev = bufferevent_get_underlying(bev))
		evbuffer_drain(bev->input, SIZE_MAX);
	conn->peer_done = conn->paused = conn->throttled = false;
}

struct bufferevent *
et_http_take_transport(struct evhttp_connection *conn)
{
	struct bufferevent *bev = conn->bev;
	withdraw_callbacks(conn);
	conn->bev = NULL;
	return bev;
}

void
et_http_free_transport(struct bufferevent *bev)
{
	close_socket(bev);
	bufferevent_free(bev);
}
