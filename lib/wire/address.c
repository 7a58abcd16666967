#include "wire/address.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "sys/text.h"

enum { GROUPS = 8 };

static void
skip(struct et_span *text, size_t count)
{
	text->data += count;
	text->len -= count;
}

static bool
take_char(struct et_span *text, char wanted)
{
	if (text->len == 0 || text->data[0] != wanted)
		return false;
	skip(text, 1);
	return true;
}

/* Moves all that comes before the first `mark` to `front`, and drops the mark. If there is no mark,
 * that is everything and the result is false. */
static bool
take_until(struct et_span *text, char mark, struct et_span *front)
{
	const char *found = text->len ? memchr(text->data, mark, text->len) : NULL;
	*front = (struct et_span){ text->data, found ? (size_t)(found - text->data) : text->len };
	skip(text, front->len);
	return take_char(text, mark);
}

static bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
take_decimal(struct et_span *text, unsigned max, unsigned *number)
{
	while (text->len > 0 && is_space(text->data[0]))
		skip(text, 1);
	take_char(text, '+');

	uint64_t value = 0;
	size_t digits = 0;
	for (; digits < text->len && is_digit(text->data[digits]); digits++) {
		value = value * 10 + (text->data[digits] - '0');
		if (value > max)
			return false;
	}
	skip(text, digits);
	*number = value;
	return digits > 0;
}

bool
et_parse_ipv4(struct et_span text, struct in_addr *address)
{
	uint8_t bytes[4];
	for (size_t i = 0; i < sizeof bytes; i++) {
		unsigned part;
		if ((i > 0 && !take_char(&text, '.')) || !take_decimal(&text, UINT8_MAX, &part))
			return false;
		bytes[i] = part;
	}
	if (text.len > 0)
		return false;
	memcpy(address, bytes, sizeof bytes);
	return true;
}

/* Copies hexadecimal groups in the form that inet_pton knows: "0x1f" becomes "001f". */
static bool
copy_groups(struct et_span groups, char *strict)
{
	const char *from = groups.data;
	for (size_t i = 0; i < groups.len; i++) {
		bool is_prefix = (from[i] == 'x' || from[i] == 'X') && i > 0 &&
		                 from[i - 1] == '0' && (i == 1 || from[i - 2] == ':') &&
		                 i + 1 < groups.len && isxdigit((unsigned char)from[i + 1]);
		if (from[i] == '\0')
			return false;
		strict[i] = is_prefix ? '0' : from[i];
	}
	strict[groups.len] = '\0';
	return true;
}

static bool
ends_in_stray_colon(struct et_span text)
{
	return text.len > 1 && text.data[text.len - 1] == ':' && text.data[text.len - 2] != ':' &&
	       memchr(text.data, '.', text.len) == NULL;
}

bool
et_parse_ipv6(struct et_span text, struct in6_addr *address)
{
	struct et_span groups = text;
	while (groups.len > 0 && groups.data[groups.len - 1] != ':')
		groups.len--;
	if (groups.len == 0)
		return false;

	struct et_span last = { text.data + groups.len, text.len - groups.len };
	struct in_addr quad;
	bool ends_in_quad = last.len > 0 && is_digit(last.data[0]) && et_parse_ipv4(last, &quad);
	if (!ends_in_quad)
		groups = text;
	if (ends_in_stray_colon(text))
		groups.len--;

	char strict[INET6_ADDRSTRLEN + INET_ADDRSTRLEN];
	if (groups.len >= INET6_ADDRSTRLEN || !copy_groups(groups, strict))
		return false;
	if (ends_in_quad)
		et_format_ipv4(&quad, strict + groups.len);
	return et_parse_strict_ipv6(strict, address);
}

struct et_span
et_take_zone(struct et_span *text)
{
	struct et_span zone = *text;
	take_until(&zone, '%', text);
	return zone;
}

bool
et_parse_zone_number(struct et_span zone, unsigned *index)
{
	unsigned number;
	if (!take_decimal(&zone, UINT_MAX, &number) || zone.len > 0)
		return false;
	*index = number;
	return true;
}

/* Takes the host off the front of `text`, and leaves what follows a port's colon. */
static bool
take_host(struct et_span *text, struct et_span *host, bool *is_v6, bool *has_port)
{
	if (take_char(text, '[')) {
		bool closed = take_until(text, ']', host);
		*is_v6 = true;
		*has_port = take_char(text, ':');
		return closed;
	}
	struct et_span whole = *text;
	bool has_colon = take_until(text, ':', host);
	*is_v6 = has_colon && memchr(text->data, ':', text->len) != NULL;
	*has_port = has_colon && !*is_v6;
	if (*is_v6)
		*host = whole;
	return true;
}

bool
et_parse_endpoint(struct et_span text, struct et_endpoint *endpoint)
{
	struct et_span host;
	bool is_v6, has_port;
	unsigned port = 0;
	if (!take_host(&text, &host, &is_v6, &has_port) ||
	    (has_port && (!take_decimal(&text, UINT16_MAX, &port) || port == 0)))
		return false;

	struct et_endpoint parsed = { .v6 = { 0 } };
	if (is_v6) {
		parsed.zone = et_take_zone(&host);
		parsed.v6.sin6_family = AF_INET6;
		parsed.v6.sin6_port = htons(port);
		parsed.size = sizeof parsed.v6;
	} else {
		parsed.v4.sin_family = AF_INET;
		parsed.v4.sin_port = htons(port);
		parsed.size = sizeof parsed.v4;
	}
	if (is_v6 ? !et_parse_ipv6(host, &parsed.v6.sin6_addr)
	          : !et_parse_ipv4(host, &parsed.v4.sin_addr))
		return false;
	et_set_address_length(&parsed.any, parsed.size);
	*endpoint = parsed;
	return true;
}

/* Servers format an address for each connection, and inet_ntop takes a sprintf for each part. */
static char *
write_quad(const uint8_t *bytes, char *end)
{
	for (size_t i = 0; i < sizeof(struct in_addr); i++) {
		if (i > 0)
			*end++ = '.';
		end = et_write_decimal(end, bytes[i]);
	}
	return end;
}

size_t
et_format_ipv4(const struct in_addr *address, char text[static INET_ADDRSTRLEN])
{
	char *end = write_quad((const uint8_t *)address, text);
	*end = '\0';
	return end - text;
}

static unsigned
group_at(const uint8_t *bytes, int index)
{
	return bytes[2 * index] << 8 | bytes[2 * index + 1];
}

/* Groups `from` up to `to`, with colons between them. */
static char *
write_groups(const uint8_t *bytes, int from, int to, char *end)
{
	for (int i = from; i < to; i++) {
		unsigned group = group_at(bytes, i);
		if (i > from)
			*end++ = ':';
		end = et_write_hex(end, group, et_hex_digits(group), ET_LOWER_CASE);
	}
	return end;
}

/* The length of the first longest run of zero groups, and where it ends. */
static int
longest_zeros(const uint8_t *bytes, int *after)
{
	int longest = 0;
	for (int i = 0, run = 0; i < GROUPS; i++) {
		run = group_at(bytes, i) == 0 ? run + 1 : 0;
		if (run > longest) {
			longest = run;
			*after = i + 1;
		}
	}
	return longest;
}

size_t
et_format_ipv6(const struct in6_addr *address, char text[static INET6_ADDRSTRLEN])
{
	const uint8_t *bytes = address->s6_addr;
	int after = 0, zeros = longest_zeros(bytes, &after), before = after - zeros;
	bool is_mapped = before == 0 && zeros == 5 && group_at(bytes, 5) == 0xffff;
	bool is_compatible = before == 0 && zeros == 6 && group_at(bytes, 7) != 0;

	char *end = write_groups(bytes, 0, zeros < 2 ? GROUPS : before, text);
	if (is_mapped || is_compatible)
		end = write_quad(bytes + 12, et_write_text(end, is_mapped ? "::ffff:" : "::"));
	else if (zeros >= 2)
		end = write_groups(bytes, after, GROUPS, et_write_text(end, "::"));
	*end = '\0';
	return end - text;
}
