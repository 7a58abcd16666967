#include "event/queues.h"

#include <errno.h>

#include "event/debug.h"
#include "event/timeout.h"
#include "sys/alloc.h"
#include "sys/log.h"

/* Without an end to the turn, a level that keeps activating itself would make any wait unbounded.
 */
enum { FAIR_CALLBACKS_PER_TURN = 1024 };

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
	base->leave_level = ET_END_OF_TURN; /* The queue that is being run, if any, is gone. */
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
et_append_with_care(struct event_base *base, struct event_callback *callback)
{
	if (callback->evcb_pri >= base->npriorities) /* The base has fewer levels now. */
		callback->evcb_pri = base->npriorities - 1;
	et_append_plainly(base, callback);
	if (base->observed)
		et_observe_queued(base, callback);
}

void
et_await_callback(struct event_base *base, const struct event *ev)
{
	if (base->running != &ev->ev_evcallback || base->lock == NULL ||
	    base->loop_thread == et_thread_id())
		return;

	unsigned returns = base->awaited_returns;
	base->waiters++;
	while (returns == base->awaited_returns &&
	       et_condition_wait(&base->callback_returned, base->lock))
		continue;
}

static ET_COLD void
release_waiters(struct event_base *base)
{
	base->waiters = 0;
	base->awaited_returns++;
	et_condition_broadcast(&base->callback_returned);
}

/* From the moment the lock is released, the event may be freed. */
static inline ET_ALWAYS_INLINE void
call_event(struct event_base *base, const struct event *ev)
{
	event_callback_fn fn = ev->ev_fn;
	evutil_socket_t fd = ev->ev_fd;
	short result = ev->ev_res;
	void *arg = ev->ev_arg;

	et_unlock(base->lock);
	fn(fd, result, arg);
	et_lock(base->lock);
}

static void
call_for_each_signal(struct event_base *base, struct event *ev)
{
	struct event copy = *ev;
	if (!(ev->ev_events & EV_PERSIST))
		et_event_unregister(base, ev);
	for (base->repeats_left = copy.ev_repeats; base->repeats_left > 0 && !base->got_break;) {
		base->repeats_left--;
		call_event(base, &copy);
	}
}

void
et_run_library_callback(struct event_callback *callback, bool abandoned)
{
	if (!et_is_event(callback)) {
		et_deferred_function(callback)(callback->evcb_arg, abandoned);
		return;
	}
	struct event *ev = et_event_of(callback);
	bool release = ev->ev_kind == ET_FREEING_FINALIZER;
	et_debug_forget(ev);
	callback->evcb_cb_union.evcb_evfinalize(ev, ev->ev_arg);
	if (release)
		et_event_release(ev);
}

static ET_NOINLINE void
run_rarer_kind(struct event_base *base, struct event_callback *callback)
{
	if (callback->evcb_closure == ET_SIGNAL) {
		call_for_each_signal(base, et_event_of(callback));
	} else if (callback->evcb_closure == ET_ONCE) {
		struct event *ev = et_event_of(callback);
		et_event_unregister(base, ev);
		call_event(base, ev);
		et_event_release(ev);
	} else {
		base->running = NULL;
		et_unlock(base->lock);
		et_run_library_callback(callback, false);
		et_lock(base->lock);
	}
}

static inline ET_ALWAYS_INLINE void
run_callback(struct event_base *base, struct event_callback *callback)
{
	base->running = callback;
	if (et_likely(callback->evcb_closure <= ET_EARLY_WRITE)) {
		struct event *ev = et_event_of(callback);
		if (ev->ev_kind == ET_ONE_SHOT) {
			if (ev->ev_state & EVLIST_ADDED)
				et_event_unregister(base, ev);
		} else if (ev->ev_interval.tv_sec | ev->ev_interval.tv_usec) {
			et_event_rearm(base, ev);
		}
		call_event(base, ev);
	} else {
		run_rarer_kind(base, callback);
	}
	base->running = NULL;
	if (et_unlikely(base->waiters > 0))
		release_waiters(base);
}

/* Cheaper than TAILQ_REMOVE, which does not know that this is the head. */
static inline void
pop_head(struct event_base *base, struct et_queue *queue, struct event_callback *head)
{
	struct event_callback *next = TAILQ_NEXT(head, evcb_active_next);
	TAILQ_FIRST(queue) = next;
	if (next != NULL)
		next->evcb_active_next.tqe_prev = &TAILQ_FIRST(queue);
	else
		queue->tqh_last = &TAILQ_FIRST(queue);
	et_leave_state(base, head, EVLIST_ACTIVE);
	base->active.now--;
}

/* Out of line, since reading a clock would cost the caller a stack guard. */
static ET_NOINLINE int64_t
time_for_limit(struct event_base *base)
{
	return et_refresh_time(base);
}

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
		run_callback(base, callback);
		return;
	}
	struct et_run run;
	et_observe_run_begin(base, &run, callback);
	run_callback(base, callback);
	et_observe_run_end(base, &run);
}

/* The functions that take a `pass` are compiled twice, so that the default pays for no policy. */
struct pass {
	bool tuned;
	int64_t began;
	int64_t quota; /* Of real callbacks from one level, if tuned. */
};

/* Runs one queue until it is empty or must be left. Returns whether a real callback ran. */
static inline ET_ALWAYS_INLINE bool
run_level(struct event_base *base, int priority, struct pass pass)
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
			run_callback(base, callback);

		if ((pass.tuned && real_callbacks >= pass.quota) ||
		    (et_unlikely(limited) && real_callbacks > 0 &&
		     is_over_limit(base, real_callbacks, pass.began)))
			base->leave_level = ET_END_OF_TURN;
		if (et_unlikely(base->leave_level))
			return real_callbacks > 0;
	}
	base->maybe_busy[priority / 64] &= ~(UINT64_C(1) << priority % 64);
	return real_callbacks > 0;
}

/* The most urgent level from `first` on that may hold a callback, or -1. */
static inline int
next_level(const struct event_base *base, unsigned first)
{
	uint64_t wanted = ~UINT64_C(0) << first % 64;
	for (size_t word = first / 64; word < ET_COUNT(base->maybe_busy);
	     word++, wanted = ~UINT64_C(0)) {
		if (base->maybe_busy[word] & wanted)
			return (int)word * 64 + __builtin_ctzll(base->maybe_busy[word] & wanted);
	}
	return -1;
}

/* Notes that a level is left waiting once more, unless the fair policy says that it is owed a turn.
 */
static bool
can_wait(struct event_base *base, int priority)
{
	if (base->policy == EVENTAIL_POLICY_FAIR && !base->got_break && !base->got_exit) {
		struct et_streak *streak = &base->streaks[priority];
		unsigned length = streak->last_turn == base->turn - 1 ? streak->length : 0;
		if (length >= base->patience)
			return false;
		*streak = (struct et_streak){ .last_turn = base->turn, .length = length + 1 };
	}
	if (base->observed && base->observer->counting)
		base->observer->levels[priority].turns_passed_over++;
	return true;
}

/* Goes over the levels that are less urgent than the one that ran. */
static void
pass_over(struct event_base *base, int priority, struct pass pass)
{
	pass.quota = 1;
	base->turn++;
	while ((priority = next_level(base, priority + 1)) >= 0) {
		if (!TAILQ_EMPTY(&base->active_queues[priority]) && !can_wait(base, priority))
			run_level(base, priority, pass);
	}
}

static inline ET_ALWAYS_INLINE bool
process_active(struct event_base *base, bool tuned)
{
	bool drain = tuned && base->policy == EVENTAIL_POLICY_DRAIN;
	bool fair = tuned && base->policy == EVENTAIL_POLICY_FAIR;
	struct pass pass = {
		.tuned = tuned,
		.began = et_unlikely(base->limit.interval_us >= 0) ? time_for_limit(base) : 0,
		.quota = fair ? FAIR_CALLBACKS_PER_TURN : INT64_MAX,
	};

	/* Stop after the first queue that runs a real callback: housekeeping does not count. */
	bool ran_real_callback = false;
	int priority = -1;
	while ((!ran_real_callback || drain) && !base->leave_level &&
	       (priority = next_level(base, 0)) >= 0) {
		ran_real_callback |= run_level(base, priority, pass);
		if (drain) /* It goes back to the top with no poll between. */
			base->leave_level &= ~ET_PREEMPTED;
	}
	if (tuned && priority >= 0)
		pass_over(base, priority, pass);

	base->running_priority = ET_NOT_RUNNING;
	return ran_real_callback;
}

static ET_NOINLINE bool
process_active_tuned(struct event_base *base)
{
	return process_active(base, true);
}

bool
et_process_active(struct event_base *base)
{
	return et_unlikely(base->tuned) ? process_active_tuned(base) : process_active(base, false);
}
