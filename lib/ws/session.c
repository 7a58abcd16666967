/* A WebSocket session's life (RFC 6455), from the upgrade to the close callback.
 *
 *   OPEN --close frame queued, or input ended--> FLUSHING --all output sent--> CLOSING
 *   CLOSING --the transport has closed gracefully--> CLOSED
 *   any state --write error, no memory, evws_connection_free--> CLOSED
 *
 * Messages are sent and delivered only while OPEN; later input is discarded. FLUSHING ends the
 * session if 10 s pass without progress. A CLOSED session is freed the next time that it advances.
 *
 * Invariants: the state only moves forward, and only in this file.
 *
 * The bufferevent's lock guards the session. The program is called without that lock, so that it
 * can take a mutex of its own that its sending threads hold. */
#include "ws/session.h"

#include <errno.h>
#include <eventail.h>

#include "event/callee.h"
#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/lock.h"
#include "sys/log.h"
#include "ws/handshake.h"

static const struct timeval close_timeout = { 10, 0 };

static void
set_state(struct evws_connection *ws, enum et_ws_state state)
{
	et_assert(state >= ws->state);
	ws->state = state;
}

void
et_ws_advance_later(struct evws_connection *ws)
{
	if (!ws->freed)
		et_defer(ws->http.bev->ev_base, &ws->later);
}

void
et_ws_give_up(struct evws_connection *ws)
{
	set_state(ws, ET_WS_CLOSED);
	et_ws_advance_later(ws);
}

/* Closing */

static void
renew_deadline(struct evws_connection *ws)
{
	if (event_add(&ws->deadline, &close_timeout) != 0)
		et_ws_give_up(ws);
}

static void
output_changed(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
	struct evws_connection *ws = arg;
	if (change->n_deleted == 0)
		return;
	if (ws->state == ET_WS_FLUSHING)
		renew_deadline(ws);
	et_ws_advance_later(ws);
}

/* It watches the bottom, since a filter's write callback says nothing of the socket. */
void
et_ws_watch_output(struct evws_connection *ws, bool on)
{
	struct evbuffer *output = et_http_bottom_of(ws->http.bev)->output;
	if (on && ws->output_watch == NULL) {
		ws->output_watch = evbuffer_add_cb(output, output_changed, ws);
		if (ws->output_watch == NULL)
			et_ws_give_up(ws);
	} else if (!on && ws->output_watch != NULL) {
		evbuffer_remove_cb_entry(output, ws->output_watch);
		ws->output_watch = NULL;
	}
}

static void
start_flushing(struct evws_connection *ws)
{
	set_state(ws, ET_WS_FLUSHING);
	renew_deadline(ws);
	et_ws_advance_later(ws);
}

void
et_ws_close_locked(struct evws_connection *ws, unsigned code)
{
	if (ws->state != ET_WS_OPEN)
		return;
	start_flushing(ws);
	const char body[] = { (char)(code >> 8), (char)code };
	et_ws_append_frame(ws, ET_WS_CLOSE, /* Without it, the peer still gets what came before. */
	                   (struct et_span){ body, et_ws_may_send_code(code) ? sizeof body : 0 });
}

void
et_ws_on_close_frame(struct evws_connection *ws, unsigned code)
{
	if (ws->input == ET_WS_INPUT_OPEN)
		ws->input = ET_WS_INPUT_CLOSE_FRAME;
	et_ws_close_locked(ws, code);
}

static void
on_transport_closed(struct bufferevent *bev, int error, void *arg)
{
	struct evws_connection *ws = arg;
	bufferevent_lock(bev);
	if (error == 0 && ws->input == ET_WS_INPUT_CLOSE_FRAME) /* Its close_notify may yet come. */
		et_http_linger(ws->http.server, bev);
	et_ws_give_up(ws);
	bufferevent_unlock(bev);
}

/* The output is flushed first, because a graceful close limits the whole time that it takes, and a
 * long flush is limited only in how long it may stall. */
static void
close_transport(struct evws_connection *ws)
{
	enum eventail_close_mode mode =
		ws->input != ET_WS_INPUT_OPEN ? EVENTAIL_CLOSE_SENDING : EVENTAIL_CLOSE_BOTH;
	set_state(ws, ET_WS_CLOSING);
	if (eventail_bufferevent_close(ws->http.bev, mode, &close_timeout, on_transport_closed,
	                               ws) != 0)
		set_state(ws, ET_WS_CLOSED);
}

static void
continue_closing(struct evws_connection *ws)
{
	et_ws_reader_clear(&ws->reader);
	evbuffer_drain(ws->http.bev->input, SIZE_MAX);
	et_ws_pause_reading(ws, false);
	if (ws->state != ET_WS_FLUSHING)
		return;
	if (et_ws_unsent(ws) > 0)
		et_ws_watch_output(ws, true);
	else
		close_transport(ws);
}

/* What drives a session */

/* Does all that can be done now, which may be to free the session. */
static void
advance(struct evws_connection *ws)
{
	if (ws->advancing)
		return;
	ws->advancing = true;
	et_ws_deliver(ws);
	ws->advancing = false;
	if (ws->freed) {
		et_free(ws);
		return;
	}
	if (ws->state == ET_WS_OPEN && ws->input == ET_WS_INPUT_ENDED && !ws->paused)
		start_flushing(ws);
	if (ws->state == ET_WS_FLUSHING || ws->state == ET_WS_CLOSING)
		continue_closing(ws);
	bool over = ws->state == ET_WS_CLOSED;
	bufferevent_unlock(ws->http.bev);
	if (over)
		evws_connection_free(ws);
}

static void
on_later(void *ws, bool abandoned)
{
	if (!abandoned)
		advance(ws);
}

static void
on_read(struct bufferevent *bev, void *arg)
{
	struct evws_connection *ws = arg;
	if (ws->threadsafe) /* Our caller may hold the lock. */
		et_ws_advance_later(ws);
	else
		advance(ws);
}

static void
on_event(struct bufferevent *bev, short what, void *arg)
{
	struct evws_connection *ws = arg;
	if (what == BEV_EVENT_CONNECTED)
		return;
	bool failed = what & BEV_EVENT_ERROR && !et_http_peer_stopped_sending(what);
	bufferevent_lock(bev);
	ws->input = ET_WS_INPUT_ENDED;
	if (what & BEV_EVENT_WRITING || (failed && et_ws_unsent(ws) > 0))
		et_ws_give_up(ws);
	else if (what & BEV_EVENT_TIMEOUT)
		et_ws_close_locked(ws, ET_WS_GOING_AWAY);
	et_ws_advance_later(ws); /* Messages that came before the end are still delivered. */
	bufferevent_unlock(bev);
}

static void
on_deadline(evutil_socket_t fd, short what, void *ws)
{
	evws_connection_free(ws);
}

static void
on_block_expiry(evutil_socket_t fd, short what, void *reader)
{
	et_ws_reader_trim(reader);
}

/* Making and freeing */

static void
drop(struct et_http_session *http)
{
	evws_connection_free(ET_CONTAINER_OF(http, struct evws_connection, http));
}

/* A bufferevent takes on the lock that its buffer is given. Having one already is no failure. */
static bool
enable_locking(struct evhttp_connection *conn)
{
	if (!et_locks_available()) {
		et_warn("evws_new_session: BEV_OPT_THREADSAFE needs threads to be set up");
		return false;
	}
	errno = 0;
	return conn != NULL &&
	       (evbuffer_enable_locking(evhttp_connection_get_bufferevent(conn)->output, NULL) ==
	                0 ||
	        errno != ENOMEM);
}

struct evws_connection *
evws_new_session(struct evhttp_request *req, ws_on_msg_cb on_message, void *arg, int options)
{
	bool threadsafe = options & BEV_OPT_THREADSAFE;
	int refusal = et_ws_prepare_answer(req);
	if (!refusal && threadsafe && !enable_locking(evhttp_request_get_connection(req)))
		refusal = HTTP_INTERNAL;
	struct evws_connection *ws = refusal ? NULL : et_calloc(1, sizeof *ws);
	if (ws == NULL) {
		et_ws_refuse(req, refusal ? refusal : HTTP_INTERNAL);
		return NULL;
	}
	ws->http.drop = drop;
	ws->on_message = on_message;
	ws->message_arg = arg;
	ws->threadsafe = threadsafe;
	if (!et_http_upgrade(req, &ws->http)) {
		et_free(ws);
		return NULL;
	}

	struct bufferevent *bev = ws->http.bev;
	et_defer_init(&ws->later, bufferevent_get_priority(bev), on_later, ws);
	evtimer_assign(&ws->deadline, bev->ev_base, on_deadline, ws);
	evtimer_assign(&ws->block_expiry, bev->ev_base, on_block_expiry, &ws->reader);
	bufferevent_setcb(bev, on_read, NULL, on_event, ws);
	if (evbuffer_get_length(bev->input) > 0)
		et_ws_advance_later(ws);
	return ws;
}

void
evws_connection_free(struct evws_connection *ws)
{
	if (ws->freed)
		return;
	struct bufferevent *bev = ws->http.bev;
	bufferevent_lock(bev);
	ws->freed = true;
	set_state(ws, ET_WS_CLOSED);
	et_ws_watch_output(ws, false);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	bufferevent_unlock(bev);
	et_defer_cancel(bev->ev_base, &ws->later);
	event_del(&ws->deadline);
	event_debug_unassign(&ws->deadline);
	event_del(&ws->block_expiry);
	event_debug_unassign(&ws->block_expiry);
	et_http_leave_server(&ws->http); /* First, since the callback may free the server. */

	if (ws->on_close != NULL)
		ET_CALL_PROGRAM(ws->on_close, -1, ws->on_close(ws, ws->close_arg));
	et_http_close_session(&ws->http);
	et_ws_reader_clear(&ws->reader);
	if (!ws->advancing)
		et_free(ws);
}

void
evws_close(struct evws_connection *ws, uint16_t reason)
{
	bufferevent_lock(ws->http.bev);
	et_ws_close_locked(ws, reason);
	bufferevent_unlock(ws->http.bev);
}

void
evws_connection_set_closecb(struct evws_connection *ws, ws_on_close_cb on_close, void *arg)
{
	ws->on_close = on_close;
	ws->close_arg = arg;
}

struct bufferevent *
evws_connection_get_bufferevent(struct evws_connection *ws)
{
	return ws->http.bev;
}
