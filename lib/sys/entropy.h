/* Unpredictable bytes from the kernel. If it has none to give, that is fatal. */
#ifndef ET_SYS_ENTROPY_H
#define ET_SYS_ENTROPY_H

#include <stdbool.h>
#include <stddef.h>

void et_random_bytes(void *out, size_t len);

/* Spreads one system call over many small draws. All zeros is an empty pool; its owner locks it. */
struct et_random_pool {
	unsigned fork_depth; /* Of the process that filled it. */
	unsigned left;
	bool was_filled;
	unsigned char bytes[512];
};

/* The child of a fork never draws the bytes that its parent will. */
void et_random_draw(struct et_random_pool *pool, void *out, size_t len);

#endif
