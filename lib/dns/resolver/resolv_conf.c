/* Applying resolv.conf, when the program asks and again when the file changes.
 *
 * The program's call adds to the settings, as in libevent. A reload replaces what the file gave
 * before, and leaves what the program has set since. Servers that are still listed keep their
 * sockets and their health. */
#include "dns/resolver/resolv_conf.h"

#include <string.h>

#include "dns/log.h"
#include "dns/resolver/nameserver.h"
#include "sys/alloc.h"
#include "sys/error.h"
#include "sys/name_service.h"
#include "sys/text.h"
#include "wire/resolv_conf.h"

enum { MAX_WORD = 255 };

struct parse {
	struct evdns_base *dns;
	int flags;
	const char *path;
	struct et_config_text text;
	bool is_reload, has_search_line, ran_short;
	unsigned servers_listed;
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
	if (parse->is_reload && parse->ran_short) {
		et_dns_domains_release(list);
		return;
	}
	et_dns_domains_release(parse->dns->search_list);
	parse->dns->search_list = list;
	parse->dns->resolv_conf.search_is_overridden = false;
	parse->has_search_line = true;
}

static bool
add_nameserver(struct parse *parse, const char *word)
{
	struct et_dns_peer address;
	if (!et_dns_parse_peer(word, &address))
		return false;
	et_set_socket_error(0);
	int result = et_dns_list_server(parse->dns, &address), err = et_socket_error();
	parse->servers_listed += result == ET_DNS_ADDED || result == ET_DNS_ADD_DUPLICATE;
	if (result == ET_DNS_ADD_NO_SOCKET && err != 0)
		et_dns_log(ET_LOG_WARN, "No socket for the nameserver %s: %s", word,
		           et_error_text(err));
	parse->ran_short |= result == ET_DNS_ADD_NO_MEMORY ||
	                    (result == ET_DNS_ADD_NO_SOCKET && et_dns_is_shortage(err));
	return true;
}

static bool
set_option(struct parse *parse, const char *word)
{
	const char *colon = strchr(word, ':');
	const char *value = colon != NULL && colon[1] != '\0' ? colon + 1 : NULL;
	struct et_dns_resolv_conf *conf = &parse->dns->resolv_conf;
	if (parse->is_reload && (conf->overridden & et_dns_option_bit(word)))
		return true;
	if (parse->flags & DNS_OPTION_MISC)
		conf->overridden &= ~et_dns_option_bit(word);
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
			et_dns_log(ET_LOG_WARN, "%s:%u: skipping \"%s\", which %s",
			           parse->path ? parse->path : "the system",
			           parse->text.line_number, text, complaint);
	}
}

static bool
may_set_search_list(const struct parse *parse)
{
	return (parse->flags & DNS_OPTION_SEARCH) &&
	       !(parse->is_reload && parse->dns->resolv_conf.search_is_overridden);
}

static void
apply_statements(struct parse *parse)
{
	struct et_resolv_statement statement;
	while (et_resolv_conf_next(&parse->text, &statement)) {
		if (statement.keyword == ET_RESOLV_OPTIONS)
			apply_words(parse, statement.words, set_option, "has a malformed value");
		else if (statement.keyword != ET_RESOLV_NAMESERVER) {
			if (may_set_search_list(parse))
				set_search_list(parse, statement.words);
		} else if (parse->flags & DNS_OPTION_NAMESERVERS)
			apply_words(parse, statement.words, add_nameserver, "is not an IP address");
	}
}

/* Without a search line, the list is this machine's own domain, or empty. */
static void
search_own_domain(struct parse *parse)
{
	char host[ET_DNS_MAX_NAME + 1];
	const char *domain = et_host_name(host, sizeof host) ? strchr(host, '.') : NULL;
	if (domain != NULL || parse->is_reload)
		set_search_list(parse, et_span_of(domain != NULL ? domain : ""));
}

/* What another file gave before counts as the program's from now on. */
static bool
remember_file(struct evdns_base *dns, const char *path, int flags)
{
	struct et_dns_resolv_conf *conf = &dns->resolv_conf;
	if (path != NULL && conf->file.path != NULL && strcmp(path, conf->file.path) == 0) {
		conf->flags |= flags;
		return true;
	}
	char *copy = path != NULL ? et_strdup(path) : NULL;
	if (path != NULL && copy == NULL)
		return false;
	et_free(conf->file.path);
	conf->file = (struct et_dns_config_file){ .path = copy };
	conf->flags = flags;
	conf->options_without = dns->options;
	conf->search_is_overridden = dns->search_list != NULL;
	et_dns_relabel_servers(dns, ET_DNS_LISTED, ET_DNS_BY_PROGRAM);
	return true;
}

/* A file that would not open counts as an empty one, but for the result. */
static int
parse_locked(struct parse *parse, bool was_opened)
{
	struct evdns_base *dns = parse->dns;
	int result = was_opened ? EVDNS_ERROR_NONE : EVDNS_ERROR_FAILED_TO_OPEN_FILE;
	if (!remember_file(dns, parse->path, parse->flags))
		return EVDNS_ERROR_OUT_OF_MEMORY;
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
	char hosts[ET_PATH_MAX];
	if ((flags & DNS_OPTION_HOSTSFILE) &&
	    et_dns_hosts_files_add(dns, et_hosts_path(hosts)) == ET_FILE_NO_MEMORY)
		return EVDNS_ERROR_OUT_OF_MEMORY;

	char *text = NULL;
	size_t len = 0;
	switch (filename ? et_dns_read_config(filename, ET_DNS_MAX_RESOLV_CONF_SIZE, &text, &len)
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

/* On a system that keeps these in no file. */
static int
apply_settings(struct evdns_base *dns, int flags, const char *settings)
{
	char hosts[ET_PATH_MAX];
	if (et_dns_hosts_files_add(dns, et_hosts_path(hosts)) == ET_FILE_NO_MEMORY)
		return EVDNS_ERROR_OUT_OF_MEMORY;
	struct parse parse = { dns, flags, NULL, .text.rest = et_span_of(settings) };
	et_lock(dns->lock);
	int result = parse_locked(&parse, true);
	et_unlock(dns->lock);
	return result;
}

/* resolv.conf(5): with no file, or no server in it, the local machine's is used. */
bool
et_dns_configure_from_system(struct evdns_base *dns)
{
	bool no_default = dns->flags & EVDNS_BASE_NAMESERVERS_NO_DEFAULT;
	int flags = DNS_OPTIONS_ALL | (no_default ? DNS_OPTION_NAMESERVERS_NO_DEFAULT : 0);
	char settings[ET_MAX_RESOLVER_SETTINGS];
	int err = et_describe_name_servers(settings);
	if (err != 0 && err != -ENOTSUP) {
		et_fail(err, "evdns: cannot list the system's name servers");
		return false;
	}
	int result = err == 0 ? apply_settings(dns, flags, settings)
	                      : evdns_base_resolv_conf_parse(dns, flags, "/etc/resolv.conf");
	if (result == EVDNS_ERROR_FAILED_TO_OPEN_FILE ||
	    result == EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED)
		return no_default || evdns_base_count_nameservers(dns) > 0;
	return result == EVDNS_ERROR_NONE;
}

/* Reloading */

static bool
lists_a_server(struct et_span text)
{
	struct et_config_text in = { .rest = text };
	struct et_resolv_statement statement;
	struct et_dns_peer unused;
	char word[MAX_WORD + 1];
	while (et_resolv_conf_next(&in, &statement)) {
		if (statement.keyword != ET_RESOLV_NAMESERVER || statement.words.len > MAX_WORD)
			continue;
		*(char *)et_write_bytes(word, statement.words.data, statement.words.len) = '\0';
		if (et_dns_parse_peer(word, &unused))
			return true;
	}
	return false;
}

/* The new servers are added before the old ones go, so that queries always have one to move to. */
enum et_dns_reload
et_dns_resolv_conf_reload(struct evdns_base *dns, struct et_span text)
{
	struct et_dns_resolv_conf *conf = &dns->resolv_conf;
	struct parse parse = {
		dns, conf->flags, conf->file.path, { .rest = text }, .is_reload = true
	};
	if ((conf->flags & DNS_OPTION_NAMESERVERS) && !lists_a_server(text))
		return ET_DNS_RELOAD_REFUSED;

	dns->options = conf->options_without;
	et_dns_relabel_servers(dns, ET_DNS_LISTED, ET_DNS_NO_LONGER_LISTED);
	apply_statements(&parse);
	if (may_set_search_list(&parse) && !parse.has_search_line)
		search_own_domain(&parse);
	if (!parse.ran_short && parse.servers_listed > 0)
		et_dns_remove_unlisted_servers(dns);
	et_dns_relabel_servers(dns, ET_DNS_NO_LONGER_LISTED, ET_DNS_LISTED);

	et_dns_cache_forget_learned(&dns->cache);
	et_dns_start_waiting(dns);
	return parse.ran_short ? ET_DNS_RELOAD_LATER : ET_DNS_RELOADED;
}
