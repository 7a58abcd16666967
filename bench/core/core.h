/* The shape of the core workloads, which is the same for every API. */
#ifndef BENCH_CORE_H
#define BENCH_CORE_H

#include "harness/bench.h"

enum {
	BATCH = 2000,
	CHAIN_LENGTH = 10000,
	EVENTS_PER_TURN = 4,
	HANDOFF_SIZE = 32,
	SIGNALS_PER_BATCH = 20,
};

/* Variants */
enum {
	LOCKED = 1,
	IDLE_FD = 2,
	OTHER_CPU = 4,
	DEL_FIRST = 8,
	SAME_TIMEOUT = 16,
	OUTSIDE_LOOP = 32,
};

/*
 * Measures batches of HANDOFF_SIZE wake-ups from this thread to another, which runs `loop`.
 * `send` is called with each index in turn, and the callback it leads to calls handoff_received.
 */
void handoff_measure(const struct bench_workload *, void (*loop)(void), void (*send)(int index));
void handoff_received(void);

/* 20 to 40 s, which outlasts the run. */
static inline long
distant_timeout_us(void)
{
	return 20000000 + (long)bench_random(20000000);
}

/* Up to 10 ms, so that a batch of timers spends little of its time waiting. */
static inline long
near_timeout_us(const struct bench_workload *workload)
{
	return workload->variant & SAME_TIMEOUT ? 1000 : 1 + (long)bench_random(10000);
}

/* The rows that every API's timers have. */
/* clang-format off */
#define TIMER_WORKLOADS(rearm, expire) \
	{ "core/timer-del-add-1k", rearm, 1000, DEL_FIRST | IDLE_FD }, \
	{ "core/timer-del-add-1m", rearm, 1000000, DEL_FIRST | IDLE_FD }, \
	{ "core/timer-rearm-1k", rearm, 1000, IDLE_FD }, \
	{ "core/timer-rearm-1m", rearm, 1000000, IDLE_FD }, \
	{ "core/timer-expire", expire, 50000 }, \
	{ "core/timer-expire-equal", expire, 50000, SAME_TIMEOUT }
/* clang-format on */

#endif
