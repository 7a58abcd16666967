/* Choosing a nameserver, and telling what became of asking it. */
#ifndef ET_DNS_RESOLVER_HEALTH_H
#define ET_DNS_RESOLVER_HEALTH_H

#include "dns/resolver/nameserver.h"

/* The next in turn among those that are up, or among all if none is. There must be one. */
struct et_dns_nameserver *et_dns_pick_server(struct evdns_base *dns);

/* The same, but `server` only if there is no choice. */
struct et_dns_nameserver *et_dns_pick_other_server(struct et_dns_nameserver *server);

/* One whose `bit` is not in `excluded`, and that is up if any such is. NULL if there is none. */
struct et_dns_nameserver *et_dns_pick_server_except(struct evdns_base *dns, uint64_t excluded);

void et_dns_server_answered(struct et_dns_nameserver *server);
void et_dns_server_timed_out(struct et_dns_nameserver *server, bool was_last_attempt);
void et_dns_server_failed(struct et_dns_nameserver *server, const char *why);

void et_dns_on_probe_due(struct et_dns_deadline *due);

/* Before a server is removed. */
void et_dns_stop_probing(struct et_dns_nameserver *server);

#endif
