#include "dns/resolver/hosts_files.h"

#include <string.h>

#include "dns/resolver/base.h"
#include "sys/alloc.h"

static bool
is_same_path(const char *a, const char *b)
{
	return a != NULL && b != NULL ? strcmp(a, b) == 0 : a == b;
}

/* The last one if it has this path, or else a new one at the end. */
static struct et_dns_hosts_file *
place_for(struct evdns_base *dns, const char *path)
{
	struct et_dns_hosts_file **link = &dns->hosts_files, *last = NULL;
	for (; *link != NULL; link = &last->next)
		last = *link;
	if (last != NULL && is_same_path(last->file.path, path))
		return last;

	struct et_dns_hosts_file *hosts = et_calloc(1, sizeof *hosts);
	if (hosts == NULL || (path != NULL && (hosts->file.path = et_strdup(path)) == NULL)) {
		et_free(hosts);
		return NULL;
	}
	return *link = hosts;
}

enum et_file_result
et_dns_hosts_files_add(struct evdns_base *dns, const char *path)
{
	struct et_span text = et_span_of("127.0.0.1 localhost\n::1 localhost\n");
	char *contents = NULL;
	enum et_file_result result =
		path ? et_dns_read_config(path, ET_DNS_MAX_HOSTS_SIZE, &contents, &text.len)
		     : ET_FILE_OK;
	if (contents != NULL)
		text.data = contents;

	et_lock(dns->lock);
	struct et_dns_hosts_file *hosts = place_for(dns, path);
	if (hosts == NULL || !et_dns_hosts_load(&hosts->names, text, path))
		result = ET_FILE_NO_MEMORY;
	et_unlock(dns->lock);
	et_free(contents);
	return result;
}

void
et_dns_hosts_files_clear(struct evdns_base *dns)
{
	for (struct et_dns_hosts_file *hosts; (hosts = dns->hosts_files) != NULL;) {
		dns->hosts_files = hosts->next;
		et_dns_hosts_clear(&hosts->names);
		et_free(hosts->file.path);
		et_free(hosts);
	}
}

bool
et_dns_hosts_files_find(const struct evdns_base *dns, struct et_span name, struct et_dns_list *list)
{
	bool found = false;
	for (const struct et_dns_hosts_file *each = dns->hosts_files; each != NULL;
	     each = each->next)
		found |= et_dns_hosts_find(&each->names, name, list);
	return found;
}

enum et_dns_reload
et_dns_hosts_file_reload(struct et_dns_hosts_file *hosts, struct et_span text)
{
	struct et_hash_table names = { 0 };
	if (!et_dns_hosts_load(&names, text, hosts->file.path)) {
		et_dns_hosts_clear(&names);
		return ET_DNS_RELOAD_LATER;
	}
	et_dns_hosts_clear(&hosts->names);
	hosts->names = names;
	return ET_DNS_RELOADED;
}

int
evdns_base_load_hosts(struct evdns_base *dns, const char *hosts_fname)
{
	return et_dns_hosts_files_add(dns, hosts_fname) == ET_FILE_OK ? 0 : -1;
}

void
evdns_base_clear_host_addresses(struct evdns_base *dns)
{
	et_lock(dns->lock);
	et_dns_hosts_files_clear(dns);
	et_unlock(dns->lock);
}
