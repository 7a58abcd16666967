/* The calls that only Windows has. */
#include <event2/dns.h>
#include <event2/dns_compat.h>

#include "dns/resolver/base.h"

int
evdns_base_config_windows_nameservers(struct evdns_base *base)
{
	return base != NULL && et_dns_configure_from_system(base) ? 0 : -1;
}

int
evdns_config_windows_nameservers(void)
{
	return evdns_init();
}
