/* The names from hosts files. */
#ifndef ET_DNS_RESOLVER_HOSTS_H
#define ET_DNS_RESOLVER_HOSTS_H

#include "dns/resolver/addresses.h"
#include "sys/hash.h"

/* Adds the names in the text of the file at `path`. False if memory ran out part of the way. */
bool et_dns_hosts_load(struct et_hash_table *hosts, struct et_span text, const char *path);

void et_dns_hosts_clear(struct et_hash_table *hosts);

/* Adds the addresses of `name` to `list`, in the order of loading. False if it has none at all. */
bool et_dns_hosts_find(const struct et_hash_table *hosts, struct et_span name,
                       struct et_dns_list *list);

#endif
