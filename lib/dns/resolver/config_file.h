/* A resolv.conf or hosts file that a resolver has read, and may read again. */
#ifndef ET_DNS_RESOLVER_CONFIG_FILE_H
#define ET_DNS_RESOLVER_CONFIG_FILE_H

#include "sys/file_version.h"
#include "sys/read_file.h"

struct et_dns_config_file {
	char *path; /* An et_malloc block, or NULL for no file. */

	/* Changed by watch.c alone */
	enum { ET_DNS_FILE_CHANGING, ET_DNS_FILE_DEALT_WITH } state;
	struct et_file_version version; /* As last seen. */
	unsigned quiet_checks;          /* How many have found that version again. */
};

/* What became of reading one again. */
enum et_dns_reload {
	ET_DNS_RELOADED,
	ET_DNS_RELOAD_REFUSED, /* The text is not fit to use, and nothing has changed. */
	ET_DNS_RELOAD_LATER,   /* Memory or descriptors ran short. */
};

enum { ET_DNS_MAX_RESOLV_CONF_SIZE = 1 << 20, ET_DNS_MAX_HOSTS_SIZE = 1 << 28 };

/* Such a failure says nothing of a file or a server, so no default may take their place. */
bool et_dns_is_shortage(int err);

/* Like et_read_file. It warns of a file that is too large, or that has NULs in it, as UTF-16 has.
 */
enum et_file_result et_dns_read_config(const char *path, size_t limit, char **text, size_t *len);

#endif
