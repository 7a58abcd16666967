/* A resolver's settings, and their names and syntax. */
#ifndef ET_DNS_RESOLVER_OPTIONS_H
#define ET_DNS_RESOLVER_OPTIONS_H

#include "dns/net/peer.h"

struct et_dns_options {
	int ndots;
	int attempts, max_timeouts, max_in_flight;
	int randomize_case;
	int edns_udp_size;
	int probe_backoff_factor, max_probe_timeout_s;
	int receive_buffer, send_buffer; /* 0: the system's. */
	int cache_size;                  /* 0: lookups add nothing to the cache. */
	bool use_tcp, ignore_truncation;
	int64_t timeout_ns, initial_probe_timeout_ns, allowed_skew_ns, tcp_idle_timeout_ns;
	struct et_dns_peer bind_to; /* Its size is 0 if there is none. */
};

extern const struct et_dns_options et_dns_default_options;

/* `name` ends at a colon, if it has one. It is ignored if it is unknown, or not in one of the
 * DNS_OPTION_ `groups`. False if the value is malformed, or NULL for any but a switch. */
bool et_dns_set_option(struct et_dns_options *options, const char *name, const char *value,
                       int groups);

/* A bit of its own for each option, and 0 for a name that is unknown. */
uint32_t et_dns_option_bit(const char *name);

#endif
