/* An event_base: libevent's scheduler on top of the engine.
 *
 * Throughout this folder, a function that takes a base and is not public expects its lock held. */
#ifndef ET_EVENT_BASE_H
#define ET_EVENT_BASE_H

#include <eventail.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "event/config.h"
#include "event/defer.h"
#include "event/early_write.h"
#include "event/free_hook.h"
#include "loop/loop.h"

enum {
	ET_PUBLIC_FEATURES =
		EV_FEATURE_ET | EV_FEATURE_O1 | EV_FEATURE_FDS | EV_FEATURE_EARLY_CLOSE,
	ET_NOT_RUNNING = -1,
};

TAILQ_HEAD(et_queue, event_callback);
TAILQ_HEAD(et_watchers, evwatch);

struct et_count {
	int now, most;
};

/* Why the running level is to be left after the running callback. */
enum { ET_PREEMPTED = 1, ET_END_OF_TURN = 2 };

/* The turns running, up to `last_turn`, in which a level has been passed over. */
struct et_streak {
	unsigned last_turn, length;
};

struct event_base {
	struct et_lock *lock;

	/* What is ready to run (active.c) */
	struct et_queue *active_queues; /* One for each priority; 0 is the most urgent. */
	int npriorities;
	int plain_levels; /* Queueing at these takes no second look; see et_base_choose_paths. */
	int running_priority;
	uint64_t maybe_busy[EVENT_MAX_PRIORITIES / 64]; /* A clear bit means an empty queue. */
	struct et_count active;
	struct et_count added; /* Registrations, timers and activations, housekeeping aside. */
	struct et_dispatch_limit limit;

	/* The loop (dispatch.c) */
	struct event_callback *running;
	int repeats_left;    /* Calls still owed to the running signal event. */
	uint8_t leave_level; /* ET_PREEMPTED, ET_END_OF_TURN */
	bool got_break, got_exit;
	bool looping;
	bool wake_on_unlock;
	bool tuned; /* There is a policy or an observer to consult. */
	bool observed;
	int flags;
	int64_t sleeping_until; /* 0 unless the loop is in a wait that needs a wake-up to end. */
	unsigned long loop_thread;

	/* Time, in microseconds (time.c) */
	int64_t cached_now; /* 0 when there is none. */
	enum et_clock clock;
	uintptr_t timers_started;

	struct et_loop loop;

	/* Deferred work past a turn's quota waits here for the next (defer.c) */
	int deferred_this_turn;
	struct et_queue next_turn;

	/* Added events that are in no descriptor's list (io.c, optimistic.c) */
	struct event_dlist without_fd, to_try, being_tried;
	_Atomic uint8_t most_urgent_added; /* Ever, so a lower bound. */
	bool writes_lead;                  /* to_try has grown since the last report. */
	TAILQ_HEAD(, et_leftover) leftovers;

	/* Early writes through io_uring (stream/batch.c) */
	atomic_bool batch_writes;
	struct et_write_batch *write_batch;

	LIST_HEAD(, et_free_hook) free_hooks;

	struct et_watchers prepare_watchers, check_watchers;
	struct evwatch *next_watcher;

	struct et_signal_events *signal_events; /* NULL until one is added. */
	struct et_common_timeout **common_timeouts;
	int common_timeout_count, common_timeouts_room;

	/* Opt-in scheduling and observation (tuning.c, observer.c) */
	enum eventail_policy policy;
	unsigned patience, turn;
	struct et_streak *streaks;
	struct et_observer *observer; /* Once made it stays; `observed` says if it is used. */

	int64_t wall_offset, wall_offset_at;

	/* Threads that wait for the running callback to return */
	int waiters;
	unsigned awaited_returns;
	struct et_condition callback_returned;

	atomic_int ringers; /* Threads that have unlocked the base and have yet to wake it. */
};

/* The 1.4 API's implicit base. libverto and others read and write it by this name. */
extern EVENT2_EXPORT_SYMBOL _Atomic(struct event_base *) event_global_current_base_;

static inline struct event_base *
et_or_current(struct event_base *base)
{
	return et_likely(base)
	               ? base
	               : atomic_load_explicit(&event_global_current_base_, memory_order_relaxed);
}

/* Call when the levels, the policy or the observation change. An untuned base then pays nothing for
 * them: observation borrows the check for an out-of-range priority. */
static inline void
et_base_choose_paths(struct event_base *base)
{
	base->plain_levels = base->observed ? 0 : base->npriorities;
	base->tuned = base->observed || base->policy != EVENTAIL_POLICY_STRICT;
}

void et_base_unlock_and_wake(struct event_base *base);

static inline void
et_base_lock(const struct event_base *base)
{
	et_lock(base->lock);
}

static inline void
et_base_unlock(struct event_base *base)
{
	if (et_unlikely(base->wake_on_unlock))
		et_base_unlock_and_wake(base);
	else
		et_unlock(base->lock);
}

/* Ends the loop's wait, if it is in one. That is left until the lock is free, or the loop would
 * only wake to block on it. */
static inline void
et_base_wake(struct event_base *base)
{
	if (et_unlikely(base->sleeping_until != 0)) {
		base->sleeping_until = 0;
		base->wake_on_unlock = true;
	}
}

static inline void
et_count_up(struct et_count *count)
{
	if (++count->now > count->most)
		count->most = count->now;
}

/* The opposite of housekeeping. */
static inline bool
et_is_real(const struct event_callback *callback)
{
	return et_likely(!(callback->evcb_flags & EVLIST_INTERNAL));
}

static inline void
et_enter_state(struct event_base *base, struct event_callback *callback, short state)
{
	if (et_is_real(callback))
		et_count_up(&base->added);
	callback->evcb_flags |= state;
}

static inline void
et_leave_state(struct event_base *base, struct event_callback *callback, short state)
{
	if (et_is_real(callback))
		base->added.now--;
	callback->evcb_flags &= ~state;
}

/* event_reinit's work. 0 or -errno. */
int et_base_after_fork(struct event_base *base);

/* Gives a base that a fork inherited kernel objects of its own. 0 or -errno. */
static inline int
et_base_own(struct event_base *base)
{
	if (!et_loop_is_inherited(&base->loop))
		return 0;
	int err = et_base_after_fork(base);
	return et_loop_is_inherited(&base->loop) ? err : 0;
}

#endif
