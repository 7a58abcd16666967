#include "dns/log.h"

#include <stdio.h>

_Atomic evdns_debug_log_fn_type et_dns_log_fn;

void
evdns_set_log_fn(evdns_debug_log_fn_type fn)
{
	et_dns_log_fn = fn;
}

void
et_dns_log(enum et_severity severity, const char *format, ...)
{
	evdns_debug_log_fn_type fn = et_dns_log_fn;
	char line[512];
	va_list values;
	va_start(values, format);
	vsnprintf(line, sizeof line, format, values);
	va_end(values);

	if (fn == NULL) {
		et_log(severity, 0, "%s", line);
		return;
	}
	for (char *c = line; *c != '\0'; c++)
		if ((unsigned char)*c < ' ' || *c == '\x7f')
			*c = '?';
	fn(severity >= ET_LOG_WARN, line);
}

const char *
evdns_err_to_string(int err)
{
	static const char *const texts[] = {
		[DNS_ERR_NONE] = "no error",
		[DNS_ERR_FORMAT] = "misformatted query",
		[DNS_ERR_SERVERFAILED] = "server failed",
		[DNS_ERR_NOTEXIST] = "name does not exist",
		[DNS_ERR_NOTIMPL] = "query not implemented",
		[DNS_ERR_REFUSED] = "refused",
		[DNS_ERR_TRUNCATED] = "reply truncated or ill-formed",
		[DNS_ERR_UNKNOWN] = "unknown",
		[DNS_ERR_TIMEOUT] = "request timed out",
		[DNS_ERR_SHUTDOWN] = "dns subsystem shut down",
		[DNS_ERR_CANCEL] = "dns request canceled",
		[DNS_ERR_NODATA] = "no records in the reply",
	};
	return (size_t)err < ET_COUNT(texts) && texts[err] ? texts[err] : "[Unknown error code]";
}
