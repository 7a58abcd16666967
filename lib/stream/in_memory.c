/* The lower layer of a filter or a pair: another stream. No poll is needed to reach it, so bytes
 * move inside an append and as soon as a direction opens, and the two events are only timers. */
#include "stream/stream.h"

/* Bytes that wait in another stream will not announce themselves again. */
static void
move_what_waits(struct et_stream *stream, enum et_direction direction)
{
	if (!et_stream_is_open(stream, direction))
		return;
	bool was_held = et_notify_hold(stream);
	stream->bev.be_ops->move[direction](stream);
	et_notify_unhold(stream, was_held);
}

static void
write_at_once(struct et_stream *stream)
{
	et_stream_enter(stream);
	if (et_stream_is_open(stream, ET_WRITE))
		stream->bev.be_ops->move[ET_WRITE](stream);
	et_stream_update(stream, ET_WRITE);
	et_stream_leave(stream);
}

/* No persistent event has run, as on a descriptor, to restart the timeout. */
static void
restart_timeout(struct et_stream *stream, enum et_direction direction)
{
	if (direction == ET_READ && stream->bev.wm_read.high != 0)
		et_stream_check_mark(stream);
	et_stream_restart_or_report(stream, direction);
}

static bool
always(const struct et_stream *stream)
{
	return true;
}

const struct et_lower_layer et_in_memory = {
	.pause_changed = move_what_waits,
	.appended = write_at_once,
	.moved = restart_timeout,
	.data_goes_first = always,
};

static void
on_timer(struct et_stream *stream, enum et_direction direction)
{
	et_stream_enter(stream);
	et_stream_expire(stream, direction);
	et_stream_leave(stream);
}

void
et_stream_on_read_timer(evutil_socket_t fd, short what, void *stream)
{
	on_timer(stream, ET_READ);
}

void
et_stream_on_write_timer(evutil_socket_t fd, short what, void *stream)
{
	on_timer(stream, ET_WRITE);
}

int
et_stream_watch_timer(struct et_stream *stream, enum et_direction direction, enum et_watch change)
{
	const struct timeval *timeout = et_stream_timeout(stream, direction);
	if (timeout == NULL)
		return 0;
	struct event *timer = et_stream_event(stream, direction);
	return change == ET_WATCH_STOP ? event_del_noblock(timer) : event_add(timer, timeout);
}
