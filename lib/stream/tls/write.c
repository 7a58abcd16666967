/* The steps that a TLS stream takes for output, and for close_notify.
 *
 * Output goes in batches: encrypt some, send it, and drain from the output what was sent. A new
 * batch begins only when the last has gone. */
#include "stream/layer/layer.h"
#include "stream/socket/descriptor.h"
#include "stream/tls/state.h"
#include "sys/error.h"

enum {
	BATCH = 7 * ET_TLS_RECORD, /* With its overhead, this is under 128 KiB. */
	MAX_BATCHES = 4,           /* On a socket in one turn. */
};

/* True if anything was drained. */
static bool
drain_sent_output(struct et_tls *tls)
{
	struct et_tls_connection *connection = &tls->connection;
	struct evbuffer *output = &tls->stream.output;
	size_t sent = connection->encrypted, unsent = et_tls_unsent(tls);
	/* Each record but the last is full, and its ciphertext is no shorter than its plaintext. */
	if (et_unlikely(unsent > 0))
		sent = (sent - ET_MIN(unsent, sent)) / ET_TLS_RECORD * ET_TLS_RECORD;
	if (sent == 0 || !et_tls_may_go_on(tls))
		return false;
	connection->encrypted -= sent;
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN,
	              connection->encrypted > 0 || connection->retry_len > 0);
	et_tls_begin_call(tls);
	et_buffer_written(output, ET_MIN(sent, et_buffer_length(output)));
	et_tls_end_call(tls);
	return true;
}

static bool
may_begin_batch(const struct et_tls *tls)
{
	return et_buffer_length(&tls->stream.output) > 0 &&
	       et_stream_is_open(&tls->stream, ET_WRITE) && et_tls_may_go_on(tls) &&
	       et_tls_unsent(tls) == 0 && tls->connection.writing != ET_TLS_WRITE_FAILED &&
	       !et_tls_awaits_handshake(tls);
}

static size_t
batch_size(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	size_t room = BATCH;
	if (et_tls_is_filter(tls)) {
		et_stream_enter(stream->below);
		room = et_layer_output_room(stream);
		et_stream_leave(stream->below);
	} else if (et_buffer_length(&stream->output) > ET_TLS_RECORD && !et_tls_has_own_io(tls)) {
		room = et_tls_socket_room(tls);
	}
	return et_stream_allowance(stream, ET_WRITE, ET_MIN(room, BATCH));
}

/* True if some of the output was sent. */
static bool
send_output(struct et_tls *tls)
{
	et_tls_flush(tls);
	bool sent_any = drain_sent_output(tls), goes_on = true;
	int batches = 0;
	while (goes_on && may_begin_batch(tls) &&
	       (et_tls_is_filter(tls) || batches++ < MAX_BATCHES)) {
		size_t size = batch_size(tls);
		if (size == 0)
			break;
		goes_on = et_tls_continue_handshake(tls) && et_tls_encrypt(tls, size);
		et_tls_flush(tls);
		sent_any |= drain_sent_output(tls);
		if (et_unlikely(et_tls_unsent(tls) > 0))
			et_tls_compact_unsent(tls);
	}
	return sent_any;
}

/* A peer that has left may have said why, and most programs free the stream at the first error. So
 * there is one more read first. That is not so after own I/O has failed, which ends both ways. */
static ET_COLD void
report_failure(struct et_tls *tls)
{
	bool reading_had_ended = tls->connection.reading == ET_TLS_READ_ENDED;
	if (!reading_had_ended)
		et_tls_read_before_error(tls);
	if (tls->connection.writing == ET_TLS_WRITE_FAILED && et_tls_may_go_on(tls))
		et_tls_report_write_error(tls, reading_had_ended);
}

/* TLS needed room for bytes of its own, and reading has been paused for that. */
static void
use_room(struct et_tls *tls)
{
	et_tls_set_need(tls, EV_WRITE, false);
	et_tls_set_buffered(tls, true);
	if (tls->connection.writing == ET_TLS_WRITE_STALLED)
		et_tls_continue_handshake(tls);
}

static void
write_and_report(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	const struct et_tls_connection *connection = &tls->connection;
	bool was_stalled = connection->writing == ET_TLS_WRITE_STALLED;
	/* An early write is no sign of room, and acting on it would go round in circles. */
	if (et_unlikely(connection->needs & EV_WRITE) && !et_descriptor_write_is_unpolled(stream))
		use_room(tls);
	bool sent_any = send_output(tls);
	if (et_unlikely(connection->phase == ET_TLS_RENEGOTIATING) &&
	    connection->writing != ET_TLS_WRITE_STALLED && et_tls_may_go_on(tls))
		et_tls_continue_handshake(tls);
	if (!et_tls_may_go_on(tls))
		return;

	/* As in libevent, the write callback is always deferred. So is all else that a filter has
	 * to say, since it gets here inside the program's write. */
	bool was_held = et_notify_hold(stream);
	if (sent_any)
		et_stream_sent(stream);
	if (!et_tls_is_filter(tls))
		et_notify_unhold(stream, was_held);
	if (connection->writing == ET_TLS_WRITE_FAILED &&
	    (was_stalled || et_buffer_length(&stream->output) > 0))
		report_failure(tls);
	else
		et_tls_update(tls);
	if (et_tls_is_filter(tls))
		et_notify_unhold(stream, was_held);
}

void
et_tls_write(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (et_unlikely(et_tls_is_in_call(tls))) /* That step's update will find the output. */
		return;
	if (et_unlikely(et_tls_is_shaking_hands(tls)))
		et_tls_shake_hands_on_room(tls);
	else
		write_and_report(tls);
	et_tls_end_step(tls);
}

/* Closing */

static void
send_close_notify(struct et_tls *tls)
{
	if (et_tls_continue_handshake(tls)) {
		et_tls_begin_engine_call(tls);
		enum et_tls_result result = tls->engine->shutdown(&tls->session);
		et_tls_set_need(tls, EV_WRITE, result == ET_TLS_WANT_WRITE);
		et_tls_take_result(tls, result, ET_WRITE);
	}
	et_tls_flush(tls);
	if (et_tls_may_go_on(tls))
		et_tls_update(tls);
	else
		et_tls_end_step(tls);
}

static bool
has_more_to_send(const struct et_tls *tls)
{
	return et_tls_awaits_handshake(tls) || tls->connection.writing == ET_TLS_WRITE_STALLED ||
	       tls->connection.needs & EV_WRITE || et_tls_unsent(tls) > 0 ||
	       et_buffer_length(&tls->stream.output) > 0;
}

int
et_tls_finish(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	const struct et_tls_connection *connection = &tls->connection;
	if (connection->phase == ET_TLS_UNBOUND) {
		struct et_stream *bottom = et_stream_enter_bottom(&stream->bev);
		bool is_connecting = et_descriptor_is_connecting(bottom);
		et_stream_leave(bottom);
		return is_connecting ? -EAGAIN : -ENOTCONN;
	}
	if (connection->writing != ET_TLS_WRITE_FAILED && !has_more_to_send(tls))
		send_close_notify(tls);
	if (connection->writing == ET_TLS_WRITE_FAILED)
		return -connection->write_error;
	if (has_more_to_send(tls) || !et_tls_may_go_on(tls))
		return -EAGAIN;
	return et_tls_is_filter(tls) ? ET_FINISHED : et_descriptor_finish(stream);
}
