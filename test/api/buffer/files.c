/* File data: mapped, read in, or sent by sendfile. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <event2/bufferevent.h>

#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

static int
digits_file(void)
{
	return file_of("0123456789", 10);
}

static void
add_digits_for_sendfile(void)
{
	evbuffer_set_flags(buf, EVBUFFER_FLAG_DRAINS_TO_FD);
	ck_assert_int_eq(evbuffer_add_file(buf, digits_file(), 0, 10), 0);
}

/* What each write of the buffer delivers. */
static const char *
writes_of(struct evbuffer *from, ev_ssize_t limit)
{
	int fds[2];
	char text[64];
	socket_pair(fds);
	while (evbuffer_write_atmost(from, fds[0], limit) > 0)
		note("%.*s", (int)read(fds[1], text, sizeof text), text);
	return story();
}

static void
note_segment_cleanup(const struct evbuffer_file_segment *segment, int flags, void *fd)
{
	note("flags=%d %s", flags, is_open(*(int *)fd) ? "open" : "closed");
}

TEST_EACH(a_segment_reads_as_ordinary_data_at_any_offset, 8)
{
	static const unsigned flags[] = { 0, EVBUF_FS_DISABLE_MMAP, EVBUF_FS_DISABLE_SENDFILE,
		                          EVBUF_FS_DISABLE_LOCKING };
	ev_off_t len = _i & 4 ? 150000 : 100;
	int fd = file_of(sample(200000), 200000);
	lseek(fd, 7, SEEK_SET);
	struct evbuffer_file_segment *segment =
		evbuffer_file_segment_new(fd, 5001, len, flags[_i & 3]);
	ck_assert_int_eq(evbuffer_add_file_segment(buf, segment, 10, -1), 0);
	ck_assert_int_eq(evbuffer_add_file_segment(other, segment, 1, 2), 0);
	evbuffer_file_segment_free(segment);
	ck_assert(holds(buf, sample(0) + 5011, len - 10));
	ck_assert(holds(other, sample(0) + 5002, 2));
	ck_assert_int_eq(lseek(fd, 0, SEEK_CUR), 7);
	ck_assert_int_eq(evbuffer_add_buffer_reference(other, buf), -1);
}
END_TEST

TEST_EACH(a_segment_goes_with_its_last_byte_and_handle, 2)
{
	int fd = digits_file();
	struct evbuffer_file_segment *segment =
		evbuffer_file_segment_new(fd, 0, -1, _i ? EVBUF_FS_CLOSE_ON_FREE : 0);
	evbuffer_file_segment_add_cleanup_cb(segment, note_segment_cleanup, &fd);
	evbuffer_add_file_segment(buf, segment, 0, 4);
	evbuffer_file_segment_free(segment);
	evbuffer_drain(buf, 3);
	ck_assert_str_eq(story(), "");
	evbuffer_drain(buf, 1);
	ck_assert_str_eq(story(), _i ? "flags=1 closed" : "flags=0 open");
}
END_TEST

#ifdef EVENT__HAVE_SYS_SENDFILE_H
TEST(file_and_memory_data_go_in_separate_writes)
{
	add_text(buf, "head");
	add_digits_for_sendfile();
	add_text(buf, "tail");
	evbuffer_drain(buf, 1);
	evbuffer_add_buffer(other, buf);
	ck_assert_str_eq(writes_of(other, -1), "ead 0123456789 tail");

	ck_assert_int_eq(evbuffer_clear_flags(buf, EVBUFFER_FLAG_DRAINS_TO_FD), 0);
	evbuffer_add_file(buf, digits_file(), 8, 2);
	add_text(buf, "tail");
	ck_assert_str_eq(writes_of(buf, -1), "89tail");
}
END_TEST
#endif

TEST_OURS_EACH(length_minus_one_stops_at_the_end_of_the_file, 3)
{
	ev_off_t offset = (ev_off_t[]){ 0, 6, 10 }[_i];
	int fd = digits_file();
	ck_assert_int_eq(evbuffer_add_file(buf, fd, offset, -1), 0);
	ck_assert_str_eq(text_of(buf), ((const char *[]){ "0123456789", "6789", "" })[_i]);
	ck_assert_uint_eq(evbuffer_get_length(buf), 10 - offset);
	evbuffer_drain(buf, SIZE_MAX);
	ck_assert(!is_open(fd));
}
END_TEST

TEST_OURS(a_failed_add_leaves_the_handle_with_the_caller)
{
	int fd = digits_file();
	struct evbuffer_file_segment *segment = evbuffer_file_segment_new(fd, 2, 5, 0);
	evbuffer_file_segment_add_cleanup_cb(segment, note_segment_cleanup, &fd);
	ck_assert_int_eq(evbuffer_add_file_segment(buf, segment, 6, -1), -1);
	ck_assert_int_eq(evbuffer_add_file_segment(buf, segment, 2, 4), -1);
	ck_assert_int_eq(evbuffer_add_file_segment(buf, segment, -1, 1), -1);
	ck_assert_int_eq(evbuffer_add_file_segment(buf, segment, 1, INT64_MAX), -1);
	evbuffer_freeze(buf, 0);
	ck_assert_int_eq(evbuffer_add_file_segment(buf, segment, 0, 1), -1);
	ck_assert_str_eq(story(), "");
	evbuffer_file_segment_free(segment);
	ck_assert_str_eq(story(), "flags=0 open");
}
END_TEST

TEST_OURS(a_failed_add_file_never_closes_the_descriptor)
{
	int fd = digits_file();
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 11, -1), -1);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, -1, 1), -1);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 0, -2), -1);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, INT64_MAX, 2), -1);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 0, 11), -1);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 0, 1000000), -1);
	ck_assert_int_eq(evbuffer_add_file(buf, -1, 0, -1), -1);
	evbuffer_freeze(buf, 0);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 0, 1), -1);
	ck_assert(is_open(fd));
	ck_assert_uint_eq(evbuffer_get_length(buf), 0);
}
END_TEST

TEST_OURS_EACH(sendfile_data_can_be_read_after_all, 6)
{
	char out[4];
	add_digits_for_sendfile();
	evbuffer_drain(buf, 2);
	if (_i == 0)
		ck_assert(holds(buf, "23456789", 8));
	else if (_i == 1)
		ck_assert(evbuffer_remove(buf, out, 4) == 4 && memcmp(out, "2345", 4) == 0);
	else if (_i == 2)
		ck_assert_mem_eq(evbuffer_pullup(buf, 4), "2345", 4);
	else if (_i == 3)
		ck_assert_str_eq(text_of(buf), "23456789");
	else if (_i == 4)
		ck_assert_int_eq(evbuffer_search(buf, "56", 2, NULL).pos, 3);
	else
		ck_assert_ptr_null(evbuffer_readline(buf));
}
END_TEST

#ifdef EVENT__HAVE_SYS_SENDFILE_H
TEST_OURS(sendfile_data_can_be_split)
{
	add_digits_for_sendfile();
	add_text(other, "head");
	evbuffer_drain(buf, 1);
	ck_assert_int_eq(evbuffer_remove_buffer(buf, other, 3), 3);
	ck_assert_str_eq(writes_of(other, -1), "head 123");
	ck_assert_str_eq(writes_of(buf, -1), "456789");
}
END_TEST
#endif

TEST_OURS(sendfile_keeps_to_the_limit)
{
	add_digits_for_sendfile();
	ck_assert_str_eq(writes_of(buf, 4), "0123 4567 89");
}
END_TEST

TEST_OURS(sendfile_that_would_block_is_an_error_and_not_the_end)
{
	int fds[2];
	socket_pair(fds);
	fill_socket(fds[0]);
	add_digits_for_sendfile();
	ck_assert_int_eq(evbuffer_write(buf, fds[0]), -1);
	ck_assert_int_eq(errno, EAGAIN);
}
END_TEST

#ifdef EVENT__HAVE_SYS_SENDFILE_H
TEST_OURS(a_file_that_ends_too_soon_is_an_error)
{
	int fd = digits_file();
	char out[10];
	evbuffer_set_flags(buf, EVBUFFER_FLAG_DRAINS_TO_FD);
	evbuffer_add_file(buf, fd, 0, 10);
	ck_assert_int_eq(ftruncate(fd, 4), 0);
	ck_assert_str_eq(writes_of(buf, -1), "0123");
	ck_assert_int_eq(evbuffer_write(buf, file_of("", 0)), -1);
	ck_assert_int_eq(errno, EIO);
	ck_assert_int_eq(evbuffer_remove(buf, out, sizeof out), -1);
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, &(struct iovec){ 0 }, 1), -1);
	ck_assert_ptr_null(evbuffer_pullup(buf, -1));
	ck_assert_uint_eq(evbuffer_get_length(buf), 6);
}
END_TEST
#endif

TEST_OURS(a_descriptor_that_refuses_sendfile_gets_a_plain_write)
{
	SKIP_ON_WINDOWS("I/O on what is not a socket");
	int log = file_of("log:", 4);
	fcntl(log, F_SETFL, O_APPEND);
	add_digits_for_sendfile();
	ck_assert_int_eq(evbuffer_write(buf, log), 10);
	evbuffer_add_file(other, log, 0, -1);
	ck_assert_str_eq(text_of(other), "log:0123456789");
}
END_TEST

/* Large ranges, which stay in the file. */

enum { LARGE = 700000 };

/* Adds "head", the sample and "tail", and returns a descriptor of the file. */
static int
add_large_file(struct evbuffer *to, unsigned flags)
{
	int fd = file_of(sample(LARGE), LARGE), lent = dup(fd);
	struct evbuffer_file_segment *segment = evbuffer_file_segment_new(lent, 0, LARGE, flags);
	add_text(to, "head");
	ck_assert_int_eq(evbuffer_add_file_segment(to, segment, 0, -1), 0);
	add_text(to, "tail");
	evbuffer_file_segment_free(segment);
	close(lent);
	return fd;
}

static const char *
framed_sample(void)
{
	static char whole[LARGE + sizeof "headtail"];
	char *body = memcpy(stpcpy(whole, "head"), sample(LARGE), LARGE);
	memcpy(body + LARGE, "tail", sizeof "tail");
	return whole;
}

TEST_EACH(a_large_file_can_be_read_after_its_descriptor_is_closed, 6)
{
	static char out[LARGE + 8];
	const char *whole = framed_sample();
	close(add_large_file(buf, 0));
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, NULL, 0), 3);
	if (_i == 0) {
		for (size_t done = 0; done < sizeof out; done += 1001)
			evbuffer_remove(buf, out + done, 1001);
		ck_assert_int_eq(memcmp(out, whole, sizeof out), 0);
	} else if (_i == 1) {
		ck_assert_int_eq(memcmp(evbuffer_pullup(buf, -1), whole, sizeof out), 0);
	} else if (_i == 2) {
		evbuffer_drain(buf, 10);
		ck_assert_int_eq(memcmp(evbuffer_pullup(buf, LARGE - 6), whole + 10, LARGE - 6), 0);
	} else if (_i == 3) {
		while (evbuffer_remove_buffer(buf, other, 30001) > 0)
			continue;
		ck_assert(holds(other, whole, sizeof out));
	} else if (_i == 4) {
		for (size_t at = 0; at <= LARGE; at += at < 40000 ? 1021 : 329589) {
			size_t len = at % 2 ? 8 : 700;
			const char *first = memmem(whole, sizeof out, whole + at, len);
			ck_assert_int_eq(evbuffer_search(buf, whole + at, len, NULL).pos,
			                 first - whole);
		}
	} else {
		SKIP_ON_WINDOWS("I/O on what is not a socket");
		int target = file_of("", 0);
		ck_assert_int_eq(evbuffer_write(buf, target), sizeof out);
		ck_assert_int_eq(pread(target, out, sizeof out, 0), sizeof out);
		ck_assert_int_eq(memcmp(out, whole, sizeof out), 0);
	}
}
END_TEST

TEST_EACH(a_large_file_has_the_lines_that_memory_has, 5)
{
	static char text[200000];
	uint64_t seed = 1;
	for (size_t i = 0; i < sizeof text; i++)
		text[i] = "\r\n\0abc"[random_below(&seed, 6)];
	for (size_t seam = 4096; seam < sizeof text; seam += 4096)
		memcpy(text + seam - 1, ((char[]){ '\r', '\n' }), 2);
	evbuffer_add_file(buf, file_of(text, sizeof text), 0, -1);
	evbuffer_add(other, text, sizeof text);
	size_t len, expected_len, wrong = 0;
	for (char *expected; (expected = evbuffer_readln(other, &expected_len, _i)) != NULL;) {
		char *line = evbuffer_readln(buf, &len, _i);
		wrong +=
			line == NULL || len != expected_len || memcmp(line, expected, len + 1) != 0;
		free(line);
		free(expected);
	}
	ck_assert_uint_eq(wrong, 0);
	ck_assert_ptr_null(evbuffer_readln(buf, NULL, _i));
	ck_assert_uint_eq(evbuffer_get_length(buf), evbuffer_get_length(other));
}
END_TEST

TEST_EACH(a_socket_sends_a_large_file_that_was_moved_to_it, 2)
{
	int fds[2];
	socket_pair(fds);
	base_set_up();
	struct bufferevent *sender = bufferevent_socket_new(base, fds[0], 0);
	struct bufferevent *receiver = bufferevent_socket_new(base, fds[1], 0);
	close(add_large_file(buf, _i ? EVBUF_FS_DISABLE_SENDFILE : 0));
	bufferevent_write_buffer(sender, buf);
	bufferevent_enable(receiver, EV_READ);
	RUN_UNTIL(evbuffer_get_length(bufferevent_get_input(receiver)) == LARGE + 8);
	ck_assert(holds(bufferevent_get_input(receiver), framed_sample(), LARGE + 8));
	bufferevent_free(sender);
	bufferevent_free(receiver);
	base_tear_down();
}
END_TEST

TEST(a_header_and_part_of_a_large_file_make_one_datagram)
{
	int fds[2];
	char out[2000];
	message_pair(SOCK_DGRAM, fds);
	add_large_file(buf, 0);
	ck_assert_int_eq(evbuffer_write_atmost(buf, fds[0], 1400), 1400);
	ck_assert_int_eq(read(fds[1], out, sizeof out), 1400);
	ck_assert_mem_eq(out, framed_sample(), 1400);
}
END_TEST

/* Even after the program has had a mapping of it. */
#ifdef O_DIRECT
TEST_OURS(a_file_for_direct_io_is_read_at_any_offset_and_may_shrink)
{
	static char out[LARGE];
	unsetenv("EVENTAIL_CLASSIC_IO");
	int fd = file_of(sample(LARGE), LARGE);
	fcntl(fd, F_SETFL, O_DIRECT); /* A file system may refuse. */
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 7, LARGE - 10), 0);
	ck_assert_int_eq(evbuffer_copyout(buf, out, LARGE), LARGE - 10);
	ck_assert_mem_eq(out, sample(LARGE) + 7, LARGE - 10);
	ck_assert_int_eq(ftruncate(fd, 3), 0);
	ck_assert_int_eq(evbuffer_copyout(buf, out, LARGE), -1);
	ck_assert_int_eq(errno, EIO);
}
#endif

TEST_OURS_EACH(a_file_that_shrinks_fails_each_call_and_changes_nothing, 2)
{
	if (_i == 1)
		SKIP_ON_WINDOWS("a way to shorten a mapped file");
	static char out[LARGE + 8];
	struct iovec extents[3];
	unsetenv("EVENTAIL_CLASSIC_IO");
	int fd = add_large_file(buf, 0);
	if (_i)
		ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, extents, 3), 3);
	ck_assert_int_eq(ftruncate(fd, 0), 0);
	ck_assert_int_eq(evbuffer_copyout(buf, out, 10), -1);
	ck_assert_int_eq(errno, EIO);
	ck_assert_int_eq(evbuffer_remove(buf, out, sizeof out), -1);
	ck_assert_int_eq(evbuffer_remove_buffer(buf, other, 5000), -1);
	ck_assert_int_eq(evbuffer_search(buf, "tail", 4, NULL).pos, -1);
	ck_assert_ptr_null(evbuffer_readline(buf));
	ck_assert_ptr_null(evbuffer_pullup(buf, 10));
	ck_assert_ptr_null(evbuffer_pullup(buf, -1));
	ck_assert_uint_eq(evbuffer_get_length(buf), LARGE + 8);
	ck_assert_str_eq(writes_of(buf, -1), "head");
	ck_assert_int_eq(errno, EIO);
}
END_TEST

/* A program that has closed them may open them again, or still write to them. */
TEST(a_large_file_takes_none_of_the_standard_descriptors)
{
	int fd = file_of(sample(LARGE), LARGE);
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	ck_assert_int_eq(evbuffer_add_file(buf, fd, 0, LARGE), 0);
	ck_assert(!is_open(STDIN_FILENO) && !is_open(STDOUT_FILENO));
	ck_assert(holds(buf, sample(LARGE), LARGE));
}

TEST(a_large_file_needs_no_descriptor_to_spare_and_leaves_none_open)
{
	int fd = file_of(sample(LARGE), LARGE), next = dup(fd);
	close(next);
	struct evbuffer_file_segment *segment = evbuffer_file_segment_new(fd, 0, LARGE, 0);
	ck_assert_int_eq(evbuffer_add_file_segment(other, segment, 0, -1), 0);
	evbuffer_file_segment_free(segment);
	evbuffer_drain(other, SIZE_MAX);
	ck_assert(!is_open(next));

	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ next, limit.rlim_max });
	segment = evbuffer_file_segment_new(fd, 0, LARGE, 0);
	int result = evbuffer_add_file_segment(buf, segment, 0, -1);
	setrlimit(RLIMIT_NOFILE, &limit);
	evbuffer_file_segment_free(segment);
	close(fd);
	ck_assert_int_eq(result, 0);
	ck_assert(holds(buf, sample(LARGE), LARGE));
}
END_TEST
