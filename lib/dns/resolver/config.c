/* Configuring a resolver by calls. What is set here outlasts a reload of resolv.conf. */
#include "dns/log.h"
#include "dns/resolver/query.h"

int
evdns_base_set_option(struct evdns_base *dns, const char *option, const char *val)
{
	et_lock(dns->lock);
	struct et_dns_options before = dns->options;
	bool is_valid = et_dns_set_option(&dns->options, option, val, DNS_OPTIONS_ALL);
	if (is_valid) {
		et_dns_set_option(&dns->resolv_conf.options_without, option, val, DNS_OPTIONS_ALL);
		dns->resolv_conf.overridden |= et_dns_option_bit(option);
	}
	if (dns->options.max_in_flight > before.max_in_flight)
		et_dns_start_waiting(dns);
	if (dns->options.ndots != before.ndots || dns->options.cache_size < before.cache_size)
		et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);
	return is_valid ? 0 : -1;
}

/* The search list */

static void
set_ndots(struct evdns_base *dns, int ndots)
{
	dns->options.ndots = dns->resolv_conf.options_without.ndots = ndots;
	dns->resolv_conf.overridden |= et_dns_option_bit("ndots");
	et_dns_cache_forget_learned(&dns->cache);
}

void
evdns_base_search_clear(struct evdns_base *dns)
{
	et_lock(dns->lock);
	et_dns_domains_release(dns->search_list);
	dns->search_list = NULL;
	dns->resolv_conf.search_is_overridden = true;
	set_ndots(dns, et_dns_default_options.ndots);
	et_unlock(dns->lock);
}

void
evdns_base_search_add(struct evdns_base *dns, const char *domain)
{
	et_lock(dns->lock);
	if (!et_dns_domain_insert(&dns->search_list, et_span_of(domain)))
		et_dns_log(ET_LOG_WARN, "evdns_base_search_add: out of memory");
	dns->resolv_conf.search_is_overridden = true;
	et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);
}

void
evdns_base_search_ndots_set(struct evdns_base *dns, const int ndots)
{
	et_lock(dns->lock);
	set_ndots(dns, ndots);
	et_unlock(dns->lock);
}
