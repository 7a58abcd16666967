#ifndef ET_BUFFER_FORMAT_H
#define ET_BUFFER_FORMAT_H

#include <stdarg.h>

#include "sys/compiler.h"

/* vsnprintf, made quicker for integers and strings. It leaves `values` unconsumed, and `out`
 * unspecified if the text and its NUL do not fit. */
int et_format(char *out, size_t size, const char *format, va_list values) ET_PRINTF(3, 0);

#endif
