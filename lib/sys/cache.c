#include "sys/cache.h"

#include "sys/assert.h"
#include "sys/env.h"
#include "sys/once.h"

/* Without a loop, this many allocations that a larger cache would have saved stand in for the time
 * between sweeps. Sizes that are no longer used would otherwise fill the allowance for good. */
enum { MISSES_TO_AGE = 256 };

_Thread_local struct et_cache et_cache;
atomic_uint et_caches_overflowed;

static struct et_once set_up_once = ET_ONCE_INIT;
static struct et_exit_hook thread_exit;
static atomic_bool usable;

#ifdef _WIN32
struct et_cache *
et_cache_of_thread(void)
{
	return &et_cache;
}
#endif

static void
set_state(struct et_cache *cache, enum et_cache_state state)
{
	if (cache->state == ET_CACHE_OVERFLOWED)
		et_caches_overflowed--;
	if (state == ET_CACHE_OVERFLOWED)
		et_caches_overflowed++;
	cache->state = state;
	cache->mark = cache->limit = state == ET_CACHE_CLOSED ? 0 : ET_CACHE_ALLOWANCE;
	cache->demand = cache->limit;
	cache->refused = 0;
}

/* It was cached before any memory hook was set. */
static void
free_kept(unsigned list, void *block)
{
	if (list == ET_FREE_LIST_WHOLE_HEADERS) {
		struct et_free_holder *holder = block;
		free(holder->held[0]);
		free(holder->held[1]);
	}
	free(block);
}

/* Frees the stale blocks, and makes the fresh ones stale. */
static void
age(struct et_cache *cache)
{
	for (unsigned list = 0; list < ET_FREE_LIST_COUNT; list++) {
		while (cache->stale[list] != NULL) {
			struct et_free_block *block = cache->stale[list];
			cache->stale[list] = block->next;
			free_kept(list, block);
		}
		cache->stale[list] = cache->fresh[list];
		cache->fresh[list] = NULL;
	}
	et_assert(cache->held_stale <= cache->held && cache->mark <= cache->limit);
	cache->held -= cache->held_stale;
	cache->held_stale = cache->held;
}

void
et_cache_empty(void)
{
	struct et_cache *cache = et_cache_of_thread();
	age(cache);
	age(cache);
	if (cache->state == ET_CACHE_OVERFLOWED)
		set_state(cache, ET_CACHE_SMALL);
}

void
et_cache_grow(void)
{
	et_cache.limit = et_cache.demand;
}

void
et_cache_sweep(void)
{
	struct et_cache *cache = et_cache_of_thread();
	age(cache);
	/* A busy cache may happen to be empty now. The lowered mark shows whether it fills again.
	 */
	if (!cache->passed_mark && cache->held <= ET_CACHE_ALLOWANCE)
		set_state(cache, ET_CACHE_SMALL);
	cache->mark = ET_CACHE_ALLOWANCE;
	cache->passed_mark = false;
}

static void
close_cache(void *unused)
{
	set_state(&et_cache, ET_CACHE_CLOSED);
	et_cache_empty();
}

static void
set_up(void)
{
	usable =
		!et_env_switch("EVENTAIL_NO_CACHE") && et_exit_hook_init(&thread_exit, close_cache);
}

/* Once the code is unloaded, no exiting thread may be sent into it. A DLL is never unloaded, and
 * its thread-locals are gone by the time that its destructors run. */
#ifndef _WIN32
__attribute__((destructor)) static void
tear_down(void)
{
	close_cache(NULL);
	if (atomic_exchange(&usable, false))
		et_exit_hook_destroy(&thread_exit);
}
#endif

bool
et_caches_allowed(void)
{
	if (et_hooks.caches_off)
		return false;
	et_once(&set_up_once, set_up);
	return usable;
}

static void
open_cache(struct et_cache *cache)
{
	bool opened = et_caches_allowed() && et_exit_hook_arm(&thread_exit);
	set_state(cache, opened ? ET_CACHE_SMALL : ET_CACHE_CLOSED);
}

/* For an allocation that follows refusals. */
static void
note_miss(struct et_cache *cache, size_t cost)
{
	size_t needed_again = ET_MIN(cost, cache->refused);
	cache->refused -= needed_again;
	cache->demand = ET_MIN(cache->demand + needed_again, (size_t)ET_CACHE_MOST);
	if (cache->limit == ET_CACHE_ALLOWANCE && ++cache->misses % MISSES_TO_AGE == 0)
		age(cache);
}

void *
et_cache_reuse_slowly(unsigned list, size_t size)
{
	struct et_cache *cache = et_cache_of_thread();
	struct et_free_block *block = cache->stale[list];
	size_t cost = size + ET_CACHE_OVERHEAD;
	if (block != NULL && !et_hooks.caches_off) {
		cache->stale[list] = block->next;
		cache->held -= cost;
		cache->held_stale -= cost;
		return block;
	}
	if (cache->refused > 0)
		note_miss(cache, cost);
	return NULL;
}

void *
et_cache_take_slowly(unsigned list, size_t size)
{
	void *block = et_cache_reuse_slowly(list, size);
	return block != NULL ? block : et_malloc(size);
}

/* For a block that would take the cache past its mark. False if it is not kept. */
static bool
overflow(struct et_cache *cache, unsigned list, void *block, size_t size)
{
	if (cache->state == ET_CACHE_SMALL)
		set_state(cache, ET_CACHE_OVERFLOWED);
	cache->passed_mark = true;
	cache->mark = cache->limit;
	if (et_cache_push(cache, list, block, size))
		return true;
	cache->refused = ET_MIN(cache->refused + size + ET_CACHE_OVERHEAD, (size_t)ET_CACHE_MOST);
	return false;
}

bool
et_cache_keep_slowly(unsigned list, void *block, size_t size)
{
	if (et_hooks.caches_off)
		return false;
	struct et_cache *cache = et_cache_of_thread();
	if (cache->state != ET_CACHE_UNUSED)
		return cache->state != ET_CACHE_CLOSED && overflow(cache, list, block, size);
	open_cache(cache);
	return false;
}

void
et_cache_give_slowly(unsigned list, void *block, size_t size)
{
	if (!et_cache_keep_slowly(list, block, size))
		et_free(block);
}
