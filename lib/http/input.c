/* Reading stays enabled between messages, because each switch costs a system call. So input may
 * come that cannot be used yet, and that is bounded:
 *
 *   OPEN --64 KiB waiting--> THROTTLED --the reader needs more--> OPEN
 *   either --end of the stream--> ENDED --a client's new socket--> OPEN
 *
 * In any of these the program may also pause a body. Neither a pause nor ENDED lets reading be
 * enabled. */
#include "http/input.h"

#include <event2/buffer.h>
#include <eventail.h>

#include "http/bufferevent.h"
#include "stream/pace.h"

enum { READ_AHEAD = 64 * 1024 };

/* When to read */

void
et_http_end_input(struct evhttp_connection *conn)
{
	conn->input = ET_INPUT_ENDED;
}

void
et_http_reset_input(struct evhttp_connection *conn)
{
	for (struct bufferevent *bev = conn->bev; bev; bev = bufferevent_get_underlying(bev))
		evbuffer_drain(bev->input, SIZE_MAX);
	conn->input = ET_INPUT_OPEN;
	conn->paused = false;
}

void
et_http_enable_reading(struct evhttp_connection *conn)
{
	if (conn->paused || et_http_input_has_ended(conn) || (conn->bev->enabled & EV_READ))
		return;
	bool is_full = evbuffer_get_length(conn->bev->input) >= READ_AHEAD;
	conn->input = is_full ? ET_INPUT_THROTTLED : ET_INPUT_OPEN;
	if (!is_full && bufferevent_enable(conn->bev, EV_READ) != 0)
		bufferevent_trigger_event(conn->bev, BEV_EVENT_READING | BEV_EVENT_ERROR,
		                          ET_HTTP_LATER);
}

bool
et_http_throttle(struct evhttp_connection *conn)
{
	if (evbuffer_get_length(conn->bev->input) < READ_AHEAD)
		return false;
	if (!et_http_input_has_ended(conn))
		conn->input = ET_INPUT_THROTTLED;
	bufferevent_disable(conn->bev, EV_READ);
	return true;
}

void
et_http_read_later(struct evhttp_connection *conn)
{
	bufferevent_trigger(conn->bev, EV_READ, ET_HTTP_LATER);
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
	int result = pause_locked(et_http_connection_of(req));
	et_http_unlock(lock);
	return result;
}

int
eventail_http_resume_body(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	struct evhttp_connection *conn = et_http_connection_of(req);
	if (conn != NULL && conn->paused) {
		conn->paused = false;
		et_http_enable_reading(conn);
		et_http_read_later(conn);
	}
	et_http_unlock(lock);
	return conn != NULL ? 0 : -1;
}

/* Reading a message */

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
et_http_call_header_cb(struct evhttp_connection *conn, struct evhttp_request *req)
{
	if (req->header_cb == NULL)
		return true;
	bool wanted;
	ET_HTTP_CALL_PROGRAM(conn, req->header_cb, wanted = req->header_cb(req, req->cb_arg) >= 0);
	if (et_http_connection_of(req) == NULL || !et_http_is_reading(&conn->reader))
		return false;
	if (!wanted)
		conn->role->fail(conn, EVREQ_HTTP_EOF);
	return wanted;
}

static void
wait_for_more(struct evhttp_connection *conn, const struct evhttp_request *req)
{
	size_t expected = et_http_bytes_expected(&conn->reader, req);
	if (expected > 0)
		et_stream_expect(conn->bev, expected);
	if (et_http_input_has_ended(conn)) {
		conn->role->fail(conn, EVREQ_HTTP_EOF);
	} else if (conn->input == ET_INPUT_THROTTLED) {
		conn->input = ET_INPUT_OPEN;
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
		et_http_stop_reader(&conn->reader);
		conn->role->complete(conn, req);
	} else if (step == ET_STEP_PIECE) {
		ET_HTTP_CALL_PROGRAM(conn, req->chunk_cb, req->chunk_cb(req, req->cb_arg));
		evbuffer_drain(req->input_buffer, SIZE_MAX);
	} else if (step == ET_STEP_NEED_MORE) {
		wait_for_more(conn, req);
	} else {
		et_http_fail_on(conn, step);
	}
}

void
et_http_read_message(struct evhttp_connection *conn)
{
	if (conn->in_read_message)
		return;
	conn->in_read_message = true;
	struct evhttp_request *req;
	enum et_read_step step = ET_STEP_GO_ON;
	while (step != ET_STEP_NEED_MORE && et_http_is_reading(&conn->reader) && !conn->paused &&
	       (req = TAILQ_FIRST(&conn->requests)) != NULL) {
		et_request_pin(req);
		step = et_http_read(conn, req);
		act_on(conn, req, step);
		et_request_unpin(req);
	}
	conn->in_read_message = false;
}

void
et_http_abandon_message(struct evhttp_connection *conn)
{
	et_http_stop_reader(&conn->reader);
	conn->paused = false;
}
