/* From getaddrinfo's hints to the list that it returns. */
#ifndef ET_DNS_RESOLVER_ADDRESSES_H
#define ET_DNS_RESOLVER_ADDRESSES_H

#include <event2/util.h>

#include "sys/address.h"
#include "sys/compiler.h"
#include "wire/span.h"

struct et_dns_address {
	int family;
	unsigned scope;
	union {
		struct in_addr v4;
		struct in6_addr v6;
	};
};

/* What a caller asks for, besides the name. */
struct et_dns_hints {
	int family, socket_type, protocol;
	uint16_t port;
	bool canonical_name;
};

/* Start with only `wanted` set. */
struct et_dns_list {
	const struct et_dns_hints *wanted;
	struct evutil_addrinfo *first, *last;
	bool out_of_memory;
};

/* A literal of either family. IPv6 may have a zone. */
bool et_dns_parse_address(struct et_span text, struct et_dns_address *address);

/* `service` may be NULL. Returns 0 or an EVUTIL_EAI_ code. */
int et_dns_read_hints(struct et_dns_hints *wanted, const struct evutil_addrinfo *hints,
                      const char *service);

bool et_dns_wants_family(const struct et_dns_hints *wanted, int family);

/* Passes over an address of a family that was not asked for. */
void et_dns_list_add(struct et_dns_list *list, const struct et_dns_address *address);

/* Returns 0 and the list, or NULL and EVUTIL_EAI_MEMORY or, if it is empty, EVUTIL_EAI_ADDRFAMILY.
 * `canonical_name` may be NULL. */
int et_dns_list_finish(struct et_dns_list *list, const char *canonical_name,
                       struct evutil_addrinfo **result);

#endif
