/* Making and freeing a resolver. */
#include "dns/resolver/base.h"

#include "dns/log.h"
#include "dns/resolver/getaddrinfo.h"
#include "dns/resolver/health.h"
#include "dns/resolver/host_lookup.h"
#include "dns/resolver/nameserver.h"
#include "dns/resolver/retry.h"
#include "dns/resolver/watch.h"
#include "sys/alloc.h"

static int
checked_flags(int flags)
{
	const int known = EVDNS_BASE_INITIALIZE_NAMESERVERS | EVDNS_BASE_NO_CACHE |
	                  EVDNS_BASE_DISABLE_WHEN_INACTIVE | EVDNS_BASE_NAMESERVERS_NO_DEFAULT;
	if ((flags & ~known) == 0)
		return flags;
	/* The argument was once a truth value. */
	et_dns_log(ET_LOG_WARN,
	           "evdns_base_new: unknown flags %#x taken as EVDNS_BASE_INITIALIZE_NAMESERVERS",
	           (unsigned)flags);
	return EVDNS_BASE_INITIALIZE_NAMESERVERS;
}

/* Ends every lookup, and takes back all that the loop has of the resolver. */
static void
leave_loop(struct evdns_base *dns, bool fail_requests)
{
	struct et_dns_query *query;
	eventail_dns_watch_config(dns, 0);
	evdns_base_clear_nameservers_and_suspend(dns);

	et_lock(dns->lock);
	dns->abandoning = !fail_requests;
	while ((query = TAILQ_FIRST(&dns->waiting)) != NULL)
		et_dns_query_fail(query, DNS_ERR_SHUTDOWN);
	dns->abandoning = false;
	et_unlock(dns->lock);

	et_dns_deadlines_stop(&dns->reply_timeouts);
	et_dns_deadlines_stop(&dns->probe_timeouts);
	et_dns_deadlines_stop(&dns->idle_timeouts);
	et_dns_deadlines_stop(&dns->skew_timeouts);
	et_dns_deadlines_stop(&dns->file_checks);
}

static void
on_loop_freed(struct et_free_hook *free_hook)
{
	struct evdns_base *dns = ET_CONTAINER_OF(free_hook, struct evdns_base, free_hook);
	leave_loop(dns, false);
	dns->events = NULL;
}

/* `events` may be NULL, for the 1.4 API's current base if there is one. */
static void
adopt_loop(struct evdns_base *dns, struct event_base *events)
{
	dns->events = et_base_or_current(events);
	dns->free_hook.fn = on_loop_freed;
	if (dns->events != NULL)
		et_free_hook_add(dns->events, &dns->free_hook);
}

bool
et_dns_has_loop(struct evdns_base *dns)
{
	if (et_unlikely(dns->events == NULL))
		adopt_loop(dns, NULL);
	return dns->events != NULL;
}

struct evdns_base *
evdns_base_new(struct event_base *event_base, int initialize_nameservers)
{
	struct evdns_base *dns = et_calloc(1, sizeof *dns);
	if (dns == NULL)
		return NULL;
	if (et_locks_available() && (dns->lock = et_lock_new(ET_LOCK_RECURSIVE)) == NULL) {
		et_free(dns);
		return NULL;
	}
	dns->resolver = &et_dns_resolver;
	dns->references = 1;
	dns->flags = checked_flags(initialize_nameservers);
	dns->options = dns->resolv_conf.options_without = et_dns_default_options;
	TAILQ_INIT(&dns->servers);
	TAILQ_INIT(&dns->waiting);
	TAILQ_INIT(&dns->in_flight);
	et_dns_cache_init(&dns->cache);
	et_dns_deadlines_init(&dns->reply_timeouts, dns->lock, et_dns_on_reply_timeout);
	et_dns_deadlines_init(&dns->probe_timeouts, dns->lock, et_dns_on_probe_due);
	et_dns_deadlines_init(&dns->idle_timeouts, dns->lock, et_dns_on_connection_idle);
	et_dns_deadlines_init(&dns->skew_timeouts, dns->lock, et_dns_on_skew_timeout);
	et_dns_deadlines_init(&dns->file_checks, dns->lock, et_dns_on_file_check);
	adopt_loop(dns, event_base);

	if ((dns->flags & EVDNS_BASE_INITIALIZE_NAMESERVERS) &&
	    !et_dns_configure_from_system(dns)) {
		evdns_base_free(dns, 0);
		return NULL;
	}
	return dns;
}

void
evdns_base_free(struct evdns_base *dns, int fail_requests)
{
	if (dns->events != NULL)
		et_free_hook_remove(dns->events, &dns->free_hook);
	leave_loop(dns, fail_requests);

	et_lock(dns->lock);
	dns->freed = true;
	et_dns_hosts_files_clear(dns);
	et_free(dns->resolv_conf.file.path);
	et_hash_clear(&dns->by_id, NULL);
	et_dns_cache_clear(&dns->cache);
	et_dns_domains_release(dns->search_list);
	et_free(dns->inbox);
	et_unlock(dns->lock);
	et_dns_release(dns);
}

void
et_dns_retain(struct evdns_base *dns)
{
	atomic_fetch_add_explicit(&dns->references, 1, memory_order_relaxed);
}

void
et_dns_release(struct evdns_base *dns)
{
	if (atomic_fetch_sub_explicit(&dns->references, 1, memory_order_acq_rel) == 1) {
		et_lock_free(dns->lock);
		et_free(dns);
	}
}
