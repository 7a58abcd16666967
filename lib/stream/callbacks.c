/* Calling the program's three callbacks: at once, or deferred to the loop.
 *
 * Deferred calls merge in `due` and `events`, and one delivery makes them all in libevent's order:
 * CONNECTED, read, write, the other events. A queued delivery pins the stream. */
#include "stream/close.h"
#include "stream/high_mark.h"
#include "sys/assert.h"

enum {
	DUE_READ = 1 << 0,
	DUE_REPEAT = 1 << 1, /* For input at the high mark, if there is still reason by then. */
	DUE_WRITE = 1 << 2,
};

static void
queue(struct et_stream *stream, unsigned due)
{
	struct et_callbacks *callbacks = &stream->callbacks;
	callbacks->due |= due;
	if (callbacks->queued || stream->released || et_stream_base(stream) == NULL)
		return;
	callbacks->queued = true;
	stream->pins++;
	et_defer(et_stream_base(stream), &callbacks->deferred);
}

static inline bool
must_defer(const struct et_stream *stream)
{
	return stream->options & BEV_OPT_DEFER_CALLBACKS || stream->callbacks.held;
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
	ET_CALL_PROGRAM(callback, fd,
	                (et_set_socket_error(err), callback(&stream->bev, what, arg)));
	et_lock(lock);
}

static void
call_read(struct et_stream *stream)
{
	unsigned drains = stream->high_mark.drains;
	stream->pace.untouched = true;
	call_data(stream, stream->bev.readcb);
	stream->pace.untouched = false;
	if (et_unlikely(et_stream_input_room(stream) == 0))
		et_high_mark_retry(stream, stream->high_mark.drains != drains);
}

/* Deferred delivery */

static inline unsigned
take(struct et_callbacks *callbacks, unsigned wanted)
{
	unsigned taken = callbacks->due & wanted;
	callbacks->due &= ~wanted;
	return taken;
}

/* What has no callback by now stays due, for the next delivery that finds one. */
static void
call_what_is_due(struct et_stream *stream)
{
	struct et_callbacks *callbacks = &stream->callbacks;
	/* One that is raised later on in this delivery goes with the other events. */
	if (callbacks->events & BEV_EVENT_CONNECTED && stream->bev.errorcb != NULL) {
		callbacks->events &= ~BEV_EVENT_CONNECTED;
		call_event(stream, BEV_EVENT_CONNECTED, et_socket_error());
	}

	unsigned read =
		take(callbacks, stream->bev.readcb != NULL ? DUE_READ | DUE_REPEAT : DUE_REPEAT);
	if (read & DUE_READ || (read && et_high_mark_has_input_to_offer(stream)))
		call_read(stream);
	if (stream->bev.writecb != NULL && take(callbacks, DUE_WRITE))
		call_data(stream, stream->bev.writecb);

	short events = callbacks->events;
	if (events != 0 && stream->bev.errorcb != NULL) {
		callbacks->events = 0;
		call_event(stream, events, callbacks->err);
	}
}

static void
deliver(void *arg, bool abandoned)
{
	struct et_stream *stream = et_stream_enter(arg);
	stream->callbacks.queued = false;
	stream->pins--;
	if (!abandoned)
		call_what_is_due(stream);
	et_stream_leave(stream);
}

void
et_notify_init(struct et_stream *stream)
{
	et_defer_init(&stream->callbacks.deferred, event_get_priority(&stream->bev.ev_read),
	              deliver, stream);
}

void
et_notify_make_internal(struct et_stream *stream)
{
	et_defer_make_internal(&stream->callbacks.deferred);
}

void
et_notify_cancel(struct et_stream *stream)
{
	struct et_callbacks *callbacks = &stream->callbacks;
	callbacks->due = 0;
	callbacks->events = 0;
	/* A layer keeps its place in the queue. That puts off its teardown as in libevent, which
	 * may give the stream beneath the turn that it needs to write. */
	if (stream->below != NULL)
		return;
	if (callbacks->queued && et_defer_cancel(et_stream_base(stream), &callbacks->deferred)) {
		callbacks->queued = false;
		stream->pins--;
	}
}

void
et_notify_relocate(struct et_stream *stream, struct event_base *old_base)
{
	struct et_callbacks *callbacks = &stream->callbacks;
	struct event_base *base = et_stream_base(stream);
	bool was_queued = callbacks->queued && et_defer_cancel(old_base, &callbacks->deferred);
	et_defer_set_priority(base, &callbacks->deferred, event_get_priority(&stream->bev.ev_read));
	if (was_queued)
		et_defer(base, &callbacks->deferred);
}

void
et_notify_finalize(struct et_stream *stream, et_deferred_fn *teardown)
{
	et_assert(!stream->callbacks.queued);
	et_defer_finalizer(et_stream_base(stream), &stream->callbacks.deferred, teardown);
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
	struct et_callbacks *callbacks = &stream->callbacks;
	if (et_unlikely(stream->closing != NULL) && et_close_takes_event(stream, what, err))
		return;
	if (stream->bev.errorcb == NULL)
		return;
	if (!defer && !must_defer(stream)) {
		call_event(stream, what, err);
		return;
	}
	if (what & BEV_EVENT_ERROR || !(callbacks->events & BEV_EVENT_ERROR))
		callbacks->err = err;
	callbacks->events |= what;
	queue(stream, 0);
}

void
et_notify_after_data(struct et_stream *stream, short what, int err)
{
	const struct et_callbacks *callbacks = &stream->callbacks;
	bool has_data = callbacks->queued && callbacks->due & (DUE_READ | DUE_REPEAT);
	et_notify_event(stream, what, err, has_data && stream->lower->data_goes_first(stream));
}

void
et_notify_read_again(struct et_stream *stream)
{
	queue(stream, DUE_REPEAT);
}

bool
et_notify_hold(struct et_stream *stream)
{
	bool was_held = stream->callbacks.held;
	stream->callbacks.held = true;
	return was_held;
}

void
et_notify_unhold(struct et_stream *stream, bool was_held)
{
	stream->callbacks.held = was_held;
}

bool
et_notify_is_held(const struct et_stream *stream)
{
	return stream->callbacks.held;
}
