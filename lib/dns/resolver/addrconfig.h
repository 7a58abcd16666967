/* AI_ADDRCONFIG: leaving out an address family that the machine cannot use. */
#ifndef ET_DNS_RESOLVER_ADDRCONFIG_H
#define ET_DNS_RESOLVER_ADDRCONFIG_H

#include <stdint.h>

/* Which families the machine has usable addresses of, as last seen. */
struct et_dns_families {
	int64_t valid_until;
	int only; /* AF_UNSPEC for both, or neither. */
};

/* What AI_ADDRCONFIG makes of AF_UNSPEC. */
int et_dns_configured_family(struct et_dns_families *seen);

#endif
