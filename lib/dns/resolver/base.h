/* The resolver's state. One lock guards all of it, with every nameserver and query; the functions
 * that the resolver's files share expect it held, unless they say otherwise. */
#ifndef ET_DNS_RESOLVER_BASE_H
#define ET_DNS_RESOLVER_BASE_H

#include <event2/dns.h>

#include "dns/deadline.h"
#include "dns/resolver/addrconfig.h"
#include "dns/resolver/cache.h"
#include "dns/resolver/hosts_files.h"
#include "dns/resolver/options.h"
#include "dns/resolver/resolv_conf.h"
#include "dns/resolver/search.h"
#include "stream/socket/resolver.h"
#include "sys/entropy.h"
#include "sys/hash.h"

TAILQ_HEAD(et_dns_queries, et_dns_query);
TAILQ_HEAD(et_dns_nameservers, et_dns_nameserver);

struct evdns_base {
	const struct et_resolver *resolver; /* First, for streams to find. */
	struct event_base *events;          /* See et_dns_has_loop. */
	struct et_free_hook free_hook;      /* Added while there are `events`. */
	struct et_lock *lock;
	atomic_uint
		references; /* The program's, and one for each request that has not called back. */
	int flags;          /* EVDNS_BASE_*. */
	bool abandoning;    /* It is being freed, and the program wants no callbacks. */
	bool freed;         /* By the program. An HTTP connection may still hold it. */
	struct et_dns_options options;
	struct et_dns_domain *search_list;

	struct et_dns_nameservers servers;
	struct et_dns_nameserver *next_server;
	unsigned server_count, servers_up;

	struct et_dns_queries waiting, in_flight;
	struct et_hash_table by_id; /* The queries in flight. */
	struct et_random_pool random;

	uint8_t *inbox; /* For one datagram. */
	size_t inbox_room;
	int64_t next_mismatch_warning;

	struct et_dns_deadlines reply_timeouts, probe_timeouts, idle_timeouts, skew_timeouts;

	struct et_dns_resolv_conf resolv_conf;
	struct et_dns_hosts_file *hosts_files;
	struct et_dns_deadlines file_checks;
	struct et_dns_deadline next_file_check; /* Set while the files are watched. */

	struct et_dns_cache cache;
	struct et_dns_families local_families;
};

/* The 1.4 API may configure its resolver before event_init has made a base. */
bool et_dns_has_loop(struct evdns_base *dns);

void et_dns_retain(struct evdns_base *dns);

/* The lock may be held only if this is not the last reference. */
void et_dns_release(struct evdns_base *dns);

#endif
