/* The loop. Each turn does this:
 *
 *   1. If the loop would otherwise sleep, it runs the early writes (early_write.c).
 *   2. It works out how long it may wait, and polls with the base unlocked. The engine reports each
 *      ready descriptor to io.c, which activates its events.
 *   3. It activates the remaining early writes, caught signals, finished jobs and expired timers.
 *   4. process_active (queues.c) runs the most urgent queue.
 *
 * Activating only queues a callback. Apart from the prepare and check watchers, which come just
 * before and after the poll, callbacks run in steps 1 and 4 alone. */
#include <errno.h>

#include "event/cache_sweep.h"
#include "event/io.h"
#include "event/queues.h"
#include "event/signal.h"
#include "event/timeout.h"
#include "event/watch.h"
#include "event/work.h"
#include "sys/log.h"

/* Longer waits are taken in parts. */
#define LONGEST_WAIT_US (86400 * ET_US_PER_S)

enum { WAIT_FOREVER = -1 };

static bool
told_to_stop(const struct event_base *base)
{
	return base->got_break || base->got_exit;
}

static bool
has_no_events(const struct event_base *base, int flags)
{
	return base->added.now == 0 && base->active.now == 0 && !(flags & EVLOOP_NO_EXIT_ON_EMPTY);
}

/* Early writes and leftover input count as ready, whatever the poll says. */
static bool
has_unpolled_work(const struct event_base *base)
{
	return !LIST_EMPTY(&base->early_writes) || !TAILQ_EMPTY(&base->leftovers);
}

static bool
has_work(const struct event_base *base)
{
	return base->active.now > 0 || has_unpolled_work(base);
}

/* Signal handlers and the pool's threads wake the loop only from here to the end of its wait. */
static inline bool
may_sleep(struct event_base *base)
{
	et_wakeup_enable(&base->loop.wakeup);
	return !et_signals_pending(base->loop.signals) && !et_work_has_finished(base);
}

/* How long the poll may last, in microseconds. *until is when that ends, or 0 for no wait. */
static inline int64_t
plan_wait(struct event_base *base, int flags, int64_t *until)
{
	*until = 0;
	if (flags & EVLOOP_NONBLOCK || has_work(base) || base->leave_queue ||
	    has_no_events(base, flags) || !may_sleep(base))
		return 0;

	int64_t now = base->loop.timers.count > 0 ? et_read_clock(base) : 0;
	int64_t deadline = et_timers_next(base, now);
	if (deadline <= now)
		return 0;
	*until = deadline;
	return deadline == ET_NEVER ? WAIT_FOREVER : ET_MIN(deadline - now, LONGEST_WAIT_US);
}

static inline ET_ALWAYS_INLINE int
poll_for(struct event_base *base, int64_t wait_us, int64_t until)
{
	base->cached_now = 0;
	base->sleeping_until = until;
	int err = et_loop_wait(&base->loop, wait_us < 0 ? ET_WAIT_FOREVER : wait_us * ET_NS_PER_US,
	                       base->lock);
	base->sleeping_until = 0;
	base->wake_on_unlock = false; /* Activating its own reports has set this. */
	return err;
}

static ET_NOINLINE int
poll_observed(struct event_base *base, int64_t wait_us, int64_t until)
{
	int64_t began = et_observe_poll_begin(base, wait_us != 0);
	int err = poll_for(base, wait_us, until);
	et_observe_poll_end(base, began);
	return err;
}

static inline int
wait_for_descriptors(struct event_base *base, int flags)
{
	int64_t until, wait_us;
	if (et_unlikely(!TAILQ_EMPTY(&base->prepare_watchers)))
		et_watchers_prepare(base, plan_wait(base, flags, &until));
	if (!LIST_EMPTY(&base->running_writes))
		et_early_writes_hand_to_poller(base);

	wait_us = et_sweep_limit_wait(plan_wait(base, flags, &until));
	if (wait_us == 0 && !et_loop_has_fds(&base->loop))
		return 0;
	int err = et_base_renew_if_inherited(base);
	if (err)
		return err;
	return et_unlikely(base->observed) ? poll_observed(base, wait_us, until)
	                                   : poll_for(base, wait_us, until);
}

static inline int
poll_and_activate(struct event_base *base, int flags)
{
	int err = wait_for_descriptors(base, flags);
	if (et_unlikely(err))
		return err;

	et_wakeup_disable(&base->loop.wakeup);
	int64_t now = et_refresh_time(base);
	if (et_unlikely(!TAILQ_EMPTY(&base->check_watchers)))
		et_watchers_check(base);
	if (has_unpolled_work(base))
		et_early_writes_activate_rest(base);
	if (et_unlikely(et_signals_pending(base->loop.signals)))
		et_activate(base, &base->signal_events->collector, EV_READ);
	if (et_work_has_finished(base))
		et_work_collect(base);
	if (base->loop.timers.count > 0)
		et_timers_expire(base, now);
	return 0;
}

/* Runs the writes before the poll, if that would otherwise have slept: it saves a poll that
 * returns at once. In any other case they take their usual place after it. */
static bool
write_early(struct event_base *base, int flags)
{
	if (flags & (EVLOOP_ONCE | EVLOOP_NONBLOCK) || base->active.now > 0 ||
	    !TAILQ_EMPTY(&base->leftovers) || et_signals_pending(base->loop.signals) ||
	    !et_early_writes_may_precede_poll(base))
		return false;
	int64_t now = et_refresh_time(base);
	if (base->loop.timers.count > 0 && et_timers_next(base, now) <= now)
		return false;
	et_early_writes_activate_leading(base);
	return et_process_active(base);
}

static inline void
begin_turn(struct event_base *base)
{
	base->leave_queue = 0;
	base->deferred_this_turn = 0;
}

/* Returns 0 or 1 as event_base_loop does, or -errno. */
static inline int
run_turns(struct event_base *base, int flags)
{
	/* While writes keep coming, each has a poll of its own, and takes turns with the reads. */
	bool keeps_writing = false;
	for (begin_turn(base); !told_to_stop(base); begin_turn(base)) {
		et_sweep_on_turn();
		if (!LIST_EMPTY(&base->early_writes) && !keeps_writing &&
		    write_early(base, flags) && told_to_stop(base))
			break;
		keeps_writing = !LIST_EMPTY(&base->early_writes);
		if (has_no_events(base, flags))
			return 1;
		if (et_unlikely(!TAILQ_EMPTY(&base->next_turn)))
			et_admit_deferred(base);

		int err = poll_and_activate(base, flags);
		if (et_unlikely(err))
			return err;

		/* A request to poll again has been met. Only a break still holds. */
		base->leave_queue = base->got_break ? ET_END_OF_TURN : 0;
		if (base->active.now > 0) {
			if (et_process_active(base) && flags & EVLOOP_ONCE && base->active.now == 0)
				break;
		} else if (flags & EVLOOP_NONBLOCK) {
			break;
		}
	}
	return 0;
}

static inline int
loop_locked(struct event_base *base, int flags)
{
	if (et_unlikely(base->looping))
		return -EBUSY;
	int result = et_base_renew_if_inherited(base);
	if (et_unlikely(result))
		return result;

	base->looping = true;
	base->got_break = base->got_exit = false;
	if (base->lock != NULL)
		base->loop_thread = et_thread_id();
	result = run_turns(base, flags);
	et_sweep_on_return();
	base->cached_now = 0;
	base->looping = false;
	return result;
}

int
event_base_loop(struct event_base *base, int flags)
{
	if (et_unlikely(base == NULL))
		return et_fail(-EINVAL, "event_base_loop: there is no base");

	et_base_lock(base);
	int result = loop_locked(base, flags);
	et_base_unlock(base);
	if (et_unlikely(result < 0))
		return et_fail(result, "event_base_loop%s",
		               result == -EBUSY ? ": it is running already" : "");
	return result;
}

int
event_base_dispatch(struct event_base *base)
{
	return event_base_loop(base, 0);
}

static int
interrupt(struct event_base *base, bool stop)
{
	if (base == NULL)
		return -1;
	et_base_lock(base);
	base->got_break |= stop;
	base->leave_queue = ET_END_OF_TURN;
	et_base_wake(base);
	et_base_unlock(base);
	return 0;
}

int
event_base_loopbreak(struct event_base *base)
{
	return interrupt(base, true);
}

int
event_base_loopcontinue(struct event_base *base)
{
	return interrupt(base, false);
}

static void
request_exit(evutil_socket_t fd, short what, void *arg)
{
	struct event_base *base = arg;
	et_base_lock(base);
	base->got_exit = true;
	et_base_unlock(base);
}

int
event_base_loopexit(struct event_base *base, const struct timeval *delay)
{
	return event_base_once(base, -1, EV_TIMEOUT, request_exit, base, delay);
}

static int
read_flag(struct event_base *base, const bool *flag)
{
	et_base_lock(base);
	bool value = *flag;
	et_base_unlock(base);
	return value;
}

int
event_base_got_break(struct event_base *base)
{
	return read_flag(base, &base->got_break);
}

int
event_base_got_exit(struct event_base *base)
{
	return read_flag(base, &base->got_exit);
}

struct event *
event_base_get_running_event(struct event_base *base)
{
	et_base_lock(base);
	bool on_loop_thread = base->lock == NULL || base->loop_thread == et_thread_id();
	struct event *ev = base->running && on_loop_thread ? et_event_of(base->running) : NULL;
	et_base_unlock(base);
	return ev;
}
