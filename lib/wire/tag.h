/* The tags and numbers of evtag; docs/rpc.md gives the format.
 *
 * Writers return the end of what they wrote. Readers return how many bytes they read, or 0 if
 * the value is cut short or too large. */
#ifndef ET_WIRE_TAG_H
#define ET_WIRE_TAG_H

#include <stdint.h>

#include "wire/span.h"

/* The most bytes that each can take. */
enum { ET_TAG_MAX = 5, ET_NUMBER32_MAX = 5, ET_NUMBER64_MAX = 9 };

static inline char *
et_tag_write(char *out, uint32_t tag)
{
	for (; tag >= 0x80; tag >>= 7)
		*out++ = (char)(tag | 0x80);
	*out++ = (char)tag;
	return out;
}

static inline size_t
et_tag_read(struct et_span in, uint32_t *tag)
{
	uint64_t value = 0;
	for (size_t i = 0; i < in.len && i < ET_TAG_MAX; i++) {
		value |= (uint64_t)(in.data[i] & 0x7f) << 7 * i;
		if (!(in.data[i] & 0x80)) {
			*tag = (uint32_t)value;
			return value <= UINT32_MAX ? i + 1 : 0;
		}
	}
	return 0;
}

static inline unsigned
et_swap_nibbles(unsigned char byte)
{
	return (byte << 4 | byte >> 4) & 0xff;
}

static inline char *
et_number_write(char *out, uint64_t number)
{
	unsigned further_nibbles = (63 - __builtin_clzll(number | 1)) / 4;
	*out++ = (char)(further_nibbles << 4 | (number & 15));
	for (number >>= 4; number != 0; number >>= 8)
		*out++ = (char)et_swap_nibbles((unsigned char)number);
	return out;
}

/* Reads a number that is written in at most `bits` bits. */
static inline size_t
et_number_read(struct et_span in, unsigned bits, uint64_t *number)
{
	if (in.len == 0)
		return 0;
	unsigned nibbles = ((unsigned char)in.data[0] >> 4) + 1;
	size_t size = nibbles / 2 + 1;
	if (nibbles * 4 > bits || size > in.len)
		return 0;
	uint64_t upper = 0;
	for (size_t i = size - 1; i > 0; i--)
		upper = upper << 8 | et_swap_nibbles(in.data[i]);
	*number = (upper << 4 | (in.data[0] & 15)) & UINT64_MAX >> (64 - nibbles * 4);
	return size;
}

#endif
