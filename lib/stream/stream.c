/* When each direction of a stream moves: enabling, pauses, watermarks and timeouts. */
#include "stream/stream.h"

#include <errno.h>

#include "stream/close.h"
#include "stream/layer/layer.h"
#include "stream/pace.h"
#include "stream/socket/descriptor.h"

static inline bool
wants(const struct et_stream *stream, enum et_direction direction)
{
	const struct et_flow *flow = &stream->flow[direction];
	if (et_unlikely(direction == ET_WRITE && stream->descriptor.connecting))
		return true;
	if (et_unlikely(flow->needed))
		return !(flow->paused & (ET_PAUSE_RATE | ET_PAUSE_LOOKUP | ET_PAUSE_RETIRED));
	return et_stream_is_open(stream, direction) &&
	       (direction == ET_READ || et_buffer_length(&stream->output) > 0 || flow->backlog ||
	        stream->descriptor.announce_room);
}

static void
stop_watching(struct et_stream *stream, enum et_direction direction)
{
	if (stream->flow[direction].watching) {
		stream->flow[direction].watching = false;
		stream->bev.be_ops->watch(stream, direction, ET_WATCH_STOP);
	}
}

static inline int
rewatch(struct et_stream *stream, enum et_direction direction, bool restart)
{
	struct et_flow *flow = &stream->flow[direction];
	if (!wants(stream, direction)) {
		stop_watching(stream, direction);
		return 0;
	}
	if (restart || !flow->watching) {
		enum et_watch change = flow->watching ? ET_WATCH_RESTART_TIMEOUT : ET_WATCH_START;
		flow->watching = true;
		if (et_unlikely(stream->bev.be_ops->watch(stream, direction, change) < 0)) {
			int err = errno;
			stop_watching(stream, direction);
			errno = err;
			return -1;
		}
	}
	if (direction == ET_READ && stream->bev.be_ops->on_descriptor)
		et_descriptor_check_leftover(stream);
	return 0;
}

/* For a caller that has no way to return the failure, and may not call the program back. */
static inline void
rewatch_or_report(struct et_stream *stream, enum et_direction direction, bool restart)
{
	if (et_likely(rewatch(stream, direction, restart) == 0) || et_stream_base(stream) == NULL)
		return;
	stream->bev.enabled &= ~et_direction_bit(direction);
	et_notify_event(stream, BEV_EVENT_ERROR | et_direction_event_bit(direction), errno, true);
}

void
et_stream_update(struct et_stream *stream, enum et_direction direction)
{
	rewatch_or_report(stream, direction, false);
}

int
et_stream_restart(struct et_stream *stream, enum et_direction direction)
{
	return rewatch(stream, direction, true);
}

void
et_stream_halt(struct et_stream *stream)
{
	stream->descriptor.announce_room = false;
	stop_watching(stream, ET_READ);
	stop_watching(stream, ET_WRITE);
}

/* Bytes that wait in another stream will not announce themselves again. */
static void
move_what_waits(struct et_stream *stream, enum et_direction direction)
{
	if (stream->bev.be_ops->on_descriptor || !et_stream_is_open(stream, direction))
		return;
	bool was_held = stream->notices.held;
	stream->notices.held = true;
	stream->bev.be_ops->move[direction](stream);
	stream->notices.held = was_held;
}

int
et_stream_enable(struct et_stream *stream, enum et_direction direction)
{
	stream->bev.enabled |= et_direction_bit(direction);
	stream->flow[direction].paused &= ~ET_PAUSE_ENDED;
	if (direction == ET_WRITE)
		stream->descriptor.announce_room = stream->bev.be_ops->on_descriptor;
	move_what_waits(stream, direction);
	return et_stream_restart(stream, direction);
}

void
et_stream_disable(struct et_stream *stream, enum et_direction direction)
{
	stream->bev.enabled &= ~et_direction_bit(direction);
	if (direction == ET_READ)
		et_notify_stop_retrying(stream);
	if (!wants(stream, direction))
		stop_watching(stream, direction);
}

void
et_stream_pause(struct et_stream *stream, enum et_direction direction, enum et_pause reason,
                bool on)
{
	struct et_flow *flow = &stream->flow[direction];
	if (on == ((flow->paused & reason) != 0))
		return;
	flow->paused ^= reason;
	move_what_waits(stream, direction);
	et_stream_update(stream, direction);
}

void
et_stream_check_mark(struct et_stream *stream)
{
	bool full = et_stream_input_room(stream) == 0;
	if (!full)
		et_notify_stop_retrying(stream);
	et_stream_pause(stream, ET_READ, ET_PAUSE_MARK, full);
}

size_t
et_stream_allowance(struct et_stream *stream, enum et_direction direction, size_t usual)
{
	size_t cap = stream->flow[direction].cap;
	size_t limit = cap ? ET_MIN(cap, usual) : usual;
	if (et_likely(stream->rate_limit == NULL))
		return limit;
	size_t metered = et_rate_limit_allowance(stream, direction);
	return ET_MIN(limit, metered);
}

void
et_stream_received(struct et_stream *stream)
{
	stream->pace.relayed_by = NULL;
	stream->pace.expected = 0;

	/* A descriptor's event restarts its own timeout. Its mark is checked only after the
	 * callback, which usually makes room, and so saves telling the kernel twice. */
	if (!stream->bev.be_ops->on_descriptor) {
		et_stream_check_mark(stream);
		rewatch_or_report(stream, ET_READ, true);
	}
	if (et_buffer_length(&stream->input) >= stream->bev.wm_read.low)
		et_notify_read(stream, false);
	if (stream->bev.wm_read.high != 0)
		et_stream_check_mark(stream);
}

void
et_stream_sent(struct et_stream *stream)
{
	if (et_unlikely(stream->has_had_layer))
		et_layer_note_sent(stream);
	et_close_prompt(stream);
	et_pace_note_output(stream, et_buffer_length(&stream->output) == 0);
	rewatch_or_report(stream, ET_WRITE, !stream->bev.be_ops->on_descriptor);
	if (stream->bev.writecb != NULL &&
	    et_buffer_length(&stream->output) <= stream->bev.wm_write.low)
		et_notify_write(stream, false);
}

void
et_stream_fail(struct et_stream *stream, enum et_direction direction, short what, int err)
{
	et_stream_disable(stream, direction);
	et_notify_after_data(stream, what | et_direction_event_bit(direction), err);
}

/* Timeouts */

void
et_stream_time_out(struct et_stream *stream, enum et_direction direction)
{
	et_stream_fail(stream, direction, BEV_EVENT_TIMEOUT, errno);
}

void
et_stream_expire(struct et_stream *stream, enum et_direction direction)
{
	if (et_stream_timeout(stream, direction) == NULL)
		event_remove_timer(et_stream_event(stream, direction));
	else if (!wants(stream, direction))
		stop_watching(stream, direction);
	else if (stream->flow[direction].watching)
		stream->bev.be_ops->timed_out(stream, direction);
}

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

/* What the buffers tell their stream */

static void
input_drained(struct evbuffer *input, size_t added, size_t deleted)
{
	struct et_stream *stream = ET_CONTAINER_OF(input, struct et_stream, input);
	stream->notices.drains++;
	stream->pace.on_offer = false;
	if (et_likely(stream->bev.wm_read.high == 0))
		return;

	et_stream_enter(stream);
	/* libevent has stopped reading at the mark by now, and this drain is what starts it again.
	 */
	size_t length = et_buffer_length(input), mark = stream->bev.wm_read.high;
	if (length < mark && length + deleted >= mark && stream->flow[ET_READ].watching)
		et_descriptor_let_read_lead(stream);
	if (stream->flow[ET_READ].watching && et_stream_timeout(stream, ET_READ) != NULL)
		rewatch_or_report(stream, ET_READ, true);
	et_stream_check_mark(stream);
	et_stream_leave(stream);
}

static void
output_grew(struct evbuffer *output, size_t added, size_t deleted)
{
	struct et_stream *stream = ET_CONTAINER_OF(output, struct et_stream, output);
	if (stream->bev.be_ops->on_descriptor) {
		et_pace_note_output(stream, false);
		if (!stream->flow[ET_WRITE].watching)
			et_stream_update(stream, ET_WRITE);
		return;
	}
	et_stream_enter(stream);
	if (et_stream_is_open(stream, ET_WRITE))
		stream->bev.be_ops->move[ET_WRITE](stream);
	et_stream_update(stream, ET_WRITE);
	et_stream_leave(stream);
}

static struct et_stream *
owner_of(struct evbuffer *buf)
{
	return buf->owner == &et_stream_input_owner
	               ? ET_CONTAINER_OF(buf, struct et_stream, input)
	               : ET_CONTAINER_OF(buf, struct et_stream, output);
}

static void
pin(struct evbuffer *buf)
{
	owner_of(buf)->pins++;
}

static void
unpin(struct evbuffer *buf)
{
	struct et_stream *stream = et_stream_enter(owner_of(buf));
	stream->pins--;
	et_stream_leave(stream);
}

static void
got_lock(struct evbuffer *buf)
{
	et_stream_share_lock(owner_of(buf), buf->lock, ET_LOCK_UNASKED);
}

static void
input_moving(struct evbuffer *input, struct evbuffer *to)
{
	if (to->owner == &et_stream_output_owner)
		et_pace_note_move(owner_of(input), owner_of(to));
}

const struct et_buffer_owner et_stream_input_owner = { input_drained, pin, unpin, got_lock,
	                                               input_moving };
const struct et_buffer_owner et_stream_output_owner = { output_grew, pin, unpin, got_lock, NULL };
