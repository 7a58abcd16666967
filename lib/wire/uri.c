#include "wire/uri.h"

#include <stdint.h>
#include <string.h>

#include "sys/text.h"
#include "wire/address.h"

/* Where a byte may stand unescaped. */
enum byte_class {
	UNRESERVED = 1 << 0,
	IN_SCHEME = 1 << 1,
	IN_NAME = 1 << 2,
	IN_USERINFO = 1 << 3,
	IN_PATH = 1 << 4,
	IN_QUERY = 1 << 5, /* And in a fragment. */
	HEX = 1 << 6,
	IN_IPV6 = 1 << 7,
};

#define IS_DIGIT(c) ((c) >= '0' && (c) <= '9')
#define IS_LETTER(c) (((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z')
#define IS_HEX(c) (IS_DIGIT(c) || (IS_LETTER(c) && ((c) | 0x20) <= 'f'))
#define IS_IPV6(c) (IS_HEX(c) || (c) == ':' || (c) == '.')
#define IS_WORD(c) (IS_DIGIT(c) || IS_LETTER(c) || (c) == '-' || (c) == '.')
#define IS_SCHEME(c) (IS_WORD(c) || (c) == '+')
#define IS_UNRESERVED(c) (IS_WORD(c) || (c) == '_' || (c) == '~')
#define IS_SUB_DELIM(c)                                                                            \
	((c) == '!' || (c) == '$' || ((c) >= '&' && (c) <= ',') || (c) == ';' || (c) == '=')
#define IS_NAME(c) (IS_UNRESERVED(c) || IS_SUB_DELIM(c))
#define IS_USERINFO(c) (IS_NAME(c) || (c) == ':')
#define IS_PATH(c) (IS_USERINFO(c) || (c) == '@' || (c) == '/')
#define IS_QUERY(c) (IS_PATH(c) || (c) == '?')

#define CLASSES(c)                                                                                 \
	(IS_UNRESERVED(c) * UNRESERVED | IS_SCHEME(c) * IN_SCHEME | IS_NAME(c) * IN_NAME |         \
	 IS_USERINFO(c) * IN_USERINFO | IS_PATH(c) * IN_PATH | IS_QUERY(c) * IN_QUERY |            \
	 IS_HEX(c) * HEX | IS_IPV6(c) * IN_IPV6)
#define CLASSES_4(c) CLASSES(c), CLASSES((c) + 1), CLASSES((c) + 2), CLASSES((c) + 3)
#define CLASSES_16(c) CLASSES_4(c), CLASSES_4((c) + 4), CLASSES_4((c) + 8), CLASSES_4((c) + 12)

static const uint8_t classes[256] = {
	[0x20] = CLASSES_16(0x20), CLASSES_16(0x30), CLASSES_16(0x40),
	CLASSES_16(0x50),          CLASSES_16(0x60), CLASSES_16(0x70),
};

static inline unsigned
classes_of(char byte)
{
	return classes[(unsigned char)byte];
}

static inline struct et_span
between(const char *start, const char *end)
{
	return (struct et_span){ start, (size_t)(end - start) };
}

/* The first `mark`, or `end`. */
static inline const char *
find(const char *at, const char *end, char mark)
{
	const char *found = memchr(at, mark, (size_t)(end - at));
	return found ? found : end;
}

static inline const char *
skip_class(const char *at, const char *end, enum byte_class class)
{
	while (end - at >= 4 && (classes_of(at[0]) & classes_of(at[1]) & classes_of(at[2]) &
	                         classes_of(at[3]) & class))
		at += 4;
	while (at < end && (classes_of(*at) & class))
		at++;
	return at;
}

static inline bool
is_escape(const char *at, const char *end)
{
	return end - at >= 3 && at[0] == '%' && (classes_of(at[1]) & classes_of(at[2]) & HEX);
}

static const char *
skip_class_and_escapes(const char *at, const char *end, enum byte_class class)
{
	while (at = skip_class(at, end, class), is_escape(at, end))
		at += 3;
	return at;
}

static bool
starts_with(const char *at, const char *end, const char *prefix)
{
	return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Each skip_ function returns the end of the longest such part that starts at `at`. */

static const char *
skip_scheme(const char *at, const char *end)
{
	return at < end && IS_LETTER(*at) ? skip_class(at, end, IN_SCHEME) : at;
}

/* "v", a version in hexadecimal, a dot and an address of some future kind, which libevent lets be
 * empty. */
static bool
is_future_address(const char *at, const char *end)
{
	const char *dot = skip_class(at + 1, end, HEX);
	return dot > at + 1 && starts_with(dot, end, ".") &&
	       skip_class(dot, end, IN_USERINFO) == end;
}

static bool
is_address_literal(const char *at, const char *end)
{
	struct in6_addr unused;
	if (starts_with(at, end, "v"))
		return is_future_address(at, end);
	return skip_class(at, end, IN_IPV6) == end && et_parse_ipv6(between(at, end), &unused);
}

static const char *
skip_host(const char *at, const char *end)
{
	if (!starts_with(at, end, "["))
		return skip_class_and_escapes(at, end, IN_NAME);
	const char *close = find(at, end, ']');
	return close < end && is_address_literal(at + 1, close) ? close + 1 : at;
}

static inline const char *
skip_part(enum et_uri_part part, const char *at, const char *end, unsigned leniency)
{
	bool any_bytes = leniency & ET_URI_ANY_BYTES;
	switch (part) {
	case ET_URI_SCHEME:
		return skip_scheme(at, end);
	case ET_URI_USERINFO:
		return skip_class_and_escapes(at, end, IN_USERINFO);
	case ET_URI_HOST:
		return skip_host(at, end);
	case ET_URI_SOCKET:
		return find(at, end, ':');
	case ET_URI_PATH:
		return any_bytes ? find(at, find(at, end, '?'), '#')
		                 : skip_class_and_escapes(at, end, IN_PATH);
	case ET_URI_QUERY:
		return any_bytes ? find(at, end, '#') : skip_class_and_escapes(at, end, IN_QUERY);
	default:
		return any_bytes ? end : skip_class_and_escapes(at, end, IN_QUERY);
	}
}

bool
et_uri_part_is_valid(enum et_uri_part part, struct et_span text, unsigned leniency)
{
	const char *end = text.data + text.len;
	return skip_part(part, text.data, end, leniency) == end &&
	       (part != ET_URI_SCHEME || text.len > 0);
}

struct splitter {
	const char *at, *end;
	unsigned leniency;
	struct et_uri *uri;
};

static inline bool
take_text(struct splitter *s, const char *text)
{
	if (!starts_with(s->at, s->end, text))
		return false;
	s->at += strlen(text);
	return true;
}

static inline void
take_part(struct splitter *s, enum et_uri_part part)
{
	const char *start = s->at;
	s->at = skip_part(part, start, s->end, s->leniency);
	s->uri->parts[part] = between(start, s->at);
}

/* Takes a part that only the `mark` after it tells from what else may stand there. */
static inline bool
take_marked_part(struct splitter *s, enum et_uri_part part, const char *mark)
{
	const char *start = s->at;
	take_part(s, part);
	if (take_text(s, mark))
		return true;
	s->at = start;
	s->uri->parts[part] = (struct et_span){ 0 };
	return false;
}

static inline bool
take_port(struct splitter *s)
{
	for (int port = 0; s->at < s->end && IS_DIGIT(*s->at); s->at++) {
		port = port * 10 + (*s->at - '0');
		if (port > UINT16_MAX)
			return false;
		s->uri->port = port;
	}
	return true;
}

static inline bool
take_authority(struct splitter *s)
{
	take_marked_part(s, ET_URI_USERINFO, "@");
	if ((s->leniency & ET_URI_ALLOW_SOCKET) && take_text(s, "unix:")) {
		if (!take_marked_part(s, ET_URI_SOCKET, ":"))
			return false;
	} else {
		take_part(s, ET_URI_HOST);
		if (take_text(s, ":") && !take_port(s))
			return false;
	}
	return s->at == s->end || *s->at == '/' || *s->at == '?' || *s->at == '#';
}

/* Without a scheme, such a path would read as one. */
static bool
first_segment_has_colon(struct et_span path)
{
	for (size_t i = 0; i < path.len && path.data[i] != '/'; i++) {
		if (path.data[i] == ':')
			return true;
	}
	return false;
}

bool
et_uri_split(struct et_span text, unsigned leniency, struct et_uri *uri)
{
	struct splitter s = { text.data, text.data + text.len, leniency, uri };
	for (int part = 0; part < ET_URI_PARTS; part++)
		uri->parts[part] = (struct et_span){ 0 };
	uri->port = -1;

	bool has_scheme =
		text.len > 0 && text.data[0] != ':' && take_marked_part(&s, ET_URI_SCHEME, ":");
	if (take_text(&s, "//") && !take_authority(&s))
		return false;
	take_part(&s, ET_URI_PATH);
	if (take_text(&s, "?"))
		take_part(&s, ET_URI_QUERY);
	if (take_text(&s, "#"))
		take_part(&s, ET_URI_FRAGMENT);
	return s.at == s.end && (has_scheme || !first_segment_has_colon(uri->parts[ET_URI_PATH]));
}

size_t
et_uri_encoded_size(struct et_span text, bool space_as_plus)
{
	size_t plain = 0;
	for (size_t i = 0; i < text.len; i++) {
		char byte = text.data[i];
		plain += (classes_of(byte) & UNRESERVED) | (space_as_plus & (byte == ' '));
	}
	return plain + 3 * (text.len - plain);
}

void
et_uri_encode(struct et_span text, bool space_as_plus, char *out)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char byte = text.data[i];
		if (classes[byte] & UNRESERVED) {
			*out++ = (char)byte;
		} else if (byte == ' ' && space_as_plus) {
			*out++ = '+';
		} else {
			*out++ = '%';
			out = et_write_hex(out, byte, 2, ET_UPPER_CASE);
		}
	}
}

static inline unsigned
hex_value(char digit)
{
	return (digit & 15) + (digit > '9' ? 9 : 0);
}

static inline bool
word_holds(uint64_t word, unsigned char byte)
{
	const uint64_t ones = UINT64_MAX / 255;
	uint64_t differences = word ^ ones * byte;
	return ((differences - ones) & ~differences & ones * 0x80) != 0;
}

size_t
et_uri_decode(struct et_span text, bool plus_as_space, char *out)
{
	const char *at = text.data, *end = at + text.len;
	const char plus = plus_as_space ? ' ' : '+';
	char *to = out;
	while (at < end) {
		/* Most text has long stretches with nothing to decode. */
		uint64_t word;
		const char *stop = end;
		if (end - at >= (ptrdiff_t)sizeof word) {
			stop = at + sizeof word;
			memcpy(&word, at, sizeof word);
			if (!word_holds(word, '%') && !word_holds(word, '+')) {
				memcpy(to, &word, sizeof word);
				to += sizeof word;
				at = stop;
			}
		}
		for (; at < stop; to++) {
			if (*at == '%' && is_escape(at, end)) {
				*to = (char)(hex_value(at[1]) << 4 | hex_value(at[2]));
				at += 3;
			} else {
				*to = *at == '+' ? plus : *at;
				at++;
			}
		}
	}
	return (size_t)(to - out);
}
