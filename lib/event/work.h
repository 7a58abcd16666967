/* A base's jobs: work that runs on its pool, with a completion callback on the base. */
#ifndef ET_EVENT_WORK_H
#define ET_EVENT_WORK_H

#include "event/base.h"
#include "event/pool.h"

struct et_workers {
	struct et_pool pool;
	TAILQ_HEAD(, eventail_work) out; /* The jobs that the pool has, or had before a fork. */
	unsigned out_count, most_jobs;
	int most_threads;
	unsigned fork_depth;
};

static inline bool
et_work_has_finished(const struct event_base *base)
{
	return et_unlikely(base->workers != NULL) && base->workers->pool.any_finished;
}

/* Activates the completions of the jobs that have finished. */
void et_work_collect(struct event_base *base);

/* Call once the base has a new wake-up. */
void et_work_after_fork(struct event_base *base);

/* Ends the pool and activates every completion. The lock is released meanwhile. */
void et_work_shut_down(struct event_base *base);

#endif
