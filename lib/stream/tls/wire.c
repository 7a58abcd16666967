/* Ciphertext between a TLS library and the carrier. The library's object may outlive the stream,
 * so what was read ahead or is not yet sent is kept here and not there. */
#include "stream/tls/wire.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sys/alloc.h"

struct et_tls_wire *
et_tls_wire_new(evutil_socket_t fd, struct bufferevent *below)
{
	struct et_tls_wire *wire = et_malloc(sizeof *wire);
	if (wire == NULL)
		return NULL;
	*wire = (struct et_tls_wire){ .fd = fd,
		                      .holders = 1,
		                      .in = below ? below->input : &wire->own_in,
		                      .out = below ? below->output : &wire->own_out };
	et_buffer_init(&wire->own_in, NULL, NULL);
	et_buffer_init(&wire->own_out, NULL, NULL);
	return wire;
}

void
et_tls_wire_let_go(struct et_tls_wire *wire)
{
	if (--wire->holders > 0)
		return;
	et_buffer_release(&wire->own_in);
	et_buffer_release(&wire->own_out);
	et_free(wire);
}

void
et_tls_wire_plug(struct et_tls_wire *wire, struct et_tls_wire *old)
{
	wire->holders++;
	wire->plugs++;
	if (old == NULL)
		return;
	/* Whole buffers move without allocating. */
	evbuffer_prepend_buffer(wire->in, &old->own_in);
	evbuffer_add_buffer(wire->out, &old->own_out);
	et_tls_wire_unplug(old);
}

void
et_tls_wire_unplug(struct et_tls_wire *wire)
{
	wire->plugs--;
	et_tls_wire_let_go(wire);
}

void
et_tls_wire_discard(struct evbuffer *buf)
{
	et_buffer_written(buf, et_buffer_length(buf));
	et_buffer_drop_spare(buf);
}

static bool
is_layered(const struct et_tls_wire *wire)
{
	return wire->in != &wire->own_in;
}

bool
et_tls_wire_is_filter(const struct et_tls_wire *wire)
{
	return is_layered(wire);
}

evutil_socket_t
et_tls_wire_fd(const struct et_tls_wire *wire)
{
	return wire->fd;
}

size_t
et_tls_wire_waiting(struct et_tls_wire *wire, short direction)
{
	return evbuffer_get_length(direction == EV_READ ? wire->in : wire->out);
}

/* A descriptor's bytes are charged as they cross it. */
static void
charge_layer(struct et_tls_wire *wire, enum et_direction direction, size_t count)
{
	if (is_layered(wire) && wire->in_engine)
		et_stream_charge(wire->stream, direction, count);
}

static ssize_t
or_errno(ssize_t count)
{
	return count < 0 ? -errno : count;
}

ssize_t
et_tls_wire_read(struct et_tls_wire *wire, void *data, size_t len)
{
	if (wire->fetch != NULL && wire->in_engine && et_buffer_length(wire->in) == 0)
		wire->fetch(wire->stream, len);
	int count = evbuffer_remove(wire->in, data, len);
	if (count > 0)
		charge_layer(wire, ET_READ, count);
	if (count != 0)
		return or_errno(count);
	if (wire->in_engine || is_layered(wire))
		return wire->shows_eof ? 0 : -EAGAIN;
	return or_errno(read(wire->fd, data, len));
}

static ssize_t
write_descriptor(evutil_socket_t fd, const void *data, size_t len)
{
	ssize_t count = send(fd, data, len, MSG_NOSIGNAL);
	return or_errno(count < 0 && errno == ENOTSOCK ? write(fd, data, len) : count);
}

/* The program may free the stream next, so its bytes must not be left waiting here. */
static ssize_t
write_through(struct et_tls_wire *wire, const void *data, size_t len)
{
	struct iovec front;
	while (et_buffer_gather(wire->out, &front, 1, SIZE_MAX) > 0) {
		ssize_t count = write_descriptor(wire->fd, front.iov_base, front.iov_len);
		if (count < 0)
			return count;
		et_buffer_written(wire->out, count);
	}
	return write_descriptor(wire->fd, data, len);
}

ssize_t
et_tls_wire_write(struct et_tls_wire *wire, const void *data, size_t len)
{
	if (!wire->in_engine && !is_layered(wire))
		return write_through(wire, data, len);
	if (evbuffer_add(wire->out, data, len) < 0)
		return -errno;
	wire->written += len;
	charge_layer(wire, ET_WRITE, len);
	return (ssize_t)len;
}
