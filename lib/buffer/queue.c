#include "buffer/queue.h"

#include <errno.h>

void
et_buffer_drop_spare(struct evbuffer *buf)
{
	if (buf->spare != NULL)
		et_chain_free_own(buf->spare);
	buf->spare = NULL;
}

int
et_queue_make_spare(struct evbuffer *buf, size_t size)
{
	if (buf->spare != NULL && et_chain_room(buf->spare) >= size)
		return 0;
	struct et_chain *chain = et_chain_new_beside(buf->last, size);
	if (chain == NULL)
		return -ENOMEM;
	et_queue_drop_spare(buf);
	buf->spare = chain;
	return 0;
}

/* libevent keeps a short text and the room that is made after it in one extent, so a program may
 * peek at the result with one vector. Here bytes move for that only if nobody has their address;
 * an owner may have lent it to the kernel. */
static bool
should_enlarge(const struct evbuffer *buf)
{
	enum { MOST_MOVED = 4096 };
	const struct et_chain *only = buf->first;
	return only != NULL && only == buf->last && buf->owner == NULL && !only->shown &&
	       et_chain_is_private(only) && buf->length <= MOST_MOVED &&
	       et_chain_room(only) >= only->capacity / 16; /* Nor does libevent move a full one. */
}

/* Replaces the only chain with one that has `size` bytes of room. NULL if memory ran out. */
static struct et_chain *
enlarge(struct evbuffer *buf, size_t size)
{
	struct et_chain *chain = size <= EV_SSIZE_MAX ? et_chain_new(buf->length + size) : NULL;
	if (chain == NULL)
		return NULL;
	chain->end = buf->length;
	et_copy(chain->bytes, et_chain_data(buf->first), buf->length);
	et_chain_free_own(buf->first);
	et_queue_drop_spare(buf);
	buf->scanned.pos = 0;
	return buf->first = buf->last = chain;
}

struct et_chain *
et_queue_make_new_room(struct evbuffer *buf, size_t size)
{
	if (should_enlarge(buf))
		return enlarge(buf, size);

	/* A program that reserves much and commits little would leave each chain nearly empty. With
	 * twice the room, it fills half of each. */
	struct et_chain *last = buf->last;
	if (et_chain_room(last) > size / 2)
		size *= 2;

	if (et_queue_make_spare(buf, size) != 0)
		return NULL;
	if (last != NULL)
		last->capacity = last->end;
	return buf->spare;
}

static inline int
append_to_empty(struct evbuffer *buf, const void *data, size_t len)
{
	/* Large replies come and go, and malloc would give their pages back each time. */
	struct et_chain *chain = et_chain_new_rounded(len, ET_CHAIN_LARGEST);
	if (et_unlikely(chain == NULL))
		return -ENOMEM;
	buf->first = buf->last = chain;
	buf->length = chain->end = len;
	et_copy(chain->bytes, data, len);
	return 0;
}

static ET_NOINLINE int
append_in_two_parts(struct evbuffer *buf, const void *data, size_t len)
{
	size_t room = et_chain_room(buf->last), rest = len - room;
	struct et_chain *chain = buf->spare;
	if (et_likely(et_chain_room(chain) < rest))
		chain = et_chain_new_beside(buf->last, rest);
	else
		buf->spare = NULL;
	if (chain == NULL)
		return -ENOMEM;

	if (room > 0)
		et_queue_append_in_room(buf, data, room);
	chain->end = rest;
	et_copy(chain->bytes, (const char *)data + room, rest);
	et_queue_link(buf, chain, chain, rest);
	return 0;
}

int
et_queue_append_overflow(struct evbuffer *buf, const void *data, size_t len)
{
	return buf->last == NULL && buf->spare == NULL ? append_to_empty(buf, data, len)
	                                               : append_in_two_parts(buf, data, len);
}
