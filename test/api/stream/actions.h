/* What a program may do to a stream at any moment, from a callback or from another thread. */
#ifndef TEST_API_STREAM_ACTIONS_H
#define TEST_API_STREAM_ACTIONS_H

#include "rig.h"

/* None of these may cost a byte, or stop the flow for good. */
enum { ADJUSTMENTS = 12 };
extern void (*const adjustments[ADJUSTMENTS])(struct bufferevent *stream);

/* Frees what the adjustments have made. Call it when their streams have been freed. */
void forget_adjustments(void);

struct bufferevent *bottom_of(struct bufferevent *stream);

#endif
