/* ev_periodic. These have a heap of their own, which goes by the date. */
#include "libev/deadline.h"

/* A double holds today's date to a quarter of a microsecond, so shorter steps would be uneven. */
#define SHORTEST_INTERVAL (1.0 / 8192)

static bool
repeats(const ev_periodic *periodic)
{
	return periodic->reschedule_cb != NULL || periodic->interval > 0;
}

static ev_tstamp
next_date(ev_periodic *periodic, ev_tstamp now)
{
	if (periodic->reschedule_cb != NULL)
		return periodic->reschedule_cb(periodic, now);
	if (periodic->interval == 0)
		return periodic->offset;

	ev_tstamp interval = ET_MAX(periodic->interval, SHORTEST_INTERVAL);
	ev_tstamp at = periodic->offset + interval * floor((now - periodic->offset) / interval);
	for (int step = 0; step < 2 && at <= now; step++) /* The second makes up for rounding. */
		at += interval;
	return at;
}

void
ev_periodic_start(struct ev_loop *loop, ev_periodic *watcher)
{
	if (watcher->active)
		return;
	et_ev_require(watcher->reschedule_cb != NULL || watcher->interval >= 0,
	              "ev_periodic_start: `interval` is negative");
	if (et_unlikely(loop->periodics.room == 0))
		et_ev_clock_open_alarm(loop);
	watcher->at = next_date(watcher, loop->date);
	et_ev_schedule(loop, &loop->periodics, watcher, loop->date_key);
}

void
ev_periodic_stop(struct ev_loop *loop, ev_periodic *watcher)
{
	et_ev_unfeed(loop, watcher);
	if (!watcher->active)
		return;
	et_timers_remove(&loop->periodics, &watcher->active);
	et_ev_deactivate(loop, watcher);
}

void
ev_periodic_again(struct ev_loop *loop, ev_periodic *watcher)
{
	ev_periodic_stop(loop, watcher);
	ev_periodic_start(loop, watcher);
}

void
et_ev_periodics_expire(struct ev_loop *loop)
{
	for (ev_periodic *due; (due = et_ev_first_due(&loop->periodics, loop->date_key)) != NULL;) {
		if (repeats(due)) {
			due->at = fmax(next_date(due, loop->date), loop->date);
		} else {
			et_timers_pop(&loop->periodics);
			et_ev_deactivate(loop, due);
		}
		et_ev_set_add(&loop->due, due);
	}
	et_ev_feed_due(loop, EV_PERIODIC);
}

/* They are listed first, since each move disturbs the heap. */
void
et_ev_periodics_reschedule(struct ev_loop *loop)
{
	for (int i = 0; i < loop->periodics.count; i++) {
		ev_periodic *periodic = et_ev_scheduled(&loop->periodics, i);
		if (periodic != NULL && repeats(periodic))
			et_ev_set_add(&loop->due, periodic);
	}
	while (loop->due.count > 0) {
		ev_periodic *periodic = (ev_periodic *)loop->due.members[--loop->due.count];
		periodic->at = next_date(periodic, loop->date);
		et_timers_move(&loop->periodics, &periodic->active, et_ev_key(periodic->at),
		               loop->date_key);
	}
}
