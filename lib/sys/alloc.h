/* Memory from the program's allocator, or libc's. Failure gives NULL with errno ENOMEM. */
#ifndef ET_SYS_ALLOC_H
#define ET_SYS_ALLOC_H

#include <stdlib.h>

#include "sys/hooks.h"

void *et_malloc_hooked(size_t size);

static inline void *
et_malloc(size_t size)
{
	return et_unlikely(et_hooks.memory.malloc) ? et_malloc_hooked(size) : malloc(size);
}

static inline void
et_free(void *block)
{
	if (et_likely(et_hooks.memory.free == NULL))
		free(block);
	else if (block != NULL)
		et_hooks.memory.free(block);
}

void *et_calloc(size_t count, size_t size);

/* Resizes `block`, which may be NULL, to `count` items. On failure it is left as it was. */
void *et_realloc(void *block, size_t count, size_t size);

/* Makes `array`, of *room items, long enough to hold `index`; new items are zero. Returns where it
 * is now, or NULL with nothing changed. */
void *et_grow(void *array, int *room, int index, size_t size);

char *et_strdup(const char *text);

/* A copy of exactly `len` bytes with a NUL after them. */
char *et_strmemdup(const char *bytes, size_t len);

#endif
