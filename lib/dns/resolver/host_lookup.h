/* The part of evdns_getaddrinfo that needs the network. */
#ifndef ET_DNS_RESOLVER_HOST_LOOKUP_H
#define ET_DNS_RESOLVER_HOST_LOOKUP_H

#include "dns/resolver/base.h"

struct et_dns_caller {
	evdns_getaddrinfo_cb callback;
	void *arg;
	bool is_stream; /* Then it hears EVUTIL_EAI_CANCEL where a program would hear nothing. */
};

/* Without the lock. */
void et_dns_call_back(const struct et_dns_caller *caller, int result,
                      struct evutil_addrinfo *addresses);

/* Returns 0 with `*started` set, or an EVUTIL_EAI_ code. */
int et_dns_host_lookup_start(struct evdns_base *dns, struct et_span name,
                             const struct et_dns_hints *wanted, const struct et_dns_caller *caller,
                             struct evdns_getaddrinfo_request **started);

void et_dns_on_skew_timeout(struct et_dns_deadline *timeout);

#endif
