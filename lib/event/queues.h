/* The active queues. queues.c explains them. */
#ifndef ET_EVENT_QUEUES_H
#define ET_EVENT_QUEUES_H

#include "event/event.h"
#include "event/observe/observer.h"

/* Runs the most urgent queue that holds a real callback, and what else the policy asks for. Returns
 * whether there was one. */
bool et_process_active(struct event_base *base);

/* Starts a turn's quota of deferred callbacks, with those that had to wait for it. */
void et_admit_deferred(struct event_base *base);

/* For a policy: runs one queue as process_active does, but no more than `quota` real callbacks, and
 * tells the observer. `began` is what et_start_dispatch_limit gave. */
bool et_run_queue(struct event_base *base, int priority, int64_t began, int64_t quota);
int64_t et_start_dispatch_limit(struct event_base *base);

/* The most urgent priority from `first` on whose queue may hold a callback, or -1. */
int et_next_busy_queue(const struct event_base *base, unsigned first);

void et_append_slowly(struct event_base *base, struct event_callback *callback);

static inline void
et_append_quickly(struct event_base *base, struct event_callback *callback)
{
	unsigned priority = callback->evcb_pri;
	TAILQ_INSERT_TAIL(&base->active_queues[priority], callback, evcb_active_next);
	base->maybe_busy[priority / 64] |= UINT64_C(1) << priority % 64;
}

/* Links a callback that is already counted. */
static inline void
et_append_active(struct event_base *base, struct event_callback *callback)
{
	if (et_likely(callback->evcb_pri < base->quick_priorities))
		et_append_quickly(base, callback);
	else
		et_append_slowly(base, callback);
}

static inline void
et_enqueue(struct event_base *base, struct event_callback *callback)
{
	et_assert(!(callback->evcb_flags & (EVLIST_ACTIVE | EVLIST_ACTIVE_LATER)));
	et_enter_state(base, callback, EVLIST_ACTIVE);
	et_count_up(&base->active);
	et_append_active(base, callback);
	et_base_wake(base);
}

static inline void
et_dequeue(struct event_base *base, struct event_callback *callback)
{
	struct et_queue *queue = callback->evcb_flags & EVLIST_ACTIVE_LATER
	                                 ? &base->next_turn
	                                 : &base->active_queues[callback->evcb_pri];
	et_assert(callback->evcb_flags & (EVLIST_ACTIVE | EVLIST_ACTIVE_LATER));
	TAILQ_REMOVE(queue, callback, evcb_active_next);
	et_leave_state(base, callback, EVLIST_ACTIVE | EVLIST_ACTIVE_LATER);
	base->active.now--;
	if (et_unlikely(base->observed))
		et_observe_unqueued(base, callback);
}

/* Queues an event, or adds to its result if it is queued. One that is more urgent than the running
 * level preempts that. */
static inline void
et_activate(struct event_base *base, struct event *ev, short result)
{
	if (et_unlikely(ev->ev_state & EVLIST_ACTIVE)) {
		ev->ev_res |= result;
		return;
	}
	ev->ev_res = result;
	if (ev->ev_priority < base->running_priority)
		base->leave_queue |= ET_PREEMPTED;
	et_enqueue(base, &ev->ev_evcallback);
}

#endif
