/* The ring on libev's API. */
#include "ring.h"

#include <ev.h>

static struct ev_loop *ring_loop;
static bool one_shot;

static void
rewatch(struct ring_pair *pair)
{
	ev_io_stop(ring_loop, pair->watcher);
	ev_io_start(ring_loop, pair->watcher);
}

static void
on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
	ring_hop(watcher->data);
	if (one_shot)
		rewatch(watcher->data);
}

static void
watch(struct ring_pair *pair)
{
	ev_io *watcher = pair->watcher;
	ev_io_init(watcher, on_readable, pair->read_fd, EV_READ);
	watcher->data = pair;
	ev_io_start(ring_loop, watcher);
}

static void
turn(void)
{
	ev_run(ring_loop, EVRUN_ONCE);
}

static void
ring(const struct bench_workload *workload)
{
	static const unsigned flags[] = {
		[ON_POLL] = EVBACKEND_POLL, [ON_SELECT] = EVBACKEND_SELECT
	};
	ring_loop = ev_loop_new(flags[workload->variant]);
	bench_check(ring_loop != NULL);
	one_shot = workload->variant == ONE_SHOT;
	ring_measure(workload, &(struct ring_driver){ sizeof(ev_io), watch, rewatch, turn });
}

BENCH_WORKLOADS(RING_WORKLOADS(ring), RING_BACKEND_WORKLOADS(ring))
