/*
 * How long urgent and background work waits while the level between them is saturated.
 * The policy comes from EVENTAIL_POLICY, so the same program runs on libevent.
 *
 * Jobs arrive as timers on a schedule that is fixed beforehand, so a late loop does not slow the
 * arrivals. A job's latency is from its scheduled time to the start of its callback.
 */
#include "harness/event_base.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

enum { URGENT, BULK, BACKGROUND, LEVELS };

/* Times are microseconds. */
enum {
	RUN = 2000000,
	PERIOD = 250000,
	OVERLOAD = 200000, /* The part of each period in which the bulk sockets are all ready. */
	BULK_SOCKETS = 16,
	BULK_WORK = 20,
};

struct job {
	struct event *timer;
	int64_t due, latency;
	int work;
};

struct job_class {
	const char *name;
	int priority, bursts, jobs_per_burst, work;
	struct job *jobs;
};

static struct event *bulk[BULK_SOCKETS];
static int64_t start;
static long jobs_left, bulk_calls;

static int64_t
now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000 - start;
}

static void
work_for(int us)
{
	for (int64_t end = now() + us; now() < end;)
		continue;
}

static void
add_at(struct event *timer, int64_t due)
{
	int64_t delay = due - now();
	bench_check(event_add(timer, &(struct timeval){ delay / 1000000, delay % 1000000 }) == 0);
}

static void
run_job(evutil_socket_t fd, short what, void *arg)
{
	struct job *job = arg;
	job->latency = now() - job->due;
	work_for(job->work);
	jobs_left--;
}

static void
run_bulk(evutil_socket_t fd, short what, void *self)
{
	work_for(BULK_WORK);
	bulk_calls++;
	if (now() % PERIOD >= OVERLOAD)
		event_del(self);
}

static void
start_overload(evutil_socket_t fd, short what, void *arg)
{
	for (int i = 0; i < BULK_SOCKETS; i++)
		bench_check(event_add(bulk[i], NULL) == 0);
}

static struct event *
new_event(struct event_base *base, int priority, int fd, short what, event_callback_fn fn,
          void *arg)
{
	struct event *ev = bench_new_event(base, fd, what, fn, arg);
	bench_check(event_priority_set(ev, priority) == 0);
	return ev;
}

static void
schedule(struct event_base *base, struct job_class *kind)
{
	struct job *job = kind->jobs =
		bench_alloc(kind->bursts * kind->jobs_per_burst, sizeof *job);
	for (int burst = 0; burst < kind->bursts; burst++) {
		int gap = RUN / kind->bursts;
		int64_t due = burst * gap + bench_random(gap);
		for (int i = 0; i < kind->jobs_per_burst; i++, job++, jobs_left++) {
			*job = (struct job){ new_event(base, kind->priority, -1, 0, run_job, job),
				             due, 0, kind->work };
			add_at(job->timer, due);
		}
	}
}

static int
by_latency(const void *one, const void *other)
{
	int64_t a = ((const struct job *)one)->latency, b = ((const struct job *)other)->latency;
	return (a > b) - (a < b);
}

static void
print_latencies(struct job_class *kind)
{
	size_t count = kind->bursts * kind->jobs_per_burst;
	qsort(kind->jobs, count, sizeof *kind->jobs, by_latency);
	printf("%s/median %lld us\n", kind->name, (long long)kind->jobs[count / 2].latency);
	printf("%s/p99 %lld us\n", kind->name, (long long)kind->jobs[count * 99 / 100].latency);
}

static void
overload(const struct bench_workload *workload)
{
	struct job_class classes[] = { { "urgent", URGENT, 2000, 1, 10 },
		                       { "background", BACKGROUND, 40, 10, 200 } };
	struct event_config *config = event_config_new();
	bench_check(event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER) == 0);
	struct event_base *base = event_base_new_with_config(config);
	bench_check(base != NULL && event_base_priority_init(base, LEVELS) == 0);

	for (int i = 0; i < BULK_SOCKETS; i++) {
		int fds[2];
		bench_check(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
		bulk[i] = new_event(base, BULK, fds[0], EV_WRITE | EV_PERSIST, run_bulk,
		                    event_self_cbarg());
	}
	start = now() + 50000; /* Time to lay out the schedule. */
	for (int due = 0; due < RUN; due += PERIOD)
		add_at(new_event(base, BULK, -1, 0, start_overload, NULL), due);
	for (size_t i = 0; i < BENCH_COUNT(classes); i++)
		schedule(base, &classes[i]);

	bench_check(event_base_dispatch(base) == 1 && jobs_left == 0);
	for (size_t i = 0; i < BENCH_COUNT(classes); i++)
		print_latencies(&classes[i]);
	bench_report((double)bench_cpu_ns() / (double)bulk_calls, "ns");
}

BENCH_WORKLOADS({ "policies/overload", overload })
