/* Monotonic timers and HTTP dates. */
#include <event2/util.h>

#include "sys/alloc.h"
#include "sys/calendar.h"
#include "sys/clock.h"

struct evutil_monotonic_timer {
	enum et_clock clock;
	int64_t latest_ns; /* For the wall clock: the latest reading, */
	int64_t jumps_ns;  /* and the sum of its backward jumps. */
};

struct evutil_monotonic_timer *
evutil_monotonic_timer_new(void)
{
	struct evutil_monotonic_timer *timer = et_malloc(sizeof *timer);
	if (timer != NULL)
		evutil_configure_monotonic_time(timer, 0);
	return timer;
}

void
evutil_monotonic_timer_free(struct evutil_monotonic_timer *timer)
{
	et_free(timer);
}

int
evutil_configure_monotonic_time(struct evutil_monotonic_timer *timer, int flags)
{
	enum et_clock clock = flags & EV_MONOT_PRECISE ? ET_CLOCK_PRECISE : ET_CLOCK_COARSE;
	*timer = (struct evutil_monotonic_timer){ .clock = flags & EV_MONOT_FALLBACK ? ET_CLOCK_WALL
		                                                                     : clock };
	return 0;
}

static ET_NOINLINE int
read_wall_clock(struct evutil_monotonic_timer *timer, struct timeval *now)
{
	int64_t ns = et_clock_ns(ET_CLOCK_WALL);
	timer->jumps_ns += ET_MAX(timer->latest_ns - ns, 0);
	timer->latest_ns = ns;
	ns += timer->jumps_ns;
	*now = (struct timeval){ ns / ET_NS_PER_S, ns % ET_NS_PER_S / ET_NS_PER_US };
	return 0;
}

int
evutil_gettime_monotonic(struct evutil_monotonic_timer *timer, struct timeval *now)
{
	if (et_unlikely(timer->clock == ET_CLOCK_WALL))
		return read_wall_clock(timer, now);

	et_clock_timeval(timer->clock, now);
	return 0;
}

int
evutil_date_rfc1123(char *date, size_t size, const struct tm *tm)
{
	static const char days[][4] = { "Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat" };
	static const char months[][4] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun",
		                          "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };
	struct tm present;
	if (tm == NULL)
		tm = et_utc_now(&present);
	if (tm == NULL || (size_t)tm->tm_wday >= ET_COUNT(days) ||
	    (size_t)tm->tm_mon >= ET_COUNT(months)) {
		evutil_snprintf(date, size, "%s", "");
		return -1;
	}
	return evutil_snprintf(date, size, "%s, %02d %s %4lld %02d:%02d:%02d GMT",
	                       days[tm->tm_wday], tm->tm_mday, months[tm->tm_mon],
	                       tm->tm_year + 1900LL, tm->tm_hour, tm->tm_min, tm->tm_sec);
}
