/* The shape of the core workloads, which is the same for every API. */
#ifndef BENCH_CORE_H
#define BENCH_CORE_H

#include "harness/bench.h"

#include <unistd.h>

enum {
	BATCH = 2000,
	CHAIN_LENGTH = 10000,
	EVENTS_PER_TURN = 4,
	HANDOFF_SIZE = 32,
	EXPIRING_TIMERS = 50000,
};

/* A descriptor that never becomes readable. */
static inline int
idle_fd(void)
{
	int ends[2];
	bench_check(pipe(ends) == 0);
	return ends[0];
}

/* 20 to 40 s, which outlasts the run. */
static inline long
distant_timeout_us(void)
{
	return 20000000 + (long)bench_random(20000000);
}

/* Short enough to pass while the rest of a batch is added, so that nothing sleeps. */
static inline long
near_timeout_us(void)
{
	return 1 + (long)bench_random(2000);
}

#endif
