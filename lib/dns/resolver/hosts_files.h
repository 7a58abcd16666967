/* The hosts files that a resolver has loaded. Each has its own table, so that it can be read again
 * whatever has become of the others. */
#ifndef ET_DNS_RESOLVER_HOSTS_FILES_H
#define ET_DNS_RESOLVER_HOSTS_FILES_H

#include "dns/resolver/config_file.h"
#include "dns/resolver/hosts.h"

struct evdns_base;

struct et_dns_hosts_file {
	struct et_dns_hosts_file *next; /* Loaded later. */
	struct et_dns_config_file file;
	struct et_hash_table names;
};

/* With a NULL `path`, or a file that cannot be read, it adds localhost. It takes the lock itself.
 */
enum et_file_result et_dns_hosts_files_add(struct evdns_base *dns, const char *path);

void et_dns_hosts_files_clear(struct evdns_base *dns);

/* As et_dns_hosts_find, through all of them in order. */
bool et_dns_hosts_files_find(const struct evdns_base *dns, struct et_span name,
                             struct et_dns_list *list);

enum et_dns_reload et_dns_hosts_file_reload(struct et_dns_hosts_file *hosts, struct et_span text);

#endif
