/* A stream's life.
 *
 *   LIVE --last reference--> RETIRED --last call or queued callback--> RELEASED --loop--> freed
 *
 * A retired stream does no more I/O, but may still be read by a callback that is running. A
 * released one only waits for its teardown, a finalizer that closes the descriptor. */
#include <string.h>

#include "stream/close.h"
#include "stream/high_mark.h"
#include "stream/layer/layer.h"
#include "stream/pace_target.h"
#include "stream/relay/relay.h"
#include "stream/socket/descriptor.h"
#include "sys/alloc.h"
#include "sys/assert.h"

enum {
	KNOWN_OPTIONS = BEV_OPT_CLOSE_ON_FREE | BEV_OPT_THREADSAFE | BEV_OPT_DEFER_CALLBACKS |
	                BEV_OPT_UNLOCK_CALLBACKS
};

static void
init(struct et_stream *stream, struct event_base *base, struct et_lock *lock)
{
	struct bufferevent *bev = &stream->bev;
	bev->ev_base = base;
	bev->input = &stream->input;
	bev->output = &stream->output;
	bev->enabled = EV_WRITE;
	stream->lower = &et_in_memory;
	stream->lock = lock;
	stream->references = 1;

	et_buffer_init(&stream->input, lock, &et_stream_input_owner);
	et_buffer_tell_owner(&stream->input, ET_BUFFER_TELL_DRAINS);
	et_buffer_init(&stream->output, lock, &et_stream_output_owner);
	et_buffer_tell_owner(&stream->output, ET_BUFFER_TELL_ADDS);

	event_assign(&bev->ev_read, base, -1, EV_FINALIZE, et_stream_on_read_timer, stream);
	event_assign(&bev->ev_write, base, -1, EV_FINALIZE, et_stream_on_write_timer, stream);
	et_notify_init(stream);
}

struct et_stream *
et_stream_new(size_t size, const struct bufferevent_ops *transport, struct event_base *base,
              int options, struct et_lock *lock)
{
	if (options & BEV_OPT_UNLOCK_CALLBACKS && !(options & BEV_OPT_DEFER_CALLBACKS)) {
		et_fail(-EINVAL, "BEV_OPT_UNLOCK_CALLBACKS needs BEV_OPT_DEFER_CALLBACKS");
		return NULL;
	}
	if (!(options & BEV_OPT_THREADSAFE))
		lock = NULL;
	else if ((lock = lock ? et_lock_share(lock) : et_lock_new(ET_LOCK_RECURSIVE)) == NULL)
		return NULL;

	struct et_stream *stream = et_malloc(size);
	if (stream == NULL) {
		et_lock_free(lock);
		return NULL;
	}
	memset(stream, 0, size);
	stream->bev.be_ops = transport;
	stream->options = options & KNOWN_OPTIONS;
	init(stream, base, lock);
	return stream;
}

void
et_stream_share_lock(struct et_stream *stream, struct et_lock *lock, enum et_lock_origin origin)
{
	if (lock == NULL || stream->lock != NULL)
		return;
	struct bufferevent *partner = bufferevent_pair_get_partner(&stream->bev);
	if (origin == ET_LOCK_UNASKED) {
		stream->options |= BEV_OPT_UNLOCK_CALLBACKS;
		et_buffer_set(&stream->input, ET_BUFFER_LOCK_UNASKED,
		              et_buffer_lock(&stream->input) == NULL);
		et_buffer_set(&stream->output, ET_BUFFER_LOCK_UNASKED,
		              et_buffer_lock(&stream->output) == NULL);
	}
	stream->lock = et_lock_share(lock);
	et_buffer_share_lock(&stream->input, lock);
	et_buffer_share_lock(&stream->output, lock);
	et_connect_share_lock(stream);
	/* Each call in progress will unlock as it leaves. */
	for (unsigned i = 0; i < stream->entered; i++)
		et_lock(lock);

	if (stream->below != NULL)
		et_stream_share_lock(stream->below, lock, origin);
	if (partner != NULL)
		et_stream_share_lock(et_stream_of(partner), lock, ET_LOCK_UNASKED);
}

void
et_stream_discard(struct et_stream *stream)
{
	et_buffer_release(&stream->input);
	et_buffer_release(&stream->output);
	et_pace_reset(stream);
	et_high_mark_free(&stream->high_mark);
	if (stream->lower->discard != NULL)
		stream->lower->discard(stream);
	if (stream->rate_limit != NULL)
		et_rate_limit_free(stream->rate_limit);
	event_debug_unassign(&stream->bev.ev_read);
	event_debug_unassign(&stream->bev.ev_write);
	et_lock_free(stream->lock);
	et_free(stream);
}

static void
tear_down(void *arg, bool abandoned)
{
	struct et_stream *stream = arg;
	et_lock(stream->lock); /* The thread that released it may still be on its way out. */
	et_unlock(stream->lock);

	if (stream->bev.be_ops->destroy != NULL)
		stream->bev.be_ops->destroy(stream);
	if (stream->below != NULL)
		et_layer_let_go(stream->below);
	et_stream_discard(stream);
}

struct et_stream *
et_stream_enter_bottom(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_of(bev);
	while (stream->below != NULL)
		stream = stream->below;
	return et_stream_enter(stream);
}

void
et_stream_leave_last(struct et_stream *stream)
{
	struct event_base *base = et_stream_base(stream);
	bool first_time = !stream->released; /* A callback under way on the loop may enter late. */
	if (first_time) {
		et_assert(!stream->flow[ET_READ].watching && !stream->flow[ET_WRITE].watching);
		stream->released = true;
		if (stream->bev.be_ops->release != NULL)
			stream->bev.be_ops->release(stream);
		if (base != NULL)
			et_notify_finalize(stream, tear_down);
	}
	et_unlock(stream->lock);
	if (first_time && base == NULL)
		tear_down(stream, false);
}

/* The program lets go. Ends a relay or a close, whose callback may free the stream again: false
 * tells that second call to do nothing. */
static bool
cancel_operations(struct et_stream *stream)
{
	return (stream->relay == NULL || et_relay_cancel(stream)) &&
	       (stream->closing == NULL || et_close_cancel(stream));
}

void
et_stream_unref(struct et_stream *stream)
{
	if (stream->references == 1 && !cancel_operations(stream))
		return;
	if (--stream->references > 0)
		return;
	stream->flow[ET_READ].paused |= ET_PAUSE_RETIRED;
	stream->flow[ET_WRITE].paused |= ET_PAUSE_RETIRED;
	et_connect_cancel(stream);
	et_stream_halt(stream);
	et_high_mark_stop(stream);
	if (stream->rate_limit != NULL)
		et_rate_limit_stop(stream);
	if (stream->bev.be_ops->retire != NULL)
		stream->bev.be_ops->retire(stream);
}

void
bufferevent_free(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	if (!cancel_operations(stream)) {
		et_stream_leave(stream);
		return;
	}
	bev->readcb = bev->writecb = NULL;
	bev->errorcb = NULL;
	bev->cbarg = NULL;
	et_notify_cancel(stream);
	if (et_descriptor_connects_by_name(stream))
		et_connect_cancel(stream);
	et_stream_unref(stream);
	et_stream_leave(stream);
}

void
bufferevent_incref(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	stream->references++;
	et_stream_leave(stream);
}

int
bufferevent_decref(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	et_stream_unref(stream);
	bool was_last = stream->references == 0 && stream->pins == 0 && stream->entered == 1;
	et_stream_leave(stream);
	return was_last;
}

void
bufferevent_lock(struct bufferevent *bev)
{
	et_stream_enter(et_stream_of(bev));
}

void
bufferevent_unlock(struct bufferevent *bev)
{
	et_stream_leave(et_stream_of(bev));
}
