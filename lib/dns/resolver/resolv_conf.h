/* The resolv.conf that a resolver read last, and which of its settings came from there. */
#ifndef ET_DNS_RESOLVER_RESOLV_CONF_H
#define ET_DNS_RESOLVER_RESOLV_CONF_H

#include "dns/resolver/config_file.h"
#include "dns/resolver/options.h"
#include "wire/span.h"

struct evdns_base;

struct et_dns_resolv_conf {
	struct et_dns_config_file file;
	int flags;                             /* The DNS_OPTION_ parts that were asked for. */
	struct et_dns_options options_without; /* What the options would be but for this file. */
	uint32_t overridden;                   /* The options that the program has set since. */
	bool search_is_overridden;
};

/* From the loop only. `text` takes the place of what the file said before. */
enum et_dns_reload et_dns_resolv_conf_reload(struct evdns_base *dns, struct et_span text);

/* Applies /etc/resolv.conf and /etc/hosts. It takes the lock itself. */
bool et_dns_configure_from_system(struct evdns_base *dns);

#endif
