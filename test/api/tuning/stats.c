#include <eventail.h>

#include "support/loop.h"

#define MS_IN_NS UINT64_C(1000000)

static void
set_up(void)
{
	base_set_up_with_fake_time();
	ck_assert_int_eq(event_base_priority_init(base, 3), 0);
	ck_assert_int_eq(eventail_base_enable_stats(base, 1), 0);
}

TEST_FIXTURE(set_up, base_tear_down)

static void
take_ms(evutil_socket_t fd, short what, void *ms)
{
	fake_time_advance_us(*(int *)ms * 1000);
}

static struct event *
activate(int priority, int *ms)
{
	struct event *ev = event_new(base, -1, 0, take_ms, ms);
	ck_assert_int_eq(event_priority_set(ev, priority), 0);
	event_active(ev, EV_READ, 1);
	return ev;
}

static struct eventail_stats
stats_of(int priority)
{
	struct eventail_stats stats;
	ck_assert_int_eq(eventail_base_get_stats(base, priority, &stats), 0);
	return stats;
}

TEST_OURS(each_priority_has_its_own_figures_and_the_base_their_sum)
{
	struct event *events[] = { activate(0, &(int){ 2 }), activate(0, &(int){ 5 }),
		                   activate(1, &(int){ 1 }), activate(2, &(int){ 3 }) };
	event_base_dispatch(base);

	ck_assert_uint_eq(stats_of(0).callbacks, 2);
	ck_assert_uint_eq(stats_of(0).callback_ns, 7 * MS_IN_NS);
	ck_assert_uint_eq(stats_of(0).longest_callback_ns, 5 * MS_IN_NS);
	ck_assert_uint_eq(stats_of(0).longest_wait_ns, 2 * MS_IN_NS);
	ck_assert_uint_eq(stats_of(0).turns_passed_over, 0);
	ck_assert_uint_eq(stats_of(1).turns_passed_over, 1);
	ck_assert_uint_eq(stats_of(2).turns_passed_over, 2);
	ck_assert_uint_eq(stats_of(2).longest_wait_ns, 8 * MS_IN_NS);

	struct eventail_stats all = stats_of(EVENTAIL_WHOLE_BASE);
	ck_assert_uint_eq(all.callbacks, 4);
	ck_assert_uint_eq(all.callback_ns, 11 * MS_IN_NS);
	ck_assert_uint_eq(all.longest_callback_ns, 5 * MS_IN_NS);
	ck_assert_uint_eq(all.longest_wait_ns, 8 * MS_IN_NS);
	for (int i = 0; i < COUNT(events); i++)
		event_free(events[i]);
}

TEST_OURS(time_asleep_counts_as_polling_and_housekeeping_is_no_callback)
{
	const struct timeval *common = event_base_init_common_timeout(base, MS(40));
	event_base_once(base, -1, EV_TIMEOUT, do_nothing, NULL, common);
	event_base_dispatch(base);

	struct eventail_stats all = stats_of(EVENTAIL_WHOLE_BASE);
	ck_assert_uint_eq(all.polls, 1);
	ck_assert_uint_eq(all.polling_ns, 40 * MS_IN_NS);
	ck_assert_uint_eq(all.callbacks, 1);
	ck_assert_uint_eq(all.longest_wait_ns, 0);
}

TEST_OURS(a_cancelled_activation_does_not_lengthen_the_next_wait)
{
	struct event *ev = activate(1, &(int){ 0 });
	fake_time_advance_us(9000);
	event_del(ev);
	event_active(ev, EV_READ, 1);
	fake_time_advance_us(1000);
	event_base_dispatch(base);
	ck_assert_uint_eq(stats_of(1).longest_wait_ns, MS_IN_NS);
	event_free(ev);
}

TEST_OURS(waits_are_exact_for_many_events_deleted_at_random)
{
	enum { EVENTS = 3000 };
	static struct event *events[EVENTS];
	int no_time = 0, oldest = EVENTS;
	uint64_t seed = 7;
	for (int i = 0; i < EVENTS; i++) {
		events[i] = activate(1, &no_time);
		fake_time_advance_us(1);
	}
	for (int i = EVENTS - 1; i >= 0; i--) {
		if (random_below(&seed, 10) > 0)
			event_del(events[i]);
		else
			oldest = i;
	}
	event_base_dispatch(base);
	ck_assert_uint_eq(stats_of(1).longest_wait_ns, (EVENTS - oldest) * UINT64_C(1000));
	for (int i = 0; i < EVENTS; i++)
		event_free(events[i]);
}

TEST_OURS(counting_can_be_paused_and_reset)
{
	struct eventail_stats stats;
	struct event *ev = activate(1, &(int){ 1 });
	event_base_dispatch(base);

	ck_assert_int_eq(eventail_base_enable_stats(base, 0), 0);
	ck_assert_int_eq(eventail_base_get_stats(base, 1, &stats), -1);
	event_active(ev, EV_READ, 1);
	event_base_dispatch(base);
	ck_assert_int_eq(eventail_base_enable_stats(base, 1), 0);
	ck_assert_uint_eq(stats_of(1).callbacks, 1);

	eventail_base_reset_stats(base);
	ck_assert_uint_eq(stats_of(EVENTAIL_WHOLE_BASE).callbacks, 0);
	event_free(ev);
}

TEST_OURS(a_priority_out_of_range_has_no_figures)
{
	struct eventail_stats stats;
	ck_assert_int_eq(eventail_base_get_stats(base, 3, &stats), -1);
	ck_assert_int_eq(eventail_base_get_stats(base, -2, &stats), -1);
}
