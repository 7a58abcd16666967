#include "rig.h"

#include <event2/buffer_compat.h>

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static int calls;

static void
count_read(struct bufferevent *stream, void *unused)
{
	calls++;
}

static void
read_up_to_mark(bufferevent_data_cb reader, size_t high, size_t sent)
{
	bufferevent_setcb(bev, reader, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, high);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, sent);
}

TEST(marks_are_read_back_one_direction_at_a_time)
{
	size_t low = 0, high = 0;
	bufferevent_setwatermark(bev, EV_READ | EV_WRITE, 1, 2);
	bufferevent_setwatermark(bev, EV_WRITE, 3, 4);
	ck_assert_int_eq(bufferevent_getwatermark(bev, EV_READ, &low, NULL), 0);
	ck_assert_int_eq(bufferevent_getwatermark(bev, EV_WRITE, NULL, &high), 0);
	ck_assert(low == 1 && high == 4 && bev->wm_read.high == 2 && bev->wm_write.low == 3);
	ck_assert_int_eq(bufferevent_getwatermark(bev, EV_READ | EV_WRITE, &low, &high), -1);
}

TEST(read_callback_waits_for_the_low_mark)
{
	bufferevent_setwatermark(bev, EV_READ, 5, 0);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "abc");
	assert_next("");
	send_text(peer, "de");
	assert_next("read:5");
}

TEST(data_under_the_low_mark_gets_no_callback_before_eof)
{
	bufferevent_setwatermark(bev, EV_READ, 5, 0);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "abc");
	shutdown(peer, SHUT_WR);
	assert_next("READING|EOF");
}

TEST(write_callback_follows_each_write_that_reaches_the_low_mark)
{
	bufferevent_set_max_single_write(bev, 3);
	bufferevent_setwatermark(bev, EV_WRITE, 4, 0);
	write_filler(bev, 10);
	assert_next("wrote:4 wrote:1 wrote:0");
}

TEST(input_never_passes_the_high_mark)
{
	read_up_to_mark(note_and_drain, 4, 10);
	assert_next("read:4 read:4 read:2");
}

TEST(reading_and_eof_wait_until_a_drain_or_a_higher_mark)
{
	read_up_to_mark(NULL, 4, 10);
	shutdown(peer, SHUT_WR);
	assert_next("");
	ck_assert_uint_eq(input_length(bev), 4);
	ck_assert(bev->enabled & EV_READ && !event_pending(&bev->ev_read, EV_READ, NULL));

	evbuffer_drain(bev->input, 1);
	ck_assert(event_pending(&bev->ev_read, EV_READ, NULL));
	assert_next("");
	bufferevent_setwatermark(bev, EV_READ, 0, 100);
	assert_next("READING|EOF");
	ck_assert_uint_eq(input_length(bev), 9);
}

static void
take_two(struct bufferevent *stream, void *label)
{
	note_read(stream, label);
	evbuffer_drain(stream->input, 2);
}

TEST(callback_is_repeated_at_once_while_it_drains_at_the_mark)
{
	read_up_to_mark(NULL, 0, 8);
	settle();
	bufferevent_setcb(bev, take_two, NULL, NULL, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 4);
	bufferevent_trigger(bev, EV_READ, 0);
	assert_next("read:8 read:6 read:4");
}

TEST_OURS(input_resting_at_the_mark_is_offered_ever_more_rarely)
{
	read_up_to_mark(count_read, 4, 10);
	settle();
	ck_assert_int_eq(calls, 1);
	run_for_ms(130); /* At 1, 3, 7, 15, 31, 63 and 127 ms. */
	ck_assert_int_eq(calls, 8);
	run_for_ms(1000);
	ck_assert_int_eq(calls, 18);

	evbuffer_drain(bev->input, SIZE_MAX);
	calls = 0;
	run_for_ms(2);
	ck_assert_int_eq(calls, 2);
}

static void
refuse_at_first(struct bufferevent *stream, void *label)
{
	if (++calls > 5)
		note_and_drain(stream, label);
}

TEST(wait_at_the_mark_keeps_the_loop_alive)
{
	read_up_to_mark(refuse_at_first, 4, 6);
	shutdown(peer, SHUT_WR);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	assert_story("read:4 read:2 READING|EOF");
}

TEST_OURS_EACH(wait_at_the_mark_ends_with_disable_or_free, 2)
{
	read_up_to_mark(count_read, 4, 10);
	settle();
	if (_i == 0)
		bufferevent_disable(bev, EV_READ);
	else
		free_bev();
	ck_assert(loop_is_empty());
}

TEST_OURS(wait_at_the_mark_follows_the_stream_to_another_base)
{
	struct event_base *old = base;
	read_up_to_mark(count_read, 4, 10);
	settle();
	base = event_base_new();
	ck_assert_int_eq(bufferevent_base_set(base, bev), 0);
	event_base_free(old);
	bufferevent_setcb(bev, note_and_drain, NULL, NULL, "");
	run_for_ms(200);
	assert_story("read:4 read:4 read:2");
}

TEST(input_that_the_program_put_back_counts_towards_the_mark)
{
	read_up_to_mark(NULL, 4, 0);
	ck_assert_int_eq(evbuffer_prepend(bev->input, "back", 4), 0);
	send_text(peer, "new");
	settle();
	ck_assert_str_eq(read_text(bev), "back");
	settle();
	ck_assert_str_eq(read_text(bev), "new");
}

TEST_OURS(old_style_buffer_callback_leaves_the_stream_working)
{
	read_up_to_mark(NULL, 4, 6);
	evbuffer_setcb(bev->input, NULL, NULL);
	evbuffer_setcb(bev->output, NULL, NULL);
	write_text(bev, "sent");
	settle();
	ck_assert_str_eq(received_text(peer), "sent");
	evbuffer_drain(bev->input, 4);
	settle();
	ck_assert_uint_eq(input_length(bev), 2);
}
