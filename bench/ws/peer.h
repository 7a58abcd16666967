/* The clients of the WebSocket workloads. */
#ifndef BENCH_WS_PEER_H
#define BENCH_WS_PEER_H

#include "harness/client.h"

enum { LISTENERS = 500, BROADCAST = 16 * 1024, BINARY = 2 };

void shake_hands(struct bench_connection *connection);
struct bench_bytes frame_of(struct bench_bytes payload, int type, bool masked);

/* Starts LISTENERS clients, each of which expects one binary frame of BROADCAST bytes whenever the
 * last of them sends an empty one. `greet` may be NULL. Returns the listening socket. */
int start_listeners(void (*greet)(struct bench_connection *));

#endif
