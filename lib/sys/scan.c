#include "sys/scan.h"

#include <string.h>

#include "sys/compiler.h"

static const void *
search_anywhere(const unsigned char *text, size_t len, const void *wanted, size_t wanted_len)
{
#ifndef _WIN32
	return memmem(text, len, wanted, wanted_len);
#else
	for (size_t at = 0; at + wanted_len <= len; at++) {
		if (memcmp(text + at, wanted, wanted_len) == 0)
			return text + at;
	}
	return NULL;
#endif
}

#ifdef __SSE2__
#include <emmintrin.h>

enum { BLOCK = 16 };

/* Bit i says whether at[i] is `byte`. */
static inline unsigned
block_matches(const unsigned char *at, unsigned char byte)
{
	__m128i block = _mm_loadu_si128((const __m128i *)at);
	return _mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8((char)byte)));
}
#else
enum { BLOCK = 1 };

static inline unsigned
block_matches(const unsigned char *at, unsigned char byte)
{
	return *at == byte;
}
#endif

enum { STEP = 2 * BLOCK };

/* Tries the places from *at and before `limit` that have the pattern's first and last byte, a block
 * at a time. It leaves *at at the rest: less than a block, or all from where it met too many. */
static inline ET_ALWAYS_INLINE const unsigned char *
by_both_ends(const unsigned char **at, const unsigned char *limit, struct et_pattern *pattern)
{
	enum { BYTES_PER_MISS = 8, FREE_MISSES = 8 };
	size_t len = pattern->len, cost = 0, miss_cost = BYTES_PER_MISS + len / 8;
	unsigned char first = pattern->bytes[0], last = pattern->bytes[len - 1];
	const unsigned char *next = *at;
	for (; limit - next >= STEP; next += STEP) {
		const unsigned char *end = next + len - 1;
		unsigned low = block_matches(next, first) & block_matches(end, last);
		unsigned high =
			block_matches(next + BLOCK, first) & block_matches(end + BLOCK, last);
		if (et_likely((low | high) == 0))
			continue;
		for (unsigned hits = low | high << BLOCK; hits != 0; hits &= hits - 1) {
			const unsigned char *candidate = next + __builtin_ctz(hits);
			if (memcmp(candidate, pattern->bytes, len) == 0)
				return candidate;
			cost += miss_cost;
		}
		if (cost > (size_t)(next - *at) + FREE_MISSES * miss_cost) {
			pattern->often_nearly_matches = true;
			break;
		}
	}
	*at = next;
	return NULL;
}

/* For a text too short for a step. */
static const unsigned char *
one_by_one(const unsigned char *at, const unsigned char *limit, const struct et_pattern *pattern)
{
	size_t last = pattern->len - 1;
	for (; at < limit; at++)
		if (at[0] == pattern->bytes[0] && at[last] == pattern->bytes[last] &&
		    memcmp(at, pattern->bytes, last) == 0)
			return at;
	return NULL;
}

const unsigned char *
et_scan_for_pattern(const unsigned char *text, size_t len, struct et_pattern *pattern)
{
	if (len < pattern->len)
		return NULL;
	const unsigned char *at = text, *limit = text + len - pattern->len + 1, *match = NULL;
	if (!pattern->often_nearly_matches && (match = by_both_ends(&at, limit, pattern)) != NULL)
		return match;
	if (pattern->often_nearly_matches)
		return search_anywhere(at, text + len - at, pattern->bytes, pattern->len);
	if (limit - text < STEP || at == limit)
		return one_by_one(at, limit, pattern);
	at = limit - STEP; /* One more step, overlapping places that are known not to match. */
	return by_both_ends(&at, limit, pattern);
}

const unsigned char *
et_scan_for_cr_or_lf(const unsigned char *text, size_t len)
{
	const unsigned char *at = text, *end = text + len;
	for (; end - at >= BLOCK; at += BLOCK) {
		unsigned hits = block_matches(at, '\r') | block_matches(at, '\n');
		if (hits != 0)
			return at + __builtin_ctz(hits);
	}
	for (; at < end; at++)
		if (*at == '\r' || *at == '\n')
			return at;
	return NULL;
}

const char *
et_scan_string(const char *text, char c)
{
#ifdef __linux__
	return strchrnul(text, c); /* Faster, but not everywhere. */
#else
	return text + strcspn(text, (char[]){ c, '\0' });
#endif
}
