/* File data in buffers.
 *
 * A small range is read into memory when it is added. A large one, and any that is meant for
 * sendfile, stays in the file: its chain is "unloaded", and has no `bytes`. The library sends it by
 * sendfile or reads a window at a time, so a file that shrinks gives EIO. Reading a mapping would
 * raise SIGBUS, so only the program is shown one, when it asks for the bytes' address. */
#ifndef ET_BUFFER_SEGMENT_H
#define ET_BUFFER_SEGMENT_H

#include "buffer/buffer.h"
#include "buffer/chain.h"

enum {
	ET_FILE_WORTH_SENDING = 32 * 1024, /* Below this, a copy costs less than sendfile. */
	ET_FILE_LARGE =
		128 * 1024, /* Below this, it costs less than a mapping or a turn of the loop. */
};

static inline bool
et_chain_is_unloaded(const struct et_chain *chain)
{
	return et_unlikely(chain->bytes == NULL);
}

/* The rest are for unloaded chains. */

/* Another chain for sendfile, over the first `len` bytes. NULL if memory ran out. */
struct et_chain *et_segment_chain_prefix(struct et_chain *chain, size_t len);

/* Returns the descriptor to read, and gives the offset in it of the chain's byte `index`. */
int et_segment_chain_locate(const struct et_chain *chain, size_t index, int64_t *offset);

bool et_segment_chain_allows_sendfile(const struct et_chain *chain);

/* An address of the contents for the program, never for the library. NULL with errno on failure. */
unsigned char *et_segment_chain_expose(struct et_chain *chain);

#endif
