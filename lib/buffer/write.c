/* Draining a buffer to a descriptor. */
#include <limits.h>

#include "buffer/change.h"
#include "buffer/queue.h"
#include "buffer/segment.h"
#include "buffer/write.h"
#include "sys/socket.h"
#include "sys/text.h"

enum { SMALL_WRITE = 2048 };

bool
et_buffer_is_plain_memory(const struct evbuffer *buf, int max_chains)
{
	for (const struct et_chain *chain = buf->first; chain != NULL; chain = chain->next) {
		if (chain->kind != ET_CHAIN_OWN || max_chains-- == 0)
			return false;
	}
	return buf->length > 0 && !et_buffer_is(buf, ET_BUFFER_HAS_CALLBACKS);
}

int
et_buffer_gather(const struct evbuffer *buf, struct iovec *vectors, int max, size_t limit)
{
	int count = 0;
	for (struct et_chain *chain = buf->first;
	     chain != NULL && !et_chain_is_unloaded(chain) && count < max && limit > 0;
	     chain = chain->next) {
		size_t len = ET_MIN(et_chain_len(chain), limit);
		vectors[count++] = (struct iovec){ et_chain_data(chain), len };
		limit -= len;
	}
	return count;
}

void
et_buffer_written(struct evbuffer *buf, size_t len)
{
	et_queue_drain(buf, NULL, len);
	et_buffer_report_drained(buf, len);
}

/* A few small extents cost less to copy than sendmsg takes over its vectors. Only our own are read
 * here: a program's mapped file that has shrunk gives the kernel an error, but us a signal. */
static bool
join_if_small(const struct evbuffer *buf, unsigned char joined[static SMALL_WRITE])
{
	if (buf->length > SMALL_WRITE)
		return false;
	for (const struct et_chain *chain = buf->first; chain != NULL; chain = chain->next) {
		if (chain->kind != ET_CHAIN_OWN)
			return false;
		joined = et_write_bytes(joined, et_chain_data(chain), et_chain_len(chain));
	}
	return true;
}

ssize_t
et_write_vectors(const struct evbuffer *buf, et_socket_t fd, struct iovec *vectors, int count,
                 size_t limit, enum et_buffer_io how)
{
	unsigned char joined[SMALL_WRITE];
	if (how == ET_IO_PLAIN)
		return et_plain_write_vectors(fd, vectors, count);
	if (count == 1)
		return et_socket_send(fd, vectors[0].iov_base, vectors[0].iov_len);
	if (join_if_small(buf, joined))
		return et_socket_send(fd, joined, ET_MIN(buf->length, limit));
	return et_socket_send_vectors(fd, vectors, count);
}

ssize_t
et_buffer_write(struct evbuffer *buf, evutil_socket_t fd, size_t limit, enum et_buffer_io how)
{
	struct iovec vectors[ET_WRITE_MAX_VECTORS];
	int count = et_buffer_gather(buf, vectors, ET_WRITE_MAX_VECTORS, limit);
	if (et_unlikely(et_buffer_is(buf, ET_BUFFER_MAY_HAVE_UNLOADED)) &&
	    (count == 0 || et_write_goes_on_into_file(buf, vectors, count, limit, how)))
		return et_write_unloaded(buf, fd, limit, how);
	if (et_unlikely(et_buffer_is(buf, ET_BUFFER_MAY_HAVE_UNLOADED)) &&
	    et_write_is_header(buf, fd, count, limit, how))
		return et_write_header_and_file(buf, fd, vectors, count);
	ssize_t sent = et_write_vectors(buf, fd, vectors, count, limit, how);
	if (sent > 0)
		et_buffer_written(buf, sent);
	return sent;
}

int
evbuffer_write_atmost(struct evbuffer *buffer, evutil_socket_t fd, ev_ssize_t howmuch)
{
	et_buffer_enter(buffer);
	if (et_buffer_is(buffer, ET_BUFFER_FRONT_FROZEN))
		return et_buffer_leave_with(buffer, -EPERM);
	if (buffer->length == 0 || howmuch == 0) {
		et_buffer_leave(buffer);
		return -1;
	}
	size_t limit = ET_MIN((size_t)howmuch, INT_MAX);
	return et_buffer_leave_with(buffer, et_buffer_write(buffer, fd, limit, ET_IO_PLAIN));
}

int
evbuffer_write(struct evbuffer *buffer, evutil_socket_t fd)
{
	return evbuffer_write_atmost(buffer, fd, -1);
}
