/* The program's data into and out of TLS records, with as few copies and records as will do. */
#include <errno.h>

#include "stream/tls_state.h"

/* These only size allocations. */
enum {
	USUAL_OVERHEAD = 128, /* Of a record. */
	BURST = 3 * ET_TLS_RECORD,
};

/* With nothing read ahead, full records are the only sign that more of them wait. */
static bool
is_in_burst(const struct et_tls *tls, size_t opened)
{
	return tls->session.wire->fetch != NULL && opened > 0 && opened % ET_TLS_RECORD == 0 &&
	       opened < ET_BUFFER_LARGEST_READ;
}

/* Of the `opened` bytes, `extra` are not in the input yet. A record is never left half read. */
static bool
should_read_on(struct et_tls *tls, size_t opened, size_t extra)
{
	const struct et_stream *stream = &tls->stream;
	if (!et_tls_may_go_on(tls) || !(et_tls_has_input(tls) || is_in_burst(tls, opened)))
		return false;
	unsigned paid_for = stream->below == NULL ? ET_PAUSE_RATE : 0;
	return (stream->bev.enabled & EV_READ && !(stream->flow[ET_READ].paused & ~paid_for) &&
	        et_stream_input_room(stream) > extra) ||
	       tls->engine->pending(tls->session.handle) > 0;
}

/* Plaintext is shorter than its ciphertext, so this is nearly always enough for all of it. */
static size_t
room_to_reserve(const struct et_tls *tls, size_t opened)
{
	size_t most = ET_MIN(et_stream_input_room(&tls->stream), ET_BUFFER_LARGEST_READ);
	size_t expected =
		is_in_burst(tls, opened) ? BURST : et_buffer_length(tls->session.wire->in);
	size_t size = ET_MIN(expected, most);
	size_t pending = tls->engine->pending(tls->session.handle);
	return ET_MAX(ET_MAX(size, pending), 1);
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
	size_t opened = 0;
	bool go_on;
	do {
		struct iovec room;
		size_t size = room_to_reserve(tls, opened);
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
			opened += len;
			++*records;
		} while ((go_on = should_read_on(tls, opened, filled)) && filled < room.iov_len);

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

/* The `len` bytes of `buf` from `offset` on, in one piece: in place, or else joined in `scratch`.
 */
static const void *
join(struct evbuffer *buf, size_t offset, size_t len, void *scratch)
{
	struct iovec extent;
	if (et_buffer_gather(buf, &extent, 1, offset + len) > 0 && extent.iov_len == offset + len)
		return (const char *)extent.iov_base + offset;

	struct evbuffer_ptr at;
	if (evbuffer_ptr_set(buf, &at, offset, EVBUFFER_PTR_SET) < 0 ||
	    evbuffer_peek(buf, 1, &at, &extent, 1) < 1)
		return NULL;
	if (extent.iov_len >= len)
		return extent.iov_base;
	return evbuffer_copyout_from(buf, &at, scratch, len) == (ev_ssize_t)len ? scratch : NULL;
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

	while (progress->sealed < end && et_tls_may_go_on(tls)) {
		char scratch[ET_TLS_RECORD];
		size_t len = ET_MIN(end - progress->sealed, ET_TLS_RECORD);
		if (progress->retry_len > 0)
			len = ET_MIN(len, progress->retry_len);
		et_buffer_set(output, ET_BUFFER_FRONT_FROZEN, false);
		const void *data = join(output, progress->sealed, len, scratch);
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
	}
	return ET_TLS_DONE;
}
