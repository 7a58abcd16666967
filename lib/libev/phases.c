/* The watchers that the loop feeds at fixed points: idle, prepare, check, fork and cleanup. */
#include "libev/watcher.h"

bool
et_ev_start_in_set(struct ev_loop *loop, struct et_ev_set *set, void *watcher)
{
	if (ev_is_active(watcher))
		return false;
	et_ev_set_add(set, watcher);
	et_ev_activate(loop, watcher, set->count);
	return true;
}

bool
et_ev_stop_in_set(struct ev_loop *loop, struct et_ev_set *set, void *watcher)
{
	et_ev_unfeed(loop, watcher);
	int place = ev_is_active(watcher);
	if (place == 0)
		return false;
	ev_watcher *last = set->members[--set->count];
	set->members[place - 1] = last;
	last->active = place;
	et_ev_deactivate(loop, watcher);
	return true;
}

static struct et_ev_set *
idles_like(struct ev_loop *loop, const ev_idle *watcher)
{
	return &loop->idles[et_ev_clamp_priority(watcher->priority) - EV_MINPRI];
}

void
ev_idle_start(struct ev_loop *loop, ev_idle *watcher)
{
	loop->idle_count += et_ev_start_in_set(loop, idles_like(loop, watcher), watcher);
}

void
ev_idle_stop(struct ev_loop *loop, ev_idle *watcher)
{
	struct et_ev_set *idles = idles_like(loop, watcher);
	et_ev_require(!watcher->active || et_ev_set_has(idles, watcher),
	              "ev_idle_stop: the watcher's priority was changed while it was active");
	loop->idle_count -= et_ev_stop_in_set(loop, idles, watcher);
}

void
et_ev_idles_feed(struct ev_loop *loop)
{
	for (int level = ET_EV_PRIORITIES - 1; level >= 0 && loop->queues[level].count == 0;
	     level--) {
		if (loop->idles[level].count > 0) {
			et_ev_feed_all(loop, &loop->idles[level], EV_IDLE);
			return;
		}
	}
}

void
ev_prepare_start(struct ev_loop *loop, ev_prepare *watcher)
{
	et_ev_start_in_set(loop, &loop->prepares, watcher);
}

void
ev_prepare_stop(struct ev_loop *loop, ev_prepare *watcher)
{
	et_ev_stop_in_set(loop, &loop->prepares, watcher);
}

void
ev_check_start(struct ev_loop *loop, ev_check *watcher)
{
	et_ev_start_in_set(loop, &loop->checks, watcher);
}

void
ev_check_stop(struct ev_loop *loop, ev_check *watcher)
{
	et_ev_stop_in_set(loop, &loop->checks, watcher);
}

void
ev_fork_start(struct ev_loop *loop, ev_fork *watcher)
{
	et_ev_start_in_set(loop, &loop->forks, watcher);
}

void
ev_fork_stop(struct ev_loop *loop, ev_fork *watcher)
{
	et_ev_stop_in_set(loop, &loop->forks, watcher);
}

void
ev_cleanup_start(struct ev_loop *loop, ev_cleanup *watcher)
{
	if (et_ev_start_in_set(loop, &loop->cleanups, watcher))
		ev_unref(loop);
}

void
ev_cleanup_stop(struct ev_loop *loop, ev_cleanup *watcher)
{
	if (et_ev_stop_in_set(loop, &loop->cleanups, watcher))
		ev_ref(loop);
}
