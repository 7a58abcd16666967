#include <string.h>

#include "sys/entropy.h"
#include "sys/fork.h"

void
et_random_draw(struct et_random_pool *pool, void *out, size_t len)
{
	if (pool->left < len || pool->fork_depth != et_fork_depth) {
		if (!et_watch_forks() || len > sizeof pool->bytes) {
			et_random_bytes(out, len);
			return;
		}
		et_random_bytes(pool->bytes, sizeof pool->bytes);
		pool->left = sizeof pool->bytes;
		pool->fork_depth = et_fork_depth;
	}
	pool->left -= len;
	memcpy(out, pool->bytes + pool->left, len);
}
