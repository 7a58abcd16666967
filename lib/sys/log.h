/* Messages for the program's log callback, or stderr. No call here changes errno unasked. */
#ifndef ET_SYS_LOG_H
#define ET_SYS_LOG_H

#include <stdarg.h>

#include "sys/hooks.h"

/* The values of EVENT_LOG_*. */
enum et_severity { ET_LOG_DEBUG, ET_LOG_MSG, ET_LOG_WARN, ET_LOG_ERR };

/* Logs one line; control characters in it become '?'. A non-zero `err` is an errno value, whose
 * text follows a colon. */
ET_COLD void et_vlog(enum et_severity severity, int err, const char *format, va_list values)
	ET_PRINTF(3, 0);
ET_COLD void et_log(enum et_severity severity, int err, const char *format, ...) ET_PRINTF(3, 4);

#define et_warn(...) et_log(ET_LOG_WARN, 0, __VA_ARGS__)
#define et_debug(...)                                                                              \
	(et_unlikely(et_hooks.log_debug) ? et_log(ET_LOG_DEBUG, 0, __VA_ARGS__) : (void)0)

/* Turns a worker's -errno into a public failure: warns, sets errno and returns -1. */
ET_COLD int et_fail(int negative_errno, const char *format, ...) ET_PRINTF(2, 3);

/* The code that a program's fatal callback gets for a broken rule, as under libevent. */
#define ET_ABORT ((int)0xdeaddead)

/* Logs an error and calls the program's fatal callback. Then it exits with `code`, or aborts if
 * that is ET_ABORT and there was no callback. */
ET_COLD _Noreturn void et_fatal(int code, const char *format, ...) ET_PRINTF(2, 3);

#endif
