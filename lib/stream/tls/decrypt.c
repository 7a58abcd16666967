/* Records into the program's input.
 *
 * As in libevent, a socket decrypts one record a turn, unless pace.c finds that no program could be
 * surprised by more. A filter decrypts all that it is given. The engine writes straight into room
 * that is reserved in the input, so most of this file is about how much to reserve. */
#include "stream/tls/state.h"
#include "sys/error.h"

enum {
	MAX_RECORDS = 64,          /* On a socket in one turn, however short they are. */
	HEADER_SIZE = 5,           /* Of a record. It ends with the record's length. */
	BURST = 3 * ET_TLS_RECORD, /* What to expect when more is likely but cannot be seen. */
};

/* What one turn has decrypted, and may. */
struct turn {
	size_t budget, bytes, records;
};

bool
et_tls_has_input(const struct et_tls *tls)
{
	return et_buffer_length(tls->session.io->in) > 0 ||
	       tls->engine->holds_input(tls->session.handle);
}

size_t
et_tls_read_budget(const struct et_tls *tls)
{
	const struct et_stream *stream = &tls->stream;
	if (et_tls_is_filter(tls))
		return SIZE_MAX;
	size_t budget = et_pace_extra(stream);
	size_t held = et_buffer_length(&stream->input), low = stream->bev.wm_read.low;
	/* The record that reaches a low mark is the last before the callback. */
	bool is_for_mark = et_buffer_max_read(&stream->input) <= 0 && held + ET_CLASSIC_READ < low;
	return is_for_mark ? ET_MIN(budget, low - held) : budget;
}

/* With nothing read ahead, full records are the only sign that more of them wait. */
static bool
is_in_burst(const struct et_tls *tls, const struct turn *turn)
{
	return !et_tls_is_filter(tls) && (!et_tls_reads_ahead(tls) || et_tls_has_own_io(tls)) &&
	       turn->bytes > 0 && turn->bytes % ET_TLS_RECORD == 0;
}

static bool
has_budget(const struct et_tls *tls, const struct turn *turn)
{
	return turn->bytes < turn->budget && (turn->records < MAX_RECORDS || et_tls_is_filter(tls));
}

/* A socket's rate limit has counted the ciphertext already, and so does not hold back its data. */
static bool
is_reading(const struct et_tls *tls)
{
	unsigned ignored = et_tls_is_filter(tls) ? 0 : ET_PAUSE_RATE;
	return tls->stream.bev.enabled & EV_READ && !(tls->stream.flow[ET_READ].paused & ~ignored);
}

/* Only a socket's high mark leaves a record half read. */
static bool
should_read_on(struct et_tls *tls, const struct turn *turn, size_t uncommitted)
{
	bool has_room = et_stream_input_room(&tls->stream) > uncommitted;
	if (!et_tls_may_go_on(tls) || (!has_room && !et_tls_is_filter(tls)))
		return false;
	return (has_room && has_budget(tls, turn) &&
	        (et_tls_has_input(tls) || is_in_burst(tls, turn)) && is_reading(tls)) ||
	       tls->engine->pending(tls->session.handle) > 0;
}

/* From its header, if that is to be seen. */
static size_t
guess_next_record_size(const struct et_tls *tls)
{
	struct iovec front;
	if (tls->engine->holds_input(tls->session.handle) ||
	    et_buffer_gather(tls->session.io->in, &front, 1, HEADER_SIZE) < 1 ||
	    front.iov_len < HEADER_SIZE)
		return et_buffer_length(&tls->stream.input) == 0 ? ET_CLASSIC_READ : 1;
	const unsigned char *header = front.iov_base;
	size_t len = (size_t)header[HEADER_SIZE - 2] << 8 | header[HEADER_SIZE - 1];
	return ET_MIN(len, ET_TLS_RECORD);
}

/* Plaintext is shorter than its ciphertext, so this is nearly always enough for all of it. As in
 * libevent, the input passes a high mark by what its extent has to spare. */
static size_t
size_to_reserve(const struct et_tls *tls, const struct turn *turn)
{
	size_t pending = tls->engine->pending(tls->session.handle), size = pending;
	if (has_budget(tls, turn)) {
		size_t expected =
			is_in_burst(tls, turn) ? BURST : et_buffer_length(tls->session.io->in);
		size = ET_MAX(size, ET_MIN(expected, turn->budget - turn->bytes));
	} else if (size == 0) {
		size = guess_next_record_size(tls);
	}
	size_t most = ET_MIN(et_stream_input_room(&tls->stream), ET_BUFFER_LARGEST_READ);
	size_t least = et_tls_is_filter(tls) && pending > 0 ? pending : 1;
	return ET_MAX(ET_MIN(size, most), least);
}

/* Decrypts into `room`, and shortens it to what was filled. True if more is wanted. */
static bool
fill_room(struct et_tls *tls, struct turn *turn, struct iovec *room, enum et_tls_result *result)
{
	/* The library's callbacks are the program, which must not move the room. */
	struct evbuffer *input = &tls->stream.input;
	unsigned frozen_here =
		(et_buffer_is(input, ET_BUFFER_FRONT_FROZEN) ? 0 : ET_BUFFER_FRONT_FROZEN) |
		(et_buffer_is(input, ET_BUFFER_END_FROZEN) ? 0 : ET_BUFFER_END_FROZEN);
	et_buffer_set(input, frozen_here, true);
	size_t filled = 0;
	bool wants_more;
	do {
		size_t len = room->iov_len - filled;
		*result = tls->engine->read(&tls->session, (char *)room->iov_base + filled, &len);
		if (*result == ET_TLS_DONE) {
			filled += len;
			turn->bytes += len;
			turn->records++;
		}
		wants_more = *result == ET_TLS_DONE && should_read_on(tls, turn, filled);
	} while (wants_more && filled < room->iov_len);
	et_buffer_set(input, frozen_here, false);
	room->iov_len = filled;
	return wants_more;
}

/* The input's callbacks are the program, whose own calls to the library must not be buffered. */
static bool
commit(struct et_tls *tls, struct iovec *filled)
{
	if (filled->iov_len == 0) {
		et_buffer_drop_spare(&tls->stream.input);
		return true;
	}
	tls->session.io->in_engine_call = false;
	bool committed = evbuffer_commit_space(&tls->stream.input, filled, 1) == 0;
	tls->session.io->in_engine_call = et_tls_may_go_on(tls);
	return committed;
}

static enum et_tls_result
note_buffer_error(struct et_tls *tls)
{
	tls->session.io_error = errno;
	return ET_TLS_IO_ERROR;
}

static enum et_tls_result
decrypt_records(struct et_tls *tls, struct turn *turn)
{
	enum et_tls_result result;
	bool wants_more;
	do {
		struct iovec room;
		size_t size = size_to_reserve(tls, turn);
		if (evbuffer_reserve_space(&tls->stream.input, (ev_ssize_t)size, &room, 1) < 0)
			return note_buffer_error(tls);
		wants_more = fill_room(tls, turn, &room, &result);
		if (!commit(tls, &room))
			return note_buffer_error(tls);
	} while (wants_more && et_tls_may_go_on(tls));
	return result;
}

bool
et_tls_decrypt(struct et_tls *tls)
{
	struct turn turn = { .budget = et_tls_read_budget(tls) };
	et_tls_begin_engine_call(tls);
	et_tls_take_result(tls, decrypt_records(tls, &turn), ET_READ);
	return turn.records > 0;
}
