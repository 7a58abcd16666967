#include "dns/resolver/cache.h"

#include <string.h>

#include "sys/alloc.h"
#include "sys/clock.h"
#include "wire/dns_name.h"

enum { DEFAULT_CACHE_SIZE = 1024 };

/* One block: the two names follow the addresses. */
struct et_dns_cached {
	struct et_hash_entry entry;
	TAILQ_ENTRY(et_dns_cached) link;
	struct et_dns_cache_key key;
	const char *canonical_name;
	int64_t expires_at;
	bool learned;
	size_t count;
	struct et_dns_address addresses[];
};

size_t
et_dns_cache_capacity(int cache_size)
{
	return cache_size > 0 ? (size_t)cache_size : DEFAULT_CACHE_SIZE;
}

void
et_dns_cache_init(struct et_dns_cache *cache)
{
	TAILQ_INIT(&cache->least_used_first);
}

static void
free_entry(struct et_hash_entry *entry)
{
	et_free(ET_CONTAINER_OF(entry, struct et_dns_cached, entry));
}

void
et_dns_cache_clear(struct et_dns_cache *cache)
{
	et_hash_clear(&cache->by_name, free_entry);
	et_dns_cache_init(cache);
}

static void
drop(struct et_dns_cache *cache, struct et_dns_cached *cached)
{
	if (cached == NULL)
		return;
	et_hash_remove(&cache->by_name, &cached->entry);
	TAILQ_REMOVE(&cache->least_used_first, cached, link);
	et_free(cached);
}

static struct et_dns_cached *
find(struct et_dns_cache *cache, struct et_dns_cache_key key)
{
	if (cache->by_name.count == 0)
		return NULL;
	uint32_t hash = et_hash_text(key.name.data, key.name.len);
	struct et_hash_entry *entry = NULL;
	while ((entry = et_hash_find(&cache->by_name, hash, entry)) != NULL) {
		struct et_dns_cached *cached = ET_CONTAINER_OF(entry, struct et_dns_cached, entry);
		if (cached->key.family == key.family && cached->key.name.len == key.name.len &&
		    et_dns_same_bytes(cached->key.name.data, key.name.data, key.name.len))
			return cached;
	}
	return NULL;
}

void
et_dns_cache_forget_learned(struct et_dns_cache *cache)
{
	struct et_dns_cached *cached, *next;
	TAILQ_FOREACH_SAFE(cached, &cache->least_used_first, link, next)
		if (cached->learned)
			drop(cache, cached);
}

void
et_dns_cache_forget(struct et_dns_cache *cache, struct et_span name)
{
	static const int families[] = { AF_UNSPEC, AF_INET, AF_INET6 };
	for (size_t i = 0; i < ET_COUNT(families); i++)
		drop(cache, find(cache, (struct et_dns_cache_key){ name, families[i] }));
}

static bool
address_of(const struct sockaddr *from, struct et_dns_address *address)
{
	*address = (struct et_dns_address){ .family = from ? from->sa_family : AF_UNSPEC };
	if (address->family == AF_INET) {
		address->v4 = ((const struct sockaddr_in *)from)->sin_addr;
	} else if (address->family == AF_INET6) {
		address->v6 = ((const struct sockaddr_in6 *)from)->sin6_addr;
		address->scope = ((const struct sockaddr_in6 *)from)->sin6_scope_id;
	}
	return address->family == AF_INET || address->family == AF_INET6;
}

/* A list repeats each address for every socket type. With a NULL `out` this only counts. */
static size_t
copy_addresses(const struct evutil_addrinfo *list, struct et_dns_address *out)
{
	const struct sockaddr *previous = NULL;
	struct et_dns_address address;
	size_t count = 0;
	for (; list != NULL; list = list->ai_next) {
		if (!address_of(list->ai_addr, &address) ||
		    (previous != NULL && evutil_sockaddr_cmp(previous, list->ai_addr, 0) == 0))
			continue;
		previous = list->ai_addr;
		if (out != NULL)
			out[count] = address;
		count++;
	}
	return count;
}

void
et_dns_cache_store(struct et_dns_cache *cache, struct et_dns_cache_key key,
                   const struct et_dns_cache_value *value, size_t capacity)
{
	size_t count = copy_addresses(value->addresses, NULL);
	size_t canonical_size = value->canonical_name ? strlen(value->canonical_name) + 1 : 0;
	drop(cache, find(cache, key));
	if (count == 0 || value->ttl_s <= 0)
		return;
	struct et_dns_cached *cached = et_malloc(
		sizeof *cached + count * sizeof *cached->addresses + key.name.len + canonical_size);
	if (cached == NULL)
		return;

	char *names = (char *)&cached->addresses[count];
	*cached = (struct et_dns_cached){
		.key = { { memcpy(names, key.name.data, key.name.len), key.name.len }, key.family },
		.expires_at = et_clock_ns(ET_CLOCK_COARSE) + value->ttl_s * ET_NS_PER_S,
		.learned = value->learned,
		.count = count,
	};
	if (value->canonical_name != NULL)
		cached->canonical_name =
			memcpy(names + key.name.len, value->canonical_name, canonical_size);
	copy_addresses(value->addresses, cached->addresses);

	et_hash_add(&cache->by_name, &cached->entry, et_hash_text(key.name.data, key.name.len));
	TAILQ_INSERT_TAIL(&cache->least_used_first, cached, link);
	while (cache->by_name.count > capacity)
		drop(cache, TAILQ_FIRST(&cache->least_used_first));
}

int
et_dns_cache_find(struct et_dns_cache *cache, struct et_dns_cache_key key,
                  const struct et_dns_hints *wanted, struct evutil_addrinfo **result)
{
	struct et_dns_cached *cached = find(cache, key);
	if (cached == NULL)
		return ET_DNS_CACHE_MISS;
	if (cached->expires_at <= et_clock_ns(ET_CLOCK_COARSE)) {
		drop(cache, cached);
		return ET_DNS_CACHE_MISS;
	}
	/* A lookup that met no alias would find no canonical name next time either. */
	if (wanted->canonical_name && cached->canonical_name == NULL && !cached->learned)
		return ET_DNS_CACHE_MISS;

	TAILQ_REMOVE(&cache->least_used_first, cached, link);
	TAILQ_INSERT_TAIL(&cache->least_used_first, cached, link);
	struct et_dns_list list = { .wanted = wanted };
	for (size_t i = 0; i < cached->count; i++)
		et_dns_list_add(&list, &cached->addresses[i]);
	return et_dns_list_finish(&list, cached->canonical_name, result);
}
