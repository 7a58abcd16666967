/* The step that a TLS stream takes for input: decrypt, send what the engine replied, and deliver
 * either the data or the end. */
#include "stream/tls/state.h"
#include "sys/error.h"

/* A peer can provoke replies, such as key updates, and never read them. */
enum { MAX_REPLY_BYTES = 1 << 20 };

static void
send_replies(struct et_tls *tls)
{
	struct et_tls_connection *connection = &tls->connection;
	et_tls_flush(tls);
	size_t replies = (size_t)connection->reply_bytes + tls->session.io->written;
	size_t waiting = evbuffer_get_length(tls->session.io->out);
	connection->reply_bytes = ET_MIN(replies, waiting);
	if (connection->reply_bytes > MAX_REPLY_BYTES)
		et_tls_abort(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, ENOBUFS);
}

/* An end that comes with data waits for the next step, as the program may stop reading first. */
static void
read_and_deliver(struct et_tls *tls, bool may_deliver)
{
	const struct et_tls_connection *connection = &tls->connection;
	tls->session.io->written = 0;
	bool has_data = may_deliver && et_tls_decrypt(tls);
	if (connection->writing == ET_TLS_WRITE_STALLED && et_tls_may_go_on(tls))
		et_tls_continue_handshake(tls);
	if (!et_tls_may_go_on(tls))
		return;
	if (et_unlikely(tls->session.io->written > 0))
		send_replies(tls);
	if (connection->lower_end.what != 0 && !(connection->needs & EV_READ))
		et_tls_set_buffered(tls, true);

	if (!has_data && connection->reading == ET_TLS_READ_ENDED) {
		et_tls_report_read_end(tls);
		return;
	}
	if (has_data)
		et_stream_received(&tls->stream);
	et_tls_update(tls);
}

void
et_tls_read(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (et_unlikely(stream->bev.wm_read.high != 0) && !et_tls_is_filter(tls))
		et_stream_check_mark(stream); /* The program may have filled the input itself. */
	bool may_deliver = et_stream_is_open(stream, ET_READ);

	if (et_unlikely(et_tls_is_in_call(tls)))
		et_tls_set_buffered(tls, true);
	else if (et_unlikely(tls->connection.reading == ET_TLS_READ_ENDED))
		et_tls_report_read_end(tls);
	else if (!(may_deliver || tls->connection.needs & EV_READ) || !et_tls_read_ahead(tls))
		return;
	else if (et_unlikely(et_tls_awaits_handshake(tls)))
		et_tls_shake_hands(tls);
	else
		read_and_deliver(tls, may_deliver);
	tls->connection.socket_may_have_input = false;
	et_tls_end_step(tls);
}

void
et_tls_read_last(struct et_tls *tls, short what, int err)
{
	et_tls_note_lower_end(tls, what, err);
	bool is_next = tls->connection.reading == ET_TLS_READ_WAITING &&
	               evbuffer_get_length(tls->session.io->in) == 0;
	et_tls_set_buffered(tls, true);
	if (et_tls_is_in_call(tls))
		return;
	if (et_tls_awaits_handshake(tls))
		et_tls_shake_hands(tls);
	else if (is_next)
		read_and_deliver(tls, true);
	else
		et_tls_update(tls);
	et_tls_end_step(tls);
}

void
et_tls_read_before_error(struct et_tls *tls)
{
	bool has_data = !et_tls_is_filter(tls) && et_stream_is_open(&tls->stream, ET_READ) &&
	                et_tls_read_ahead(tls) && et_tls_decrypt(tls);
	tls->connection.socket_may_have_input = false;
	if (has_data && et_tls_may_go_on(tls))
		et_stream_received(&tls->stream);
}
