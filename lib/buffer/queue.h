/* A buffer's list of chains: growing it at the end and consuming it from the front. Nothing here
 * looks at locks, freezes or callbacks. */
#ifndef ET_BUFFER_QUEUE_H
#define ET_BUFFER_QUEUE_H

#include <string.h>

#include "buffer/buffer.h"
#include "buffer/chain.h"

/* memcpy, without the call for the few bytes that a field or a token has. */
static inline void
et_copy(void *to, const void *from, size_t len)
{
	char *out = to;
	const char *in = from;
	if (len > 16) {
		memcpy(out, in, len);
	} else if (len >= 8) {
		memcpy(out, in, 8);
		memcpy(out + len - 8, in + len - 8, 8);
	} else if (len >= 4) {
		memcpy(out, in, 4);
		memcpy(out + len - 4, in + len - 4, 4);
	} else if (len > 0) {
		out[0] = in[0];
		out[len / 2] = in[len / 2];
		out[len - 1] = in[len - 1];
	}
}

static inline void
et_queue_drop_spare(struct evbuffer *buf)
{
	if (et_unlikely(buf->spare != NULL))
		et_buffer_drop_spare(buf);
}

/* Appends the chains from `first` to `last`, which hold `len` bytes. */
static inline void
et_queue_link(struct evbuffer *buf, struct et_chain *first, struct et_chain *last, size_t len)
{
	*(buf->last != NULL ? &buf->last->next : &buf->first) = first;
	buf->last = last;
	buf->length += len;
	et_queue_drop_spare(buf);
}

/* The same at the front. */
static inline void
et_queue_link_front(struct evbuffer *buf, struct et_chain *first, struct et_chain *last, size_t len)
{
	last->next = buf->first;
	buf->first = first;
	if (buf->last == NULL)
		buf->last = last;
	buf->length += len;
	buf->scanned.pos = 0;
}

/* Makes sure of a spare chain with room for `size` bytes. 0 or -ENOMEM. */
int et_queue_make_spare(struct evbuffer *buf, size_t size);

struct et_chain *et_queue_make_new_room(struct evbuffer *buf, size_t size);

/* The last chain or else the spare, with `size` bytes of room, where the next bytes appended will
 * go. NULL if memory ran out. */
static inline struct et_chain *
et_queue_make_room(struct evbuffer *buf, size_t size)
{
	size_t room = et_chain_room(buf->last);
	return et_likely(room >= size && room > 0) ? buf->last : et_queue_make_new_room(buf, size);
}

/* Appends the `len` bytes that were written in the room of the last chain or the spare. */
static inline void
et_queue_commit(struct evbuffer *buf, struct et_chain *chain, size_t len)
{
	et_chain_assume_present(chain);
	chain->end += len;
	buf->length += len;
	if (et_unlikely(chain == buf->spare) && len > 0) {
		buf->spare = NULL;
		et_queue_link(buf, chain, chain, 0);
	}
}

/* Appends a copy of `len` bytes, which the last chain has room for. */
static inline void
et_queue_append_in_room(struct evbuffer *buf, const void *data, size_t len)
{
	unsigned char *tail = et_chain_tail(buf->last);
	buf->last->end += len;
	buf->length += len;
	et_copy(tail, data, len);
}

/* Appends a copy of `len` bytes, which the last chain lacks room for. 0 or -ENOMEM. */
int et_queue_append_overflow(struct evbuffer *buf, const void *data, size_t len);

static inline int
et_queue_append(struct evbuffer *buf, const void *data, size_t len)
{
	if (et_unlikely(len > et_chain_room(buf->last)))
		return et_queue_append_overflow(buf, data, len);
	if (len > 0)
		et_queue_append_in_room(buf, data, len);
	return 0;
}

/* Disposes of an unlinked chain: at once, or in the next report if that could call the program. */
static inline void
et_queue_retire(struct evbuffer *buf, struct et_chain *chain)
{
	if (et_likely(et_chain_is_private(chain))) {
		et_chain_free_own(chain);
		return;
	}
	chain->next = buf->retired;
	buf->retired = chain;
	buf->flags |= ET_BUFFER_HAS_RETIRED;
}

/* Takes `len` bytes off the chains that begin at *link, retiring those that it empties. The bytes
 * are copied to `out` unless that is NULL. The buffer's length and last chain are not updated. */
static inline ET_ALWAYS_INLINE void
et_queue_cut(struct evbuffer *buf, struct et_chain **link, unsigned char *out, size_t len)
{
	struct et_chain *chain = *link;
	while (len > 0) {
		size_t held = et_chain_len(chain), part = ET_MIN(len, held);
		if (out != NULL) {
			et_copy(out, et_chain_data(chain), part);
			out += part;
		}
		if (part < held) {
			chain->start += part;
			break;
		}
		struct et_chain *next = chain->next;
		et_queue_retire(buf, chain);
		chain = next;
		len -= part;
	}
	*link = chain;
}

static inline void
et_queue_count_drained(struct evbuffer *buf, size_t len)
{
	buf->length -= len;
	if (et_unlikely(buf->scanned.pos > 0))
		buf->scanned.pos -= ET_MIN(buf->scanned.pos, len);
}

/* Brings the rest of the buffer up to date after `len` bytes left its list. */
static inline void
et_queue_count_unlinked(struct evbuffer *buf, size_t len)
{
	et_queue_count_drained(buf, len);
	if (buf->first == NULL) {
		buf->last = NULL;
		buf->flags &= ~ET_BUFFER_MAY_HAVE_UNLOADED;
		et_queue_drop_spare(buf);
	}
}

/* Whether draining `len` bytes would leave some of the first chain. */
static inline bool
et_queue_first_exceeds(const struct evbuffer *buf, size_t len)
{
	return et_likely(buf->first != NULL && len < et_chain_len(buf->first));
}

/* Drains `len` bytes, which the first chain exceeds. */
static inline void
et_queue_drain_in_first(struct evbuffer *buf, size_t len)
{
	buf->first->start += len;
	et_queue_count_drained(buf, len);
}

/* Drains `len` bytes of those held, through `out` unless that is NULL. */
static inline ET_ALWAYS_INLINE void
et_queue_drain(struct evbuffer *buf, void *out, size_t len)
{
	if (len > 0) {
		et_queue_cut(buf, &buf->first, out, len);
		et_queue_count_unlinked(buf, len);
	}
}

#endif
