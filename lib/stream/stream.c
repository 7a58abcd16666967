/* When each direction of a stream moves.
 *
 * A direction is *open* if the program has enabled it and nothing has paused it. It is *watched*,
 * which also runs its timeout, while it is open and has work, or while the transport needs it for
 * itself. Whoever changes one of those facts calls et_stream_update, and only this file starts or
 * stops a watch. A retired stream watches nothing. */
#include "stream/stream.h"

#include "stream/close.h"
#include "stream/high_mark.h"
#include "stream/layer/layer.h"
#include "stream/pace_target.h"
#include "stream/relay/relay.h"
#include "stream/socket/descriptor.h"
#include "sys/assert.h"

static inline bool
wants(const struct et_stream *stream, enum et_direction direction)
{
	const struct et_flow *flow = &stream->flow[direction];
	if (et_unlikely(direction == ET_WRITE && et_descriptor_awaits_connect(stream)))
		return true;
	if (et_unlikely(flow->needed))
		return !(flow->paused & (ET_PAUSE_RATE | ET_PAUSE_LOOKUP | ET_PAUSE_RETIRED));
	return et_stream_is_open(stream, direction) &&
	       (direction == ET_READ || et_buffer_length(&stream->output) > 0 || flow->backlog ||
	        flow->owes_callback);
}

static void
stop_watching(struct et_stream *stream, enum et_direction direction)
{
	if (stream->flow[direction].watching) {
		stream->flow[direction].watching = false;
		stream->bev.be_ops->watch(stream, direction, ET_WATCH_STOP);
	}
}

static inline ET_ALWAYS_INLINE int
rewatch(struct et_stream *stream, enum et_direction direction, bool restart)
{
	struct et_flow *flow = &stream->flow[direction];
	if (!wants(stream, direction)) {
		stop_watching(stream, direction);
		return 0;
	}
	if (restart || !flow->watching) {
		et_assert(flow->watching || !(flow->paused & ET_PAUSE_RETIRED));
		enum et_watch change = flow->watching ? ET_WATCH_RESTART_TIMEOUT : ET_WATCH_START;
		flow->watching = true;
		if (et_unlikely(stream->bev.be_ops->watch(stream, direction, change) < 0)) {
			int err = et_socket_error();
			stop_watching(stream, direction);
			et_set_socket_error(err);
			return -1;
		}
	}
	if (direction == ET_READ && stream->lower->still_reading != NULL)
		stream->lower->still_reading(stream);
	return 0;
}

/* For a caller that has no way to return the failure, and may not call the program back. */
static inline ET_ALWAYS_INLINE void
rewatch_or_report(struct et_stream *stream, enum et_direction direction, bool restart)
{
	if (et_likely(rewatch(stream, direction, restart) == 0) || et_stream_base(stream) == NULL)
		return;
	stream->bev.enabled &= ~et_direction_bit(direction);
	et_notify_event(stream, BEV_EVENT_ERROR | et_direction_event_bit(direction),
	                et_socket_error(), true);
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

/* Each transfer of a pair or filter comes here, so it is compiled once for each direction. */
void
et_stream_restart_or_report(struct et_stream *stream, enum et_direction direction)
{
	if (direction == ET_READ)
		rewatch_or_report(stream, ET_READ, true);
	else
		rewatch_or_report(stream, ET_WRITE, true);
}

void
et_stream_halt(struct et_stream *stream)
{
	stream->flow[ET_WRITE].owes_callback = false;
	stop_watching(stream, ET_READ);
	stop_watching(stream, ET_WRITE);
}

static void
note_pause_change(struct et_stream *stream, enum et_direction direction)
{
	if (stream->lower->pause_changed != NULL)
		stream->lower->pause_changed(stream, direction);
}

void
et_stream_allow_writing(struct et_stream *stream)
{
	if (stream->lower->writing_allowed != NULL)
		stream->lower->writing_allowed(stream);
}

int
et_stream_enable(struct et_stream *stream, enum et_direction direction)
{
	stream->bev.enabled |= et_direction_bit(direction);
	stream->flow[direction].paused &= ~ET_PAUSE_ENDED;
	if (direction == ET_WRITE)
		et_stream_allow_writing(stream);
	note_pause_change(stream, direction);
	return et_stream_restart(stream, direction);
}

void
et_stream_disable(struct et_stream *stream, enum et_direction direction)
{
	stream->bev.enabled &= ~et_direction_bit(direction);
	if (direction == ET_READ)
		et_high_mark_stop(stream);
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
	note_pause_change(stream, direction);
	et_stream_update(stream, direction);
}

size_t
et_stream_allowance(struct et_stream *stream, enum et_direction direction, size_t usual)
{
	size_t cap = stream->flow[direction].cap;
	size_t limit = cap ? ET_MIN(cap, usual) : usual;
	if (et_likely(stream->rate_limit == NULL))
		return limit;
	size_t allowed = et_rate_limit_allowance(stream, direction);
	return ET_MIN(limit, allowed);
}

void
et_stream_received(struct et_stream *stream)
{
	stream->pace.relayed_by = NULL;
	stream->pace.expected = 0;

	if (stream->lower->moved != NULL)
		stream->lower->moved(stream, ET_READ);
	if (et_buffer_length(&stream->input) >= stream->bev.wm_read.low)
		et_notify_read(stream, false);
	/* Only now, since the callback usually makes room, which saves telling the kernel twice. */
	if (stream->bev.wm_read.high != 0)
		et_stream_check_mark(stream);
}

void
et_stream_sent(struct et_stream *stream)
{
	if (et_unlikely(stream->has_had_layer))
		et_layer_note_sent(stream);
	et_close_prompt(stream);
	if (stream->relay != NULL)
		et_relay_note_sent(stream);
	et_pace_note_output(stream, et_buffer_length(&stream->output) == 0);
	if (stream->lower->moved != NULL)
		stream->lower->moved(stream, ET_WRITE);
	else
		rewatch_or_report(stream, ET_WRITE, false);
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
	et_stream_fail(stream, direction, BEV_EVENT_TIMEOUT, et_socket_error());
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
