/* evdns_getaddrinfo, in the form that streams call it. */
#ifndef ET_DNS_RESOLVER_GETADDRINFO_H
#define ET_DNS_RESOLVER_GETADDRINFO_H

#include "dns/resolver/base.h"

extern const struct et_resolver et_dns_resolver;

#endif
