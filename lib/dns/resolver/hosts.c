#include "dns/resolver/hosts.h"

#include <string.h>

#include "dns/log.h"
#include "sys/alloc.h"
#include "wire/dns_name.h"
#include "wire/hosts.h"

struct listing {
	struct listing *next;
	struct et_dns_address address;
};

struct host {
	struct et_hash_entry entry;
	struct listing first, *last;
	size_t len;
	char name[];
};

static struct host *
find_host(const struct et_hash_table *hosts, struct et_span name, uint32_t hash)
{
	struct et_hash_entry *entry = NULL;
	while ((entry = et_hash_find(hosts, hash, entry)) != NULL) {
		struct host *host = ET_CONTAINER_OF(entry, struct host, entry);
		if (host->len == name.len && et_dns_same_bytes(host->name, name.data, name.len))
			return host;
	}
	return NULL;
}

static bool
add(struct et_hash_table *hosts, struct et_span name, const struct et_dns_address *address)
{
	uint32_t hash = et_hash_text(name.data, name.len);
	struct host *host = find_host(hosts, name, hash);
	if (host != NULL) {
		if ((host->last->next = et_malloc(sizeof(struct listing))) == NULL)
			return false;
		host->last = host->last->next;
	} else {
		if ((host = et_malloc(sizeof *host + name.len)) == NULL)
			return false;
		host->last = &host->first;
		host->len = name.len;
		memcpy(host->name, name.data, name.len);
		et_hash_add(hosts, &host->entry, hash);
	}
	*host->last = (struct listing){ .address = *address };
	return true;
}

bool
et_dns_hosts_load(struct et_hash_table *hosts, struct et_span text, const char *path)
{
	struct et_hosts_reader reader = { .text.rest = text };
	struct et_dns_address address;
	struct et_span name;
	unsigned address_line = 0;
	bool is_valid = false, has_warned = false;

	while (et_hosts_next(&reader, &name)) {
		if (address_line != reader.text.line_number) {
			address_line = reader.text.line_number;
			is_valid = et_dns_parse_address(reader.address, &address);
		}
		if (is_valid && !add(hosts, name, &address))
			return false;
		if (!is_valid && !has_warned)
			et_dns_log(
				ET_LOG_WARN,
				"%s:%u: skipping this and any other line that does not start with "
				"an IP address",
				path, address_line);
		has_warned |= !is_valid;
	}
	return true;
}

static void
free_host(struct et_hash_entry *entry)
{
	struct host *host = ET_CONTAINER_OF(entry, struct host, entry);
	for (struct listing *listing = host->first.next, *next; listing != NULL; listing = next) {
		next = listing->next;
		et_free(listing);
	}
	et_free(host);
}

void
et_dns_hosts_clear(struct et_hash_table *hosts)
{
	et_hash_clear(hosts, free_host);
}

bool
et_dns_hosts_find(const struct et_hash_table *hosts, struct et_span name, struct et_dns_list *list)
{
	struct host *host =
		hosts->count ? find_host(hosts, name, et_hash_text(name.data, name.len)) : NULL;
	if (host == NULL)
		return false;
	for (struct listing *listing = &host->first; listing != NULL; listing = listing->next)
		et_dns_list_add(list, &listing->address);
	return true;
}
