/* The short strings of requests and headers, recycled through the thread's cache.
 *
 * Each is an ordinary block that a program may free or replace, so only the allocator knows how
 * large the one that comes back is. */
#ifndef ET_HTTP_TEXT_H
#define ET_HTTP_TEXT_H

#include <string.h>
#ifdef HAVE_MALLOC_USABLE_SIZE
#include <malloc.h>
#endif

#include "sys/cache.h"
#include "wire/span.h"

/* A block is 8 bytes short of a power of two, which is all that glibc's malloc takes for it. */
enum {
	ET_TEXT_SLACK = 8,
	ET_TEXT_SMALLEST_LOG = 5,
	ET_TEXT_LARGEST = (1 << (ET_TEXT_SMALLEST_LOG + ET_SHELF_CHAINS - ET_SHELF_TEXTS - 1)) -
	                  ET_TEXT_SLACK,
	ET_TEXT_SHELF_BYTES = 128 * 1024,
};

static inline unsigned
et_floor_log(size_t small)
{
	return 31 - __builtin_clz((unsigned)small);
}

/* How much a block of libc's allocator holds. 0 for NULL, or where libc does not tell. */
static inline size_t
et_text_room(char *text)
{
#ifdef HAVE_MALLOC_USABLE_SIZE
	return malloc_usable_size(text);
#else
	return 0;
#endif
}

static inline char *
et_text_fill(char *block, struct et_span text)
{
	block[text.len] = '\0';
	return memcpy(block, text.data, text.len);
}

/* A copy with a NUL after it, or NULL. */
static inline char *
et_text_new(struct et_span text)
{
	if (et_unlikely(text.len >= ET_TEXT_LARGEST))
		return et_strmemdup(text.data, text.len);
	unsigned log =
		1 + et_floor_log((text.len + ET_TEXT_SLACK) | 1U << (ET_TEXT_SMALLEST_LOG - 1));
	char *copy = et_cache_take(ET_SHELF_TEXTS + log - ET_TEXT_SMALLEST_LOG,
	                           (1U << log) - ET_TEXT_SLACK);
	return et_likely(copy != NULL) ? et_text_fill(copy, text) : NULL;
}

/* Takes any block of the library's allocator, or NULL. */
static inline void
et_text_free(char *text)
{
	size_t size = (et_hooks.caches_off ? 0 : et_text_room(text)) + ET_TEXT_SLACK;
	if (et_likely(size >= 1U << ET_TEXT_SMALLEST_LOG && size < 2 * (size_t)ET_TEXT_LARGEST)) {
		unsigned log = et_floor_log(size);
		et_cache_give(ET_SHELF_TEXTS + log - ET_TEXT_SMALLEST_LOG, text,
		              ET_TEXT_SHELF_BYTES >> log);
		return;
	}
	et_free(text);
}

#endif
