#include "loop/loop.h"

#include <errno.h>

static void
enter_child(void)
{
	et_wakeup_enter_child();
	et_signals_enter_child();
}

/* Threads that race here register the handler twice, which does no harm. */
static bool
prepare_for_forks(void)
{
	static atomic_bool watching;
	if (!watching && et_watch_forks() && et_call_in_children(enter_child))
		watching = true;
	return watching;
}

int
et_loop_open(struct et_loop *loop, const struct et_backend *backend, unsigned poller_flags,
             const struct et_front_end *front_end, void *owner)
{
	*loop = (struct et_loop){ .fork_depth = et_fork_depth, .wakeup = ET_WAKEUP_CLOSED };
	if (!prepare_for_forks())
		return -ENOMEM;
	return et_fdtable_open(&loop->fds, backend, poller_flags, front_end, owner);
}

void
et_loop_close(struct et_loop *loop)
{
	if (loop->signals != NULL)
		et_signals_free(loop->signals);
	et_wakeup_close(&loop->wakeup);
	et_fdtable_close(&loop->fds);
	et_timers_free(&loop->timers);
}

int
et_loop_open_wakeup(struct et_loop *loop)
{
	if (loop->wakeup.read_fd >= 0)
		return 0;
	int err = et_wakeup_open(&loop->wakeup, loop->classic_io);
	if (err == 0 &&
	    (err = et_fdtable_watch_own(&loop->fds, ET_OWN_WAKEUP, loop->wakeup.read_fd)))
		et_wakeup_close_in_use(&loop->wakeup);
	loop->wants_wakeup |= err == 0;
	return err;
}

int
et_loop_open_signals(struct et_loop *loop, unsigned options)
{
	int err = et_loop_open_wakeup(loop);
	if (err || loop->signals != NULL)
		return err;

	options |= loop->classic_io ? ET_SIGNALS_NO_GETPID : 0;
	struct et_signals *signals = et_signals_new(&loop->wakeup, options);
	if (signals == NULL)
		return -errno;
	if (signals->fd >= 0 &&
	    (err = et_fdtable_watch_own(&loop->fds, ET_OWN_SIGNALFD, signals->fd)))
		et_signals_free(signals);
	else
		loop->signals = signals;
	return err;
}

static void
close_own_fds(struct et_loop *loop)
{
	et_wakeup_close_in_use(&loop->wakeup);
	if (loop->signals != NULL)
		et_signals_close_fd(loop->signals);
	loop->fds.own[ET_OWN_WAKEUP] = loop->fds.own[ET_OWN_SIGNALFD] = -1;
}

static int
reopen_own_fds(struct et_loop *loop)
{
	struct et_signals *signals = loop->signals;
	int err = loop->wants_wakeup ? et_loop_open_wakeup(loop) : 0;
	if (err || signals == NULL || (err = et_signals_adopt(signals)))
		return err;
	if (et_signals_pending(signals)) /* The handler may have found the wake-up closed. */
		et_wakeup_send(&loop->wakeup);
	return signals->fd < 0 ? 0 : et_fdtable_watch_own(&loop->fds, ET_OWN_SIGNALFD, signals->fd);
}

/* Everything is closed before anything is opened. A daemon may have closed it all already, and a
 * new descriptor would then take a number that is still to be closed. */
int
et_loop_after_fork(struct et_loop *loop)
{
	struct et_fdtable *fds = &loop->fds;
	if (fds->waiting && !et_loop_is_inherited(loop))
		return 0; /* Another thread is using it all, so there has been no fork. */
	fds->waiting = false;
	et_loop_mark_inherited(loop);

	close_own_fds(loop);
	int refusal = et_fdtable_start_afresh(fds);
	int err = fds->needs_rebuild ? refusal : reopen_own_fds(loop);
	if (err)
		return err;
	loop->fork_depth = et_fork_depth;
	return refusal;
}

/* epoll rotates its reports by itself. The others report in a fixed order, in which the last
 * descriptors would never get any of a shared rate limit. */
static int
first_to_report(struct et_loop *loop, int count)
{
	if (loop->fds.backend->features & ET_FEATURE_CONSTANT_TIME)
		return 0;
	loop->shuffle = loop->shuffle * 1664525 + 1013904223;
	return (int)((uint64_t)loop->shuffle * count >> 32);
}

static void
report(struct et_loop *loop, const struct et_ready *batch, int count)
{
	struct et_fdtable *fds = &loop->fds;
	for (int i = first_to_report(loop, count), end = i + count; i < end; i++) {
		const struct et_ready *ready = &batch[i < count ? i : i - count];
		if (ready->generation == 0 && ready->fd == fds->own[ET_OWN_WAKEUP])
			et_wakeup_clear(&loop->wakeup, fds->backend->features & ET_FEATURE_EDGE);
		else if (ready->generation == 0 && ready->fd == fds->own[ET_OWN_SIGNALFD])
			et_signals_read(loop->signals);
		else
			et_fdtable_report(fds, ready);
	}
	if (fds->always_ready_count > 0)
		et_fdtable_report_always_ready(fds);
}

int
et_loop_end_wait(struct et_loop *loop, const struct et_ready *batch, int count)
{
	loop->fds.waiting = false;

	/* Another thread may delete and close a descriptor just as select begins. */
	if (count < 0)
		return count == -EBADF && et_fdtable_has_changes(&loop->fds) ? 0 : count;
	if (count > 0 || loop->fds.always_ready_count > 0)
		report(loop, batch, count);
	return 0;
}
