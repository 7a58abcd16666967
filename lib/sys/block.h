/* Tests of sixteen bytes at once. Each gives a mask whose bit i is for at[i]. */
#ifndef ET_SYS_BLOCK_H
#define ET_SYS_BLOCK_H

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "sys/compiler.h"

enum { ET_BLOCK = 16 };

typedef unsigned char et_block __attribute__((vector_size(ET_BLOCK)));

/* Each byte of `answers` is 0 or 255. It is not passed by value, as some ABIs have no vectors. */
static inline unsigned
et_block_mask(const et_block *answers)
{
#ifdef __SSE2__
	return _mm_movemask_epi8((__m128i)*answers);
#else
	const uint64_t gather = UINT64_MAX / 255; /* Multiplying sums the bytes in the top one. */
	et_block bits =
		*answers & (et_block){ 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
	uint64_t halves[2];
	memcpy(halves, &bits, sizeof halves);
	return halves[0] * gather >> 56 | halves[1] * gather >> 56 << 8;
#endif
}

static inline unsigned
et_block_equal(const void *at, unsigned char byte)
{
	et_block block;
	memcpy(&block, at, sizeof block);
	block = (et_block)(block == byte);
	return et_block_mask(&block);
}

/* From `low` to `high`, both included. */
static inline unsigned
et_block_within(const void *at, unsigned char low, unsigned char high)
{
	et_block block;
	memcpy(&block, at, sizeof block);
	block = (et_block)(block - low <= (unsigned char)(high - low));
	return et_block_mask(&block);
}

#endif
