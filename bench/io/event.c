/* Descriptor events on libevent's API. */
#include "harness/event_base.h"
#include "ring.h"

#include <sys/eventfd.h>

static struct event_base *base;
static bool one_shot;

static void
on_readable(evutil_socket_t fd, short what, void *arg)
{
	struct ring_pair *pair = arg;
	ring_hop(pair);
	if (one_shot)
		bench_check(event_add(pair->watcher, NULL) == 0);
}

static void
watch(struct ring_pair *pair)
{
	short what = one_shot ? EV_READ : EV_READ | EV_PERSIST;
	bench_check(event_assign(pair->watcher, base, pair->read_fd, what, on_readable, pair) == 0);
	bench_check(event_add(pair->watcher, NULL) == 0);
}

static void
rewatch(struct ring_pair *pair)
{
	bench_check(event_del(pair->watcher) == 0 && event_add(pair->watcher, NULL) == 0);
}

static void
turn(void)
{
	bench_check(event_base_loop(base, EVLOOP_ONCE) == 0);
}

static void
ring(const struct bench_workload *workload)
{
	int variant = workload->variant;
	base = bench_new_base(variant == ON_POLL ? "poll" : variant == ON_SELECT ? "select" : NULL);
	one_shot = variant == ONE_SHOT;
	struct ring_driver driver = { event_get_struct_event_size(), watch, rewatch, turn };
	ring_measure(workload, &driver);
}

struct crowd {
	long size, calls;
	struct event **events;
};

static void
count_call(evutil_socket_t fd, short what, void *arg)
{
	((struct crowd *)arg)->calls++;
}

static void
add_crowd(struct crowd *crowd, long size)
{
	int always_readable = eventfd(1, 0);
	bench_check(always_readable >= 0);
	base = bench_new_base(NULL);
	*crowd = (struct crowd){ size, 0, bench_alloc((size_t)size, sizeof(struct event *)) };
	for (long i = 0; i < size; i++) {
		crowd->events[i] = bench_new_event(base, always_readable, EV_READ | EV_PERSIST,
		                                   count_call, crowd);
		bench_check(event_add(crowd->events[i], NULL) == 0);
	}
}

static long
crowd_batch(void *arg)
{
	enum { TURNS = 20 };
	for (int i = 0; i < TURNS; i++)
		turn();
	return TURNS * ((struct crowd *)arg)->size;
}

/* Many events wait on one descriptor, and each turn runs them all. */
static void
crowd_fires(const struct bench_workload *workload)
{
	struct crowd crowd;
	add_crowd(&crowd, workload->size);
	long operations = bench_measure(crowd_batch, &crowd);
	bench_check(crowd.calls == operations);
}

static long
churn_batch(void *arg)
{
	enum { CHANGES = 1000 };
	struct crowd *crowd = arg;
	for (int i = 0; i < CHANGES; i++) {
		struct event *ev = crowd->events[bench_random((uint32_t)crowd->size)];
		bench_check(event_del(ev) == 0 && event_add(ev, NULL) == 0);
	}
	return CHANGES;
}

/* A random one of them is deleted and added again. */
static void
crowd_changes(const struct bench_workload *workload)
{
	struct crowd crowd;
	add_crowd(&crowd, workload->size);
	bench_measure(churn_batch, &crowd);
	turn();
	bench_check(crowd.calls == crowd.size);
}

static void
fd_memory(const struct bench_workload *workload)
{
	struct crowd crowd = { 0 };
	bench_need_fds(workload->size);
	base = bench_new_base(NULL);
	bench_memory_begin();
	for (long i = 0; i < workload->size; i++) {
		struct event *ev =
			bench_new_event(base, bench_idle_fd(), EV_READ, count_call, &crowd);
		bench_check(event_add(ev, NULL) == 0);
	}
	bench_check(event_base_loop(base, EVLOOP_NONBLOCK) == 0 && crowd.calls == 0);
	bench_memory_end(workload->size);
}

BENCH_WORKLOADS(RING_WORKLOADS(ring), RING_BACKEND_WORKLOADS(ring),
                { "io/one-fd-1k-events", crowd_fires, 1000 },
                { "io/one-fd-1k-del-add", crowd_changes, 1000 },
                { "io/fd-memory", fd_memory, 10000 })
