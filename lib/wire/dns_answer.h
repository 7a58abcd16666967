/* What a reply says about the question that a stub resolver asked. */
#ifndef ET_WIRE_DNS_ANSWER_H
#define ET_WIRE_DNS_ANSWER_H

#include "wire/dns_message.h"

enum { ET_DNS_MAX_ADDRESSES = 32, ET_DNS_MAX_ALIASES = 16 };

struct et_dns_answer {
	unsigned rcode;
	bool truncated; /* Then the records were not read. */
	unsigned count; /* Of addresses; for a PTR question, 1 if it was answered. */
	uint32_t ttl;   /* The least of the records used. With a count of 0, how long that holds. */
	bool has_name;
	char name[ET_DNS_MAX_NAME]; /* A PTR's target, or else the end of a chain of aliases. */
	_Alignas(uint32_t) uint8_t addresses[ET_DNS_MAX_ADDRESSES * 16]; /* Packed. */
};

static inline size_t
et_dns_address_size(uint16_t type)
{
	return type == ET_DNS_A ? 4 : 16;
}

/* Reads a reply to an A, AAAA or PTR question. Only records of the name asked and of its aliases
 * count. False if the reply is malformed, loops or is about some other question. */
bool et_dns_read_answer(const uint8_t *message, size_t len, const struct et_dns_question *asked,
                        struct et_dns_answer *answer);

#endif
