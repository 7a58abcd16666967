/* IP addresses as text. The parsers take all of their span, and write nothing unless they succeed.
 */
#ifndef ET_WIRE_ADDRESS_H
#define ET_WIRE_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

#include "sys/address.h"
#include "wire/span.h"

/* Four decimal numbers. As in libevent, blanks, a plus sign and zeros may lead each of them. */
bool et_parse_ipv4(struct et_span text, struct in_addr *address);

/* With no zone. libevent's "0x" before a group and stray colon at the end are allowed. */
bool et_parse_ipv6(struct et_span text, struct in6_addr *address);

/* Cuts "%zone" off `text` and returns the zone, which is empty if there is none. */
struct et_span et_take_zone(struct et_span *text);

/* A zone that is an interface's number and not its name. */
bool et_parse_zone_number(struct et_span zone, unsigned *index);

struct et_endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
	socklen_t size;
	struct et_span zone; /* Left for the caller to turn into v6.sin6_scope_id. */
};

/* "v4", "v4:port", "v6", "[v6]" or "[v6]:port", where v6 may have a zone. A port is 1 to 65535, and
 * 0 if absent. As in libevent, other text after the port or the bracket is ignored. */
bool et_parse_endpoint(struct et_span text, struct et_endpoint *endpoint);

/* These end the text with a NUL and return its length. */
size_t et_format_ipv4(const struct in_addr *address, char text[static INET_ADDRSTRLEN]);
size_t et_format_ipv6(const struct in6_addr *address, char text[static INET6_ADDRSTRLEN]);

#endif
