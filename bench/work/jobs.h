/* Round trips of empty jobs through a pool: each completion queues the next, so that `size` are in
 * flight. Both pools have the same number of threads, on another CPU than the loop's. */
#ifndef BENCH_WORK_JOBS_H
#define BENCH_WORK_JOBS_H

#include "harness/bench.h"

#define POOL_THREADS 4 /* libuv's default. */

#define WORK_WORKLOADS(run)                                                                        \
	{ "work/round-trip-1", run, 1 },                                                           \
	{                                                                                          \
		"work/round-trip-1000", run, 1000                                                  \
	}

static inline long
jobs_in_batch(long in_flight)
{
	return 200 + 20 * in_flight;
}

static inline void
empty_job(void)
{
	static _Thread_local bool moved;
	if (!moved)
		bench_use_other_cpu();
	moved = true;
}

#endif
