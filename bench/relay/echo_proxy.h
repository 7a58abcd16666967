/* A proxy in front of an echo server, for small messages. It connects to that for each client. */
#ifndef BENCH_RELAY_ECHO_PROXY_H
#define BENCH_RELAY_ECHO_PROXY_H

#include <event2/bufferevent.h>

#include "harness/client.h"

/* `open` makes the stream for a client's socket. */
void serve_echo_proxy(struct bench_client client,
                      struct bufferevent *(*open)(struct event_base *, int fd));

#endif
