/* The base's time as programs ask for it. */
#include "event/timeout.h"

/* How soon a change of the date shows. In between, equal times convert to equal dates. */
#define WALL_OFFSET_LIFE_US ET_US_PER_S

int64_t
et_us_of_unusual(const struct timeval *tv)
{
	const int64_t longest = INT64_MAX / 4;
	int64_t us, fraction = et_is_common(tv) ? tv->tv_usec & ET_COMMON_USEC_MASK : tv->tv_usec;
	if (__builtin_mul_overflow((int64_t)tv->tv_sec, ET_US_PER_S, &us) ||
	    __builtin_add_overflow(us, fraction, &us))
		return tv->tv_sec < 0 ? -longest : longest;
	return ET_MAX(-longest, ET_MIN(us, longest));
}

struct timeval
et_wall_time_of(struct event_base *base, int64_t monotonic)
{
	int64_t now = et_now(base);
	if (base->wall_offset_at == 0 || now - base->wall_offset_at >= WALL_OFFSET_LIFE_US) {
		base->wall_offset = et_clock_ns(ET_CLOCK_WALL) / ET_NS_PER_US - et_read_clock(base);
		base->wall_offset_at = now;
	}
	return et_timeval_of(ET_MAX(monotonic + base->wall_offset, 0));
}

int
event_base_gettimeofday_cached(struct event_base *base, struct timeval *tv)
{
	base = et_or_current(base);
	if (base == NULL) {
		et_clock_timeval(ET_CLOCK_WALL, tv);
		return 0;
	}

	et_base_lock(base);
	if (base->cached_now != 0)
		*tv = et_wall_time_of(base, base->cached_now);
	else
		et_clock_timeval(ET_CLOCK_WALL, tv);
	et_base_unlock(base);
	return 0;
}

int
event_base_update_cache_time(struct event_base *base)
{
	base = et_or_current(base);
	if (base == NULL)
		return -1;

	et_base_lock(base);
	if (base->cached_now != 0)
		et_refresh_time(base);
	et_base_unlock(base);
	return 0;
}

int
event_gettime_monotonic(struct event_base *base, struct timeval *tv)
{
	if (base == NULL || tv == NULL)
		return -1;
	*tv = et_timeval_of(et_read_clock(base));
	return 0;
}
