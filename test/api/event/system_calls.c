/* The loop when a system call fails, or an allocation amid the same work. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "actors.h"
#include "support/faults.h"
#include "support/memory.h"

static const char *const settings[] = {
	"EVENT_SHOW_METHOD",          "EVENT_PRECISE_TIMER", "EVENT_USE_SIGNALFD",
	"EVENT_EPOLL_USE_CHANGELIST", "EVENTAIL_CLASSIC_IO", "EVENTAIL_STATS",
};

enum { ONE_SHOT, PERSISTENT, WITH_TIMEOUT, ON_SIGNAL, EVENTS };

static struct event events[EVENTS];
static int results[EVENTS], peers[ON_SIGNAL], sockets[ON_SIGNAL];

static void
take(evutil_socket_t fd, short what, void *result)
{
	*(int *)result |= what;
	if (what & EV_READ)
		ck_assert_int_eq(read(fd, &(char){ 0 }, 1), 1);
}

static bool
add_events(void)
{
	const short kinds[] = { EV_READ, EV_READ | EV_PERSIST, EV_READ | EV_PERSIST,
		                EV_SIGNAL | EV_PERSIST };
	for (int i = 0; i < EVENTS; i++) {
		results[i] = 0;
		OK(event_assign(&events[i], base, i == ON_SIGNAL ? SIGUSR1 : sockets[i], kinds[i],
		                take, &results[i]));
		if (event_add(&events[i], i == WITH_TIMEOUT ? MS(3) : NULL) < 0)
			return false;
	}
	return true;
}

/* A loop may report the failure, and must then work when it is run again. */
static void
run_turns(int turns)
{
	int failures = 0;
	while (turns-- > 0) {
		fake_time_advance_us(1000);
		failures += event_base_loop(base, ONE_TURN) < 0;
	}
	ck_assert_int_le(failures, 1);
}

/* Has epoll report a file that is no longer watched, so that its set is rebuilt. */
static void
abandon_a_file(void)
{
	struct event ev;
	int peer, fd = readable_socket(&peer), copy = dup(fd);
	OK(event_assign(&ev, base, fd, EV_READ | EV_PERSIST, do_nothing, NULL));
	event_add(&ev, NULL);
	OK(event_del(&ev));
	close(fd);
	run_turns(4);
	close(copy);
	close(peer);
}

static void
raise_once(void)
{
	before_each_poll = NULL;
	raise(SIGUSR1);
}

static void
assert_all_fire(void)
{
	for (int i = 0; i < ON_SIGNAL; i++)
		send_text(peers[i], "x");
	run_turns(8);
	for (int i = 0; i < ON_SIGNAL; i++)
		ck_assert_int_eq(results[i], i == WITH_TIMEOUT ? EV_READ | EV_TIMEOUT : EV_READ);

	/* With no timer left, only the wake-up can end this wait. */
	OK(event_del(&events[WITH_TIMEOUT]));
	before_each_poll = raise_once;
	if (event_base_loop(base, EVLOOP_ONCE) < 0)
		OK(event_base_loop(base, EVLOOP_ONCE));
	ck_assert_int_eq(results[ON_SIGNAL], EV_SIGNAL);
}

static bool
work(void)
{
	if (!add_events())
		return false;
	run_turns(2);
	if (strstr(logged(), "cannot be watched")) /* How the changelist reports a failed add. */
		return false;
	abandon_a_file();
	bool finished = event_reinit(base) == 0;
	if (strstr(logged(), "cannot be watched"))
		return false;
	assert_all_fire();
	return finished;
}

static bool
scene(void)
{
	base = event_base_new();
	if (base == NULL)
		return false;
	bool finished = work();
	base_tear_down();

	if (!ON_WINDOWS) {
		sigset_t blocked;
		OK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
		ck_assert(!sigismember(&blocked, SIGUSR1));
	}
	ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
	return finished;
}

static void
prepare(int run)
{
	fake_time_start();
	capture_log();
	setenv(settings[run], "1", 1);
	for (int i = 0; i < ON_SIGNAL; i++)
		sockets[i] = quiet_socket(&peers[i]);
}

TEST_OURS_EACH(failed_system_call_is_reported_and_loses_no_event, COUNT(settings))
{
	prepare(_i);
	fail_each_system_call(scene);
}
END_TEST

TEST_OURS_EACH(poll_that_says_try_again_does_not_end_the_loop, 2)
{
	SKIP_ON_WINDOWS("poll");
	const int errors[] = { EAGAIN, ENOMEM }, outcomes[] = { 0, -1 };
	setenv("EVENT_NOEPOLL", "1", 1);
	setenv("EVENT_NOKQUEUE", "1", 1);
	unsetenv("EVENT_NOPOLL");
	base_set_up();
	ck_assert(method_is("poll"));
	added("io", readable_socket(NULL), EV_READ, NULL);

	refuse_system_call("poll", errors[_i]);
	LOOP_GIVES(ONE_TURN, outcomes[_i], "");
	ck_assert(system_call_was_failed());
	refuse_system_call(NULL, 0);
	LOOP_GIVES(ONE_TURN, 0, "io");
	base_tear_down();
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(refused_allocation_amid_rebuilds_loses_no_event, COUNT(settings))
{
	prepare(_i);
	refuse_each_allocation(scene);
}
END_TEST

TEST_OURS(debug_mode_reports_an_event_that_it_has_no_room_to_record)
{
	struct event ev;
	watch_memory();
	event_enable_debug_mode();
	refuse_allocation(1);
	int result = evtimer_assign(&ev, NULL, do_nothing, NULL);
	ck_assert_int_eq(result, allocation_was_refused() ? -1 : 0);
	refuse_allocation(0);
	libevent_global_shutdown();
	ck_assert_int_eq(live_blocks(), 0);
}
END_TEST
#endif
