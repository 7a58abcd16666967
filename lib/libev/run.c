/* ev_run: the order of a turn, and how long it sleeps. */
#include <errno.h>

#include "libev/deadline.h"
#include "sys/fork.h"

/* The date may have been set unnoticed, so a sleep for a periodic is no longer than this. */
#define LONGEST_DATED_SLEEP 60.0
#define LONGEST_SLEEP 1e6

void
ev_break(struct ev_loop *loop, int how)
{
	loop->breaking = how;
}

void
ev_loop_fork(struct ev_loop *loop)
{
	loop->forked = true;
}

static ET_COLD void
renew_kernel_objects(struct ev_loop *loop)
{
	et_loop_mark_inherited(&loop->engine);
	bool had_alarm = et_ev_own_fd_close(loop, &loop->date_alarm);
	bool had_notifier = et_ev_own_fd_close(loop, &loop->notifier);

	/* An error about one of the program's descriptors has gone to its watchers. */
	for (int err;
	     (err = et_loop_after_fork(&loop->engine)) != 0 && et_loop_is_inherited(&loop->engine);)
		et_ev_system_error(err, "libev: cannot renew the loop after a fork");

	if (had_alarm)
		et_ev_clock_open_alarm(loop);
	if (had_notifier)
		et_ev_stats_rewatch(loop);
	et_wakeup_disable(&loop->engine.wakeup);
	loop->must_not_sleep |= ev_pending_count(loop) > 0;
}

void
et_ev_renew_after_fork(struct ev_loop *loop)
{
	if (et_loop_is_inherited(&loop->engine))
		renew_kernel_objects(loop);
}

int
et_ev_wakeup_open(struct ev_loop *loop)
{
	et_ev_renew_after_fork(loop);
	int err = et_loop_open_wakeup(&loop->engine);
	if (!loop->engine.fds.waiting)
		et_wakeup_disable(&loop->engine.wakeup);
	return err;
}

static bool
has_signal_or_async(const struct ev_loop *loop)
{
	return loop->async_sent || et_signals_pending(loop->engine.signals);
}

static ev_tstamp
time_to_next_deadline(struct ev_loop *loop)
{
	ev_tstamp left = et_ev_time_left(&loop->engine.timers, loop->uptime_key);
	if (loop->periodics.count > 0) {
		ev_tstamp dated = et_ev_time_left(&loop->periodics, loop->date_key);
		left = ET_MIN(left, ET_MIN(dated, LONGEST_DATED_SLEEP));
	}
	return loop->timeout_collect_interval > 0 ? ET_MAX(left, loop->timeout_collect_interval)
	                                          : left;
}

/* How long the poll may last. First sleeps for what is left of the io collect interval. */
static int64_t
plan_wait(struct ev_loop *loop)
{
	if (loop->engine.timers.count == 0 && loop->periodics.count == 0 &&
	    loop->io_collect_interval <= 0)
		return ET_WAIT_FOREVER;

	ev_tstamp last_poll = loop->uptime;
	et_ev_clock_update(loop);
	ev_tstamp left = time_to_next_deadline(loop);
	ev_tstamp pause = ET_MIN(last_poll + loop->io_collect_interval - loop->uptime, left);
	if (et_unlikely(pause > 0)) {
		ev_sleep(pause);
		left -= pause;
	}
	/* A timer fires only after its deadline, not at it, hence two ticks more. */
	return left < 0 ? 0
	                : (int64_t)((ET_MIN(left, LONGEST_SLEEP) + 2 / ET_EV_TICKS_PER_S) * 1e9);
}

static void
wait_for_fds(struct ev_loop *loop, int64_t timeout_ns)
{
	struct et_loop *engine = &loop->engine;
	if (timeout_ns != 0) {
		et_wakeup_enable(&engine->wakeup);
		timeout_ns = has_signal_or_async(loop) ? 0 : timeout_ns;
	}

	const struct et_ready *batch = NULL;
	timeout_ns = et_loop_begin_wait(engine, timeout_ns);
	if (et_unlikely(loop->release != NULL))
		loop->release(loop);
	int count = engine->fds.backend->wait(engine->fds.poller, timeout_ns, &batch);
	if (et_unlikely(loop->acquire != NULL))
		loop->acquire(loop);
	int err = et_loop_end_wait(engine, batch, count);
	et_wakeup_disable(&engine->wakeup);

	if (et_unlikely(err) && !(err == -EBADF && et_ev_fail_closed_fds(loop)))
		et_ev_system_error(err, "libev: cannot poll");
}

static void
poll_once(struct ev_loop *loop, int flags)
{
	int err = et_loop_apply_changes(&loop->engine);
	if (et_unlikely(err)) {
		et_ev_system_error(err, "libev: cannot rebuild the poller");
		return;
	}

	bool may_sleep = !(flags & EVRUN_NOWAIT) && loop->idle_count == 0 &&
	                 loop->references != 0 && !loop->must_not_sleep &&
	                 !has_signal_or_async(loop);
	int64_t timeout_ns = may_sleep ? plan_wait(loop) : 0;
	loop->iteration++;
	if (timeout_ns != 0 || et_loop_has_fds(&loop->engine) || loop->is_embedded ||
	    loop->release != NULL || loop->acquire != NULL)
		wait_for_fds(loop, timeout_ns);
	loop->must_not_sleep = false;
}

/* What is fed last runs first. */
static void
feed_after_poll(struct ev_loop *loop)
{
	if (has_signal_or_async(loop))
		et_ev_feed(loop, &loop->wakeup_watcher, EV_CUSTOM);
	et_ev_clock_update(loop);
	if (loop->engine.timers.count > 0)
		et_ev_timers_expire(loop);
	if (loop->periodics.count > 0)
		et_ev_periodics_expire(loop);
	if (loop->idle_count > 0)
		et_ev_idles_feed(loop);
	if (loop->checks.count > 0)
		et_ev_feed_all(loop, &loop->checks, EV_CHECK);
}

static void
run_phase(struct ev_loop *loop, const struct et_ev_set *watchers, int event)
{
	if (watchers->count > 0) {
		et_ev_feed_all(loop, watchers, event);
		loop->invoke(loop);
	}
}

static void
run_turn(struct ev_loop *loop, int flags)
{
	if (et_unlikely(loop->pid != 0) && loop->pid != et_process_id()) {
		loop->pid = et_process_id();
		loop->forked = true;
	}
	if (et_unlikely(loop->forked))
		run_phase(loop, &loop->forks, EV_FORK);
	run_phase(loop, &loop->prepares, EV_PREPARE);
	if (loop->breaking)
		return;

	if (et_unlikely(loop->forked) || et_loop_is_inherited(&loop->engine)) {
		loop->forked = false;
		renew_kernel_objects(loop);
	}
	poll_once(loop, flags);
	feed_after_poll(loop);
	loop->invoke(loop);
}

int
ev_run(struct ev_loop *loop, int flags)
{
	unsigned outer_depth = loop->depth++; /* A callback may replace the default loop. */
	loop->breaking = EVBREAK_CANCEL;
	loop->invoke(loop);
	do
		run_turn(loop, flags);
	while (loop->references != 0 && !loop->breaking && !(flags & (EVRUN_NOWAIT | EVRUN_ONCE)));

	if (loop->breaking == EVBREAK_ONE)
		loop->breaking = EVBREAK_CANCEL;
	loop->depth = outer_depth;
	return loop->references;
}
