/* A relay passes each of two streams' input to the other's output. A *side* is one of the streams,
 * with the state of the direction that starts at it:
 *
 *   FORWARDING --EOF--> CLOSING --the other stream has sent it all, and its ending--> ENDED
 *   FORWARDING --its reading failed--> FLUSHING --the other stream has sent it all--> ENDED
 *   any state --the other stream failed, or either timed out--> ENDED
 *
 * Reading pauses while too much waits for the other stream, counted through all its layers. When
 * both sides have ended, or the program frees a stream, the relay lets go and its callback runs.
 *
 * The sides change only with both streams entered. A thread that frees a stream holds one lock at a
 * time, and so cannot deadlock with that; `is_over` settles which of the two calls the program. The
 * relay's memory goes in a finalizer, after any callback that still has a pointer to it. */
#include "stream/relay/relay.h"

#include <stdatomic.h>

#include <eventail.h>

#include "stream/close.h"
#include "stream/relay/splicer.h"
#include "stream/socket/descriptor.h"
#include "stream/unsent.h"
#include "sys/alloc.h"
#include "sys/assert.h"

enum {
	BULK_READ = 64 * 1024,
	PAUSE_AT = 128 * 1024,
	RESUME_AT = 32 * 1024,
	WORTH_SPLICING = 16 * 1024, /* Less than this is cheaper to copy. */
	SMALL_SPLICES = 4,          /* So many in a row mean that the bulk is over. */
};

enum side_state { FORWARDING, CLOSING, FLUSHING, ENDED };

enum splice_support { SPLICE_UNTRIED, SPLICE_WORKS, SPLICE_FAILS };

struct et_relay_side {
	struct relay *relay;
	struct et_relay_side *other;
	struct et_stream *stream;
	enum side_state state;
	enum splice_support splice_support;
	int splices_left;
	uint64_t forwarded;
	uint64_t delivered_at_timeout; /* Both ways, when its read timeout last ran out. */
	bool is_being_freed;
};

struct relay {
	struct et_relay_side sides[2];
	unsigned entered; /* Calls in progress that hold both locks. */
	atomic_bool is_over;
	int err; /* The first failure, and its stream. */
	struct bufferevent *failed;
	eventail_relay_cb callback;
	void *arg;
	struct et_deferred completion, teardown;
};

/* Locks go in address order. A callback arrives holding either one, so the later lock is let go for
 * a moment, unless `both_entered` says that this thread has the two already. */
static void
enter_both(struct et_stream *one, struct et_stream *other, const unsigned *both_entered)
{
	bool in_order = (uintptr_t)one->lock <= (uintptr_t)other->lock;
	struct et_stream *first = in_order ? one : other, *last = in_order ? other : one;
	et_stream_enter(last);
	if (first->lock == NULL || first->lock == last->lock || *both_entered > 0) {
		et_stream_enter(first);
		return;
	}
	unsigned depth = et_lock_suspend(last->lock);
	et_stream_enter(first);
	et_lock_resume(last->lock, depth);
}

/* True if the relay still runs. Call leave either way. */
static bool
enter(struct et_relay_side *side)
{
	enter_both(side->stream, side->other->stream, &side->relay->entered);
	side->relay->entered++;
	return !atomic_load_explicit(&side->relay->is_over, memory_order_relaxed);
}

static void
leave(struct et_relay_side *side)
{
	side->relay->entered--;
	et_stream_leave(side->other->stream);
	et_stream_leave(side->stream);
}

static size_t
unsent(struct et_stream *stream)
{
	return et_stream_unsent(&stream->bev);
}

/* States */

static void
set_state(struct et_relay_side *side, enum side_state state)
{
	et_assert(side->state == FORWARDING || state == ENDED);
	side->state = state;
	et_stream_disable(side->stream, ET_READ);
	if (state == ENDED && side->other->state == ENDED)
		et_defer(et_stream_base(side->stream), &side->relay->completion);
}

static void
note_failure(struct et_relay_side *side, int err)
{
	struct relay *relay = side->relay;
	if (relay->err == 0) {
		relay->err = err;
		relay->failed = &side->stream->bev;
	}
}

/* What the stream had sent before it failed still goes out, but with no clean ending after it. */
static void
fail(struct et_relay_side *side, int err)
{
	note_failure(side, err);
	set_state(side->other, ENDED);
	if (err == ETIMEDOUT)
		set_state(side, ENDED);
	else if (side->state == FORWARDING)
		set_state(side, unsent(side->other->stream) > 0 ? FLUSHING : ENDED);
}

/* This also has each layer repeat an end that it has reported before. */
static void
enable_layers(struct et_relay_side *side, short wanted)
{
	for (struct et_stream *layer = side->stream; layer != NULL && side->state == FORWARDING;
	     layer = layer->below) {
		if (bufferevent_enable(&layer->bev, EV_READ | (wanted & ~layer->bev.enabled)) < 0)
			fail(side, et_socket_error() != 0 ? et_socket_error() : EIO);
	}
}

/* A peer that has stopped reading may have answered first, and its answer waits in the socket. */
static void
fail_writing(struct et_relay_side *side, int err)
{
	if ((err != EPIPE && err != ECONNRESET) || bufferevent_getfd(&side->stream->bev) < 0) {
		fail(side, err);
		return;
	}
	note_failure(side, err);
	set_state(side->other, ENDED);
	enable_layers(side, EV_READ);
}

/* Moving bytes */

/* A download is not idle, though its client says nothing. */
static void
restart_read_timeout(struct et_stream *stream)
{
	if (stream->flow[ET_READ].watching && et_stream_timeout(stream, ET_READ) != NULL)
		et_stream_restart_or_report(stream, ET_READ);
}

static void
note_forwarded(struct et_relay_side *side, size_t count)
{
	side->forwarded += count;
	if (count >= WORTH_SPLICING)
		side->splices_left = SMALL_SPLICES;
	else if (side->splices_left > 0)
		side->splices_left--;
	if (count >= ET_CLASSIC_READ)
		side->stream->pace.expected = BULK_READ;

	restart_read_timeout(side->other->stream);
	if (unsent(side->other->stream) >= PAUSE_AT)
		et_stream_pause(side->stream, ET_READ, ET_PAUSE_RELAY, true);
}

static void
forward(struct et_relay_side *side)
{
	struct evbuffer *input = &side->stream->input;
	size_t count = et_buffer_length(input);
	if (count == 0 || side->state != FORWARDING)
		return;
	ssize_t moved = et_buffer_move(input, &side->other->stream->output, count);
	if (moved < 0)
		fail(side->other, (int)-moved);
	else
		note_forwarded(side, count);
}

static void
on_input(struct bufferevent *bev, void *side)
{
	if (enter(side))
		forward(side);
	leave(side);
}

void
et_relay_note_sent(struct et_stream *stream)
{
	struct et_relay_side *source = stream->relay->other;
	if (enter(source)) {
		size_t len = unsent(source->other->stream);
		restart_read_timeout(source->stream);
		restart_read_timeout(source->other->stream);
		if (source->state == FLUSHING && len == 0)
			set_state(source, ENDED);
		else if (source->state == FORWARDING && len <= RESUME_AT)
			et_stream_pause(source->stream, ET_READ, ET_PAUSE_RELAY, false);
	}
	leave(source);
}

static bool
try_splice(struct et_relay_side *side)
{
	struct et_stream *from = side->stream, *to = side->other->stream;
	if (side->state != FORWARDING || !et_splicer_may_move(from, to))
		return false;
	if (side->splice_support == SPLICE_UNTRIED)
		side->splice_support = et_socket_is_blocking(et_descriptor_fd(from)) ||
		                                       et_socket_is_blocking(et_descriptor_fd(to))
		                               ? SPLICE_FAILS
		                               : SPLICE_WORKS;

	ssize_t count = side->splice_support == SPLICE_WORKS ? et_splicer_move(from, to) : -ENOSYS;
	if (count == -ENOSYS)
		side->splice_support = SPLICE_FAILS;
	else if (count < 0)
		fail(side, (int)-count);
	else if (count > 0)
		note_forwarded(side, count);
	return count != 0 && count != -ENOSYS;
}

bool
et_relay_splice(struct et_stream *stream)
{
	struct et_relay_side *side = stream->relay;
	if (side->splices_left == 0 || side->splice_support == SPLICE_FAILS ||
	    side->stream != stream)
		return false;
	bool needs_no_read = !enter(side) || try_splice(side);
	leave(side);
	return needs_no_read;
}

/* Endings */

static void
on_closed(struct bufferevent *bev, int err, void *arg)
{
	struct et_relay_side *side = arg;
	if (err == ECANCELED && atomic_load(&side->relay->is_over)) /* From detach. */
		return;
	if (enter(side)) {
		if (err != 0)
			fail_writing(side->other, err);
		else
			set_state(side, ENDED);
	}
	leave(side);
}

/* A filter may hold back the end of its input until it is told that no more will come. But told so,
 * a pair beneath would have its partner stop writing and reading alike. */
static void
flush_filters(struct et_stream *stream)
{
	if (stream->below == NULL)
		return;
	bool on_descriptor = bufferevent_getfd(&stream->bev) >= 0;
	bufferevent_flush(&stream->bev, EV_READ, on_descriptor ? BEV_FINISHED : BEV_FLUSH);
}

static void
pass_on_eof(struct et_relay_side *side)
{
	/* The streams' own timeouts bound the close. */
	static const struct timeval no_deadline = { .tv_sec = INT32_MAX };
	flush_filters(side->stream);
	forward(side);
	if (side->state != FORWARDING)
		return;
	if (side->relay->err != 0) { /* The failed write may have taken the news of a reset. */
		fail(side, side->relay->err);
		return;
	}
	set_state(side, CLOSING);
	if (eventail_bufferevent_close(&side->other->stream->bev, EVENTAIL_CLOSE_SENDING,
	                               &no_deadline, on_closed, side) < 0)
		fail(side->other, et_socket_error());
}

/* For a read timeout. A slow reader empties its socket with no word to the loop, and that is
 * traffic too. Nothing was sampled when the timeout began, so one that has stalled gets a second
 * period. */
static bool
is_still_delivering(struct et_relay_side *side)
{
	struct bufferevent *one = &side->stream->bev, *other = &side->other->stream->bev;
	size_t waiting = et_stream_unsent(one) + et_stream_unsent_in_kernel(one) +
	                 et_stream_unsent(other) + et_stream_unsent_in_kernel(other);
	uint64_t before = side->delivered_at_timeout;
	side->delivered_at_timeout = side->forwarded + side->other->forwarded - waiting;
	return waiting > 0 && side->delivered_at_timeout != before;
}

static void
take_event(struct et_relay_side *side, short what, int err)
{
	bool reading = what & BEV_EVENT_READING, writing = what & BEV_EVENT_WRITING;
	if (what == (BEV_EVENT_TIMEOUT | BEV_EVENT_READING) && side->state == FORWARDING &&
	    is_still_delivering(side)) {
		enable_layers(side, EV_READ);
	} else if (what & BEV_EVENT_TIMEOUT) {
		fail(side, ETIMEDOUT);
	} else if (what & BEV_EVENT_ERROR || (what & BEV_EVENT_EOF && writing && !reading)) {
		forward(side);
		/* TLS has no errno for a fault of the protocol, or for a truncated stream. */
		err = what & BEV_EVENT_ERROR ? err != 0 ? err : EPROTO : EPIPE;
		if (writing && !reading)
			fail_writing(side, err);
		else
			fail(side, err);
	} else if (what & BEV_EVENT_EOF) {
		if (side->state == FORWARDING)
			pass_on_eof(side);
		if (writing) /* A pair's partner has finished both ways. */
			set_state(side->other, ENDED);
	}
}

static void
on_event(struct bufferevent *bev, short what, void *side)
{
	int err = et_socket_error();
	if (enter(side))
		take_event(side, what, err);
	leave(side);
}

/* Taking the streams and letting them go */

static void
mark_layers(struct et_stream *layer, struct et_relay_side *side)
{
	et_stream_enter(layer)->relay = side;
	if (layer->below != NULL)
		mark_layers(layer->below, side);
	et_stream_leave(layer);
}

static void
detach(struct et_relay_side *side)
{
	struct et_stream *stream = et_stream_enter(side->stream);
	if (stream->closing != NULL)
		et_close_cancel(stream);
	mark_layers(stream, NULL);
	if (side->is_being_freed) /* So that the callback's own free is known for a second one. */
		stream->relay = side;
	bufferevent_setcb(&stream->bev, NULL, NULL, NULL, NULL);
	et_stream_disable(stream, ET_READ);
	et_stream_pause(stream, ET_READ, ET_PAUSE_RELAY, false);
	stream->pace.expected = 0;
	et_stream_leave(stream);
}

static void
tear_down(void *arg, bool abandoned)
{
	struct relay *relay = arg;
	for (int i = 0; i < 2; i++) {
		struct et_stream *stream = et_stream_enter(relay->sides[i].stream);
		stream->pins--;
		et_stream_leave(stream);
	}
	et_free(relay);
}

/* Called with no lock held, by whoever has set `is_over`. `freed` may be NULL. */
static void
let_go(struct relay *relay, struct et_relay_side *freed, bool tell_program)
{
	struct et_relay_side *a = &relay->sides[0], *b = &relay->sides[1];
	struct event_base *base = et_stream_base(a->stream);
	detach(a);
	detach(b);
	et_defer_cancel(base, &relay->completion);

	const struct eventail_relay_result result = {
		.a_to_b = a->forwarded,
		.b_to_a = b->forwarded,
		.error = freed != NULL ? ECANCELED : relay->err,
		.failed = freed != NULL ? &freed->stream->bev : relay->failed,
	};
	if (tell_program && relay->callback != NULL)
		ET_CALL_PROGRAM(
			relay->callback, -1,
			relay->callback(&a->stream->bev, &b->stream->bev, &result, relay->arg));
	if (freed != NULL)
		mark_layers(freed->stream, NULL);
	et_defer_finalizer(base, &relay->teardown, tear_down);
}

static void
complete(void *arg, bool abandoned)
{
	struct relay *relay = arg;
	if (!atomic_exchange(&relay->is_over, true))
		let_go(relay, NULL, !abandoned);
}

bool
et_relay_cancel(struct et_stream *stream)
{
	struct et_relay_side *side = stream->relay;
	if (side->stream != stream)
		return true;
	if (side->is_being_freed)
		return false;
	if (!atomic_exchange(&side->relay->is_over, true)) {
		side->is_being_freed = true;
		et_unlock(stream->lock);
		let_go(side->relay, side, true);
		et_lock(stream->lock);
	}
	return true;
}

static void
attach(struct et_relay_side *side)
{
	struct et_stream *stream = side->stream;
	stream->pins++;
	mark_layers(stream, side);
	bufferevent_setcb(&stream->bev, on_input, NULL, on_event, side);
	bufferevent_setwatermark(&stream->bev, EV_READ, 0, stream->bev.wm_read.high);
}

static void
start(struct et_relay_side *side)
{
	enable_layers(side, EV_READ | EV_WRITE);
	forward(side);
}

/* 0 or -errno. */
static int
check_is_available(const struct et_stream *stream, const struct et_stream *other)
{
	if (stream->references == 0 || et_stream_base(stream) == NULL ||
	    et_stream_base(stream) != et_stream_base(other))
		return -EINVAL;
	for (const struct et_stream *layer = stream; layer != NULL; layer = layer->below) {
		if (layer == other)
			return -EINVAL;
		if (layer->relay != NULL || layer->closing != NULL)
			return -EALREADY;
	}
	return 0;
}

static int
begin(struct et_stream *a, struct et_stream *b, eventail_relay_cb callback, void *arg)
{
	int err = check_is_available(a, b);
	if (err || (err = check_is_available(b, a)))
		return err;
	struct relay *relay = et_calloc(1, sizeof *relay);
	if (relay == NULL)
		return -ENOMEM;

	struct et_relay_side *sides = relay->sides;
	sides[0] = (struct et_relay_side){ .relay = relay, .other = &sides[1], .stream = a };
	sides[1] = (struct et_relay_side){ .relay = relay, .other = &sides[0], .stream = b };
	relay->callback = callback;
	relay->arg = arg;
	int priority = bufferevent_get_priority(&a->bev);
	et_defer_init(&relay->completion, priority, complete, relay);
	et_defer_init(&relay->teardown, priority, tear_down, relay);
	relay->entered++;
	attach(&sides[0]);
	attach(&sides[1]);
	start(&sides[0]);
	start(&sides[1]);
	relay->entered--;
	return 0;
}

int
eventail_bufferevent_relay(struct bufferevent *a, struct bufferevent *b, eventail_relay_cb cb,
                           void *arg)
{
	if (a == NULL || b == NULL)
		return (int)et_public_result(-EINVAL);
	struct et_stream *first = et_stream_of(a), *second = et_stream_of(b);
	enter_both(first, second, &(unsigned){ 0 });
	int result = begin(first, second, cb, arg);
	et_stream_leave(second);
	et_stream_leave(first);
	return (int)et_public_result(result);
}
