/* Calls from other threads while a loop sleeps or runs a callback. */
#include <event2/event-config.h>

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include <event2/thread.h>

#include "actors.h"

#ifndef EVENT__DISABLE_THREAD_SUPPORT

#define LONG_TIME MS(600000)

static pthread_t looper;
static int loop_flags, loop_outcome;
static sem_t polling, entered, released;
static atomic_bool callback_finished;

static void
set_up(void)
{
	OK(evthread_use_pthreads());
	base_set_up();
	sem_init(&polling, 0, 0);
	sem_init(&entered, 0, 0);
	sem_init(&released, 0, 0);
}

TEST_FIXTURE(set_up, base_tear_down)

static void
await(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0)
		continue;
}

static void
announce_poll(void)
{
	sem_post(&polling);
}

static void *
loop(void *unused)
{
	loop_outcome = event_base_loop(base, loop_flags);
	return NULL;
}

static void
start_loop(int flags)
{
	loop_flags = flags;
	OK(pthread_create(&looper, NULL, loop, NULL));
}

/* Returns when the loop has settled on its wait and let go of the base. */
static void
start_sleeping_loop(int flags)
{
	before_each_poll = announce_poll;
	start_loop(flags);
	await(&polling);
}

static void
assert_loop_ends(int outcome, const char *told)
{
	OK(pthread_join(looper, NULL));
	STORY_IS(told);
	ck_assert_int_eq(loop_outcome, outcome);
}

static void
add_io(struct event *unused)
{
	added("a", readable_socket(NULL), EV_READ, NULL);
}

static void
add_file(struct event *unused)
{
	/* Neither Windows nor the reference's epoll takes files. */
	added("a", ON_WINDOWS || on_reference() ? quiet_socket(NULL) : fileno(tmpfile()), EV_WRITE,
	      NULL);
}

static void
add_timer(struct event *unused)
{
	timer("a", MS(1));
}

static void
add_common_timer(struct event *unused)
{
	timer("a", event_base_init_common_timeout(base, MS(1)));
}

static void
hurry_timer(struct event *sleeper)
{
	OK(event_add(sleeper, MS(1)));
}

static void
add_once(struct event *unused)
{
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "a", NULL));
}

static void
add_and_raise_signal(struct event *unused)
{
	added("a", SIGUSR1, EV_SIGNAL, NULL);
	raise(SIGUSR1);
}

static void
finalize(struct event *sleeper)
{
	OK(event_finalize(0, sleeper, tell_finalized));
}

static const struct {
	deed *action;
	const char *story;
} wakers[] = {
	{ add_io, "a" },           { add_file, "a" },    { add_timer, "a" },
	{ add_common_timer, "a" }, { hurry_timer, "a" }, { add_once, "a" },
	{ activate_self, "a" },    { finalize, "~a" },   { add_and_raise_signal, "a" },
	{ break_loop, "" },        { exit_loop, "" },
};

TEST_EACH(sleeping_loop_is_woken, 2 * COUNT(wakers))
{
	if (_i % 2)
		use_flags(EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST | EVENT_BASE_FLAG_PRECISE_TIMER);
	struct event *sleeper = timer("a", LONG_TIME);
	start_sleeping_loop(EVLOOP_ONCE);
	wakers[_i / 2].action(sleeper);
	assert_loop_ends(0, wakers[_i / 2].story);
}
END_TEST

LINUX_ONLY(signalfd_among_threads, "signalfd")
#ifdef EVENT__HAVE_SYS_SIGNALFD_H
TEST_OURS(first_signalfd_event_reaches_a_sleeping_loop)
{
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, SIGUSR1);
	OK(pthread_sigmask(SIG_BLOCK, &only, NULL));
	start_sleeping_loop(EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY);
	added("a", SIGUSR1, EV_SIGNAL, NULL);
	OK(kill(getpid(), SIGUSR1));
	assert_loop_ends(0, "a");
}
END_TEST
#endif

static void
start_timer(struct event *self)
{
	timer("timer", MS(5));
}

TEST(loop_does_not_wake_itself)
{
	fake_time_start();
	show_polls();
	always(added("io", readable_socket(NULL), EV_READ, NULL), start_timer);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| io");
	LOOP_GIVES(EVLOOP_ONCE, 0, "| timer");
}
END_TEST

TEST(continue_wakes_the_loop_without_ending_once)
{
	struct event *sleeper = timer("a", LONG_TIME);
	start_sleeping_loop(EVLOOP_ONCE);
	continue_loop(NULL);
	await(&polling);
	activate_self(sleeper);
	assert_loop_ends(0, "a");
}
END_TEST

TEST(no_exit_on_empty_sleeps_on_an_empty_base)
{
	start_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
	always(other = actor("a", -1, 0), break_loop);
	activate_self(other);
	assert_loop_ends(0, "a");
}
END_TEST

TEST_EACH(deleting_the_last_io_or_signal_event_ends_the_loop, 2)
{
	struct event *ev = _i ? added("a", SIGUSR1, EV_SIGNAL, NULL)
	                      : added("a", quiet_socket(NULL), EV_READ, NULL);
	start_sleeping_loop(0);
	OK(event_del(ev));
	assert_loop_ends(1, "");
}
END_TEST

TEST_OURS_EACH(removing_the_last_timer_ends_the_loop, 4)
{
	struct event *ev =
		timer("a", _i / 2 ? event_base_init_common_timeout(base, LONG_TIME) : LONG_TIME);
	start_sleeping_loop(0);
	OK(_i % 2 ? event_del(ev) : event_remove_timer(ev));
	assert_loop_ends(1, "");
}
END_TEST

TEST(socket_deleted_and_closed_under_a_sleeping_loop_reaches_its_peer)
{
	int peer, fd = quiet_socket(&peer);
	struct event *ev = added("a", fd, EV_READ | EV_PERSIST, NULL);
	added("peer", peer, EV_READ, NULL);
	start_sleeping_loop(0);
	OK(event_del(ev));
	/* select fails on a closed number, even one deleted while it was on its way in. */
	ON_WINDOWS ? close(fd) : dup2(STDERR_FILENO, fd);
	assert_loop_ends(1, "peer");
}
END_TEST

static void
ignore(int number)
{
}

TEST(interrupted_poll_is_no_error)
{
	signal(SIGUSR2, ignore);
	struct event *sleeper = timer("a", LONG_TIME);
	start_sleeping_loop(0);
	while (sem_trywait(&polling) != 0) {
		OK(pthread_kill(looper, SIGUSR2));
		usleep(1000);
	}
	activate_self(sleeper);
	assert_loop_ends(1, "a");
	LOG_IS_EMPTY();
}
END_TEST

static void
hold_until_released(struct event *self)
{
	sem_post(&entered);
	await(&released);
}

static void
linger(struct event *self)
{
	sem_post(&entered);
	usleep(20000);
	callback_finished = true;
}

static struct event *
start_callback(short what, deed *action)
{
	struct event *ev = at_first(actor("a", what & EV_SIGNAL ? SIGUSR1 : -1, what), action);
	activate_self(ev);
	start_loop(0);
	await(&entered);
	return ev;
}

TEST_EACH(del_waits_for_the_running_callback, 3)
{
	struct event *ev = start_callback(_i == 2 ? EV_FINALIZE : 0, linger);
	OK(_i == 0 ? event_del(ev) : event_del_block(ev));
	ck_assert(callback_finished);
	assert_loop_ends(1, "a");
}
END_TEST

TEST(del_waits_on_a_pthread_condition_when_locks_are_checked)
{
	base_tear_down();
	evthread_enable_lock_debugging();
	base_set_up();
	OK(event_del(start_callback(0, linger)));
	ck_assert(callback_finished);
	assert_loop_ends(1, "a");
}
END_TEST

TEST_EACH(del_does_not_wait_with_noblock_or_ev_finalize, 2)
{
	struct event *ev = start_callback(_i ? EV_FINALIZE : 0, hold_until_released);
	OK(_i ? event_del(ev) : event_del_noblock(ev));
	sem_post(&released);
	assert_loop_ends(1, "a");
}
END_TEST

TEST(active_waits_for_a_signal_events_callback)
{
	added("keeps the loop", quiet_socket(NULL), EV_READ, NULL);
	struct event *ev = start_callback(EV_SIGNAL, linger);
	event_active(ev, EV_SIGNAL, 1);
	ck_assert(callback_finished);
	exit_loop(NULL);
	assert_loop_ends(0, "a a");
}
END_TEST

TEST(base_is_unlocked_during_a_callback_and_finalizing_does_not_wait)
{
	struct event *ev = start_callback(0, hold_until_released);
	ck_assert_ptr_null(event_base_get_running_event(base));
	OK(event_del(timer("b", MS(0))));
	OK(event_add(ev, MS(0)));
	finalize(ev);
	REFUSED(event_base_loop(base, EVLOOP_NONBLOCK));
	sem_post(&released);
	assert_loop_ends(1, "a ~a");
}
END_TEST

TEST(activation_from_another_thread_preempts)
{
	OK(event_base_priority_init(base, 2));
	always(active_at("a", 1), hold_until_released);
	active_at("b", 1);
	start_loop(0);
	await(&entered);
	active_at("urgent", 0);
	sem_post(&released);
	assert_loop_ends(1, "a urgent b");
}
END_TEST

TEST(loop_may_move_between_threads)
{
	active_at("a", 0);
	start_loop(0);
	assert_loop_ends(1, "a");
	always(active_at("b", 0), delete_self);
	LOOP_GIVES(0, 1, "b");
}
END_TEST

TEST_OURS(reinit_leaves_a_sleeping_loop_as_it_is)
{
	int peer;
	added("a", quiet_socket(&peer), EV_READ, NULL);
	start_sleeping_loop(0);
	OK(event_reinit(base));
	send_text(peer, "x");
	assert_loop_ends(1, "a");
}
END_TEST

static void
reinit_and_wake(void)
{
	OK(event_reinit(base));
	start_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
	break_loop(NULL);
	assert_loop_ends(0, "");
}

TEST(child_can_wake_its_loop_after_reinit)
{
	SKIP_ON_WINDOWS("fork");
	assert_exits_with(0, reinit_and_wake);
}
END_TEST

static void
reuse_descriptors_and_delete(void)
{
	int peer, fd = quiet_socket(&peer);
	for (int number = 3; number < fd; number++)
		dup2(fd, number);
	event_del(other);
	_exit(read(peer, &(char){ 0 }, 1) > 0);
}

TEST_OURS(child_does_not_wake_a_loop_that_sleeps_in_its_parent)
{
	SKIP_ON_WINDOWS("fork");
	other = timer("a", LONG_TIME);
	start_sleeping_loop(0);
	assert_exits_with(0, reuse_descriptors_and_delete);
	activate_self(other);
	assert_loop_ends(1, "a");
}
END_TEST

static atomic_bool enough;
static pid_t child;

static void
post_ran(evutil_socket_t fd, short what, void *unused)
{
	sem_post(&entered);
}

static void *
keep_waking(void *ev)
{
	while (!enough) {
		event_active(ev, EV_READ, 1);
		await(&entered);
	}
	return NULL;
}

/* Here the base is locked, so the child does not inherit it half changed. */
static int
fork_in_foreach(const struct event_base *its_base, const struct event *ev, void *unused)
{
	child = fork();
	return 1;
}

TEST_OURS(child_can_free_a_base_that_another_thread_was_waking)
{
	SKIP_ON_WINDOWS("fork");
	pthread_t waker;
	static struct event *ev; /* The children end with it in use. */
	ev = evuser_new(base, post_ran, NULL);
	struct event *sleeper = timer("a", LONG_TIME);
	start_loop(0);
	OK(pthread_create(&waker, NULL, keep_waking, ev));
	for (int i = 0, status; i < 40; i++) {
		event_base_foreach_event(base, fork_in_foreach, NULL);
		if (child == 0) {
			signal(SIGALRM, SIG_DFL);
			alarm(20);
			int result = event_reinit(base);
			base_tear_down();
			_exit(result);
		}
		ck_assert_int_eq(waitpid(child, &status, 0), child);
		OK(status);
	}
	enough = true;
	OK(pthread_join(waker, NULL));
	activate_self(sleeper);
	assert_loop_ends(1, "a");
	event_free(ev);
}
END_TEST

enum { ONCE_CALLS = 600 };

static int once_numbers[ONCE_CALLS], once_calls;

static void
check_once_call(evutil_socket_t fd, short what, void *number)
{
	ck_assert(fd == -1 && what == EV_TIMEOUT && number == &once_numbers[once_calls]);
	ck_assert_int_eq(event_get_priority(event_base_get_running_event(base)),
	                 event_base_get_npriorities(base) / 2);
	once_calls++;
}

static void *
hand_over_calls(void *unused)
{
	for (int i = 0; i < ONCE_CALLS; i++)
		OK(event_base_once(base, -1, EV_TIMEOUT, check_once_call, &once_numbers[i], NULL));
	return NULL;
}

TEST(calls_from_another_thread_owe_nothing_to_earlier_once_events)
{
	OK(event_base_once(base, readable_socket(NULL), EV_READ, tell, "io", LONG_TIME));
	LOOP_GIVES(0, 1, "io");
	for (int priorities = 1; priorities <= 5; priorities += 2) {
		pthread_t thread;
		OK(event_base_priority_init(base, priorities));
		once_calls = 0;
		OK(pthread_create(&thread, NULL, hand_over_calls, NULL));
		OK(pthread_join(thread, NULL));
		LOOP_GIVES(0, 1, "");
		ck_assert_int_eq(once_calls, ONCE_CALLS);
	}
}
END_TEST

TEST_OURS(failed_once_leaves_the_base_unlocked)
{
	REFUSED(event_base_once(base, INT32_MAX, EV_READ, tell, "a", NULL));
	start_loop(0);
	assert_loop_ends(1, "");
}
END_TEST

struct job {
	pthread_t thread;
	int fd;
	atomic_bool allowed, inside;
	sem_t ran;
};

static atomic_int violations;

static void
run_job(evutil_socket_t fd, short what, void *arg)
{
	struct job *job = arg;
	job->inside = true;
	violations += !job->allowed;
	sem_post(&job->ran);
	sched_yield();
	job->inside = false;
}

static void *
churn(void *arg)
{
	enum { SOCKET, TIMER, BY_HAND };
	struct job *job = arg;
	int64_t end = clock_ms() + 300;
	for (int i = 0; i < 24 || (i < 1500 && clock_ms() < end); i++) {
		int kind = i % 3;
		struct event *ev = event_new(
			base, kind == SOCKET ? job->fd : -1,
			(kind == SOCKET ? EV_WRITE : 0) | (i % 5 ? EV_PERSIST : 0), run_job, job);
		job->allowed = true;
		violations += event_add(ev, kind == TIMER ? US(50) : NULL) != 0;
		if (kind == BY_HAND)
			event_active(ev, EV_READ, 0);
		if (i % 4 == 0)
			await(&job->ran);
		event_free(ev);
		job->allowed = false;
		violations += job->inside;
		while (sem_trywait(&job->ran) == 0)
			continue;
	}
	return NULL;
}

TEST(no_wakeup_is_lost_and_no_callback_outlives_its_event_in_a_storm)
{
	static struct job jobs[4];
	start_loop(EVLOOP_NO_EXIT_ON_EMPTY);
	for (int i = 0; i < COUNT(jobs); i++) {
		jobs[i].fd = quiet_socket(NULL);
		sem_init(&jobs[i].ran, 0, 0);
		OK(pthread_create(&jobs[i].thread, NULL, churn, &jobs[i]));
	}
	for (int i = 0; i < COUNT(jobs); i++)
		OK(pthread_join(jobs[i].thread, NULL));
	exit_loop(NULL);
	assert_loop_ends(0, "");
	ck_assert_int_eq(violations, 0);
	LOG_IS_EMPTY();
}
END_TEST

#endif

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
static void *
activate_while_cancelled(void *ev)
{
	pthread_cancel(pthread_self());
	event_active(ev, EV_READ, 1);
	return ev;
}

static void
activate_from_a_cancelled_thread(void)
{
	pthread_t thread;
	void *result;
	before_each_poll = NULL;
	struct event *ev = actor("a", -1, 0);
	OK(pthread_create(&thread, NULL, activate_while_cancelled, ev));
	OK(pthread_join(thread, &result));
	ck_assert_ptr_eq(result, ev);
}

TEST_OURS(waking_the_loop_is_no_cancellation_point)
{
	fake_time_start();
	before_each_poll = activate_from_a_cancelled_thread;
	added("idle", quiet_socket(NULL), EV_READ, NULL);
	OK(event_base_loop(base, EVLOOP_ONCE));
	ck_assert_ptr_nonnull(strchr(story(), 'a'));
}
END_TEST
#endif
