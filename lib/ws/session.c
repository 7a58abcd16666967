/* A WebSocket session's life (RFC 6455), from the upgrade to the close callback.
 *
 *   CONNECTING --handshake done--> OPEN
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

#include "event/callee.h"
#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/lock.h"
#include "sys/log.h"

enum { DEFAULT_MAX_MESSAGE = 10 << 20 };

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

static void
note_cause(struct evws_connection *ws, unsigned code, struct et_span reason)
{
	if (ws->has_cause)
		return;
	ws->has_cause = true;
	ws->close_code = (uint16_t)code;
	ws->close_reason = reason.len > 0 ? et_strmemdup(reason.data, reason.len) : NULL;
}

void
et_ws_give_up(struct evws_connection *ws, const char *reason)
{
	note_cause(ws, ET_WS_ABNORMAL, et_span_of(reason));
	set_state(ws, ET_WS_CLOSED);
	et_ws_advance_later(ws);
}

/* Closing */

static void
renew_deadline(struct evws_connection *ws)
{
	if (event_add(&ws->deadline, &close_timeout) != 0)
		et_ws_give_up(ws, "out of memory");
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
			et_ws_give_up(ws, "out of memory");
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

static void
close_locked(struct evws_connection *ws, unsigned code)
{
	if (ws->state == ET_WS_CONNECTING)
		et_ws_give_up(ws, "");
	if (ws->state != ET_WS_OPEN)
		return;
	start_flushing(ws);
	const char body[] = { (char)(code >> 8), (char)code };
	et_ws_append_frame(ws, ET_WS_CLOSE, /* Without it, the peer still gets what came before. */
	                   (struct et_span){ body, et_ws_may_send_code(code) ? sizeof body : 0 });
}

static const char *
describe(enum et_ws_code fault)
{
	switch (fault) {
	case ET_WS_GOING_AWAY:
		return "timed out";
	case ET_WS_BAD_TEXT:
		return "the peer sent text that is not UTF-8";
	case ET_WS_TOO_BIG:
		return "the peer sent a message that is too long";
	case ET_WS_INTERNAL_ERROR:
		return "out of memory";
	case ET_WS_TRY_LATER:
		return "the server is over its memory limit";
	default:
		return "the peer broke the protocol";
	}
}

void
et_ws_fail(struct evws_connection *ws, enum et_ws_code code)
{
	note_cause(ws, ET_WS_ABNORMAL, et_span_of(describe(code)));
	close_locked(ws, code);
}

void
et_ws_on_close_frame(struct evws_connection *ws, struct et_span payload)
{
	if (ws->input == ET_WS_INPUT_OPEN)
		ws->input = ET_WS_INPUT_CLOSE_FRAME;
	unsigned answer = et_ws_answer_close(payload);
	if (payload.len == 0)
		note_cause(ws, ET_WS_CODE_ABSENT, payload);
	else if (payload.len >= 2 &&
	         answer == ((uint8_t)payload.data[0] * 256U | (uint8_t)payload.data[1]))
		note_cause(ws, answer, (struct et_span){ payload.data + 2, payload.len - 2 });
	et_ws_fail(ws, answer); /* Unless the frame was bad, the cause is known by now. */
}

static void
on_transport_closed(struct bufferevent *bev, int error, void *arg)
{
	struct evws_connection *ws = arg;
	bufferevent_lock(bev);
	/* Its close_notify may yet come. */
	if (error == 0 && ws->input == ET_WS_INPUT_CLOSE_FRAME && ws->client == NULL)
		et_http_linger(ws->http.server, bev);
	set_state(ws, ET_WS_CLOSED);
	et_ws_advance_later(ws);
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

static void
destroy(struct evws_connection *ws)
{
	et_free(ws->close_reason);
	et_free(ws);
}

/* The server may refuse other requests for this, and their callbacks may free the session. */
static void
charge_server(struct evws_connection *ws)
{
	size_t room = ws->reader.message.room;
	if (ws->client != NULL || room == ws->charged)
		return;
	ws->charged = room;
	et_http_charge_session(&ws->http, room);
}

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
		destroy(ws);
		return;
	}
	if (ws->state == ET_WS_OPEN && ws->input == ET_WS_INPUT_ENDED && !ws->paused) {
		note_cause(ws, ET_WS_ABNORMAL, et_span_of("the connection was lost"));
		start_flushing(ws);
	}
	if (ws->state == ET_WS_FLUSHING || ws->state == ET_WS_CLOSING)
		continue_closing(ws);
	bool over = ws->state == ET_WS_CLOSED;
	bufferevent_unlock(ws->http.bev);
	if (over)
		evws_connection_free(ws);
	else
		charge_server(ws);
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
	if (ws->keepalive != NULL)
		et_ws_note_input(ws);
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
		et_ws_give_up(ws, "the connection was lost");
	else if (what & BEV_EVENT_TIMEOUT)
		et_ws_fail(ws, ET_WS_GOING_AWAY);
	et_ws_advance_later(ws); /* Messages that came before the end are still delivered. */
	bufferevent_unlock(bev);
}

static void
on_deadline(evutil_socket_t fd, short what, void *ws)
{
	evws_connection_free(ws);
}

static void
on_block_expiry(evutil_socket_t fd, short what, void *arg)
{
	struct evws_connection *ws = arg;
	et_ws_reader_trim(&ws->reader);
	charge_server(ws);
}

/* Making and freeing */

/* A bufferevent takes on the lock that its buffer is given. Having one already is no failure. */
int
et_ws_enable_locking(struct bufferevent *bev)
{
	if (!et_locks_available()) {
		et_warn("WebSockets: BEV_OPT_THREADSAFE needs threads to be set up");
		return -EINVAL;
	}
	errno = 0;
	return evbuffer_enable_locking(bev->output, NULL) == 0 || errno != ENOMEM ? 0 : -ENOMEM;
}

struct evws_connection *
et_ws_new(ws_on_msg_cb on_message, void *arg, int options)
{
	struct evws_connection *ws = et_calloc(1, sizeof *ws);
	if (ws == NULL)
		return NULL;
	ws->on_message = on_message;
	ws->message_arg = arg;
	ws->threadsafe = options & BEV_OPT_THREADSAFE;
	ws->reader.max_message = DEFAULT_MAX_MESSAGE;
	return ws;
}

void
et_ws_attach(struct evws_connection *ws)
{
	struct bufferevent *bev = ws->http.bev;
	et_defer_init(&ws->later, bufferevent_get_priority(bev), on_later, ws);
	evtimer_assign(&ws->deadline, bev->ev_base, on_deadline, ws);
	evtimer_assign(&ws->block_expiry, bev->ev_base, on_block_expiry, ws);
}

void
et_ws_open(struct evws_connection *ws)
{
	struct bufferevent *bev = ws->http.bev;
	set_state(ws, ET_WS_OPEN);
	ws->reader.sender = ws->client != NULL ? ET_WS_SERVER : ET_WS_CLIENT;
	/* A filter or a pair may pass on bytes that are someone else's. */
	ws->reader.may_lend = ws->client != NULL || (bufferevent_get_underlying(bev) == NULL &&
	                                             bufferevent_getfd(bev) >= 0);
	bufferevent_setcb(bev, on_read, NULL, on_event, ws);
	if (evbuffer_get_length(bev->input) > 0)
		et_ws_advance_later(ws);
}

void
evws_connection_free(struct evws_connection *ws)
{
	if (ws->freed)
		return;
	struct bufferevent *bev = ws->http.bev;
	bufferevent_lock(bev);
	ws->freed = ws->has_cause = true;
	set_state(ws, ET_WS_CLOSED);
	et_ws_watch_output(ws, false);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	bufferevent_unlock(bev);
	et_defer_cancel(bev->ev_base, &ws->later);
	event_del(&ws->deadline);
	event_debug_unassign(&ws->deadline);
	event_del(&ws->block_expiry);
	event_debug_unassign(&ws->block_expiry);
	et_ws_stop_keepalive(ws);
	if (ws->http.server != NULL) /* First, since the callback may free the server. */
		et_http_leave_server(&ws->http);

	if (ws->on_close != NULL)
		ET_CALL_PROGRAM(ws->on_close, -1, ws->on_close(ws, ws->close_arg));
	if (ws->client != NULL)
		et_ws_client_free(ws->client);
	et_http_close_session(&ws->http);
	et_ws_reader_clear(&ws->reader);
	if (!ws->advancing)
		destroy(ws);
}

void
evws_close(struct evws_connection *ws, uint16_t reason)
{
	bufferevent_lock(ws->http.bev);
	ws->has_cause = true;
	close_locked(ws, reason);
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

int
eventail_ws_get_close(struct evws_connection *ws, const char **reason)
{
	bufferevent_lock(ws->http.bev);
	int code = ws->close_code;
	if (reason != NULL)
		*reason = ws->close_reason != NULL ? ws->close_reason : "";
	bufferevent_unlock(ws->http.bev);
	return code;
}
