/* Reading, writing, endings and changing descriptors. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

TEST(new_stream_has_writing_enabled_and_waits_for_nothing)
{
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_WRITE);
	send_text(peer, "early");
	ck_assert(loop_is_empty());
	assert_story("");
	ck_assert_ptr_eq(bufferevent_get_base(bev), base);
	ck_assert_ptr_null(bufferevent_get_underlying(bev));
	ck_assert_ptr_null(bufferevent_pair_get_partner(bev));
}

TEST(unread_data_causes_no_second_read_callback)
{
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "hello");
	assert_next("read:5");
	bufferevent_disable(bev, EV_READ);
	bufferevent_enable(bev, EV_READ);
	assert_next("");
	ck_assert_str_eq(read_text(bev), "hello");
}

TEST(appends_leave_together_from_the_loop)
{
	write_text(bev, "one ");
	write_text(bev, "two");
	ck_assert_int_eq(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH), 0);
	ck_assert_str_eq(received_text(peer), "");
	ck_assert(event_pending(&bev->ev_write, EV_WRITE, NULL));
	assert_next("wrote:0");
	ck_assert_str_eq(received_text(peer), "one two");
	ck_assert(!event_pending(&bev->ev_write, EV_WRITE, NULL));
}

TEST(whole_buffers_move_in_and_out)
{
	struct evbuffer *buf = evbuffer_new();
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "round trip");
	settle();
	ck_assert_int_eq(bufferevent_read_buffer(bev, buf), 0);
	ck_assert_int_eq(bufferevent_write_buffer(bev, buf), 0);
	ck_assert_uint_eq(evbuffer_get_length(buf), 0);
	settle();
	ck_assert_str_eq(received_text(peer), "round trip");
	evbuffer_free(buf);
}

TEST(disabling_holds_back_queued_output)
{
	write_text(bev, "wait");
	bufferevent_disable(bev, EV_WRITE);
	assert_next("");
	ck_assert_str_eq(received_text(peer), "");
	bufferevent_enable(bev, EV_WRITE);
	assert_next("wrote:0");
	ck_assert_str_eq(received_text(peer), "wait");
}

TEST(each_enable_with_empty_output_gives_one_write_callback)
{
	for (int i = 0; i < 2; i++) {
		bufferevent_enable(bev, EV_WRITE);
		assert_story("");
		assert_next("wrote:0");
	}
}

TEST(write_callback_for_empty_output_waits_for_room)
{
	fill_socket(bufferevent_getfd(bev));
	bufferevent_enable(bev, EV_WRITE);
	assert_next("");
	discard_received(peer);
	assert_next("wrote:0");
}

TEST(output_that_does_not_fit_follows_as_the_peer_reads)
{
	enum { TOTAL = 1 << 20 };
	bufferevent_setcb(bev, NULL, note_write, note_event, "");
	write_filler(bev, TOTAL);
	assert_next("");
	size_t received = 0;
	RUN_UNTIL((received += discard_received(peer)) == TOTAL);
	assert_story("wrote:0");
}

TEST(eof_follows_the_data_and_comes_once)
{
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "bye");
	shutdown(peer, SHUT_WR);
	assert_next("read:3 READING|EOF");
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_WRITE);
	ck_assert(loop_is_empty());

	write_text(bev, "still here");
	assert_next("wrote:0");
	bufferevent_enable(bev, EV_READ);
	assert_next("READING|EOF");
	ck_assert_str_eq(read_text(bev), "bye");
}

TEST(reset_is_a_read_error)
{
	int fds[2];
	expect_resets();
	tcp_pair(fds);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_enable(bev, EV_READ);
	setsockopt(fds[1], SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	close(fds[1]);
	RUN_UNTIL(!(bufferevent_get_enabled(bev) & EV_READ));
	assert_story("READING|ERROR");
	ck_assert_int_eq(event_errno, ECONNRESET);
}

TEST(files_and_memory_leave_in_order)
{
	write_text(bev, "head ");
	write_file(bev, "body ");
	write_text(bev, "tail");
	assert_next("wrote:0");
	ck_assert_str_eq(received_text(peer), "head body tail");
}

TEST(file_waits_for_a_full_socket)
{
	fill_socket(bufferevent_getfd(bev));
	write_file(bev, "body");
	assert_next("");
	discard_received(peer);
	assert_next("wrote:0");
}

TEST_EACH(full_blocking_socket_does_not_stall_the_loop, 2)
{
	int fd = bufferevent_getfd(bev);
	fill_socket(fd);
	fcntl(fd, F_SETFL, 0);
	if (_i == 0)
		write_text(bev, "late");
	else
		write_file(bev, "late");
	assert_next("");
	discard_received(peer);
	assert_next("wrote:0");
}

TEST(full_blocking_pipe_does_not_stall_the_loop)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	fill_socket(fds[1]);
	fcntl(fds[1], F_SETFL, 0);
	open_on(fds[1], BEV_OPT_CLOSE_ON_FREE);
	write_text(bev, "late");
	assert_next("");
	discard_received(fds[0]);
	assert_next("wrote:0");
}

TEST(pipe_is_read_to_its_end)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_enable(bev, EV_READ);
	send_text(fds[1], "piped");
	close(fds[1]);
	assert_next("read:5 READING|EOF");
}

TEST(terminal_is_read_and_written)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
	ck_assert(master >= 0 && unlockpt(master) == 0);
	int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
	open_on(master, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "typed\n");
	settle();
	ck_assert_str_eq(received_text(slave), "typed\n");
	while (input_length(bev) < strlen("typed\r\n"))
		event_base_loop(base, EVLOOP_ONCE);
	ck_assert_str_eq(read_text(bev), "typed\r\n");
}

TEST_OURS(regular_file_is_read_on_every_backend)
{
	SKIP_ON_WINDOWS("a way to watch what is not a socket");
	FILE *file = tmpfile();
	fputs("stored", file);
	rewind(file);
	open_on(fileno(file), 0);
	ck_assert_int_eq(bufferevent_enable(bev, EV_READ), 0);
	assert_next("read:6 READING|EOF");
	fclose(file);
}

TEST(refused_datagram_leaves_reading_on)
{
	struct sockaddr_in address;
	int closed = loopback_socket(SOCK_DGRAM, &address);
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
	refuse_datagrams(closed, &address);
	open_on(fd, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "anyone?");
	run_for_ms(10);
	/* Windows calls it a reset, which ends reading. */
	assert_story(ON_WINDOWS ? "wrote:0 READING|ERROR" : "wrote:0");
	ck_assert_int_eq(bufferevent_get_enabled(bev) & EV_READ, ON_WINDOWS ? 0 : EV_READ);
}

TEST(buffers_are_frozen_at_the_socket_side_except_after_setfd)
{
	write_text(bev, "abc");
	ck_assert_int_eq(evbuffer_add(bev->input, "x", 1), -1);
	ck_assert_int_eq(evbuffer_drain(bev->output, 1), -1);

	bufferevent_setfd(bev, bufferevent_getfd(bev));
	ck_assert_int_eq(evbuffer_add(bev->input, "x", 1), 0);
	ck_assert_int_eq(evbuffer_drain(bev->output, 1), 0);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "y");
	settle();
	ck_assert_int_eq(evbuffer_add(bev->input, "z", 1), -1);
	ck_assert_int_eq(evbuffer_prepend(bev->output, "z", 1), -1);
}

TEST(program_may_thaw_and_empty_the_output)
{
	write_text(bev, "never mind");
	evbuffer_unfreeze(bev->output, 1);
	ck_assert_int_eq(evbuffer_drain(bev->output, SIZE_MAX), 0);
	assert_next("wrote:0");
	ck_assert_str_eq(received_text(peer), "");
}

TEST(setfd_keeps_buffers_and_settings_and_leaves_the_old_descriptor_open)
{
	int old = bufferevent_getfd(bev), fds[2];
	socket_pair(fds);
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "moved");
	ck_assert_int_eq(bufferevent_setfd(bev, fds[0]), 0);
	ck_assert_int_eq(event_get_fd(&bev->ev_read), fds[0]);
	ck_assert_int_eq(event_get_fd(&bev->ev_write), fds[0]);
	send_text(peer, "stale");
	assert_next("wrote:0");
	ck_assert_str_eq(received_text(fds[1]), "moved");
	send_text(fds[1], "new");
	assert_next("read:3");
	ck_assert(is_open(old));
}

TEST(setfd_to_none_stops_waiting_and_to_one_gives_a_write_callback)
{
	int fd = bufferevent_getfd(bev);
	bufferevent_enable(bev, EV_READ);
	ck_assert_int_eq(bufferevent_setfd(bev, -1), 0);
	ck_assert_int_eq(bufferevent_getfd(bev), -1);
	ck_assert(loop_is_empty());
	bufferevent_setfd(bev, fd);
	assert_next("wrote:0");
}

TEST_OURS(replacefd_closes_the_old_descriptor)
{
	int fds[2];
	socket_pair(fds);
	open_socket(0);
	int old = bufferevent_getfd(bev);
	bufferevent_enable(bev, EV_READ);
	ck_assert_int_eq(bufferevent_replacefd(bev, fds[0]), 0);
	ck_assert(!is_open(old));
	ck_assert_int_eq(bufferevent_replacefd(bev, fds[0]), 0);
	assert_next("wrote:0");
	send_text(fds[1], "new");
	assert_next("read:3");
}

TEST(enable_fails_on_a_closed_descriptor_and_keeps_the_bit)
{
	if (strcmp(event_base_get_method(base), "epoll") != 0)
		return; /* The others learn of it only when they poll. */
	open_socket(0);
	close(bufferevent_getfd(bev));
	ck_assert_int_eq(bufferevent_enable(bev, EV_READ), -1);
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_READ | EV_WRITE);
}

TEST(stream_follows_a_descriptor_that_became_a_pipe)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	write_text(bev, "first");
	assert_next("wrote:0");
	dup2(fds[1], bufferevent_getfd(bev));
	write_text(bev, "second");
	assert_next("wrote:0");
	ck_assert_str_eq(received_text(fds[0]), "second");
}

static void
note_change(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *unused)
{
	note("+%zu-%zu", info->n_added, info->n_deleted);
}

TEST(buffer_callbacks_see_each_append_and_each_transfer)
{
	evbuffer_add_cb(bev->output, note_change, NULL);
	evbuffer_add_cb(bev->input, note_change, NULL);
	write_text(bev, "ab");
	write_text(bev, "c");
	assert_next("+2-0 +1-0 +0-3 wrote:0");
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "d");
	assert_next("+1-0 read:1");
}

TEST(write_event_added_by_the_program_does_not_spin)
{
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	event_add(&bev->ev_write, NULL);
	ck_assert(loop_is_empty());
	assert_story("");
}

TEST_OURS(output_for_a_closed_descriptor_is_a_write_error)
{
	if (strcmp(event_base_get_method(base), ON_WINDOWS ? "win32" : "select") == 0)
		return; /* There the loop itself fails. */
	if (strcmp(event_base_get_method(base), "kqueue") == 0)
		return; /* There a closed descriptor is silent, as under libevent. */
	open_socket(0);
	close(bufferevent_getfd(bev));
	write_text(bev, "lost");
	assert_story("");
	assert_next("WRITING|ERROR");
	ck_assert_int_eq(event_errno, EBADF);
}

TEST_OURS(setfd_to_a_closed_descriptor_is_an_error_event)
{
	if (strcmp(event_base_get_method(base), "epoll") != 0)
		return; /* The others find out only when they poll. */
	open_socket(0);
	bufferevent_disable(bev, EV_WRITE);
	bufferevent_enable(bev, EV_READ);
	close(peer);
	ck_assert_int_eq(bufferevent_setfd(bev, peer), 0);
	assert_next("READING|ERROR");
	ck_assert_int_eq(event_errno, EBADF);
}

TEST_OURS(cap_binds_files_too)
{
	bufferevent_setwatermark(bev, EV_WRITE, SIZE_MAX, 0);
	bufferevent_set_max_single_write(bev, 4);
	write_file(bev, "0123456789");
	assert_next("wrote:6 wrote:2 wrote:0");
}
