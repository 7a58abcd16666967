#include "event/timeout.h"

#include "event/debug.h"
#include "event/queues.h"
#include "event/signal.h"

/* Timers that were put off are corrected ahead of time, so they wake an idle loop only rarely. The
 * look ahead shrinks as they get many, to 20 ms for a million, so that no turn has to do them all.
 */
#define LOOK_AHEAD_US_TIMES_TIMERS (20000 * INT64_C(1000000))

static int64_t
deadline_at(const int *position)
{
	return et_deadline_of(et_event_at(position));
}

/* Minus its age, which stays right when the serial numbers wrap. */
static int64_t
rank_at(const int *position)
{
	struct event *ev = et_event_at(position);
	return -(int64_t)(ev->ev_base->timers_started - et_place_of(ev)->serial);
}

inline ET_ALWAYS_INLINE void
et_timer_expired(struct event_base *base, struct event *ev)
{
	if (ev->ev_state & EVLIST_ADDED || et_debugging())
		et_event_unregister(base, ev);
	if (ev->ev_kind == ET_SIGNAL)
		et_signal_activate(base, ev, EV_TIMEOUT, 1);
	else
		et_activate(base, ev, EV_TIMEOUT);
}

void
et_timers_expire(struct event_base *base, int64_t now)
{
	struct et_timer *due = NULL;
	for (int count;
	     (count = et_timers_take_due(&base->loop.timers, now, deadline_at, rank_at, &due));) {
		for (int i = 0; i < count; i++) {
			struct event *ev = et_event_at(due[i].position);
			et_leave_state(base, &ev->ev_evcallback, EVLIST_TIMEOUT);
			et_timer_expired(base, ev);
		}
	}
}

int64_t
et_timers_next(struct event_base *base, int64_t now)
{
	struct et_timers *timers = &base->loop.timers;
	if (timers->count == 0)
		return ET_NEVER;
	int64_t horizon = now + LOOK_AHEAD_US_TIMES_TIMERS / timers->count;
	const struct et_timer *first = et_timers_first(timers, horizon, deadline_at);
	return first ? first->key : ET_NEVER;
}
