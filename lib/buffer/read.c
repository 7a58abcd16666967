/* Filling a buffer from a descriptor. */
#include <limits.h>

#include "buffer/change.h"
#include "buffer/pack.h"
#include "buffer/queue.h"
#include "sys/socket.h"

enum { DEFAULT_MAX_READ = 4096 };

static ssize_t
read_into_room(struct et_chain *chain, et_socket_t fd, size_t limit, enum et_buffer_io how)
{
	struct iovec room = { et_chain_tail(chain), limit };
	return how == ET_IO_SOCKET ? et_socket_receive(fd, room.iov_base, limit)
	                           : et_plain_read_vectors(fd, &room, 1);
}

/* Copies what it can of a chain's bytes to storage that they fill. */
static void
pack(struct evbuffer *buf, struct et_chain *chain)
{
	struct et_chain *to;
	while (et_chain_len(chain) > 0 && (to = et_pack_make_room(buf, et_chain_len(chain)))) {
		size_t len = ET_MIN(et_chain_len(chain), et_chain_room(to));
		memcpy(et_chain_tail(to), et_chain_data(chain), len);
		et_queue_commit(buf, to, len);
		chain->start += len;
	}
}

/* A large chain is likely to be passed on at once, so there it takes more waste to pay for a copy.
 */
static bool
is_wasteful(const struct evbuffer *buf, const struct et_chain *chain)
{
	size_t len = et_chain_len(chain);
	if (len <= et_chain_room(buf->last))
		return len <= chain->capacity / 2;
	size_t share = chain->capacity <= DEFAULT_MAX_READ ? 2 : 4;
	return chain->capacity > ET_CHAIN_SMALLEST && len < chain->capacity / share;
}

/* Takes over a chain that was read into. If a copy saves much memory the chain goes back to the
 * cache instead, and the next read finds it there, warm. */
static void
adopt(struct evbuffer *buf, struct et_chain *chain, bool was_short)
{
	size_t len = et_chain_len(chain);
	if (was_short && et_buffer_is(buf, ET_BUFFER_COLLECTING)) {
		if (et_chain_room(chain) + et_chain_room(buf->last) > (buf->length + len) / 8)
			pack(buf, chain);
	} else if (is_wasteful(buf, chain) && et_queue_append(buf, chain->bytes, len) == 0) {
		chain->start = len;
	}
	if (et_chain_len(chain) == 0)
		et_chain_free_own(chain);
	else
		et_queue_link(buf, chain, chain, et_chain_len(chain));
}

ssize_t
et_buffer_read(struct evbuffer *buf, evutil_socket_t fd, size_t limit, enum et_buffer_io how)
{
	if (limit > EV_SSIZE_MAX - buf->length)
		return -EOVERFLOW;
	struct et_chain *next = et_chain_room(buf->last) > 0 ? buf->last : buf->spare;
	bool fits = limit <= et_chain_room(next);
	struct et_chain *chain = fits ? next : et_chain_new(limit);
	if (chain == NULL)
		return -ENOMEM;

	ssize_t got = read_into_room(chain, fd, limit, how);
	size_t len = ET_MAX(got, 0);
	if (fits) {
		et_queue_commit(buf, chain, len);
	} else {
		chain->end = len;
		adopt(buf, chain, len < limit);
	}
	et_buffer_report_added(buf, len);
	return got;
}

static size_t
max_read(const struct evbuffer *buf)
{
	return buf->max_read < 0 ? DEFAULT_MAX_READ : buf->max_read;
}

/* A huge limit means "all there is", and is not worth allocating unless that much is waiting. */
static size_t
cut_to_waiting(et_socket_t fd, size_t limit)
{
	if (limit <= ET_BUFFER_LARGEST_READ)
		return limit;
	int waiting = et_socket_bytes_waiting(fd);
	if (waiting < ET_BUFFER_LARGEST_READ)
		return ET_BUFFER_LARGEST_READ;
	return ET_MIN(limit, (size_t)waiting);
}

static ssize_t
read_locked(struct evbuffer *buf, et_socket_t fd, int asked)
{
	if (et_buffer_is(buf, ET_BUFFER_END_FROZEN))
		return -EPERM;
	bool capped = asked < 0 || (buf->max_read >= 0 && asked > buf->max_read);
	size_t limit = capped ? max_read(buf) : (size_t)asked;
	return limit > 0 ? et_buffer_read(buf, fd, cut_to_waiting(fd, limit), ET_IO_PLAIN) : 0;
}

int
evbuffer_read(struct evbuffer *buffer, evutil_socket_t fd, int howmuch)
{
	et_buffer_enter(buffer);
	return et_buffer_leave_with(buffer, read_locked(buffer, fd, howmuch));
}

int
evbuffer_set_max_read(struct evbuffer *buf, size_t max)
{
	if (max > INT_MAX)
		return -1;
	et_lock(buf->lock);
	buf->max_read = (int)max;
	et_unlock(buf->lock);
	return 0;
}

size_t
evbuffer_get_max_read(struct evbuffer *buf)
{
	et_lock(buf->lock);
	size_t max = max_read(buf);
	et_unlock(buf->lock);
	return max;
}
