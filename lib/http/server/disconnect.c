/* Noticing that a server's client has gone, even while nothing is being read from it. */
#include "http/server/server.h"

#include <event2/buffer.h>
#include <eventail.h>
#include <poll.h>

#include "http/transport.h"
#include "wire/http_chunk.h"

#ifndef POLLRDHUP
#define POLLRDHUP 0
#endif

enum { HALF_CLOSED = BEV_EVENT_READING | BEV_EVENT_EOF };

static const struct timeval probe_interval = { 0, 500000 };

static bool
watches_paused_upload(const struct evhttp_connection *conn)
{
	return conn->paused && et_request_of(TAILQ_FIRST(&conn->requests))->gone_cb != NULL;
}

/* Whether the input stops short of the end of the body. */
static bool
upload_is_cut_off(const struct evhttp_connection *conn)
{
	enum et_read_phase phase = conn->reader.phase;
	size_t len = evbuffer_get_length(conn->bev->input);
	bool in_data = phase == ET_READ_BODY || phase == ET_READ_CHUNK;
	uint64_t due = in_data ? (uint64_t)TAILQ_FIRST(&conn->requests)->ntoread : 0;
	if (!conn->reader.facts.chunked || phase == ET_READ_FINISHED)
		return len < due;
	if (len <= due)
		return true;

	const char *input = (const char *)evbuffer_pullup(conn->bev->input, -1);
	return input != NULL &&
	       et_http_chunks_stop_short((struct et_span){ input + due, len - due },
	                                 phase == ET_READ_TRAILERS);
}

/* A client that has sent the whole of a paused upload may still be waiting for the reply. */
static void
take_end_of_input(struct evhttp_connection *conn)
{
	conn->peer_done = true;
	if (watches_paused_upload(conn) && upload_is_cut_off(conn))
		et_http_drop_client(conn, EVREQ_HTTP_EOF);
	else
		conn->role->readable(conn);
}

/* The connection stays, since other threads may be using a held request. */
static void
tell_client_is_gone(struct evhttp_connection *conn, struct evhttp_request *req, short what)
{
	struct et_request *whole = et_request_of(req);
	void (*gone_cb)(struct evhttp_request *, void *) = whole->gone_cb;
	whole->gone_cb = NULL;
	whole->told_gone = true;
	conn->peer_done = true;
	conn->incoming.broken |= (what & BEV_EVENT_ERROR) != 0;
	bufferevent_disable(conn->bev, EV_READ);
	ET_HTTP_CALL_PROGRAM(conn, gone_cb, gone_cb(req, whole->gone_arg));
}

static void
take_event(struct evhttp_connection *conn, short what)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	bool half_closed = what == HALF_CLOSED;
	enum et_reply_state reply = conn->incoming.reply;

	if (reply == ET_REPLY_HELD && et_request_of(req)->gone_cb != NULL) {
		if (what == (BEV_EVENT_READING | BEV_EVENT_TIMEOUT))
			et_http_want_input(conn);
		else
			tell_client_is_gone(conn, req, what);
	} else if (half_closed &&
	           (reply == ET_REPLY_ENDED || conn->reader.phase != ET_READ_NOTHING)) {
		take_end_of_input(conn);
	} else if (reply != ET_REPLY_HELD || !conn->peer_done) {
		et_http_drop_client(conn,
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
is_deaf(const struct evhttp_connection *conn)
{
	if (conn->reader.phase != ET_READ_NOTHING)
		return watches_paused_upload(conn);
	return conn->throttled && conn->incoming.reply != ET_REPLY_ENDED;
}

/* Once the client has closed, a paused upload is read to its end: no more than the kernel holds. */
static void
probe(struct evhttp_connection *conn)
{
	if (!is_deaf(conn) || et_http_was_taken_over(conn))
		return;
	if (conn->peer_done) {
		if (conn->paused)
			take_end_of_input(conn);
		return;
	}

	struct pollfd socket = { .fd = bufferevent_getfd(conn->bev), .events = POLLRDHUP };
	if (poll(&socket, 1, 0) <= 0)
		et_http_set_timer(conn, &probe_interval, probe);
	else if (!conn->paused)
		take_event(conn, socket.revents & POLLERR ? BEV_EVENT_ERROR : HALF_CLOSED);
	else if (bufferevent_enable(conn->bev, EV_READ) != 0)
		et_http_drop_client(conn, EVREQ_HTTP_BUFFER_ERROR);
}

void
et_http_probe_if_deaf(struct evhttp_connection *conn)
{
	if (is_deaf(conn) && conn->on_timer == NULL)
		et_http_set_timer(conn, &probe_interval, probe);
}

/* The input ended during an earlier exchange, and the transport will not say so again. */
static void
report_earlier_eof(struct evhttp_connection *conn)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	if (conn->incoming.reply == ET_REPLY_HELD && et_request_of(req)->gone_cb != NULL)
		tell_client_is_gone(conn, req, BEV_EVENT_EOF);
	else if (conn->incoming.reply == ET_REPLY_STREAMING && !et_request_of(req)->told_gone)
		et_http_drop_client(conn, EVREQ_HTTP_EOF);
}

void
et_http_watch_client(struct evhttp_connection *conn)
{
	et_http_want_input(conn);
	if (conn->reader.phase != ET_READ_NOTHING || conn->incoming.reply == ET_REPLY_ENDED)
		return;
	if (conn->peer_done)
		et_http_set_timer(conn, &(struct timeval){ 0 }, report_earlier_eof);
	else
		et_http_probe_if_deaf(conn);
}

static int
set_gone_cb_locked(struct evhttp_request *req, void (*cb)(struct evhttp_request *, void *),
                   void *arg)
{
	struct evhttp_connection *conn = et_http_serving(req);
	if (conn == NULL || conn->incoming.server == NULL || conn->incoming.reply == ET_REPLY_ENDED)
		return -1;
	et_request_of(req)->gone_cb = cb;
	et_request_of(req)->gone_arg = arg;
	if (conn->incoming.reply == ET_REPLY_HELD && cb != NULL) {
		et_http_watch_client(conn);
	} else if (conn->incoming.reply == ET_REPLY_HELD) {
		et_http_clear_timer(conn);
		bufferevent_disable(conn->bev, EV_READ);
	} else if (cb != NULL) {
		et_http_probe_if_deaf(conn);
	} else if (conn->reader.phase != ET_READ_NOTHING && conn->on_timer == probe) {
		et_http_clear_timer(conn);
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
