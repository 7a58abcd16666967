/* The system's clocks as integer nanoseconds. Nothing here is cached. */
#ifndef ET_SYS_CLOCK_H
#define ET_SYS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define ET_NS_PER_US INT64_C(1000)
#define ET_NS_PER_MS INT64_C(1000000)
#define ET_NS_PER_S INT64_C(1000000000)
#define ET_US_PER_S INT64_C(1000000)

#define ET_CLOCK_WALL CLOCK_REALTIME
#define ET_CLOCK_PRECISE CLOCK_MONOTONIC
#ifdef CLOCK_MONOTONIC_COARSE
#define ET_CLOCK_COARSE CLOCK_MONOTONIC_COARSE /* Moves in steps of 1 to 10 ms. */
#else
#define ET_CLOCK_COARSE CLOCK_MONOTONIC
#endif

static inline int64_t
et_clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * ET_NS_PER_S + now.tv_nsec;
}

#endif
