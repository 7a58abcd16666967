/* What a new resolver needs from evdns_getaddrinfo's file. */
#ifndef ET_DNS_RESOLVER_GETADDRINFO_H
#define ET_DNS_RESOLVER_GETADDRINFO_H

#include "dns/resolver/base.h"

extern const struct et_resolver et_dns_resolver;

void et_dns_on_skew_timeout(struct et_dns_deadline *timeout);

#endif
