/* The program's output into records.
 *
 * Extents are joined into full records, except where the library must have them in place. The
 * plaintext stays at the front of the output, frozen, until write.c finds that it has been sent. */
#include "stream/tls/state.h"
#include "sys/alloc.h"
#include "sys/error.h"

enum {
	MAX_RECORDS = 64,     /* In one batch, however short they are. */
	USUAL_OVERHEAD = 128, /* Of a record. It only sizes an allocation. */
};

/* A file is read and not mapped, since it may have shrunk. NULL with errno on failure. */
static const void *
copy_next(struct et_tls *tls, size_t len, void *copy)
{
	struct evbuffer *output = &tls->stream.output;
	struct evbuffer_ptr at;
	bool copied =
		evbuffer_ptr_set(output, &at, tls->connection.encrypted, EVBUFFER_PTR_SET) == 0 &&
		evbuffer_copyout_from(output, &at, copy, len) == (ev_ssize_t)len;
	return copied ? copy : NULL;
}

/* The next `len` bytes in one piece, which may be `scratch`. */
static const void *
next_joined(struct et_tls *tls, size_t len, void *scratch)
{
	size_t run;
	const void *data = et_buffer_bytes_at(&tls->stream.output, tls->connection.encrypted, &run);
	return data != NULL && run >= len ? data : copy_next(tls, len, scratch);
}

/* The next extent, or a record's worth of it, at an address that a retry will have too. */
static const void *
next_in_place(struct et_tls *tls, size_t *len)
{
	size_t run, retry_len = tls->connection.retry_len;
	const void *data = et_buffer_bytes_at(&tls->stream.output, tls->connection.encrypted, &run);
	*len = ET_MIN(run, retry_len > 0 ? retry_len : ET_TLS_RECORD);
	if (data != NULL)
		return data;
	if (tls->file_data != NULL && retry_len > 0)
		return tls->file_data;
	if (tls->file_data == NULL && (tls->file_data = et_malloc(ET_TLS_RECORD)) == NULL)
		return NULL;
	return copy_next(tls, *len, tls->file_data);
}

static enum et_tls_result
encrypt_record(struct et_tls *tls, size_t most, bool in_place)
{
	struct et_tls_connection *connection = &tls->connection;
	struct evbuffer *output = &tls->stream.output;
	char scratch[ET_TLS_RECORD];
	size_t len =
		ET_MIN(most, connection->retry_len > 0 ? connection->retry_len : ET_TLS_RECORD);
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN, false);
	const void *data = in_place ? next_in_place(tls, &len) : next_joined(tls, len, scratch);
	if (data == NULL) {
		tls->session.io_error = errno;
		return ET_TLS_IO_ERROR;
	}

	/* Until these bytes are sent, not even the library's callbacks may drain them. */
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN, true);
	connection->retry_len = len;
	enum et_tls_result result = tls->engine->write(&tls->session, data, &len);
	if (result != ET_TLS_DONE)
		return result;
	et_tls_set_writing(tls, ET_TLS_WRITE_READY);
	connection->retry_len = 0;
	connection->encrypted += len;
	if (et_unlikely(tls->file_data != NULL)) {
		et_free(tls->file_data);
		tls->file_data = NULL;
	}
	return ET_TLS_DONE;
}

static enum et_tls_result
encrypt_records(struct et_tls *tls, size_t limit)
{
	const struct et_tls_connection *connection = &tls->connection;
	/* A partial record is finished alone, since a handshake may be waiting behind it. */
	size_t end = connection->writing == ET_TLS_WRITE_PARTIAL ? 0 : limit;
	end = ET_MIN(ET_MAX(end, connection->retry_len), et_buffer_length(&tls->stream.output));

	/* One piece of memory for all the records. Without it they still fit, in several. */
	if (end > ET_TLS_RECORD && !et_tls_has_own_io(tls))
		evbuffer_expand(tls->session.io->out,
		                end + (end / ET_TLS_RECORD + 1) * USUAL_OVERHEAD);

	bool in_place = tls->engine->writes_in_place(&tls->session);
	enum et_tls_result result = ET_TLS_DONE;
	for (int records = 0; records < MAX_RECORDS && result == ET_TLS_DONE &&
	                      connection->encrypted < end && et_tls_may_go_on(tls);
	     records++)
		result = encrypt_record(tls, end - connection->encrypted, in_place);
	return result;
}

bool
et_tls_encrypt(struct et_tls *tls, size_t limit)
{
	et_tls_begin_engine_call(tls);
	enum et_tls_result result = encrypt_records(tls, limit);
	if (result == ET_TLS_WANT_WRITE)
		et_tls_set_writing(tls, ET_TLS_WRITE_PARTIAL);
	else if (result == ET_TLS_WANT_READ)
		et_tls_set_writing(tls, ET_TLS_WRITE_STALLED);
	et_tls_set_need(tls, EV_READ, result == ET_TLS_WANT_READ);
	et_tls_take_result(tls, result, ET_WRITE);
	return result == ET_TLS_DONE;
}
