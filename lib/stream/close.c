/* The graceful close. Each layer in turn, from the top, sends what it holds and then its ending: a
 * close_notify for TLS, a shutdown for a socket. If asked to, it then drops input until the peer
 * has closed too, so that no reset destroys what was sent.
 *
 *   UNDER_WAY --finished, failed or timed out--> COMPLETED
 *   UNDER_WAY --the program frees the stream---> CANCELLED
 *
 * Either way the callback runs once. The layers only prompt: each step runs from the loop. */
#include "stream/close.h"

#include <eventail.h>

#include "stream/background_close.h"
#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/error.h"

enum { DEFAULT_SECONDS = 30 };

enum close_state { UNDER_WAY, COMPLETED, CANCELLED };

/* One in the background has no output, and the loop treats all its steps as housekeeping. */
enum presence { FOREGROUND, BACKGROUND };

/* Every layer points at it. It outlives the close by a step of the loop, as streams do. */
struct et_closing {
	struct et_stream *top;
	struct et_stream *current; /* The first layer that has not finished, or NULL. */
	enum close_state state;
	bool awaits_peer;
	int err;
	eventail_close_cb callback;
	void *arg;
	struct et_deferred step;
	struct et_deferred teardown; /* Not `step`, which the loop may just be taking up. */
	struct event deadline;
};

void
et_close_step_soon(struct et_closing *closing)
{
	if (closing->state == UNDER_WAY)
		et_defer(et_stream_base(closing->top), &closing->step);
}

static void
free_closing(void *arg, bool abandoned)
{
	struct et_closing *closing = arg;
	event_debug_unassign(&closing->deadline);
	et_free(closing);
}

static void
mark_layers(struct et_stream *layer, struct et_closing *closing)
{
	et_stream_enter(layer)->closing = closing;
	if (layer->below != NULL)
		mark_layers(layer->below, closing);
	et_stream_leave(layer);
}

static void
detach(struct et_closing *closing)
{
	mark_layers(closing->top, NULL);
	et_buffer_set(&closing->top->output, ET_BUFFER_END_FROZEN, false);
	et_defer_finalizer(et_stream_base(closing->top), &closing->teardown, free_closing);
}

static void
stop(struct et_closing *closing, enum close_state outcome)
{
	et_assert(closing->state == UNDER_WAY);
	closing->state = outcome;
	event_del_noblock(&closing->deadline);
	et_defer_cancel(et_stream_base(closing->top), &closing->step);
}

static void
tell_program(struct et_stream *top, eventail_close_cb callback, int err, void *arg)
{
	if (callback != NULL)
		ET_CALL_PROGRAM(callback, top->bev.ev_read.ev_fd, callback(&top->bev, err, arg));
}

static void
complete(struct et_closing *closing, int err)
{
	struct et_stream *top = closing->top;
	eventail_close_cb callback = closing->callback;
	void *arg = closing->arg;
	stop(closing, COMPLETED);
	detach(closing);

	struct et_lock *lock = top->options & BEV_OPT_UNLOCK_CALLBACKS ? top->lock : NULL;
	et_unlock(lock);
	tell_program(top, callback, err, arg);
	et_lock(lock);
}

bool
et_close_cancel(struct et_stream *stream)
{
	struct et_closing *closing = stream->closing;
	if (closing->top != stream)
		return true;
	if (closing->state == CANCELLED)
		return false;
	stop(closing, CANCELLED);
	tell_program(stream, closing->callback, ECANCELED, closing->arg);
	detach(closing);
	return true;
}

bool
et_close_takes_event(struct et_stream *stream, short what, int err)
{
	struct et_closing *closing = stream->closing;
	et_close_step_soon(closing);
	if (closing->top != stream || closing->state != UNDER_WAY)
		return false;

	/* A TLS peer that leaves with no close_notify is an error with no errno. */
	bool is_writing = what & BEV_EVENT_WRITING && !(what & BEV_EVENT_READING);
	bool peer_ended = !is_writing && (what & BEV_EVENT_EOF || (what & BEV_EVENT_ERROR && !err));
	int failure = 0;
	if (what & BEV_EVENT_ERROR && !peer_ended)
		failure = err != 0 ? err : EPIPE;
	else if (what & BEV_EVENT_TIMEOUT && (is_writing || closing->awaits_peer))
		failure = ETIMEDOUT;
	else if (what & BEV_EVENT_EOF && is_writing)
		failure = EPIPE;

	if (closing->err == 0)
		closing->err = failure;
	if (peer_ended)
		closing->awaits_peer = false;
	return failure != 0;
}

/* 0 once every layer has finished, -EAGAIN, or another -errno. */
static int
finish_layers(struct et_closing *closing)
{
	while (closing->current != NULL && closing->state == UNDER_WAY) {
		struct et_stream *layer = et_stream_enter(closing->current);
		int result = layer->bev.be_ops->finish(layer);
		struct et_stream *below = layer->below;
		et_stream_leave(layer);
		if (result < 0)
			return result;
		if (below == NULL && result != ET_FINISHED_HALF)
			closing->awaits_peer = false;
		closing->current = below;
	}
	return 0;
}

static void
take_step(void *arg, bool abandoned)
{
	struct et_closing *closing = arg;
	if (abandoned)
		return;
	struct et_stream *top = et_stream_enter(closing->top);
	int err = closing->err != 0 ? closing->err : -finish_layers(closing);
	if (closing->state == UNDER_WAY && err != EAGAIN && (err != 0 || !closing->awaits_peer))
		complete(closing, err);
	et_stream_leave(top);
}

static void
on_deadline(evutil_socket_t fd, short what, void *arg)
{
	struct et_closing *closing = arg;
	struct et_stream *top = et_stream_enter(closing->top);
	if (closing->state == UNDER_WAY)
		complete(closing, ETIMEDOUT);
	et_stream_leave(top);
}

/* As a read callback, it may be called without the lock. */
static void
discard_input(struct bufferevent *bev, void *unused)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	et_buffer_written(&stream->input, et_buffer_length(&stream->input));
	et_stream_leave(stream);
}

/* Enabling also has a layer repeat an end that it has reported before. */
static void
enable_layers(struct et_stream *top, short directions)
{
	for (struct et_stream *layer = top; layer != NULL; layer = layer->below)
		bufferevent_enable(&layer->bev, directions);
}

static void
take_over(struct et_closing *closing, enum presence presence)
{
	struct et_stream *top = closing->top;
	struct bufferevent *bev = &top->bev;
	mark_layers(top, closing);
	et_buffer_set(&top->output, ET_BUFFER_END_FROZEN, true);
	bev->writecb = NULL;
	et_close_step_soon(closing);
	if (closing->awaits_peer) {
		bufferevent_setcb(bev, discard_input, NULL, NULL, NULL);
		discard_input(bev, NULL);
		bufferevent_set_timeouts(bev, NULL, et_stream_timeout(top, ET_WRITE));
		bufferevent_setwatermark(bev, EV_READ, 0, 0);
	}
	enable_layers(top, (closing->awaits_peer ? EV_READ : 0) |
	                           (presence == BACKGROUND ? 0 : EV_WRITE));
}

static int
begin(struct et_stream *top, enum eventail_close_mode mode, enum presence presence,
      const struct timeval *timeout, eventail_close_cb callback, void *arg)
{
	struct event_base *base = et_stream_base(top);
	if (base == NULL || top->references == 0 || (unsigned)mode > EVENTAIL_CLOSE_BOTH)
		return -EINVAL;
	for (const struct et_stream *layer = top; layer != NULL; layer = layer->below)
		if (layer->closing != NULL)
			return -EALREADY;
	struct et_closing *closing = et_malloc(sizeof *closing);
	if (closing == NULL)
		return -ENOMEM;

	*closing = (struct et_closing){ .top = top,
		                        .current = top,
		                        .awaits_peer = mode == EVENTAIL_CLOSE_BOTH,
		                        .callback = callback,
		                        .arg = arg };
	int priority = event_get_priority(&top->bev.ev_read);
	et_defer_init(&closing->step, priority, take_step, closing);
	et_defer_init(&closing->teardown, priority, free_closing, closing);
	event_assign(&closing->deadline, base, -1, EV_FINALIZE, on_deadline, closing);
	event_priority_set(&closing->deadline, priority);
	if (presence == BACKGROUND) {
		et_event_make_internal(&closing->deadline);
		et_defer_make_internal(&closing->step);
		et_defer_make_internal(&closing->teardown);
	}
	const struct timeval usual = { .tv_sec = DEFAULT_SECONDS };
	if (event_add(&closing->deadline, timeout != NULL ? timeout : &usual) < 0) {
		free_closing(closing, false);
		return -ENOMEM;
	}
	take_over(closing, presence);
	return 0;
}

int
eventail_bufferevent_close(struct bufferevent *bev, enum eventail_close_mode mode,
                           const struct timeval *timeout, eventail_close_cb cb, void *arg)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	int result = begin(stream, mode, FOREGROUND, timeout, cb, arg);
	et_stream_leave(stream);
	return (int)et_public_result(result);
}

int
et_stream_close_in_background(struct bufferevent *bev, const struct timeval *timeout,
                              eventail_close_cb callback, void *arg)
{
	enum { READ_SIZE = 32 * 1024 };
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	et_assert(stream->below == NULL && et_buffer_length(&stream->output) == 0);
	et_event_make_internal(&bev->ev_read);
	et_notify_make_internal(stream);
	bufferevent_set_max_single_read(bev, READ_SIZE);
	int result = begin(stream, EVENTAIL_CLOSE_BOTH, BACKGROUND, timeout, callback, arg);
	et_stream_leave(stream);
	return result;
}
