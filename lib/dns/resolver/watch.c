/* Each file is looked at once a second, by its path, which sees a rewrite, a rename and a changed
 * link alike, and needs nothing that a sandbox or another system might lack.
 *
 *   CHANGING --the same at the next check, and read--> DEALT_WITH --another version--> CHANGING
 *
 * Nothing says that a writer has finished, so a file is read only once it has been quiet. One whose
 * last line has no ending has to be quiet for longer: it may have been cut, or typed so. A file
 * starts as CHANGING, since it may have changed between its loading and the start of watching. */
#include "dns/resolver/watch.h"

#include <string.h>

#include "dns/log.h"
#include "dns/resolver/base.h"
#include "sys/alloc.h"

enum { CHECK_INTERVAL_NS = ET_NS_PER_S, QUIET_CHECKS_FOR_AN_OPEN_LINE = 10 };

/* Notes the file's version, and says whether it is the one that was seen last. */
static bool
is_unchanged(struct et_dns_config_file *file)
{
	struct et_file_version now = { 0 };
	bool exists = et_file_version_of(file->path, &now);
	if (exists && memcmp(&now, &file->version, sizeof now) == 0)
		return true;
	file->state = ET_DNS_FILE_CHANGING;
	file->version = now;
	file->quiet_checks = 0;
	return false;
}

static bool
ends_with_a_whole_line(struct et_span text)
{
	return text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r';
}

/* `hosts` is NULL for resolv.conf. */
static enum et_dns_reload
apply(struct evdns_base *dns, struct et_dns_hosts_file *hosts, struct et_dns_config_file *file,
      struct et_span text)
{
	if (!is_unchanged(file))
		return ET_DNS_RELOAD_LATER;
	if (text.len == 0 || memchr(text.data, '\0', text.len) != NULL)
		return ET_DNS_RELOAD_REFUSED;
	if (!ends_with_a_whole_line(text) && file->quiet_checks < QUIET_CHECKS_FOR_AN_OPEN_LINE)
		return ET_DNS_RELOAD_LATER;
	return hosts != NULL ? et_dns_hosts_file_reload(hosts, text)
	                     : et_dns_resolv_conf_reload(dns, text);
}

static void
check_file(struct evdns_base *dns, struct et_dns_hosts_file *hosts)
{
	struct et_dns_config_file *file = hosts != NULL ? &hosts->file : &dns->resolv_conf.file;
	if (file->path == NULL || !is_unchanged(file) || file->state == ET_DNS_FILE_DEALT_WITH)
		return;
	file->quiet_checks++;

	char *text = NULL;
	size_t len = 0, limit = hosts != NULL ? ET_DNS_MAX_HOSTS_SIZE : ET_DNS_MAX_RESOLV_CONF_SIZE;
	enum et_file_result read = et_dns_read_config(file->path, limit, &text, &len);
	enum et_dns_reload result =
		read == ET_FILE_NO_MEMORY ? ET_DNS_RELOAD_LATER : ET_DNS_RELOAD_REFUSED;
	if (read == ET_FILE_OK)
		result = apply(dns, hosts, file, (struct et_span){ text, len });
	et_free(text);

	if (result != ET_DNS_RELOAD_LATER)
		file->state = ET_DNS_FILE_DEALT_WITH;
	if (result == ET_DNS_RELOAD_REFUSED)
		et_dns_log(ET_LOG_WARN, "%s is unreadable or incomplete; its last settings stay",
		           file->path);
}

static void
schedule_check(struct evdns_base *dns)
{
	et_dns_deadline_set(&dns->file_checks, dns->events, &dns->next_file_check,
	                    CHECK_INTERVAL_NS);
}

void
et_dns_on_file_check(struct et_dns_deadline *check)
{
	struct evdns_base *dns = ET_CONTAINER_OF(check, struct evdns_base, next_file_check);
	check_file(dns, NULL);
	for (struct et_dns_hosts_file *each = dns->hosts_files; each != NULL; each = each->next)
		check_file(dns, each);
	schedule_check(dns);
}

int
eventail_dns_watch_config(struct evdns_base *dns, int on)
{
	et_lock(dns->lock);
	bool failed = on && !et_dns_has_loop(dns);
	if (!on)
		et_dns_deadline_clear(&dns->file_checks, &dns->next_file_check);
	else if (!failed && dns->next_file_check.at == 0)
		schedule_check(dns);
	et_unlock(dns->lock);
	return failed ? -1 : 0;
}
