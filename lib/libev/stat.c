/* ev_stat. lstat alone decides whether a path changed; inotify and a timer say when to look.
 * The timer always runs, since inotify is silent when a folder or a link higher up is replaced,
 * when something is mounted there, and about writes through a mapping. */

/* ev_stat holds a struct stat, which must be the one that programs get by default. */
#ifdef ET_LARGE_FILES_ARE_OURS
#undef _FILE_OFFSET_BITS
#endif

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "libev/index.h"

#if defined(HAVE_SYS_INOTIFY_H) && defined(HAVE_LINUX_MAGIC_H)
#define USE_INOTIFY 1
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#endif

#define DEFAULT_INTERVAL 5.0
#define SHORTEST_INTERVAL 0.1074891 /* What a program reads back from libev. */

enum { NO_WATCH = -1 };

static void look(struct ev_loop *loop, ev_stat *watcher, bool may_have_moved);

#ifdef USE_INOTIFY
enum {
	ENTRIES = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
	ITSELF = IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF,
};

static void
look_at_all(struct ev_loop *loop)
{
	for (int i = 0; i < loop->stats.count; i++)
		look(loop, (ev_stat *)loop->stats.members[i], true);
}

static void
on_notice(struct ev_loop *loop, const struct inotify_event *notice)
{
	if (notice->mask & IN_Q_OVERFLOW) {
		look_at_all(loop);
		return;
	}
	ev_watcher_list *next = et_ev_index_find(&loop->stats_by_watch, notice->wd);
	while (next != NULL) {
		ev_stat *watcher = (ev_stat *)next;
		next = next->next;
		look(loop, watcher, notice->mask != IN_MODIFY);
	}
}

static void
on_inotify(struct ev_loop *loop, ev_io *inotify, int events)
{
	if (events & EV_ERROR) {
		et_ev_stats_rewatch(loop);
		return;
	}
	if (et_loop_is_inherited(&loop->engine)) /* The notices are the parent's. */
		return;
	_Alignas(struct inotify_event) char notices[4096];
	ssize_t len = read(inotify->fd, notices, sizeof notices);
	for (ssize_t at = 0; at < len;) {
		const struct inotify_event *notice = (void *)&notices[at];
		on_notice(loop, notice);
		at += (ssize_t)(sizeof *notice + notice->len);
	}
}

static bool
open_inotify(struct ev_loop *loop)
{
	if (!loop->inotify.active && !(loop->flags & EVFLAG_NOINOTIFY)) {
		int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
		if (fd >= 0)
			et_ev_own_fd_open(loop, &loop->inotify, fd, on_inotify);
	}
	return loop->inotify.active;
}

/* Whether inotify hears of a file, as it does not on a network, an overlay or in /proc. */
static bool
is_local(const char *path)
{
	static const uint32_t local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
		                          F2FS_SUPER_MAGIC, TMPFS_MAGIC,     RAMFS_MAGIC };
	struct statfs system;
	if (statfs(path, &system) < 0)
		return false;
	for (size_t i = 0; i < ET_COUNT(local); i++) {
		if ((uint32_t)system.f_type == local[i])
			return true;
	}
	return false;
}

static int
watch_nearest_parent(int inotify, const char *path)
{
	char parent[PATH_MAX];
	snprintf(parent, sizeof parent, "%s", path);
	for (char *slash; (slash = strrchr(parent, '/')) != NULL;) {
		*slash = '\0';
		int watch = inotify_add_watch(inotify, slash == parent ? "/" : parent,
		                              ENTRIES | ITSELF | IN_MASK_ADD);
		if (watch >= 0)
			return watch;
	}
	return NO_WATCH;
}

/* Watchers of one file share a watch. */
static void
set_watch(struct ev_loop *loop, ev_stat *watcher, int watch)
{
	if (watch == watcher->wd)
		return;
	if (watcher->wd >= 0 && et_ev_index_remove(&loop->stats_by_watch, watcher->wd, watcher) &&
	    !et_loop_is_inherited(&loop->engine))
		inotify_rm_watch(loop->inotify.fd, watcher->wd);
	watcher->wd = watch;
	if (watch >= 0)
		et_ev_index_add(&loop->stats_by_watch, watch, watcher);
}

/* Watches what the path names now. True if inotify will tell of changes to that file. */
static bool
follow_path(struct ev_loop *loop, ev_stat *watcher)
{
	if (!open_inotify(loop))
		return false;
	int inotify = loop->inotify.fd;
	int watch = inotify_add_watch(inotify, watcher->path,
	                              ENTRIES | ITSELF | IN_MODIFY | IN_DONT_FOLLOW | IN_MASK_ADD);
	bool found = watch >= 0;
	set_watch(loop, watcher, found ? watch : watch_nearest_parent(inotify, watcher->path));
	return found && is_local(watcher->path);
}

/* The watches went with the old descriptor. */
void
et_ev_stats_rewatch(struct ev_loop *loop)
{
	et_map_clear(&loop->stats_by_watch);
	for (int i = 0; i < loop->stats.count; i++)
		((ev_stat *)loop->stats.members[i])->wd = NO_WATCH;
	look_at_all(loop);
}
#else
static void
set_watch(struct ev_loop *loop, ev_stat *watcher, int watch)
{
}

static bool
follow_path(struct ev_loop *loop, ev_stat *watcher)
{
	return false;
}

void
et_ev_stats_rewatch(struct ev_loop *loop)
{
}
#endif

/* Renews the watch and the time between looks. True if those are just a safety net. */
static bool
follow(struct ev_loop *loop, ev_stat *watcher)
{
	bool notified = follow_path(loop, watcher);
	ev_tstamp interval = watcher->interval > 0 ? watcher->interval : DEFAULT_INTERVAL;
	if (notified)
		interval = ET_MAX(interval, DEFAULT_INTERVAL);
	if (interval != watcher->timer.repeat) {
		watcher->timer.repeat = interval;
		ev_timer_again(loop, &watcher->timer);
	}
	return notified;
}

static bool
same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* All but the time of the last access. */
static bool
same_attributes(const ev_statdata *a, const ev_statdata *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_mode == b->st_mode &&
	       a->st_nlink == b->st_nlink && a->st_uid == b->st_uid && a->st_gid == b->st_gid &&
	       a->st_rdev == b->st_rdev && a->st_size == b->st_size &&
	       same_time(a->st_mtim, b->st_mtim) && same_time(a->st_ctim, b->st_ctim);
}

void
ev_stat_stat(struct ev_loop *loop, ev_stat *watcher)
{
	if (lstat(watcher->path, &watcher->attr) < 0)
		watcher->attr.st_nlink = 0;
	else if (watcher->attr.st_nlink == 0)
		watcher->attr.st_nlink = 1;
}

/* The watch is placed before the lstat, so that no change falls between them. The safety net
 * reports no mere read, just as inotify does not. */
static void
look(struct ev_loop *loop, ev_stat *watcher, bool may_have_moved)
{
	bool notified = !may_have_moved || follow(loop, watcher);
	ev_statdata before = watcher->attr;
	ev_stat_stat(loop, watcher);
	if (same_attributes(&before, &watcher->attr) &&
	    (notified || before.st_atime == watcher->attr.st_atime))
		return;
	if (!watcher->pending) /* Otherwise `prev` is what the program saw last. */
		watcher->prev = before;
	et_ev_feed(loop, watcher, EV_STAT);
}

static void
on_interval(struct ev_loop *loop, ev_timer *timer, int events)
{
	look(loop, ET_CONTAINER_OF(timer, ev_stat, timer), true);
}

void
ev_stat_start(struct ev_loop *loop, ev_stat *watcher)
{
	if (watcher->active)
		return;
	et_ev_leave_parent(loop);
	et_ev_enrol(loop, &loop->stats, watcher);

	if (watcher->interval != 0)
		watcher->interval = ET_MAX(watcher->interval, SHORTEST_INTERVAL);
	ev_timer_init(&watcher->timer, on_interval, 0, 0);
	ev_set_priority(&watcher->timer, watcher->priority);
	watcher->wd = NO_WATCH;
	follow(loop, watcher);
	ev_unref(loop); /* The watcher keeps ev_run going; its timer does not. */

	watcher->attr = (ev_statdata){ 0 };
	ev_stat_stat(loop, watcher);
	watcher->prev = watcher->attr;
}

void
ev_stat_stop(struct ev_loop *loop, ev_stat *watcher)
{
	if (!et_ev_withdraw(loop, &loop->stats, watcher))
		return;
	set_watch(loop, watcher, NO_WATCH);
	ev_ref(loop);
	ev_timer_stop(loop, &watcher->timer);
}
