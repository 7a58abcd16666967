/* File data in buffers. What is meant for sendfile stays unloaded unless a call reads it. */
#ifndef ET_BUFFER_SEGMENT_H
#define ET_BUFFER_SEGMENT_H

#include "buffer/buffer.h"
#include "buffer/chain.h"

static inline bool
et_chain_is_unloaded(const struct et_chain *chain)
{
	return et_unlikely(chain->bytes == NULL);
}

/* Another chain over the first `len` bytes of an unloaded one. NULL if memory ran out. */
struct et_chain *et_segment_chain_prefix(struct et_chain *chain, size_t len);

/* Returns the descriptor under a FILE chain, and gives the offset in it of the first byte. */
int et_segment_chain_locate(struct et_chain *chain, off_t *offset);

int et_segment_load_chains(struct evbuffer *buf, size_t len);

/* Makes the first `len` bytes readable, or all if there are fewer. 0 or -errno. */
static inline int
et_buffer_load(struct evbuffer *buf, size_t len)
{
	bool needed = et_buffer_is(buf, ET_BUFFER_MAY_HAVE_UNLOADED);
	return et_unlikely(needed) ? et_segment_load_chains(buf, len) : 0;
}

#endif
