/* Domain names as DNS carries them, uncompressed: labels, each after its length, then a zero. */
#ifndef ET_WIRE_DNS_NAME_H
#define ET_WIRE_DNS_NAME_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/span.h"

enum {
	ET_DNS_MAX_LABEL = 63,
	ET_DNS_MAX_NAME = 255, /* As text with a NUL it is shorter still. */
	ET_DNS_ESCAPED_TEXT_SIZE = 4 * ET_DNS_MAX_NAME,
	ET_DNS_REVERSE_TEXT_SIZE = 64 + sizeof "ip6.arpa",
};

struct et_dns_name {
	size_t len; /* With the final zero. */
	uint8_t bytes[ET_DNS_MAX_NAME];
};

/* Compares ignoring the case of ASCII letters only, as DNS does. No label's length is a letter. */
bool et_dns_same_bytes(const void *a, const void *b, size_t len);

static inline bool
et_dns_same_name(const struct et_dns_name *a, const struct et_dns_name *b)
{
	return a->len == b->len && et_dns_same_bytes(a->bytes, b->bytes, a->len);
}

/* Flips the case of letters by a bit each of `random`, which has a word for every 64 bytes. */
void et_dns_mix_case(uint8_t *name, size_t len, const uint64_t *random);

/* A final dot is optional. False for an empty label, or a label or name that is too long. */
bool et_dns_name_from_text(struct et_dns_name *name, struct et_span text);

/* Writes at most name->len bytes: a string with no final dot. False if a label holds a dot or a
 * NUL, since the string would then spell some other name. */
bool et_dns_name_to_text(const struct et_dns_name *name, char *text);

/* Spells any name, with the escapes of RFC 1035 section 5.1 for dots, backslashes and control
 * characters. There is no final dot, except that the root is ".". Returns the length. */
size_t et_dns_name_escape(const struct et_dns_name *name, char text[ET_DNS_ESCAPED_TEXT_SIZE]);

/* The name under which the PTR record of an address of 4 or 16 bytes is kept. */
void et_dns_reverse_text(const uint8_t *address, size_t size, char text[ET_DNS_REVERSE_TEXT_SIZE]);

#endif
