/* The vocabulary that every codec shares. */
#ifndef ET_WIRE_SPAN_H
#define ET_WIRE_SPAN_H

#include <stddef.h>
#include <string.h>

/* Bytes that someone else owns. They need not end in a NUL. */
struct et_span {
	const char *data;
	size_t len;
};

static inline struct et_span
et_span_of(const char *text)
{
	return (struct et_span){ text, strlen(text) };
}

enum et_parse { ET_DONE, ET_NEED_MORE, ET_TOO_LONG, ET_MALFORMED };

#endif
