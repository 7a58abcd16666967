#include <ctype.h>
#include <unistd.h>

#include "rig.h"

static struct bufferevent *below;

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static void
note_context_freed(void *label)
{
	note("%s freed", (char *)label);
}

static void
put_filter_on(bufferevent_filter_cb input, bufferevent_filter_cb output)
{
	below = bev;
	bev = bufferevent_filter_new(below, input, output, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	ck_assert_ptr_nonnull(bev);
	note_all(bev, "");
	assert_next("");
}

/* One byte for each call, so it is called again and again. */
static enum bufferevent_filter_result
shout(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
      enum bufferevent_flush_mode mode, void *unused)
{
	char byte;
	if (evbuffer_remove(from, &byte, 1) < 1)
		return BEV_NEED_MORE;
	byte = (char)toupper((unsigned char)byte);
	evbuffer_add(to, &byte, 1);
	return BEV_OK;
}

/* Passes blocks of four bytes, and a short one only when flushed. */
static enum bufferevent_filter_result
blocks(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
       enum bufferevent_flush_mode mode, void *unused)
{
	note("(%zu,%zd,%d)", evbuffer_get_length(from), limit, mode);
	if (evbuffer_get_length(from) < (mode == BEV_NORMAL ? 4 : 1))
		return BEV_NEED_MORE;
	evbuffer_remove_buffer(from, to, 4);
	return BEV_OK;
}

TEST(filter_needs_something_beneath)
{
	ck_assert_ptr_null(bufferevent_filter_new(NULL, NULL, NULL, 0, NULL, NULL));
}

TEST(data_is_transformed_both_ways)
{
	put_filter_on(shout, shout);
	write_text(bev, "out");
	assert_story("wrote:0");
	ck_assert_uint_eq(output_length(below), 3);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "in");
	assert_next("read:2");
	ck_assert_str_eq(received_text(peer), "OUT");
	ck_assert_str_eq(read_text(bev), "IN");
}

TEST(filters_stack_and_pass_descriptor_calls_down)
{
	int fd = bufferevent_getfd(bev), fds[2];
	socket_pair(fds);
	put_filter_on(shout, NULL);
	put_filter_on(NULL, shout);
	ck_assert_ptr_eq(bufferevent_get_underlying(bev), below);
	ck_assert_int_eq(bufferevent_getfd(bev), fd);
	ck_assert_int_eq(bufferevent_priority_set(bev, 0), -1);
	ck_assert_int_eq(bufferevent_setfd(bev, fds[0]), 0);
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "down");
	send_text(fds[1], "up");
	settle();
	ck_assert_str_eq(received_text(fds[1]), "DOWN");
	ck_assert_str_eq(read_text(bev), "UP");
}

TEST(stream_beneath_reads_only_while_the_filter_does)
{
	put_filter_on(NULL, NULL);
	ck_assert_int_eq(bufferevent_get_enabled(below), EV_READ | EV_WRITE);
	send_text(peer, "early");
	ck_assert(loop_is_empty());
	ck_assert_uint_eq(input_length(below), 0);
	bufferevent_enable(bev, EV_READ);
	assert_next("read:5");
}

TEST(output_stops_at_the_high_mark_beneath_and_goes_on_as_that_drains)
{
	put_filter_on(NULL, blocks);
	bufferevent_setwatermark(below, EV_WRITE, 0, 6);
	write_text(bev, "0123456789ab");
	assert_story("(12,6,0) (8,2,0)");
	assert_next("(4,6,0) wrote:0");
	ck_assert_str_eq(received_text(peer), "0123456789ab");
}

TEST(input_held_at_the_high_mark_is_filtered_by_the_drain)
{
	put_filter_on(NULL, NULL);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 4);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "0123456789");
	settle();
	ck_assert_str_eq(read_text(bev), "0123");
	ck_assert_str_eq(read_text(bev), "4567");
	ck_assert_str_eq(read_text(bev), "89");
}

TEST_OURS(all_input_passes_a_high_mark_before_eof)
{
	put_filter_on(NULL, NULL);
	bufferevent_setcb(bev, note_and_drain, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 4);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "0123456789");
	shutdown(peer, SHUT_WR);
	assert_next("read:4 read:4 read:2 READING|EOF");
}

TEST_OURS(enabling_moves_what_was_held_and_calls_back_later)
{
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "in");
	assert_next("read:2");
	put_filter_on(shout, shout);
	bufferevent_disable(bev, EV_WRITE);
	write_text(bev, "out");
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	assert_story("");
	assert_next("read:2 wrote:0");
	ck_assert_str_eq(received_text(peer), "OUT");
}

TEST(eof_passes_up_and_the_program_flushes_the_rest)
{
	put_filter_on(blocks, NULL);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "012345");
	shutdown(peer, SHUT_WR);
	assert_next("(6,-1,0) (2,-1,0) read:4 READING|EOF");
	ck_assert_int_eq(bufferevent_flush(bev, EV_READ, BEV_FINISHED), 1);
	assert_next("(2,-1,2)");
	ck_assert_str_eq(read_text(bev), "012345");
}

TEST(flush_calls_the_function_even_with_nothing_to_give_it)
{
	put_filter_on(NULL, blocks);
	ck_assert_int_eq(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH), 0);
	assert_story("(0,-1,1)");
	bufferevent_disable(bev, EV_WRITE);
	write_text(bev, "ab");
	ck_assert_int_eq(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH), 1);
	assert_next("(2,-1,1) wrote:0");
	ck_assert_str_eq(received_text(peer), "ab");
}

static void
write_again(struct bufferevent *stream, void *left)
{
	static int depth;
	if (++depth > 1)
		ck_abort_msg("the write callback was nested");
	if (--*(int *)left > 0)
		bufferevent_write(stream, "x", 1);
	depth--;
}

TEST(write_callback_that_appends_is_not_nested)
{
	int left = 1000;
	put_filter_on(NULL, NULL);
	bufferevent_setcb(bev, NULL, write_again, NULL, &left);
	write_text(bev, "x");
	ck_assert_uint_eq(output_length(below), 1000);
}

static enum bufferevent_filter_result
idle(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit, enum bufferevent_flush_mode mode,
     void *unused)
{
	return BEV_OK;
}

TEST_OURS(function_that_claims_progress_and_makes_none_does_not_hang)
{
	put_filter_on(NULL, idle);
	write_text(bev, "stuck");
	assert_next("");
	ck_assert_uint_eq(output_length(bev), 5);
}

TEST(read_timeout_restarts_when_the_function_makes_progress)
{
	put_filter_on(shout, NULL);
	bufferevent_set_timeouts(bev, MS(100), NULL);
	bufferevent_enable(bev, EV_READ);
	run_for_ms(60);
	send_text(peer, "x");
	assert_next("read:1");
	assert_after(100, "READING|TIMEOUT");
	ck_assert(loop_is_empty());
}

TEST_OURS(write_timeout_runs_only_while_output_waits)
{
	put_filter_on(NULL, NULL);
	bufferevent_set_timeouts(bev, NULL, MS(100));
	bufferevent_enable(bev, EV_WRITE);
	write_text(bev, "fits");
	run_for_ms(500);
	assert_story("wrote:0");

	fill_socket(bufferevent_getfd(bev));
	bufferevent_setwatermark(below, EV_WRITE, 0, 2);
	write_text(bev, "stuck");
	assert_after(100, "WRITING|TIMEOUT");
}

TEST_EACH(write_timeout_fires_while_output_is_stuck_beneath, 2)
{
	for (int i = 0; i <= _i; i++)
		put_filter_on(NULL, NULL);
	fill_socket(bufferevent_getfd(bev));
	bufferevent_set_timeouts(bev, NULL, MS(100));
	bufferevent_enable(bev, EV_WRITE);
	write_text(bev, "stuck");
	assert_story("wrote:0");
	assert_after(100, "WRITING|TIMEOUT");
}

TEST_OURS(write_timeout_restarts_with_progress_beneath)
{
	static char bytes[4 << 20];
	put_filter_on(NULL, NULL);
	put_filter_on(NULL, NULL);
	bufferevent_set_timeouts(bev, NULL, MS(100));
	bufferevent_write(bev, bytes, sizeof bytes);
	for (int i = 0; i < 3; i++) {
		run_for_ms(60);
		ck_assert_int_gt(read(peer, bytes, sizeof bytes), 0);
		settle();
		/* TCP gives room back when an acknowledgement comes, which is in real time. */
		for (int waits = ON_WINDOWS ? 3 : 0; waits > 0; waits--) {
			usleep(250000);
			settle();
		}
	}
	assert_story("wrote:0");
	assert_after(100, "WRITING|TIMEOUT");
}

/* It passes four bytes, and appends a trailer if its source allows. Then it refuses. */
static enum bufferevent_filter_result
pass_once(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
          enum bufferevent_flush_mode mode, void *unused)
{
	static bool has_passed;
	note("%s", has_passed ? "refused" : "passed");
	if (has_passed)
		return BEV_ERROR;
	has_passed = true;
	evbuffer_remove_buffer(from, to, 4);
	evbuffer_add(from, "trailer", 7);
	return BEV_OK;
}

TEST_EACH(function_is_not_handed_what_it_refused_until_something_changes, 2)
{
	put_filter_on(_i ? pass_once : NULL, _i ? NULL : pass_once);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	if (_i) {
		send_text(peer, "body and more");
		settle();
	} else {
		write_text(bev, "body");
	}
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	bufferevent_disable(bev, EV_READ | EV_WRITE);
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	assert_story("passed refused");
}

TEST(read_callback_from_beneath_reaches_the_function_even_with_no_data)
{
	put_filter_on(blocks, NULL);
	bufferevent_enable(bev, EV_READ);
	bufferevent_trigger(below, EV_READ, 0);
	assert_story("(0,-1,0)");
}

static void
free_the_filter(evutil_socket_t fd, short what, void *unused)
{
	free_bev();
}

TEST(write_that_is_due_beneath_survives_the_free)
{
	put_filter_on(NULL, NULL);
	write_text(bev, "last words");
	event_base_once(base, -1, EV_TIMEOUT, free_the_filter, NULL, NULL);
	settle();
	ck_assert_str_eq(received_text(peer), "last words");
}

static void
write_and_free(struct bufferevent *filter, void *unused)
{
	write_text(filter, " words");
	bufferevent_free(filter);
}

TEST(what_a_write_callback_appends_before_it_frees_is_handed_down)
{
	struct bufferevent *filter = bufferevent_filter_new(bev, NULL, NULL, 0, NULL, NULL);
	bufferevent_setcb(filter, NULL, write_and_free, NULL, NULL);
	write_text(filter, "last");
	settle();
	ck_assert_str_eq(received_text(peer), "last words");
}

static void
write_and_free_from_the_loop(evutil_socket_t fd, short what, void *unused)
{
	write_text(bev, "last words");
	free_bev();
}

/* Only one callback runs between polls, so the queued one is worth a turn. */
TEST(filter_freed_with_a_callback_queued_leaves_a_turn_for_the_write)
{
	struct event_config *config = event_config_new();
	event_config_set_max_dispatch_interval(config, NULL, 1, 0);
	struct event_base *limited = event_base_new_with_config(config);
	int fds[2];
	socket_pair(fds);
	free_bev();
	bev = bufferevent_filter_new(bufferevent_socket_new(limited, fds[0], BEV_OPT_CLOSE_ON_FREE),
	                             NULL, NULL, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS,
	                             NULL, NULL);
	note_all(bev, "");
	event_base_once(limited, -1, EV_TIMEOUT, write_and_free_from_the_loop, NULL, NULL);
	event_base_dispatch(limited);
	ck_assert_str_eq(received_text(fds[1]), "last words");
	event_base_free(limited);
	event_config_free(config);
}

TEST(close_on_free_takes_the_stream_beneath_along)
{
	int fd = bufferevent_getfd(bev);
	bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, note_context_freed,
	                             "context");
	free_bev();
	assert_story("");
	assert_next("context freed");
	ck_assert(!is_open(fd));
}

TEST(otherwise_the_stream_beneath_reads_on_without_callbacks)
{
	bufferevent_free(bufferevent_filter_new(bev, NULL, NULL, 0, NULL, NULL));
	ck_assert(bev->readcb == NULL && bev->writecb == NULL && bev->errorcb == NULL);
	send_text(peer, "plain");
	assert_next("");
	ck_assert_str_eq(read_text(bev), "plain");
}

static void
take_off_the_filter(struct bufferevent *filter, void *label)
{
	note_and_drain(filter, label);
	bufferevent_free(filter);
	note_all(bev, "plain.");
}

TEST(filter_may_be_taken_off_inside_its_own_callback)
{
	struct bufferevent *filter = bufferevent_filter_new(bev, NULL, NULL, 0, NULL, NULL);
	bufferevent_setcb(filter, take_off_the_filter, NULL, NULL, "");
	bufferevent_enable(filter, EV_READ);
	settle();
	send_text(peer, "one");
	assert_next("read:3");
	send_text(peer, "four");
	assert_next("plain.read:4");
}

TEST_OURS(data_moves_again_after_input_that_was_put_back_is_drained)
{
	put_filter_on(NULL, NULL);
	bufferevent_setwatermark(bev, EV_READ, 0, 4);
	bufferevent_enable(bev, EV_READ);
	evbuffer_prepend(bufferevent_get_input(bev), "back", 4);
	send_text(peer, "new");
	settle();
	send_text(peer, "er");
	settle();
	ck_assert_uint_le(input_length(below), 3);
	ck_assert_str_eq(read_text(bev), "back");
	settle();
	ck_assert_uint_eq(input_length(bev), 4);
}

TEST_OURS(what_a_read_flush_yields_reaches_the_filter_above)
{
	put_filter_on(blocks, NULL);
	put_filter_on(NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "ab");
	assert_next("(2,-1,0)");
	bufferevent_flush(bev, EV_READ, BEV_FINISHED);
	assert_next("(2,-1,2) read:2");
}
