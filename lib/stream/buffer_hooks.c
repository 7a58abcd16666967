/* What a stream's two buffers tell it: of drains, appends and moves, and of their own lifetime. */
#include "stream/high_mark.h"
#include "stream/pace_target.h"

static void
input_drained(struct evbuffer *input, size_t added, size_t deleted)
{
	struct et_stream *stream = ET_CONTAINER_OF(input, struct et_stream, input);
	stream->high_mark.drains++;
	stream->pace.untouched = false;
	if (et_unlikely(stream->bev.wm_read.high != 0))
		et_high_mark_note_drain(stream, deleted);
}

static void
output_grew(struct evbuffer *output, size_t added, size_t deleted)
{
	struct et_stream *stream = ET_CONTAINER_OF(output, struct et_stream, output);
	et_pace_note_output(stream, false);
	if (stream->lower->appended != NULL)
		stream->lower->appended(stream);
	else if (!stream->flow[ET_WRITE].watching)
		et_stream_update(stream, ET_WRITE);
}

static struct et_stream *
owner_of(struct evbuffer *buf)
{
	return et_buffer_owner(buf) == &et_stream_input_owner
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
	et_stream_share_lock(owner_of(buf), et_buffer_lock(buf), ET_LOCK_UNASKED);
}

static void
input_moving(struct evbuffer *input, struct evbuffer *to)
{
	if (et_buffer_owner(to) == &et_stream_output_owner)
		et_pace_note_move(owner_of(input), owner_of(to));
}

const struct et_buffer_owner et_stream_input_owner = { input_drained, pin, unpin, got_lock,
	                                               input_moving };
const struct et_buffer_owner et_stream_output_owner = { output_grew, pin, unpin, got_lock, NULL };
