/*
 * A ring of socket pairs around which 100 bytes travel. One operation is a hop: a byte is read
 * from one pair and written to the next. A round is as many hops as there are pairs.
 */
#ifndef BENCH_RING_H
#define BENCH_RING_H

#include "harness/bench.h"

enum ring_variant {
	PLAIN,
	DEL_ADD,  /* Every watcher is stopped and started again before each round. */
	ONE_SHOT, /* A watcher stops when it fires, and its callback starts it again. */
	ON_POLL,
	ON_SELECT,
};

struct ring_pair {
	int read_fd, write_fd;
	struct ring_pair *next;
	void *watcher; /* Zeroed, and of the size that ring_driver asks for. */
	long hops;
};

/* What a library does for the ring. Its callbacks call ring_hop. */
struct ring_driver {
	size_t watcher_size;
	void (*watch)(struct ring_pair *);
	void (*rewatch)(struct ring_pair *);
	void (*turn)(void);
};

void ring_measure(const struct bench_workload *workload, const struct ring_driver *driver);
void ring_hop(struct ring_pair *pair);

/* clang-format off */
#define RING_WORKLOADS(run) \
	{ "io/ring-1k", run, 1000, PLAIN }, { "io/ring-9k", run, 9000, PLAIN }, \
	{ "io/del-add-1k", run, 1000, DEL_ADD }, { "io/del-add-9k", run, 9000, DEL_ADD }, \
	{ "io/one-shot-1k", run, 1000, ONE_SHOT }, { "io/one-shot-9k", run, 9000, ONE_SHOT }

/* Few enough pairs for an fd_set. */
#define RING_BACKEND_WORKLOADS(run) \
	{ "io/ring-400-poll", run, 400, ON_POLL }, { "io/ring-400-select", run, 400, ON_SELECT }
/* clang-format on */

#endif
