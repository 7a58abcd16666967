/* Handshakes. The first has the stream to itself. A later one (a renegotiation or a key update)
 * may be begun by either side, and holds back the output while data goes on arriving. */
#include "stream/tls/state.h"

static enum et_tls_result
take_step(struct et_tls *tls)
{
	bool must_restart = tls->connection.phase == ET_TLS_RESTART_DUE;
	et_tls_note_handshake_step(tls);
	et_tls_begin_engine_call(tls);
	enum et_tls_result result = ET_TLS_PROTOCOL_ERROR;
	if (!must_restart || tls->engine->restart(tls->session.handle, tls->role) == 0)
		result = tls->engine->handshake(&tls->session);
	et_tls_set_need(tls, EV_READ, result == ET_TLS_WANT_READ);
	et_tls_set_need(tls, EV_WRITE, false);
	et_tls_take_result(tls, result, ET_READ);
	return result;
}

static void
complete(struct et_tls *tls)
{
	struct et_tls_event end = tls->connection.lower_end;
	et_tls_note_open(tls);
	if (end.what != 0) {
		/* An open connection treats an end differently. */
		et_tls_note_lower_end(tls, end.what, end.err);
		et_tls_set_buffered(tls, true);
	}
	et_tls_update(tls);
	et_notify_event(&tls->stream, BEV_EVENT_CONNECTED, 0, false);
}

void
et_tls_shake_hands(struct et_tls *tls)
{
	const struct et_tls_connection *connection = &tls->connection;
	bool is_done = take_step(tls) == ET_TLS_DONE;
	et_tls_flush(tls);
	if (!et_tls_may_go_on(tls))
		return;
	if (et_tls_unsent(tls) > 0)
		et_tls_set_need(tls, EV_WRITE, true);

	/* A peer that has left may miss the last flight, but its data is still worth reading. */
	if (connection->writing == ET_TLS_WRITE_FAILED &&
	    connection->reading != ET_TLS_READ_ENDED && !is_done) {
		int err = connection->write_error;
		short what = et_tls_event_for_loss(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, err);
		et_tls_end_reading(tls, what, err);
	}
	if (connection->reading == ET_TLS_READ_ENDED)
		et_tls_report_read_end(tls);
	else if (is_done && et_tls_unsent(tls) == 0)
		complete(tls);
	else
		et_tls_update(tls);
}

/* A server that has heard nothing leaves the engine alone, which spares its handshake buffers. */
void
et_tls_shake_hands_on_room(struct et_tls *tls)
{
	if (tls->connection.phase == ET_TLS_FRESH && tls->role == BUFFEREVENT_SSL_ACCEPTING &&
	    !et_tls_read_ahead(tls)) {
		et_tls_set_need(tls, EV_READ, true);
		et_tls_set_need(tls, EV_WRITE, false);
		et_tls_update(tls);
	} else {
		et_tls_shake_hands(tls);
	}
	tls->connection.socket_may_have_input = false;
}

static bool
has_later_handshake(const struct et_tls *tls)
{
	return tls->connection.writing == ET_TLS_WRITE_STALLED ||
	       tls->connection.phase == ET_TLS_RENEGOTIATING ||
	       tls->engine->may_be_in_handshake(tls->session.handle);
}

bool
et_tls_continue_handshake(struct et_tls *tls)
{
	const struct et_tls_connection *connection = &tls->connection;
	if (connection->writing == ET_TLS_WRITE_PARTIAL || et_likely(!has_later_handshake(tls)))
		return true;

	bool was_buffered = connection->reading == ET_TLS_READ_BUFFERED;
	et_tls_begin_engine_call(tls);
	enum et_tls_result result = tls->engine->continue_handshake(&tls->session);
	bool is_done = result == ET_TLS_DONE;
	et_tls_set_writing(tls, is_done ? ET_TLS_WRITE_READY : ET_TLS_WRITE_STALLED);
	et_tls_set_need(tls, EV_READ, result == ET_TLS_WANT_READ);
	et_tls_take_result(tls, result, ET_READ);
	if (!is_done)
		return false;

	if (was_buffered)
		et_tls_set_buffered(tls, true);
	if (connection->phase == ET_TLS_RENEGOTIATING) {
		et_tls_note_open(tls);
		et_notify_event(&tls->stream, BEV_EVENT_CONNECTED, 0, true);
	}
	return et_tls_may_go_on(tls);
}
