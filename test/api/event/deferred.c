/* How the loop schedules deferred callbacks, seen through those of evbuffers. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "actors.h"

static struct evbuffer *buffer;
static int repeats_left, calls_since_poll;

static void
change_buffer(struct event *unused)
{
	OK(evbuffer_add(buffer, "x", 1));
}

static void
on_change(struct evbuffer *changed, const struct evbuffer_cb_info *info, void *unused)
{
	ck_assert_ptr_null(event_base_get_running_event(base));
	calls_since_poll++;
	if (repeats_left-- > 0)
		change_buffer(NULL);
	else
		note("deferred");
}

/* Its callbacks have priority 1 of 3. */
static void
set_up(void)
{
	base_set_up_with_fake_time();
	OK(event_base_priority_init(base, 3));
	buffer = evbuffer_new();
	OK(evbuffer_defer_callbacks(buffer, base));
	ck_assert_ptr_nonnull(evbuffer_add_cb(buffer, on_change, NULL));
}

static void
tear_down(void)
{
	evbuffer_free(buffer);
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

TEST(deferred_callback_counts_as_active_and_as_a_real_callback)
{
	timer("timer", MS(10));
	change_buffer(NULL);
	ck_assert_int_eq(count_of(EVENT_BASE_COUNT_ACTIVE), 1);
	ck_assert_int_eq(count_of(EVENT_BASE_COUNT_ADDED), 2);
	REFUSED(event_base_priority_init(base, 2));
	LOOP_GIVES(EVLOOP_ONCE, 0, "deferred");
}
END_TEST

TEST(deferred_callback_joins_the_back_of_its_level_in_the_same_turn)
{
	show_polls();
	always(active_at("a", 1), change_buffer);
	active_at("b", 1);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| a b deferred");
}
END_TEST

TEST(more_urgent_deferred_callback_does_not_preempt)
{
	show_polls();
	always(active_at("a", 2), change_buffer);
	active_at("b", 2);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| a b | deferred");
}
END_TEST

static void
check_quota(void)
{
	ck_assert_int_le(calls_since_poll, 34);
	calls_since_poll = 0;
}

static void
start_a_chain(struct event *unused)
{
	repeats_left = 200;
	timer("timer", MS(0));
	change_buffer(NULL);
}

TEST(chain_of_deferred_callbacks_does_not_starve_the_poll)
{
	show_polls();
	before_each_poll = check_quota;
	always(active_at("a", 1), start_a_chain);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "a timer deferred");
}
END_TEST

TEST(each_turn_has_a_fresh_quota_of_deferred_callbacks)
{
	always(active_at("a", 1), start_a_chain);
	LOOP_GIVES(0, 1, "a timer deferred");
	show_polls();
	always(active_at("b", 1), change_buffer);
	LOOP_GIVES(EVLOOP_ONCE, 0, "| b deferred");
}
END_TEST

TEST(exit_leaves_deferred_callbacks_past_the_quota_for_the_next_call)
{
	always(active_at("a", 1), start_a_chain);
	exit_loop(NULL);
	LOOP_GIVES(0, 0, "a");
	ck_assert_int_eq(count_of(EVENT_BASE_COUNT_ACTIVE), 1);
	LOOP_GIVES(0, 1, "timer deferred");
}
END_TEST

static void
tell_read(struct bufferevent *stream, void *unused)
{
	note("read");
}

TEST_OURS(queued_deferred_callback_moves_with_its_streams_priority)
{
	struct bufferevent *stream = bufferevent_socket_new(base, -1, BEV_OPT_DEFER_CALLBACKS);
	bufferevent_setcb(stream, tell_read, NULL, NULL, NULL);
	active_at("a", 1);
	bufferevent_trigger(stream, EV_READ, BEV_TRIG_IGNORE_WATERMARKS);
	OK(bufferevent_priority_set(stream, 0));
	LOOP_GIVES(0, 1, "read a");
	bufferevent_free(stream);
}
END_TEST
