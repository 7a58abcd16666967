/* Signals, children, forks and threads. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

TEST_FIXTURE(scene_set_up, scene_tear_down)

static ev_signal usr1, usr2;
static ev_async async;

static void
remake_loop(unsigned flags)
{
	flags |= ev_backend(the_loop) | EVFLAG_NOENV;
	ev_loop_destroy(the_loop);
	the_loop = ev_default_loop(flags);
}

static void
watch_signal(ev_signal *watcher, int number)
{
	NAMED(watcher, number == SIGUSR1 ? "usr1" : "usr2");
	ev_signal_set(watcher, number);
	ev_signal_start(the_loop, watcher);
}

static bool
is_blocked(int number)
{
	sigset_t mask;
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, number);
}

TEST_EACH(deliveries_of_a_signal_merge, 2)
{
	remake_loop(_i ? EVFLAG_SIGNALFD : 0);
	watch_signal(&usr1, SIGUSR1);
#ifdef EVENT__HAVE_SYS_SIGNALFD_H
	ck_assert_int_eq(is_blocked(SIGUSR1), _i);
#endif
	raise(SIGUSR1);
	raise(SIGUSR1);
	turn();
	turn();
	ASSERT_STORY("usr1");

	ev_signal_stop(the_loop, &usr1);
	ck_assert(!is_blocked(SIGUSR1) && signal(SIGUSR1, SIG_DFL) == SIG_DFL);
}
END_TEST

static void
assert_a_start_keeps_the_mask(unsigned flags)
{
	remake_loop(flags);
	sigset_t mask;
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &mask, NULL);
	watch_signal(&usr1, SIGUSR1);
	ck_assert(is_blocked(SIGUSR1));
}

TEST(a_blocked_signal_stays_blocked)
{
	assert_a_start_keeps_the_mask(0);
}
END_TEST

TEST_OURS(a_blocked_signal_stays_blocked_on_request_too)
{
	assert_a_start_keeps_the_mask(EVFLAG_NOSIGMASK);
}
END_TEST

TEST_OURS(two_loops_both_get_a_signal)
{
	struct ev_loop *other = ev_loop_new(0);
	watch_signal(&usr1, SIGUSR1);
	NAMED(&usr2, "other");
	ev_signal_set(&usr2, SIGUSR1);
	ev_signal_start(other, &usr2);
	raise(SIGUSR1);
	turn();
	ev_run(other, EVRUN_NOWAIT);
	ASSERT_STORY("usr1 other");
	ev_loop_destroy(other);
}
END_TEST

TEST(the_last_stop_sets_the_default_action)
{
	signal(SIGUSR1, SIG_IGN);
	watch_signal(&usr1, SIGUSR1);
	ev_signal_stop(the_loop, &usr1);
	ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
}
END_TEST

TEST(a_signal_stays_caught_after_its_loop_until_its_watcher_stops)
{
	watch_signal(&usr1, SIGUSR1);
	ev_loop_destroy(the_loop);
	raise(SIGUSR1);
	ck_assert(signal(SIGCHLD, SIG_DFL) == SIG_DFL);

	ev_signal_stop(the_loop, &usr1);
	ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
	the_loop = ev_default_loop(0);
}
END_TEST

TEST(signals_can_be_fed)
{
	watch_signal(&usr1, SIGUSR1);
	watch_signal(&usr2, SIGUSR2);
	ev_feed_signal(SIGUSR2);
	ev_feed_signal(SIGUSR1);
	ck_assert_str_eq(next_story(), "usr1 usr2");
	ev_feed_signal_event(the_loop, SIGUSR2);
	ev_feed_signal_event(the_loop, 1000);
	ev_invoke_pending(the_loop);
	ASSERT_STORY("usr2");
}
END_TEST

static pid_t
spawn(int status, bool stop_first)
{
	pid_t pid = fork();
	if (pid == 0) {
		if (stop_first)
			raise(SIGSTOP);
		_exit(status);
	}
	return pid;
}

static void
watch_child(ev_child *watcher, const char *name, pid_t pid, int trace)
{
	NAMED(watcher, name);
	ev_child_set(watcher, pid, trace);
	ev_child_start(the_loop, watcher);
}

static void
sum_statuses(struct ev_loop *loop, ev_child *watcher, int events)
{
	static int sum, ended;
	sum += WEXITSTATUS(watcher->rstatus);
	if (++ended == 4) {
		note("%d", sum);
		ev_child_stop(loop, watcher);
	}
}

TEST(no_child_is_missed_when_several_end_together)
{
	for (int i = 0; i < 4; i++) {
		siginfo_t info;
		waitid(P_PID, spawn(1 << i, false), &info, WEXITED | WNOWAIT);
	}
	ev_child any;
	ev_child_init(&any, sum_statuses, 0, 0);
	ev_child_start(the_loop, &any);
	ev_run(the_loop, 0);
	ASSERT_STORY("15");
}
END_TEST

TEST(only_a_tracing_watcher_hears_of_a_stop)
{
	ev_child plain, tracing;
	pid_t pid = spawn(7, true);
	watch_child(&plain, "plain", pid, 0);
	watch_child(&tracing, "tracing", pid, 1);
	ck_assert_str_eq(next_story(), "tracing");
	ck_assert(WIFSTOPPED(tracing.rstatus));

	ev_child_stop(the_loop, &tracing);
	kill(pid, SIGCONT);
	ck_assert_str_eq(next_story(), "plain");
	ck_assert(plain.rpid == pid && WEXITSTATUS(plain.rstatus) == 7);
	ck_assert_int_eq(ev_priority(&plain), EV_MAXPRI);
}
END_TEST

enum { ANNOUNCED, CHECKED, UNANNOUNCED };
static int fork_style, fds[2];
static ev_io readable;

static void
go_on_in_the_child(void)
{
	raise(SIGUSR1);
	if (fork_style == ANNOUNCED)
		ev_loop_fork(the_loop);
	ev_io_stop(the_loop, &readable);
	turn();
	turn();
	_exit(strcmp(story(), fork_style == UNANNOUNCED ? "usr1" : "fork usr1") != 0);
}

static void
fork_and_go_on_in_both(int style)
{
	fork_style = style;
	remake_loop(style == CHECKED ? EVFLAG_FORKCHECK : 0);
	ev_fork forked;
	NAMED(&forked, "fork");
	ev_fork_start(the_loop, &forked);
	watch_signal(&usr1, SIGUSR1);
	socket_pair(fds);
	NAMED(&readable, "readable");
	ev_io_set(&readable, fds[0], EV_READ);
	ev_io_start(the_loop, &readable);
	turn();

	ck_assert_int_eq(status_of_child(go_on_in_the_child), 0);
	send_text(fds[1], "x");
	turn();
	ASSERT_STORY("readable");
	ev_fork_stop(the_loop, &forked);
}

TEST_EACH(a_forked_child_keeps_its_signals_and_leaves_the_parent_alone, 3)
{
	fork_and_go_on_in_both(_i);
}
END_TEST

static void
swap_the_file_around_a_signal_start(void)
{
	close(fds[0]);
	watch_signal(&usr1, SIGUSR1);
	dup2(fds[1], fds[0]);
	ev_loop_fork(the_loop);
	turn();
	_exit(!ev_is_active(&readable));
}

TEST(a_child_has_until_its_first_turn_to_arrange_its_descriptors)
{
	socket_pair(fds);
	NAMED(&readable, "readable");
	ev_io_set(&readable, fds[0], EV_READ);
	ev_io_start(the_loop, &readable);
	turn();
	ck_assert_int_eq(status_of_child(swap_the_file_around_a_signal_start), 0);
}
END_TEST

TEST(sends_merge_and_are_pending_until_noticed)
{
	NAMED_WITH_EVENTS(&async, "async");
	ev_async_start(the_loop, &async);
	ev_async_send(the_loop, &async);
	ev_async_send(the_loop, &async);
	ck_assert(ev_async_pending(&async));
	ev_run(the_loop, EVRUN_ONCE);
	turn();
	ASSERT_STORY("async:80000");
	ck_assert(!ev_async_pending(&async));
	ev_async_stop(the_loop, &async);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
}
END_TEST

TEST(a_send_that_was_served_does_not_cut_the_next_sleep_short)
{
	ev_timer timer;
	NAMED(&async, "async");
	ev_async_start(the_loop, &async);
	ev_async_send(the_loop, &async);
	turn();
	fake_time_start();
	NAMED(&timer, "timer");
	ev_now_update(the_loop);
	ev_timer_set(&timer, 1.0005, 0);
	ev_timer_start(the_loop, &timer);
	ev_run(the_loop, EVRUN_ONCE);
	ASSERT_STORY("async timer");
}
END_TEST

static volatile sig_atomic_t errno_after_sends;

static void
send_both(int number)
{
	int outside = errno;
	errno = EDOM;
	ev_async_send(the_loop, &async);
	ev_feed_signal(SIGUSR2);
	errno_after_sends = errno;
	errno = outside;
}

static void
interrupt(void)
{
	before_each_poll = NULL;
	raise(SIGUSR1);
}

TEST(a_signal_handler_may_send_as_the_loop_falls_asleep)
{
	NAMED(&async, "async");
	ev_async_start(the_loop, &async);
	watch_signal(&usr2, SIGUSR2);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = send_both }, NULL);
	before_each_poll = interrupt;
	ck_assert_str_eq(next_story(), "async usr2");
	ck_assert_int_eq(errno_after_sends, EDOM);
}
END_TEST

enum { ROUNDS = 200 };
static atomic_int answered;

static void
answer(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	if (++answered == ROUNDS)
		ev_break(loop, EVBREAK_ALL);
}

static void *
ask(void *by_signal)
{
	for (int round = 0; round < ROUNDS; round++) {
		if (by_signal)
			ev_feed_signal(SIGUSR1);
		else
			ev_async_send(the_loop, &async);
		while (answered == round)
			usleep(10);
	}
	return NULL;
}

TEST_EACH(no_wake_up_from_another_thread_is_lost, 2)
{
	prepare_watcher(&async, NULL, answer);
	ev_async_start(the_loop, &async);
	watch_signal(&usr1, SIGUSR1);
	ev_set_cb((ev_watcher *)&usr1, answer);

	pthread_t asker;
	pthread_create(&asker, NULL, ask, _i ? &usr1 : NULL);
	ev_run(the_loop, 0);
	pthread_join(asker, NULL);
	ck_assert_int_eq(answered, ROUNDS);
}
END_TEST

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void
release(struct ev_loop *loop)
{
	pthread_mutex_unlock(&mutex);
}

static void
acquire(struct ev_loop *loop)
{
	pthread_mutex_lock(&mutex);
}

static void *
start_a_watcher(void *unused)
{
	acquire(the_loop);
	ev_io_start(the_loop, &readable);
	ev_async_send(the_loop, &async);
	release(the_loop);
	return NULL;
}

TEST(another_thread_may_start_a_watcher_while_the_loop_is_released)
{
	socket_pair(fds);
	send_text(fds[1], "x");
	NAMED(&readable, "readable");
	ev_io_set(&readable, fds[0], EV_READ);
	prepare_watcher(&async, NULL, answer);
	ev_async_start(the_loop, &async);
	ev_set_loop_release_cb(the_loop, release, acquire);

	pthread_t starter;
	acquire(the_loop);
	pthread_create(&starter, NULL, start_a_watcher, NULL);
	ck_assert_str_eq(next_story(), "readable");
	release(the_loop);
	pthread_join(starter, NULL);
}
END_TEST
