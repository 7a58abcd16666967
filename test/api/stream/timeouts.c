#include "rig.h"

#include <event2/bufferevent_compat.h>

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static void
read_with_timeout(int ms)
{
	ck_assert_int_eq(bufferevent_set_timeouts(bev, MS(ms), NULL), 0);
	bufferevent_enable(bev, EV_READ);
}

TEST(read_timeout_disables_reading_and_is_reported_once)
{
	read_with_timeout(100);
	assert_after(100, "READING|TIMEOUT");
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_WRITE);
	ck_assert(loop_is_empty());
}

TEST_EACH(data_enable_and_set_timeouts_each_restart_the_read_timeout, 3)
{
	read_with_timeout(100);
	run_for_ms(60);
	if (_i == 0) {
		send_text(peer, "x");
		assert_next("read:1");
	} else if (_i == 1) {
		bufferevent_enable(bev, EV_READ);
	} else {
		bufferevent_set_timeouts(bev, MS(100), NULL);
	}
	assert_after(100, "READING|TIMEOUT");
}

TEST(read_timeout_stands_still_at_the_high_mark)
{
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 2);
	read_with_timeout(100);
	send_text(peer, "ab");
	run_for_ms(500);
	evbuffer_drain(bev->input, 1);
	run_for_ms(60);
	evbuffer_drain(bev->input, 1);
	assert_after(100, "READING|TIMEOUT");
}

TEST(write_timeout_runs_only_while_output_waits)
{
	bufferevent_set_timeouts(bev, NULL, MS(100));
	write_text(bev, "fits");
	run_for_ms(500);
	assert_story("wrote:0");

	fill_socket(bufferevent_getfd(bev));
	write_text(bev, "stuck");
	run_for_ms(60);
	write_text(bev, "too");
	assert_after(40, "WRITING|TIMEOUT");
	ck_assert_int_eq(bufferevent_get_enabled(bev), 0);
	ck_assert_uint_eq(output_length(bev), 8);
}

TEST(setting_the_read_marks_restarts_the_read_timeout)
{
	read_with_timeout(100);
	run_for_ms(60);
	bufferevent_setwatermark(bev, EV_READ, 1, 0);
	assert_after(100, "READING|TIMEOUT");
}

TEST(cleared_timeout_stops)
{
	read_with_timeout(100);
	bufferevent_set_timeouts(bev, NULL, NULL);
	ck_assert(!evutil_timerisset(&bev->timeout_read));
	send_text(peer, "x");
	run_for_ms(500);
	assert_story("read:1");
}

TEST_OURS(timeout_cleared_while_disabled_stays_cleared)
{
	read_with_timeout(100);
	bufferevent_disable(bev, EV_READ);
	bufferevent_set_timeouts(bev, NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "x");
	run_for_ms(500);
	assert_story("read:1");
}

static void
clear_timeouts(evutil_socket_t fd, short what, void *unused)
{
	bufferevent_set_timeouts(bev, NULL, NULL);
}

TEST_OURS(timeout_cleared_just_as_it_expires_leaves_reading_on)
{
	event_base_once(base, -1, EV_TIMEOUT, clear_timeouts, NULL, MS(100));
	read_with_timeout(100);
	run_for_ms(500);
	send_text(peer, "x");
	assert_next("read:1");
}

TEST_OURS(data_that_is_ready_beats_an_overdue_timeout)
{
	read_with_timeout(100);
	send_text(peer, "x");
	fake_time_advance_us(200000);
	assert_next("read:1");
}

TEST(common_timeout_is_accepted)
{
	bufferevent_set_timeouts(bev, event_base_init_common_timeout(base, MS(100)), NULL);
	bufferevent_enable(bev, EV_READ);
	assert_after(100, "READING|TIMEOUT");
}

TEST(old_call_counts_in_seconds)
{
	bufferevent_settimeout(bev, 2, 0);
	bufferevent_enable(bev, EV_READ);
	ck_assert(!evutil_timerisset(&bev->timeout_write));
	assert_after(2000, "READING|TIMEOUT");
}
