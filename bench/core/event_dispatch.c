/* Activation, loop turns and the life of events and bases, on libevent's API. */
#include "core.h"
#include "harness/event_base.h"

struct dispatch {
	struct event_base *base;
	struct event *events[EVENTS_PER_TURN];
	long calls, stop_at;
};

static void
count_call(evutil_socket_t fd, short what, void *calls)
{
	++*(long *)calls;
}

static struct event_base *
new_base(const struct bench_workload *workload)
{
	if (workload->variant & LOCKED)
		bench_use_locks();
	struct event_base *base = bench_new_base(NULL);
	bench_check(event_base_priority_init(base, (int)workload->size) == 0);
	if (workload->variant & IDLE_FD)
		bench_check(event_add(bench_new_event(base, bench_idle_fd(), EV_READ, NULL, NULL),
		                      NULL) == 0);
	return base;
}

static void
activate_next(evutil_socket_t fd, short what, void *arg)
{
	struct dispatch *d = arg;
	if (++d->calls < d->stop_at)
		event_active(d->events[d->calls % EVENTS_PER_TURN], EV_READ, 1);
}

static long
chain_batch(void *arg)
{
	struct dispatch *d = arg;
	d->stop_at += CHAIN_LENGTH;
	event_active(d->events[0], EV_READ, 1);
	event_base_loop(d->base, EVLOOP_NONBLOCK);
	return CHAIN_LENGTH;
}

/* Each callback activates another event, with no poll between them. */
static void
chain(const struct bench_workload *workload)
{
	struct dispatch d = { .base = new_base(workload) };
	for (int i = 0; i < EVENTS_PER_TURN; i++)
		d.events[i] = bench_new_event(d.base, -1, 0, activate_next, &d);
	long operations = bench_measure(chain_batch, &d);
	bench_check(d.calls == operations);
}

static long
turn_batch(void *arg)
{
	struct dispatch *d = arg;
	for (int turn = 0; turn < BATCH; turn++) {
		for (int i = 0; i < EVENTS_PER_TURN; i++)
			event_active(d->events[i], EV_READ, 1);
		event_base_loop(d->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	}
	return BATCH;
}

/* One pass of the loop runs four events of the default priority. */
static void
turn(const struct bench_workload *workload)
{
	struct dispatch d = { .base = new_base(workload) };
	for (int i = 0; i < EVENTS_PER_TURN; i++)
		d.events[i] = bench_new_event(d.base, -1, 0, count_call, &d.calls);
	long turns = bench_measure(turn_batch, &d);
	bench_check(d.calls == turns * EVENTS_PER_TURN);
}

static long
new_free_batch(void *base)
{
	for (int i = 0; i < BATCH; i++)
		event_free(bench_new_event(base, -1, 0, count_call, NULL));
	return BATCH;
}

static void
new_free(const struct bench_workload *workload)
{
	bench_measure(new_free_batch, new_base(workload));
}

static long
once_batch(void *arg)
{
	struct dispatch *d = arg;
	for (int i = 0; i < BATCH; i++)
		event_base_once(d->base, -1, EV_TIMEOUT, count_call, &d->calls, NULL);
	event_base_dispatch(d->base);
	return BATCH;
}

static void
once(const struct bench_workload *workload)
{
	struct dispatch d = { .base = new_base(workload) };
	long operations = bench_measure(once_batch, &d);
	bench_check(d.calls == operations);
}

static struct event_base *receiver;
static struct event *mailboxes[HANDOFF_SIZE];

static void
receive(evutil_socket_t fd, short what, void *arg)
{
	handoff_received();
}

static void
run_receiver(void)
{
	event_base_loop(receiver, EVLOOP_NO_EXIT_ON_EMPTY);
}

static void
activate_mailbox(int index)
{
	event_active(mailboxes[index], EV_READ, 1);
}

static void
cross_thread(const struct bench_workload *workload)
{
	receiver = new_base(workload);
	for (int i = 0; i < HANDOFF_SIZE; i++)
		mailboxes[i] = bench_new_event(receiver, -1, 0, receive, NULL);
	handoff_measure(workload, run_receiver, activate_mailbox);
}

static long
base_batch(void *unused)
{
	enum { BASES = 10 };
	for (int i = 0; i < BASES; i++)
		event_base_free(bench_new_base(NULL));
	return BASES;
}

static void
base_new_free(const struct bench_workload *workload)
{
	bench_measure(base_batch, NULL);
}

static void
base_memory(const struct bench_workload *workload)
{
	enum { MOST_FDS_PER_BASE = 5 };
	bench_need_fds(MOST_FDS_PER_BASE * workload->size);
	bench_new_base(NULL);
	bench_memory_begin();
	for (long i = 0; i < workload->size; i++)
		bench_new_base(NULL);
	bench_memory_end(workload->size);
}

BENCH_WORKLOADS({ "core/chain", chain, 1, IDLE_FD },
                { "core/chain-locked", chain, 1, IDLE_FD | LOCKED },
                { "core/turn", turn, 1, IDLE_FD },
                { "core/turn-locked", turn, 1, IDLE_FD | LOCKED },
                { "core/turn-255", turn, 255, IDLE_FD },
                { "core/turn-255-locked", turn, 255, IDLE_FD | LOCKED },
                { "core/turn-no-fd", turn, 1 }, { "core/new-free", new_free, 1 },
                { "core/cross-thread", cross_thread, 1, IDLE_FD | LOCKED },
                { "core/cross-thread-other-cpu", cross_thread, 1, IDLE_FD | LOCKED | OTHER_CPU },
                { "core/once", once, 1 }, { "core/base-new-free", base_new_free },
                { "core/base-memory", base_memory, 1000 })
