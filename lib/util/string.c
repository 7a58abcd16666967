/* Formatting, numbers and comparisons. */
#include <event2/util.h>

#include <stdio.h>
#include <stdlib.h>

#include "sys/text.h"

ev_int64_t
evutil_strtoll(const char *text, char **end, int base)
{
	return strtoll(text, end, base);
}

int
evutil_vsnprintf(char *buf, size_t size, const char *format, va_list values)
{
	if (size == 0)
		return 0;
	int len = vsnprintf(buf, size, format, values);
	if (len < 0)
		buf[0] = '\0';
	return len;
}

int
evutil_snprintf(char *buf, size_t size, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	int len = evutil_vsnprintf(buf, size, format, values);
	va_end(values);
	return len;
}

static inline int
compare_folded(const char *a, const char *b, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		if (a[i] != b[i] && et_to_lower(a[i]) != et_to_lower(b[i]))
			return et_to_lower(a[i]) < et_to_lower(b[i]) ? -1 : 1;
		if (a[i] == '\0')
			break;
	}
	return 0;
}

int
evutil_ascii_strcasecmp(const char *a, const char *b)
{
	return compare_folded(a, b, SIZE_MAX);
}

int
evutil_ascii_strncasecmp(const char *a, const char *b, size_t n)
{
	return compare_folded(a, b, n);
}
