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
#include "event/stream_state.h"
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

/* Why the running queue is to be left after the running callback. */
enum { ET_PREEMPTED = 1, ET_END_OF_TURN = 2 };

/* For how many turns in a row, ending with `last_turn`, a queue has been passed over. */
struct et_streak {
	unsigned last_turn, length;
};

struct event_base {
	struct et_lock *lock;

	/* What is ready to run (queues.c) */
	struct et_queue *active_queues; /* One for each priority; 0 is the most urgent. */
	int npriorities;
	int quick_priorities; /* Priorities below this are queued by the quick path. */
	int running_priority;
	uint64_t maybe_busy[EVENT_MAX_PRIORITIES / 64]; /* A clear bit means an empty queue. */
	struct et_count active;
	struct et_count added; /* Registrations, timers and activations, housekeeping aside. */
	struct et_dispatch_limit limit;

	/* The loop (dispatch.c) */
	struct event_callback *running;
	int repeats_left;    /* Calls still owed to the running signal event. */
	uint8_t leave_queue; /* ET_PREEMPTED, ET_END_OF_TURN */
	bool got_break, got_exit;
	bool looping;
	bool being_freed;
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

	/* Added events that are in no descriptor's list (io.c, early_write.c) */
	struct event_dlist without_fd, early_writes, running_writes;
	_Atomic uint8_t most_urgent_added; /* Ever, so a lower bound. */
	bool writes_lead;                  /* early_writes has grown since the last report. */
	TAILQ_HEAD(, et_leftover) leftovers;

	/* Once-events that have run, kept for the next thread that hands over a call (event.c) */
	struct event_dlist spare_events;
	int room_for_spares;

	struct et_stream_state streams;

	LIST_HEAD(, et_free_hook) free_hooks;

	struct et_watchers prepare_watchers, check_watchers;
	struct evwatch *next_watcher;

	struct et_workers *workers;             /* NULL until there is work for threads (work.c). */
	struct et_signal_events *signal_events; /* NULL until one is added. */
	struct et_common_timeout **common_timeouts;
	int common_timeout_count, common_timeouts_room;

	/* Opt-in scheduling and observation (policy.c, observe/) */
	enum eventail_policy policy;
	unsigned patience, turn;
	struct et_streak *streaks;
	struct et_observer *observer; /* Once made it stays; `observed` says if it is used. */

	int64_t wall_offset, wall_offset_at;

	/* Threads that wait for the running callback to return (run.c) */
	int waiters;
	unsigned awaited_returns;
	struct et_condition callback_returned;

	atomic_int wakers; /* Threads that have unlocked the base and have yet to wake it. */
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

/* Call when the number of priorities, the policy or the observation changes. */
void et_base_choose_paths(struct event_base *base);

/* wake.c */
void et_base_unlock_and_wake(struct event_base *base);
void et_base_await_wakers(struct event_base *base);

/* Frees the parts of a base that has no events. It may be only partly set up. */
void et_base_release(struct event_base *base);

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

/* Ends the loop's wait, if it is in one, once the base is unlocked. */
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

/* Whether it does the program's work, as opposed to the library's housekeeping. */
static inline bool
et_is_real(const struct event_callback *callback)
{
	return et_likely(!(callback->evcb_flags & EVLIST_INTERNAL));
}

/* These two set and clear EVLIST_* bits, and keep base->added in step. */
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
	et_assert(base->added.now >= 0);
	callback->evcb_flags &= ~state;
}

/* event_reinit's work. 0 or -errno. */
int et_base_after_fork(struct event_base *base);

/* Gives a base that a fork inherited kernel objects of its own. 0 or -errno. */
static inline int
et_base_renew_if_inherited(struct event_base *base)
{
	if (!et_loop_is_inherited(&base->loop))
		return 0;
	int err = et_base_after_fork(base);
	return et_loop_is_inherited(&base->loop) ? err : 0;
}

#endif
