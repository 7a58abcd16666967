#include "wire/dns_name.h"

#include <stdio.h>
#include <string.h>

/* et_dns_fold on eight bytes at once. */
static uint64_t
fold_word(const uint8_t *bytes)
{
	const uint64_t each = 0x0101010101010101;
	uint64_t word;
	memcpy(&word, bytes, sizeof word);
	uint64_t low_bits = word & 0x7f * each;
	uint64_t from_a = low_bits + (0x80 - 'A') * each, past_z = low_bits + (0x7f - 'Z') * each;
	return word | (from_a & ~past_z & ~word & 0x80 * each) >> 2;
}

bool
et_dns_same_bytes(const void *a, const void *b, size_t len)
{
	const uint8_t *left = a, *right = b;
	size_t i = 0;
	for (; len - i >= sizeof(uint64_t); i += sizeof(uint64_t))
		if (fold_word(left + i) != fold_word(right + i))
			return false;
	for (; i < len; i++)
		if (et_dns_fold(left[i]) != et_dns_fold(right[i]))
			return false;
	return true;
}

bool
et_dns_name_from_text(struct et_dns_name *name, struct et_span text)
{
	if (text.len > 0 && text.data[text.len - 1] == '.')
		text.len--;
	if (text.len + 2 > ET_DNS_MAX_NAME)
		return false;

	size_t len = 0; /* Each label lands one byte later than it stands in the text. */
	while (text.len > 0 && len <= text.len) {
		size_t end = len;
		for (; end < text.len && text.data[end] != '.'; end++)
			name->bytes[end + 1] = (uint8_t)text.data[end];
		if (end == len || end - len > ET_DNS_MAX_LABEL)
			return false;
		name->bytes[len] = (uint8_t)(end - len);
		len = end + 1;
	}
	name->bytes[len] = 0;
	name->len = len + 1;
	return true;
}

bool
et_dns_name_to_text(const struct et_dns_name *name, char *text)
{
	char *end = text;
	for (const uint8_t *in = name->bytes; *in != 0;) {
		if (end != text)
			*end++ = '.';
		for (unsigned left = *in++; left > 0; left--) {
			if (*in == '.' || *in == '\0')
				return false;
			*end++ = (char)*in++;
		}
	}
	*end = '\0';
	return true;
}

void
et_dns_reverse_text(const uint8_t *address, size_t size, char text[ET_DNS_REVERSE_TEXT_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	if (size == 4) {
		snprintf(text, ET_DNS_REVERSE_TEXT_SIZE, "%d.%d.%d.%d.in-addr.arpa", address[3],
		         address[2], address[1], address[0]);
		return;
	}
	while (size-- > 0) {
		*text++ = digits[address[size] & 15];
		*text++ = '.';
		*text++ = digits[address[size] >> 4];
		*text++ = '.';
	}
	memcpy(text, "ip6.arpa", sizeof "ip6.arpa");
}
