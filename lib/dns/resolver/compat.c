/* The libevent 1.4 calls, which share one resolver. */
#include <event2/dns_compat.h>

#include "dns/resolver/base.h"

static struct evdns_base *shared;

static bool
have_shared(void)
{
	if (shared == NULL)
		shared = evdns_base_new(NULL, 0);
	return shared != NULL;
}

struct evdns_base *
evdns_get_global_base(void)
{
	return shared;
}

int
evdns_init(void)
{
	if (shared == NULL) {
		shared = evdns_base_new(NULL, EVDNS_BASE_INITIALIZE_NAMESERVERS);
		return shared ? 0 : -1;
	}
	evdns_base_clear_host_addresses(shared);
	return et_dns_configure_from_system(shared) ? 0 : -1;
}

void
evdns_shutdown(int fail_requests)
{
	struct evdns_base *dns = shared;
	shared = NULL;
	if (dns != NULL)
		evdns_base_free(dns, fail_requests);
	evdns_set_log_fn(NULL);
}

int
evdns_nameserver_add(unsigned long int address)
{
	return have_shared() ? evdns_base_nameserver_add(shared, address) : -1;
}

int
evdns_nameserver_ip_add(const char *ip_as_string)
{
	return have_shared() ? evdns_base_nameserver_ip_add(shared, ip_as_string) : -1;
}

int
evdns_count_nameservers(void)
{
	return shared ? evdns_base_count_nameservers(shared) : 0;
}

int
evdns_clear_nameservers_and_suspend(void)
{
	return shared ? evdns_base_clear_nameservers_and_suspend(shared) : -1;
}

int
evdns_resume(void)
{
	return shared ? evdns_base_resume(shared) : -1;
}

int
evdns_resolve_ipv4(const char *name, int flags, evdns_callback_type callback, void *ptr)
{
	return shared && evdns_base_resolve_ipv4(shared, name, flags, callback, ptr) ? 0 : -1;
}

int
evdns_resolve_ipv6(const char *name, int flags, evdns_callback_type callback, void *ptr)
{
	return shared && evdns_base_resolve_ipv6(shared, name, flags, callback, ptr) ? 0 : -1;
}

int
evdns_resolve_reverse(const struct in_addr *in, int flags, evdns_callback_type callback, void *ptr)
{
	return shared && evdns_base_resolve_reverse(shared, in, flags, callback, ptr) ? 0 : -1;
}

int
evdns_resolve_reverse_ipv6(const struct in6_addr *in, int flags, evdns_callback_type callback,
                           void *ptr)
{
	return shared && evdns_base_resolve_reverse_ipv6(shared, in, flags, callback, ptr) ? 0 : -1;
}

int
evdns_set_option(const char *option, const char *val, int flags)
{
	return have_shared() ? evdns_base_set_option(shared, option, val) : -1;
}

int
evdns_resolv_conf_parse(int flags, const char *const filename)
{
	return have_shared() ? evdns_base_resolv_conf_parse(shared, flags, filename)
	                     : EVDNS_ERROR_OUT_OF_MEMORY;
}

void
evdns_search_clear(void)
{
	if (shared != NULL)
		evdns_base_search_clear(shared);
}

void
evdns_search_add(const char *domain)
{
	if (have_shared())
		evdns_base_search_add(shared, domain);
}

void
evdns_search_ndots_set(const int ndots)
{
	if (have_shared())
		evdns_base_search_ndots_set(shared, ndots);
}

struct evdns_server_port *
evdns_add_server_port(evutil_socket_t socket, int flags, evdns_request_callback_fn_type callback,
                      void *user_data)
{
	return evdns_add_server_port_with_base(NULL, socket, flags, callback, user_data);
}

/* These have had no effect since libevent 2.0. */

void
evdns_set_transaction_id_fn(ev_uint16_t (*fn)(void))
{
}

void
evdns_set_random_bytes_fn(void (*fn)(char *, size_t))
{
}
