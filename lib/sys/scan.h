/* Searches of contiguous memory. */
#ifndef ET_SYS_SCAN_H
#define ET_SYS_SCAN_H

#include "sys/compiler.h"

struct et_pattern {
	const unsigned char *bytes;
	size_t len;                /* Not 0. */
	bool often_nearly_matches; /* Once that is seen, libc's sturdier search takes over. */
};

/* The first occurrence, or NULL. The time is linear whatever the text. */
const unsigned char *et_scan_for_pattern(const unsigned char *text, size_t len,
                                         struct et_pattern *pattern);

/* The first CR or LF, or NULL. */
const unsigned char *et_scan_for_cr_or_lf(const unsigned char *text, size_t len);

/* The first `c` in a string, or else its end. */
const char *et_scan_string(const char *text, char c);

#endif
