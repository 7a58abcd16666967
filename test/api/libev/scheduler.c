#include "scene.h"

TEST_FIXTURE(scene_set_up, scene_tear_down)

static ev_check a, b, c;

static void
feed_at(ev_check *watcher, const char *name, int priority)
{
	NAMED(watcher, name);
	ev_set_priority(watcher, priority);
	ev_feed_event(the_loop, watcher, EV_CUSTOM);
}

TEST(every_priority_runs_in_one_pass_from_the_highest)
{
	feed_at(&a, "middle", 0);
	feed_at(&b, "high", EV_MAXPRI);
	feed_at(&c, "low", EV_MINPRI);
	ck_assert_uint_eq(ev_pending_count(the_loop), 3);
	ev_invoke_pending(the_loop);
	ASSERT_STORY("high middle low");
	ck_assert_uint_eq(ev_pending_count(the_loop), 0);
}
END_TEST

TEST(pending_is_the_place_in_a_queue_that_runs_from_its_end)
{
	feed_at(&a, "a", 0);
	feed_at(&b, "b", 0);
	feed_at(&c, "c", -1);
	ck_assert(ev_is_pending(&a) == 1 && ev_is_pending(&b) == 2 && ev_is_pending(&c) == 1);
	ev_invoke_pending(the_loop);
	ASSERT_STORY("b a c");
	ck_assert(!ev_is_pending(&a));
}
END_TEST

TEST(a_second_feed_joins_the_first)
{
	NAMED_WITH_EVENTS(&a, "a");
	ev_feed_event(the_loop, &a, EV_READ);
	ev_feed_event(the_loop, &a, EV_TIMER);
	turn();
	ASSERT_STORY("a:101");
}
END_TEST

static void
feed_urgent(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	note("feeder:%d", ev_is_pending(watcher));
	feed_at(&c, "urgent", 1);
}

TEST(a_feed_from_a_callback_overtakes_lower_priorities)
{
	feed_at(&a, "waiting", 0);
	prepare_watcher(&b, NULL, feed_urgent);
	ev_feed_event(the_loop, &b, EV_CUSTOM);
	ev_invoke_pending(the_loop);
	ASSERT_STORY("feeder:0 urgent waiting");
}
END_TEST

TEST(clearing_or_stopping_cancels_a_callback)
{
	feed_at(&a, "a", 0);
	feed_at(&b, "b", 0);
	ck_assert_int_eq(ev_clear_pending(the_loop, &a), EV_CUSTOM);
	ck_assert_int_eq(ev_clear_pending(the_loop, &a), 0);
	ev_check_stop(the_loop, &b);
	turn();
	ASSERT_STORY("");
}
END_TEST

TEST(invoke_leaves_a_watcher_pending)
{
	feed_at(&a, "a", 0);
	ev_invoke(the_loop, &a, EV_READ);
	turn();
	ASSERT_STORY("a a");
}
END_TEST

TEST(a_start_brings_the_priority_into_range)
{
	NAMED(&a, "a");
	ev_set_priority(&a, 99);
	ev_check_start(the_loop, &a);
	ck_assert_int_eq(ev_priority(&a), EV_MAXPRI);
}
END_TEST

TEST_OURS(a_wild_or_changed_priority_corrupts_nothing)
{
	feed_at(&a, "a", 1000);
	feed_at(&b, "b", -1000);
	feed_at(&c, "c", 0);
	ev_set_priority(&c, EV_MAXPRI);
	ev_clear_pending(the_loop, &c);
	turn();
	ASSERT_STORY("a b");
}
END_TEST

TEST(idle_waits_for_its_priority_and_above_only)
{
	ev_idle high, low;
	NAMED(&high, "high");
	NAMED(&low, "low");
	ev_set_priority(&high, 1);
	ev_idle_start(the_loop, &high);
	ev_idle_start(the_loop, &low);
	int fds[2];
	socket_pair(fds);
	ev_io io;
	NAMED(&io, "io");
	ev_io_set(&io, fds[0], EV_WRITE);
	ev_io_start(the_loop, &io);

	turn();
	ASSERT_STORY("high io");
	ev_idle_stop(the_loop, &high);
	turn();
	ASSERT_STORY("io");
	ev_io_stop(the_loop, &io);
	ev_run(the_loop, EVRUN_ONCE);
	ASSERT_STORY("low");
}
END_TEST
