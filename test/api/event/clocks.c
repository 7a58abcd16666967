/* The cached time, the wall clock and precise timers. */
#include <stdlib.h>
#include <time.h>

#include "actors.h"

TEST_FIXTURE(capture_log, base_tear_down)

static int64_t
wall_us(void)
{
	struct timeval now;
	OK(evutil_gettimeofday(&now, NULL));
	return microseconds(&now);
}

static int64_t
cached_age_ms(void)
{
	struct timeval cached;
	OK(event_base_gettimeofday_cached(base, &cached));
	return (wall_us() - microseconds(&cached)) / 1000;
}

static int64_t
monotonic_us(void)
{
	struct timeval now;
	OK(event_gettime_monotonic(base, &now));
	return microseconds(&now);
}

static void
dawdle_and_refresh(struct event *self)
{
	int64_t start = monotonic_us();
	take_10_ms(self);
	ck_assert_int_eq(monotonic_us() - start, 10000);
	note("%d", (int)cached_age_ms());
	OK(event_base_update_cache_time(base));
	note("%d", (int)cached_age_ms());
	take_10_ms(self);
}

TEST_EACH(time_is_frozen_during_callbacks_until_refreshed, 2)
{
	fake_time_start();
	use_flags(_i ? EVENT_BASE_FLAG_NO_CACHE_TIME : 0);
	always(active_at("a", 0), dawdle_and_refresh);
	always(active_at("b", 0), dawdle_and_refresh);
	LOOP_GIVES(0, 1, _i ? "a 0 0 b 0 0" : "a 10 0 b 20 0");
	ck_assert_int_eq(cached_age_ms(), 0);
}
END_TEST

TEST(nothing_is_cached_outside_the_loop)
{
	base_set_up_with_fake_time();
	show_times();
	OK(event_base_update_cache_time(base));
	fake_time_advance_us(10000);
	ck_assert_int_eq(cached_age_ms(), 0);
	timer("a", MS(5));
	LOOP_GIVES(0, 1, "a@15");
}
END_TEST

static void
dawdle_and_add_other(struct event *self)
{
	cached_age_ms();
	fake_time_advance_us(4000);
	OK(event_add(other, MS(15)));
}

TEST_EACH(timeout_added_in_a_short_callback_counts_from_the_cached_time, 2)
{
	fake_time_start();
	use_flags(_i ? EVENT_BASE_FLAG_NO_CACHE_TIME : 0);
	other = actor("timer", -1, 0);
	always(active_at("slow", 0), dawdle_and_add_other);
	LOOP_GIVES(EVLOOP_ONCE, 0, "slow");
	show_times();
	LOOP_GIVES(0, 1, _i ? "timer@19" : "timer@15");
}
END_TEST

static void
take_a_while(void)
{
	fake_time_advance_us(100000);
}

static void
add_other_for_5_ms(struct event *self)
{
	before_each_poll = NULL;
	OK(event_add(other, MS(5)));
}

TEST(cached_time_is_that_after_the_poll)
{
	base_set_up_with_fake_time();
	show_times();
	other = actor("timer", -1, 0);
	always(added("io", readable_socket(NULL), EV_READ, NULL), add_other_for_5_ms);
	before_each_poll = take_a_while;
	LOOP_GIVES(0, 1, "io@100 timer@105");
}
END_TEST

TEST(pending_gives_the_deadline_by_the_wall_clock)
{
	struct timeval due;
	base_set_up_with_fake_time();
	ck_assert(evtimer_pending(timer("plain", MS(1500)), &due));
	ck_assert_int_eq(microseconds(&due) - wall_us(), 1500000);
	ck_assert(evtimer_pending(timer("common", event_base_init_common_timeout(base, MS(2500))),
	                          &due));
	ck_assert_int_eq(microseconds(&due) - wall_us(), 2500000);
}
END_TEST

TEST_EACH(setting_the_date_moves_no_timer_and_soon_shows_in_wall_times, 2)
{
	struct timeval due;
	base_set_up_with_fake_time();
	show_times();
	timer("a", MS(10000));
	struct event *b = timer("b", MS(20000));
	ck_assert(evtimer_pending(b, &due));
	fake_time_step_wall_clock_us((_i ? 3600 : -3600) * INT64_C(1000000));
	LOOP_GIVES(EVLOOP_ONCE, 0, "a@10000");
	ck_assert(evtimer_pending(b, &due));
	ck_assert_int_eq(microseconds(&due) - wall_us(), 10000000);
}
END_TEST

static int64_t
precise_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static void
assert_timers_are_precise(void)
{
	for (int i = 0; i < 3; i++) {
		int64_t start = precise_us();
		ck_assert_int_ge(monotonic_us(), start);
		timer("a", US(300 + 600 * i));
		LOOP_GIVES(EVLOOP_ONCE, 0, "a");
		ck_assert_int_ge(precise_us() - start, 300 + 600 * i);
	}
}

TEST_EACH(precise_timer_is_never_early_by_the_precise_clock, 2)
{
	if (_i)
		setenv("EVENT_PRECISE_TIMER", "", 1);
	use_flags(_i ? 0 : EVENT_BASE_FLAG_PRECISE_TIMER);
	assert_timers_are_precise();
}
END_TEST

TEST_OURS(precise_timers_can_do_without_a_timerfd)
{
	use_flags(0);
	timer("a", US(300));
	LOOP_GIVES(0, 1, "a");
	int usual = open_descriptors();
	use_flags(EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_EPOLL_DISALLOW_TIMERFD);
	assert_timers_are_precise();
	ck_assert_int_eq(open_descriptors(), usual);
}
END_TEST

TEST(coarse_timer_is_never_early_by_the_bases_clock)
{
	base_set_up();
	int64_t start = monotonic_us();
	timer("a", US(5500));
	LOOP_GIVES(EVLOOP_ONCE, 0, "a");
	ck_assert_int_ge(monotonic_us() - start, 5500);
}
END_TEST
