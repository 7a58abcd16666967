/* How much one read or write moves. */
#include <fcntl.h>
#include <stdio.h>

#include "rig.h"
#include "support/faults.h"

enum { PIECE = 4096, PIECES = 25 };

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static size_t taken;

TEST_OURS(stream_socket_takes_all_output_in_one_write)
{
	SKIP_ON_WINDOWS("a way to ask whether a socket blocks");
	bufferevent_setwatermark(bev, EV_WRITE, SIZE_MAX, 0);
	write_filler(bev, 100000);
	assert_next("wrote:0");
	ck_assert_int_eq(bufferevent_get_max_single_write(bev), 16384);
}

TEST(caps_bind_each_transfer)
{
	bufferevent_setwatermark(bev, EV_WRITE, SIZE_MAX, 0);
	ck_assert_int_eq(bufferevent_set_max_single_write(bev, 16384), 0);
	write_filler(bev, 20000);
	assert_next("wrote:3616 wrote:0");

	ck_assert_int_eq(bufferevent_set_max_single_read(bev, 4), 0);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 10);
	assert_next("read:4 read:8 read:10");
	ck_assert_int_eq(bufferevent_get_max_to_read(bev), 4);
}

TEST_EACH(zero_or_huge_cap_restores_the_default, 2)
{
	bufferevent_set_max_single_read(bev, 7);
	bufferevent_set_max_single_write(bev, 7);
	bufferevent_set_max_single_read(bev, _i ? SIZE_MAX : 0);
	bufferevent_set_max_single_write(bev, _i ? SIZE_MAX : 0);
	ck_assert_int_eq(bufferevent_get_max_single_read(bev), 16384);
	ck_assert_int_eq(bufferevent_get_max_to_write(bev), 16384);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 100);
	assert_next("read:100");
}

TEST_OURS(read_cap_is_shared_with_the_input_buffer)
{
	bufferevent_set_max_single_read(bev, 50000);
	ck_assert_uint_eq(evbuffer_get_max_read(bev->input), 50000);
	evbuffer_set_max_read(bev->input, 6);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 10);
	assert_next("read:6 read:10");
}

TEST_EACH(message_sockets_keep_their_write_sizes, 2)
{
	int fds[2], type = _i ? SOCK_SEQPACKET : SOCK_DGRAM;
	static char message[32768];
	message_pair(type, fds);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	write_filler(bev, 20000);
	assert_next("wrote:0");
	ck_assert_int_eq(read(fds[1], message, sizeof message), 16384);
	ck_assert_int_eq(read(fds[1], message, sizeof message), 3616);
}

/* Such as SCTP, which refuses a large write. A socket that lacks TCP's options stands in for it. */
TEST(stream_socket_of_another_protocol_keeps_the_16_kib_write_cap)
{
	SKIP_OFF_LINUX("a fault in getsockopt");
	int fds[2];
	tcp_pair(fds);
	refuse_system_call("getsockopt", ENOPROTOOPT);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setwatermark(bev, EV_WRITE, SIZE_MAX, 0);
	write_filler(bev, 20000);
	assert_next("wrote:3616 wrote:0");
}

TEST_OURS(cap_raises_the_size_of_a_read_from_a_pipe)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(bev, note_and_drain, NULL, NULL, "");
	bufferevent_set_max_single_read(bev, 20000);
	bufferevent_enable(bev, EV_READ);
	send_filler(fds[1], 25000);
	assert_next("read:20000 read:5000");
}

TEST(pipe_keeps_the_16_kib_write_cap)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	open_on(fds[1], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setwatermark(bev, EV_WRITE, SIZE_MAX, 0);
	write_filler(bev, 20000);
	assert_next("wrote:3616 wrote:0");
}

static void
take_a_piece(struct bufferevent *stream, void *unused)
{
	char piece[PIECE];
	taken += bufferevent_read(stream, piece, sizeof piece);
}

static void
take_a_piece_and_disable(struct bufferevent *stream, void *unused)
{
	take_a_piece(stream, NULL);
	bufferevent_disable(stream, EV_READ);
}

static void
take_a_piece_and_break(struct bufferevent *stream, void *unused)
{
	take_a_piece(stream, NULL);
	event_base_loopbreak(base);
}

static void
note_taken(struct bufferevent *stream, short what, void *unused)
{
	note("%s after %zu", what & BEV_EVENT_EOF ? "EOF" : "other", taken / PIECE);
}

/* Plain, deferred, or seen through a filter. */
static void
send_pieces_to(bufferevent_data_cb reader, int variant)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE | (variant == 1 ? BEV_OPT_DEFER_CALLBACKS : 0));
	if (variant == 2)
		bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	bufferevent_setcb(bev, reader, NULL, note_taken, NULL);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, PIECES * PIECE);
	shutdown(peer, SHUT_WR);
}

TEST_EACH(callback_that_takes_4096_bytes_gets_everything_before_eof, 3)
{
	send_pieces_to(take_a_piece, _i);
	assert_next("EOF after 25");
}

TEST_EACH(callback_that_disables_gets_the_next_piece_at_each_enable, 3)
{
	send_pieces_to(take_a_piece_and_disable, _i);
	for (size_t pieces = 1; pieces <= PIECES; pieces++) {
		assert_next("");
		ck_assert_uint_eq(taken, pieces * PIECE);
		bufferevent_enable(bev, EV_READ);
	}
	assert_next("EOF after 25");
}

TEST_EACH(callback_that_breaks_the_loop_gets_one_piece_for_each_loop, 3)
{
	send_pieces_to(take_a_piece_and_break, _i);
	for (size_t pieces = 1; pieces <= PIECES; pieces++) {
		assert_next("");
		ck_assert_uint_eq(taken, pieces * PIECE);
	}
	assert_next("EOF after 25");
}

static void
take_a_byte(struct bufferevent *stream, void *unused)
{
	taken += evbuffer_drain(stream->input, 1) == 0;
}

TEST(callback_runs_no_more_than_once_for_each_4096_bytes)
{
	send_pieces_to(take_a_byte, 0);
	settle();
	ck_assert_uint_eq(taken, PIECES);
}

TEST(each_turn_makes_one_read)
{
	bufferevent_set_max_single_read(bev, 4);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 10);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("read:4");
}

#ifdef EVENT__HAVE_SYS_SENDFILE_H
TEST_OURS(neighbouring_file_extents_go_in_one_write_under_the_cap)
{
	FILE *file = tmpfile();
	ck_assert(file != NULL && fputs("0123456789", file) >= 0 && fflush(file) == 0);
	open_socket(BEV_OPT_CLOSE_ON_FREE);
	for (int offset = 6; offset >= 0; offset -= 3)
		evbuffer_add_file(bufferevent_get_output(bev), dup(fileno(file)), offset, 3);
	write_text(bev, "!");
	bufferevent_setwatermark(bev, EV_WRITE, 100, 0);
	bufferevent_set_max_single_write(bev, 7);
	assert_next("wrote:3 wrote:1 wrote:0");
	ck_assert_str_eq(received_text(peer), "678345012!");
	fclose(file);
}
#endif
