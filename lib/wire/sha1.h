/* SHA-1, for the WebSocket handshake, where nothing rests on its strength. */
#ifndef ET_WIRE_SHA1_H
#define ET_WIRE_SHA1_H

#include <stdint.h>

#include "wire/span.h"

enum { ET_SHA1_SIZE = 20 };

void et_sha1(struct et_span message, uint8_t digest[static ET_SHA1_SIZE]);

#endif
