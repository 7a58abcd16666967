/* Per-thread shelves of freed blocks, for the busiest allocations.
 *
 * Every block is an ordinary et_malloc block, so it may be taken on one thread and given back or
 * et_free'd on another. A shelf holds blocks of one size, which its user keeps constant. */
#ifndef ET_SYS_CACHE_H
#define ET_SYS_CACHE_H

#include "sys/alloc.h"

enum {
	ET_SHELF_EVENTS,
	ET_SHELF_REQUESTS,
	ET_SHELF_HEADERS,
	ET_SHELF_TEXTS, /* The first of four sizes of string. */
	ET_SHELF_CHAINS = ET_SHELF_TEXTS +
	                  4, /* The first of those that lib/buffer shares out among its sizes. */
	ET_SHELF_COUNT = 20,
};

struct et_shelved {
	struct et_shelved *next;
};

struct et_cache {
	struct et_shelved *top[ET_SHELF_COUNT];
	uint16_t depth[ET_SHELF_COUNT];
	enum { ET_CACHE_UNUSED, ET_CACHE_OPEN, ET_CACHE_CLOSED } state;
};

/* Only glibc keeps static thread-local room for libraries that are loaded with dlopen. */
#ifdef __GLIBC__
#define ET_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define ET_THREAD_LOCAL _Thread_local
#endif

ET_PRIVATE_EXPORT extern ET_THREAD_LOCAL struct et_cache et_cache;

/* Starts this thread's cache if it never had one, and frees `block`. */
ET_PRIVATE_EXPORT void et_cache_open_and_free(void *block);

/* Frees all that the calling thread has shelved. */
void et_cache_empty(void);

static inline void *
et_cache_take(unsigned shelf, size_t size)
{
	struct et_shelved *block = et_cache.top[shelf];
	if (et_unlikely(block == NULL || et_hooks.caches_off))
		return et_malloc(size);
	et_cache.top[shelf] = block->next;
	et_cache.depth[shelf]--;
	return block;
}

/* Shelves `block`, or frees it if `max_depth` are there already. */
static inline void
et_cache_give(unsigned shelf, void *block, unsigned max_depth)
{
	if (et_unlikely(et_cache.state != ET_CACHE_OPEN || et_hooks.caches_off ||
	                et_cache.depth[shelf] >= max_depth)) {
		et_cache_open_and_free(block);
		return;
	}
	struct et_shelved *shelved = block;
	shelved->next = et_cache.top[shelf];
	et_cache.top[shelf] = shelved;
	et_cache.depth[shelf]++;
}

#endif
