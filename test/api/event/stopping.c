/* loopbreak, loopexit and loopcontinue. */
#include "actors.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

TEST(break_leaves_the_rest_active_for_the_next_call)
{
	always(active_at("a", 0), break_loop);
	struct event *b = active_at("b", 0);
	LOOP_GIVES(0, 0, "a");
	ck_assert(event_base_got_break(base) && !event_base_got_exit(base));
	ck_assert_int_eq(event_pending(b, ANY_STATE, NULL), EV_READ);
	LOOP_GIVES(0, 1, "b");
	ck_assert(!event_base_got_break(base));
}
END_TEST

TEST(break_gives_0_even_if_no_events_remain)
{
	always(active_at("a", 0), break_loop);
	LOOP_GIVES(0, 0, "a");
}
END_TEST

TEST(break_before_the_loop_is_lost)
{
	timer("a", MS(1));
	OK(event_base_loopbreak(base));
	ck_assert(event_base_got_break(base));
	LOOP_GIVES(0, 1, "a");
}
END_TEST

TEST(exit_before_the_loop_holds)
{
	timer("a", MS(1));
	OK(event_base_loopexit(base, NULL));
	ck_assert(!event_base_got_exit(base));
	LOOP_GIVES(0, 0, "");
	ck_assert(event_base_got_exit(base) && !event_base_got_break(base));
	LOOP_GIVES(0, 1, "a");
	ck_assert(!event_base_got_exit(base));
}
END_TEST

TEST(each_delayed_exit_keeps_an_empty_loop_alive_and_ends_one_call)
{
	OK(event_base_loopexit(base, MS(30)));
	OK(event_base_loopexit(base, MS(10)));
	ck_assert_int_eq(count_of(EVENT_BASE_COUNT_ADDED), 2);
	LOOP_GIVES(0, 0, "");
	ck_assert_int_eq(fake_time_elapsed_us(), 10000);
	LOOP_GIVES(0, 0, "");
	ck_assert_int_eq(fake_time_elapsed_us(), 30000);
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST(exit_finishes_its_level_and_leaves_less_urgent_ones)
{
	OK(event_base_priority_init(base, 3));
	other = waiting_at("consequence", 1);
	active_at("low", 2);
	OK(event_base_loopexit(base, NULL));
	always(active_at("same", 1), activate_other);
	active_at("high", 0);
	LOOP_GIVES(0, 0, "high same consequence");
	LOOP_GIVES(0, 1, "low");
}
END_TEST

TEST(busier_level_starves_an_exit)
{
	OK(event_base_priority_init(base, 2));
	int peer, fd = quiet_socket(&peer);
	send_text(peer, "abc");
	OK(event_priority_set(always(added("io", fd, EV_READ | EV_PERSIST, NULL), read_a_byte), 0));
	OK(event_base_loopexit(base, NULL));
	LOOP_GIVES(0, 0, "io io io");
}
END_TEST

TEST(exit_from_a_callback_needs_no_further_poll)
{
	show_polls();
	always(active_at("a", 0), exit_loop);
	active_at("b", 0);
	LOOP_GIVES(0, 0, "| a b");
}
END_TEST

TEST(continue_starts_a_new_turn_and_drops_nothing)
{
	show_polls();
	always(active_at("a", 0), continue_loop);
	active_at("b", 0);
	active_at("c", 0);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| a | b c");
}
END_TEST

TEST(continue_outside_the_loop_does_nothing)
{
	show_polls();
	active_at("a", 0);
	active_at("b", 0);
	OK(event_base_loopcontinue(base));
	LOOP_GIVES(EVLOOP_ONCE, 0, "| a b");
}
END_TEST

TEST(null_base_cannot_be_stopped)
{
	REFUSED(event_base_loopbreak(NULL));
	REFUSED(event_base_loopexit(NULL, NULL));
	REFUSED(event_base_loopcontinue(NULL));
}
END_TEST
