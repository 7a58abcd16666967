/* ev_timer. `at` is an uptime while the timer is active, and the time left while it is not. */
#include "libev/deadline.h"

static void
deactivate(struct ev_loop *loop, ev_timer *timer)
{
	timer->at -= loop->uptime;
	et_ev_deactivate(loop, timer);
}

void
ev_timer_start(struct ev_loop *loop, ev_timer *watcher)
{
	if (et_unlikely(watcher->active))
		return;
	et_ev_require(watcher->repeat >= 0, "ev_timer_start: `repeat` is negative");
	watcher->at += loop->uptime;
	et_ev_schedule(loop, &loop->engine.timers, watcher, loop->uptime_key);
}

void
ev_timer_stop(struct ev_loop *loop, ev_timer *watcher)
{
	et_ev_unfeed(loop, watcher);
	if (!watcher->active)
		return;
	et_timers_remove(&loop->engine.timers, &watcher->active);
	deactivate(loop, watcher);
}

void
ev_timer_again(struct ev_loop *loop, ev_timer *watcher)
{
	et_ev_unfeed(loop, watcher);
	if (watcher->repeat == 0) {
		ev_timer_stop(loop, watcher);
	} else if (watcher->active) {
		watcher->at = loop->uptime + watcher->repeat;
		et_timers_move(&loop->engine.timers, &watcher->active, et_ev_key(watcher->at),
		               loop->uptime_key);
	} else {
		watcher->at = watcher->repeat;
		ev_timer_start(loop, watcher);
	}
}

ev_tstamp
ev_timer_remaining(struct ev_loop *loop, ev_timer *watcher)
{
	return watcher->active ? watcher->at - loop->uptime : watcher->at;
}

void
et_ev_timers_expire(struct ev_loop *loop)
{
	struct et_timers *heap = &loop->engine.timers;
	for (ev_timer *timer; (timer = et_ev_first_due(heap, loop->uptime_key)) != NULL;) {
		if (timer->repeat > 0) {
			/* Periods do not drift, but those that were missed are not made up. */
			timer->at = ET_MAX(timer->at + timer->repeat, loop->uptime);
		} else {
			et_timers_pop(heap);
			deactivate(loop, timer);
		}
		et_ev_set_add(&loop->due, timer);
	}
	et_ev_feed_due(loop, EV_TIMER);
}

void
et_ev_timers_postpone(struct ev_loop *loop, ev_tstamp delay)
{
	for (int i = 0; i < loop->engine.timers.count; i++) {
		ev_timer *timer = et_ev_scheduled(&loop->engine.timers, i);
		if (timer != NULL)
			timer->at += delay;
	}
}
