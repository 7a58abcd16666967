/* The watcher types of libev's API that the core and io workloads leave out. */
#include <ev.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/bench.h"

enum { BATCH = 500, IDLE_FD = 1 };

static struct ev_loop *the_loop;
static long calls, size;
static int fds[2];
static union ev_any_watcher *watchers;

static void
count_call(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	calls++;
}

/* `arm`, if any, starts one watcher. Each operation of `batch` must lead to `calls_each` callbacks.
 */
static void
measure(const struct bench_workload *workload, void (*arm)(union ev_any_watcher *),
        long (*batch)(void *), long calls_each)
{
	static ev_io idle;
	the_loop = ev_loop_new(EVFLAG_AUTO);
	bench_check(the_loop != NULL && socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
	if (workload->variant == IDLE_FD) {
		ev_init((ev_watcher *)&idle, count_call);
		ev_io_set(&idle, fds[1], EV_READ);
		ev_io_start(the_loop, &idle);
	}
	size = workload->size;
	watchers = bench_alloc((size_t)size + 1, sizeof *watchers);
	for (long i = 0; arm != NULL && i < size; i++) {
		ev_init(&watchers[i].w, count_call);
		arm(&watchers[i]);
	}
	long operations = bench_measure(batch, NULL);
	bench_check(calls == operations * calls_each);
}

static void
run_until_called(void)
{
	for (long before = calls; calls == before;)
		ev_run(the_loop, EVRUN_ONCE);
}

static long
turn_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++)
		ev_run(the_loop, EVRUN_ONCE);
	return BATCH;
}

static void
arm_phase(union ev_any_watcher *any)
{
	if ((any - watchers) % 3 == 0)
		ev_idle_start(the_loop, &any->idle);
	else if ((any - watchers) % 3 == 1)
		ev_prepare_start(the_loop, &any->prepare);
	else
		ev_check_start(the_loop, &any->check);
}

static void
phases(const struct bench_workload *workload)
{
	measure(workload, arm_phase, turn_batch, workload->size);
}

static void
arm_distant(union ev_any_watcher *any)
{
	ev_periodic_set(&any->periodic, ev_now(the_loop) + 60 + bench_random(60000) * 1e-3, 3600,
	                NULL);
	any->periodic.offset -= 3600;
	ev_periodic_again(the_loop, &any->periodic);
}

static long
reschedule_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++)
		arm_distant(&watchers[bench_random((uint32_t)size)]);
	ev_run(the_loop, EVRUN_NOWAIT);
	return BATCH;
}

static void
periodic_again(const struct bench_workload *workload)
{
	measure(workload, arm_distant, reschedule_batch, 0);
}

static void
arm_frequent(union ev_any_watcher *any)
{
	ev_periodic_set(&any->periodic, bench_random(10000) * 1e-6, 0.01, NULL);
	ev_periodic_start(the_loop, &any->periodic);
}

static long
expiry_batch(void *unused)
{
	long before = calls;
	run_until_called();
	return calls - before;
}

static void
periodic_expire(const struct bench_workload *workload)
{
	measure(workload, arm_frequent, expiry_batch, 1);
}

static void
arm_signal(union ev_any_watcher *any)
{
	ev_signal_set(&any->signal, SIGUSR1);
	ev_signal_start(the_loop, &any->signal);
}

static long
signal_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++) {
		raise(SIGUSR1);
		run_until_called();
	}
	return BATCH;
}

static void
signals(const struct bench_workload *workload)
{
	measure(workload, arm_signal, signal_batch, 1);
}

static void
arm_async(union ev_any_watcher *any)
{
	ev_async_start(the_loop, &any->async);
}

static long
async_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++) {
		ev_async_send(the_loop, &watchers[bench_random((uint32_t)size)].async);
		run_until_called();
	}
	return BATCH;
}

static void
async(const struct bench_workload *workload)
{
	measure(workload, arm_async, async_batch, 1);
}

static char path[] = "/tmp/eventail-bench-XXXXXX";
static int file;

static void
arm_stat(union ev_any_watcher *any)
{
	ev_stat_set(&any->stat, path, 0);
	ev_stat_start(the_loop, &any->stat);
}

static long
stat_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++) {
		bench_check(write(file, "x", 1) == 1);
		run_until_called();
	}
	return BATCH;
}

static void
growing_file(const struct bench_workload *workload)
{
	file = mkstemp(path);
	bench_check(file >= 0);
	measure(workload, arm_stat, stat_batch, 1);
	unlink(path);
}

static void
count_once(int events, void *unused)
{
	calls++;
}

static long
once_timer_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++)
		ev_once(the_loop, -1, 0, bench_random(1000) * 1e-9, count_once, NULL);
	ev_run(the_loop, 0);
	return BATCH;
}

static void
once_timer(const struct bench_workload *workload)
{
	measure(workload, NULL, once_timer_batch, 1);
}

static long
once_io_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++) {
		ev_once(the_loop, fds[0], EV_WRITE, 60, count_once, NULL);
		run_until_called();
	}
	return BATCH;
}

static void
once_io(const struct bench_workload *workload)
{
	measure(workload, NULL, once_io_batch, 1);
}

static void
read_and_stop(struct ev_loop *loop, ev_io *io, int events)
{
	char byte;
	bench_check(read(io->fd, &byte, 1) == 1);
	ev_io_stop(loop, io);
	calls++;
}

/* Waits for one byte. */
static void
serve(const int ends[2])
{
	ev_io_start(the_loop, &watchers->io);
	bench_check(write(ends[1], "x", 1) == 1);
	run_until_called();
}

/* The loop takes `size` turns before each watcher is started again. */
static void
take_other_turns(void)
{
	for (long i = 0; i < size; i++)
		ev_run(the_loop, EVRUN_NOWAIT);
}

static long
connection_batch(void *unused)
{
	for (int i = 0; i < BATCH; i++) {
		int ends[2];
		bench_check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
		ev_io_init(&watchers->io, read_and_stop, ends[0], EV_READ);
		serve(ends);
		close(ends[0]);
		close(ends[1]);
		take_other_turns();
	}
	return BATCH;
}

static void
short_connections(const struct bench_workload *workload)
{
	measure(workload, NULL, connection_batch, 1);
}

static long
resume_batch(void *unused)
{
	static int ends[2];
	if (watchers->io.cb == NULL) {
		bench_check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
		ev_io_init(&watchers->io, read_and_stop, ends[0], EV_READ);
	}
	for (int i = 0; i < BATCH; i++) {
		serve(ends);
		take_other_turns();
	}
	return BATCH;
}

static void
pause_and_resume(const struct bench_workload *workload)
{
	measure(workload, NULL, resume_batch, 1);
}

BENCH_WORKLOADS({ "watchers/phases-3", phases, 3, IDLE_FD },
                { "watchers/phases-300", phases, 300, IDLE_FD },
                { "watchers/periodic-again-1k", periodic_again, 1000 },
                { "watchers/periodic-expire", periodic_expire, 10000 },
                { "watchers/signal-idle-fd", signals, 1, IDLE_FD },
                { "watchers/async-1", async, 1, IDLE_FD },
                { "watchers/async-1k", async, 1000, IDLE_FD }, { "watchers/stat", growing_file, 1 },
                { "watchers/once-timer", once_timer }, { "watchers/once-io", once_io },
                { "watchers/connection-same-turn", short_connections, 0, IDLE_FD },
                { "watchers/connection-later-turn", short_connections, 1, IDLE_FD },
                { "watchers/pause-resume", pause_and_resume, 1, IDLE_FD })
