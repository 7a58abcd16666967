/* What a TLS stream's progress means: what to wait for, and how the program hears of an end. */
#include "stream/tls/state.h"

#include <errno.h>
#include <string.h>

#include "stream/layer/layer.h"
#include "stream/socket/descriptor.h"

static void
mark_pause(struct et_tls *tls, enum et_direction direction, enum et_pause reason, bool on)
{
	uint8_t *paused = &tls->stream.flow[direction].paused;
	*paused = on ? *paused | reason : *paused & ~reason;
}

/* The stream below will not mention again the input or the room that it has already. */
static void
remind_layer(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream, *below = et_stream_enter(stream->below);
	if (stream->flow[ET_READ].watching && stream->flow[ET_READ].backlog)
		et_notify_read(below, true);
	bool can_hand_down =
		et_buffer_length(&stream->output) > 0 && et_layer_output_room(stream) > 0;
	if (stream->flow[ET_WRITE].watching && (tls->progress.wants_room || can_hand_down))
		et_notify_write(below, true);
	et_stream_leave(below);
}

/* The first handshake needs no enabling. But as in libevent it stops if the program disables the
 * direction that it waits for, which for a socket's first step is writing. */
static bool
is_handshake_disabled(const struct et_tls *tls)
{
	const struct et_tls_progress *progress = &tls->progress;
	if (et_likely(progress->disabled == 0) || !progress->in_first_handshake)
		return false;
	if (tls->stream.below != NULL)
		return progress->wants_input && progress->disabled & EV_READ;
	return progress->disabled &
	       (progress->wants_input && progress->has_spoken ? EV_READ : EV_WRITE);
}

void
et_tls_settle(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	const struct et_tls_progress *progress = &tls->progress;
	bool bound = tls->is_bound;
	bool ready = bound && !et_tls_is_shaking_hands(tls);
	bool owes_bytes = et_tls_unsent(tls) > 0 && (progress->sealed == 0 || progress->stalled);

	mark_pause(tls, ET_READ, ET_PAUSE_TRANSPORT, !ready || progress->wants_room);
	mark_pause(tls, ET_WRITE, ET_PAUSE_TRANSPORT, !ready || progress->stalled);
	bool may_work = bound && !is_handshake_disabled(tls);
	stream->flow[ET_READ].needed = may_work && progress->wants_input;
	stream->flow[ET_WRITE].needed = may_work && (progress->wants_room || owes_bytes);
	stream->flow[ET_READ].backlog = progress->unread || progress->ending != 0;
	if (stream->below != NULL)
		et_layer_note_backlog(stream);
	et_stream_update(stream, ET_READ);
	et_stream_update(stream, ET_WRITE);
	if (stream->below != NULL)
		remind_layer(tls);
}

/* Endings */

void
et_tls_stop_writing(struct et_tls *tls, int err)
{
	struct et_tls_progress *progress = &tls->progress;
	if (progress->write_err == 0)
		progress->write_err = err != 0 ? err : EPIPE;
	progress->sealed = progress->retry_len = 0;
	progress->renegotiating = progress->half_sent = false;
	progress->stalled = progress->wants_input = progress->wants_room = false;
	et_tls_wire_discard(&tls->session.wire->own_out);
	et_buffer_set(&tls->stream.output, ET_BUFFER_FRONT_FROZEN, false);
}

void
et_tls_stop_reading(struct et_tls *tls, short what, int err)
{
	tls->progress.ending = what;
	tls->progress.ending_err = err;
}

void
et_tls_break_off(struct et_tls *tls, short what, int err)
{
	if (et_tls_unsent(tls) > 0 && tls->progress.sealed == 0)
		et_descriptor_write(&tls->stream, &tls->session.wire->own_out);
	et_tls_stop_reading(tls, what, err);
	et_tls_stop_writing(tls, err);
}

static bool
forgives_cut(const struct et_tls *tls)
{
	return tls->flags & BUFFEREVENT_SSL_DIRTY_SHUTDOWN && !tls->progress.in_first_handshake;
}

short
et_tls_event_for_loss(struct et_tls *tls, short what, int err)
{
	bool is_lost = err == 0 || err == ECONNRESET || err == EPIPE || err == ETIMEDOUT;
	short kind = is_lost && forgives_cut(tls) ? BEV_EVENT_EOF : BEV_EVENT_ERROR;
	if (tls->stream.below != NULL) {
		if (!tls->progress.in_first_handshake)
			tls->session.reason_count = 0;
		return (short)(what & BEV_EVENT_EOF ? kind : what);
	}
	if (what & BEV_EVENT_ERROR) {
		tls->session.reasons[0] = tls->engine->carrier_reason;
		tls->session.reason_count = 1;
	} else if (kind == BEV_EVENT_ERROR) {
		memcpy(tls->session.reasons, tls->engine->cut_reasons,
		       sizeof tls->engine->cut_reasons);
		tls->session.reason_count = ET_COUNT(tls->engine->cut_reasons);
	}
	return (short)(kind | (what & ET_TLS_DIRECTIONS));
}

/* The engine wants more than the carrier had. After a mere EOF the peer may still be listening. */
static void
run_dry(struct et_tls *tls, short carrier_end, int err)
{
	const struct et_tls_progress *progress = &tls->progress;
	short what = et_tls_event_for_loss(tls, carrier_end, err);
	if (carrier_end & BEV_EVENT_EOF && !progress->stalled && !progress->in_first_handshake)
		et_tls_stop_reading(tls, what, 0);
	else
		et_tls_break_off(tls, what, err);
}

/* An engine may also ask for input just to take a breath, after a record that held no data. */
static bool
is_starved(const struct et_tls *tls, enum et_tls_result result)
{
	return result == ET_TLS_WANT_READ && et_buffer_length(tls->session.wire->in) == 0;
}

/* A close_notify that leaves a handshake unfinished strands the output. */
static void
take_close_notify(struct et_tls *tls, enum et_direction direction)
{
	const struct et_tls_progress *progress = &tls->progress;
	short event_bit = et_direction_event_bit(direction);
	if (progress->in_first_handshake || direction == ET_WRITE)
		et_tls_break_off(tls, BEV_EVENT_ERROR | event_bit, 0);
	else if (!progress->stalled)
		et_tls_stop_reading(tls, BEV_EVENT_EOF | event_bit, 0);
	else if (et_buffer_length(&tls->stream.output) > 0)
		et_tls_break_off(tls, BEV_EVENT_ERROR | event_bit, EPIPE);
	else
		et_tls_break_off(tls, BEV_EVENT_EOF | event_bit, 0);
}

static void
charge_own_io(struct et_tls *tls)
{
	struct et_tls_session *session = &tls->session;
	et_stream_charge(&tls->stream, ET_READ, session->own_read);
	et_stream_charge(&tls->stream, ET_WRITE, session->own_written);
	session->own_read = session->own_written = 0;
}

void
et_tls_conclude(struct et_tls *tls, enum et_tls_result result, enum et_direction direction)
{
	struct et_tls_progress *progress = &tls->progress;
	int err = errno;
	short event_bit = et_direction_event_bit(direction);
	bool starved = is_starved(tls, result);
	if (direction == ET_READ && et_tls_may_go_on(tls))
		progress->unread = !starved && et_tls_has_input(tls);
	et_tls_end(tls);
	if (!et_tls_may_go_on(tls))
		return;

	if (et_unlikely((tls->session.own_read | tls->session.own_written) != 0))
		charge_own_io(tls);
	if (et_likely(result == ET_TLS_DONE))
		return;
	if (starved && progress->carrier_end != 0)
		run_dry(tls, progress->carrier_end, progress->carrier_err);
	else if (result == ET_TLS_WANT_WRITE && direction == ET_READ)
		progress->wants_room = true;
	else if (result == ET_TLS_CLOSED)
		take_close_notify(tls, direction);
	else if (result == ET_TLS_INPUT_ENDED)
		run_dry(tls, BEV_EVENT_EOF | BEV_EVENT_READING, 0);
	else if (result == ET_TLS_CUT)
		et_tls_break_off(tls, et_tls_event_for_loss(tls, BEV_EVENT_EOF | event_bit, 0), 0);
	else if (result == ET_TLS_CARRIER_FAILED)
		et_tls_break_off(tls, et_tls_event_for_loss(tls, BEV_EVENT_ERROR | event_bit, err),
		                 err);
	else if (result == ET_TLS_FAILED)
		et_tls_break_off(tls, BEV_EVENT_ERROR | event_bit, EPROTO);
}

/* Reading rests until it is enabled again. So does output that waits and can no longer be sent;
 * what is added to an empty output gets an event of its own. */
static void
report(struct et_tls *tls, short what, int err)
{
	mark_pause(tls, ET_READ, ET_PAUSE_ENDED, true);
	if (tls->progress.write_err != 0 && et_buffer_length(&tls->stream.output) > 0)
		mark_pause(tls, ET_WRITE, ET_PAUSE_ENDED, true);
	et_tls_settle(tls);
	et_notify_after_data(&tls->stream, what, err);
}

void
et_tls_report_ending(struct et_tls *tls)
{
	report(tls, tls->progress.ending, tls->progress.ending_err);
}

void
et_tls_report_write_failure(struct et_tls *tls, bool after_ending)
{
	int err = tls->progress.write_err;
	if (tls->progress.ending & BEV_EVENT_WRITING)
		et_tls_report_ending(tls);
	else if (after_ending)
		report(tls, BEV_EVENT_ERROR | BEV_EVENT_WRITING, err);
	else
		report(tls, et_tls_event_for_loss(tls, BEV_EVENT_ERROR | BEV_EVENT_WRITING, err),
		       err);
}

void
et_tls_note_carrier_end(struct et_tls *tls, short what, int err)
{
	tls->progress.carrier_end = what;
	tls->progress.carrier_err = what & BEV_EVENT_ERROR ? err : 0;
	/* An engine that takes the end for a failure refuses to write as well. */
	tls->session.wire->shows_eof =
		what & BEV_EVENT_EOF &&
		(tls->progress.in_first_handshake || tls->engine->ignores_cut(tls->session.handle));
}
