/* The core workloads on libuv, which has no call to activate a handle: idle handles stand in.
 * Its loop always has a descriptor, for wake-ups. */
#include "core.h"

#include <uv.h>

static const struct bench_workload *current;
static long calls;
static uv_async_t mailboxes[HANDOFF_SIZE];
static uv_timer_t *timers;

static void
count_idle(uv_idle_t *idle)
{
	calls++;
}

static long
turn_batch(void *loop)
{
	for (int turn = 0; turn < BATCH; turn++)
		uv_run(loop, UV_RUN_NOWAIT);
	return BATCH;
}

static void
turn(const struct bench_workload *workload)
{
	static uv_idle_t idlers[EVENTS_PER_TURN];
	for (int i = 0; i < EVENTS_PER_TURN; i++) {
		bench_check(uv_idle_init(uv_default_loop(), &idlers[i]) == 0);
		bench_check(uv_idle_start(&idlers[i], count_idle) == 0);
	}
	long turns = bench_measure(turn_batch, uv_default_loop());
	bench_check(calls == turns * EVENTS_PER_TURN);
}

static void
receive(uv_async_t *mailbox)
{
	handoff_received();
}

static void
run_until_empty(void)
{
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void
wake_mailbox(int index)
{
	uv_async_send(&mailboxes[index]);
}

static void
cross_thread(const struct bench_workload *workload)
{
	for (int i = 0; i < HANDOFF_SIZE; i++)
		bench_check(uv_async_init(uv_default_loop(), &mailboxes[i], receive) == 0);
	handoff_measure(workload, run_until_empty, wake_mailbox);
}

static void
count_expiry(uv_timer_t *timer)
{
	calls++;
}

static void
make_timers(const struct bench_workload *workload)
{
	current = workload;
	timers = bench_alloc((size_t)workload->size, sizeof(*timers));
	for (long i = 0; i < workload->size; i++)
		bench_check(uv_timer_init(uv_default_loop(), &timers[i]) == 0);
}

/* libuv counts in milliseconds. */
static void
arm(uv_timer_t *timer, long timeout_us)
{
	bench_check(uv_timer_start(timer, count_expiry, (uint64_t)timeout_us / 1000, 0) == 0);
}

static long
rearm_batch(void *loop)
{
	for (int i = 0; i < BATCH; i++) {
		uv_timer_t *timer = &timers[bench_random((uint32_t)current->size)];
		if (current->variant & DEL_FIRST)
			uv_timer_stop(timer);
		arm(timer, distant_timeout_us());
	}
	uv_run(loop, UV_RUN_NOWAIT);
	return BATCH;
}

static void
rearm(const struct bench_workload *workload)
{
	make_timers(workload);
	for (long i = 0; i < workload->size; i++)
		arm(&timers[i], distant_timeout_us());
	bench_measure(rearm_batch, uv_default_loop());
	bench_check(calls == 0);
	for (long i = 0; i < workload->size; i++)
		bench_check(uv_is_active((uv_handle_t *)&timers[i]));
}

static long
expire_batch(void *unused)
{
	for (long i = 0; i < current->size; i++)
		arm(&timers[i], near_timeout_us(current));
	run_until_empty();
	return current->size;
}

static void
expire(const struct bench_workload *workload)
{
	make_timers(workload);
	long armed = bench_measure(expire_batch, NULL);
	bench_check(calls == armed);
}

BENCH_WORKLOADS({ "core/turn", turn }, { "core/cross-thread", cross_thread },
                TIMER_WORKLOADS(rearm, expire))
