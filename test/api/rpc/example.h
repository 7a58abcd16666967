/* A message with every field set. */
#ifndef TEST_API_RPC_EXAMPLE_H
#define TEST_API_RPC_EXAMPLE_H

#include "point.gen.h"
#include "sample.gen.h"

#define EXAMPLE_ON_THE_WIRE                                                                        \
	"01 01 07 02 02 68 69 03 05 80 00 00 00 01 04 02 00 ff 05 04 61 62 63 64 "                 \
	"06 08 01 01 01 02 03 01 01 02 07 03 01 01 03 08 01 04 08 01 05 09 01 06 "                 \
	"e6 02 01 78 e6 02 00 0b 03 01 01 08"

struct record *new_example(void);

#endif
