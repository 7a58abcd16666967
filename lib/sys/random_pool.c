#include <string.h>

#include "sys/entropy.h"
#include "sys/fork.h"

/* Many pools serve only a few draws, and Linux makes this much for the price of one byte. */
enum { FIRST_FILL = 32 };

void
et_random_draw(struct et_random_pool *pool, void *out, size_t len)
{
	if (pool->left < len || pool->fork_depth != et_fork_depth) {
		if (!et_watch_forks() || len > sizeof pool->bytes) {
			et_random_bytes(out, len);
			return;
		}
		pool->left = pool->was_filled || len > FIRST_FILL ? sizeof pool->bytes : FIRST_FILL;
		et_random_bytes(pool->bytes, pool->left);
		pool->was_filled = true;
		pool->fork_depth = et_fork_depth;
	}
	pool->left -= len;
	memcpy(out, pool->bytes + pool->left, len);
}
