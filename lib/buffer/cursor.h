/* Walking a buffer's bytes, and the public form of a place in them. */
#ifndef ET_BUFFER_CURSOR_H
#define ET_BUFFER_CURSOR_H

#include "buffer/queue.h"
#include "buffer/segment.h"
#include "buffer/window.h"

#define ET_NO_POSITION ((struct evbuffer_ptr){ .pos = -1 })

static inline struct et_cursor
et_cursor_at_chain(struct et_chain *chain, size_t pos)
{
	return (struct et_cursor){ chain, chain != NULL ? chain->start : 0, pos };
}

/* The next three are for a cursor that is not at the end. This one needs a loaded chain. */
static inline unsigned char *
et_cursor_data(const struct et_cursor *at)
{
	et_chain_assume_present(at->chain);
	return at->chain->bytes + at->index;
}

/* How many bytes lie together from here. */
static inline size_t
et_cursor_run(const struct et_cursor *at)
{
	et_chain_assume_present(at->chain);
	return at->chain->end - at->index;
}

/* The bytes from here, in memory or in a file's window, and how many. NULL if they cannot be read.
 */
static inline const unsigned char *
et_cursor_view(const struct et_cursor *at, size_t *run)
{
	*run = et_cursor_run(at);
	if (!et_chain_is_unloaded(at->chain))
		return et_cursor_data(at);
	size_t in_window = 0; /* Apart, so that the caller's count can stay in a register. */
	const unsigned char *view = et_window_view(at->chain, at->index, &in_window);
	*run = in_window;
	return view;
}

/* Moves on by `len` bytes, which must be there. */
static inline void
et_cursor_advance(struct et_cursor *at, size_t len)
{
	at->pos += len;
	while (at->chain != NULL && len >= et_cursor_run(at)) {
		len -= et_cursor_run(at);
		*at = et_cursor_at_chain(at->chain->next, at->pos);
	}
	at->index += len;
}

/* Moves past the `run` bytes that et_cursor_view gave. */
static inline void
et_cursor_pass_view(struct et_cursor *at, size_t run)
{
	if (et_likely(run == et_cursor_run(at)))
		*at = et_cursor_at_chain(at->chain->next, at->pos + run);
	else
		*at = (struct et_cursor){ at->chain, at->index + run, at->pos + run };
}

/* Copies `len` bytes, which must be there. 0, or -errno if a file cannot be read. */
static inline int
et_cursor_copy(struct et_cursor from, void *out, size_t len)
{
	for (unsigned char *next = out; len > 0;) {
		size_t part = ET_MIN(len, et_cursor_run(&from));
		int err;
		if (!et_chain_is_unloaded(from.chain))
			et_copy(next, et_cursor_data(&from), part);
		else if ((err = et_window_copy(from.chain, from.index, next, part)) != 0)
			return err;
		next += part;
		len -= part;
		if (len > 0)
			from = et_cursor_at_chain(from.chain->next, 0);
	}
	return 0;
}

/* NULL stands for the front. False if `ptr` is no position in the buffer. */
static inline bool
et_cursor_from_ptr(struct et_cursor *at, const struct evbuffer *buf, const struct evbuffer_ptr *ptr)
{
	*at = et_cursor_at_chain(buf->first, 0);
	if (ptr == NULL)
		return true;
	if ((size_t)ptr->pos > buf->length)
		return false;

	struct et_chain *chain = ptr->internal_.chain;
	if (chain != NULL)
		*at = (struct et_cursor){ chain, chain->start + ptr->internal_.pos_in_chain,
			                  ptr->pos };
	else if ((size_t)ptr->pos == buf->length)
		*at = et_cursor_at_chain(NULL, ptr->pos);
	else
		et_cursor_advance(at, ptr->pos); /* It was the end, before an append. */
	return true;
}

static inline struct evbuffer_ptr
et_cursor_to_ptr(struct et_cursor at)
{
	if (at.chain != NULL)
		at.chain->shown = true;
	size_t pos_in_chain = at.chain != NULL ? at.index - at.chain->start : 0;
	return (struct evbuffer_ptr){ (ev_ssize_t)at.pos, { at.chain, pos_in_chain } };
}

#endif
