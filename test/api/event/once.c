/* event_base_once. */
#include <signal.h>

#include "actors.h"

static void
set_up(void)
{
	base_set_up_with_fake_time();
	show_results();
	show_times();
}

TEST_FIXTURE(set_up, base_tear_down)

TEST(once_event_runs_one_time_for_io_or_its_timeout)
{
	OK(event_base_once(base, readable_socket(NULL), EV_READ, tell, "io", MS(50)));
	OK(event_base_once(base, quiet_socket(NULL), EV_READ, tell, "idle", MS(20)));
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "timer", MS(10)));
	LOOP_GIVES(0, 1, "io:R@0 timer:T@10 idle:T@20");
}
END_TEST

TEST(immediate_once_events_are_active_at_once_in_call_order)
{
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "a", MS(0)));
	active_at("b", 0);
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "c", NULL));
	ck_assert_int_eq(count_of(EVENT_BASE_COUNT_ACTIVE), 3);
	LOOP_GIVES(0, 1, "a:T@0 b:R@0 c:T@0");
}
END_TEST

static void
tell_descriptor(evutil_socket_t fd, short what, void *unused)
{
	note("%d", fd);
}

TEST(once_timer_is_told_no_descriptor)
{
	OK(event_base_once(base, 7, EV_TIMEOUT, tell_descriptor, NULL, NULL));
	OK(event_base_once(base, 7, EV_TIMEOUT, tell_descriptor, NULL, MS(1)));
	LOOP_GIVES(0, 1, "-1 -1");
}
END_TEST

TEST(edge_flag_is_dropped)
{
	OK(event_base_once(base, readable_socket(NULL), EV_READ | EV_ET, tell, "a", NULL));
	LOOP_GIVES(0, 1, "a:R@0");
}
END_TEST

TEST(signals_persistence_and_empty_masks_are_refused)
{
	REFUSED(event_base_once(base, SIGUSR1, EV_SIGNAL, tell, "a", NULL));
	REFUSED(event_base_once(base, -1, EV_TIMEOUT | EV_PERSIST, tell, "b", MS(1)));
	REFUSED(event_base_once(base, -1, 0, tell, "c", MS(1)));
	REFUSED(event_base_once(base, -1, EV_ET, tell, "d", MS(1)));
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST(once_event_takes_the_default_priority_of_the_moment)
{
	OK(event_base_priority_init(base, 5));
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "once", MS(1)));
	OK(event_base_priority_init(base, 9));
	active_at("three", 3);
	active_at("one", 1);
	fake_time_advance_us(1000);
	LOOP_GIVES(0, 1, "one:R@1 once:T@1 three:R@1");
}
END_TEST
