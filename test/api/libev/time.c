#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "scene.h"

#ifdef EVENT__HAVE_SYS_TIMERFD_H
#include <sys/timerfd.h>
#endif

TEST_FIXTURE(scene_set_up_with_fake_time, scene_tear_down)

static ev_timer timers[3];
static ev_periodic periodic;

static ev_timer *
start_timer(int index, double after, double repeat)
{
	static const char *const names[] = { "0", "1", "2" };
	NAMED(&timers[index], names[index]);
	ev_timer_set(&timers[index], after, repeat);
	ev_timer_start(the_loop, &timers[index]);
	return &timers[index];
}

static void
start_periodic(double offset, double interval, ev_tstamp (*scheduler)(ev_periodic *, ev_tstamp))
{
	NAMED_WITH_EVENTS(&periodic, "periodic");
	ev_periodic_set(&periodic, offset, interval, scheduler);
	ev_periodic_start(the_loop, &periodic);
}

TEST(timers_that_are_due_together_run_earliest_first)
{
	start_timer(0, 2, 0);
	start_timer(1, 3, 0);
	start_timer(2, 1, 0);
	let_pass(5);
	ck_assert_int_eq(ev_run(the_loop, EVRUN_NOWAIT), 0);
	ASSERT_STORY("2 0 1");
}
END_TEST

TEST(a_repeating_timer_does_not_drift)
{
	start_timer(0, 1, 2);
	for (int i = 0; i < 10; i++) {
		ck_assert_str_eq(next_story(), "0");
		ASSERT_NEAR(elapsed(), 1 + 2 * i);
		let_pass(0.7);
	}
}
END_TEST

/* It breaks the rules, but programs get away with it. */
TEST(setting_a_running_timer_does_not_make_it_due)
{
	ev_timer *timer = start_timer(0, 1, 0);
	ev_timer_set(timer, 1, 0);
	ev_timer_start(the_loop, timer);
	ck_assert_str_eq(next_story(), "0");
	ASSERT_NEAR(elapsed(), 1);
}
END_TEST

TEST(a_stopped_timer_keeps_its_time_left)
{
	ev_timer *timer = start_timer(0, 5, 0);
	let_pass(2);
	ASSERT_NEAR(ev_timer_remaining(the_loop, timer), 5);
	ev_now_update(the_loop);
	ev_timer_stop(the_loop, timer);
	ASSERT_NEAR(ev_timer_remaining(the_loop, timer), 3);
	ev_timer_start(the_loop, timer);
	ev_run(the_loop, 0);
	ASSERT_NEAR(elapsed(), 5);
}
END_TEST

TEST_EACH(again_moves_a_deadline_and_one_turn_sleeps_until_then, 2)
{
	ev_timer *timer = start_timer(0, 20, 0);
	timer->repeat = _i ? 30 : 10;
	ev_timer_again(the_loop, timer);
	ev_run(the_loop, EVRUN_ONCE);
	ASSERT_STORY("0");
	ASSERT_NEAR(elapsed(), timer->repeat);
	timer->repeat = 0;
	ev_timer_again(the_loop, timer);
	ck_assert(!ev_is_active(timer));
}
END_TEST

TEST(extreme_delays_mean_never_and_at_once)
{
	start_timer(0, INFINITY, 0);
	start_timer(1, -1e300, 0);
	start_timer(2, 1, 0);
	ck_assert_str_eq(next_story(), "1");
	ck_assert_str_eq(next_story(), "2");
	ck_assert(ev_is_active(&timers[0]));
}
END_TEST

static void
start_with_negative_repeat(void)
{
	start_timer(0, 1, -1);
}

TEST(a_negative_repeat_aborts)
{
	ck_assert(aborts(start_with_negative_repeat));
}
END_TEST

TEST(suspended_time_does_not_count)
{
	ev_timer *timer = start_timer(0, 5, 0);
	start_periodic(ev_now(the_loop), 30, NULL);
	ev_suspend(the_loop);
	let_pass(100);
	ev_resume(the_loop);
	turn();
	ASSERT_STORY("");
	ASSERT_NEAR(ev_timer_remaining(the_loop, timer), 5);
	ASSERT_NEAR(ev_periodic_at(&periodic) - ev_now(the_loop), 20);
}
END_TEST

TEST(a_periodic_without_an_interval_runs_once_at_its_date)
{
	start_periodic(ev_now(the_loop) + 200, 0, NULL);
	ev_run(the_loop, 0);
	ASSERT_STORY("periodic:200");
	ASSERT_NEAR(elapsed(), 200);
}
END_TEST

TEST(a_periodic_keeps_to_its_phase)
{
	start_periodic(3, 10, NULL);
	for (int i = 0; i < 3; i++) {
		ck_assert_str_eq(next_story(), "periodic:200");
		ck_assert_int_eq((int64_t)ev_now(the_loop) % 10, 3);
	}
	periodic.offset = 7;
	ev_periodic_again(the_loop, &periodic);
	ASSERT_NEAR(ev_periodic_at(&periodic) - ev_now(the_loop), 4);
	ev_periodic_stop(the_loop, &periodic);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
}
END_TEST

static ev_tstamp
in_seven_seconds(ev_periodic *watcher, ev_tstamp now)
{
	return now + 7;
}

TEST(a_scheduler_gives_each_date)
{
	start_periodic(0, 1, in_seven_seconds);
	next_story();
	next_story();
	ASSERT_NEAR(elapsed(), 14);
}
END_TEST

TEST_EACH(setting_the_date_moves_periodics_and_not_timers, 2)
{
	ev_timer *timer = start_timer(0, 50, 0);
	start_periodic(ev_now(the_loop), 60, NULL);
	fake_time_step_wall_clock_us((_i ? 3610 : -3590) * INT64_C(1000000));
	let_pass(1);
	turn();
	ASSERT_STORY("");
	ASSERT_NEAR(ev_now(the_loop), ev_time());
	ASSERT_NEAR(ev_timer_remaining(the_loop, timer), 49);
	ASSERT_NEAR(ev_periodic_at(&periodic) - ev_now(the_loop), 49);
}
END_TEST

#ifdef EVENT__HAVE_SYS_TIMERFD_H
/* A test cannot set the real date, so it makes the loop's timerfd readable by other means. */
TEST_OURS(a_sleeping_loop_wakes_when_the_date_is_set)
{
	int alarm = dup(STDERR_FILENO);
	close(alarm);
	start_periodic(ev_now(the_loop) + 3600, 0, NULL);
	fake_time_step_wall_clock_us(INT64_C(7200000000));
	ck_assert_int_eq(
		timerfd_settime(alarm, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL), 0);
	ck_assert_int_eq(poll(&(struct pollfd){ alarm, POLLIN, 0 }, 1, -1), 1);
	ck_assert_str_eq(next_story(), "periodic:200");
	ASSERT_NEAR(elapsed(), 0);

	start_timer(0, 1, 0);
	ev_run(the_loop, EVRUN_ONCE);
	ASSERT_STORY("0");
}
END_TEST
#else
LINUX_ONLY(setting_the_date, "timerfd")
#endif

static void
note_once(int events, void *name)
{
	note("%s:%x", (const char *)name, (unsigned)events);
}

TEST(once_reports_the_descriptor_or_the_timeout_or_both)
{
	int fds[2];
	socket_pair(fds);
	ev_once(the_loop, fds[0], EV_WRITE, 1, note_once, "ready");
	ev_once(the_loop, fds[0], EV_READ, 2, note_once, "late");
	ev_run(the_loop, 0);
	ev_once(the_loop, fds[0], EV_WRITE, 0, note_once, "both");
	let_pass(1);
	ev_run(the_loop, 0);
	ASSERT_STORY("ready:2 late:100 both:102");
}
END_TEST
