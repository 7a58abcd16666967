/* The base's time and the events' timers, in microseconds on the base's monotonic clock. */
#ifndef ET_EVENT_TIMEOUT_H
#define ET_EVENT_TIMEOUT_H

#include "event/event.h"

#define ET_NEVER INT64_MAX

/* A common timeout is a timeval whose tv_usec is ET_COMMON_TAG | index << 20 | microseconds. */
enum {
	ET_COMMON_TAG = 0x50000000,
	ET_COMMON_INDEX_SHIFT = 20,
	ET_COMMON_USEC_MASK = (1 << ET_COMMON_INDEX_SHIFT) - 1,
	ET_MAX_COMMON_TIMEOUTS = 256,
};

/* What an event in the heap keeps in ev_timeout_pos. */
struct __attribute__((may_alias)) et_heap_place {
	int position;
	uintptr_t serial; /* Orders equal deadlines. */
};

/* Events that share a duration expire in the order added, so a list and one timer serve them all.
 */
struct et_common_timeout {
	struct event_list events;
	struct timeval tagged;
	struct event timer;
};

static inline struct et_heap_place *
et_place_of(struct event *ev)
{
	return (struct et_heap_place *)&ev->ev_timeout_pos;
}

static inline struct event *
et_event_at(const int *position)
{
	return ET_CONTAINER_OF(position, struct event, ev_timeout_pos);
}

static inline bool
et_is_common(const struct timeval *tv)
{
	return (tv->tv_usec & ~0x0fffffff) == ET_COMMON_TAG;
}

int64_t et_us_of_unusual(const struct timeval *tv);

/* A duration. Beyond 70,000 years, it is cut so that sums cannot overflow. */
static inline int64_t
et_us_of(const struct timeval *tv)
{
	if (et_unlikely((uint64_t)tv->tv_sec > INT32_MAX ||
	                (uint64_t)tv->tv_usec > ET_COMMON_USEC_MASK))
		return et_us_of_unusual(tv);
	return tv->tv_sec * ET_US_PER_S + tv->tv_usec;
}

/* For a time or duration that is not negative. */
static inline struct timeval
et_timeval_of(uint64_t us)
{
	uint64_t seconds = us / ET_US_PER_S;
	if (sizeof((struct timeval){ 0 }).tv_sec < sizeof seconds && seconds > INT32_MAX)
		return (struct timeval){ INT32_MAX, 0 };
	return (struct timeval){ (time_t)seconds, (int)(us - seconds * ET_US_PER_S) };
}

static inline int64_t
et_deadline_of(const struct event *ev)
{
	return ev->ev_timeout.tv_sec * ET_US_PER_S + (ev->ev_timeout.tv_usec & ET_COMMON_USEC_MASK);
}

static inline int64_t
et_read_clock(const struct event_base *base)
{
	return et_clock_us(base->clock);
}

static inline int64_t
et_now(const struct event_base *base)
{
	return base->cached_now ? base->cached_now : et_read_clock(base);
}

/* What a new timeout counts from. That is the cached time, so that a callback's timers keep their
 * order, unless slow work has left it more than a tick of the cheap clock behind. */
static inline int64_t
et_timer_origin(const struct event_base *base)
{
	const int64_t most_lag_us = 5000;
	if (base->cached_now == 0)
		return et_read_clock(base);
	int64_t coarse = et_clock_us(ET_CLOCK_COARSE);
	if (et_likely(coarse <= base->cached_now + most_lag_us))
		return base->cached_now;
	return base->clock == ET_CLOCK_COARSE ? coarse : et_read_clock(base);
}

/* Reads the clock and, unless the base forbids it, freezes "now" there. */
static inline int64_t
et_refresh_time(struct event_base *base)
{
	int64_t now = et_read_clock(base);
	base->cached_now = base->flags & EVENT_BASE_FLAG_NO_CACHE_TIME ? 0 : now;
	return now;
}

struct timeval et_wall_time_of(struct event_base *base, int64_t monotonic);

/* Makes sure that a timer can start. It also keeps room for what starts timers with nobody to tell
 * of a failure: persistent events that have expired, and common timeouts. */
static inline bool
et_timer_reserve(struct event_base *base)
{
	return et_timers_reserve(&base->loop.timers,
	                         1 + base->active.now + base->common_timeout_count);
}

void et_common_start(struct event_base *base, struct event *ev, const struct timeval *tagged,
                     int64_t deadline);
void et_common_stop(struct event_base *base, struct event *ev);
bool et_common_is_known(const struct event_base *base, const struct timeval *tagged);
void et_common_free_all(struct event_base *base);

static inline void
et_timer_stop(struct event_base *base, struct event *ev)
{
	if (et_unlikely(et_is_common(&ev->ev_timeout)))
		et_common_stop(base, ev);
	else
		et_timers_remove(&base->loop.timers, &et_place_of(ev)->position);
	et_leave_state(base, &ev->ev_evcallback, EVLIST_TIMEOUT);
}

/* Starts or restarts a timer in the heap. There must be room. */
static inline ET_ALWAYS_INLINE void
et_timer_start_plain(struct event_base *base, struct event *ev, int64_t deadline, int64_t now)
{
	struct et_heap_place *place = et_place_of(ev);
	if (et_unlikely(ev->ev_state & EVLIST_TIMEOUT && et_is_common(&ev->ev_timeout)))
		et_timer_stop(base, ev);

	if (ev->ev_state & EVLIST_TIMEOUT) {
		et_timers_move(&base->loop.timers, &place->position, deadline, now);
	} else {
		et_enter_state(base, &ev->ev_evcallback, EVLIST_TIMEOUT);
		et_timers_add(&base->loop.timers, &place->position, deadline, now);
	}
	ev->ev_timeout = et_timeval_of(deadline);
	place->serial = base->timers_started++;
	if (deadline < base->sleeping_until)
		et_base_wake(base);
}

/* The same, or in a common timeout's list if `timeout` is one. */
static inline ET_ALWAYS_INLINE void
et_timer_start(struct event_base *base, struct event *ev, const struct timeval *timeout,
               int64_t deadline, int64_t now)
{
	deadline = ET_MAX(deadline, 0);
	if (et_unlikely(et_is_common(timeout)) && et_common_is_known(base, timeout))
		et_common_start(base, ev, timeout, deadline);
	else
		et_timer_start_plain(base, ev, deadline, now);
}

/* Activates an event whose timer has run out and been stopped. */
void et_timer_expired(struct event_base *base, struct event *ev);

/* Activates those that are due, by deadline and then in the order added. */
void et_timers_expire(struct event_base *base, int64_t now);

/* When the loop must next look at its timers, or ET_NEVER. */
int64_t et_timers_next(struct event_base *base, int64_t now);

#endif
