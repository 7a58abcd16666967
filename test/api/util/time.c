#include <event2/util.h>

#include "support/fake_time.h"
#include "support/test.h"

#define TV(s, us) (&(struct timeval){ s, us })

static const struct tm sunday = {
	.tm_year = 94, .tm_mon = 10, .tm_mday = 6, .tm_hour = 8, .tm_min = 49, .tm_sec = 37
};

static int64_t
read_us(struct evutil_monotonic_timer *timer)
{
	struct timeval now;
	ck_assert_int_eq(evutil_gettime_monotonic(timer, &now), 0);
	return now.tv_sec * INT64_C(1000000) + now.tv_usec;
}

static struct evutil_monotonic_timer *
configured_timer(int flags)
{
	struct evutil_monotonic_timer *timer = evutil_monotonic_timer_new();
	ck_assert_int_eq(evutil_configure_monotonic_time(timer, flags), 0);
	return timer;
}

TEST(sums_and_differences_carry_even_in_place)
{
	struct timeval time = { 1, 600000 }, step = { 2, 400000 };
	evutil_timeradd(&time, &step, &time);
	ck_assert(time.tv_sec == 4 && time.tv_usec == 0);
	evutil_timeradd(&time, &step, &time);
	ck_assert(time.tv_sec == 6 && time.tv_usec == 400000);
	evutil_timersub(&time, &step, &time);
	ck_assert(time.tv_sec == 4 && time.tv_usec == 0);
	evutil_timersub(&step, TV(2, 400001), &step);
	ck_assert(step.tv_sec == -1 && step.tv_usec == 999999);
}

TEST(times_compare_by_seconds_then_microseconds)
{
	ck_assert(evutil_timercmp(TV(1, 9), TV(2, 0), <));
	ck_assert(evutil_timercmp(TV(1, 9), TV(1, 8), >));
	ck_assert(evutil_timercmp(TV(1, 9), TV(1, 9), <=));
	ck_assert(!evutil_timercmp(TV(1, 9), TV(1, 8), <=));
	ck_assert(!evutil_timercmp(TV(1, 9), TV(2, 9), ==));
}

TEST(only_a_cleared_time_is_unset)
{
	struct timeval time;
	ck_assert_int_eq(evutil_gettimeofday(&time, NULL), 0);
	ck_assert(evutil_timerisset(&time));
	ck_assert(evutil_timerisset(TV(0, 1)));
	evutil_timerclear(&time);
	ck_assert(!evutil_timerisset(&time));
}

TEST_EACH(monotonic_timer_follows_time_but_not_a_date_set_back, 3)
{
	static const int flags[] = { 0, EV_MONOT_PRECISE, EV_MONOT_FALLBACK };
	fake_time_start();
	struct evutil_monotonic_timer *timer = configured_timer(flags[_i]);
	int64_t start = read_us(timer);

	fake_time_advance_us(1500000);
	ck_assert_int_eq(read_us(timer) - start, 1500000);
	fake_time_step_wall_clock_us(-60000000);
	ck_assert_int_eq(read_us(timer) - start, 1500000);
	fake_time_advance_us(7);
	ck_assert_int_eq(read_us(timer) - start, 1500007);
	evutil_monotonic_timer_free(timer);
}

TEST(fallback_timer_is_the_wall_clock)
{
	struct timeval wall;
	fake_time_start();
	evutil_gettimeofday(&wall, NULL);
	struct evutil_monotonic_timer *timer =
		configured_timer(EV_MONOT_FALLBACK | EV_MONOT_PRECISE);
	ck_assert_int_eq(read_us(timer) / 1000000, wall.tv_sec);
	evutil_monotonic_timer_free(timer);
}

TEST(precise_timer_never_lags_the_system_clock)
{
	struct evutil_monotonic_timer *timer = configured_timer(EV_MONOT_PRECISE);
	struct timespec earlier;
	clock_gettime(CLOCK_MONOTONIC, &earlier);
	ck_assert_int_ge(read_us(timer),
	                 earlier.tv_sec * INT64_C(1000000) + earlier.tv_nsec / 1000);
	evutil_monotonic_timer_free(timer);
}

TEST(date_has_the_form_that_http_wants)
{
	char text[30];
	ck_assert_int_eq(evutil_date_rfc1123(text, sizeof text, &sunday), 29);
	ck_assert_str_eq(text, "Sun, 06 Nov 1994 08:49:37 GMT");
	ck_assert_int_eq(evutil_date_rfc1123(text, 8, &sunday), 29);
	ck_assert_str_eq(text, "Sun, 06");
}

TEST(date_names_every_month_and_trusts_the_weekday)
{
	for (int i = 0; i < 12; i++) {
		struct tm date = sunday;
		char text[30], expected[30];
		date.tm_mon = i;
		date.tm_wday = i % 7;
		evutil_date_rfc1123(text, sizeof text, &date);
		strftime(expected, sizeof expected, "%a, %d %b %Y %H:%M:%S GMT", &date);
		ck_assert_str_eq(text, expected);
	}
}

TEST(null_date_is_the_present)
{
	char text[30], expected[30] = "";
	time_t moment = time(NULL);
	ck_assert_int_eq(evutil_date_rfc1123(text, sizeof text, NULL), 29);
	for (time_t after = time(NULL); moment <= after && strcmp(text, expected) != 0; moment++)
		strftime(expected, sizeof expected, "%a, %d %b %Y %H:%M:%S GMT", gmtime(&moment));
	ck_assert_str_eq(text, expected);
}

TEST_OURS(date_with_no_such_month_or_weekday_is_refused)
{
	char text[30] = "stale";
	ck_assert_int_eq(evutil_date_rfc1123(text, sizeof text, &(struct tm){ .tm_mon = 12 }), -1);
	ck_assert_int_eq(evutil_date_rfc1123(text, sizeof text, &(struct tm){ .tm_wday = -1 }), -1);
	ck_assert_str_eq(text, "");
}
