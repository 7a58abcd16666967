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

struct __attribute__((may_alias)) et_shelved {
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

static inline bool
et_cache_has_block(unsigned shelf)
{
	return et_likely(et_cache.top[shelf] != NULL && !et_hooks.caches_off);
}

static inline void *
et_cache_take(unsigned shelf, size_t size)
{
	if (!et_cache_has_block(shelf))
		return et_malloc(size);
	struct et_shelved *block = et_cache.top[shelf];
	et_cache.top[shelf] = block->next;
	et_cache.depth[shelf]--;
	return block;
}

static inline bool
et_cache_has_room(unsigned shelf, unsigned max_depth)
{
	return et_likely(et_cache.state == ET_CACHE_OPEN && !et_hooks.caches_off &&
	                 et_cache.depth[shelf] < max_depth);
}

/* For a shelf that has room. */
static inline void
et_cache_shelve(unsigned shelf, struct et_shelved *block)
{
	block->next = et_cache.top[shelf];
	et_cache.top[shelf] = block;
	et_cache.depth[shelf]++;
}

/* Shelves `block`, or frees it if `max_depth` are there already. */
static inline void
et_cache_give(unsigned shelf, void *block, unsigned max_depth)
{
	if (et_cache_has_room(shelf, max_depth))
		et_cache_shelve(shelf, block);
	else
		et_cache_open_and_free(block);
}

#endif
