/* The conversions that protocols use: d i u x X c s and %, with a width, the flags 0 and -, the
 * sizes l, ll and z, and a precision on strings. At the first of any other, libc takes over. */
#include "buffer/format.h"

#include <limits.h>
#include <stdio.h>

#include "buffer/queue.h"
#include "sys/scan.h"
#include "sys/text.h"

struct text {
	char *out;
	size_t size;
	uint64_t len; /* Counts on past `size`. */
};

struct conversion {
	bool left_aligned, zero_padded;
	size_t width;
	int precision; /* Negative for none. */
	enum { SIZE_INT, SIZE_LONG, SIZE_LONG_LONG, SIZE_SIZE_T } size;
};

/* Counts `len` more bytes, and returns their place if they fit. */
static inline char *
claim(struct text *text, size_t len)
{
	text->len += len;
	return et_likely(text->len < text->size) ? text->out + text->len - len : NULL;
}

static inline void
put_char(struct text *text, char c)
{
	if (et_likely(++text->len < text->size))
		text->out[text->len - 1] = c;
}

static inline void
put_bytes(struct text *text, const char *bytes, size_t len)
{
	char *place = claim(text, len);
	if (place != NULL)
		et_copy(place, bytes, len);
}

/* Fills what `len` bytes leave of `width`. */
static inline void
pad(struct text *text, char filler, size_t width, size_t len)
{
	char *place = et_unlikely(width > len) ? claim(text, width - len) : NULL;
	if (place != NULL)
		memset(place, filler, width - len);
}

static inline void
put_string(struct text *text, const struct conversion *how, const char *bytes, size_t len)
{
	pad(text, ' ', how->left_aligned ? 0 : how->width, len);
	put_bytes(text, bytes, len);
	pad(text, ' ', how->left_aligned ? how->width : 0, len);
}

/* `letter` is the conversion's. */
static inline void
put_number(struct text *text, const struct conversion *how, char letter, bool negative,
           uint64_t value)
{
	bool hex = letter == 'x' || letter == 'X';
	size_t digits = hex ? et_hex_digits(value) : et_decimal_digits(value);
	size_t len = digits + negative, width_before = how->left_aligned ? 0 : how->width;

	pad(text, ' ', how->zero_padded ? 0 : width_before, len);
	if (negative)
		put_char(text, '-');
	pad(text, '0', how->zero_padded ? width_before : 0, len);
	char *place = claim(text, digits);
	if (place != NULL && hex)
		et_write_hex(place, value, digits, letter == 'x' ? ET_LOWER_CASE : ET_UPPER_CASE);
	else if (place != NULL)
		et_write_decimal(place, value);
	pad(text, ' ', how->width - width_before, len);
}

/* A negative number comes back as its two's complement. */
static inline uint64_t
next_integer(const struct conversion *how, bool is_signed, va_list *values)
{
	switch (how->size) {
	case SIZE_INT:
		return is_signed ? (uint64_t)va_arg(*values, int) : va_arg(*values, unsigned);
	case SIZE_LONG: /* NOLINT(bugprone-branch-clone): it overlooks the types in va_arg. */
		return is_signed ? (uint64_t)va_arg(*values, long) : va_arg(*values, unsigned long);
	case SIZE_SIZE_T:
		return is_signed ? (uint64_t)va_arg(*values, ssize_t) : va_arg(*values, size_t);
	default:
		return va_arg(*values, unsigned long long);
	}
}

/* An absurd count stops short, at a digit that then looks like an unknown conversion. */
static inline int
parse_count(const char **at)
{
	int count = 0;
	while (**at >= '0' && **at <= '9' && count < INT_MAX / 100)
		count = count * 10 + (*(*at)++ - '0');
	return count;
}

/* Reads what stands between the % and the letter, and returns the letter's place. */
static inline const char *
parse_conversion(const char *at, struct conversion *how, va_list *values)
{
	*how = (struct conversion){ .precision = -1 };
	if (et_unlikely(*at <= '9')) {
		for (; *at == '0' || *at == '-'; at++) {
			how->zero_padded |= *at == '0';
			how->left_aligned |= *at == '-';
		}
		how->width = parse_count(&at);
		if (at[0] == '.' && at[1] == '*' && at[2] == 's') {
			how->precision = va_arg(*values, int);
			at += 2;
		} else if (*at == '.') {
			at++;
			how->precision = parse_count(&at);
		}
	}
	if (*at == 'z') {
		how->size = SIZE_SIZE_T;
		at++;
	} else if (*at == 'l') {
		how->size = at[1] == 'l' ? SIZE_LONG_LONG : SIZE_LONG;
		at += at[1] == 'l' ? 2 : 1;
	}
	return at;
}

/* With a precision, the string need not end in a NUL. */
static inline size_t
length_to_print(const char *string, int precision)
{
	if (precision < 0)
		return strlen(string);
	const char *end = memchr(string, '\0', precision);
	return end != NULL ? (size_t)(end - string) : (size_t)precision;
}

/* False if this one is for libc. */
static inline bool
put_conversion(struct text *text, const struct conversion *how, char letter, va_list *values)
{
	if (letter == 's' && how->size == SIZE_INT) {
		const char *string = va_arg(*values, const char *);
		if (string == NULL)
			return false;
		put_string(text, how, string, length_to_print(string, how->precision));
		return true;
	}
	if (how->precision >= 0)
		return false;

	bool is_signed = letter == 'd' || letter == 'i';
	if (is_signed || letter == 'u' || letter == 'x' || letter == 'X') {
		uint64_t value = next_integer(how, is_signed, values);
		bool negative = is_signed && (int64_t)value < 0;
		put_number(text, how, letter, negative, negative ? -value : value);
		return true;
	}
	if (how->size != SIZE_INT || how->width > 0 || (letter != 'c' && letter != '%'))
		return false;
	put_char(text, (char)(letter == 'c' ? va_arg(*values, int) : '%'));
	return true;
}

/* Copies up to the next % or the end, and returns that place. */
static inline const char *
put_literal(struct text *text, const char *at)
{
	enum { QUICKER_BY_HAND = 8 };
#pragma GCC unroll 8
	for (int i = 0; i < QUICKER_BY_HAND; i++, at++) {
		if (*at == '%' || *at == '\0')
			return at;
		put_char(text, *at);
	}
	const char *end = et_scan_string(at, '%');
	put_bytes(text, at, end - at);
	return end;
}

/* Whether the rest of a format, from this %, surely has no %n, which counts from the start. */
static bool
stands_alone(const char *at)
{
	while (*at != '\0') {
		for (at++; *at == '.' || (*at >= '0' && *at <= '9') || *at == 'l'; at++)
			continue;
		if (*at != 'f' && *at != 'g' && *at != 'e' && *at != 'p' && *at != 's' &&
		    *at != 'd' && *at != 'u')
			return false;
		while (*at != '%' && *at != '\0')
			at++;
	}
	return true;
}

/* False if libc must do the whole format. */
static inline bool
put_rest_by_libc(struct text *text, const char *at, va_list *values)
{
	size_t used = ET_MIN(text->len, text->size);
	int len =
		stands_alone(at) ? vsnprintf(text->out + used, text->size - used, at, *values) : -1;
	text->len += len;
	return len >= 0;
}

/* The length, or -1 to leave the format to libc. */
static inline int
format_by_hand(char *out, size_t size, const char *at, va_list *values)
{
	struct text text = { out, size, 0 };
	while (*(at = put_literal(&text, at)) != '\0') {
		struct conversion how;
		const char *letter = parse_conversion(at + 1, &how, values);
		if (et_unlikely(!put_conversion(&text, &how, *letter, values))) {
			/* A string's conversion may have taken its arguments already. */
			if (*letter == 's' || !put_rest_by_libc(&text, at, values))
				return -1;
			break;
		}
		at = letter + 1;
	}
	if (text.len < size)
		out[text.len] = '\0';
	return text.len <= INT_MAX ? (int)text.len : -1;
}

int
et_format(char *out, size_t size, const char *format, va_list values)
{
	va_list copy;
	va_copy(copy, values);
	int len = format_by_hand(out, size, format, &copy);
	va_end(copy);
	if (et_likely(len >= 0))
		return len;

	va_copy(copy, values);
	len = vsnprintf(out, size, format, copy);
	va_end(copy);
	return len;
}
