/* The ciphertext between a TLS library and the lower layer.
 *
 * The library's object may outlive the stream, and the program may go on using it. So ciphertext
 * that was read ahead or is not yet sent is kept here, in an object that both of them refer to. */
#include "stream/tls/io.h"

#include "sys/alloc.h"
#include "sys/socket.h"

struct et_tls_io *
et_tls_io_new(evutil_socket_t fd, struct bufferevent *below)
{
	struct et_tls_io *io = et_malloc(sizeof *io);
	if (io == NULL)
		return NULL;
	*io = (struct et_tls_io){ .fd = fd,
		                  .references = 1,
		                  .in = below ? below->input : &io->received,
		                  .out = below ? below->output : &io->unsent };
	et_buffer_init(&io->received, NULL, NULL);
	et_buffer_init(&io->unsent, NULL, NULL);
	return io;
}

void
et_tls_io_unref(struct et_tls_io *io)
{
	if (--io->references > 0)
		return;
	et_buffer_release(&io->received);
	et_buffer_release(&io->unsent);
	et_free(io);
}

void
et_tls_io_borrow(struct et_tls_io *io)
{
	io->library_references++;
}

void
et_tls_io_acquire(struct et_tls_io *io, struct et_tls_io *old)
{
	io->references++;
	io->library_references++;
	if (old == NULL)
		return;
	/* Whole buffers move without allocating. */
	evbuffer_prepend_buffer(io->in, &old->received);
	evbuffer_add_buffer(io->out, &old->unsent);
	et_tls_io_release(old);
}

void
et_tls_io_release(struct et_tls_io *io)
{
	io->library_references--;
	et_tls_io_unref(io);
}

void
et_tls_io_discard(struct evbuffer *buf)
{
	et_buffer_written(buf, et_buffer_length(buf));
	et_buffer_drop_spare(buf);
}

bool
et_tls_io_is_filter(const struct et_tls_io *io)
{
	return io->in != &io->received;
}

evutil_socket_t
et_tls_io_fd(const struct et_tls_io *io)
{
	return io->fd;
}

size_t
et_tls_io_buffered(struct et_tls_io *io, short direction)
{
	return evbuffer_get_length(direction == EV_READ ? io->in : io->out);
}

/* For rate limits. A socket's bytes are charged as they cross the descriptor. */
static void
charge_filter(struct et_tls_io *io, enum et_direction direction, size_t count)
{
	if (et_tls_io_is_filter(io) && io->in_engine_call)
		et_stream_charge(io->stream, direction, count);
}

ev_ssize_t
et_tls_io_read(struct et_tls_io *io, void *data, size_t len)
{
	if (io->refill != NULL && io->in_engine_call && et_buffer_length(io->in) == 0)
		io->refill(io->stream, len);
	int count = evbuffer_remove(io->in, data, len);
	if (count > 0)
		charge_filter(io, ET_READ, count);
	if (count != 0)
		return count < 0 ? -errno : count;
	if (io->in_engine_call || et_tls_io_is_filter(io))
		return io->shows_eof ? 0 : -EAGAIN;
	return et_plain_read(io->fd, data, len);
}

static ssize_t
write_descriptor(evutil_socket_t fd, const void *data, size_t len)
{
	ssize_t count = et_socket_write(fd, data, len);
	return count == -ENOTSOCK ? et_plain_write(fd, data, len) : count;
}

/* The program may free the stream next, so its bytes must not be left waiting here. */
static ssize_t
write_through(struct et_tls_io *io, const void *data, size_t len)
{
	struct iovec front;
	while (et_buffer_gather(io->out, &front, 1, SIZE_MAX) > 0) {
		ssize_t count = write_descriptor(io->fd, front.iov_base, front.iov_len);
		if (count < 0)
			return count;
		et_buffer_written(io->out, count);
	}
	return write_descriptor(io->fd, data, len);
}

ev_ssize_t
et_tls_io_write(struct et_tls_io *io, const void *data, size_t len)
{
	if (!io->in_engine_call && !et_tls_io_is_filter(io))
		return write_through(io, data, len);
	if (evbuffer_add(io->out, data, len) < 0)
		return -errno;
	io->written += len;
	charge_filter(io, ET_WRITE, len);
	return (ssize_t)len;
}
