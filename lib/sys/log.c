#include "sys/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/error.h"

enum { MAX_LINE = 1024 };

/* Names and paths that end up in a message must not forge a line or drive a terminal. */
static void
mask_controls(char *text)
{
	for (; *text != '\0'; text++) {
		if (((unsigned char)*text < ' ' && *text != '\t') || *text == '\x7f')
			*text = '?';
	}
}

void
et_vlog(enum et_severity severity, int err, const char *format, va_list values)
{
	static const char *const labels[] = { "debug", "msg", "warn", "err" };
	int saved_errno = errno, socket_error = et_socket_error();
	char line[MAX_LINE] = "";

	vsnprintf(line, sizeof line, format, values);
	if (err != 0) {
		size_t used = strlen(line);
		snprintf(line + used, sizeof line - used, ": %s", et_error_text(err));
	}
	mask_controls(line);

	if (et_hooks.log != NULL)
		et_hooks.log(severity, line);
	else
		fprintf(stderr, "[%s] %s\n", labels[severity], line);
	et_set_socket_error(socket_error);
	errno = saved_errno;
}

void
et_log(enum et_severity severity, int err, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	et_vlog(severity, err, format, values);
	va_end(values);
}

int
et_fail(int negative_errno, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	et_vlog(ET_LOG_WARN, -negative_errno, format, values);
	va_end(values);
	et_set_socket_error(-negative_errno);
	return -1;
}

void
et_fatal(int code, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	et_vlog(ET_LOG_ERR, 0, format, values);
	va_end(values);

	if (et_hooks.fatal != NULL)
		et_hooks.fatal(code);
	else if (code == ET_ABORT)
		abort();
	exit(code);
}
