/* The program's data into and out of TLS records.
 *
 * As in libevent, a socket opens one record a turn, unless pace.c finds that no program could be
 * surprised by more. A filter opens all that it is given. Output is joined into full records,
 * except where the library must have it in place. */
#include <errno.h>

#include "buffer/chain.h"
#include "stream/pace.h"
#include "stream/tls/state.h"
#include "sys/alloc.h"

/* At one go on a socket, however short they are. */
enum { MOST_RECORDS = 64 };

/* These only size allocations. */
enum {
	USUAL_OVERHEAD = 128, /* Of a record. */
	HEADER = 5,           /* It ends with the record's length. */
	BURST = 3 * ET_TLS_RECORD,
};

/* What one turn has opened, and may. */
struct reading {
	size_t budget, bytes, records;
};

size_t
et_tls_read_budget(const struct et_tls *tls)
{
	const struct et_stream *stream = &tls->stream;
	if (stream->below != NULL)
		return SIZE_MAX;
	size_t budget = et_pace_extra(stream);
	size_t held = et_buffer_length(&stream->input), low = stream->bev.wm_read.low;
	/* The record that reaches a low mark is the last before the callback. */
	bool is_for_mark = stream->input.max_read <= 0 && held + ET_CLASSIC_READ < low;
	return is_for_mark ? ET_MIN(budget, low - held) : budget;
}

/* With nothing read ahead, full records are the only sign that more of them wait. */
static bool
is_in_burst(const struct et_tls *tls, const struct reading *reading)
{
	const struct et_tls_wire *wire = tls->session.wire;
	return tls->stream.below == NULL && (!wire->reads_ahead || wire->plugs == 0) &&
	       reading->bytes > 0 && reading->bytes % ET_TLS_RECORD == 0;
}

static bool
may_open_another(const struct et_tls *tls, const struct reading *reading)
{
	return reading->bytes < reading->budget &&
	       (reading->records < MOST_RECORDS || tls->stream.below != NULL);
}

/* Of the bytes opened, `extra` are not in the input yet. Only a socket's high mark leaves a record
 * half read. */
static bool
should_read_on(struct et_tls *tls, const struct reading *reading, size_t extra)
{
	const struct et_stream *stream = &tls->stream;
	bool has_room = et_stream_input_room(stream) > extra;
	if (!et_tls_may_go_on(tls) || (!has_room && stream->below == NULL))
		return false;
	unsigned paid_for = stream->below == NULL ? ET_PAUSE_RATE : 0;
	return (has_room && may_open_another(tls, reading) &&
	        (et_tls_has_input(tls) || is_in_burst(tls, reading)) &&
	        stream->bev.enabled & EV_READ && !(stream->flow[ET_READ].paused & ~paid_for)) ||
	       tls->engine->pending(tls->session.handle) > 0;
}

/* A guess at the next record's length, from its header if that is to be seen. */
static size_t
next_record_size(const struct et_tls *tls)
{
	struct iovec front;
	if (tls->engine->holds_input(tls->session.handle) ||
	    et_buffer_gather(tls->session.wire->in, &front, 1, HEADER) < 1 ||
	    front.iov_len < HEADER)
		return et_buffer_length(&tls->stream.input) == 0 ? ET_CLASSIC_READ : 1;
	const unsigned char *header = front.iov_base;
	return ET_MIN((size_t)header[HEADER - 2] << 8 | header[HEADER - 1], ET_TLS_RECORD);
}

/* Plaintext is shorter than its ciphertext, so this is nearly always enough for all of it. As in
 * libevent, the input passes a high mark by what its extent has to spare. */
static size_t
room_to_reserve(const struct et_tls *tls, const struct reading *reading)
{
	size_t pending = tls->engine->pending(tls->session.handle), size = pending;
	if (may_open_another(tls, reading)) {
		size_t expected =
			is_in_burst(tls, reading) ? BURST : et_buffer_length(tls->session.wire->in);
		size = ET_MAX(size, ET_MIN(expected, reading->budget - reading->bytes));
	} else if (size == 0) {
		size = next_record_size(tls);
	}
	size_t most = ET_MIN(et_stream_input_room(&tls->stream), ET_BUFFER_LARGEST_READ);
	size_t least = tls->stream.below != NULL && pending > 0 ? pending : 1;
	return ET_MAX(ET_MIN(size, most), least);
}

/* The input's callbacks are the program, whose own calls to the library must not be buffered. */
static bool
commit(struct et_tls *tls, struct iovec *filled)
{
	tls->session.wire->in_engine = false;
	bool committed = evbuffer_commit_space(&tls->stream.input, filled, 1) == 0;
	tls->session.wire->in_engine = et_tls_may_go_on(tls);
	return committed;
}

enum et_tls_result
et_tls_open_records(struct et_tls *tls, size_t *records)
{
	struct evbuffer *input = &tls->stream.input;
	enum et_tls_result result;
	struct reading reading = { .budget = et_tls_read_budget(tls) };
	bool go_on;
	do {
		struct iovec room;
		size_t size = room_to_reserve(tls, &reading);
		if (evbuffer_reserve_space(input, (ev_ssize_t)size, &room, 1) < 0)
			return ET_TLS_CARRIER_FAILED;
		/* The library's callbacks are the program, which must not move the room. */
		unsigned frozen_here =
			(ET_BUFFER_FRONT_FROZEN | ET_BUFFER_END_FROZEN) & ~input->flags;
		et_buffer_set(input, frozen_here, true);
		size_t filled = 0;
		do {
			size_t len = room.iov_len - filled;
			result = tls->engine->read(&tls->session, (char *)room.iov_base + filled,
			                           &len);
			if (result != ET_TLS_DONE)
				break;
			filled += len;
			reading.bytes += len;
			reading.records++;
			++*records;
		} while ((go_on = should_read_on(tls, &reading, filled)) && filled < room.iov_len);

		int err = errno;
		et_buffer_set(input, frozen_here, false);
		room.iov_len = filled;
		if (filled == 0)
			et_buffer_drop_spare(input);
		else if (!commit(tls, &room))
			return ET_TLS_CARRIER_FAILED;
		errno = err;
	} while (result == ET_TLS_DONE && go_on && et_tls_may_go_on(tls));
	return result;
}

/* The chain that has the byte at *offset, which becomes a place in that chain. */
static const struct et_chain *
find_chain(const struct evbuffer *buf, size_t *offset)
{
	const struct et_chain *chain = buf->first;
	for (; *offset >= et_chain_len(chain); chain = chain->next)
		*offset -= et_chain_len(chain);
	return chain;
}

/* A file is read and not mapped, since it may have shrunk. NULL on failure. */
static const void *
copy_next(struct et_tls *tls, size_t len, void *copy)
{
	struct evbuffer *output = &tls->stream.output;
	struct evbuffer_ptr at;
	bool copied = evbuffer_ptr_set(output, &at, tls->progress.sealed, EVBUFFER_PTR_SET) == 0 &&
	              evbuffer_copyout_from(output, &at, copy, len) == (ev_ssize_t)len;
	return copied ? copy : NULL;
}

/* The next `len` bytes of the output in one piece, which may be `scratch`. */
static const void *
take_joined(struct et_tls *tls, size_t len, void *scratch)
{
	size_t offset = tls->progress.sealed;
	const struct et_chain *chain = find_chain(&tls->stream.output, &offset);
	if (chain->kind != ET_CHAIN_FILE && et_chain_len(chain) - offset >= len)
		return et_chain_data(chain) + offset;
	return copy_next(tls, len, scratch);
}

/* The output's next extent, or a record's worth of it, at an address that a retry will have too. */
static const void *
take_in_place(struct et_tls *tls, size_t *len)
{
	size_t offset = tls->progress.sealed, retry_len = tls->progress.retry_len;
	const struct et_chain *chain = find_chain(&tls->stream.output, &offset);
	*len = ET_MIN(et_chain_len(chain) - offset, retry_len > 0 ? retry_len : ET_TLS_RECORD);
	if (chain->kind != ET_CHAIN_FILE)
		return et_chain_data(chain) + offset;
	if (tls->staged != NULL && retry_len > 0)
		return tls->staged;
	if (tls->staged == NULL && (tls->staged = et_malloc(ET_TLS_RECORD)) == NULL)
		return NULL;
	return copy_next(tls, *len, tls->staged);
}

static enum et_tls_result
seal_record(struct et_tls *tls, size_t most, bool in_place)
{
	struct et_tls_progress *progress = &tls->progress;
	struct evbuffer *output = &tls->stream.output;
	char scratch[ET_TLS_RECORD];
	size_t len = ET_MIN(most, progress->retry_len > 0 ? progress->retry_len : ET_TLS_RECORD);
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN, false);
	const void *data = in_place ? take_in_place(tls, &len) : take_joined(tls, len, scratch);
	if (data == NULL)
		return ET_TLS_CARRIER_FAILED;

	/* Until these bytes are sent, not even the library's callbacks may drain them. */
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN, true);
	progress->retry_len = len;
	enum et_tls_result result = tls->engine->write(&tls->session, data, &len);
	progress->half_sent = result == ET_TLS_WANT_WRITE;
	if (result != ET_TLS_DONE)
		return result;
	progress->retry_len = 0;
	progress->sealed += len;
	if (et_unlikely(tls->staged != NULL)) {
		et_free(tls->staged);
		tls->staged = NULL;
	}
	return ET_TLS_DONE;
}

enum et_tls_result
et_tls_seal_records(struct et_tls *tls, size_t limit)
{
	struct et_tls_progress *progress = &tls->progress;
	struct evbuffer *output = &tls->stream.output;
	/* After a half-sent record, a handshake that has waited for it may come first. */
	size_t end = ET_MAX(progress->half_sent ? 0 : limit, progress->retry_len);
	end = ET_MIN(end, et_buffer_length(output));

	/* One piece of memory for all the records. Without it they still fit, in several. */
	if (end > ET_TLS_RECORD && tls->session.wire->plugs > 0)
		evbuffer_expand(tls->session.wire->out,
		                end + (end / ET_TLS_RECORD + 1) * USUAL_OVERHEAD);

	bool in_place = tls->engine->writes_in_place(&tls->session);
	enum et_tls_result result = ET_TLS_DONE;
	for (int records = 0; records < MOST_RECORDS && result == ET_TLS_DONE &&
	                      progress->sealed < end && et_tls_may_go_on(tls);
	     records++)
		result = seal_record(tls, end - progress->sealed, in_place);
	return result;
}
