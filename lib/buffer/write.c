/* Draining a buffer to a descriptor. */
#include <limits.h>
#include <sys/socket.h>
#ifdef HAVE_SYS_SENDFILE_H
#include <sys/sendfile.h>
#endif

#include "buffer/change.h"
#include "buffer/queue.h"
#include "buffer/segment.h"
#include "sys/sigpipe.h"

enum { MAX_VECTORS = 128, SMALL_WRITE = 2048 };

bool
et_buffer_starts_with_file(const struct evbuffer *buf)
{
	return buf->first != NULL && et_chain_is_unloaded(buf->first);
}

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
 * here: a mapped file that has shrunk gives the kernel an error, but us a signal. */
static bool
join_if_small(const struct evbuffer *buf, unsigned char joined[static SMALL_WRITE])
{
	if (buf->length > SMALL_WRITE)
		return false;
	for (const struct et_chain *chain = buf->first; chain != NULL; chain = chain->next) {
		if (chain->kind != ET_CHAIN_OWN)
			return false;
		joined = mempcpy(joined, et_chain_data(chain), et_chain_len(chain));
	}
	return true;
}

static ssize_t
write_memory(const struct evbuffer *buf, int fd, size_t limit, bool to_socket)
{
	enum { FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct iovec vectors[MAX_VECTORS];
	unsigned char joined[SMALL_WRITE];
	int count = et_buffer_gather(buf, vectors, MAX_VECTORS, limit);
	ssize_t sent;
	if (!to_socket)
		sent = writev(fd, vectors, count);
	else if (count == 1)
		sent = send(fd, vectors[0].iov_base, vectors[0].iov_len, FLAGS);
	else if (join_if_small(buf, joined))
		sent = send(fd, joined, ET_MIN(buf->length, limit), FLAGS);
	else
		sent = sendmsg(fd, &(struct msghdr){ .msg_iov = vectors, .msg_iovlen = count },
		               FLAGS);
	return sent < 0 ? -errno : sent;
}

static ssize_t
send_from_file(struct et_chain *chain, int fd, size_t limit)
{
#ifdef HAVE_SYS_SENDFILE_H
	off_t offset;
	int file = et_segment_chain_locate(chain, &offset);
	ssize_t sent = sendfile(fd, file, &offset, ET_MIN(limit, et_chain_len(chain)));
	if (sent == 0)
		return -EIO; /* The file ends too soon. */
	return sent < 0 ? -errno : sent;
#else
	return -ENOSYS;
#endif
}

static ssize_t
write_file(struct evbuffer *buf, int fd, size_t limit, bool to_socket)
{
	ssize_t sent = send_from_file(buf->first, fd, limit);
	if (sent != -EINVAL && sent != -ENOSYS)
		return sent;
	/* Not every descriptor takes sendfile: one opened for appending does not. */
	int err = et_buffer_load(buf, 1);
	return err != 0 ? err : write_memory(buf, fd, limit, to_socket);
}

/* Writes the file extents at the front until one is cut short. A sendfile that breaks off midway
 * raises SIGPIPE and still returns a count. */
static ssize_t
write_files(struct evbuffer *buf, int fd, size_t limit, bool *may_have_raised)
{
	size_t total = 0, wanted = ET_MIN(limit, et_chain_len(buf->first));
	ssize_t sent = write_file(buf, fd, wanted, true);
	for (struct et_chain *chain = buf->first; sent > 0;) {
		total += sent;
		if ((size_t)sent < wanted || total == limit || !et_chain_is_unloaded(chain) ||
		    chain->next == NULL || !et_chain_is_unloaded(chain->next))
			break;
		chain = chain->next;
		wanted = ET_MIN(limit - total, et_chain_len(chain));
		sent = send_from_file(chain, fd, wanted);
	}
	*may_have_raised = sent == -EPIPE || (sent > 0 && (size_t)sent < wanted);
	return total > 0 ? (ssize_t)total : sent;
}

static ssize_t
write_file_without_signal(struct evbuffer *buf, int fd, size_t limit)
{
	struct et_sigpipe_hold hold;
	bool may_have_raised;
	et_sigpipe_hold(&hold);
	ssize_t sent = write_files(buf, fd, limit, &may_have_raised);
	et_sigpipe_release(&hold, may_have_raised);
	return sent;
}

ssize_t
et_buffer_write(struct evbuffer *buf, evutil_socket_t fd, size_t limit, enum et_buffer_io how)
{
	ssize_t sent;
	if (!et_buffer_starts_with_file(buf))
		sent = write_memory(buf, fd, limit, how == ET_IO_SOCKET);
	else if (how == ET_IO_SOCKET)
		sent = write_file_without_signal(buf, fd, limit);
	else
		sent = write_file(buf, fd, limit, false);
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
