/* Ciphertext to and from the descriptor of a TLS socket.
 *
 * The engine writes into a buffer, and one system call sends all the records of a step. It reads
 * from a buffer too. That is filled a record or so ahead if the stream owns the descriptor, and
 * otherwise with just what the engine asks for. */
#include "sys/socket.h"

#include "buffer/pack.h"
#include "stream/socket/descriptor.h"
#include "stream/tls/state.h"

/* Reading */

/* A program that keeps the descriptor has a use for what follows the last record. */
bool
et_tls_reads_ahead(const struct et_tls *tls)
{
	return !et_tls_is_filter(tls) && tls->stream.options & BEV_OPT_CLOSE_ON_FREE;
}

/* False if the socket had nothing to say. */
static bool
receive(struct et_tls *tls, size_t size)
{
	if (tls->connection.lower_end.what != 0 || !et_tls_may_go_on(tls))
		return true;
	ssize_t count = et_descriptor_read(&tls->stream, tls->session.io->in, size);
	tls->connection.socket_may_have_input = count == (ssize_t)size;
	if (count == 0)
		et_tls_note_lower_end(tls, BEV_EVENT_EOF | BEV_EVENT_READING, 0);
	else if (count < 0 && count != -EAGAIN)
		et_tls_note_lower_end(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, (int)-count);
	return count != -EAGAIN;
}

void
et_tls_refill(struct et_stream *stream, size_t wanted)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!et_tls_reads_ahead(tls))
		receive(tls, wanted);
	else if (tls->connection.socket_may_have_input)
		receive(tls, ET_TLS_RECORD);
}

/* The engine gets the rest of its last record by a refill. So little is left over in memory when
 * the program stops reading. */
bool
et_tls_read_ahead(struct et_tls *tls)
{
	if (!et_tls_reads_ahead(tls) || et_tls_has_own_io(tls))
		return true;
	size_t wanted = ET_MIN(et_tls_read_budget(tls), et_stream_input_room(&tls->stream));
	size_t held = et_buffer_length(tls->session.io->in);
	bool is_buffered = tls->connection.reading == ET_TLS_READ_BUFFERED;
	tls->connection.socket_may_have_input = true;
	if (wanted > held + ET_TLS_RECORD)
		return receive(tls, wanted - held) || is_buffered;
	return is_buffered || receive(tls, ET_TLS_RECORD);
}

/* Writing */

/* If only a handshake's bytes were lost, no write will report it, and a peer that is still there
 * would wait for them for ever. So that ends the reading too. */
static void
note_send_error(struct et_tls *tls, int err)
{
	bool peer_left = err == EPIPE || err == ECONNRESET;
	if (!peer_left && tls->connection.encrypted == 0 &&
	    tls->connection.reading != ET_TLS_READ_ENDED) {
		short what = et_tls_event_for_loss(tls, BEV_EVENT_ERROR | BEV_EVENT_WRITING, err);
		et_tls_end_reading(tls, what, err);
	}
	et_tls_fail_writing(tls, err);
}

void
et_tls_flush(struct et_tls *tls)
{
	if (et_tls_unsent(tls) == 0 || !et_tls_may_go_on(tls))
		return;
	ssize_t count = tls->connection.writing == ET_TLS_WRITE_FAILED
	                        ? -tls->connection.write_error
	                        : et_descriptor_write(&tls->stream, &tls->session.io->unsent);
	if (count <= 0 && count != -EAGAIN)
		note_send_error(tls, (int)-count);
}

/* The end of a batch would otherwise keep all the batch's memory. */
void
et_tls_compact_unsent(struct et_tls *tls)
{
	struct evbuffer *unsent = &tls->session.io->unsent, packed;
	et_buffer_init(&packed, NULL, NULL);
	et_buffer_pack(unsent, &packed, et_buffer_length(unsent));
	evbuffer_prepend_buffer(unsent, &packed);
	et_buffer_release(&packed);
}

/* What the socket refuses is held twice over, as plaintext and as ciphertext, for as long as the
 * peer cares to stall. */
size_t
et_tls_socket_room(const struct et_tls *tls)
{
	if (tls->session.classic_io)
		return ET_TLS_RECORD;
	ssize_t room = et_socket_send_room(et_descriptor_fd(&tls->stream));
	return room < 0 ? SIZE_MAX : ET_MAX((size_t)room / ET_TLS_RECORD, 1) * ET_TLS_RECORD;
}
