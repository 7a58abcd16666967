/* Delivering messages and answering control frames, at a pace that is fair to other connections and
 * no faster than the peer takes our output. */
#include "ws/session.h"

#include "event/callee.h"
#include "stream/pace.h"
#include "sys/alloc.h"

/* With more than this unsent, reading waits for the peer to catch up. */
enum { MOST_UNSENT = 16 << 20 };

/* A turn serves one session until it has used this much input, or queued this much output. */
enum { TURN_INPUT = 4096, TURN_OUTPUT = 64 * 1024 };

/* The most that is read in the hope that the next message is as long as the last. */
enum { LONGEST_GUESS = 64 * 1024 };

/* malloc returns large blocks to the kernel, and faulting them in again takes most of the time of a
 * large message. So its block waits a moment for the next one. */
enum { LARGE_MESSAGE = 1 << 20 };
static const struct timeval block_lifetime = { 0, 100000 };

void
et_ws_pause_reading(struct evws_connection *ws, bool paused)
{
	if (paused == ws->paused)
		return;
	ws->paused = paused;
	et_ws_watch_output(ws, paused);
	if (paused)
		bufferevent_disable(ws->http.bev, EV_READ);
	else if (ws->input != ET_WS_INPUT_ENDED && bufferevent_enable(ws->http.bev, EV_READ) != 0)
		et_ws_give_up(ws, "out of memory");
}

static void
answer_control_frame(struct evws_connection *ws, const struct et_ws_payload *control)
{
	struct et_span payload = { control->data, control->len };
	if (control->opcode == ET_WS_PING) {
		et_ws_send_frame(ws, ET_WS_PONG, payload);
	} else if (control->opcode == ET_WS_CLOSE) {
		et_ws_on_close_frame(ws, payload);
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
		turn->input >= left + TURN_INPUT || et_ws_unsent(ws) >= turn->output + TURN_OUTPUT;
	return had_share && ws->input != ET_WS_INPUT_ENDED && et_stream_read_again(ws->http.bev);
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
	while (ws->state == ET_WS_OPEN) {
		bool has_input = evbuffer_get_length(input) > 0;
		et_ws_pause_reading(ws, has_input && et_ws_unsent(ws) > MOST_UNSENT);
		if (ws->paused || (has_input && yield_turn(ws, turn)))
			break;
		*message = (struct et_ws_payload){ 0 };
		enum et_ws_code fault = et_ws_read(&ws->reader, input, message);
		if (fault) {
			et_ws_fail(ws, fault);
		} else if (message->opcode == ET_WS_CONTINUATION) {
			expect_more(ws);
			break;
		} else if (message->opcode < ET_WS_CLOSE) {
			ws->last_message_len = message->len;
			return true;
		} else {
			answer_control_frame(ws, message);
			et_free(message->data);
		}
	}
	return false;
}

static void
release_message(struct evws_connection *ws, const struct et_ws_payload *message)
{
	if (message->lent > 0) {
		if (!ws->freed)
			evbuffer_drain(ws->http.bev->input, message->lent);
		return;
	}
	if (message->len >= LARGE_MESSAGE && !ws->freed &&
	    event_add(&ws->block_expiry, &block_lifetime) == 0)
		et_ws_reader_reuse(&ws->reader, message);
	else
		et_free(message->data);
}

void
et_ws_deliver(struct evws_connection *ws)
{
	struct bufferevent *bev = ws->http.bev;
	bufferevent_lock(bev);
	const struct turn turn = { evbuffer_get_length(bev->input), et_ws_unsent(ws) };
	for (struct et_ws_payload message; next_message(ws, &turn, &message);) {
		bufferevent_unlock(bev);
		const unsigned char *data = (const void *)(message.data ? message.data : "");
		if (ws->on_message != NULL)
			ET_CALL_PROGRAM(ws->on_message, -1,
			                ws->on_message(ws, message.opcode, data, message.len,
			                               ws->message_arg));
		release_message(ws, &message);
		if (ws->freed)
			return;
		bufferevent_lock(bev);
	}
}

void
eventail_ws_set_max_message(struct evws_connection *ws, size_t size)
{
	ws->reader.max_message = ET_MIN(size, (size_t)EV_SSIZE_MAX / 2);
}
