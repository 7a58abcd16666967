/* Replacing the allocator. */
#include <event2/event.h>

#include "sys/cache.h"

#ifndef DISABLE_MM_REPLACEMENT
void
event_set_mem_functions(void *(*malloc_fn)(size_t size),
                        void *(*realloc_fn)(void *block, size_t size), void (*free_fn)(void *block))
{
	et_cache_empty();
	et_hooks.memory = (struct et_memory_hooks){ malloc_fn, realloc_fn, free_fn };
	et_hooks.caches_off = malloc_fn || realloc_fn || free_fn || et_hooks.debug_mode;
}
#endif
