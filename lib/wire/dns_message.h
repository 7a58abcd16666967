/* DNS messages (RFC 1035 section 4), read and written with every bound checked. */
#ifndef ET_WIRE_DNS_MESSAGE_H
#define ET_WIRE_DNS_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/dns_name.h"

enum {
	ET_DNS_HEADER_SIZE = 12,
	ET_DNS_PLAIN_UDP_SIZE = 512, /* The most that a peer without EDNS takes. */
	ET_DNS_MAX_SIZE = 65535,
	ET_DNS_OPT_SIZE = 11,
	ET_DNS_MAX_QUERY_SIZE = ET_DNS_HEADER_SIZE + ET_DNS_MAX_NAME + 4 + ET_DNS_OPT_SIZE,
};

enum {
	ET_DNS_QR = 0x8000,
	ET_DNS_OPCODE = 0x7800,
	ET_DNS_TC = 0x0200,
	ET_DNS_RD = 0x0100,
	ET_DNS_CD = 0x0010,
	ET_DNS_RCODE = 0x000f,
};

enum {
	ET_DNS_NOERROR,
	ET_DNS_FORMERR,
	ET_DNS_SERVFAIL,
	ET_DNS_NXDOMAIN,
	ET_DNS_NOTIMP,
	ET_DNS_REFUSED,
	ET_DNS_BADVERS = 16, /* Its upper bits travel in the OPT record. */
};

enum {
	ET_DNS_A = 1,
	ET_DNS_NS = 2,
	ET_DNS_CNAME = 5,
	ET_DNS_SOA = 6,
	ET_DNS_PTR = 12,
	ET_DNS_MX = 15,
	ET_DNS_TXT = 16,
	ET_DNS_AAAA = 28,
	ET_DNS_SRV = 33,
	ET_DNS_OPT = 41,
	ET_DNS_ANY = 255,
};

enum { ET_DNS_CLASS_IN = 1 };

enum et_dns_section {
	ET_DNS_QUESTIONS,
	ET_DNS_ANSWERS,
	ET_DNS_AUTHORITY,
	ET_DNS_ADDITIONAL,
	ET_DNS_SECTIONS,
};

struct et_dns_header {
	uint16_t id, flags;
	uint16_t counts[ET_DNS_SECTIONS];
};

struct et_dns_question {
	struct et_dns_name name;
	uint16_t type, class;
};

struct et_dns_record {
	const uint8_t *owner; /* A name. */
	uint16_t type, class;
	uint32_t ttl;
	uint16_t data_len;
	bool data_is_name; /* For writing: `data` is a name, and may be compressed. */
	const uint8_t *data;
};

static inline size_t
et_dns_address_size(uint16_t type)
{
	return type == ET_DNS_A ? 4 : 16;
}

static inline uint16_t
et_dns_get16(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t
et_dns_get32(const uint8_t *bytes)
{
	return (uint32_t)et_dns_get16(bytes) << 16 | et_dns_get16(bytes + 2);
}

static inline void
et_dns_put16(uint8_t *bytes, size_t value)
{
	bytes[0] = (uint8_t)(value >> 8);
	bytes[1] = (uint8_t)value;
}

/* Reading. Each call takes the next item, or returns false if that is cut short or malformed. */

struct et_dns_reader {
	const uint8_t *message;
	size_t len, at;
};

bool et_dns_read_header(struct et_dns_reader *in, struct et_dns_header *header);
bool et_dns_read_name(struct et_dns_reader *in, struct et_dns_name *name);
bool et_dns_read_question(struct et_dns_reader *in, struct et_dns_question *question);

/* The record points to `owner`, which this fills, and into the message. */
bool et_dns_read_record(struct et_dns_reader *in, struct et_dns_record *record,
                        struct et_dns_name *owner);

/* Expands the data of a record from `in`, which must be exactly one name. */
bool et_dns_read_target(const struct et_dns_reader *in, const struct et_dns_record *record,
                        struct et_dns_name *target);

/* Writing. Sections are written in order. Each call adds a whole item, or returns false and adds
 * nothing if that would pass `room`. */

enum { ET_DNS_COMPRESSION_SLOTS = 128 };

struct et_dns_writer {
	uint8_t *message;
	size_t room, len;
	struct et_dns_header header; /* The caller may change the flags until the end. */

	/* The names so far, and each of their suffixes, for later ones to point to. */
	unsigned suffix_count;
	struct {
		uint16_t at, expanded_len;
	} suffixes[ET_DNS_COMPRESSION_SLOTS];
};

/* `room` is at least ET_DNS_HEADER_SIZE. */
void et_dns_write_begin(struct et_dns_writer *out, uint8_t *message, size_t room, uint16_t id,
                        uint16_t flags);
bool et_dns_write_question(struct et_dns_writer *out, const struct et_dns_question *question);
bool et_dns_write_record(struct et_dns_writer *out, enum et_dns_section section,
                         const struct et_dns_record *record);

/* Announces EDNS (RFC 6891), in ET_DNS_OPT_SIZE bytes. */
bool et_dns_write_opt(struct et_dns_writer *out, uint16_t udp_size, unsigned rcode);

/* Fills in the header and returns the length of the message. */
size_t et_dns_write_end(struct et_dns_writer *out);

#endif
