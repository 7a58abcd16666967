#include "wire/dns_name.h"

#include <string.h>

#include "sys/text.h"

#define IN_EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

enum { CASE_BIT = 0x20 };

/* CASE_BIT in each of the eight bytes that is an ASCII letter. */
static uint64_t
letters_in(uint64_t word)
{
	uint64_t lower = (word | IN_EACH_BYTE(CASE_BIT)) & IN_EACH_BYTE(0x7f);
	uint64_t from_a = lower + IN_EACH_BYTE(0x80 - 'a'),
		 past_z = lower + IN_EACH_BYTE(0x7f - 'z');
	return (from_a & ~past_z & ~word & IN_EACH_BYTE(0x80)) >> 2;
}

static uint64_t
fold_word(const uint8_t *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof word);
	return word | letters_in(word);
}

void
et_dns_mix_case(uint8_t *name, size_t len, const uint64_t *random)
{
	size_t i = 0;
	for (; len - i >= sizeof(uint64_t); i += sizeof(uint64_t)) {
		uint64_t word, bits = random[i / 64] >> i / 8 % 8 & IN_EACH_BYTE(1);
		memcpy(&word, name + i, sizeof word);
		word ^= bits * CASE_BIT & letters_in(word);
		memcpy(name + i, &word, sizeof word);
	}
	for (; i < len; i++)
		name[i] ^= (random[i / 64] >> (i % 8 * 8 + i / 8 % 8) & 1) * letters_in(name[i]);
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
		if (et_to_lower((char)left[i]) != et_to_lower((char)right[i]))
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

	/* One byte later, each dot stands where the length of the label after it belongs. */
	size_t at = 0;
	memmove(name->bytes + 1, text.data, text.len);
	while (text.len > 0 && at <= text.len) {
		const char *dot = memchr(text.data + at, '.', text.len - at);
		size_t label = (dot ? (size_t)(dot - text.data) : text.len) - at;
		if (label == 0 || label > ET_DNS_MAX_LABEL)
			return false;
		name->bytes[at] = (uint8_t)label;
		at += 1 + label;
	}
	name->bytes[at] = 0;
	name->len = at + 1;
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

static char *
write_escaped(char *end, uint8_t byte)
{
	if (byte < ' ' || byte == 0x7f) {
		end = et_write_text(end, byte < 10 ? "\\00" : byte < 100 ? "\\0" : "\\");
		return et_write_decimal(end, byte);
	}
	if (byte == '.' || byte == '\\')
		*end++ = '\\';
	*end++ = (char)byte;
	return end;
}

size_t
et_dns_name_escape(const struct et_dns_name *name, char text[ET_DNS_ESCAPED_TEXT_SIZE])
{
	char *end = text;
	for (const uint8_t *in = name->bytes; *in != 0;) {
		if (end != text)
			*end++ = '.';
		for (unsigned left = *in++; left > 0; left--)
			end = write_escaped(end, *in++);
	}
	if (end == text)
		*end++ = '.';
	*end = '\0';
	return (size_t)(end - text);
}

void
et_dns_reverse_text(const uint8_t *address, size_t size, char text[ET_DNS_REVERSE_TEXT_SIZE])
{
	bool is_v4 = size == 4;
	while (size-- > 0) {
		if (is_v4) {
			text = et_write_decimal(text, address[size]);
		} else {
			text = et_write_text(et_write_hex(text, address[size], 1, ET_LOWER_CASE),
			                     ".");
			text = et_write_hex(text, address[size] >> 4, 1, ET_LOWER_CASE);
		}
		*text++ = '.';
	}
	*et_write_text(text, is_v4 ? "in-addr.arpa" : "ip6.arpa") = '\0';
}
