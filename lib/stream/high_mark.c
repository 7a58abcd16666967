/* The read high watermark. Reading pauses while the input is at the mark, so no new data will
 * prompt the program, and it has to be called again. libevent does that at once and for ever, which
 * spins. Here it is at once only while the callback drains something, and otherwise after a
 * back-off that doubles. The back-off's timer keeps the loop alive, as the spinning would. */
#include "stream/high_mark.h"

enum { FIRST_BACK_OFF_MS = 1, LONGEST_BACK_OFF_MS = 100 };

void
et_stream_check_mark(struct et_stream *stream)
{
	bool full = et_stream_input_room(stream) == 0;
	if (!full)
		et_high_mark_stop(stream);
	et_stream_pause(stream, ET_READ, ET_PAUSE_MARK, full);
}

/* libevent pauses before the read callback, and so arms reading anew when that makes room. */
static void
note_room(struct et_stream *stream, bool was_full)
{
	if (was_full && et_stream_input_room(stream) > 0 && stream->flow[ET_READ].watching &&
	    stream->lower->room_made != NULL)
		stream->lower->room_made(stream);
}

static bool
has_running_timeout(const struct et_stream *stream)
{
	return stream->flow[ET_READ].watching && et_stream_timeout(stream, ET_READ) != NULL;
}

void
et_high_mark_set(struct et_stream *stream, struct event_watermark marks)
{
	bool was_full = et_stream_input_room(stream) == 0;
	stream->bev.wm_read = marks;
	note_room(stream, was_full);
	et_stream_check_mark(stream);
	if (has_running_timeout(stream))
		et_stream_restart(stream, ET_READ);
}

void
et_high_mark_note_drain(struct et_stream *stream, size_t count)
{
	et_stream_enter(stream);
	note_room(stream, et_buffer_length(&stream->input) + count >= stream->bev.wm_read.high);
	if (has_running_timeout(stream))
		et_stream_restart_or_report(stream, ET_READ);
	et_stream_check_mark(stream);
	et_stream_leave(stream);
}

/* Calling again */

bool
et_high_mark_has_input_to_offer(const struct et_stream *stream)
{
	size_t length = et_buffer_length(&stream->input);
	return length > 0 && length >= stream->bev.wm_read.low && stream->bev.readcb != NULL &&
	       stream->bev.enabled & EV_READ && stream->references > 0;
}

static void
on_timer(evutil_socket_t fd, short what, void *arg)
{
	struct et_stream *stream = et_stream_enter(arg);
	if (stream->high_mark.back_off_ms > 0)
		et_notify_read_again(stream);
	et_stream_leave(stream);
}

static int
back_off(struct et_stream *stream)
{
	struct et_high_mark *mark = &stream->high_mark;
	struct event_base *base = et_stream_base(stream);
	if (mark->timer == NULL &&
	    (mark->timer = event_new(base, -1, EV_FINALIZE, on_timer, stream)) == NULL)
		return -1;

	int ms = mark->back_off_ms ? ET_MIN(2 * mark->back_off_ms, LONGEST_BACK_OFF_MS)
	                           : FIRST_BACK_OFF_MS;
	mark->back_off_ms = ms;
	event_priority_set(mark->timer, event_get_priority(&stream->bev.ev_read));
	return event_add(mark->timer, &(struct timeval){ 0, ms * 1000L });
}

void
et_high_mark_retry(struct et_stream *stream, bool drained)
{
	if (!et_high_mark_has_input_to_offer(stream))
		return;
	if (drained)
		et_high_mark_stop(stream);
	if (drained || back_off(stream) < 0)
		et_notify_read_again(stream);
}

void
et_high_mark_stop(struct et_stream *stream)
{
	if (stream->high_mark.back_off_ms > 0) {
		stream->high_mark.back_off_ms = 0;
		event_del_noblock(stream->high_mark.timer);
	}
}

void
et_high_mark_relocate(struct et_stream *stream)
{
	if (stream->high_mark.timer == NULL)
		return;
	if (stream->high_mark.back_off_ms > 0)
		et_notify_read_again(stream);
	et_high_mark_stop(stream);
	event_base_set(et_stream_base(stream), stream->high_mark.timer);
}

void
et_high_mark_free(struct et_high_mark *high_mark)
{
	if (high_mark->timer != NULL)
		event_free(high_mark->timer);
}
