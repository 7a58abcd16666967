#include <stdlib.h>
#include <uv.h>

#include "jobs.h"

static uv_work_t *requests;
static long in_flight, to_queue, completed;

static void queue_job(uv_work_t *request);

static void
work(uv_work_t *request)
{
	empty_job();
}

static void
done(uv_work_t *request, int status)
{
	completed += status == 0;
	if (to_queue > 0)
		queue_job(request);
}

static void
queue_job(uv_work_t *request)
{
	to_queue--;
	bench_check(uv_queue_work(uv_default_loop(), request, work, done) == 0);
}

static long
batch(void *unused)
{
	to_queue = jobs_in_batch(in_flight);
	for (long i = 0; i < in_flight; i++)
		queue_job(&requests[i]);
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
	return jobs_in_batch(in_flight);
}

static void
round_trips(const struct bench_workload *workload)
{
	unsetenv("UV_THREADPOOL_SIZE");
	in_flight = workload->size;
	requests = bench_alloc((size_t)in_flight, sizeof *requests);
	long queued = bench_measure(batch, NULL);
	bench_check(completed == queued);
}

BENCH_WORKLOADS(WORK_WORKLOADS(round_trips))
