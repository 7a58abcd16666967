/* The clients and the origin of a TCP proxy. Each client sends 200 bytes and gets a reply of the
 * workload's size. */
#ifndef BENCH_JOINED_ENDS_H
#define BENCH_JOINED_ENDS_H

#include "harness/client.h"

#define JOINED_WORKLOADS(name, serve)                                                              \
	{ "joined/" name "-200", serve, 200 }, { "joined/" name "-16k", serve, 16L * 1024 },       \
	{                                                                                          \
		"joined/" name "-1m", serve, 1L << 20                                              \
	}

struct proxy_place {
	int listener;
	uint16_t origin_port;
};

/* Returns in a new process, which is measured and must be the proxy. */
struct proxy_place start_ends(const struct bench_workload *workload);

#endif
