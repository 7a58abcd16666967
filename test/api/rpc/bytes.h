/* A buffer for each test, filled and read in hexadecimal. */
#ifndef TEST_API_RPC_BYTES_H
#define TEST_API_RPC_BYTES_H

#include <event2/buffer.h>

extern struct evbuffer *wire;

void wire_set_up(void);
void wire_tear_down(void);

/* Replaces what `wire` holds by bytes such as "01 ff". */
void wire_holds(const char *hex);

/* Empties `wire` into text of that form. */
const char *wire_text(void);

#endif
