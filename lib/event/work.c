/* Work off the loop.
 *
 * The pool's threads never touch the base, so it needs no lock for them. They wake the loop, which
 * collects the finished jobs after its poll, as it does signals.
 *
 *   queue --> out: counted as added --finished, cancelled, fork or free--> active --callback-->
 * freed
 *
 * Every job that is out is in a list that only the base's side changes. So a forked child, which
 * cannot trust the pool's own lists, still finds them all. Lock order: base, then pool. */
#include "event/work.h"

#include <errno.h>

#include "event/queues.h"
#include "sys/alloc.h"

enum { DEFAULT_MOST_JOBS = 65536 };

struct eventail_work {
	struct et_job job;
	struct et_deferred completion;
	TAILQ_ENTRY(eventail_work) link;
	struct event_base *base;
	eventail_work_done_cb done;
	int64_t queued_ns; /* If the job is timed. */
};

static bool
is_out(const struct eventail_work *work)
{
	return work->completion.callback.evcb_flags & EVLIST_INSERTED;
}

/* A base that is being freed calls this too, so that no completion is lost. */
static void
complete(void *arg, bool abandoned)
{
	struct eventail_work *work = arg;
	int error = work->job.state == ET_JOB_FINISHED ? 0 : ECANCELED;
	if (et_unlikely(work->job.timed))
		et_observe_job(work->base, &work->job, work->queued_ns);
	if (work->done != NULL)
		ET_CALL_PROGRAM(work->done, -1, work->done(error, work->job.arg));
	et_free(work);
}

static void
activate_completion(struct event_base *base, struct eventail_work *work)
{
	et_assert(is_out(work));
	TAILQ_REMOVE(&base->workers->out, work, link);
	base->workers->out_count--;
	et_leave_state(base, &work->completion.callback, EVLIST_INSERTED);
	et_enqueue(base, &work->completion.callback);
}

static void
activate_all_completions(struct event_base *base)
{
	while (!TAILQ_EMPTY(&base->workers->out))
		activate_completion(base, TAILQ_FIRST(&base->workers->out));
}

/* Returns whether the pool was a parent's. */
static bool
leave_parent(struct event_base *base)
{
	struct et_workers *workers = base->workers;
	if (et_likely(workers->fork_depth == et_fork_depth))
		return false;
	workers->fork_depth = et_fork_depth;
	et_pool_after_fork(&workers->pool);
	activate_all_completions(base);
	return true;
}

void
et_work_collect(struct event_base *base)
{
	struct et_jobs finished;
	struct et_job *job;
	leave_parent(base);
	et_pool_take_finished(&base->workers->pool, &finished);
	TAILQ_FOREACH(job, &finished, link)
		activate_completion(base, ET_CONTAINER_OF(job, struct eventail_work, job));
}

/* The loop may have planned its wait already, or a thread may have woken the old descriptor. */
void
et_work_after_fork(struct event_base *base)
{
	if (base->workers == NULL)
		return;
	leave_parent(base);
	if (!et_loop_is_inherited(&base->loop))
		et_wakeup_send(&base->loop.wakeup);
}

void
et_work_shut_down(struct event_base *base)
{
	struct et_workers *workers = base->workers;
	if (workers == NULL)
		return;
	leave_parent(base);
	et_unlock(base->lock); /* A running job may be about to use the base. */
	et_pool_close(&workers->pool);
	et_lock(base->lock);
	activate_all_completions(base);
	base->workers = NULL;
	et_free(workers);
}

static ET_COLD int
open_workers(struct event_base *base)
{
	int err = et_loop_open_wakeup(&base->loop);
	if (err)
		return err;
	struct et_workers *workers = et_calloc(1, sizeof *workers);
	if (workers == NULL || !et_pool_open(&workers->pool, &base->loop.wakeup)) {
		et_free(workers);
		return -ENOMEM;
	}
	TAILQ_INIT(&workers->out);
	workers->most_jobs = DEFAULT_MOST_JOBS;
	workers->fork_depth = et_fork_depth;
	base->workers = workers;
	return 0;
}

/* Makes base->workers ready for use in this process. */
static int
prepare(struct event_base *base)
{
	if (base->being_freed)
		return -ECANCELED;
	int err = et_base_renew_if_inherited(base);
	return err || base->workers != NULL ? err : open_workers(base);
}

static int
queue_locked(struct event_base *base, struct eventail_work *work, int priority)
{
	if (priority == EVENTAIL_MIDDLE_PRIORITY)
		priority = base->npriorities / 2;
	if (priority < 0 || priority >= base->npriorities)
		return -EINVAL;
	int err = prepare(base);
	if (err)
		return err;
	struct et_workers *workers = base->workers;
	if (workers->out_count >= workers->most_jobs)
		return -ENOBUFS;
	if (et_unlikely(workers->most_threads == 0)) {
		int cpus = et_cpu_count();
		workers->most_threads = ET_MIN(cpus, ET_MOST_POOL_THREADS);
	}

	et_defer_init(&work->completion, priority, complete, work);
	work->job.priority = (uint8_t)priority;
	work->job.timed = base->observed;
	work->queued_ns = base->observed ? et_clock_ns(ET_CLOCK_PRECISE) : 0;
	if ((err = et_pool_submit(&workers->pool, &work->job, workers->most_threads)))
		return err;
	TAILQ_INSERT_TAIL(&workers->out, work, link);
	workers->out_count++;
	et_enter_state(base, &work->completion.callback, EVLIST_INSERTED);
	return 0;
}

struct eventail_work *
eventail_work_queue(struct event_base *base, int priority, eventail_work_fn fn,
                    eventail_work_done_cb done, void *arg)
{
	if (base == NULL || fn == NULL) {
		errno = EINVAL;
		return NULL;
	}
	struct eventail_work *work = et_malloc(sizeof *work);
	if (work == NULL)
		return NULL;
	work->job = (struct et_job){ .run = fn, .arg = arg };
	work->base = base;
	work->done = done;

	et_base_lock(base);
	int err = queue_locked(base, work, priority);
	et_base_unlock(base);
	if (err == 0)
		return work;
	et_free(work);
	errno = -err;
	return NULL;
}

static bool
cancel_locked(struct event_base *base, struct eventail_work *work)
{
	if (!is_out(work) || base->being_freed || leave_parent(base) ||
	    !et_pool_cancel(&base->workers->pool, &work->job))
		return false;
	activate_completion(base, work);
	return true;
}

int
eventail_work_cancel(struct eventail_work *work)
{
	struct event_base *base = work->base;
	et_base_lock(base);
	bool cancelled = cancel_locked(base, work);
	et_base_unlock(base);
	if (!cancelled)
		errno = EBUSY;
	return cancelled ? 0 : -1;
}

int
eventail_work_set_limits(struct event_base *base, unsigned threads, unsigned jobs)
{
	et_base_lock(base);
	int err = threads > ET_MOST_POOL_THREADS ? -EINVAL : prepare(base);
	if (err == 0) {
		base->workers->most_threads = (int)threads;
		base->workers->most_jobs = jobs > 0 ? jobs : DEFAULT_MOST_JOBS;
	}
	et_base_unlock(base);
	if (err)
		errno = -err;
	return err ? -1 : 0;
}
