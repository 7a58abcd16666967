/* Reading the bytes of an unloaded chain. It keeps the last window that was read, so that a run of
 * small reads or line searches makes few system calls. */
#ifndef ET_BUFFER_WINDOW_H
#define ET_BUFFER_WINDOW_H

#include "buffer/chain.h"

/* The chain's byte `index`, with *run set to how many lie together from there. They are good until
 * the next call here. NULL with errno on failure. */
const unsigned char *et_window_view(struct et_chain *chain, size_t index, size_t *run);

/* Copies `len` bytes from the chain's byte `index` on. 0 or -errno. */
int et_window_copy(struct et_chain *chain, size_t index, void *out, size_t len);

#endif
