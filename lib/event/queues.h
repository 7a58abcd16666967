/* The active queues: callbacks that are ready to run, first in first out within each priority. */
#ifndef ET_EVENT_QUEUES_H
#define ET_EVENT_QUEUES_H

#include "event/event.h"
#include "event/observe/observer.h"

/* Runs the most urgent queue that holds a real callback, and what else the policy asks for. Returns
 * whether there was one. */
bool et_process_active(struct event_base *base);

/* Runs a finalizer or a deferred callback that has left its queue, with the base unlocked. */
void et_run_library_callback(struct event_callback *callback, bool abandoned);

/* Returns once the callback of `ev` is not running on another thread. The lock may be released. */
void et_await_callback(struct event_base *base, const struct event *ev);

/* Starts a turn's quota of deferred callbacks, with those that had to wait for it. */
void et_admit_deferred(struct event_base *base);

void et_append_with_care(struct event_base *base, struct event_callback *callback);

static inline void
et_append_plainly(struct event_base *base, struct event_callback *callback)
{
	unsigned priority = callback->evcb_pri;
	TAILQ_INSERT_TAIL(&base->active_queues[priority], callback, evcb_active_next);
	base->maybe_busy[priority / 64] |= UINT64_C(1) << priority % 64;
}

/* Links a callback that is already counted. */
static inline void
et_append_active(struct event_base *base, struct event_callback *callback)
{
	if (et_likely(callback->evcb_pri < base->plain_levels))
		et_append_plainly(base, callback);
	else
		et_append_with_care(base, callback);
}

static inline void
et_enqueue(struct event_base *base, struct event_callback *callback)
{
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
		base->leave_level |= ET_PREEMPTED;
	et_enqueue(base, &ev->ev_evcallback);
}

#endif
