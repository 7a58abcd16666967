/* What a reply says about the question that a stub resolver asked. */
#ifndef ET_WIRE_DNS_ANSWER_H
#define ET_WIRE_DNS_ANSWER_H

#include "wire/dns_message.h"

enum { ET_DNS_MAX_ALIASES = 16, ET_DNS_SMALLEST_RECORD = 11 };

struct et_dns_answer {
	unsigned rcode;
	bool truncated;   /* Then the records were not read. */
	bool is_damaged;  /* A record was malformed, and only those before it were read. */
	bool is_doubtful; /* It is damaged, or about other names: fit to use but not to keep. */
	unsigned count;   /* Of addresses or records; for a PTR question, 1 if it was answered. */
	uint32_t ttl; /* The least of the records used. With a count of 0, how long that holds. */
	bool has_name;
	char name[ET_DNS_MAX_NAME]; /* A PTR's target, or else the end of a chain of aliases. */
	uint8_t *addresses;         /* Packed. */

	/* From et_dns_read_records alone */
	uint16_t *offsets; /* Where each record begins in the message. */
	struct et_dns_reader message;
};

/* Reads a reply to an A, AAAA or PTR question, and puts up to `most` addresses in `room`. It takes
 * the records of the name asked and of its aliases or, if they give nothing, those of any name.
 *
 * False if it is no reply to this question. One with no question passes if it is an error or is
 * truncated. */
bool et_dns_read_answer(const uint8_t *message, size_t len, const struct et_dns_question *asked,
                        uint8_t *room, size_t most, struct et_dns_answer *answer);

/* The same for a question of any type, and up to `most` whole records, each of which
 * et_dns_read_fields accepts. */
bool et_dns_read_records(const uint8_t *message, size_t len, const struct et_dns_question *asked,
                         uint16_t *offsets, size_t most, struct et_dns_answer *answer);

#endif
