/* Addresses kept for evdns_getaddrinfo. They expire when next looked at, so no timer is needed. */
#ifndef ET_DNS_RESOLVER_CACHE_H
#define ET_DNS_RESOLVER_CACHE_H

#include "dns/resolver/addresses.h"
#include "sys/hash.h"
#include "sys/queue.h"

enum { ET_DNS_CACHE_MISS = -1 };

struct et_dns_cache {
	struct et_hash_table by_name;
	TAILQ_HEAD(, et_dns_cached) least_used_first;
};

struct et_dns_cache_key {
	struct et_span name;
	int family; /* That was asked for. The entry says nothing of the other one. */
};

/* How many entries the option allows. At 0, those that the program writes still have room. */
size_t et_dns_cache_capacity(int cache_size);

void et_dns_cache_init(struct et_dns_cache *cache);
void et_dns_cache_clear(struct et_dns_cache *cache);

/* Drops what lookups added, since other servers or another search list may answer otherwise. */
void et_dns_cache_forget_learned(struct et_dns_cache *cache);

/* Drops the entries for `name`, whatever their family. */
void et_dns_cache_forget(struct et_dns_cache *cache, struct et_span name);

struct et_dns_cache_value {
	const struct evutil_addrinfo *addresses;
	const char *canonical_name; /* May be NULL. */
	int64_t ttl_s;
	bool learned; /* From a lookup, and not from the program. */
};

/* Keeps a copy if there is memory for it, and then no more than `capacity` entries. */
void et_dns_cache_store(struct et_dns_cache *cache, struct et_dns_cache_key key,
                        const struct et_dns_cache_value *value, size_t capacity);

/* ET_DNS_CACHE_MISS, or a result of et_dns_list_finish. */
int et_dns_cache_find(struct et_dns_cache *cache, struct et_dns_cache_key key,
                      const struct et_dns_hints *wanted, struct evutil_addrinfo **result);

#endif
