/* The engine: descriptors, timers, signals and wake-ups, joined by one wait. It reports what
 * happened; a front end decides what runs. The caller serialises all calls. */
#ifndef ET_LOOP_LOOP_H
#define ET_LOOP_LOOP_H

#include "loop/fdtable.h"
#include "loop/signals.h"
#include "loop/timers.h"
#include "sys/fork.h"
#include "sys/lock.h"

struct et_loop {
	struct et_timers timers;
	struct et_signals *signals; /* NULL until one is wanted. */
	unsigned fork_depth;        /* et_fork_depth when the kernel objects were made. */
	uint32_t shuffle;           /* Picks where the next batch of reports starts. */
	bool classic_io; /* Keep to libevent's system calls: a pipe wakes, and no getpid is made. */
	bool wants_wakeup; /* It was open once, so a forked child opens its own. */
	struct et_fdtable fds;
	struct et_wakeup wakeup;
};

/* Calls that return an int give 0 or -errno. A loop that failed to open needs no closing. */
int et_loop_open(struct et_loop *loop, const struct et_backend *backend, unsigned poller_flags,
                 const struct et_front_end *front_end, void *owner);
void et_loop_close(struct et_loop *loop);

/* Lets et_wakeup_send end this loop's waits. */
int et_loop_open_wakeup(struct et_loop *loop);

/* Sets up loop->signals, unless that is done, with options from enum et_signals_option. */
int et_loop_open_signals(struct et_loop *loop, unsigned options);

/* Replaces all that a fork shares with the parent. Harmless without one. Unless the failure is only
 * a refused descriptor, it leaves the loop inherited, for another try. */
int et_loop_after_fork(struct et_loop *loop);

/* The steps of et_loop_wait, for a front end that acts between them: apply the changes, begin,
 * call the backend's wait with the timeout that begin gives, and end with what that returned. */
static inline int
et_loop_apply_changes(struct et_loop *loop)
{
	struct et_fdtable *fds = &loop->fds;
	if (et_fdtable_has_changes(fds))
		et_fdtable_flush(fds);
	if (et_likely(!fds->needs_rebuild && fds->backend == fds->chosen))
		return 0;
	int err = et_fdtable_rebuild(fds);
	return fds->needs_rebuild ? err : 0;
}

static inline int64_t
et_loop_begin_wait(struct et_loop *loop, int64_t timeout_ns)
{
	loop->fds.waiting = true;
	loop->fds.changed_while_waiting = false;
	return loop->fds.always_ready_count > 0 ? 0 : timeout_ns;
}

int et_loop_end_wait(struct et_loop *loop, const struct et_ready *batch, int count);

/* Waits with `lock` released, then reports the ready descriptors to the handlers. It may return
 * early. Signals and timers are for the caller to look at. Inline, since after a system call the
 * processor mispredicts each return. */
static inline ET_ALWAYS_INLINE int
et_loop_wait(struct et_loop *loop, int64_t timeout_ns, struct et_lock *lock)
{
	int err = et_loop_apply_changes(loop);
	if (err)
		return err;

	const struct et_ready *batch = NULL;
	timeout_ns = et_loop_begin_wait(loop, timeout_ns);
	et_unlock(lock);
	int count = loop->fds.backend->wait(loop->fds.poller, timeout_ns, &batch);
	et_lock(lock);
	return et_loop_end_wait(loop, batch, count);
}

/* For a fork that was not counted. */
static inline void
et_loop_mark_inherited(struct et_loop *loop)
{
	loop->fork_depth = et_fork_depth - 1;
}

/* Whether the poller is shared with a parent. It must then be left alone until et_loop_after_fork.
 */
static inline bool
et_loop_is_inherited(const struct et_loop *loop)
{
	return et_unlikely(loop->fork_depth != et_fork_depth);
}

/* Passes on one descriptor's queued change now, unless the poller is a parent's. */
static inline void
et_loop_flush_fd(struct et_loop *loop, int fd)
{
	if (!et_loop_is_inherited(loop))
		et_fdtable_flush_fd(&loop->fds, fd);
}

/* Whether a wait of no length could report anything. */
static inline bool
et_loop_has_fds(const struct et_loop *loop)
{
	return loop->fds.watched > 0 || loop->fds.own[ET_OWN_SIGNALFD] >= 0;
}

#endif
