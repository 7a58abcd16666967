/* How much memory buffers hold, and what they do without it. */
#include <limits.h>

#include <event2/bufferevent.h>
#include <event2/thread.h>

#include "buffers.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static void
set_up(void)
{
	watch_memory();
	buffers_set_up();
}

TEST_FIXTURE(set_up, buffers_tear_down)

TEST(an_emptied_buffer_holds_no_data_memory)
{
	struct iovec room;
	long idle = live_bytes();
	evbuffer_add(buf, sample(100000), 100000);
	evbuffer_prepend(buf, "a", 1);
	evbuffer_reserve_space(buf, 500000, &room, 1);
	evbuffer_add_buffer(other, buf);
	evbuffer_expand(other, 5000);
	evbuffer_drain(other, SIZE_MAX);
	ck_assert_int_eq(live_bytes(), idle);
}
END_TEST

TEST_OURS(calls_that_add_nothing_keep_no_memory)
{
	int fds[2];
	socket_pair(fds);
	long idle = live_bytes();
	ck_assert_int_eq(evbuffer_read(buf, fds[0], -1), -1);
	ck_assert_int_eq(evbuffer_add_printf(buf, "%s", ""), 0);
	ck_assert_int_eq(evbuffer_add(buf, "", 0), 0);
	ck_assert_int_eq(live_bytes(), idle);
}
END_TEST

TEST_EACH(a_few_bytes_from_a_large_read_hold_little, 2)
{
	int fds[2];
	socket_pair(fds);
	long idle = live_bytes();
	for (int i = 0; i < 20; i++) {
		send_text(fds[1], "a few");
		ck_assert_int_eq(evbuffer_read(buf, fds[0], _i ? INT_MAX : 256 * 1024), 5);
	}
	ck_assert_int_lt(live_bytes() - idle, 2000);
}
END_TEST

TEST_EACH(packets_that_are_read_one_by_one_share_their_storage, 2)
{
	int fds[2];
	size_t len = _i ? 1024 : 1400;
	socket_pair(fds);
	for (int i = 0; i < 100; i++)
		if (write(fds[1], sample(len), len) > 0)
			evbuffer_read(buf, fds[0], -1);
	ck_assert_uint_eq(evbuffer_get_length(buf), 100 * len);
	ck_assert_int_lt(live_bytes(), 2 * 100 * len);
}
END_TEST

TEST_EACH(part_of_a_message_takes_little_more_than_its_size, 8)
{
	size_t len = (size_t[]){ 1100, 9000, 33000, 70000 }[_i / 2];
	int fds[2];
	socket_pair(fds);
	base_set_up();
	struct bufferevent *bev = bufferevent_socket_new(base, fds[0], 0);
	bufferevent_setwatermark(bev, EV_READ, _i % 2 ? 1000000 : 0, 0);
	bufferevent_enable(bev, EV_READ);
	run_one_turn();
	long idle = live_bytes();
	ck_assert_int_eq(write(fds[1], sample(len), len), len);
	RUN_UNTIL(evbuffer_get_length(bufferevent_get_input(bev)) == len);
	ck_assert(holds(bufferevent_get_input(bev), sample(len), len));
	ck_assert_int_lt(live_bytes() - idle, len < 2048 ? 2500 : len + 12000);
	bufferevent_free(bev);
	base_tear_down();
}
END_TEST

TEST(small_additions_leave_little_room_unused)
{
	long idle = live_bytes();
	for (long len = 100; len < 300000; len += 100) {
		evbuffer_add(buf, sample(100), 100);
		ck_assert_int_lt(live_bytes() - idle, len * 5 / 4 + 4500);
	}
}
END_TEST

TEST_EACH(small_commits_of_large_reservations_waste_little, 3)
{
	struct iovec room;
	for (int i = 0; i < 5000; i++) {
		evbuffer_reserve_space(buf, (ev_ssize_t[]){ 4000, 4096, 65536 }[_i], &room, 1);
		room.iov_len = 100;
		evbuffer_commit_space(buf, &room, 1);
	}
	ck_assert_uint_eq(evbuffer_get_length(buf), 500000);
	ck_assert_int_lt(live_bytes(), 4 * 500000);
}
END_TEST

TEST(reserving_with_one_vector_and_two_by_turns_wastes_little)
{
	struct iovec room[2];
	for (int i = 0; i < 5000; i++) {
		evbuffer_reserve_space(buf, 65536, room, 1 + i % 2);
		room[0].iov_len = room[0].iov_len < 100 ? room[0].iov_len : 100;
		evbuffer_commit_space(buf, room, 1);
	}
	ck_assert_int_lt(live_bytes(), 4 * evbuffer_get_length(buf));
}
END_TEST

/* Some programs take the argument to be the size of the whole buffer. */
TEST(expanding_by_the_length_before_each_add_wastes_little)
{
	evbuffer_add(buf, sample(300000), 300000);
	for (int i = 0; i < 200; i++) {
		evbuffer_expand(buf, evbuffer_get_length(buf) + 10);
		evbuffer_add(buf, sample(10), 10);
	}
	ck_assert_int_lt(live_bytes(), 5 * 300000);
}
END_TEST

TEST(a_header_and_trailer_take_little_beside_a_large_body)
{
	for (int i = 0; i < 100; i++) {
		evbuffer_add(other, sample(8192), 8192);
		evbuffer_prepend(other, "2000\r\n", 6);
		evbuffer_add_printf(other, "\r\n");
		evbuffer_add_buffer(buf, other);
	}
	ck_assert_int_lt(live_bytes(), 5 * evbuffer_get_length(buf) / 2);
}
END_TEST

TEST_OURS(formatted_text_that_fits_joins_the_last_extent)
{
	evbuffer_add(buf, sample(970), 970);
	evbuffer_add_printf(buf, "%d", 42);
	ck_assert_uint_eq(evbuffer_get_contiguous_space(buf), 972);
}
END_TEST

static bool
configure_a_buffer(void)
{
	struct evbuffer *made = evbuffer_new();
	if (made == NULL)
		return false;
	bool done = evbuffer_add_cb(made, note_change, "cb") != NULL &&
	            evbuffer_defer_callbacks(made, base) == 0;
#ifndef EVENT__DISABLE_THREAD_SUPPORT
	done = done && evbuffer_enable_locking(made, NULL) == 0;
#endif
	evbuffer_free(made);
	return done;
}

static bool
read_a_file(void)
{
	int fd = file_of("contents", 8);
	evbuffer_set_flags(other, EVBUFFER_FLAG_DRAINS_TO_FD);
	bool done = evbuffer_add_file(buf, fd, 0, -1) == 0;
	ck_assert(is_open(fd));
	ck_assert_str_eq(text_of(buf), done ? "contents" : "");
	if (done && evbuffer_add_file(other, fd = dup(fd), 0, -1) == 0) {
		done = evbuffer_pullup(other, -1) != NULL;
		ck_assert_str_eq(text_of(other), "contents");
	} else {
		done = false;
		ck_assert_int_eq(close(fd), 0);
	}
	evbuffer_drain(buf, SIZE_MAX);
	evbuffer_drain(other, SIZE_MAX);
	return done;
}

static void
survive_each_refusal(bool (*scene)(void))
{
#ifndef EVENT__DISABLE_THREAD_SUPPORT
	evthread_use_pthreads();
#endif
	base_set_up();
	refuse_each_allocation(scene);
	base_tear_down();
}

/* The random sequences of calls cover those that move bytes. */
TEST(setting_up_survives_each_refused_allocation)
{
	survive_each_refusal(configure_a_buffer);
}
END_TEST

TEST_OURS(reading_sendfile_data_survives_each_refused_allocation)
{
	survive_each_refusal(read_a_file);
}
END_TEST

static void
ignore_lengths(struct evbuffer *buffer, size_t old_len, size_t new_len, void *unused)
{
}

TEST_OURS(a_failed_setcb_keeps_the_old_callbacks)
{
	evbuffer_add_cb(buf, note_change, "kept");
	refuse_allocation(1);
	ck_assert_int_eq(evbuffer_setcb(buf, ignore_lengths, NULL), -1);
	add_text(buf, "a");
	ck_assert_str_eq(story(), "kept:0+1-0");
}
END_TEST

#endif
