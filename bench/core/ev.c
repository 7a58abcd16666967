/* The core workloads on libev's API. */
#include "core.h"

#include <ev.h>
#include <signal.h>

static struct ev_loop *the_loop;
static const struct bench_workload *current;
static long calls, stop_at;
static ev_check fed[EVENTS_PER_TURN]; /* Never started: they run only when fed. */
static ev_async mailboxes[HANDOFF_SIZE];
static ev_timer *timers;

static void
count_io(struct ev_loop *loop, ev_io *watcher, int events)
{
	calls++;
}

static void
start(const struct bench_workload *workload, void (*on_fed)(struct ev_loop *, ev_check *, int))
{
	current = workload;
	the_loop = ev_loop_new(EVFLAG_AUTO);
	bench_check(the_loop != NULL);
	for (int i = 0; i < EVENTS_PER_TURN; i++)
		ev_check_init(&fed[i], on_fed);
	if (workload->variant & IDLE_FD) {
		static ev_io idle;
		ev_io_init(&idle, count_io, bench_idle_fd(), EV_READ);
		ev_io_start(the_loop, &idle);
	}
}

static void
feed_next(struct ev_loop *loop, ev_check *watcher, int events)
{
	if (++calls < stop_at)
		ev_feed_event(loop, &fed[calls % EVENTS_PER_TURN], EV_CUSTOM);
}

static long
chain_batch(void *unused)
{
	stop_at += CHAIN_LENGTH;
	ev_feed_event(the_loop, &fed[0], EV_CUSTOM);
	ev_run(the_loop, EVRUN_NOWAIT);
	return CHAIN_LENGTH;
}

static void
chain(const struct bench_workload *workload)
{
	start(workload, feed_next);
	long operations = bench_measure(chain_batch, NULL);
	bench_check(calls == operations);
}

static void
count_feed(struct ev_loop *loop, ev_check *watcher, int events)
{
	calls++;
}

static long
turn_batch(void *unused)
{
	for (int turn = 0; turn < BATCH; turn++) {
		for (int i = 0; i < EVENTS_PER_TURN; i++)
			ev_feed_event(the_loop, &fed[i], EV_CUSTOM);
		ev_run(the_loop, EVRUN_NOWAIT);
	}
	return BATCH;
}

static void
turn(const struct bench_workload *workload)
{
	start(workload, count_feed);
	long turns = bench_measure(turn_batch, NULL);
	bench_check(calls == turns * EVENTS_PER_TURN);
}

static void
count_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
	calls++;
}

static long
signal_batch(void *unused)
{
	for (int i = 0; i < SIGNALS_PER_BATCH; i++) {
		raise(SIGUSR1);
		for (long before = calls; calls == before;)
			ev_run(the_loop, EVRUN_ONCE);
	}
	return SIGNALS_PER_BATCH;
}

static void
signals(const struct bench_workload *workload)
{
	static ev_signal watcher;
	start(workload, NULL);
	ev_signal_init(&watcher, count_signal, SIGUSR1);
	ev_signal_start(the_loop, &watcher);
	long raised = bench_measure(signal_batch, NULL);
	bench_check(calls == raised);
}

static void
receive(struct ev_loop *loop, ev_async *watcher, int events)
{
	handoff_received();
}

static void
run_receiver(void)
{
	ev_run(the_loop, 0);
}

static void
wake_mailbox(int index)
{
	ev_async_send(the_loop, &mailboxes[index]);
}

static void
cross_thread(const struct bench_workload *workload)
{
	start(workload, NULL);
	for (int i = 0; i < HANDOFF_SIZE; i++) {
		ev_async_init(&mailboxes[i], receive);
		ev_async_start(the_loop, &mailboxes[i]);
	}
	handoff_measure(workload, run_receiver, wake_mailbox);
}

static void
count_expiry(struct ev_loop *loop, ev_timer *timer, int events)
{
	calls++;
}

static void
make_timers(void)
{
	timers = bench_alloc((size_t)current->size, sizeof(*timers));
	for (long i = 0; i < current->size; i++)
		ev_timer_init(&timers[i], count_expiry, 0, 0);
}

static void
arm(ev_timer *timer, long timeout_us)
{
	ev_timer_set(timer, (double)timeout_us * 1e-6, 0);
	ev_timer_start(the_loop, timer);
}

static long
rearm_batch(void *unused)
{
	uint32_t count = (uint32_t)current->size;
	bool del_first = current->variant & DEL_FIRST;
	for (int i = 0; i < BATCH; i++) {
		ev_timer *timer = &timers[bench_random(count)];
		if (del_first) {
			ev_timer_stop(the_loop, timer);
			arm(timer, distant_timeout_us());
		} else {
			timer->repeat = (double)distant_timeout_us() * 1e-6;
			ev_timer_again(the_loop, timer);
		}
	}
	ev_run(the_loop, EVRUN_NOWAIT);
	return BATCH;
}

static void
rearm(const struct bench_workload *workload)
{
	start(workload, NULL);
	make_timers();
	for (long i = 0; i < workload->size; i++)
		arm(&timers[i], distant_timeout_us());
	bench_measure(rearm_batch, NULL);
	bench_check(calls == 0);
	for (long i = 0; i < workload->size; i++)
		bench_check(ev_is_active(&timers[i]));
}

static long
expire_batch(void *unused)
{
	for (long i = 0; i < current->size; i++)
		arm(&timers[i], near_timeout_us(current));
	ev_run(the_loop, 0);
	return current->size;
}

static void
expire(const struct bench_workload *workload)
{
	start(workload, NULL);
	make_timers();
	long armed = bench_measure(expire_batch, NULL);
	bench_check(calls == armed);
}

BENCH_WORKLOADS({ "core/chain", chain, 0, IDLE_FD }, { "core/turn", turn, 0, IDLE_FD },
                { "core/turn-no-fd", turn }, { "embed/signal", signals, 0, IDLE_FD },
                { "core/cross-thread", cross_thread, 0, IDLE_FD },
                { "core/cross-thread-other-cpu", cross_thread, 0, IDLE_FD | OTHER_CPU },
                TIMER_WORKLOADS(rearm, expire))
