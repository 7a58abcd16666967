/* ev_once. The loop lists those that are waiting, so that destroying it frees them. */
#include "libev/watcher.h"

struct et_ev_once {
	ev_io io;
	ev_timer timer;
	void (*callback)(int revents, void *arg);
	void *arg;
	bool owns_arg;
	LIST_ENTRY(et_ev_once) link;
};

static void
finish(struct ev_loop *loop, struct et_ev_once *once, int events)
{
	void (*callback)(int, void *) = once->callback;
	void *arg = once->arg;
	if (once->io.active || once->io.pending) {
		events |= ev_clear_pending(loop, &once->io);
		ev_io_stop(loop, &once->io);
	}
	if (once->timer.active || once->timer.pending) {
		events |= ev_clear_pending(loop, &once->timer);
		ev_timer_stop(loop, &once->timer);
	}
	LIST_REMOVE(once, link);
	et_free(once);
	callback(events, arg);
}

static void
on_io(struct ev_loop *loop, ev_io *io, int events)
{
	finish(loop, ET_CONTAINER_OF(io, struct et_ev_once, io), events);
}

static void
on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
	finish(loop, ET_CONTAINER_OF(timer, struct et_ev_once, timer), events);
}

static inline bool
start(struct ev_loop *loop, int fd, int events, ev_tstamp timeout, void (*callback)(int, void *),
      void *arg, bool owns_arg)
{
	struct et_ev_once *once = et_malloc(sizeof *once);
	if (once == NULL)
		return false;
	once->callback = callback;
	once->arg = arg;
	once->owns_arg = owns_arg;
	LIST_INSERT_HEAD(&loop->onces, once, link);

	ev_io_init(&once->io, on_io, fd, events);
	ev_timer_init(&once->timer, on_timeout, timeout, 0);
	if (fd >= 0)
		ev_io_start(loop, &once->io);
	if (timeout >= 0)
		ev_timer_start(loop, &once->timer);
	return true;
}

void
ev_once(struct ev_loop *loop, int fd, int events, ev_tstamp timeout,
        void (*callback)(int revents, void *arg), void *arg)
{
	if (!start(loop, fd, events, timeout, callback, arg, false))
		et_ev_out_of_memory();
}

bool
et_ev_once_owning(struct ev_loop *loop, int fd, int events, ev_tstamp timeout,
                  void (*callback)(int revents, void *arg), void *arg)
{
	return start(loop, fd, events, timeout, callback, arg, true);
}

void
et_ev_onces_free(struct ev_loop *loop)
{
	struct et_ev_once *once, *next;
	LIST_FOREACH_SAFE(once, &loop->onces, link, next) {
		if (once->owns_arg)
			et_free(once->arg);
		et_free(once);
	}
}
