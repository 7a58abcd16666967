/* Many descriptors, and many timers. */
#include "job.h"

#include <sys/eventfd.h>

struct slot {
	int fd;
	struct event *ev;
};

static void
count(evutil_socket_t fd, short what, void *arg)
{
	struct job *job = arg;
	job->done++;
}

static void
fire_and_free(struct job *job)
{
	struct slot *slots = job->fixture;
	run_until_done(job, job->size);
	for (long i = 0; i < job->size; i++)
		event_free(slots[i].ev);
}

static void
watch_fds(struct job *job)
{
	struct slot *slots = job->fixture;
	for (long i = 0; i < job->size; i++) {
		slots[i].ev = bench_new_event(job->base, slots[i].fd, EV_READ, count, job);
		bench_check(event_add(slots[i].ev, NULL) == 0);
	}
	fire_and_free(job);
}

static void
fds(const struct bench_workload *workload)
{
	struct slot *slots = bench_alloc(workload->size, sizeof *slots);
	bench_need_fds(workload->size);
	for (long i = 0; i < workload->size; i++)
		bench_check((slots[i].fd = eventfd(1, 0)) >= 0);
	measure_job(workload, watch_fds, slots);
}

static void
run_timers(struct job *job)
{
	struct slot *slots = job->fixture;
	for (long i = 0; i < job->size; i++) {
		struct timeval far = { 20 + bench_random(20), bench_random(1000000) };
		slots[i].ev = bench_new_event(job->base, -1, 0, count, job);
		bench_check(event_add(slots[i].ev, &far) == 0);
	}
	for (long i = 0; i < job->size; i++)
		bench_check(event_add(slots[i].ev, &(struct timeval){ 0, bench_random(1000) }) ==
		            0);
	fire_and_free(job);
}

static void
timers(const struct bench_workload *workload)
{
	measure_job(workload, run_timers, bench_alloc(workload->size, sizeof(struct slot)));
}

BENCH_WORKLOADS(JOB("fds", fds, 1000, 10000), JOB("timers", timers, 100000, 1000000))
