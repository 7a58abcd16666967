/* What filters and TLS filters have in common. A layer takes over the callbacks of the stream
 * below, shares its lock and holds a reference to it. The stream below stays enabled, and is paused
 * for reading whenever the layer does not want input. */
#include "stream/layer/layer.h"

#include "sys/error.h"

static void
move_if_wanted(struct et_stream *stream, enum et_direction direction)
{
	et_stream_enter(stream);
	if (stream->flow[direction].watching)
		stream->bev.be_ops->move[direction](stream);
	et_stream_leave(stream);
}

static void
on_input_below(struct bufferevent *below, void *stream)
{
	move_if_wanted(stream, ET_READ);
}

static void
on_room_below(struct bufferevent *below, void *stream)
{
	move_if_wanted(stream, ET_WRITE);
}

static void
on_event_below(struct bufferevent *below, short what, void *arg)
{
	int err = et_socket_error();
	struct et_stream *stream = et_stream_enter(arg);
	if (stream->references > 0)
		stream->bev.be_ops->lower_event(stream, what, err);
	et_stream_leave(stream);
}

static void
pause_reading(struct et_stream *below, bool on)
{
	et_stream_enter(below);
	et_stream_pause(below, ET_READ, ET_PAUSE_ABOVE, on);
	et_stream_leave(below);
}

struct et_stream *
et_layer_new(size_t size, const struct bufferevent_ops *transport, struct bufferevent *bev_below,
             int options)
{
	struct et_stream *below = et_stream_of(bev_below);
	if (!et_locks_available())
		options &= ~BEV_OPT_THREADSAFE;
	struct et_stream *stream =
		et_stream_new(size, transport, et_stream_base(below), options, below->lock);
	if (stream == NULL)
		return NULL;
	stream->bev.ev_base = bev_below->ev_base;
	stream->below = below;
	et_stream_share_lock(below, stream->lock, ET_LOCK_ASKED);

	et_stream_enter(below);
	below->references++;
	below->has_had_layer = true;
	bufferevent_setcb(bev_below, on_input_below, on_room_below, on_event_below, stream);
	pause_reading(below, true);
	bufferevent_enable(bev_below, EV_READ | EV_WRITE);
	et_stream_leave(below);
	return stream;
}

bool
et_layer_rides_on(const struct et_stream *stream)
{
	return stream->bev.readcb == on_input_below;
}

void
et_layer_note_sent(struct et_stream *below)
{
	if (below->bev.writecb != on_room_below)
		return;
	struct et_stream *stream = et_stream_enter(below->bev.cbarg);
	if (stream->bev.be_ops->sent_below != NULL)
		stream->bev.be_ops->sent_below(stream);
	et_layer_note_sent(stream);
	et_stream_leave(stream);
}

void
et_layer_note_backlog(struct et_stream *stream)
{
	const struct et_stream *below = stream->below;
	while (below != NULL && et_buffer_length(&below->output) == 0)
		below = below->below;
	stream->flow[ET_WRITE].backlog = below != NULL;
}

void
et_layer_sent_below(struct et_stream *stream)
{
	et_layer_note_backlog(stream);
	if (et_stream_restart(stream, ET_WRITE) != 0)
		et_notify_event(stream, BEV_EVENT_ERROR | BEV_EVENT_WRITING, errno, true);
}

int
et_layer_watch(struct et_stream *stream, enum et_direction direction, enum et_watch change)
{
	if (direction == ET_READ && change != ET_WATCH_RESTART_TIMEOUT)
		pause_reading(stream->below, change == ET_WATCH_STOP);
	return et_stream_watch_timer(stream, direction, change);
}

void
et_layer_release(struct et_stream *stream)
{
	struct et_stream *below = et_stream_enter(stream->below);
	struct bufferevent *bev = &below->bev;
	/* The program may have taken it back already, or put another layer on it. */
	if (bev->cbarg == stream)
		bufferevent_setcb(bev, NULL, NULL, NULL, NULL);

	/* With only our reference left, the program has freed it first. */
	if (stream->options & BEV_OPT_CLOSE_ON_FREE && below->references > 1)
		bufferevent_free(bev);
	if (below->references > 1 && !et_layer_rides_on(below))
		pause_reading(below, false);
	et_stream_leave(below);
}

void
et_layer_let_go(struct et_stream *below)
{
	et_stream_enter(below);
	et_stream_unref(below);
	et_stream_leave(below);
}

struct bufferevent *
bufferevent_get_underlying(struct bufferevent *bev)
{
	struct et_stream *below = et_stream_of(bev)->below;
	return below ? &below->bev : NULL;
}
