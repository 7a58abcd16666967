/* Where messages and fatal errors go. */
#include "sys/log.h"

#include <event2/event.h>

/* No header declares these two, but generated RPC code calls them. */
EVENT2_EXPORT_SYMBOL void event_warn(const char *format, ...) ET_PRINTF(1, 2);
EVENT2_EXPORT_SYMBOL void event_warnx(const char *format, ...) ET_PRINTF(1, 2);

void
event_set_log_callback(event_log_cb callback)
{
	et_hooks.log = callback;
}

void
event_set_fatal_callback(event_fatal_cb callback)
{
	et_hooks.fatal = callback;
}

void
event_enable_debug_logging(ev_uint32_t which)
{
	et_hooks.log_debug = which != EVENT_DBG_NONE;
}

static const char *
or_empty(const char *format)
{
	return format ? format : "";
}

/* Warns, with the text for errno at the end. */
void
event_warn(const char *format, ...)
{
	va_list values;
	va_start(values, format);
	et_vlog(ET_LOG_WARN, errno, or_empty(format), values);
	va_end(values);
}

void
event_warnx(const char *format, ...)
{
	va_list values;
	va_start(values, format);
	et_vlog(ET_LOG_WARN, 0, or_empty(format), values);
	va_end(values);
}
