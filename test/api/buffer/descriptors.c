/* evbuffer_read and evbuffer_write. */
#include <limits.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "buffers.h"

static int fds[2];

static void
set_up(void)
{
	buffers_set_up();
	socket_pair(fds);
}

TEST_FIXTURE(set_up, buffers_tear_down)

TEST(read_tells_data_from_waiting_and_from_the_end)
{
	evbuffer_add_cb(buf, note_change, "cb");
	ck_assert_int_eq(evbuffer_read(buf, fds[0], -1), -1);
	ck_assert_int_eq(errno, EAGAIN);
	send_text(fds[1], "hello");
	close(fds[1]);
	ck_assert_int_eq(evbuffer_read(buf, fds[0], 0), 0);
	ck_assert_int_eq(evbuffer_read(buf, fds[0], 2), 2);
	ck_assert_int_eq(evbuffer_read(buf, fds[0], -1), 3);
	ck_assert_int_eq(evbuffer_read(buf, fds[0], -1), 0);
	ck_assert_str_eq(extents_of(buf), "hello");
	ck_assert_str_eq(story(), "cb:0+2-0 cb:2+3-0");
}
END_TEST

TEST(a_read_without_a_limit_takes_4096_bytes)
{
	SKIP_ON_WINDOWS("I/O on what is not a socket");
	ck_assert_int_eq(evbuffer_read(buf, file_of(sample(9000), 9000), -1), 4096);
	ck_assert(holds(buf, sample(4096), 4096));
}
END_TEST

TEST(reads_fill_the_room_that_expand_made)
{
	SKIP_ON_WINDOWS("I/O on what is not a socket");
	int fd = file_of(sample(20000), 20000);
	evbuffer_expand(buf, 30000);
	while (evbuffer_read(buf, fd, -1) > 0)
		continue;
	ck_assert_uint_eq(evbuffer_get_contiguous_space(buf), 20000);
	ck_assert(holds(buf, sample(20000), 20000));
}
END_TEST

TEST_OURS(a_larger_limit_is_honoured)
{
	SKIP_ON_WINDOWS("I/O on what is not a socket");
	int fd = file_of(sample(2000000), 2000000);
	ck_assert_int_eq(evbuffer_read(buf, fd, 100000), 100000);
	ck_assert_int_eq(evbuffer_read(buf, fd, 900000), 900000);
	ck_assert_int_eq(evbuffer_read(buf, fd, INT_MAX), 1000000);
	ck_assert_int_eq(evbuffer_read(buf, fd, INT_MAX), 0);
	ck_assert(holds(buf, sample(2000000), 2000000));
}
END_TEST

TEST_OURS(max_read_caps_every_read)
{
	SKIP_ON_WINDOWS("I/O on what is not a socket");
	int fd = file_of(sample(50000), 50000);
	ck_assert_uint_eq(evbuffer_get_max_read(buf), 4096);
	ck_assert_int_eq(evbuffer_set_max_read(buf, 10000), 0);
	ck_assert_int_eq(evbuffer_set_max_read(buf, (size_t)INT_MAX + 1), -1);
	ck_assert_uint_eq(evbuffer_get_max_read(buf), 10000);
	ck_assert_int_eq(evbuffer_read(buf, fd, -1), 10000);
	ck_assert_int_eq(evbuffer_read(buf, fd, 20000), 10000);
	ck_assert_int_eq(evbuffer_read(buf, fd, 5), 5);
}
END_TEST

TEST(a_datagram_is_read_whole_whatever_room_is_left)
{
	message_pair(SOCK_DGRAM, fds);
	evbuffer_add(buf, sample(900), 900);
	ck_assert_int_eq(write(fds[1], sample(3900) + 900, 3000), 3000);
	ck_assert_int_eq(evbuffer_read(buf, fds[0], -1), 3000);
	ck_assert(holds(buf, sample(3900), 3900));
}
END_TEST

TEST(write_gathers_extents_up_to_the_limit)
{
	add_extents(buf, "ab|cd|ef");
	ck_assert_int_eq(evbuffer_write_atmost(buf, fds[0], 3), 3);
	ck_assert_str_eq(text_of(buf), "def");
	ck_assert_int_eq(evbuffer_write(buf, fds[0]), 3);
	evbuffer_read(other, fds[1], -1);
	ck_assert_str_eq(text_of(other), "abcdef");
}
END_TEST

TEST(one_write_takes_128_extents)
{
	for (int i = 0; i < 200; i++)
		evbuffer_add_reference(buf, "x", 1, NULL, NULL);
	ck_assert_int_eq(evbuffer_write(buf, fds[0]), 128);
}
END_TEST

TEST(writing_nothing_fails_and_leaves_errno)
{
	errno = EDOM;
	int from_empty = evbuffer_write(buf, fds[0]), error = errno;
	ck_assert(from_empty == -1 && error == EDOM);
	add_text(buf, "a");
	ck_assert_int_eq(evbuffer_write_atmost(buf, fds[0], 0), -1);
}
END_TEST

TEST(a_short_write_drains_only_what_went)
{
	enum { LEN = 4000000 };
	evbuffer_add(buf, sample(LEN), LEN);
	int sent = evbuffer_write(buf, fds[0]), more;
	while ((more = evbuffer_write(buf, fds[0])) > 0 && ON_WINDOWS) /* TCP finds more room. */
		sent += more;
	ck_assert(sent > 0 && sent < LEN);
	ck_assert_int_eq(more, -1);
	ck_assert_int_eq(errno, EAGAIN);
	ck_assert(holds(buf, sample(LEN) + sent, LEN - sent));
}
END_TEST

static void
write_to_closed_socket(void)
{
	signal(SIGPIPE, SIG_DFL);
	evbuffer_write(buf, fds[0]);
}

TEST(write_raises_sigpipe_as_the_system_call_does)
{
	SKIP_ON_WINDOWS("SIGPIPE");
	add_text(buf, "a");
	close(fds[1]);
	int status = status_of_child(write_to_closed_socket);
	ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}
END_TEST
