#include "dns/resolver/config_file.h"

#include <errno.h>
#include <string.h>

#include "dns/log.h"

bool
et_dns_is_shortage(int err)
{
	return err == ENOMEM || err == ENOBUFS || err == EMFILE || err == ENFILE;
}

enum et_file_result
et_dns_read_config(const char *path, size_t limit, char **text, size_t *len)
{
	enum et_file_result result = et_read_file(path, limit, text, len);
	if (result == ET_FILE_CANNOT_OPEN && et_dns_is_shortage(errno))
		return ET_FILE_NO_MEMORY;
	if (result == ET_FILE_TOO_LARGE)
		et_dns_log(ET_LOG_WARN, "%s is larger than the limit of %zu bytes", path, limit);
	else if (result == ET_FILE_OK && strlen(*text) < *len)
		et_dns_log(ET_LOG_WARN, "%s holds NUL bytes; save it as ASCII or UTF-8", path);
	return result;
}
