#include "sys/clock.h"

#include <sys/time.h>
#include <time.h>

#ifndef CLOCK_MONOTONIC_COARSE
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

static inline struct timespec
read_clock(enum et_clock clock)
{
	static const clockid_t ids[] = {
		[ET_CLOCK_WALL] = CLOCK_REALTIME,
		[ET_CLOCK_PRECISE] = CLOCK_MONOTONIC,
		[ET_CLOCK_COARSE] = CLOCK_MONOTONIC_COARSE,
	};
	struct timespec now;
	clock_gettime(ids[clock], &now);
	return now;
}

int64_t
et_clock_ns(enum et_clock clock)
{
	struct timespec now = read_clock(clock);
	return now.tv_sec * ET_NS_PER_S + now.tv_nsec;
}

int64_t
et_clock_us(enum et_clock clock)
{
	struct timespec now = read_clock(clock);
	return now.tv_sec * ET_US_PER_S + (uint32_t)now.tv_nsec / 1000;
}

void
et_clock_timeval(enum et_clock clock, struct timeval *now)
{
	struct timespec reading = read_clock(clock);
	*now = (struct timeval){ reading.tv_sec, (suseconds_t)((uint32_t)reading.tv_nsec / 1000) };
}

void
et_sleep_ns(int64_t ns)
{
	nanosleep(&(struct timespec){ ns / ET_NS_PER_S, ns % ET_NS_PER_S }, NULL);
}
