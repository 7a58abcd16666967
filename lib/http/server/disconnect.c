/* Disconnect detection: noticing that a client has gone, and what that means in each state.
 *
 * While reading is on, the bufferevent reports it. Reading is off for a paused upload, and behind
 * 64 KiB of pipelined input. If a disconnect matters then, a timer asks the socket twice a second.
 * A client that only closes its sending side looks the same as one that has gone. */
#include "http/server/server.h"

#include <event2/buffer.h>
#include <eventail.h>

#include "buffer/front.h"
#include "http/bufferevent.h"
#include "http/input.h"
#include "sys/socket.h"
#include "wire/http_chunk.h"

enum { HALF_CLOSED = BEV_EVENT_READING | BEV_EVENT_EOF };

static const struct timeval check_interval = { 0, 500000 };

static bool
watches_paused_upload(const struct evhttp_connection *conn)
{
	return conn->paused && et_reply_of(TAILQ_FIRST(&conn->requests))->gone_cb != NULL;
}

/* Whether the input stops short of the end of the body. */
static bool
upload_is_cut_off(const struct evhttp_connection *conn)
{
	enum et_read_phase phase = conn->reader.phase;
	size_t len = evbuffer_get_length(conn->bev->input);
	bool in_data = phase == ET_READ_BODY || phase == ET_READ_CHUNK;
	uint64_t due = in_data ? (uint64_t)TAILQ_FIRST(&conn->requests)->ntoread : 0;
	if (!conn->reader.summary.chunked || phase == ET_READ_FINISHED)
		return len < due;
	if (len <= due)
		return true;

	struct evbuffer_iovec input;
	return et_buffer_front(conn->bev->input, len, &input) == 0 &&
	       et_http_chunks_stop_short(
		       (struct et_span){ (const char *)input.iov_base + due, len - due },
		       phase == ET_READ_TRAILERS);
}

/* A client that has sent the whole of a paused upload may still be waiting for the reply. */
static void
take_end_of_input(struct evhttp_connection *conn)
{
	et_http_end_input(conn);
	if (watches_paused_upload(conn) && upload_is_cut_off(conn))
		et_exchange_drop(conn, EVREQ_HTTP_EOF);
	else
		conn->role->readable(conn);
}

/* The connection stays, since other threads may be using a held request. */
static void
tell_client_is_gone(struct evhttp_connection *conn, struct evhttp_request *req, short what)
{
	struct et_http_reply *reply = et_reply_of(req);
	void (*gone_cb)(struct evhttp_request *, void *) = reply->gone_cb;
	reply->gone_cb = NULL;
	reply->told_gone = true;
	et_http_end_input(conn);
	if ((what & BEV_EVENT_ERROR) != 0)
		et_exchange_mark_broken(conn);
	bufferevent_disable(conn->bev, EV_READ);
	ET_HTTP_CALL_PROGRAM(conn, gone_cb, gone_cb(req, reply->gone_arg));
}

static void
take_event(struct evhttp_connection *conn, short what)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	bool half_closed = what == HALF_CLOSED;
	enum et_exchange_state state = et_exchange_state(conn);

	if (state == ET_EXCHANGE_HELD && what & BEV_EVENT_WRITING && et_pipeline_has_unsent(conn) &&
	    et_reply_of(req)->gone_cb == NULL) {
		/* An earlier reply has failed. A held request hears of that at its own. */
		et_exchange_mark_broken(conn);
	} else if (state == ET_EXCHANGE_HELD && et_reply_of(req)->gone_cb != NULL) {
		if (what == (BEV_EVENT_READING | BEV_EVENT_TIMEOUT))
			et_http_enable_reading(conn);
		else
			tell_client_is_gone(conn, req, what);
	} else if (half_closed &&
	           (et_exchange_reply_has_ended(conn) || et_http_is_reading(&conn->reader))) {
		take_end_of_input(conn);
	} else if (state != ET_EXCHANGE_HELD || !et_http_input_has_ended(conn)) {
		et_exchange_drop(conn,
		                 what & BEV_EVENT_TIMEOUT ? EVREQ_HTTP_TIMEOUT : EVREQ_HTTP_EOF);
	}
}

void
et_http_client_event(struct evhttp_connection *conn, short what)
{
	if (et_http_peer_stopped_sending(what))
		take_event(conn, HALF_CLOSED);
	else if (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR | BEV_EVENT_TIMEOUT))
		take_event(conn, what);
}

/* Whether reading is off although the client's leaving matters. A write would notice by itself. */
static bool
needs_checking(const struct evhttp_connection *conn)
{
	if (et_http_is_reading(&conn->reader))
		return watches_paused_upload(conn);
	return conn->input == ET_INPUT_THROTTLED && !et_exchange_reply_has_ended(conn);
}

/* Once the client has closed, a paused upload is read to its end: no more than the kernel holds. */
static void
check_socket(struct evhttp_connection *conn)
{
	if (!needs_checking(conn) || et_http_was_taken_over(conn))
		return;
	if (et_http_input_has_ended(conn)) {
		if (conn->paused)
			take_end_of_input(conn);
		return;
	}

	int readiness = et_socket_readiness(bufferevent_getfd(conn->bev), ET_READY_PEER_CLOSED);
	if (readiness <= 0)
		et_http_timer_set(&et_server_side(conn)->disconnect_check, &check_interval,
		                  check_socket);
	else if (!conn->paused)
		take_event(conn, readiness & ET_READY_FAILED ? BEV_EVENT_ERROR : HALF_CLOSED);
	else if (bufferevent_enable(conn->bev, EV_READ) != 0)
		et_exchange_drop(conn, EVREQ_HTTP_BUFFER_ERROR);
}

void
et_http_check_disconnect_later(struct evhttp_connection *conn)
{
	if (needs_checking(conn) && !et_http_timer_is_set(&et_server_side(conn)->disconnect_check))
		et_http_timer_set(&et_server_side(conn)->disconnect_check, &check_interval,
		                  check_socket);
}

/* The input ended during an earlier exchange, and the bufferevent will not say so again. */
static void
report_earlier_eof(struct evhttp_connection *conn)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	if (et_exchange_state(conn) == ET_EXCHANGE_HELD && et_reply_of(req)->gone_cb != NULL)
		tell_client_is_gone(conn, req, BEV_EVENT_EOF);
	else if (et_exchange_state(conn) == ET_EXCHANGE_STREAMING && !et_reply_of(req)->told_gone)
		et_exchange_drop(conn, EVREQ_HTTP_EOF);
}

void
et_http_watch_client(struct evhttp_connection *conn)
{
	et_http_enable_reading(conn);
	if (et_http_is_reading(&conn->reader) || et_exchange_reply_has_ended(conn))
		return;
	if (et_http_input_has_ended(conn))
		et_http_timer_set(&et_server_side(conn)->disconnect_check, &(struct timeval){ 0 },
		                  report_earlier_eof);
	else
		et_http_check_disconnect_later(conn);
}

static int
set_gone_cb_locked(struct evhttp_request *req, void (*cb)(struct evhttp_request *, void *),
                   void *arg)
{
	struct evhttp_connection *conn = et_http_connection_of(req);
	if (conn == NULL || conn->role->side != ET_HTTP_SERVER || et_exchange_reply_has_ended(conn))
		return -1;
	et_reply_of(req)->gone_cb = cb;
	et_reply_of(req)->gone_arg = arg;
	if (et_exchange_state(conn) == ET_EXCHANGE_HELD && cb != NULL) {
		et_http_watch_client(conn);
	} else if (et_exchange_state(conn) == ET_EXCHANGE_HELD) {
		et_http_timer_clear(&et_server_side(conn)->disconnect_check);
		bufferevent_disable(conn->bev, EV_READ);
	} else if (cb != NULL) {
		et_http_check_disconnect_later(conn);
	} else if (et_http_is_reading(&conn->reader) &&
	           et_server_side(conn)->disconnect_check.fn == check_socket) {
		et_http_timer_clear(&et_server_side(conn)->disconnect_check);
	}
	return 0;
}

int
eventail_http_set_gone_cb(struct evhttp_request *req, void (*cb)(struct evhttp_request *, void *),
                          void *arg)
{
	struct et_http_lock *lock = et_request_lock(req);
	int result = set_gone_cb_locked(req, cb, arg);
	et_http_unlock(lock);
	return result;
}
