/* A host's addresses: from a literal, the hosts files or the cache, or else by a lookup. */
#include "dns/resolver/getaddrinfo.h"

#include <string.h>

#include <event2/dns_compat.h>

#include "dns/log.h"
#include "dns/resolver/host_lookup.h"

/* An entry for both families serves a request for either. */
static int
find_in_cache(struct evdns_base *dns, struct et_span name, const struct et_dns_hints *wanted,
              struct evutil_addrinfo **found)
{
	struct et_dns_cache_key key = { name, AF_UNSPEC };
	int result = et_dns_cache_find(&dns->cache, key, wanted, found);
	if (result == 0 || wanted->family == AF_UNSPEC)
		return result;
	key.family = wanted->family;
	int narrower = et_dns_cache_find(&dns->cache, key, wanted, found);
	return narrower == ET_DNS_CACHE_MISS ? result : narrower;
}

/* Returns 0 with either `*found` or `*started` set, or an error. */
static int
look_up_locked(struct evdns_base *dns, struct et_span name, const struct et_dns_hints *wanted,
               const struct et_dns_caller *caller, struct evutil_addrinfo **found,
               struct evdns_getaddrinfo_request **started)
{
	if (dns->freed)
		return EVUTIL_EAI_FAIL;
	struct et_dns_list list = { .wanted = wanted };
	if (et_dns_hosts_files_find(dns, name, &list))
		return et_dns_list_finish(&list, NULL, found);
	if (!(dns->flags & EVDNS_BASE_NO_CACHE) && find_in_cache(dns, name, wanted, found) == 0)
		return 0;
	if (!et_dns_has_loop(dns))
		return EVUTIL_EAI_FAIL;
	return et_dns_host_lookup_start(dns, name, wanted, caller, started);
}

static int
family_to_ask_for(struct evdns_base *dns, const struct evutil_addrinfo *hints)
{
	if (hints->ai_family != AF_UNSPEC || !(hints->ai_flags & EVUTIL_AI_ADDRCONFIG))
		return hints->ai_family;
	et_lock(dns->lock);
	int family = et_dns_configured_family(&dns->local_families);
	et_unlock(dns->lock);
	return family;
}

static int
list_this_machine(const struct et_dns_hints *wanted, bool passive, struct evutil_addrinfo **found)
{
	struct et_dns_list list = { .wanted = wanted };
	struct et_dns_address v4 = { .family = AF_INET }, v6 = { .family = AF_INET6 };
	v4.v4.s_addr = htonl(passive ? INADDR_ANY : INADDR_LOOPBACK);
	v6.v6 = passive ? (struct in6_addr)IN6ADDR_ANY_INIT
	                : (struct in6_addr)IN6ADDR_LOOPBACK_INIT;
	et_dns_list_add(&list, &v4);
	et_dns_list_add(&list, &v6);
	return et_dns_list_finish(&list, NULL, found);
}

/* Returns 0 with either `*found` or `*started` set, or an error. */
static int
look_up(struct evdns_base *dns, const char *node, const char *service,
        const struct evutil_addrinfo *hints, const struct et_dns_caller *caller,
        struct evutil_addrinfo **found, struct evdns_getaddrinfo_request **started)
{
	if (hints->ai_flags & EVUTIL_AI_NUMERICHOST)
		return evutil_getaddrinfo(node, service, hints, found);
	if (node == NULL && service == NULL)
		return EVUTIL_EAI_NONAME;
	struct et_dns_hints wanted;
	int result = et_dns_read_hints(&wanted, hints, service);
	if (result != 0)
		return result;

	struct et_span name = { node, node ? strlen(node) : 0 };
	struct et_dns_address literal;
	if (node != NULL && et_dns_parse_address(name, &literal) &&
	    et_dns_wants_family(&wanted, literal.family)) {
		struct et_dns_list list = { .wanted = &wanted };
		et_dns_list_add(&list, &literal);
		return et_dns_list_finish(&list, NULL, found);
	}
	wanted.family = family_to_ask_for(dns, hints);
	if (node == NULL)
		return list_this_machine(&wanted, hints->ai_flags & EVUTIL_AI_PASSIVE, found);

	et_lock(dns->lock);
	result = look_up_locked(dns, name, &wanted, caller, found, started);
	et_unlock(dns->lock);
	return result;
}

static struct evdns_getaddrinfo_request *
serve_caller(struct evdns_base *dns, const char *node, const char *service,
             const struct evutil_addrinfo *hints, struct et_dns_caller caller)
{
	static const struct evutil_addrinfo no_hints = { .ai_family = AF_UNSPEC };
	struct evdns_getaddrinfo_request *started = NULL;
	struct evutil_addrinfo *found = NULL;
	int result = EVUTIL_EAI_FAIL;

	if (dns != NULL || (dns = evdns_get_global_base()) != NULL)
		result = look_up(dns, node, service, hints ? hints : &no_hints, &caller, &found,
		                 &started);
	else
		et_dns_log(ET_LOG_WARN, "evdns_getaddrinfo: no resolver was given or set up");
	if (started == NULL)
		et_dns_call_back(&caller, result, found);
	return started;
}

struct evdns_getaddrinfo_request *
evdns_getaddrinfo(struct evdns_base *dns, const char *nodename, const char *servname,
                  const struct evutil_addrinfo *hints_in, evdns_getaddrinfo_cb cb, void *arg)
{
	return serve_caller(dns, nodename, servname, hints_in,
	                    (struct et_dns_caller){ cb, arg, false });
}

static struct evdns_getaddrinfo_request *
start_for_stream(struct evdns_base *dns, const char *name, const char *service,
                 const struct evutil_addrinfo *hints, evdns_getaddrinfo_cb done, void *arg)
{
	return serve_caller(dns, name, service, hints, (struct et_dns_caller){ done, arg, true });
}

const struct et_resolver et_dns_resolver = { start_for_stream, evdns_getaddrinfo_cancel,
	                                     et_dns_retain, et_dns_release };

void
evdns_cache_write(struct evdns_base *dns, char *nodename, struct evutil_addrinfo *res, int ttl)
{
	struct et_dns_cache_key key = { et_span_of(nodename), AF_UNSPEC };
	struct et_dns_cache_value value = { res, res ? res->ai_canonname : NULL, ttl, false };
	et_lock(dns->lock);
	et_dns_cache_forget(&dns->cache, key.name);
	et_dns_cache_store(&dns->cache, key, &value,
	                   et_dns_cache_capacity(dns->options.cache_size));
	et_unlock(dns->lock);
}

int
evdns_cache_lookup(struct evdns_base *dns, const char *nodename, struct evutil_addrinfo *hints,
                   ev_uint16_t port, struct evutil_addrinfo **res)
{
	struct et_dns_hints wanted;
	if (et_dns_read_hints(&wanted, hints, NULL) != 0)
		return ET_DNS_CACHE_MISS;
	wanted.port = port;
	et_lock(dns->lock);
	int result = find_in_cache(dns, et_span_of(nodename), &wanted, res);
	et_unlock(dns->lock);
	return result;
}
