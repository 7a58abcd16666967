/* Reading from a descriptor, once a turn.
 *
 * Input can be *left over* outside the kernel: the rest of a long datagram, what a batch has
 * received, TLS records that were read ahead, or requests that the library's reader has put off.
 * The poll knows nothing of it, so the read event is booked for the next turn as if the poll had
 * reported it. */
#include "stream/socket/batch.h"
#include "stream/socket/io.h"
#include "sys/alloc.h"

void
et_read_drop_message(struct et_stream *stream)
{
	if (stream->descriptor.message != NULL)
		evbuffer_free(stream->descriptor.message);
	stream->descriptor.message = NULL;
}

void
et_read_discard(struct et_stream *stream)
{
	et_read_drop_message(stream);
	et_free(stream->descriptor.received);
}

/* The kernel discards what does not fit a read, so a long message is taken whole, to one side. */
static ET_NOINLINE ssize_t
read_message(struct et_stream *stream, struct evbuffer *buf, size_t limit)
{
	struct evbuffer **message = &stream->descriptor.message;
	evutil_socket_t fd = et_descriptor_fd(stream);
	ssize_t count = 1;
	if (*message == NULL) {
		int size = et_socket_bytes_waiting(fd);
		if (size <= 0)
			size = ET_BUFFER_LARGEST_READ;
		if ((size_t)size <= limit)
			return et_buffer_read(buf, fd, limit, ET_IO_SOCKET);
		if ((*message = evbuffer_new()) == NULL)
			return -ENOMEM;
		count = et_buffer_read(*message, fd, size, ET_IO_SOCKET);
	}
	if (count > 0)
		count = et_buffer_move(*message, buf, limit);
	if (et_buffer_length(*message) == 0)
		et_read_drop_message(stream);
	et_stream_update(stream, ET_READ);
	return count;
}

static inline ssize_t
read_from_source(struct et_stream *stream, struct evbuffer *buf, size_t limit)
{
	if (stream->descriptor.received != NULL)
		return et_batch_take_received(stream, buf, limit);
	et_buffer_set(buf, ET_BUFFER_COLLECTING,
	              et_buffer_length(buf) + limit <= stream->bev.wm_read.low);
	if (et_unlikely(et_descriptor_kind(stream) == ET_KIND_MESSAGES ||
	                stream->descriptor.message != NULL))
		return read_message(stream, buf, limit);
	return et_buffer_read(buf, et_descriptor_fd(stream), limit, et_descriptor_calls(stream));
}

ssize_t
et_descriptor_read(struct et_stream *stream, struct evbuffer *buf, size_t limit)
{
	limit = et_stream_allowance(stream, ET_READ, ET_MIN(limit, ET_BUFFER_LARGEST_READ));
	if (limit == 0)
		return -EAGAIN;
	ssize_t count = read_from_source(stream, buf, limit);
	/* That is news of a datagram sent earlier. The socket is as good as before. */
	if (et_unlikely(count == -ECONNREFUSED) && et_descriptor_is_datagram(stream))
		return -EAGAIN;
	if (count <= 0)
		return et_descriptor_retry_or_fail(stream, count);
	et_stream_charge(stream, ET_READ, count);
	return count;
}

void
et_read_cancel_leftover(struct et_stream *stream)
{
	if (et_unlikely(stream->descriptor.has_leftover)) {
		stream->descriptor.has_leftover = false;
		et_leftover_cancel(et_stream_base(stream), &stream->descriptor.leftover);
	}
}

static bool
is_read_again_due(const struct et_stream *stream)
{
	return et_unlikely(stream->descriptor.read_again) && et_stream_is_open(stream, ET_READ);
}

void
et_read_check_leftover(struct et_stream *stream)
{
	struct et_descriptor *descriptor = &stream->descriptor;
	if (stream->flow[ET_READ].backlog || et_descriptor_has_read_ahead(stream) ||
	    is_read_again_due(stream)) {
		descriptor->has_leftover = true;
		et_leftover_add(&descriptor->leftover, &stream->bev.ev_read);
	} else {
		et_read_cancel_leftover(stream);
	}
}

void
et_read_again(struct et_stream *stream)
{
	stream->descriptor.read_again = true;
	et_stream_update(stream, ET_READ);
}

void
et_read_run(struct et_stream *stream)
{
	bool had_leftover = stream->descriptor.has_leftover;
	if (is_read_again_due(stream)) {
		stream->descriptor.read_again = false;
		if (et_buffer_length(&stream->input) > 0)
			et_notify_read(stream, false);
	} else {
		stream->bev.be_ops->move[ET_READ](stream);
	}
	if (et_unlikely(had_leftover))
		et_stream_update(stream, ET_READ);
}
