#include "loop/loop.h"

#include <errno.h>
#include <pthread.h>

unsigned et_fork_depth;

static void
note_fork(void)
{
	et_fork_depth++;
}

static void
start_counting_forks(void)
{
	pthread_atfork(NULL, NULL, note_fork);
}

int
et_loop_open(struct et_loop *loop, const struct et_backend *backend, unsigned poller_flags,
             const struct et_fd_handlers *handlers, void *owner)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_counting_forks);

	*loop = (struct et_loop){ .fork_depth = et_fork_depth, .wakeup = ET_WAKEUP_CLOSED };
	return et_fdtable_open(&loop->fds, backend, poller_flags, handlers, owner);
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
	int err = et_wakeup_open(&loop->wakeup);
	if (err == 0 &&
	    (err = et_fdtable_watch_own(&loop->fds, ET_OWN_WAKEUP, loop->wakeup.read_fd)))
		et_wakeup_close(&loop->wakeup);
	return err;
}

int
et_loop_open_signals(struct et_loop *loop, bool use_signalfd)
{
	int err = et_loop_open_wakeup(loop);
	if (err || loop->signals != NULL)
		return err;

	struct et_signals *signals = et_signals_new(&loop->wakeup, use_signalfd);
	if (signals == NULL)
		return -errno;
	if (signals->fd >= 0 &&
	    (err = et_fdtable_watch_own(&loop->fds, ET_OWN_SIGNALFD, signals->fd)))
		et_signals_free(signals);
	else
		loop->signals = signals;
	return err;
}

int
et_loop_after_fork(struct et_loop *loop)
{
	struct et_fdtable *fds = &loop->fds;
	if (fds->waiting && !et_loop_is_inherited(loop))
		return 0; /* Another thread is using it all, so there has been no fork. */
	fds->waiting = false;

	if (loop->wakeup.read_fd >= 0 || fds->own[ET_OWN_WAKEUP] >= 0) {
		et_wakeup_close(&loop->wakeup);
		int err = et_wakeup_open(&loop->wakeup);
		if (err)
			return err;
		fds->own[ET_OWN_WAKEUP] = loop->wakeup.read_fd;
	}
	if (loop->signals != NULL) {
		int err = et_signals_adopt(loop->signals);
		fds->own[ET_OWN_SIGNALFD] = loop->signals->fd;
		if (err)
			return err;
	}

	int err = et_fdtable_rebuild(fds);
	if (!fds->needs_rebuild)
		loop->fork_depth = et_fork_depth;
	return err;
}

/* epoll takes turns by itself. The others report in a fixed order, in which the last descriptors
 * would never get any of a shared budget. */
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
			et_wakeup_heard(&loop->wakeup, fds->backend->features & ET_FEATURE_EDGE);
		else if (ready->generation == 0 && ready->fd == fds->own[ET_OWN_SIGNALFD])
			et_signals_read(loop->signals);
		else
			et_fdtable_report(fds, ready);
	}
	if (fds->file_count > 0)
		et_fdtable_report_files(fds);
}

int
et_loop_end_wait(struct et_loop *loop, const struct et_ready *batch, int count)
{
	loop->fds.waiting = false;

	/* Another thread may delete and close a descriptor just as select begins. */
	if (count < 0)
		return count == -EBADF && et_fdtable_has_changes(&loop->fds) ? 0 : count;
	if (count > 0 || loop->fds.file_count > 0)
		report(loop, batch, count);
	return 0;
}

int
et_loop_wait(struct et_loop *loop, int64_t timeout_ns, struct et_lock *lock)
{
	int err = et_loop_settle(loop);
	if (err)
		return err;

	const struct et_ready *batch = NULL;
	timeout_ns = et_loop_begin_wait(loop, timeout_ns);
	et_unlock(lock);
	int count = loop->fds.backend->wait(loop->fds.poller, timeout_ns, &batch);
	et_lock(lock);
	return et_loop_end_wait(loop, batch, count);
}
