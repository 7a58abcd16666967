/* Calling the program: at once or deferred, locked or not, and again if input would be stranded. */
#include <errno.h>

#include "stream/close.h"

enum {
	DUE_CONNECTED = 1 << 0,
	DUE_READ = 1 << 1,
	DUE_REPEAT = 1 << 2, /* A read callback, if there is still reason for one by then. */
	DUE_WRITE = 1 << 3,
};

enum { FIRST_RETRY_MS = 1, LONGEST_RETRY_MS = 100 };

static void
queue(struct et_stream *stream, unsigned due)
{
	struct et_notices *notices = &stream->notices;
	notices->due |= due;
	if (notices->queued || stream->released || et_stream_base(stream) == NULL)
		return;
	notices->queued = true;
	stream->pins++;
	et_defer(et_stream_base(stream), &notices->deferred);
}

static inline bool
must_defer(const struct et_stream *stream)
{
	return stream->options & BEV_OPT_DEFER_CALLBACKS || stream->notices.held;
}

static inline struct et_lock *
lock_to_drop(const struct et_stream *stream)
{
	return stream->options & BEV_OPT_UNLOCK_CALLBACKS ? stream->lock : NULL;
}

static inline void
call_data(struct et_stream *stream, bufferevent_data_cb callback)
{
	if (callback == NULL)
		return;
	void *arg = stream->bev.cbarg;
	evutil_socket_t fd = stream->bev.ev_read.ev_fd;
	struct et_lock *lock = lock_to_drop(stream);
	et_unlock(lock);
	ET_CALL_PROGRAM(callback, fd, callback(&stream->bev, arg));
	et_lock(lock);
}

static void
call_event(struct et_stream *stream, short what, int err)
{
	bufferevent_event_cb callback = stream->bev.errorcb;
	if (callback == NULL)
		return;
	void *arg = stream->bev.cbarg;
	evutil_socket_t fd = stream->bev.ev_read.ev_fd;
	struct et_lock *lock = lock_to_drop(stream);
	et_unlock(lock);
	ET_CALL_PROGRAM(callback, fd, (errno = err, callback(&stream->bev, what, arg)));
	et_lock(lock);
}

/* Read callbacks that no new data has prompted */

static inline bool
has_input_to_offer(const struct et_stream *stream)
{
	size_t length = et_buffer_length(&stream->input);
	return length > 0 && length >= stream->bev.wm_read.low && stream->bev.readcb != NULL;
}

static bool
is_reading(const struct et_stream *stream)
{
	return stream->bev.enabled & EV_READ && stream->references > 0;
}

static void
on_retry(evutil_socket_t fd, short what, void *arg)
{
	struct et_stream *stream = et_stream_enter(arg);
	if (stream->notices.retry_ms > 0)
		queue(stream, DUE_REPEAT);
	et_stream_leave(stream);
}

static int
start_retry_timer(struct et_stream *stream)
{
	struct et_notices *notices = &stream->notices;
	struct event_base *base = et_stream_base(stream);
	if (notices->retry == NULL &&
	    (notices->retry = event_new(base, -1, EV_FINALIZE, on_retry, stream)) == NULL)
		return -1;

	int ms = notices->retry_ms ? ET_MIN(2 * notices->retry_ms, LONGEST_RETRY_MS)
	                           : FIRST_RETRY_MS;
	notices->retry_ms = ms;
	event_priority_set(notices->retry, event_get_priority(&stream->bev.ev_read));
	return event_add(notices->retry, &(struct timeval){ 0, ms * 1000L });
}

void
et_notify_stop_retrying(struct et_stream *stream)
{
	if (stream->notices.retry_ms > 0) {
		stream->notices.retry_ms = 0;
		event_del_noblock(stream->notices.retry);
	}
}

/* No data will arrive to prompt the program, so it is asked again: soon if it is making headway. */
static void
retry_at_mark(struct et_stream *stream, bool drained)
{
	if (drained)
		et_notify_stop_retrying(stream);
	if (drained || start_retry_timer(stream) < 0)
		queue(stream, DUE_REPEAT);
}

/* Reading waits for these callbacks, as it would have if the data had come in small pieces. */
static void
queue_repeats(struct et_stream *stream)
{
	queue(stream, DUE_REPEAT);
	et_stream_pause(stream, ET_READ, ET_PAUSE_CATCHING_UP, true);
}

/* After a read callback that left input. True if the next is to run on the spot. */
static bool
plan_repeat(struct et_stream *stream, bool drained)
{
	struct et_notices *notices = &stream->notices;
	if (!is_reading(stream))
		return false;
	if (!drained)
		notices->repeats = 0;

	if (notices->repeats == 0) {
		if (et_stream_input_room(stream) == 0)
			retry_at_mark(stream, drained);
		return false;
	}
	if (event_base_got_break(et_stream_base(stream))) {
		queue_repeats(stream);
		return false;
	}
	notices->repeats--;
	return true;
}

/* The tail of a burst may wait long for the rest of its message. Page faults would slow a few busy
 * streams for little gain, so only a crowded base pays them, and once for each stream. */
static void
shrink_input(struct et_stream *stream)
{
	enum { CROWD = 32 };
	struct event_base *base = et_stream_base(stream);
	if (et_buffer_shrink(&stream->input) || base == NULL ||
	    event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED) < CROWD)
		return;
	et_buffer_hollow(&stream->input);
	stream->descriptor.pins_tails = true;
	stream->descriptor.read_size = ET_MIN(stream->descriptor.read_size, ET_BUFFER_SMALL_READ);
}

static void
call_read(struct et_stream *stream)
{
	unsigned drains;
	do {
		drains = stream->notices.drains;
		call_data(stream, stream->bev.readcb);
		if (!has_input_to_offer(stream)) {
			stream->notices.repeats = 0;
			break;
		}
	} while (plan_repeat(stream, stream->notices.drains != drains));
	if (et_buffer_length(&stream->input) > 0)
		shrink_input(stream);
}

static void
repeat_read(struct et_stream *stream)
{
	if (!has_input_to_offer(stream)) {
		stream->notices.repeats = 0;
	} else if (is_reading(stream)) {
		stream->notices.repeats -= stream->notices.repeats > 0;
		call_read(stream);
	}
}

void
et_notify_catch_up(struct et_stream *stream)
{
	if (has_input_to_offer(stream))
		queue_repeats(stream);
	else
		stream->notices.repeats = 0;
}

/* Deferred delivery */

static inline unsigned
take(struct et_notices *notices, unsigned wanted)
{
	unsigned taken = notices->due & wanted;
	notices->due &= ~wanted;
	return taken;
}

static bool
is_catching_up(const struct et_notices *notices)
{
	return notices->due & DUE_REPEAT && notices->repeats > 0;
}

static void
call_what_is_due(struct et_stream *stream)
{
	struct et_notices *notices = &stream->notices;
	if (take(notices, DUE_CONNECTED))
		call_event(stream, BEV_EVENT_CONNECTED, errno);

	unsigned read = take(notices, DUE_READ | DUE_REPEAT);
	if (read & DUE_READ)
		call_read(stream);
	else if (read)
		repeat_read(stream);
	if (read & DUE_REPEAT && !is_catching_up(notices))
		et_stream_pause(stream, ET_READ, ET_PAUSE_CATCHING_UP, false);

	if (take(notices, DUE_WRITE))
		call_data(stream, stream->bev.writecb);

	short events = notices->events;
	if (events != 0 && !is_catching_up(notices)) {
		notices->events = 0;
		call_event(stream, events, notices->err);
	}
}

static void
deliver(void *arg, bool abandoned)
{
	struct et_stream *stream = et_stream_enter(arg);
	stream->notices.queued = false;
	stream->pins--;
	if (!abandoned)
		call_what_is_due(stream);
	et_stream_leave(stream);
}

void
et_notify_init(struct et_stream *stream)
{
	et_defer_init(&stream->notices.deferred, event_get_priority(&stream->bev.ev_read), deliver,
	              stream);
}

void
et_notify_cancel(struct et_stream *stream)
{
	struct et_notices *notices = &stream->notices;
	notices->due = 0;
	notices->events = 0;
	if (stream->references > 1) /* Otherwise it is about to retire. */
		et_stream_pause(stream, ET_READ, ET_PAUSE_CATCHING_UP, false);
	if (notices->queued && et_defer_cancel(et_stream_base(stream), &notices->deferred)) {
		notices->queued = false;
		stream->pins--;
	}
}

void
et_notify_relocate(struct et_stream *stream, struct event_base *old_base)
{
	struct et_notices *notices = &stream->notices;
	struct event_base *base = et_stream_base(stream);
	bool was_queued = notices->queued && et_defer_cancel(old_base, &notices->deferred);
	et_defer_set_priority(base, &notices->deferred, event_get_priority(&stream->bev.ev_read));
	if (was_queued)
		et_defer(base, &notices->deferred);

	if (notices->retry != NULL && base != old_base) {
		if (notices->retry_ms > 0)
			queue(stream, DUE_REPEAT);
		et_notify_stop_retrying(stream);
		event_base_set(base, notices->retry);
	}
}

/* What the rest of the stream calls */

void
et_notify_read(struct et_stream *stream, bool defer)
{
	if (stream->bev.readcb == NULL)
		return;
	if (defer || must_defer(stream))
		queue(stream, DUE_READ);
	else
		call_read(stream);
}

void
et_notify_write(struct et_stream *stream, bool defer)
{
	if (stream->bev.writecb == NULL)
		return;
	if (defer || must_defer(stream))
		queue(stream, DUE_WRITE);
	else
		call_data(stream, stream->bev.writecb);
}

void
et_notify_event(struct et_stream *stream, short what, int err, bool defer)
{
	struct et_notices *notices = &stream->notices;
	if (et_unlikely(stream->closing != NULL) && et_close_takes_event(stream, what, err))
		return;
	if (stream->bev.errorcb == NULL)
		return;
	if (!defer && !must_defer(stream)) {
		call_event(stream, what, err);
		return;
	}
	if (what & BEV_EVENT_ERROR || !(notices->events & BEV_EVENT_ERROR))
		notices->err = err;
	notices->events |= what & ~BEV_EVENT_CONNECTED;
	queue(stream, what & BEV_EVENT_CONNECTED ? DUE_CONNECTED : 0);
}

void
et_notify_after_data(struct et_stream *stream, short what, int err)
{
	et_notify_event(stream, what, err, stream->notices.due & (DUE_READ | DUE_REPEAT));
}
