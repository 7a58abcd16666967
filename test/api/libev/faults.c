/* One scene with every watcher that needs the kernel, under failing system calls and allocations.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"
#include "support/faults.h"

enum { EVERY_EVENT = EV_WRITE | EV_TIMER | EV_PERIODIC | EV_SIGNAL | EV_STAT | EV_ASYNC };

static unsigned flags;
static int seen, fds[2], file;
static char path[] = "/tmp/eventail-faults-XXXXXX";

static long
count_blocks(void)
{
	return blocks_in_use;
}

static void
try_again(const char *message)
{
}

static void
set_up(void)
{
	fake_time_start();
	socket_pair(fds);
	file = mkstemp(path);
	ck_assert_int_ge(file, 0);
	ev_set_allocator(counting_allocator);
	ev_set_syserr_cb(try_again);
}

static void
tear_down(void)
{
	unlink(path);
}

TEST_FIXTURE(set_up, tear_down)

static void
collect(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	seen |= events;
}

static void
collect_once(int events, void *unused)
{
	seen |= events;
}

/* It gives up only if there is no loop, or the kernel refuses the program's descriptor. */
static bool
hear_every_event(void)
{
	struct ev_loop *loop = ev_default_loop(flags);
	if (loop == NULL)
		return false;
	ev_periodic periodic;
	ev_signal signal;
	ev_stat stat;
	ev_async async;
	prepare_watcher(&periodic, NULL, collect);
	prepare_watcher(&signal, NULL, collect);
	prepare_watcher(&stat, NULL, collect);
	prepare_watcher(&async, NULL, collect);
	ev_periodic_set(&periodic, 0, 1, NULL);
	ev_signal_set(&signal, SIGUSR1);
	ev_stat_set(&stat, path, 0);
	ev_periodic_start(loop, &periodic);
	ev_signal_start(loop, &signal);
	ev_stat_start(loop, &stat);
	ev_async_start(loop, &async);
	ev_run(loop, EVRUN_NOWAIT);
	ev_loop_fork(loop);
	ev_run(loop, EVRUN_NOWAIT);

	seen = 0;
	ev_once(loop, fds[0], EV_WRITE, -1, collect_once, NULL);
	ev_once(loop, -1, 0, 0.5, collect_once, NULL);
	raise(SIGUSR1);
	send_text(file, "x");
	ev_async_send(loop, &async);
	for (int turns = 0; turns < 20 && (seen & EVERY_EVENT) != EVERY_EVENT; turns++)
		ev_run(loop, EVRUN_ONCE);
	ck_assert_int_eq(seen & EVERY_EVENT, EVERY_EVENT);

	ev_periodic_stop(loop, &periodic);
	ev_signal_stop(loop, &signal);
	ev_stat_stop(loop, &stat);
	ev_async_stop(loop, &async);
	ck_assert_int_eq(ev_run(loop, EVRUN_NOWAIT), 0);
	ev_loop_destroy(loop);
	return !(seen & EV_ERROR);
}

TEST_OURS_EACH(a_failed_system_call_loses_no_event, 2)
{
	flags = _i ? EVFLAG_NOENV | EVFLAG_SIGNALFD : 0;
	fail_each_system_call_counting(hear_every_event, count_blocks);
}
END_TEST

enum { SURVIVED, LEAKED, NOTHING_REFUSED };

static void
hear_with_one_refusal(void)
{
	hear_every_event();
	_exit(blocks_in_use != 0 ? LEAKED : allowance < 0 ? SURVIVED : NOTHING_REFUSED);
}

TEST_OURS(a_refused_allocation_is_survived_or_aborts)
{
	int status = 0, aborted = 0;
	for (allowance = 0; !WIFEXITED(status) || WEXITSTATUS(status) == SURVIVED; allowance++) {
		status = status_of_child(hear_with_one_refusal);
		ck_assert(WIFEXITED(status) || WTERMSIG(status) == SIGABRT);
		aborted += WIFSIGNALED(status);
	}
	ck_assert_int_eq(WEXITSTATUS(status), NOTHING_REFUSED);
	ck_assert_int_gt(aborted, 0);
}
END_TEST
