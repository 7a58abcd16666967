#include "sys/alloc.h"

#include <errno.h>
#include <string.h>

/* A program's allocator need not set errno. */
static void *
checked(void *block)
{
	if (block == NULL)
		errno = ENOMEM;
	return block;
}

void *
et_malloc_hooked(size_t size)
{
	return checked(et_hooks.memory.malloc(size));
}

void *
et_calloc(size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		return checked(NULL);
	if (et_hooks.memory.malloc == NULL)
		return calloc(count, size);

	void *block = et_malloc_hooked(total);
	return block ? memset(block, 0, total) : NULL;
}

void *
et_realloc(void *block, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		return checked(NULL);
	total = ET_MAX(total, 1); /* Size 0 could free the block and look like a failure. */
	if (et_hooks.memory.realloc == NULL)
		return realloc(block, total);
	return checked(et_hooks.memory.realloc(block, total));
}

char *
et_strdup(const char *text)
{
	return et_strmemdup(text, strlen(text));
}

char *
et_strmemdup(const char *bytes, size_t len)
{
	char *copy = len < SIZE_MAX ? et_malloc(len + 1) : checked(NULL);
	if (copy == NULL)
		return NULL;
	if (len > 0)
		memcpy(copy, bytes, len);
	copy[len] = '\0';
	return copy;
}
