/* The active queues: the callbacks that are ready to run.
 *
 * A base owns an array of queues, base->active_queues, with one for each priority. 0 is the most
 * urgent, and a new event takes the middle one. Each queue is first in, first out.
 *
 *   idle --activate--> ACTIVE, in its priority's queue --process_active--> running --> idle
 *   idle --defer, past the turn's quota--> ACTIVE_LATER, in base->next_turn --next turn--> ACTIVE
 *
 * After each poll, process_active stops after the first queue that runs a real callback. So the
 * loop polls again, for anything more urgent, before a less urgent queue has its turn. A callback
 * is real unless it is the library's housekeeping (EVLIST_INTERNAL). policy.c has the other orders
 * that a program can ask for.
 *
 * Invariants: a callback is in a queue exactly while it is ACTIVE or ACTIVE_LATER; base->active.now
 * counts those; a queue whose bit in base->maybe_busy is clear is empty. */
#include "event/queues.h"

#include <errno.h>

#include "event/debug.h"
#include "event/policy.h"
#include "event/run.h"
#include "event/timeout.h"
#include "sys/alloc.h"

/* run_queue is compiled twice, so that the default pays for no policy and no observer. */
struct pass {
	int64_t began;
	bool tuned;
	int64_t quota; /* Of real callbacks, if tuned. */
};

static inline ET_ALWAYS_INLINE bool run_queue(struct event_base *base, int priority,
                                              struct pass pass);

static inline bool
process_active(struct event_base *base)
{
	struct pass pass = { .began = et_start_dispatch_limit(base) };
	bool ran_real_callback = false;
	int priority;
	while (!ran_real_callback && !base->leave_queue &&
	       (priority = et_next_busy_queue(base, 0)) >= 0)
		ran_real_callback = run_queue(base, priority, pass);
	return ran_real_callback;
}

bool
et_process_active(struct event_base *base)
{
	bool ran_real_callback =
		et_unlikely(base->tuned) ? et_policy_process_active(base) : process_active(base);
	base->running_priority = ET_NOT_RUNNING;
	return ran_real_callback;
}

inline int
et_next_busy_queue(const struct event_base *base, unsigned first)
{
	uint64_t wanted = ~UINT64_C(0) << first % 64;
	for (size_t word = first / 64; word < ET_COUNT(base->maybe_busy);
	     word++, wanted = ~UINT64_C(0)) {
		if (base->maybe_busy[word] & wanted)
			return (int)word * 64 + __builtin_ctzll(base->maybe_busy[word] & wanted);
	}
	return -1;
}

/* Running a queue */

/* Cheaper than TAILQ_REMOVE, which does not know that this is the head. */
static inline void
pop_head(struct event_base *base, struct et_queue *queue, struct event_callback *head)
{
	et_assert(head->evcb_flags & EVLIST_ACTIVE && base->active.now > 0);
	struct event_callback *next = TAILQ_NEXT(head, evcb_active_next);
	TAILQ_FIRST(queue) = next;
	if (next != NULL) {
		next->evcb_active_next.tqe_prev = &TAILQ_FIRST(queue);
		/* In a long queue, the rest of an event has left the processor's cache. */
		__builtin_prefetch(next + 1);
		__builtin_prefetch((char *)next + offsetof(struct event, ev_res));
	} else {
		queue->tqh_last = &TAILQ_FIRST(queue);
	}
	et_leave_state(base, head, EVLIST_ACTIVE);
	base->active.now--;
}

/* Out of line, since reading a clock would cost the caller a stack guard. */
static ET_NOINLINE int64_t
time_for_limit(struct event_base *base)
{
	return et_refresh_time(base);
}

inline int64_t
et_start_dispatch_limit(struct event_base *base)
{
	return et_unlikely(base->limit.interval_us >= 0) ? time_for_limit(base) : 0;
}

/* The limit is that of event_config_set_max_dispatch_interval. */
static bool
is_over_limit(struct event_base *base, int64_t real_callbacks, int64_t began)
{
	if (real_callbacks >= base->limit.callbacks)
		return true;
	return base->limit.interval_us >= 0 &&
	       time_for_limit(base) - began >= base->limit.interval_us;
}

static ET_NOINLINE void
run_observed(struct event_base *base, struct event_callback *callback)
{
	if (!et_is_real(callback)) {
		et_observe_unqueued(base, callback);
		et_run_callback(base, callback);
		return;
	}
	struct et_run run;
	et_observe_run_begin(base, &run, callback);
	et_run_callback(base, callback);
	et_observe_run_end(base, &run);
}

/* Runs one queue until it is empty or must be left. Returns whether a real callback ran. */
static inline ET_ALWAYS_INLINE bool
run_queue(struct event_base *base, int priority, struct pass pass)
{
	struct et_queue *queue = &base->active_queues[priority];
	bool limited = priority >= base->limit.min_priority;
	int64_t real_callbacks = 0;

	base->running_priority = priority;
	for (struct event_callback *callback; (callback = TAILQ_FIRST(queue)) != NULL;) {
		real_callbacks += et_is_real(callback);
		pop_head(base, queue, callback);
		if (pass.tuned && base->observed)
			run_observed(base, callback);
		else
			et_run_callback(base, callback);

		if ((pass.tuned && real_callbacks >= pass.quota) ||
		    (et_unlikely(limited) && real_callbacks > 0 &&
		     is_over_limit(base, real_callbacks, pass.began)))
			base->leave_queue = ET_END_OF_TURN;
		if (et_unlikely(base->leave_queue))
			return real_callbacks > 0;
	}
	base->maybe_busy[priority / 64] &= ~(UINT64_C(1) << priority % 64);
	return real_callbacks > 0;
}

bool
et_run_queue(struct event_base *base, int priority, int64_t began, int64_t quota)
{
	return run_queue(base, priority, (struct pass){ began, true, quota });
}

/* Priorities */

static int
replace_queues(struct event_base *base, int npriorities)
{
	if (npriorities < 1 || npriorities >= EVENT_MAX_PRIORITIES || base->active.now > 0)
		return -EINVAL;
	if (npriorities == base->npriorities)
		return 0;

	struct et_queue *queues = et_calloc(npriorities, sizeof *queues);
	if (queues == NULL)
		return -ENOMEM;
	for (int priority = 0; priority < npriorities; priority++)
		TAILQ_INIT(&queues[priority]);

	et_free(base->active_queues);
	base->active_queues = queues;
	base->npriorities = npriorities;
	for (size_t i = 0; i < ET_COUNT(base->maybe_busy); i++)
		base->maybe_busy[i] = 0;
	et_base_choose_paths(base);
	base->leave_queue = ET_END_OF_TURN; /* The queue that is being run, if any, is gone. */
	return 0;
}

int
event_base_priority_init(struct event_base *base, int npriorities)
{
	if (base == NULL)
		return -1;
	et_base_lock(base);
	int err = replace_queues(base, npriorities);
	et_base_unlock(base);
	return err ? -1 : 0;
}

int
event_base_get_npriorities(struct event_base *base)
{
	base = et_or_current(base);
	return base ? base->npriorities : 0;
}

int
event_priority_set(struct event *ev, int priority)
{
	et_debug_expect_assigned(ev, __func__);
	struct event_base *base = ev->ev_base;
	if (base == NULL)
		return -1;

	et_base_lock(base); /* The loop may be putting it in the queue of its old priority. */
	bool ok = !(ev->ev_state & EVLIST_ACTIVE) && priority >= 0 && priority < base->npriorities;
	if (ok) {
		ev->ev_priority = priority;
		if (ev->ev_state & EVLIST_ADDED)
			et_note_added_priority(base, ev);
	}
	et_base_unlock(base);
	return ok ? 0 : -1;
}

void
et_append_slowly(struct event_base *base, struct event_callback *callback)
{
	if (callback->evcb_pri >= base->npriorities) /* The base has fewer levels now. */
		callback->evcb_pri = base->npriorities - 1;
	et_append_quickly(base, callback);
	if (base->observed)
		et_observe_queued(base, callback);
}
