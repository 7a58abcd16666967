/* Checks UTF-8 (RFC 3629) that arrives in pieces. */
#ifndef ET_WIRE_UTF8_H
#define ET_WIRE_UTF8_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/span.h"

/* Starts as zeros. The text may end where nothing is owed. */
struct et_utf8 {
	uint8_t owed;            /* Bytes of the current character. */
	uint8_t lowest, highest; /* What the next of them may be. */
};

/* False at the first byte that no valid text could have there. */
bool et_utf8_check(struct et_utf8 *state, struct et_span piece);

#endif
