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
	if (et_likely(copy != NULL)) {
		copy[text.len] = '\0';
		memcpy(copy, text.data, text.len);
	}
	return copy;
}

/* Takes any block of the library's allocator, or NULL. */
static inline void
et_text_free(char *text)
{
#ifdef HAVE_MALLOC_USABLE_SIZE
	size_t size = (text == NULL || et_hooks.caches_off ? 0 : malloc_usable_size(text)) +
	              ET_TEXT_SLACK;
	if (et_likely(size >= 1U << ET_TEXT_SMALLEST_LOG && size < 2 * (size_t)ET_TEXT_LARGEST)) {
		unsigned log = et_floor_log(size);
		et_cache_give(ET_SHELF_TEXTS + log - ET_TEXT_SMALLEST_LOG, text,
		              ET_TEXT_SHELF_BYTES >> log);
		return;
	}
#endif
	et_free(text);
}

#endif
