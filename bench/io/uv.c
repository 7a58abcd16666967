/* The ring on libuv. */
#include "ring.h"

#include <uv.h>

static bool one_shot;

static void on_readable(uv_poll_t *watcher, int status, int events);

static void
rewatch(struct ring_pair *pair)
{
	bench_check(uv_poll_stop(pair->watcher) == 0);
	bench_check(uv_poll_start(pair->watcher, UV_READABLE, on_readable) == 0);
}

static void
on_readable(uv_poll_t *watcher, int status, int events)
{
	ring_hop(watcher->data);
	if (one_shot)
		rewatch(watcher->data);
}

static void
watch(struct ring_pair *pair)
{
	uv_poll_t *watcher = pair->watcher;
	bench_check(uv_poll_init(uv_default_loop(), watcher, pair->read_fd) == 0);
	watcher->data = pair;
	bench_check(uv_poll_start(watcher, UV_READABLE, on_readable) == 0);
}

static void
turn(void)
{
	uv_run(uv_default_loop(), UV_RUN_ONCE);
}

static void
ring(const struct bench_workload *workload)
{
	one_shot = workload->variant == ONE_SHOT;
	ring_measure(workload, &(struct ring_driver){ sizeof(uv_poll_t), watch, rewatch, turn });
}

BENCH_WORKLOADS(RING_WORKLOADS(ring))
