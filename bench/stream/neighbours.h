/* What one client costs the others, in waiting and in memory. The plain and the TLS program both
 * run these, each on its own kind of bufferevent. */
#ifndef BENCH_STREAM_NEIGHBOURS_H
#define BENCH_STREAM_NEIGHBOURS_H

#include <event2/bufferevent.h>

#include "harness/client.h"

/* A workload's variant. Its size is the number of connections, without the bystander's. */
enum neighbour { BULK_SENDER, STALLED_READER, PARTIAL_MESSAGE };

/* For BENCH_WORKLOADS. */
/* clang-format off */
#define NEIGHBOUR_WORKLOADS(group, serve) \
	{ group "/wait-beside-1", serve, 1, BULK_SENDER }, \
	{ group "/wait-beside-8", serve, 8, BULK_SENDER }, \
	{ group "/stalled-memory", serve, 100, STALLED_READER }, \
	{ group "/partial-memory", serve, 1000, PARTIAL_MESSAGE }
/* clang-format on */

/* `open_stream` makes the server's end, and `transport` is the client's. It never returns. */
void serve_neighbours(const struct bench_workload *workload,
                      struct bufferevent *(*open_stream)(struct event_base *, int fd),
                      struct bench_transport transport);

#endif
