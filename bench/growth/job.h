/* Whole jobs, from making the objects to freeing them, each at two sizes. */
#ifndef BENCH_GROWTH_JOB_H
#define BENCH_GROWTH_JOB_H

#include "harness/event_base.h"

enum { JOB_TIME, JOB_MEMORY };

/* The four workloads of a job, for BENCH_WORKLOADS. */
#define JOB(name, run, usual, tenfold) JOB_AT(name, run, usual), JOB_AT(name, run, tenfold)
#define JOB_AT(name, run, size)                                                                    \
	{ name "/" #size "/time", run, size, JOB_TIME },                                           \
	{                                                                                          \
		name "/" #size "/memory", run, size, JOB_MEMORY                                    \
	}

struct job {
	long size;
	struct event_base *base; /* A new one each time. */
	long done;               /* Must go from 0 to `size`. */
	void *fixture;
};

/* Reports the time or the peak memory of `work`. What `fixture` holds is not counted. */
void measure_job(const struct bench_workload *workload, void (*work)(struct job *), void *fixture);

/* Runs the loop until `done` has reached the count. */
void run_until_done(struct job *job, long count);

#endif
