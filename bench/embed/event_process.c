/* The loop within its process: starting up, signals, and threads that hand it work. */
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "harness/event_base.h"

enum { SIGNALS = 20, PRODUCERS = 4, ITEMS = 50 };

static void
count_call(evutil_socket_t fd, short what, void *calls)
{
	++*(long *)calls;
}

static struct event_base *
base_with_idle_fd(void)
{
	struct event_base *base = bench_new_base(NULL);
	bench_check(event_add(bench_new_event(base, bench_idle_fd(), EV_READ, NULL, NULL), NULL) ==
	            0);
	return base;
}

/* A whole short process: this program again, which makes a base, runs one event and exits. */

#define SHORT_LIFE "BENCH_SHORT_LIFE"

__attribute__((constructor)) static void
live_briefly(void)
{
	if (getenv(SHORT_LIFE) == NULL)
		return;
	long calls = 0;
	struct event_base *base = base_with_idle_fd();
	event_base_once(base, -1, EV_TIMEOUT, count_call, &calls, NULL);
	event_base_loop(base, EVLOOP_ONCE);
	event_base_free(base);
	exit(calls == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static long
run_process(void *unused)
{
	pid_t child;
	int status;
	bench_check(posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){ "event", NULL },
	                        environ) == 0);
	bench_check(waitpid(child, &status, 0) == child && status == 0);
	return 1;
}

static void
process_start(const struct bench_workload *workload)
{
	setenv(SHORT_LIFE, "1", 1);
	bench_measure_children();
	bench_measure(run_process, NULL);
}

/* Signals */

static long
signal_batch(void *base)
{
	for (int i = 0; i < SIGNALS; i++) {
		raise(SIGUSR1);
		event_base_loop(base, EVLOOP_ONCE);
	}
	return SIGNALS;
}

static void
signals(const struct bench_workload *workload)
{
	long calls = 0;
	struct event_base *base = base_with_idle_fd();
	bench_check(event_add(bench_new_event(base, SIGUSR1, EV_SIGNAL | EV_PERSIST, count_call,
	                                      &calls),
	                      NULL) == 0);
	long raised = bench_measure(signal_batch, base);
	bench_check(calls == raised);
}

/* Threads that each hand the loop a burst of calls, by event_base_once. All threads count. */

static struct event_base *consumer;
static sem_t may_produce;
static long consumed;

static void *
produce(void *unused)
{
	while (sem_wait(&may_produce) == 0)
		for (int i = 0; i < ITEMS; i++)
			bench_check(event_base_once(consumer, -1, EV_TIMEOUT, count_call, &consumed,
			                            NULL) == 0);
	return NULL;
}

static long
consume_batch(void *unused)
{
	for (int i = 0; i < PRODUCERS; i++)
		sem_post(&may_produce);
	for (consumed = 0; consumed < (long)PRODUCERS * ITEMS;)
		bench_check(event_base_loop(consumer, EVLOOP_ONCE) == 0);
	return consumed;
}

static void
producers(const struct bench_workload *workload)
{
	bench_use_locks();
	consumer = base_with_idle_fd();
	bench_check(sem_init(&may_produce, 0, 0) == 0);
	for (int i = 0; i < PRODUCERS; i++)
		bench_check(pthread_create(&(pthread_t){ 0 }, NULL, produce, NULL) == 0);
	bench_measure(consume_batch, NULL);
}

BENCH_WORKLOADS({ "embed/process-start", process_start }, { "embed/signal", signals },
                { "embed/producers", producers })
