/* Writes that go ahead of the poll, and what they must not change. */
#include <stdlib.h>

#include "rig.h"

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static void
note_poll(void)
{
	note("|");
}

static void
echo(struct bufferevent *stream, void *unused)
{
	bufferevent_write_buffer(stream, stream->input);
	note("left:%zu", output_length(stream));
}

TEST(reply_stays_queued_until_its_callback_returns)
{
	bufferevent_setcb(bev, echo, note_write, NULL, "");
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "ping");
	assert_next("left:4 wrote:0");
}

TEST_OURS(write_needs_no_poll)
{
	SKIP_ON_WINDOWS("a way to ask whether a socket blocks");
	before_each_poll = note_poll;
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	write_text(bev, "now");
	ck_assert_int_eq(event_base_dispatch(base), 1);
	assert_story("");
	ck_assert_str_eq(received_text(peer), "now");
}

TEST(classic_io_polls_before_it_writes_and_keeps_the_old_sizes)
{
	rig_tear_down();
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	base_set_up();
	open_socket(BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setwatermark(bev, EV_WRITE, SIZE_MAX, 0);
	before_each_poll = note_poll;
	write_filler(bev, 20000);
	event_base_dispatch(base);
	assert_story("| wrote:3616 | wrote:0");

	before_each_poll = NULL;
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 10000);
	assert_next("read:4096 read:8192 read:10000");
}

TEST(write_ends_a_loop_that_runs_once)
{
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "once");
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	assert_story("wrote:0");
}

static void
note_urgent(evutil_socket_t fd, short what, void *unused)
{
	note("urgent");
}

TEST(more_urgent_event_goes_before_the_write)
{
	int fds[2];
	socket_pair(fds);
	event_base_priority_init(base, 3);
	ck_assert_int_eq(bufferevent_priority_set(bev, 2), 0);
	struct event *urgent = event_new(base, fds[0], EV_READ, note_urgent, NULL);
	event_add(urgent, NULL);
	send_text(fds[1], "!");
	write_text(bev, "patient");
	assert_next("urgent wrote:0");
	event_free(urgent);
}

static void
refill_until_told(struct bufferevent *stream, void *done)
{
	discard_received(peer);
	if (!*(int *)done)
		write_text(stream, "more");
}

TEST(endless_writer_does_not_starve_other_descriptors)
{
	int fds[2], done = 0;
	socket_pair(fds);
	event_base_once(base, fds[0], EV_READ, count_call, &done, NULL);
	send_text(fds[1], "!");
	bufferevent_setcb(bev, NULL, refill_until_told, NULL, &done);
	write_text(bev, "start");
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(done, 1);
}

static void
add_timer_that_counts(struct bufferevent *stream, void *fired)
{
	event_base_once(base, -1, EV_TIMEOUT, count_call, fired, MS(5));
}

TEST(timer_added_by_a_write_callback_bounds_the_wait)
{
	int fired = 0;
	bufferevent_setcb(bev, NULL, add_timer_that_counts, NULL, &fired);
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "x");
	while (fired == 0)
		event_base_loop(base, EVLOOP_ONCE);
	ck_assert_int_eq(fake_time_elapsed_us(), 5000);
}
