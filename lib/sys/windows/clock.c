/* The clocks and the date. */
#include "sys/clock.h"

#include <winsock2.h>

#include "sys/calendar.h"
#include "sys/compiler.h"

static int64_t
wall_ns(void)
{
	const int64_t ticks_from_1601_to_1970 = INT64_C(116444736000000000), ns_per_tick = 100;
	FILETIME now;
	GetSystemTimePreciseAsFileTime(&now);
	int64_t ticks = (int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime;
	return (ticks - ticks_from_1601_to_1970) * ns_per_tick;
}

/* The tick count moves in steps of 15.6 ms, which is too coarse even for the coarse clock. */
int64_t
et_clock_ns(enum et_clock clock)
{
	if (clock == ET_CLOCK_WALL)
		return wall_ns();
	LARGE_INTEGER now, hz;
	QueryPerformanceCounter(&now);
	QueryPerformanceFrequency(&hz);
	return now.QuadPart / hz.QuadPart * ET_NS_PER_S +
	       now.QuadPart % hz.QuadPart * ET_NS_PER_S / hz.QuadPart;
}

int64_t
et_clock_us(enum et_clock clock)
{
	return et_clock_ns(clock) / ET_NS_PER_US;
}

void
et_clock_timeval(enum et_clock clock, struct timeval *now)
{
	int64_t us = et_clock_us(clock);
	*now = (struct timeval){ (long)(us / ET_US_PER_S), (long)(us % ET_US_PER_S) };
}

void
et_sleep_ns(int64_t ns)
{
	Sleep((DWORD)ET_MIN((ns + ET_NS_PER_MS - 1) / ET_NS_PER_MS, INT32_MAX));
}

struct tm *
et_utc_now(struct tm *now)
{
	return gmtime_s(now, &(time_t){ wall_ns() / ET_NS_PER_S }) == 0 ? now : NULL;
}
