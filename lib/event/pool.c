#include "event/pool.h"

#include <errno.h>

#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/clock.h"

struct et_pool_thread {
	struct et_thread thread;
	SLIST_ENTRY(et_pool_thread) link;
	struct et_pool *pool;
	int number;
};

bool
et_pool_open(struct et_pool *pool, struct et_wakeup *wakeup)
{
	*pool = (struct et_pool){ .wakeup = wakeup };
	TAILQ_INIT(&pool->finished);
	for (size_t i = 0; i < ET_COUNT(pool->waiting); i++)
		TAILQ_INIT(&pool->waiting[i]);
	if (!et_mutex_init(&pool->mutex))
		return false;
	if (et_cond_init(&pool->work_arrived))
		return true;
	et_mutex_destroy(&pool->mutex);
	return false;
}

/* The pool's threads */

static void
append(struct et_pool *pool, struct et_job *job)
{
	TAILQ_INSERT_TAIL(&pool->waiting[job->priority], job, link);
	pool->waiting_count++;
	pool->most_urgent = ET_MIN(pool->most_urgent, job->priority);
}

static void
empty_inbox(struct et_pool *pool)
{
	struct et_job *oldest = NULL, *next;
	for (struct et_job *job = pool->inbox ? atomic_exchange(&pool->inbox, NULL) : NULL;
	     job != NULL; job = next) {
		next = TAILQ_NEXT(job, link);
		TAILQ_NEXT(job, link) = oldest;
		oldest = job;
	}
	for (; oldest != NULL; oldest = next) {
		next = TAILQ_NEXT(oldest, link);
		append(pool, oldest);
	}
}

/* Sets needs_waking, and returns it. */
static bool
note_idle_threads(struct et_pool *pool)
{
	bool needed = pool->idle_count > 0 && !pool->waking;
	if (pool->needs_waking != needed)
		pool->needs_waking = needed;
	return needed;
}

/* The flag is set before the inbox is read, and a submitter fills the inbox before it reads the
 * flag. So one of the two sees the other. */
static bool
has_waiting_job(struct et_pool *pool)
{
	if (pool->waiting_count == 0)
		empty_inbox(pool);
	if (pool->waiting_count == 0 && note_idle_threads(pool))
		empty_inbox(pool);
	return pool->waiting_count > 0;
}

/* Unlocks the pool, and wakes a thread if one is needed. */
static void
unlock_and_wake(struct et_pool *pool)
{
	bool wake = pool->idle_count > 0 && !pool->waking && has_waiting_job(pool);
	pool->waking |= wake;
	note_idle_threads(pool);
	et_mutex_unlock(&pool->mutex);
	if (wake)
		et_cond_signal(&pool->work_arrived);
}

static void
stop_waiting(struct et_pool *pool, struct et_job *job, enum et_job_state next)
{
	et_assert(job->state == ET_JOB_WAITING && pool->waiting_count > 0);
	TAILQ_REMOVE(&pool->waiting[job->priority], job, link);
	pool->waiting_count--;
	job->state = next;
}

static struct et_job *
most_urgent_job(struct et_pool *pool)
{
	while (TAILQ_EMPTY(&pool->waiting[pool->most_urgent]))
		pool->most_urgent++;
	return TAILQ_FIRST(&pool->waiting[pool->most_urgent]);
}

static void
run_job(struct et_job *job, int thread_number)
{
	if (job->timed) {
		job->thread_number = (uint16_t)thread_number;
		job->began_ns = et_clock_ns(ET_CLOCK_PRECISE);
	}
	job->run(job->arg);
	if (job->timed)
		job->ended_ns = et_clock_ns(ET_CLOCK_PRECISE);
}

/* The mutex is released for the wake-up, or the loop would wake only to block on it. */
static void
finish(struct et_pool *pool, struct et_job *job)
{
	bool is_first = TAILQ_EMPTY(&pool->finished);
	job->state = ET_JOB_FINISHED;
	TAILQ_INSERT_TAIL(&pool->finished, job, link);
	pool->idle_count++;
	if (is_first) {
		pool->any_finished = true;
		et_mutex_unlock(&pool->mutex);
		et_wakeup_send(pool->wakeup);
		et_mutex_lock(&pool->mutex);
		pool->waking = false; /* It may have been meant for this thread. */
	}
}

static void
serve(struct et_thread *thread)
{
	struct et_pool_thread *self = ET_CONTAINER_OF(thread, struct et_pool_thread, thread);
	struct et_pool *pool = self->pool;
	et_mutex_lock(&pool->mutex);
	pool->waking = false;
	while (!pool->closing) {
		if (!has_waiting_job(pool)) {
			et_cond_wait(&pool->work_arrived, &pool->mutex);
			pool->waking = false;
			continue;
		}
		struct et_job *job = most_urgent_job(pool);
		stop_waiting(pool, job, ET_JOB_RUNNING);
		pool->idle_count--;
		unlock_and_wake(pool);
		run_job(job, self->number);
		et_mutex_lock(&pool->mutex);
		finish(pool, job);
	}
	et_mutex_unlock(&pool->mutex);
}

/* The owner's calls */

static int
add_thread(struct et_pool *pool)
{
	struct et_pool_thread *added = et_malloc(sizeof *added);
	if (added == NULL)
		return -ENOMEM;
	*added = (struct et_pool_thread){ .pool = pool, .number = pool->thread_count };
	int err = et_thread_start(&added->thread, serve);
	if (err) {
		et_free(added);
		return err;
	}
	SLIST_INSERT_HEAD(&pool->threads, added, link);
	pool->thread_count++;
	pool->idle_count++;
	return 0;
}

static void
submit_to_inbox(struct et_pool *pool, struct et_job *job)
{
	struct et_job *newest = atomic_load_explicit(&pool->inbox, memory_order_relaxed);
	do
		TAILQ_NEXT(job, link) = newest;
	while (!atomic_compare_exchange_weak(&pool->inbox, &newest, job));
	if (pool->needs_waking) {
		et_mutex_lock(&pool->mutex);
		unlock_and_wake(pool);
	}
}

int
et_pool_submit(struct et_pool *pool, struct et_job *job, int most_threads)
{
	bool may_add_thread = pool->thread_count < most_threads;
	job->state = ET_JOB_WAITING;
	if (job->priority == pool->least_urgent && !may_add_thread) {
		submit_to_inbox(pool, job);
		return 0;
	}
	pool->least_urgent = ET_MAX(pool->least_urgent, job->priority);

	et_mutex_lock(&pool->mutex);
	empty_inbox(pool);
	int err = may_add_thread && pool->waiting_count >= pool->idle_count ? add_thread(pool) : 0;
	if (pool->thread_count > 0) {
		err = 0;
		append(pool, job);
	}
	unlock_and_wake(pool);
	return err;
}

bool
et_pool_cancel(struct et_pool *pool, struct et_job *job)
{
	et_mutex_lock(&pool->mutex);
	empty_inbox(pool);
	bool was_waiting = job->state == ET_JOB_WAITING;
	if (was_waiting)
		stop_waiting(pool, job, ET_JOB_CANCELLED);
	et_mutex_unlock(&pool->mutex);
	return was_waiting;
}

void
et_pool_take_finished(struct et_pool *pool, struct et_jobs *jobs)
{
	TAILQ_INIT(jobs);
	et_mutex_lock(&pool->mutex);
	TAILQ_CONCAT(jobs, &pool->finished, link);
	atomic_store_explicit(&pool->any_finished, false, memory_order_relaxed);
	et_mutex_unlock(&pool->mutex);
}

static void
free_threads(struct et_pool *pool, bool join)
{
	for (struct et_pool_thread *first; (first = SLIST_FIRST(&pool->threads)) != NULL;) {
		SLIST_REMOVE_HEAD(&pool->threads, link);
		if (join)
			et_thread_join(&first->thread);
		et_free(first);
	}
}

void
et_pool_close(struct et_pool *pool)
{
	et_mutex_lock(&pool->mutex);
	pool->closing = true;
	empty_inbox(pool);
	while (pool->waiting_count > 0)
		stop_waiting(pool, most_urgent_job(pool), ET_JOB_CANCELLED);
	et_mutex_unlock(&pool->mutex);
	et_cond_broadcast(&pool->work_arrived);
	free_threads(pool, true);
	et_cond_destroy(&pool->work_arrived);
	et_mutex_destroy(&pool->mutex);
}

/* A thread may have been halfway through the lists, with the mutex held, so none of that is used.
 */
void
et_pool_after_fork(struct et_pool *pool)
{
	free_threads(pool, false);
	if (!et_pool_open(pool, pool->wakeup))
		et_fatal(ET_ABORT, "the work pool's mutex cannot be made again after a fork");
}
