/* Per-thread free lists for the busiest allocations.
 *
 * Every block is an ordinary et_malloc block, so it may be taken on one thread and given back or
 * et_free'd on another. A free list holds blocks of one size, which its user keeps constant.
 *
 * A thread keeps ET_CACHE_ALLOWANCE bytes at most, unless it runs a loop that sweeps its cache:
 *
 *   UNUSED --first give--> SMALL --a give passes the allowance--> OVERFLOWED
 *                          SMALL <--a sweep finds it small again-- OVERFLOWED
 *
 * While it is OVERFLOWED, a thread that allocates again what it had to free has shown demand, and
 * its loop raises the limit by that much. A single burst therefore raises nothing. Each sweep frees
 * the blocks that have lain unused since the one before. */
#ifndef ET_SYS_CACHE_H
#define ET_SYS_CACHE_H

#include <stdatomic.h>

#include "sys/alloc.h"

enum {
	ET_FREE_LIST_EVENTS,
	ET_FREE_LIST_REQUESTS,
	ET_FREE_LIST_HEADERS,
	ET_FREE_LIST_WHOLE_HEADERS, /* Each is an et_free_holder. */
	ET_FREE_LIST_CHAINS,        /* The first of lib/buffer's, which has one for each size. */
	ET_FREE_LIST_COUNT = 19,
};

enum {
	ET_CACHE_ALLOWANCE = 832 * 1024,
	ET_CACHE_MOST = 64 * 1024 * 1024,
	ET_CACHE_OVERHEAD = 16, /* What malloc adds to a block. */
};

enum et_cache_state { ET_CACHE_UNUSED, ET_CACHE_SMALL, ET_CACHE_OVERFLOWED, ET_CACHE_CLOSED };

struct __attribute__((may_alias)) et_free_block {
	struct et_free_block *next;
};

/* A block that keeps two others, which are freed with it. Its size counts theirs. */
struct __attribute__((may_alias)) et_free_holder {
	struct et_free_block block;
	uint16_t sizes[2];
	void *held[2];
};

/* Amounts are in bytes, overhead included. */
struct et_cache {
	size_t held;
	size_t mark; /* A give past this takes the slow path. Never above the limit. */
	struct et_free_block *fresh[ET_FREE_LIST_COUNT]; /* Given since the last sweep. */
	struct et_free_block *stale[ET_FREE_LIST_COUNT]; /* The next sweep frees these. */
	size_t held_stale;
	size_t limit;
	size_t refused; /* Freed for lack of room, and not allocated again yet. */
	size_t demand;  /* The limit that would have saved those that were. */
	unsigned misses;
	bool passed_mark; /* Since the last sweep. */
	enum et_cache_state state;
};

/* How many threads' caches are OVERFLOWED. While none is, a loop need not look for its own. */
ET_PRIVATE_EXPORT extern atomic_uint et_caches_overflowed;

/* Whether freed blocks may be kept at all, here or elsewhere. */
bool et_caches_allowed(void);

/* These act on the calling thread's cache. */

ET_PRIVATE_EXPORT void *et_cache_reuse_slowly(unsigned list, size_t size);
ET_PRIVATE_EXPORT bool et_cache_keep_slowly(unsigned list, void *block, size_t size);
ET_PRIVATE_EXPORT void *et_cache_take_slowly(unsigned list, size_t size);
ET_PRIVATE_EXPORT void et_cache_give_slowly(unsigned list, void *block, size_t size);

/* Raises the limit to the demand. The caller must sweep for as long as the cache is OVERFLOWED. */
void et_cache_grow(void);
void et_cache_sweep(void);

/* Frees all that it holds. */
void et_cache_empty(void);

#ifdef _WIN32
/* One DLL cannot reach another's thread-local. */
extern _Thread_local struct et_cache et_cache;
ET_PRIVATE_EXPORT struct et_cache *et_cache_of_thread(void);
#else
ET_PRIVATE_EXPORT extern _Thread_local struct et_cache et_cache;

/* In a shared library the address of a thread-local costs a call, which the compiler would repeat
 * for each use. The initial-exec model has no call, but can make dlopen fail. */
static inline struct et_cache *
et_cache_of_thread(void)
{
	struct et_cache *cache = &et_cache;
	__asm__("" : "+r"(cache));
	return cache;
}
#endif

/* NULL if there is no fresh block. */
static inline void *
et_cache_pop(struct et_cache *cache, unsigned list, size_t size)
{
	struct et_free_block *block = cache->fresh[list];
	if (et_unlikely(block == NULL || et_hooks.caches_off))
		return NULL;
	cache->fresh[list] = block->next;
	cache->held -= size + ET_CACHE_OVERHEAD;
	return block;
}

/* A block that was kept, or else NULL. */
static inline void *
et_cache_reuse(unsigned list, size_t size)
{
	void *block = et_cache_pop(et_cache_of_thread(), list, size);
	return et_likely(block != NULL) ? block : et_cache_reuse_slowly(list, size);
}

/* A block that was kept, or else a new one. */
static inline void *
et_cache_take(unsigned list, size_t size)
{
	void *block = et_cache_pop(et_cache_of_thread(), list, size);
	return et_likely(block != NULL) ? block : et_cache_take_slowly(list, size);
}

/* False if that would take the cache past its mark. */
static inline bool
et_cache_push(struct et_cache *cache, unsigned list, struct et_free_block *block, size_t size)
{
	size_t held = cache->held + size + ET_CACHE_OVERHEAD;
	if (et_unlikely(held > cache->mark))
		return false;
	block->next = cache->fresh[list];
	cache->fresh[list] = block;
	cache->held = held;
	return true;
}

/* False if the block stays the caller's. */
static inline bool
et_cache_keep(struct et_cache *cache, unsigned list, void *block, size_t size)
{
	return (!et_hooks.caches_off && et_cache_push(cache, list, block, size)) ||
	       et_cache_keep_slowly(list, block, size);
}

/* Keeps or frees a block of the size that it was taken with. */
static inline void
et_cache_give(unsigned list, void *block, size_t size)
{
	if (et_unlikely(et_hooks.caches_off) ||
	    !et_cache_push(et_cache_of_thread(), list, block, size))
		et_cache_give_slowly(list, block, size);
}

#endif
