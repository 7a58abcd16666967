/* The DNS log: the program's function from evdns_set_log_fn, or else the usual one. */
#ifndef ET_DNS_LOG_H
#define ET_DNS_LOG_H

#include <event2/dns.h>

#include "sys/log.h"

extern _Atomic evdns_debug_log_fn_type et_dns_log_fn;

/* Programs match some of these texts; docs/dns.md lists them, and those that may name a host. */
ET_COLD void et_dns_log(enum et_severity severity, const char *format, ...) ET_PRINTF(2, 3);

static inline bool
et_dns_debugging(void)
{
	return et_unlikely(et_dns_log_fn != NULL || et_hooks.log_debug);
}

#endif
