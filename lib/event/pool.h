/* A pool of threads that runs jobs, most urgent first. It knows nothing of bases: it hands finished
 * jobs back in a list, and sends a wake-up when that list gets its first.
 *
 *   submit --> WAITING --a thread takes it--> RUNNING --returns--> FINISHED --take_finished-->
 *              WAITING --cancel, close--> CANCELLED
 *
 * Waking a thread costs far more than a short job, so only one is being woken at a time. Once it
 * has its job it wakes the next, if jobs are left.
 *
 * A job that is no more urgent than any before it belongs at the very back. Such jobs go through an
 * inbox that needs no mutex, and that the threads look at only when they run out of work. Otherwise
 * a busy loop and a busy thread would keep putting each other to sleep.
 *
 * Invariant: while a job is WAITING, some thread is running a job or is being woken. The owner
 * serialises its own calls. */
#ifndef ET_EVENT_POOL_H
#define ET_EVENT_POOL_H

#include "sys/queue.h"

#include <event2/event.h>

#include "sys/thread.h"
#include "sys/wakeup.h"

enum { ET_MOST_POOL_THREADS = 512 };

enum et_job_state { ET_JOB_WAITING, ET_JOB_RUNNING, ET_JOB_FINISHED, ET_JOB_CANCELLED };

struct et_job {
	TAILQ_ENTRY(et_job) link;
	void (*run)(void *arg);
	void *arg;
	enum et_job_state state;
	uint8_t priority;
	bool timed; /* The thread fills in the rest. */
	uint16_t thread_number;
	int64_t began_ns, ended_ns;
};

TAILQ_HEAD(et_jobs, et_job);

struct et_pool {
	/* The owner's */
	SLIST_HEAD(, et_pool_thread) threads;
	int thread_count;
	int least_urgent; /* Of all jobs so far. */

	/* Shared without the mutex */
	_Atomic(struct et_job *) inbox; /* Newest first, linked as `link` would link them. */
	atomic_bool needs_waking;       /* Nobody would look at the inbox for an idle thread. */
	atomic_bool any_finished;
	char next_cache_line[64];

	struct et_wakeup *wakeup;
	struct et_mutex mutex; /* For all that follows, and the jobs' states. */
	struct et_cond work_arrived;
	int waiting_count; /* Not counting the inbox. */
	int idle_count;    /* Threads that have no job, new ones included. */
	int most_urgent;   /* No queue before this one holds a job. */
	bool waking;       /* An idle thread has been signalled, and has not run yet. */
	bool closing;
	struct et_jobs finished;
	struct et_jobs waiting[EVENT_MAX_PRIORITIES];
};

/* False if it lacks resources. */
bool et_pool_open(struct et_pool *pool, struct et_wakeup *wakeup);

/* Cancels the waiting jobs, waits for the running ones and ends the threads. */
void et_pool_close(struct et_pool *pool);

/* In a forked child, which has none of the threads: forgets them and every job, whose state stays
 * as the fork found it. The pool is then as new. */
void et_pool_after_fork(struct et_pool *pool);

/* Starts a thread too, if none is free and there are fewer than `most_threads`. 0, or -errno if the
 * pool has no thread and cannot make one. */
int et_pool_submit(struct et_pool *pool, struct et_job *job, int most_threads);

/* False unless the job was waiting. */
bool et_pool_cancel(struct et_pool *pool, struct et_job *job);

/* Moves the finished jobs to `jobs`, in the order in which they finished. */
void et_pool_take_finished(struct et_pool *pool, struct et_jobs *jobs);

#endif
