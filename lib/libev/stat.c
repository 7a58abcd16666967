/* ev_stat. Only a comparison of attributes decides whether a path changed. The system's notifier
 * and a timer say when to compare. The timer always runs, since the notifier is silent when a
 * folder or a link higher up is replaced, when something is mounted there, and about writes through
 * a mapping. */
#include "sys/path_status.h"

/* The header above must come first. */
#include "libev/index.h"
#include "sys/notifier.h"

#define DEFAULT_INTERVAL 5.0
#define SHORTEST_INTERVAL 0.1074891 /* What a program reads back from libev. */

static void compare(struct ev_loop *loop, ev_stat *watcher, bool may_have_moved);

static void
compare_all(struct ev_loop *loop)
{
	for (int i = 0; i < loop->stats.count; i++)
		compare(loop, (ev_stat *)loop->stats.members[i], true);
}

static void
on_notice(void *arg, int watch, enum et_notice notice)
{
	struct ev_loop *loop = arg;
	if (notice == ET_NOTICE_LOST) {
		compare_all(loop);
		return;
	}
	ev_watcher_list *next = et_ev_index_find(&loop->stats_by_watch, watch);
	while (next != NULL) {
		ev_stat *watcher = (ev_stat *)next;
		next = next->next;
		compare(loop, watcher, notice == ET_NOTICE_CHANGED);
	}
}

static void
on_notifier_ready(struct ev_loop *loop, ev_io *notifier, int events)
{
	if (events & EV_ERROR)
		et_ev_stats_rewatch(loop);
	else if (!et_loop_is_inherited(&loop->engine)) /* Or the notices are the parent's. */
		et_notifier_read(notifier->fd, on_notice, loop);
}

static bool
open_notifier(struct ev_loop *loop)
{
	if (!loop->notifier.active && !(loop->flags & EVFLAG_NOINOTIFY)) {
		int fd = et_notifier_open();
		if (fd >= 0)
			et_ev_own_fd_open(loop, &loop->notifier, fd, on_notifier_ready);
	}
	return loop->notifier.active;
}

/* Watchers of one file share a watch. */
static void
set_watch(struct ev_loop *loop, ev_stat *watcher, int watch)
{
	if (watch == watcher->wd)
		return;
	if (watcher->wd >= 0 && et_ev_index_remove(&loop->stats_by_watch, watcher->wd, watcher) &&
	    !et_loop_is_inherited(&loop->engine))
		et_notifier_unwatch(loop->notifier.fd, watcher->wd);
	watcher->wd = watch;
	if (watch >= 0)
		et_ev_index_add(&loop->stats_by_watch, watch, watcher);
}

/* Watches what the path names now. True if the notifier will tell of changes to that file. */
static bool
renew_watch(struct ev_loop *loop, ev_stat *watcher)
{
	if (!open_notifier(loop))
		return false;
	int notifier = loop->notifier.fd, watch = et_notifier_watch(notifier, watcher->path);
	bool found = watch != ET_NO_WATCH;
	set_watch(loop, watcher, found ? watch : et_notifier_watch_parent(notifier, watcher->path));
	return found && et_notifier_is_reliable_for(watcher->path);
}

/* The watches went with the old descriptor. */
void
et_ev_stats_rewatch(struct ev_loop *loop)
{
	et_map_clear(&loop->stats_by_watch);
	for (int i = 0; i < loop->stats.count; i++)
		((ev_stat *)loop->stats.members[i])->wd = ET_NO_WATCH;
	compare_all(loop);
}

/* Renews the watch and the timer. True if the notifier will tell, so that the timer is a backstop.
 */
static bool
renew_triggers(struct ev_loop *loop, ev_stat *watcher)
{
	bool notified = renew_watch(loop, watcher);
	ev_tstamp interval = watcher->interval > 0 ? watcher->interval : DEFAULT_INTERVAL;
	if (notified)
		interval = ET_MAX(interval, DEFAULT_INTERVAL);
	if (interval != watcher->timer.repeat) {
		watcher->timer.repeat = interval;
		ev_timer_again(loop, &watcher->timer);
	}
	return notified;
}

void
ev_stat_stat(struct ev_loop *loop, ev_stat *watcher)
{
	if (!et_path_status(watcher->path, &watcher->attr))
		watcher->attr.st_nlink = 0;
	else if (watcher->attr.st_nlink == 0)
		watcher->attr.st_nlink = 1;
}

/* The watch is placed before the attributes are read, so that no change falls between the two. As
 * in libev, a mere access counts as a change only for a path that is polled. */
static void
compare(struct ev_loop *loop, ev_stat *watcher, bool may_have_moved)
{
	bool notified = !may_have_moved || renew_triggers(loop, watcher);
	ev_statdata before = watcher->attr;
	ev_stat_stat(loop, watcher);
	if (et_path_status_equal(&before, &watcher->attr) &&
	    (notified || before.st_atime == watcher->attr.st_atime))
		return;
	if (!watcher->pending) /* Otherwise `prev` is what the program saw last. */
		watcher->prev = before;
	et_ev_feed(loop, watcher, EV_STAT);
}

static void
on_interval(struct ev_loop *loop, ev_timer *timer, int events)
{
	compare(loop, ET_CONTAINER_OF(timer, ev_stat, timer), true);
}

void
ev_stat_start(struct ev_loop *loop, ev_stat *watcher)
{
	if (watcher->active)
		return;
	et_ev_renew_after_fork(loop);
	et_ev_start_in_set(loop, &loop->stats, watcher);

	if (watcher->interval != 0)
		watcher->interval = ET_MAX(watcher->interval, SHORTEST_INTERVAL);
	ev_timer_init(&watcher->timer, on_interval, 0, 0);
	ev_set_priority(&watcher->timer, watcher->priority);
	watcher->wd = ET_NO_WATCH;
	renew_triggers(loop, watcher);
	ev_unref(loop); /* The watcher keeps ev_run going; its timer does not. */

	watcher->attr = (ev_statdata){ 0 };
	ev_stat_stat(loop, watcher);
	watcher->prev = watcher->attr;
}

void
ev_stat_stop(struct ev_loop *loop, ev_stat *watcher)
{
	if (!et_ev_stop_in_set(loop, &loop->stats, watcher))
		return;
	set_watch(loop, watcher, ET_NO_WATCH);
	ev_ref(loop);
	ev_timer_stop(loop, &watcher->timer);
}
