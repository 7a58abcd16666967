/* Each name on a good line of a hosts file is found with that line's address, in any letter case.
 * No resolver is made, so nothing is sent. */
#include "wire/hosts.h"

#include <stdlib.h>
#include <string.h>

#include "dns/log.h"
#include "dns/resolver/hosts.h"
#include "fuzz/fuzz.h"
#include "sys/text.h"
#include "wire/dns_name.h"

static void
ignore_warning(int is_warning, const char *message)
{
}

static bool
has_address(const struct evutil_addrinfo *entry, const struct et_dns_address *address)
{
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)entry->ai_addr;
	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)entry->ai_addr;
	return address->family == AF_INET ? v4->sin_addr.s_addr == address->v4.s_addr
	                                  : IN6_ARE_ADDR_EQUAL(&v6->sin6_addr, &address->v6);
}

static void
check_listed(const struct et_hash_table *hosts, struct et_span name,
             const struct et_dns_address *address)
{
	struct et_dns_hints wanted = { .family = address->family, .socket_type = SOCK_STREAM };
	struct et_dns_list list = { .wanted = &wanted };
	char *folded = fuzz_string(name);
	for (char *c = folded; *c != '\0'; c++)
		*c = (char)et_to_lower((uint8_t)*c);
	fuzz_check(et_dns_hosts_find(hosts, et_span_of(folded), &list));

	const struct evutil_addrinfo *entry = list.first;
	while (entry != NULL && !has_address(entry, address))
		entry = entry->ai_next;
	fuzz_check(entry != NULL);
	evutil_freeaddrinfo(list.first);
	free(folded);
}

FUZZ_TARGET(hosts)
{
	struct et_hash_table hosts = { 0 };
	evdns_set_log_fn(ignore_warning);
	fuzz_check(et_dns_hosts_load(&hosts, input, "input"));
	evdns_set_log_fn(NULL);

	struct et_hosts_reader reader = { .text.rest = input };
	struct et_dns_address address;
	struct et_span name;
	size_t listed = 0;
	while (et_hosts_next(&reader, &name)) {
		fuzz_check(name.len > 0 && memchr(name.data, '#', name.len) == NULL);
		if (et_dns_parse_address(reader.address, &address)) {
			check_listed(&hosts, name, &address);
			listed++;
		}
	}
	fuzz_check(hosts.count <= listed);
	et_dns_hosts_clear(&hosts);
}
