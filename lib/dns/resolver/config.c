/* Configuring a resolver: by call, from resolv.conf and from hosts files. */
#include <limits.h>
#include <string.h>

#include "dns/log.h"
#include "dns/resolver/hosts.h"
#include "dns/resolver/nameserver.h"
#include "sys/alloc.h"
#include "sys/name_service.h"
#include "sys/read_file.h"
#include "wire/resolv_conf.h"

enum { MAX_RESOLV_CONF_SIZE = 1 << 20, MAX_HOSTS_SIZE = 1 << 28, MAX_WORD = 255 };

/* Such a failure says nothing of the file or the server, so no default may take their place. */
static bool
is_shortage(int err)
{
	return err == ENOMEM || err == ENOBUFS || err == EMFILE || err == ENFILE;
}

/* Like et_read_file. A file with NULs in it, as UTF-16 has, would be misread in silence. */
static enum et_file_result
read_text(const char *path, size_t limit, char **text, size_t *len)
{
	enum et_file_result result = et_read_file(path, limit, text, len);
	if (result == ET_FILE_CANNOT_OPEN && is_shortage(errno))
		return ET_FILE_NO_MEMORY;
	if (result == ET_FILE_TOO_LARGE)
		et_dns_log(ET_LOG_WARN, "%s is larger than the limit of %zu bytes", path, limit);
	else if (result == ET_FILE_OK && strlen(*text) < *len)
		et_dns_log(ET_LOG_WARN, "%s holds NUL bytes; save it as ASCII or UTF-8", path);
	return result;
}

int
evdns_base_set_option(struct evdns_base *dns, const char *option, const char *val)
{
	et_lock(dns->lock);
	struct et_dns_options before = dns->options;
	bool is_valid = et_dns_set_option(&dns->options, option, val, DNS_OPTIONS_ALL);
	if (dns->options.max_in_flight > before.max_in_flight)
		et_dns_start_waiting(dns);
	if (dns->options.ndots != before.ndots || dns->options.cache_size < before.cache_size)
		et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);
	return is_valid ? 0 : -1;
}

/* The search list */

static void
replace_search_list(struct evdns_base *dns, struct et_dns_domain *list)
{
	et_dns_domains_release(dns->search_list);
	dns->search_list = list;
	et_dns_cache_forget_learned(&dns->cache);
}

void
evdns_base_search_clear(struct evdns_base *dns)
{
	et_lock(dns->lock);
	replace_search_list(dns, NULL);
	dns->options.ndots = et_dns_default_options.ndots;
	et_unlock(dns->lock);
}

void
evdns_base_search_add(struct evdns_base *dns, const char *domain)
{
	et_lock(dns->lock);
	if (!et_dns_domain_insert(&dns->search_list, et_span_of(domain)))
		et_dns_log(ET_LOG_WARN, "evdns_base_search_add: out of memory");
	et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);
}

void
evdns_base_search_ndots_set(struct evdns_base *dns, const int ndots)
{
	et_lock(dns->lock);
	dns->options.ndots = ndots;
	et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);
}

/* Hosts files */

static enum et_file_result
load_hosts(struct evdns_base *dns, const char *path)
{
	struct et_span text = et_span_of("127.0.0.1 localhost\n::1 localhost\n");
	char *contents = NULL;
	enum et_file_result result =
		path ? read_text(path, MAX_HOSTS_SIZE, &contents, &text.len) : ET_FILE_OK;
	if (contents != NULL)
		text.data = contents;

	et_lock(dns->lock);
	if (!et_dns_hosts_load(&dns->hosts, text, path))
		result = ET_FILE_NO_MEMORY;
	et_unlock(dns->lock);
	et_free(contents);
	return result;
}

int
evdns_base_load_hosts(struct evdns_base *dns, const char *hosts_fname)
{
	return load_hosts(dns, hosts_fname) == ET_FILE_OK ? 0 : -1;
}

void
evdns_base_clear_host_addresses(struct evdns_base *dns)
{
	et_lock(dns->lock);
	et_dns_hosts_clear(&dns->hosts);
	et_unlock(dns->lock);
}

/* resolv.conf */

struct parse {
	struct evdns_base *dns;
	int flags;
	const char *path;
	struct et_config_text text;
	bool has_search_line, ran_short;
};

static void
set_search_list(struct parse *parse, struct et_span domains)
{
	struct et_dns_domain *list = NULL, **end = &list;
	struct et_span domain;
	while (et_config_take_word(&domains, &domain)) {
		parse->ran_short |= !et_dns_domain_insert(end, domain);
		if (*end != NULL)
			end = &(*end)->next;
	}
	replace_search_list(parse->dns, list);
	parse->has_search_line = true;
}

static bool
add_nameserver(struct parse *parse, const char *word)
{
	struct et_dns_peer unused;
	if (!et_dns_parse_peer(word, &unused))
		return false;
	et_set_socket_error(0);
	int result = evdns_base_nameserver_ip_add(parse->dns, word), err = et_socket_error();
	if (result == ET_DNS_ADD_NO_SOCKET && err != 0)
		et_dns_log(ET_LOG_WARN, "No socket for the nameserver %s: %s", word, strerror(err));
	parse->ran_short |= result == ET_DNS_ADD_NO_MEMORY ||
	                    (result == ET_DNS_ADD_NO_SOCKET && is_shortage(err));
	return true;
}

static bool
set_option(struct parse *parse, const char *word)
{
	const char *colon = strchr(word, ':');
	const char *value = colon != NULL && colon[1] != '\0' ? colon + 1 : NULL;
	return et_dns_set_option(&parse->dns->options, word, value, parse->flags);
}

static void
apply_words(struct parse *parse, struct et_span words, bool (*apply)(struct parse *, const char *),
            const char *complaint)
{
	char text[MAX_WORD + 1];
	struct et_span word;
	while (et_config_take_word(&words, &word)) {
		size_t len = ET_MIN(word.len, MAX_WORD);
		memcpy(text, word.data, len);
		text[len] = '\0';
		if (len < word.len || !apply(parse, text))
			et_dns_log(ET_LOG_WARN, "%s:%u: skipping \"%s\", which %s", parse->path,
			           parse->text.line_number, text, complaint);
	}
}

static void
apply_statements(struct parse *parse)
{
	struct et_resolv_statement statement;
	while (et_resolv_conf_next(&parse->text, &statement)) {
		if (statement.keyword == ET_RESOLV_OPTIONS)
			apply_words(parse, statement.words, set_option, "has a malformed value");
		else if (statement.keyword != ET_RESOLV_NAMESERVER) {
			if (parse->flags & DNS_OPTION_SEARCH)
				set_search_list(parse, statement.words);
		} else if (parse->flags & DNS_OPTION_NAMESERVERS)
			apply_words(parse, statement.words, add_nameserver, "is not an IP address");
	}
}

static void
search_own_domain(struct parse *parse)
{
	char host[ET_DNS_MAX_NAME + 1];
	if (et_host_name(host, sizeof host) && strchr(host, '.') != NULL)
		set_search_list(parse, et_span_of(strchr(host, '.')));
}

/* A file that would not open counts as an empty one, but for the result. */
static int
parse_locked(struct parse *parse, bool was_opened)
{
	struct evdns_base *dns = parse->dns;
	int result = was_opened ? EVDNS_ERROR_NONE : EVDNS_ERROR_FAILED_TO_OPEN_FILE;
	apply_statements(parse);
	et_dns_cache_forget_learned(&dns->cache);

	if ((parse->flags & DNS_OPTION_SEARCH) && !parse->has_search_line && !dns->search_list)
		search_own_domain(parse);
	if ((parse->flags & DNS_OPTION_NAMESERVERS) &&
	    !(parse->flags & DNS_OPTION_NAMESERVERS_NO_DEFAULT) && !parse->ran_short &&
	    (dns->server_count == 0 || !was_opened)) {
		add_nameserver(parse, "127.0.0.1");
		if (was_opened)
			result = EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED;
	}
	return parse->ran_short ? EVDNS_ERROR_OUT_OF_MEMORY : result;
}

int
evdns_base_resolv_conf_parse(struct evdns_base *dns, int flags, const char *const filename)
{
	if ((flags & DNS_OPTION_HOSTSFILE) && load_hosts(dns, "/etc/hosts") == ET_FILE_NO_MEMORY)
		return EVDNS_ERROR_OUT_OF_MEMORY;

	char *text = NULL;
	size_t len = 0;
	switch (filename ? read_text(filename, MAX_RESOLV_CONF_SIZE, &text, &len)
	                 : ET_FILE_CANNOT_OPEN) {
	case ET_FILE_CANNOT_READ:
		return EVDNS_ERROR_FAILED_TO_STAT_FILE;
	case ET_FILE_TOO_LARGE:
		return EVDNS_ERROR_FILE_TOO_LARGE;
	case ET_FILE_NO_MEMORY:
		return EVDNS_ERROR_OUT_OF_MEMORY;
	default:
		break;
	}

	struct parse parse = { dns, flags, filename, .text.rest = { text, len } };
	et_lock(dns->lock);
	int result = parse_locked(&parse, text != NULL);
	et_unlock(dns->lock);
	et_free(text);
	return result;
}

/* resolv.conf(5): with no file, or no server in it, the local machine's is used. */
bool
et_dns_configure_from_system(struct evdns_base *dns)
{
	bool no_default = dns->flags & EVDNS_BASE_NAMESERVERS_NO_DEFAULT;
	int flags = DNS_OPTIONS_ALL | (no_default ? DNS_OPTION_NAMESERVERS_NO_DEFAULT : 0);
	int result = evdns_base_resolv_conf_parse(dns, flags, "/etc/resolv.conf");
	if (result == EVDNS_ERROR_FAILED_TO_OPEN_FILE ||
	    result == EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED)
		return no_default || evdns_base_count_nameservers(dns) > 0;
	return result == EVDNS_ERROR_NONE;
}
