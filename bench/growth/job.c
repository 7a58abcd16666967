#include "job.h"

#include <limits.h>
#include <malloc.h>
#include <sys/prctl.h>

struct plan {
	struct job start;
	void (*work)(struct job *);
};

static long
do_job(void *arg)
{
	const struct plan *plan = arg;
	struct job job = plan->start;
	job.base = bench_new_base(NULL);
	plan->work(&job);
	bench_check(job.done == job.size);
	event_base_free(job.base);
	return 1;
}

/* If malloc gives nothing back, what is resident at the end is the peak. The kernel's own
 * high-water mark is too coarse for the small jobs. */
static void
keep_freed_memory(void)
{
	bench_check(mallopt(M_MMAP_MAX, 0) == 1 && mallopt(M_TRIM_THRESHOLD, INT_MAX) == 1);
	bench_check(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
}

void
measure_job(const struct bench_workload *workload, void (*work)(struct job *), void *fixture)
{
	struct plan plan = { { .size = workload->size, .fixture = fixture }, work };
	if (workload->variant == JOB_TIME) {
		bench_measure(do_job, &plan);
		return;
	}
	keep_freed_memory();
	bench_memory_begin();
	do_job(&plan);
	bench_memory_end(1);
}

void
run_until_done(struct job *job, long count)
{
	while (job->done < count)
		bench_check(event_base_loop(job->base, EVLOOP_ONCE) == 0);
}
