/* How a TLS connection ends, and which event the program gets. docs/tls.md has them as a table.
 *
 * An end is first recorded, and reported only once the data before it has been delivered. So the
 * lower layer's end waits in `lower_end` until the engine has used up the ciphertext, and the
 * stream's own waits in `read_end` for a step that has no data. */
#include "stream/socket/descriptor.h"
#include "stream/tls/state.h"
#include "sys/error.h"

void
et_tls_note_lower_end(struct et_tls *tls, short what, int err)
{
	tls->connection.lower_end = (struct et_tls_event){ what, what & BEV_EVENT_ERROR ? err : 0 };
	/* A library that takes the end for a failure refuses to write as well, so it is seldom
	 * told.
	 */
	tls->session.io->shows_eof =
		what & BEV_EVENT_EOF &&
		(et_tls_awaits_handshake(tls) || tls->engine->ignores_eof(tls->session.handle));
}

void
et_tls_abort(struct et_tls *tls, short what, int err)
{
	/* The library's alert gets one chance to leave. */
	if (et_tls_unsent(tls) > 0 && tls->connection.encrypted == 0)
		et_descriptor_write(&tls->stream, &tls->session.io->unsent);
	et_tls_end_reading(tls, what, err);
	et_tls_fail_writing(tls, err);
}

short
et_tls_event_for_loss(struct et_tls *tls, short what, int err)
{
	bool peer_left = err == 0 || err == ECONNRESET || err == EPIPE || err == ETIMEDOUT;
	bool is_allowed =
		tls->flags & BUFFEREVENT_SSL_DIRTY_SHUTDOWN && !et_tls_awaits_handshake(tls);
	short kind = peer_left && is_allowed ? BEV_EVENT_EOF : BEV_EVENT_ERROR;
	if (et_tls_is_filter(tls)) {
		if (!et_tls_awaits_handshake(tls))
			tls->session.error_code_count = 0;
		return (short)(what & BEV_EVENT_EOF ? kind : what);
	}
	if (what & BEV_EVENT_ERROR)
		tls->engine->set_error_codes(&tls->session, ET_TLS_IO_ERROR);
	else if (kind == BEV_EVENT_ERROR)
		tls->engine->set_error_codes(&tls->session, ET_TLS_FATAL_EOF);
	return (short)(kind | (what & ET_TLS_DIRECTION_BITS));
}

/* The engine's results */

/* The engine wants input that will never come. After a mere EOF the peer may still be listening. */
static void
take_end_of_input(struct et_tls *tls, struct et_tls_event end)
{
	short what = et_tls_event_for_loss(tls, end.what, end.err);
	if (end.what & BEV_EVENT_EOF && tls->connection.writing != ET_TLS_WRITE_STALLED &&
	    !et_tls_awaits_handshake(tls))
		et_tls_end_reading(tls, what, 0);
	else
		et_tls_abort(tls, what, end.err);
}

/* Output cannot be sent if close_notify has left a handshake unfinished. */
static void
take_close_notify(struct et_tls *tls, enum et_direction direction)
{
	short bit = et_direction_event_bit(direction);
	if (et_tls_awaits_handshake(tls) || direction == ET_WRITE)
		et_tls_abort(tls, BEV_EVENT_ERROR | bit, 0);
	else if (tls->connection.writing != ET_TLS_WRITE_STALLED)
		et_tls_end_reading(tls, BEV_EVENT_EOF | bit, 0);
	else if (et_buffer_length(&tls->stream.output) > 0)
		et_tls_abort(tls, BEV_EVENT_ERROR | bit, EPIPE);
	else
		et_tls_abort(tls, BEV_EVENT_EOF | bit, 0);
}

static void
apply_result(struct et_tls *tls, enum et_tls_result result, enum et_direction direction)
{
	short bit = et_direction_event_bit(direction);
	int err = tls->session.io_error;
	switch (result) {
	case ET_TLS_DONE:
	case ET_TLS_WANT_READ:
	case ET_TLS_CALL_AGAIN:
	case ET_TLS_DATA_FIRST:
		break;
	case ET_TLS_WANT_WRITE:
		if (direction == ET_READ)
			et_tls_set_need(tls, EV_WRITE, true);
		break;
	case ET_TLS_CLOSE_NOTIFY:
		take_close_notify(tls, direction);
		break;
	case ET_TLS_EOF:
		take_end_of_input(tls,
		                  (struct et_tls_event){ BEV_EVENT_EOF | BEV_EVENT_READING, 0 });
		break;
	case ET_TLS_FATAL_EOF:
		et_tls_abort(tls, et_tls_event_for_loss(tls, BEV_EVENT_EOF | bit, 0), 0);
		break;
	case ET_TLS_IO_ERROR:
		et_tls_abort(tls, et_tls_event_for_loss(tls, BEV_EVENT_ERROR | bit, err), err);
		break;
	case ET_TLS_PROTOCOL_ERROR:
		et_tls_abort(tls, BEV_EVENT_ERROR | bit, EPROTO);
		break;
	}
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
et_tls_take_result(struct et_tls *tls, enum et_tls_result result, enum et_direction direction)
{
	/* An engine also gives WANT_READ with input left, after records that held no data. */
	bool is_out_of_input =
		result == ET_TLS_WANT_READ && et_buffer_length(tls->session.io->in) == 0;
	if (direction == ET_READ && et_tls_may_go_on(tls))
		et_tls_set_buffered(tls, !is_out_of_input && et_tls_has_input(tls));
	et_tls_end_engine_call(tls);
	if (!et_tls_may_go_on(tls))
		return;

	if (et_unlikely((tls->session.own_read | tls->session.own_written) != 0))
		charge_own_io(tls);
	if (is_out_of_input && tls->connection.lower_end.what != 0)
		take_end_of_input(tls, tls->connection.lower_end);
	else if (et_unlikely(result != ET_TLS_DONE))
		apply_result(tls, result, direction);
}

/* Telling the program */

/* Reading pauses until it is enabled again. So does output that can no longer be sent. If there is
 * none, what is added later gets an event of its own. */
static void
report(struct et_tls *tls, short what, int err)
{
	struct et_stream *stream = &tls->stream;
	et_stream_set_pause(stream, ET_READ, ET_PAUSE_ENDED, true);
	if (tls->connection.writing == ET_TLS_WRITE_FAILED && et_buffer_length(&stream->output) > 0)
		et_stream_set_pause(stream, ET_WRITE, ET_PAUSE_ENDED, true);
	et_tls_update(tls);
	et_notify_after_data(stream, what, err);
}

void
et_tls_report_read_end(struct et_tls *tls)
{
	report(tls, tls->connection.read_end.what, tls->connection.read_end.err);
}

void
et_tls_report_write_error(struct et_tls *tls, bool reading_had_ended)
{
	enum { WRITE_ERROR = BEV_EVENT_ERROR | BEV_EVENT_WRITING };
	int err = tls->connection.write_error;
	if (tls->connection.read_end.what & BEV_EVENT_WRITING)
		et_tls_report_read_end(tls);
	else if (reading_had_ended && tls->connection.read_end.what & BEV_EVENT_EOF &&
	         !et_tls_is_filter(tls) && (err == EPIPE || err == ECONNRESET))
		report(tls, BEV_EVENT_EOF | BEV_EVENT_WRITING, err); /* As in libevent. */
	else if (reading_had_ended)
		report(tls, WRITE_ERROR, err);
	else
		report(tls, et_tls_event_for_loss(tls, WRITE_ERROR, err), err);
}
