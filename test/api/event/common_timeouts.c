#include "actors.h"

static void
set_up(void)
{
	base_set_up_with_fake_time();
	show_times();
}

TEST_FIXTURE(set_up, base_tear_down)

static const struct timeval *
common(const struct timeval *duration)
{
	return event_base_init_common_timeout(base, duration);
}

TEST(value_carries_a_tag_and_an_index)
{
	const struct timeval *first = common(US(2000007)), *second = common(US(9));
	ck_assert_int_eq(first->tv_sec, 2);
	ck_assert_int_eq(first->tv_usec, 0x50000000 | 7);
	ck_assert_int_eq(second->tv_usec, 0x50000000 | 1 << 20 | 9);
}
END_TEST

TEST(same_duration_gives_the_same_pointer)
{
	const struct timeval *first = common(MS(2500));
	struct timeval copy = *first;
	ck_assert_ptr_eq(common(MS(2500)), first);
	ck_assert_ptr_eq(common(&copy), first);
	ck_assert_ptr_eq(common(&(struct timeval){ 1, 1500000 }), first);
}
END_TEST

TEST(base_takes_256_durations_and_their_pointers_last)
{
	const struct timeval *first = common(MS(1)), *last = NULL;
	for (int ms = 2; ms <= 256; ms++)
		ck_assert_ptr_nonnull(last = common(MS(ms)));
	ck_assert_ptr_null(common(MS(257)));
	LOG_HAS("warn: event_base_init_common_timeout");
	ck_assert_ptr_eq(common(MS(1)), first);
	timer("last", last);
	timer("first", first);
	LOOP_GIVES(0, 1, "first@1 last@256");
}
END_TEST

TEST(events_that_share_one_fire_in_the_order_added)
{
	struct timeval copy = *common(MS(10));
	struct event *a = timer("a", &copy);
	timer("b", &copy);
	struct event *c = timer("c", &copy);
	timer("d", &copy);
	OK(event_add(a, &copy));
	OK(event_del(c));
	fake_time_advance_us(3000);
	timer("e", &copy);
	LOOP_GIVES(0, 1, "b@10 d@10 a@10 e@13");
}
END_TEST

TEST(deleting_the_first_does_not_hurry_or_lose_the_next)
{
	struct event *a = timer("a", common(MS(10)));
	fake_time_advance_us(4000);
	timer("b", common(MS(10)));
	OK(event_del(a));
	LOOP_GIVES(EVLOOP_ONCE, 0, "b@14");
}
END_TEST

TEST(events_move_between_common_and_plain_timeouts)
{
	OK(event_add(timer("to-plain", common(MS(10))), MS(30)));
	OK(event_add(timer("to-common", MS(5)), common(MS(20))));
	OK(event_add(timer("to-other", common(MS(20))), common(MS(10))));
	OK(event_remove_timer(timer("removed", common(MS(10)))));
	LOOP_GIVES(0, 1, "to-other@10 to-common@20 to-plain@30");
}
END_TEST

TEST(persistent_event_repeats_without_drift_or_burst)
{
	added("a", -1, EV_PERSIST, common(MS(1500)));
	fake_time_advance_us(1600000);
	LOOP_GIVES(EVLOOP_ONCE, 0, "a@1600");
	LOOP_GIVES(EVLOOP_ONCE, 0, "a@3000");
	fake_time_advance_us(7000000);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "a@10000");
	LOOP_GIVES(EVLOOP_ONCE, 0, "a@11500");
}
END_TEST

TEST(late_persistent_event_goes_ahead_of_one_added_since)
{
	added("repeat", -1, EV_PERSIST, common(MS(10)));
	fake_time_advance_us(14000);
	timer("new", common(MS(10)));
	run_for_ms(12);
	STORY_IS("repeat@14 repeat@20 new@24");
}
END_TEST

TEST(once_and_loopexit_take_one)
{
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "once", common(MS(10))));
	OK(event_base_loopexit(base, common(MS(20))));
	LOOP_GIVES(0, 0, "once@10");
	ck_assert_int_eq(fake_time_elapsed_us(), 20000);
}
END_TEST
