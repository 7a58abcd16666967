#include "event/queues.h"

/* Deferred callbacks that keep queueing more must not keep the loop from polling. */
enum { DEFERRED_PER_TURN = 33 };

enum { EVLIST_QUEUED = EVLIST_ACTIVE | EVLIST_ACTIVE_LATER };

static void
set_function(struct event_callback *callback, enum et_kind kind, et_deferred_fn *fn)
{
	callback->evcb_closure = kind;
	callback->evcb_cb_union.evcb_callback = (event_callback_fn)(void (*)(void))fn;
}

void
et_defer_init(struct et_deferred *deferred, int priority, et_deferred_fn *fn, void *arg)
{
	deferred->callback = (struct event_callback){ .evcb_pri = priority, .evcb_arg = arg };
	set_function(&deferred->callback, ET_DEFERRED, fn);
}

static void
queue_within_quota(struct event_base *base, struct event_callback *callback)
{
	if (base->deferred_this_turn < DEFERRED_PER_TURN) {
		base->deferred_this_turn++;
		et_enqueue(base, callback);
		return;
	}
	et_enter_state(base, callback, EVLIST_ACTIVE_LATER);
	et_count_up(&base->active);
	TAILQ_INSERT_TAIL(&base->next_turn, callback, evcb_active_next);
	et_base_wake(base);
}

void
et_admit_deferred(struct event_base *base)
{
	for (struct event_callback *callback; (callback = TAILQ_FIRST(&base->next_turn)) != NULL;) {
		TAILQ_REMOVE(&base->next_turn, callback, evcb_active_next);
		callback->evcb_flags ^= EVLIST_ACTIVE_LATER | EVLIST_ACTIVE;
		et_append_active(base, callback);
		base->deferred_this_turn++;
	}
}

bool
et_defer(struct event_base *base, struct et_deferred *deferred)
{
	et_base_lock(base);
	bool idle = !(deferred->callback.evcb_flags & EVLIST_QUEUED);
	if (idle)
		queue_within_quota(base, &deferred->callback);
	et_base_unlock(base);
	return idle;
}

static bool
unqueue(struct event_base *base, struct event_callback *callback)
{
	bool queued = callback->evcb_flags & EVLIST_QUEUED;
	if (queued)
		et_dequeue(base, callback);
	return queued;
}

bool
et_defer_cancel(struct event_base *base, struct et_deferred *deferred)
{
	et_base_lock(base);
	bool queued = unqueue(base, &deferred->callback);
	et_base_unlock(base);
	return queued;
}

void
et_defer_set_priority(struct event_base *base, struct et_deferred *deferred, int priority)
{
	et_base_lock(base);
	bool queued = unqueue(base, &deferred->callback);
	deferred->callback.evcb_pri = priority;
	if (queued)
		queue_within_quota(base, &deferred->callback);
	et_base_unlock(base);
}

void
et_defer_finalizer(struct event_base *base, struct et_deferred *deferred, et_deferred_fn *fn)
{
	et_base_lock(base);
	set_function(&deferred->callback, ET_DEFERRED_FINALIZER, fn);
	et_enqueue(base, &deferred->callback);
	et_base_unlock(base);
}
