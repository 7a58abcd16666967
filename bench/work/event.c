#include <eventail.h>

#include "harness/event_base.h"
#include "jobs.h"

static struct event_base *base;
static long in_flight, to_queue, completed;

static void queue_job(void);

static void
work(void *unused)
{
	empty_job();
}

static void
done(int error, void *unused)
{
	completed += error == 0;
	if (to_queue > 0)
		queue_job();
}

static void
queue_job(void)
{
	to_queue--;
	bench_check(eventail_work_queue(base, EVENTAIL_MIDDLE_PRIORITY, work, done, NULL) != NULL);
}

static long
batch(void *unused)
{
	to_queue = jobs_in_batch(in_flight);
	for (long i = 0; i < in_flight; i++)
		queue_job();
	event_base_dispatch(base);
	return jobs_in_batch(in_flight);
}

static void
round_trips(const struct bench_workload *workload)
{
	bench_need_function("eventail_work_queue");
	base = bench_new_base(NULL);
	bench_check(eventail_work_set_limits(base, POOL_THREADS, 0) == 0);
	in_flight = workload->size;
	long queued = bench_measure(batch, NULL);
	bench_check(completed == queued);
}

BENCH_WORKLOADS(WORK_WORKLOADS(round_trips))
