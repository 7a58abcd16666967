/* ev_io. The watchers of a descriptor hang from its slot, and the poller hears of changes only just
 * before it next waits. */
#include <errno.h>

#include "libev/watcher.h"
#include "sys/descriptor.h"
#include "sys/socket.h"

_Static_assert((int)EV_READ == ET_IN && (int)EV_WRITE == ET_OUT, "masks are passed on unchanged");

enum { READ_AND_WRITE = EV_READ | EV_WRITE };

static ev_io *
next_of(const ev_io *watcher)
{
	return (ev_io *)watcher->next;
}

static void
feed_error(struct ev_loop *loop, ev_io *watcher)
{
	et_ev_feed(loop, watcher, EV_ERROR | READ_AND_WRITE);
	loop->must_not_sleep = true;
}

/* False if the descriptor cannot be open. */
static ET_COLD bool
make_slot(struct ev_loop *loop, int fd)
{
	int err = fd < 0 ? -EBADF : et_fdtable_reserve(&loop->engine.fds, fd);
	if (err == -ENOMEM)
		et_ev_out_of_memory();
	return err == 0;
}

void
ev_io_start(struct ev_loop *loop, ev_io *watcher)
{
	struct et_fdtable *fds = &loop->engine.fds;
	int fd = watcher->fd, events = watcher->events;
	if (et_unlikely(watcher->active))
		return;
	if (et_unlikely(!et_fdtable_has_slot(fds, fd)) && !make_slot(loop, fd)) {
		feed_error(loop, watcher);
		return;
	}

	struct et_fd *slot = et_fdtable_slot(fds, fd);
	watcher->next = slot->watchers;
	slot->watchers = watcher;
	watcher->events = events & ~EV__IOFDSET;
	et_ev_activate(loop, watcher, 1);
	et_fdtable_queue(fds, fd, slot->wanted | (events & READ_AND_WRITE), events & EV__IOFDSET);
}

void
ev_io_stop(struct ev_loop *loop, ev_io *watcher)
{
	struct et_fdtable *fds = &loop->engine.fds;
	et_ev_unfeed(loop, watcher);
	if (!watcher->active)
		return;
	et_ev_require(et_fdtable_has_slot(fds, watcher->fd),
	              "ev_io_stop: the watcher's descriptor was changed while it was active");

	struct et_fd *slot = et_fdtable_slot(fds, watcher->fd);
	ev_watcher_list *rest = slot->watchers;
	et_ev_list_remove(&rest, watcher);
	slot->watchers = rest;
	et_ev_deactivate(loop, watcher);

	unsigned mask = 0;
	for (ev_io *other = slot->watchers; other != NULL; other = next_of(other))
		mask |= other->events;
	et_fdtable_queue(fds, watcher->fd, mask & READ_AND_WRITE, false);
	if (et_unlikely(fds->removal == ET_REMOVE_AT_ONCE) && mask == 0)
		et_loop_flush_fd(&loop->engine, watcher->fd);
}

static inline void
feed_watchers(struct ev_loop *loop, const struct et_fd *slot, int events)
{
	for (ev_io *watcher = slot->watchers; watcher != NULL; watcher = next_of(watcher)) {
		if (watcher->events & events)
			et_ev_feed(loop, watcher, watcher->events & events);
	}
}

void
ev_feed_fd_event(struct ev_loop *loop, int fd, int revents)
{
	if (et_fdtable_has_slot(&loop->engine.fds, fd))
		feed_watchers(loop, et_fdtable_slot(&loop->engine.fds, fd), revents);
}

static bool
is_own(const struct ev_loop *loop, const ev_io *watcher)
{
	return watcher == &loop->notifier || watcher == &loop->date_alarm;
}

static ET_COLD void
fail_watchers(struct ev_loop *loop, const struct et_fd *slot)
{
	for (ev_io *watcher; (watcher = slot->watchers) != NULL;) {
		if (is_own(loop, watcher))
			ev_ref(loop);
		ev_io_stop(loop, watcher);
		feed_error(loop, watcher);
	}
}

static void
on_ready(void *loop, struct et_fd *slot, unsigned mask)
{
	if (et_unlikely(mask & ET_BADFD))
		fail_watchers(loop, slot);
	else
		feed_watchers(loop, slot,
		              mask & (ET_HUP | ET_ERR) ? READ_AND_WRITE : mask & READ_AND_WRITE);
}

/* If the poller refuses one of the loop's own descriptors, the loop does without. It opens another
 * only if the program had closed this one; any other refusal would be repeated. */
static void
on_refused(void *owner, int fd, int err)
{
	struct ev_loop *loop = owner;
	const struct et_fd *slot = et_fdtable_slot(&loop->engine.fds, fd);
	const ev_io *first = slot->watchers;
	fail_watchers(loop, slot);
	if (err != -EBADF && is_own(loop, first)) {
		loop->flags |= first == &loop->notifier ? EVFLAG_NOINOTIFY : EVFLAG_NOTIMERFD;
		et_socket_close(fd);
	}
}

const struct et_front_end et_ev_front_end = { on_ready, on_refused,
	                                      .removal = ET_REMOVE_ON_REPORT };

bool
et_ev_fail_closed_fds(struct ev_loop *loop)
{
	const struct et_fdtable *fds = &loop->engine.fds;
	int watched = fds->watched;
	ET_FOREACH_FD(fd, fds) {
		if (et_fdtable_slot(fds, fd)->wanted && !et_fd_is_open(fd))
			fail_watchers(loop, et_fdtable_slot(fds, fd));
	}
	return fds->watched < watched;
}

void
et_ev_own_fd_open(struct ev_loop *loop, ev_io *watcher, int fd,
                  void (*readable)(struct ev_loop *, ev_io *, int))
{
	et_ev_unfeed(loop, watcher);
	ev_io_init(watcher, readable, fd, EV_READ);
	ev_set_priority(watcher, EV_MAXPRI);
	ev_io_start(loop, watcher);
	ev_unref(loop);
}

bool
et_ev_own_fd_close(struct ev_loop *loop, ev_io *watcher)
{
	if (!watcher->active)
		return false;
	ev_ref(loop);
	ev_io_stop(loop, watcher);
	et_socket_close(watcher->fd);
	return true;
}
