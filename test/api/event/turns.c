/* One turn of the loop, and the flags of event_base_loop. */
#include <signal.h>

#include "actors.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

TEST_EACH(empty_base_gives_1, 4)
{
	const int flags[] = { 0, EVLOOP_ONCE, EVLOOP_NONBLOCK, ONE_TURN };
	LOOP_GIVES(flags[_i], 1, "");
	LOG_IS_EMPTY();
}
END_TEST

TEST(dispatch_runs_until_no_events_remain)
{
	timer("b", MS(20));
	timer("a", MS(10));
	ck_assert_int_eq(event_base_dispatch(base), 1);
	STORY_IS("a b");
}
END_TEST

TEST(housekeeping_does_not_keep_the_loop_alive)
{
	OK(event_del(added("signal", SIGUSR1, EV_SIGNAL, NULL)));
	OK(event_del(timer("common", event_base_init_common_timeout(base, MS(500)))));
	LOOP_GIVES(0, 1, "");
	ck_assert_int_eq(fake_time_elapsed_us(), 0);
}
END_TEST

TEST(level_runs_activations_then_io_then_timers_then_what_they_activate)
{
	show_polls();
	other = actor("consequence", -1, 0);
	timer("timer", MS(0));
	added("io", readable_socket(NULL), EV_READ, NULL);
	always(active_at("early", 0), activate_other);
	LOOP_GIVES(ONE_TURN, 0, "| early io timer consequence");
}
END_TEST

TEST(activations_run_first_in_first_out)
{
	struct event *a = active_at("a", 0);
	active_at("b", 0);
	active_at("c", 0);
	activate_self(a);
	LOOP_GIVES(0, 1, "a b c");
}
END_TEST

TEST(deleting_a_ready_event_from_an_earlier_callback_cancels_it)
{
	other = added("io", readable_socket(NULL), EV_READ | EV_PERSIST, NULL);
	always(active_at("first", 0), delete_other);
	LOOP_GIVES(0, 1, "first");
}
END_TEST

TEST(deleting_an_expired_timer_from_an_earlier_callback_cancels_it)
{
	always(timer("first", MS(1)), delete_other);
	other = timer("second", MS(2));
	fake_time_advance_us(5000);
	LOOP_GIVES(0, 1, "first");
}
END_TEST

static int repeats_left = 2;

static void
activate_again(struct event *self)
{
	if (repeats_left-- > 0)
		activate_self(self);
}

static void
add_again(struct event *self)
{
	if (repeats_left-- > 0)
		OK(event_add(self, MS(0)));
}

TEST(reactivation_runs_with_no_poll_between)
{
	show_polls();
	always(active_at("a", 0), activate_again);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "| a a a |");
}
END_TEST

TEST(zero_timeout_always_has_a_poll_before_it)
{
	show_polls();
	always(timer("a", MS(0)), add_again);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "| a | a | a |");
}
END_TEST

TEST(active_event_cancels_the_wait)
{
	show_times();
	timer("timer", MS(50));
	active_at("active", 0);
	LOOP_GIVES(0, 1, "active@0 timer@50");
}
END_TEST

TEST(once_returns_after_one_batch)
{
	timer("a", MS(10));
	timer("b", MS(20));
	LOOP_GIVES(EVLOOP_ONCE, 0, "a");
	LOOP_GIVES(EVLOOP_ONCE, 0, "b");
	LOOP_GIVES(EVLOOP_ONCE, 1, "");
}
END_TEST

TEST(once_empties_every_level_and_its_polls_can_add_work)
{
	OK(event_base_priority_init(base, 3));
	show_polls();
	struct event *urgent = at_first(waiting_at("urgent", 0), add_again);
	activate_self(urgent);
	active_at("idle work", 2);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| urgent | urgent | idle work");
}
END_TEST

TEST(once_outlasts_the_deadline_of_a_timer_that_was_moved_or_deleted)
{
	show_times();
	struct event *moved = timer("moved", MS(10));
	struct event *deleted = timer("deleted", MS(5));
	struct event *common = timer("common", event_base_init_common_timeout(base, MS(20)));
	OK(event_add(moved, MS(50)));
	OK(event_del(deleted));
	OK(event_del(common));
	LOOP_GIVES(EVLOOP_ONCE, 0, "moved@50");
}
END_TEST

TEST(nonblock_does_not_wait)
{
	timer("timer", MS(10));
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "");
	LOOP_GIVES(ONE_TURN, 0, "");
	ck_assert_int_eq(fake_time_elapsed_us(), 0);
}
END_TEST

TEST(nonblock_repeats_turns_until_nothing_is_ready)
{
	int peer, fd = quiet_socket(&peer);
	send_text(peer, "abcd");
	always(added("io", fd, EV_READ | EV_PERSIST, NULL), read_a_byte);
	LOOP_GIVES(ONE_TURN, 0, "io");
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "io io io");
}
END_TEST

TEST(nonblock_gives_1_if_it_ran_dry_unless_with_once)
{
	active_at("a", 0);
	LOOP_GIVES(EVLOOP_NONBLOCK, 1, "a");
	active_at("b", 0);
	LOOP_GIVES(ONE_TURN, 0, "b");
}
END_TEST

TEST(no_exit_on_empty_never_gives_1)
{
	LOOP_GIVES(EVLOOP_NO_EXIT_ON_EMPTY | EVLOOP_NONBLOCK, 0, "");
	active_at("a", 0);
	LOOP_GIVES(EVLOOP_NO_EXIT_ON_EMPTY | EVLOOP_NONBLOCK, 0, "a");
}
END_TEST

static void
loop_again(struct event *self)
{
	note("%d", event_base_loop(base, EVLOOP_NONBLOCK));
}

TEST(nested_loop_warns_and_leaves_the_outer_one_running)
{
	always(active_at("a", 0), loop_again);
	timer("b", MS(1));
	LOOP_GIVES(0, 1, "a -1 b");
	LOG_HAS("warn: event_base_loop");
}
END_TEST

static void
run_inner_base(struct event *self)
{
	struct event_base *outer = base;
	base_set_up();
	timer("inner", MS(1));
	ck_assert_int_eq(event_base_dispatch(base), 1);
	base_tear_down();
	base = outer;
}

TEST(callback_may_run_another_base)
{
	always(active_at("a", 0), run_inner_base);
	active_at("b", 0);
	LOOP_GIVES(0, 1, "a inner b");
}
END_TEST
