#include "sys/alloc.h"

#include <errno.h>
#include <limits.h>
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

void *
et_grow(void *array, int *room, int index, size_t size)
{
	if (index < *room)
		return array;
	if (index > INT_MAX / 2)
		return checked(NULL);

	int new_room = ET_MAX(*room, 8);
	while (new_room <= index)
		new_room *= 2;
	char *grown = et_realloc(array, new_room, size);
	if (grown != NULL) {
		memset(grown + *room * size, 0, (new_room - *room) * size);
		*room = new_room;
	}
	return grown;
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
