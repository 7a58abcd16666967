/* Searches of contiguous memory. */
#ifndef ET_BUFFER_SCAN_H
#define ET_BUFFER_SCAN_H

#include <stddef.h>

/* What to look for, and the method that has proved to suit the text. */
struct et_pattern {
	const unsigned char *bytes;
	size_t len; /* Not 0. */
	enum { ET_BY_FIRST_BYTE, ET_BY_BOTH_ENDS, ET_BY_LIBC } method;
};

/* The first occurrence, or NULL. The time is linear whatever the text. */
const unsigned char *et_scan_for_pattern(const unsigned char *text, size_t len,
                                         struct et_pattern *pattern);

/* The first CR or LF, or NULL. */
const unsigned char *et_scan_for_cr_or_lf(const unsigned char *text, size_t len);

#endif
