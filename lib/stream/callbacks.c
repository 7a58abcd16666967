/* Calling the program: at once or deferred, locked or not, and again if input would be stranded. */
#include <errno.h>

#include "stream/close.h"
#include "stream/layer/layer.h"

enum {
	DUE_READ = 1 << 0,
	DUE_REPEAT = 1 << 1, /* For input at the high mark, if there is still reason by then. */
	DUE_WRITE = 1 << 2,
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

/* Input that rests at the high mark */

static bool
has_input_to_offer(const struct et_stream *stream)
{
	size_t length = et_buffer_length(&stream->input);
	return length > 0 && length >= stream->bev.wm_read.low && stream->bev.readcb != NULL &&
	       stream->bev.enabled & EV_READ && stream->references > 0;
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

static void
call_read(struct et_stream *stream)
{
	unsigned drains = stream->notices.drains;
	stream->pace.on_offer = true;
	call_data(stream, stream->bev.readcb);
	stream->pace.on_offer = false;
	if (et_unlikely(et_stream_input_room(stream) == 0) && has_input_to_offer(stream))
		retry_at_mark(stream, stream->notices.drains != drains);
}

/* Deferred delivery */

static inline unsigned
take(struct et_notices *notices, unsigned wanted)
{
	unsigned taken = notices->due & wanted;
	notices->due &= ~wanted;
	return taken;
}

/* What has no callback by now stays due, for the next delivery that finds one. */
static void
call_what_is_due(struct et_stream *stream)
{
	struct et_notices *notices = &stream->notices;
	/* One that is raised later on in this delivery goes with the other events. */
	if (notices->events & BEV_EVENT_CONNECTED && stream->bev.errorcb != NULL) {
		notices->events &= ~BEV_EVENT_CONNECTED;
		call_event(stream, BEV_EVENT_CONNECTED, errno);
	}

	unsigned read =
		take(notices, stream->bev.readcb != NULL ? DUE_READ | DUE_REPEAT : DUE_REPEAT);
	if (read & DUE_READ || (read && has_input_to_offer(stream)))
		call_read(stream);
	if (stream->bev.writecb != NULL && take(notices, DUE_WRITE))
		call_data(stream, stream->bev.writecb);

	short events = notices->events;
	if (events != 0 && stream->bev.errorcb != NULL) {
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
	/* A layer keeps its place in the queue. That puts off its teardown as in libevent, which
	 * may give the stream beneath the turn that it needs to write. */
	if (stream->below != NULL)
		return;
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
	notices->events |= what;
	queue(stream, 0);
}

void
et_notify_after_data(struct et_stream *stream, short what, int err)
{
	/* Only in a stack of layers is a queued read callback the library's own doing. */
	bool is_stacked = !stream->bev.be_ops->on_descriptor || et_layer_rides_on(stream);
	et_notify_event(stream, what, err,
	                is_stacked && stream->notices.queued &&
	                        stream->notices.due & (DUE_READ | DUE_REPEAT));
}
