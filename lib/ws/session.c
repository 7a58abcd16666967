/* A WebSocket session: sending, delivering, back-pressure and closing.
 *
 * The bufferevent's lock guards it. The program is called without that lock, so that it can take a
 * mutex of its own that its sending threads hold. */
#include <event2/bufferevent.h>
#include <event2/ws.h>
#include <eventail.h>

#include <errno.h>

#include "event/callee.h"
#include "event/defer.h"
#include "http/bufferevent.h"
#include "http/input.h"
#include "http/output.h"
#include "http/server/server.h"
#include "http/server/upgrade.h"
#include "stream/pace.h"
#include "sys/alloc.h"
#include "sys/lock.h"
#include "sys/log.h"
#include "ws/handshake.h"
#include "ws/reader.h"

/* With more than this unsent, reading waits for the peer to catch up. */
enum { MOST_UNSENT = 16 << 20 };

/* A turn serves one session until it has used this much input, or queued this much output. */
enum { TURN_INPUT = 4096, TURN_OUTPUT = 64 * 1024 };

/* The most that is read in the hope that the next message is as long as the last. */
enum { LONGEST_GUESS = 64 * 1024 };

static const struct timeval close_patience = { 10, 0 };

/* malloc returns large blocks to the kernel, and faulting them in again takes most of the time of a
 * large message. So its block waits a moment for the next one. */
enum { LARGE_MESSAGE = 1 << 20 };
static const struct timeval block_patience = { 0, 100000 };

enum phase {
	OPEN,
	DRAINING,   /* Input is discarded from here on. */
	HANGING_UP, /* The transport is closing gracefully. */
	OVER,
};

struct evws_connection {
	struct et_http_session http;
	struct et_ws_reader reader;
	ws_on_msg_cb on_message;
	void *message_arg;
	size_t last_message_len;
	enum phase phase;
	bool threadsafe;
	bool paused;
	bool peer_done; /* It sent a close frame, or no more can be read. */
	bool input_ended;
	bool advancing;
	bool freed;
	struct evbuffer_cb_entry *output_watch;
	ws_on_close_cb on_close;
	void *close_arg;
	struct et_deferred later;
	struct event deadline, block_expiry;
};

static void
advance_later(struct evws_connection *ws)
{
	if (!ws->freed)
		et_defer(ws->http.bev->ev_base, &ws->later);
}

static void
give_up(struct evws_connection *ws)
{
	ws->phase = OVER;
	advance_later(ws);
}

/* Output */

static size_t
unsent(const struct evws_connection *ws)
{
	size_t total = 0;
	for (struct bufferevent *bev = ws->http.bev; bev; bev = bufferevent_get_underlying(bev))
		total += evbuffer_get_length(bev->output);
	return total;
}

static void
renew_deadline(struct evws_connection *ws)
{
	if (event_add(&ws->deadline, &close_patience) != 0)
		give_up(ws);
}

static void
output_changed(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
	struct evws_connection *ws = arg;
	if (change->n_deleted == 0)
		return;
	if (ws->phase == DRAINING)
		renew_deadline(ws);
	advance_later(ws);
}

/* It watches the bottom, since a filter's write callback says nothing of the socket. */
static void
watch_output(struct evws_connection *ws, bool on)
{
	struct evbuffer *output = et_http_bottom_of(ws->http.bev)->output;
	if (on && ws->output_watch == NULL) {
		ws->output_watch = evbuffer_add_cb(output, output_changed, ws);
		if (ws->output_watch == NULL)
			give_up(ws);
	} else if (!on && ws->output_watch != NULL) {
		evbuffer_remove_cb_entry(output, ws->output_watch);
		ws->output_watch = NULL;
	}
}

/* All of it or nothing. */
static bool
append_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload)
{
	struct evbuffer *output = ws->http.bev->output;
	struct evbuffer_iovec room;
	if (payload.len > EV_SSIZE_MAX - ET_WS_LONGEST_HEAD ||
	    evbuffer_reserve_space(output, (ev_ssize_t)payload.len + ET_WS_LONGEST_HEAD, &room, 1) <
	            1)
		return false;
	size_t head_len = et_ws_format_head(opcode, payload.len, room.iov_base);
	if (payload.len > 0)
		memcpy((char *)room.iov_base + head_len, payload.data, payload.len);
	room.iov_len = head_len + payload.len;
	return evbuffer_commit_space(output, &room, 1) == 0;
}

static void
start_draining(struct evws_connection *ws)
{
	ws->phase = DRAINING;
	renew_deadline(ws);
	advance_later(ws);
}

static void
close_locked(struct evws_connection *ws, unsigned code)
{
	if (ws->phase != OPEN)
		return;
	start_draining(ws);
	const char body[] = { (char)(code >> 8), (char)code };
	append_frame(ws, ET_WS_CLOSE, /* Without it, the peer still gets what came before. */
	             (struct et_span){ body, et_ws_may_send_code(code) ? sizeof body : 0 });
}

static void
send_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload)
{
	bufferevent_lock(ws->http.bev);
	if (ws->phase == OPEN && !append_frame(ws, opcode, payload))
		close_locked(ws, ET_WS_INTERNAL_ERROR);
	bufferevent_unlock(ws->http.bev);
}

/* Input */

static void
pause_reading(struct evws_connection *ws, bool paused)
{
	if (paused == ws->paused)
		return;
	ws->paused = paused;
	watch_output(ws, paused);
	if (paused)
		bufferevent_disable(ws->http.bev, EV_READ);
	else if (!ws->input_ended && bufferevent_enable(ws->http.bev, EV_READ) != 0)
		give_up(ws);
}

static void
obey(struct evws_connection *ws, const struct et_ws_payload *control)
{
	struct et_span payload = { control->data, control->len };
	if (control->opcode == ET_WS_PING) {
		send_frame(ws, ET_WS_PONG, payload);
	} else if (control->opcode == ET_WS_CLOSE) {
		ws->peer_done = true;
		close_locked(ws, et_ws_answer_close(payload));
	}
}

/* How much was waiting when the session's turn began. */
struct turn {
	size_t input, output;
};

/* Leaves the rest of the input for the next turn, if this one has had its share. Input that has
 * ended gets no more read callbacks, so all of it is served. */
static bool
yield_turn(struct evws_connection *ws, const struct turn *turn)
{
	size_t left = evbuffer_get_length(ws->http.bev->input);
	bool had_share =
		turn->input >= left + TURN_INPUT || unsent(ws) >= turn->output + TURN_OUTPUT;
	return had_share && !ws->input_ended && et_stream_read_again(ws->http.bev);
}

static void
expect_more(struct evws_connection *ws)
{
	size_t guess = ET_MIN(ws->last_message_len + ET_WS_LONGEST_HEAD, LONGEST_GUESS);
	et_stream_expect(ws->http.bev, ws->reader.in_frame ? ws->reader.frame.length : guess);
}

/* Deals with control frames on the way. False if there is no message to deliver now. */
static bool
next_message(struct evws_connection *ws, const struct turn *turn, struct et_ws_payload *message)
{
	struct evbuffer *input = ws->http.bev->input;
	while (ws->phase == OPEN) {
		bool has_input = evbuffer_get_length(input) > 0;
		pause_reading(ws, has_input && unsent(ws) > MOST_UNSENT);
		if (ws->paused || (has_input && yield_turn(ws, turn)))
			break;
		*message = (struct et_ws_payload){ 0 };
		enum et_ws_code fault = et_ws_read(&ws->reader, input, message);
		if (fault) {
			close_locked(ws, fault);
		} else if (message->opcode == ET_WS_CONTINUATION) {
			expect_more(ws);
			break;
		} else if (message->opcode < ET_WS_CLOSE) {
			ws->last_message_len = message->len;
			return true;
		} else {
			obey(ws, message);
			et_free(message->data);
		}
	}
	return false;
}

static void
dispose_of(struct evws_connection *ws, const struct et_ws_payload *message)
{
	if (message->len >= LARGE_MESSAGE && !ws->freed &&
	    event_add(&ws->block_expiry, &block_patience) == 0)
		et_ws_reader_reuse(&ws->reader, message);
	else
		et_free(message->data);
}

static void
on_block_expiry(evutil_socket_t fd, short what, void *reader)
{
	et_ws_reader_trim(reader);
}

/* The life of a session */

static void
on_hung_up(struct bufferevent *bev, int error, void *arg)
{
	struct evws_connection *ws = arg;
	bufferevent_lock(bev);
	if (error == 0 && ws->peer_done && !ws->input_ended) /* Its close_notify may yet come. */
		et_http_linger(ws->http.server, bev);
	give_up(ws);
	bufferevent_unlock(bev);
}

/* The output is sent before this, since its deadline is for progress and not for the whole. */
static void
hang_up(struct evws_connection *ws)
{
	enum eventail_close_mode mode =
		ws->peer_done ? EVENTAIL_CLOSE_SENDING : EVENTAIL_CLOSE_BOTH;
	ws->phase = HANGING_UP;
	if (eventail_bufferevent_close(ws->http.bev, mode, &close_patience, on_hung_up, ws) != 0)
		ws->phase = OVER;
}

static void
go_on_closing(struct evws_connection *ws)
{
	et_ws_reader_clear(&ws->reader);
	evbuffer_drain(ws->http.bev->input, SIZE_MAX);
	pause_reading(ws, false);
	if (ws->phase != DRAINING)
		return;
	if (unsent(ws) > 0)
		watch_output(ws, true);
	else
		hang_up(ws);
}

/* Returns with the lock held, unless the program has freed the session. */
static void
deliver_all(struct evws_connection *ws)
{
	struct bufferevent *bev = ws->http.bev;
	bufferevent_lock(bev);
	const struct turn turn = { evbuffer_get_length(bev->input), unsent(ws) };
	for (struct et_ws_payload message; next_message(ws, &turn, &message);) {
		bufferevent_unlock(bev);
		const unsigned char *data = (const void *)(message.data ? message.data : "");
		if (ws->on_message != NULL)
			ET_CALL_PROGRAM(ws->on_message, -1,
			                ws->on_message(ws, message.opcode, data, message.len,
			                               ws->message_arg));
		dispose_of(ws, &message);
		if (ws->freed)
			return;
		bufferevent_lock(bev);
	}
}

/* Does all that can be done now, which may be to free the session. */
static void
advance(struct evws_connection *ws)
{
	if (ws->advancing)
		return;
	ws->advancing = true;
	deliver_all(ws);
	ws->advancing = false;
	if (ws->freed) {
		et_free(ws);
		return;
	}
	if (ws->phase == OPEN && ws->input_ended && !ws->paused)
		start_draining(ws);
	if (ws->phase == DRAINING || ws->phase == HANGING_UP)
		go_on_closing(ws);
	bool over = ws->phase == OVER;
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
		advance_later(ws);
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
	ws->input_ended = ws->peer_done = true;
	if (what & BEV_EVENT_WRITING || (failed && unsent(ws) > 0))
		give_up(ws);
	else if (what & BEV_EVENT_TIMEOUT)
		close_locked(ws, ET_WS_GOING_AWAY);
	advance_later(ws); /* Messages that came before the end are still delivered. */
	bufferevent_unlock(bev);
}

static void
on_deadline(evutil_socket_t fd, short what, void *ws)
{
	evws_connection_free(ws);
}

static void
drop(struct et_http_session *http)
{
	evws_connection_free(ET_CONTAINER_OF(http, struct evws_connection, http));
}

/* A bufferevent takes on the lock that its buffer is given. Having one already is no failure. */
static bool
give_lock(struct evhttp_connection *conn)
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
	if (!refusal && threadsafe && !give_lock(et_http_connection_of(req)))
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
		advance_later(ws);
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
	ws->phase = OVER;
	watch_output(ws, false);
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
evws_send_text(struct evws_connection *ws, const char *text)
{
	send_frame(ws, ET_WS_TEXT, et_span_of(text));
}

void
evws_send_binary(struct evws_connection *ws, const char *data, size_t len)
{
	send_frame(ws, ET_WS_BINARY, (struct et_span){ data, len });
}

void
evws_close(struct evws_connection *ws, uint16_t reason)
{
	bufferevent_lock(ws->http.bev);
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
