/* Timers on libevent's API. They are armed from a callback, as a server's are. */
#include "core.h"
#include "harness/event_base.h"

#include <event2/event_struct.h>

#include <stdlib.h>
#include <sys/time.h>

struct timers {
	const struct bench_workload *workload;
	struct event_base *base;
	struct event *events;
	struct event *driver;                 /* Its callback does one batch. */
	const struct timeval *common_timeout; /* NULL for random timeouts. */
	struct event *last_armed;
	long last_timeout_us;
	long fired;
	long next_to_arm;
};

static void
count_expiry(evutil_socket_t fd, short what, void *arg)
{
	((struct timers *)arg)->fired++;
}

static void
arm(struct event *ev, long timeout_us)
{
	struct timeval timeout = { timeout_us / 1000000, timeout_us % 1000000 };
	bench_check(event_add(ev, &timeout) == 0);
}

static struct timers *
new_timers(const struct bench_workload *workload, event_callback_fn drive)
{
	struct timers *t = bench_alloc(1, sizeof(*t));
	if (workload->variant & LOCKED)
		bench_use_locks();
	t->workload = workload;
	t->base = bench_new_base(NULL);
	if (workload->variant & IDLE_FD)
		bench_check(
			event_add(bench_new_event(t->base, bench_idle_fd(), EV_READ, NULL, NULL),
		                  NULL) == 0);
	t->driver = bench_new_event(t->base, -1, 0, drive, t);
	t->events = bench_alloc((size_t)workload->size, sizeof(*t->events));
	for (long i = 0; i < workload->size; i++)
		bench_check(evtimer_assign(&t->events[i], t->base, count_expiry, t) == 0);
	return t;
}

static long
drive_one_turn(void *arg)
{
	struct timers *t = arg;
	event_active(t->driver, EV_READ, 1);
	event_base_loop(t->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	return BATCH;
}

static void
rearm_random_timers(evutil_socket_t fd, short what, void *arg)
{
	struct timers *t = arg;
	uint32_t count = (uint32_t)t->workload->size;
	bool del_first = t->workload->variant & DEL_FIRST;
	struct event *ev = NULL;
	long timeout_us = 0;
	for (int i = 0; i < BATCH; i++) {
		ev = &t->events[bench_random(count)];
		timeout_us = distant_timeout_us();
		if (del_first)
			event_del(ev);
		arm(ev, timeout_us);
	}
	t->last_armed = ev;
	t->last_timeout_us = timeout_us;
}

static long
rearm_outside_loop(void *arg)
{
	rearm_random_timers(-1, 0, arg);
	return BATCH;
}

static void
check_still_armed(struct timers *t)
{
	bench_check(t->fired == 0);
	for (long i = 0; i < t->workload->size; i++)
		bench_check(evtimer_pending(&t->events[i], NULL));
}

static void
check_last_deadline(struct timers *t)
{
	struct timeval deadline, now, left;
	bench_check(evtimer_pending(t->last_armed, &deadline) && gettimeofday(&now, NULL) == 0);
	timersub(&deadline, &now, &left);
	bench_check(labs((long)left.tv_sec - t->last_timeout_us / 1000000) <= 1);
}

static void
rearm(const struct bench_workload *workload)
{
	struct timers *t = new_timers(workload, rearm_random_timers);
	for (long i = 0; i < workload->size; i++)
		arm(&t->events[i], distant_timeout_us());
	bench_measure(workload->variant & OUTSIDE_LOOP ? rearm_outside_loop : drive_one_turn, t);
	check_last_deadline(t);
	check_still_armed(t);
}

static void
rearm_with_common_timeout(evutil_socket_t fd, short what, void *arg)
{
	struct timers *t = arg;
	for (int i = 0; i < BATCH; i++) {
		t->last_armed = &t->events[bench_random((uint32_t)t->workload->size)];
		bench_check(event_add(t->last_armed, t->common_timeout) == 0);
	}
}

static void
rearm_common(const struct bench_workload *workload)
{
	static const struct timeval duration = { .tv_sec = 30 };
	struct timers *t = new_timers(workload, rearm_with_common_timeout);
	t->common_timeout = event_base_init_common_timeout(t->base, &duration);
	t->last_timeout_us = duration.tv_sec * 1000000;
	for (long i = 0; i < workload->size; i++)
		bench_check(event_add(&t->events[i], t->common_timeout) == 0);
	bench_measure(drive_one_turn, t);
	check_last_deadline(t);
	check_still_armed(t);
}

static void
arm_all(evutil_socket_t fd, short what, void *arg)
{
	struct timers *t = arg;
	for (long i = 0; i < t->workload->size; i++)
		arm(&t->events[i], near_timeout_us(t->workload));
}

static long
expire_batch(void *arg)
{
	struct timers *t = arg;
	event_active(t->driver, EV_READ, 1);
	event_base_dispatch(t->base);
	return t->workload->size;
}

static void
expire(const struct bench_workload *workload)
{
	struct timers *t = new_timers(workload, arm_all);
	long armed = bench_measure(expire_batch, t);
	bench_check(t->fired == armed);
}

enum { SHORTEST_TIMEOUT_US = 1000000, WATCH_FOR_US = 1500000 };

static void
rearm_next_timers(evutil_socket_t fd, short what, void *arg)
{
	struct timers *t = arg;
	for (int i = 0; i < BATCH; i++)
		arm(&t->events[t->next_to_arm++ % t->workload->size],
		    SHORTEST_TIMEOUT_US + (long)bench_random(SHORTEST_TIMEOUT_US));
}

/*
 * Timers are pushed back again and again while their first deadlines go by, which is when a
 * library that put work off has to do it.
 */
static void
longest_turn(const struct bench_workload *workload)
{
	struct timers *t = new_timers(workload, rearm_next_timers);
	struct event *stopwatch = bench_new_event(t->base, -1, 0, count_expiry, t);
	arm(stopwatch, WATCH_FOR_US);
	while (t->next_to_arm < workload->size)
		drive_one_turn(t);

	int64_t longest = 0;
	do {
		int64_t start = bench_cpu_ns();
		drive_one_turn(t);
		int64_t spent = bench_cpu_ns() - start;
		longest = spent > longest ? spent : longest;
	} while (evtimer_pending(stopwatch, NULL));
	bench_check(t->fired > 0);
	bench_report((double)longest, "ns-longest");
}

static void
timer_memory(const struct bench_workload *workload)
{
	struct event_base *base = bench_new_base(NULL);
	bench_memory_begin();
	for (long i = 0; i < workload->size; i++)
		arm(bench_new_event(base, -1, 0, count_expiry, NULL), distant_timeout_us());
	bench_memory_end(workload->size);
}

BENCH_WORKLOADS(TIMER_WORKLOADS(rearm, expire),
                { "core/timer-rearm-1k-locked", rearm, 1000, LOCKED },
                { "core/timer-rearm-1k-outside-loop", rearm, 1000, OUTSIDE_LOOP },
                { "core/timer-common-1k", rearm_common, 1000 },
                { "core/timer-common-100k", rearm_common, 100000 },
                { "core/timer-longest-turn-1m", longest_turn, 1000000 },
                { "core/timer-memory", timer_memory, 100000 })
