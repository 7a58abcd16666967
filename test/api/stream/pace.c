/* A read takes 4096 bytes a turn, and more only where no program can be surprised. */
#include "rig.h"

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static struct bufferevent *target;

static void
receive(size_t len, bufferevent_data_cb reader)
{
	bufferevent_setcb(bev, reader, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, len);
}

TEST_EACH(each_turn_brings_4096_bytes, 3)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE | (_i == 1 ? BEV_OPT_DEFER_CALLBACKS : 0));
	if (_i == 2)
		bufferevent_set_max_single_read(bev, 16384);
	receive(100000, note_and_drain);
	for (int turn = 0; turn < 24; turn++) {
		event_base_loop(base, EVLOOP_ONCE);
		assert_story("read:4096");
	}
}

TEST(low_mark_strands_no_tail_that_shares_a_read_with_it)
{
	bufferevent_setwatermark(bev, EV_READ, 10000, 0);
	receive(12000, note_and_drain);
	assert_next("read:12000");
}

TEST(rest_of_a_message_does_not_follow_to_another_descriptor)
{
	int fds[2], stream[2];
	message_pair(SOCK_DGRAM, fds);
	socket_pair(stream);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	peer = fds[1];
	receive(9000, note_and_drain);
	event_base_loop(base, EVLOOP_ONCE);
	bufferevent_setfd(bev, stream[0]);
	assert_next("read:4096");
}

TEST_OURS(read_reaches_the_low_mark)
{
	bufferevent_setwatermark(bev, EV_READ, 50000, 0);
	receive(55000, note_read);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("read:53248");
	assert_next("read:55000");
}

TEST_OURS_EACH(long_message_arrives_whole_at_the_same_pace, 2)
{
	int fds[2], type = _i ? SOCK_SEQPACKET : SOCK_DGRAM;
	message_pair(type, fds);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	peer = fds[1];
	receive(9000, note_and_drain);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("read:4096");
	bufferevent_disable(bev, EV_READ);
	ck_assert(loop_is_empty());
	bufferevent_enable(bev, EV_READ);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("read:4096");
	send_filler(peer, 10);
	assert_next("read:808 read:10");
}

static void
relay(struct bufferevent *stream, void *label)
{
	note_read(stream, label);
	bufferevent_write_buffer(target, stream->input);
}

static int
open_target(int type)
{
	int fds[2];
	ck_assert_int_eq(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, fds), 0);
	target = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	return fds[0];
}

TEST_OURS(relay_reads_64_kib)
{
	SKIP_ON_WINDOWS("a way to ask whether a socket blocks");
	open_target(SOCK_STREAM);
	receive(100000, relay);
	assert_next("read:4096 read:65536 read:30368");
	bufferevent_free(target);
}

TEST_EACH(relay_keeps_the_pace_for_a_target_that_is_full_or_takes_messages, 2)
{
	int fd = open_target(_i ? SOCK_SEQPACKET : SOCK_STREAM);
	if (_i == 0)
		fill_socket(fd);
	receive(10000, relay);
	assert_next("read:4096 read:4096 read:1808");
	bufferevent_free(target);
}

enum look { COPY, PEEK, PEEK_FROM, PULL_UP, SEARCH, READ_LINE, SHARE, DRAIN, LOOKS };
static enum look look;

static void
share(struct evbuffer *input)
{
	struct evbuffer *view = evbuffer_new();
	ck_assert_int_eq(evbuffer_add_buffer_reference(view, input), 0);
	evbuffer_free(view);
}

static void
look_and_relay(struct bufferevent *stream, void *label)
{
	struct evbuffer *input = stream->input;
	struct evbuffer_ptr at;
	note_read(stream, label);
	if (look == COPY)
		evbuffer_copyout(input, &(char){ 0 }, 1);
	else if (look == PEEK)
		evbuffer_peek(input, -1, NULL, &(struct evbuffer_iovec){ 0 }, 1);
	else if (look == PEEK_FROM && evbuffer_ptr_set(input, &at, 1, EVBUFFER_PTR_SET) == 0)
		evbuffer_peek(input, -1, &at, &(struct evbuffer_iovec){ 0 }, 1);
	else if (look == PULL_UP)
		evbuffer_pullup(input, -1);
	else if (look == SEARCH)
		evbuffer_search(input, "x", 1, NULL);
	else if (look == READ_LINE)
		ck_assert_ptr_null(evbuffer_readln(input, NULL, EVBUFFER_EOL_LF));
	else if (look == SHARE)
		share(input);
	else
		evbuffer_drain(input, 1);
	bufferevent_write_buffer(target, input);
}

TEST_EACH(callback_that_looks_at_the_input_is_no_relay, LOOKS)
{
	look = _i;
	open_target(SOCK_STREAM);
	receive(10000, look_and_relay);
	assert_next("read:4096 read:4096 read:1808");
	bufferevent_free(target);
}

TEST(relay_ends_with_its_callback_and_outlives_its_target)
{
	open_target(SOCK_STREAM);
	receive(4096, relay);
	assert_next("read:4096");
	receive(5000, note_and_drain);
	assert_next("read:4096 read:904");
	bufferevent_free(target);
	receive(5000, note_and_drain);
	assert_next("read:4096 read:904");
}
