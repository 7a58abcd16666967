/* The system's clocks. Nothing here is cached. */
#ifndef ET_SYS_CLOCK_H
#define ET_SYS_CLOCK_H

#include <stdint.h>

#define ET_NS_PER_US INT64_C(1000)
#define ET_NS_PER_MS INT64_C(1000000)
#define ET_NS_PER_S INT64_C(1000000000)
#define ET_US_PER_S INT64_C(1000000)

struct timeval;

enum et_clock {
	ET_CLOCK_WALL, /* The date, which may be set. The other two are monotonic. */
	ET_CLOCK_PRECISE,
	ET_CLOCK_COARSE, /* Cheaper, and moves in steps of 1 to 10 ms. */
};

int64_t et_clock_ns(enum et_clock clock);
int64_t et_clock_us(enum et_clock clock);
void et_clock_timeval(enum et_clock clock, struct timeval *now);

/* A signal ends it early. */
void et_sleep_ns(int64_t ns);

#endif
