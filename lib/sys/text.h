/* Writing and comparing ASCII text, in the same way in every locale. Each writer returns the end of
 * what it wrote, and adds no NUL. These are inline for evbuffer_add_printf and HTTP's heads. */
#ifndef ET_SYS_TEXT_H
#define ET_SYS_TEXT_H

#include <string.h>

#include "sys/compiler.h"

enum { ET_MAX_DIGITS = 20 }; /* Of a 64-bit number, in either base. */

static inline char
et_to_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* mempcpy, which not every system has. */
static inline void *
et_write_bytes(void *out, const void *data, size_t len)
{
	return (char *)memcpy(out, data, len) + len;
}

static inline char *
et_write_text(char *out, const char *text)
{
	return et_write_bytes(out, text, strlen(text));
}

static inline int
et_significant_bits(uint64_t value)
{
	return 64 - __builtin_clzll(value | 1);
}

static inline size_t
et_decimal_digits(uint64_t value)
{
	static const uint64_t powers[] = { 0,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
		                           1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
		                           1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	int at_least = et_significant_bits(value) * 1233 >> 12; /* 1233 / 4096 is log10(2). */
	return at_least + (value >= powers[at_least]);
}

static inline size_t
et_hex_digits(uint64_t value)
{
	return (size_t)(et_significant_bits(value) + 3) / 4;
}

static inline char *
et_write_decimal(char *out, uint64_t value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	size_t digits = et_decimal_digits(value), left = digits;
	for (; left >= 2; left -= 2, value /= 100)
		memcpy(out + left - 2, &pairs[value % 100 * 2], 2);
	if (left > 0)
		*out = (char)('0' + value);
	return out + digits;
}

enum et_letter_case { ET_LOWER_CASE, ET_UPPER_CASE };

/* The lowest `digits` digits of `value`, with zeros in front if it has fewer. */
static inline char *
et_write_hex(char *out, uint64_t value, size_t digits, enum et_letter_case letters)
{
	const char *alphabet = letters == ET_UPPER_CASE ? "0123456789ABCDEF" : "0123456789abcdef";
	for (size_t left = digits; left > 0; value >>= 4)
		out[--left] = alphabet[value & 15];
	return out + digits;
}

#endif
