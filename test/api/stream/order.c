/* Where a write runs among a turn's reads and timers, and the order of events. */
#include <signal.h>

#include "rig.h"

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static void
note_timer(evutil_socket_t fd, short what, void *unused)
{
	note("timer");
	event_base_loopbreak(base);
}

static void
run_to_timer(void)
{
	event_base_once(base, -1, EV_TIMEOUT, note_timer, NULL, MS(1));
	fake_time_advance_us(2000);
	event_base_dispatch(base);
}

TEST_EACH(direction_armed_last_goes_first_and_both_precede_timers, 2)
{
	send_text(peer, "x");
	if (_i == 0)
		bufferevent_enable(bev, EV_READ);
	write_text(bev, "y");
	bufferevent_enable(bev, EV_READ);
	run_to_timer();
	assert_story(_i == 0 ? "wrote:0 read:1 timer" : "read:1 wrote:0 timer");
}

TEST(enabling_with_no_output_announces_room_in_the_next_turn)
{
	send_text(peer, "x");
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	run_to_timer();
	assert_story("wrote:0 read:1 timer");
}

static void
reply(struct bufferevent *stream, void *unused)
{
	write_text(stream, "pong");
}

static void
free_at_end(struct bufferevent *stream, short what, void *unused)
{
	free_bev();
	event_base_loopexit(base, NULL);
}

TEST_EACH(reply_leaves_before_eof_whatever_else_the_base_has, 3)
{
	event_base_priority_init(base, 3);
	bufferevent_priority_set(bev, 1);
	struct event *other = evtimer_new(base, do_nothing, NULL);
	event_priority_set(other, _i);
	if (_i == 2)
		event_active(other, EV_TIMEOUT, 1);
	else
		event_add(other, MS(60000));
	bufferevent_setcb(bev, reply, NULL, free_at_end, NULL);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "ping");
	shutdown(peer, SHUT_WR);
	event_base_dispatch(base);
	ck_assert_str_eq(received_text(peer), "pong");
	event_free(other);
}

static void
write_twice_more(struct bufferevent *stream, void *label)
{
	static int calls;
	note_write(stream, label);
	if (++calls <= 2)
		write_text(stream, "more");
}

TEST(writes_from_the_write_callback_take_turns_with_reads)
{
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "first");
	bufferevent_setcb(bev, note_read, write_twice_more, free_at_end, "");
	send_filler(peer, 5000);
	shutdown(peer, SHUT_WR);
	event_base_dispatch(base);
	assert_story("wrote:0 read:4096 wrote:0 read:5000 wrote:0");
}

TEST_OURS(failed_write_is_reported_after_one_more_read_and_before_eof)
{
	SKIP_ON_WINDOWS("Unix sockets");
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "hello");
	send_filler(peer, 5000);
	close(peer);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("read:4096 WRITING|ERROR");
	ck_assert_int_eq(event_errno, EPIPE);
	assert_next("read:5000 READING|EOF");
}

TEST_EACH(failed_write_with_nothing_to_read_is_reported_at_once, 2)
{
	signal(SIGPIPE, SIG_IGN);
	if (_i == 0)
		bufferevent_enable(bev, EV_READ);
	else
		send_text(peer, "unwanted");
	write_text(bev, "hello");
	hang_up(peer);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story(_i == 0 ? "WRITING|ERROR READING|EOF" : "WRITING|ERROR");
}

static void
trigger_connected_then_eof(struct bufferevent *stream, void *unused)
{
	bufferevent_trigger_event(stream, BEV_EVENT_CONNECTED, 0);
	bufferevent_trigger_event(stream, BEV_EVENT_EOF, 0);
}

TEST(events_triggered_in_a_deferred_callback_come_together)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
	bufferevent_setcb(bev, trigger_connected_then_eof, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "x");
	assert_next("EOF|CONNECTED");
}

TEST(deferred_call_that_found_no_callback_comes_with_the_next)
{
	bufferevent_trigger(bev, EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	settle();
	note_all(bev, "");
	bufferevent_trigger(bev, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
	assert_next("read:0 wrote:0");
}

static void
trigger_read_later(struct bufferevent *stream, void *unused)
{
	bufferevent_trigger(stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
}

TEST(eof_does_not_wait_for_a_triggered_read_callback)
{
	bufferevent_setcb(bev, note_read, trigger_read_later, note_event, "");
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	shutdown(peer, SHUT_WR);
	assert_next("READING|EOF read:0");
}

static void
reply_and_make_room(struct bufferevent *stream, void *by_draining)
{
	write_text(stream, "pong");
	if (by_draining != NULL)
		evbuffer_drain(stream->input, 4);
	else
		bufferevent_setwatermark(stream, EV_READ, 0, 8);
	note_all(stream, "");
}

TEST_EACH(reading_that_resumes_from_the_mark_is_armed_last, 2)
{
	bufferevent_setcb(bev, reply_and_make_room, NULL, NULL, _i ? bev : NULL);
	bufferevent_setwatermark(bev, EV_READ, 0, 4);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "ping!");
	assert_next(_i ? "read:1 wrote:0" : "read:5 wrote:0");
}
