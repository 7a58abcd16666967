/* Levels, preemption and the limits on a level's turn. */
#include <signal.h>

#include "actors.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

TEST(base_takes_1_to_255_levels)
{
	ck_assert_int_eq(event_base_get_npriorities(base), 1);
	REFUSED(event_base_priority_init(base, 0));
	REFUSED(event_base_priority_init(base, -1));
	REFUSED(event_base_priority_init(base, EVENT_MAX_PRIORITIES));
	ck_assert_int_eq(event_base_get_npriorities(base), 1);
	OK(event_base_priority_init(base, 255));
	ck_assert_int_eq(event_base_get_npriorities(base), 255);
}
END_TEST

TEST(levels_cannot_change_while_anything_is_active)
{
	struct event *ev = active_at("a", 0);
	REFUSED(event_base_priority_init(base, 2));
	REFUSED(event_base_priority_init(base, 1));
	OK(event_del(ev));
	OK(event_base_priority_init(base, 2));
}
END_TEST

TEST_EACH(new_event_takes_the_middle_level, 5)
{
	const int levels[] = { 1, 2, 3, 4, 255 };
	OK(event_base_priority_init(base, levels[_i]));
	struct event *ev = actor("a", -1, 0);
	ck_assert_int_eq(event_get_priority(ev), levels[_i] / 2);
	OK(event_priority_set(ev, 0));
	OK(event_assign(ev, base, -1, 0, do_nothing, NULL));
	ck_assert_int_eq(event_get_priority(ev), levels[_i] / 2);
}
END_TEST

TEST(events_keep_their_number_when_levels_grow)
{
	timer("early", MS(2));
	OK(event_base_priority_init(base, 5));
	timer("late", MS(1));
	fake_time_advance_us(5000);
	LOOP_GIVES(0, 1, "early late");
}
END_TEST

TEST_OURS(event_beyond_the_last_level_runs_at_the_last)
{
	OK(event_base_priority_init(base, 200));
	struct event *by_hand = waiting_at("by-hand", 199), *deleted = waiting_at("deleted", 150);
	timer("timer", MS(0));
	added("io", readable_socket(NULL), EV_READ, NULL);
	OK(event_base_priority_init(base, 2));
	activate_self(by_hand);
	activate_self(deleted);
	active_at("urgent", 0);
	OK(event_del(deleted));
	LOOP_GIVES(0, 1, "urgent by-hand io timer");
}
END_TEST

static void
change_levels(struct event *self)
{
	OK(event_base_priority_init(base, 2));
	active_at("low", 1);
	active_at("high", 0);
}

TEST_OURS(levels_may_change_in_the_last_callback_of_a_turn)
{
	OK(event_base_priority_init(base, 100));
	always(active_at("a", 99), change_levels);
	LOOP_GIVES(0, 1, "a high low");
}
END_TEST

TEST(priority_must_be_in_range_and_the_event_not_active)
{
	OK(event_base_priority_init(base, 3));
	struct event *ev = timer("a", MS(1));
	REFUSED(event_priority_set(ev, -1));
	REFUSED(event_priority_set(ev, 3));
	REFUSED(event_priority_set(ev, 256));
	OK(event_priority_set(ev, 2));
	activate_self(ev);
	REFUSED(event_priority_set(ev, 0));
	ck_assert_int_eq(event_get_priority(ev), 2);
}
END_TEST

static void
demote_and_repeat(struct event *self)
{
	OK(event_priority_set(self, 2));
	activate_self(self);
}

TEST(priority_may_change_in_the_events_own_callback)
{
	OK(event_base_priority_init(base, 3));
	at_first(active_at("a", 0), demote_and_repeat);
	active_at("b", 1);
	LOOP_GIVES(0, 1, "a b a");
}
END_TEST

TEST(each_step_down_costs_a_poll)
{
	OK(event_base_priority_init(base, 255));
	show_polls();
	const int levels[] = { 254, 64, 0, 128, 63, 191, 64, 192, 127 };
	const char *const names[] = { "254", "64", "0", "128", "63", "191", "64", "192", "127" };
	for (int i = 0; i < COUNT(levels); i++)
		active_at(names[i], levels[i]);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| 0 | 63 | 64 64 | 127 | 128 | 191 | 192 | 254");
}
END_TEST

TEST(busy_level_starves_those_below)
{
	OK(event_base_priority_init(base, 3));
	int peer, fd = quiet_socket(&peer);
	send_text(peer, "abc");
	active_at("low", 2);
	always(added("io", fd, EV_READ | EV_PERSIST, NULL), read_a_byte);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "io io io low");
}
END_TEST

static void
activate_other_by_fd(struct event *self)
{
	event_base_active_by_fd(base, event_get_fd(other), EV_READ);
}

static void
activate_other_by_signal(struct event *self)
{
	event_base_active_by_signal(base, SIGUSR1);
}

static void
run_once_event(struct event *self)
{
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "urgent", NULL));
}

TEST_EACH(more_urgent_activation_preempts_and_the_rest_keep_their_places, 4)
{
	deed *const ways[] = { activate_other, activate_other_by_fd, run_once_event,
		               activate_other_by_signal };
	OK(event_base_priority_init(base, 3));
	show_polls();
	other = _i == 3 ? added("urgent", SIGUSR1, EV_SIGNAL, NULL)
	                : added("urgent", quiet_socket(NULL), EV_READ, NULL);
	always(active_at("a", 2), ways[_i]);
	active_at("b", 2);
	active_at("c", 2);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| a | urgent | b c");
}
END_TEST

static void
activate_and_delete_other(struct event *self)
{
	activate_other(self);
	delete_other(self);
}

TEST(preemption_stands_even_if_its_cause_is_deleted)
{
	OK(event_base_priority_init(base, 2));
	show_polls();
	other = waiting_at("urgent", 0);
	always(active_at("a", 1), activate_and_delete_other);
	active_at("b", 1);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| a | b");
}
END_TEST

TEST(urgent_timer_that_merely_falls_due_does_not_preempt)
{
	OK(event_base_priority_init(base, 2));
	OK(event_priority_set(timer("urgent", MS(5)), 0));
	always(active_at("a", 1), take_10_ms);
	active_at("b", 1);
	LOOP_GIVES(0, 1, "a b urgent");
}
END_TEST

TEST(housekeeping_does_not_cost_lower_levels_their_turn)
{
	OK(event_base_priority_init(base, 3));
	show_polls();
	added("signal", SIGUSR1, EV_SIGNAL, NULL);
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "| signal");
	timer("common", event_base_init_common_timeout(base, MS(5)));
	LOOP_GIVES(EVLOOP_ONCE, 0, "| common");
}
END_TEST

TEST(signals_and_common_timeouts_run_at_their_own_priority)
{
	OK(event_base_priority_init(base, 4));
	OK(event_priority_set(added("signal", SIGUSR1, EV_SIGNAL, NULL), 3));
	timer("common", event_base_init_common_timeout(base, MS(5)));
	active_at("plain", 1);
	raise(SIGUSR1);
	fake_time_advance_us(5000);
	LOOP_GIVES(0, 1, "plain common signal");
}
END_TEST

static void
limit_turns(const struct timeval *interval, int callbacks, int min_priority, int levels)
{
	struct event_config *config = event_config_new();
	OK(event_config_set_max_dispatch_interval(config, interval, callbacks, min_priority));
	use_config(config);
	OK(event_base_priority_init(base, levels));
	show_polls();
}

TEST_EACH(callback_limit_applies_from_min_priority_down, 6)
{
	const struct {
		int callbacks, min_priority;
		const char *story;
	} cases[] = {
		{ 2, 0, "| a a | a | b b | b" }, { 2, -5, "| a a | a | b b | b" },
		{ 2, 1, "| a a a | b b | b" },   { 2, 2, "| a a a | b b b" },
		{ 0, 1, "| a a a | b | b | b" }, { -1, 0, "| a a a | b b b" },
	};
	limit_turns(NULL, cases[_i].callbacks, cases[_i].min_priority, 2);
	for (int i = 0; i < 3; i++) {
		active_at("a", 0);
		active_at("b", 1);
	}
	LOOP_GIVES(EVLOOP_ONCE, 0, cases[_i].story);
}
END_TEST

TEST_EACH(interval_ends_a_level_after_at_least_one_callback, 3)
{
	const int intervals[] = { 0, 20, 21 };
	const char *const stories[] = { "| a | a | a | a", "| a a | a a", "| a a a | a" };
	limit_turns(MS(intervals[_i]), -1, 0, 1);
	for (int i = 0; i < 4; i++)
		always(active_at("a", 0), take_10_ms);
	LOOP_GIVES(EVLOOP_ONCE, 0, stories[_i]);
}
END_TEST

static void
start_timer(struct event *self)
{
	timer("timer", MS(5));
}

TEST(interval_refreshes_the_cached_time_after_each_callback)
{
	limit_turns(MS(1000), -1, 0, 1);
	before_each_poll = NULL;
	show_times();
	always(active_at("slow", 0), take_10_ms);
	always(active_at("b", 0), start_timer);
	LOOP_GIVES(EVLOOP_ONCE, 0, "slow@0 b@10");
	LOOP_GIVES(EVLOOP_ONCE, 0, "timer@15");
}
END_TEST
