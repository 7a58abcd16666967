/* The states of a TLS stream, and what it waits for in each.
 *
 * The stream works in *steps*: read.c and write.c each take one when the lower layer (a socket, or
 * the stream below a filter) is ready. A step calls the engine, records the result here, calls
 * et_tls_update, and only then calls the program.
 *
 * The connection's phase. A new descriptor leads back to FRESH, and none to UNBOUND.
 *
 *   UNBOUND --descriptor--> FRESH --step--> HANDSHAKING --done--> OPEN <--> RENEGOTIATING
 *                                              ^                   |
 *                                              +-step- RESTART_DUE <+ a filter's setfd(-1)
 *
 * Reading. A socket delivers one record a turn, so BUFFERED books the next turn.
 *
 *   WAITING <--input is used up / is left--> BUFFERED
 *   either --close_notify, EOF or error--> ENDED
 *
 * Writing. It can outlast reading, since a peer that has stopped sending may still listen.
 *
 *   READY <--own I/O cuts a record short / sends its rest--> PARTIAL
 *   READY <--a later handshake begins / ends--> STALLED
 *   any --error--> FAILED
 *
 * Calls. The library and the buffers run the program's callbacks in the middle of a step. If one of
 * them frees the stream or sets its descriptor, the step unwinds without touching either again.
 *
 *   IDLE <--> IN_CALL --free or setfd--> INTERRUPTED --return--> STALE --new descriptor--> IDLE
 *
 * check_invariants has what holds between steps. */
#include "stream/tls/state.h"

#include "stream/layer/layer.h"
#include "stream/socket/descriptor.h"
#include "sys/assert.h"
#include "sys/error.h"

static void
check_invariants(const struct et_tls *tls)
{
	const struct et_tls_connection *connection = &tls->connection;
	et_assert((connection->reading == ET_TLS_READ_ENDED) == (connection->read_end.what != 0));
	et_assert((connection->writing == ET_TLS_WRITE_FAILED) == (connection->write_error != 0));
	et_assert(connection->writing != ET_TLS_WRITE_PARTIAL || connection->retry_len > 0);
	et_assert(connection->writing != ET_TLS_WRITE_FAILED || connection->encrypted == 0);
	et_assert(connection->writing != ET_TLS_WRITE_FAILED ||
	          connection->phase != ET_TLS_RENEGOTIATING);
	et_assert(!et_tls_awaits_handshake(tls) || connection->encrypted == 0);
	et_assert(!et_tls_is_filter(tls) || et_tls_unsent(tls) == 0);
}

/* Phases */

static void
watch_new_connection(struct et_tls *tls)
{
	tls->session.io->shows_eof = false;
	tls->session.failure = (struct et_tls_failure){ ET_TLS_NO_FAILURE, NULL };
	et_stream_set_pause(&tls->stream, ET_READ, ET_PAUSE_ENDED, false);
	et_stream_set_pause(&tls->stream, ET_WRITE, ET_PAUSE_ENDED, false);
	et_tls_update(tls);
}

/* As in libevent, a socket's first step waits for a direction that is enabled, or for a connect. */
static short
first_needs(const struct et_tls *tls)
{
	const struct et_stream *stream = &tls->stream;
	if (et_tls_is_filter(tls))
		return tls->role == BUFFEREVENT_SSL_ACCEPTING ? EV_READ : EV_WRITE;
	return (short)((stream->bev.enabled & (EV_READ | EV_WRITE)) |
	               (et_descriptor_awaits_connect(stream) ? EV_WRITE : 0));
}

void
et_tls_start(struct et_tls *tls, bool is_bound)
{
	et_assert(!et_tls_is_in_call(tls));
	const struct et_tls_connection old = tls->connection;
	struct et_tls_connection *connection = &tls->connection;
	*connection = (struct et_tls_connection){ 0 };
	tls->call = ET_TLS_IDLE;
	if (tls->role == BUFFEREVENT_SSL_OPEN) {
		if (old.writing == ET_TLS_WRITE_PARTIAL)
			connection->writing = old.writing;
		connection->encrypted = old.encrypted;
		connection->retry_len = old.retry_len;
	} else {
		connection->needs = first_needs(tls);
	}
	if (is_bound) {
		connection->phase = tls->role == BUFFEREVENT_SSL_OPEN ? ET_TLS_OPEN : ET_TLS_FRESH;
		et_tls_set_buffered(tls, et_tls_has_input(tls));
	}
	watch_new_connection(tls);
}

void
et_tls_forget(struct et_tls *tls)
{
	tls->connection = (struct et_tls_connection){ .phase = ET_TLS_UNBOUND };
	et_buffer_set(&tls->stream.output, ET_BUFFER_FRONT_FROZEN, false);
}

void
et_tls_await_restart(struct et_tls *tls)
{
	enum et_tls_phase phase = tls->connection.phase;
	et_tls_forget(tls);
	tls->connection.phase = phase > ET_TLS_FRESH ? ET_TLS_RESTART_DUE : phase;
	tls->connection.needs = EV_READ;
	watch_new_connection(tls);
}

void
et_tls_note_handshake_step(struct et_tls *tls)
{
	et_assert(et_tls_awaits_handshake(tls) && tls->connection.phase != ET_TLS_UNBOUND);
	tls->connection.phase = ET_TLS_HANDSHAKING;
}

void
et_tls_note_renegotiation(struct et_tls *tls)
{
	et_assert(tls->connection.phase >= ET_TLS_OPEN);
	tls->connection.phase = ET_TLS_RENEGOTIATING;
	if (tls->connection.writing == ET_TLS_WRITE_READY)
		tls->connection.writing = ET_TLS_WRITE_STALLED;
	et_tls_set_need(tls, EV_WRITE, true);
}

void
et_tls_note_open(struct et_tls *tls)
{
	tls->connection.phase = ET_TLS_OPEN;
}

/* The first handshake needs no enabling: each step says what it waits for. But as in libevent, the
 * program's calls add to that and take from it until the next step. */
void
et_tls_note_switch(struct et_tls *tls, short directions, bool on)
{
	if (!et_tls_is_filter(tls)) {
		et_tls_set_need(tls, directions & (EV_READ | EV_WRITE), on);
		return;
	}
	/* libevent's filter stops only if reading alone is disabled, and no write is due below. */
	bool goes_on = on || directions & EV_WRITE || tls->stream.below->flow[ET_WRITE].watching;
	if (!(tls->connection.needs & EV_WRITE))
		et_tls_set_need(tls, EV_READ, goes_on);
}

void
et_tls_set_need(struct et_tls *tls, short need, bool on)
{
	short needs = tls->connection.needs;
	tls->connection.needs = (short)(on ? needs | need : needs & ~need);
}

/* Directions */

void
et_tls_set_buffered(struct et_tls *tls, bool is_buffered)
{
	if (tls->connection.reading != ET_TLS_READ_ENDED)
		tls->connection.reading = is_buffered ? ET_TLS_READ_BUFFERED : ET_TLS_READ_WAITING;
}

void
et_tls_end_reading(struct et_tls *tls, short what, int err)
{
	tls->connection.reading = ET_TLS_READ_ENDED;
	tls->connection.read_end = (struct et_tls_event){ what, err };
}

void
et_tls_set_writing(struct et_tls *tls, enum et_tls_write_state state)
{
	et_assert(state != ET_TLS_WRITE_FAILED);
	if (tls->connection.writing != ET_TLS_WRITE_FAILED)
		tls->connection.writing = state;
}

void
et_tls_fail_writing(struct et_tls *tls, int err)
{
	struct et_tls_connection *connection = &tls->connection;
	if (connection->writing != ET_TLS_WRITE_FAILED)
		connection->write_error = err != 0 ? err : EPIPE;
	connection->writing = ET_TLS_WRITE_FAILED;
	if (connection->phase == ET_TLS_RENEGOTIATING)
		connection->phase = ET_TLS_OPEN;
	connection->needs = 0;
	connection->encrypted = connection->retry_len = 0;
	et_tls_io_discard(&tls->session.io->unsent);
	et_buffer_set(&tls->stream.output, ET_BUFFER_FRONT_FROZEN, false);
}

/* Calls */

void
et_tls_begin_call(struct et_tls *tls)
{
	et_assert(!et_tls_is_in_call(tls));
	tls->call = tls->call == ET_TLS_IDLE ? ET_TLS_IN_CALL : ET_TLS_INTERRUPTED;
}

void
et_tls_end_call(struct et_tls *tls)
{
	et_assert(et_tls_is_in_call(tls));
	tls->call = tls->call == ET_TLS_IN_CALL ? ET_TLS_IDLE : ET_TLS_STALE;
}

void
et_tls_begin_engine_call(struct et_tls *tls)
{
	if (et_tls_is_filter(tls))
		et_stream_enter(tls->stream.below);
	et_tls_begin_call(tls);
	tls->session.io->in_engine_call = true;
}

void
et_tls_end_engine_call(struct et_tls *tls)
{
	tls->session.io->in_engine_call = false;
	et_tls_end_call(tls);
	if (et_tls_is_filter(tls))
		et_stream_leave(tls->stream.below);
}

void
et_tls_interrupt(struct et_tls *tls)
{
	tls->call = et_tls_is_in_call(tls) ? ET_TLS_INTERRUPTED : ET_TLS_STALE;
}

/* What to wait for */

/* The stream below will not announce again the input or the room that it has already. */
static void
prompt_from_below(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream, *below = et_stream_enter(stream->below);
	if (stream->flow[ET_READ].watching && stream->flow[ET_READ].backlog)
		et_notify_read(below, true);
	bool can_hand_down =
		et_buffer_length(&stream->output) > 0 && et_layer_output_room(stream) > 0;
	if (stream->flow[ET_WRITE].watching && (tls->connection.needs & EV_WRITE || can_hand_down))
		et_notify_write(below, true);
	et_stream_leave(below);
}

void
et_tls_update(struct et_tls *tls)
{
	check_invariants(tls);
	struct et_stream *stream = &tls->stream;
	const struct et_tls_connection *connection = &tls->connection;
	bool is_bound = connection->phase != ET_TLS_UNBOUND;
	bool is_stalled = connection->writing == ET_TLS_WRITE_STALLED;

	/* The program's data */
	bool is_ready = is_bound && !et_tls_is_shaking_hands(tls);
	et_stream_set_pause(stream, ET_READ, ET_PAUSE_TRANSPORT,
	                    !is_ready || connection->needs & EV_WRITE);
	et_stream_set_pause(stream, ET_WRITE, ET_PAUSE_TRANSPORT, !is_ready || is_stalled);
	stream->flow[ET_READ].backlog = connection->reading != ET_TLS_READ_WAITING;

	/* TLS's own. Unsent records of output wait while writing is disabled, but others do not. */
	bool owes_bytes =
		is_ready && et_tls_unsent(tls) > 0 && (connection->encrypted == 0 || is_stalled);
	stream->flow[ET_READ].needed = is_bound && connection->needs & EV_READ;
	stream->flow[ET_WRITE].needed = is_bound && (connection->needs & EV_WRITE || owes_bytes);

	if (et_tls_is_filter(tls))
		et_layer_note_backlog(stream);
	et_stream_update(stream, ET_READ);
	et_stream_update(stream, ET_WRITE);
	if (et_tls_is_filter(tls))
		prompt_from_below(tls);
}
