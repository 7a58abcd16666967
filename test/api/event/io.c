/* Readiness. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/net_tstamp.h>
#endif

#include "actors.h"
#include "support/qemu.h"

static void
set_up(void)
{
	base_set_up_with_fake_time();
	show_results();
}

TEST_FIXTURE(set_up, base_tear_down)

static void
reset_connection(int fd)
{
	OK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger)));
	close(fd);
}

TEST(callback_gets_the_ready_bits_it_asked_for_in_one_call)
{
	int fd = readable_socket(NULL);
	added("a", fd, EV_READ, NULL);
	LOOP_GIVES(0, 1, "a:R");
	added("b", fd, EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "b:W");
	added("c", fd, EV_READ | EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "c:RW");
	added("d", quiet_socket(NULL), EV_READ | EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "d:W");
}
END_TEST

TEST(level_triggered_event_repeats_while_the_kernel_says_so)
{
	int fd = readable_socket(NULL);
	struct event *ev = added("a", fd, EV_READ | EV_PERSIST, NULL);
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a:R");
	LOOP_GIVES(ONE_TURN, 0, "a:R");
	read_a_byte(ev);
	LOOP_GIVES(ONE_TURN, 0, "");
	OK(event_del(ev));
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST(full_socket_is_not_writable)
{
	char sink[4096];
	int peer, fd = quiet_socket(&peer);
	fill_socket(fd);
	added("a", fd, EV_WRITE, NULL);
	LOOP_GIVES(ONE_TURN, 0, "");
	while (read(peer, sink, sizeof sink) > 0)
		continue;
	LOOP_GIVES(0, 1, "a:W");
}
END_TEST

TEST(all_events_on_a_descriptor_fire_newest_first)
{
	int fd = readable_socket(NULL);
	added("a", fd, EV_READ, NULL);
	added("b", fd, EV_WRITE, NULL);
	struct event *c = added("c", fd, EV_READ, NULL);
	added("d", fd, EV_READ, NULL);
	OK(event_del(c));
	LOOP_GIVES(0, 1, "d:R b:W a:R");
}
END_TEST

TEST(deleting_one_direction_leaves_the_other)
{
	int peer, fd = quiet_socket(&peer);
	added("reader", fd, EV_READ, NULL);
	OK(event_del(added("writer", fd, EV_WRITE, NULL)));
	assert_loop_rests();
	send_text(peer, "x");
	LOOP_GIVES(0, 1, "reader:R");
}
END_TEST

TEST(reset_reads_as_both_directions)
{
	int fds[2];
	tcp_pair(fds);
	fill_socket(fds[0]);
	reset_connection(fds[1]);
	added("wait", fds[0], EV_READ, NULL);
	LOOP_GIVES(0, 1, "wait:R");
	added("a", fds[0], EV_READ | EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "a:RW");
}
END_TEST

TEST_EACH(pipe_whose_other_end_closed_is_ready, 2)
{
	int fds[2];
	OK(pipe2(fds, O_NONBLOCK));
	fill_socket(fds[1]);
	while (_i == 0 && read(fds[0], (char[4096]){ 0 }, 4096) > 0)
		continue;
	added("a", fds[_i], _i ? EV_WRITE : EV_READ, NULL);
	close(fds[!_i]);
	LOOP_GIVES(0, 1, _i ? "a:W" : "a:R");
}
END_TEST

TEST(negative_descriptor_never_fires_but_keeps_the_loop_alive)
{
	struct event *ev = added("a", -1, EV_READ | EV_WRITE, NULL);
	ck_assert_int_eq(event_pending(ev, ANY_STATE, NULL), EV_READ | EV_WRITE);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "");
	OK(event_add(ev, MS(5)));
	LOOP_GIVES(0, 1, "a:T");
}
END_TEST

TEST(closed_fires_on_shutdown_even_with_unread_data)
{
	int peer;
	added("a", readable_socket(&peer), EV_CLOSED, MS(50));
	LOOP_GIVES(ONE_TURN, 0, "");
	shut_down_behind_data(peer);
	LOOP_GIVES(0, 1, has_feature(EV_FEATURE_EARLY_CLOSE) ? "a:C" : "a:T");
}
END_TEST

TEST(closed_comes_with_read_when_the_peer_closes)
{
	int peer;
	added("a", quiet_socket(&peer), EV_READ | EV_CLOSED, NULL);
	close(peer);
	LOOP_GIVES(0, 1, has_feature(EV_FEATURE_EARLY_CLOSE) ? "a:RC" : "a:R");
}
END_TEST

TEST_OURS(closed_fires_on_a_reset)
{
	int fds[2];
	tcp_pair(fds);
	added("a", fds[0], EV_CLOSED, has_feature(EV_FEATURE_EARLY_CLOSE) ? NULL : MS(5));
	reset_connection(fds[1]);
	LOOP_GIVES(0, 1, has_feature(EV_FEATURE_EARLY_CLOSE) ? "a:C" : "a:T");
}
END_TEST

TEST_OURS(closed_on_a_broken_pipe_does_not_spin)
{
	int fds[2];
	OK(pipe2(fds, O_NONBLOCK));
	added("a", fds[0], EV_CLOSED, NULL);
	close(fds[1]);
	assert_loop_rests();
}
END_TEST

TEST(edge_triggered_event_fires_once_for_each_arrival)
{
	int peer;
	const char *fired = has_feature(EV_FEATURE_ET) ? "a:RE" : "a:R";
	const char *no_news = has_feature(EV_FEATURE_ET) ? "" : "a:R";
	struct event *ev = added("a", readable_socket(&peer), EV_READ | EV_ET | EV_PERSIST, NULL);
	LOOP_GIVES(ONE_TURN, 0, fired);
	LOOP_GIVES(ONE_TURN, 0, no_news);
	send_text(peer, "y");
	LOOP_GIVES(ONE_TURN, 0, fired);
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, no_news);
	OK(event_del(ev));
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, fired);
}
END_TEST

TEST(removing_one_edge_triggered_event_leaves_the_rest_so)
{
	int fd = readable_socket(NULL);
	added("a", fd, EV_READ | EV_ET | EV_PERSIST, NULL);
	OK(event_del(added("b", fd, EV_WRITE | EV_ET | EV_PERSIST, NULL)));
	LOOP_GIVES(ONE_TURN, 0, has_feature(EV_FEATURE_ET) ? "a:RE" : "a:R");
	LOOP_GIVES(ONE_TURN, 0, has_feature(EV_FEATURE_ET) ? "" : "a:R");
}
END_TEST

TEST(level_triggered_event_may_follow_an_edge_triggered_one)
{
	int fd = readable_socket(NULL);
	OK(event_del(added("edge", fd, EV_READ | EV_ET | EV_PERSIST, NULL)));
	added("level", fd, EV_READ | EV_PERSIST, NULL);
	LOOP_GIVES(ONE_TURN, 0, "level:R");
	LOOP_GIVES(ONE_TURN, 0, "level:R");
}
END_TEST

TEST_OURS(readiness_and_timeout_in_one_turn_merge)
{
	added("a", readable_socket(NULL), EV_READ, MS(0));
	LOOP_GIVES(0, 1, "a:TR");
}
END_TEST

TEST_OURS(edge_is_not_lost_to_a_timeout)
{
	added("a", readable_socket(NULL), EV_READ | EV_ET | EV_PERSIST, MS(5));
	fake_time_advance_us(5000);
	LOOP_GIVES(ONE_TURN, 0, has_feature(EV_FEATURE_ET) ? "a:TRE" : "a:TR");
}
END_TEST

TEST_OURS_EACH(regular_files_are_always_ready, 2)
{
	SKIP_ON_WINDOWS("a way to watch what is not a socket");
	use_flags(_i ? EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST : 0);
	int fd = fileno(tmpfile());
	struct event *reader = added("reader", fd, EV_READ | EV_PERSIST, NULL);
	LOOP_GIVES(EVLOOP_ONCE, 0, "reader:R");
	added("writer", fd, EV_WRITE, NULL);
	LOOP_GIVES(EVLOOP_ONCE, 0, "writer:W reader:R");
	LOOP_GIVES(EVLOOP_ONCE, 0, "reader:R");
	OK(event_del(reader));
	assert_loop_rests();
	STORY_IS("");
	LOG_IS_EMPTY();
}
END_TEST

static const char *const unpollable[] = { "/dev/null", "/dev/zero", "/" };

TEST_EACH(epoll_refuses_to_read_what_is_neither_pollable_nor_a_file, COUNT(unpollable))
{
	SKIP_ON_WINDOWS("a way to watch what is not a socket");
	struct event *ev = actor("a", open(unpollable[_i], O_RDONLY), EV_READ | EV_PERSIST);
	bool refuses = method_is("epoll");
	ck_assert_int_eq(event_add(ev, NULL), refuses ? -1 : 0);
	LOOP_GIVES(ONE_TURN, refuses, refuses ? "" : "a:R");
}
END_TEST

TEST_OURS(null_device_is_ready_for_writing)
{
	SKIP_ON_WINDOWS("a way to watch what is not a socket");
	added("a", open("/dev/null", O_WRONLY), EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "a:W");
}
END_TEST

LINUX_ONLY(error_queue, "an error queue for sockets")
#ifdef __linux__
TEST_EACH(notice_in_the_error_queue_is_no_close_and_hides_none, 2)
{
	SKIP_UNDER_QEMU("it lacks SO_TIMESTAMPING");
	int stamps = SOF_TIMESTAMPING_TX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE;
	struct sockaddr_in address;
	if (!has_feature(EV_FEATURE_EARLY_CLOSE))
		return;
	int listener = loopback_socket(SOCK_STREAM, &address), fd = socket(AF_INET, SOCK_STREAM, 0);
	OK(listen(listener, 1));
	OK(connect(fd, (void *)&address, sizeof address));
	int peer = accept(listener, NULL, NULL);
	OK(setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPING, &stamps, sizeof stamps));
	send_text(fd, "x");
	added("a", fd, EV_CLOSED | (_i ? EV_PERSIST : 0), NULL);
	for (int turn = 0; turn < 3; turn++)
		LOOP_GIVES(ONE_TURN, 0, "");
	if (on_reference())
		return; /* While there is an error it reports no close. */
	if (method_is("epoll"))
		assert_loop_rests();
	OK(shutdown(peer, SHUT_WR));
	for (int turn = 0; turn <= _i; turn++)
		LOOP_GIVES(EVLOOP_ONCE, 0, "a:C");
}
END_TEST
#endif

TEST_OURS(socket_that_takes_a_files_number_is_not_always_ready)
{
	SKIP_ON_WINDOWS("a way to watch what is not a socket");
	int fd = fileno(tmpfile());
	struct event *ev = added("a", fd, EV_READ | EV_PERSIST, NULL);
	OK(event_del(ev));
	dup2(quiet_socket(NULL), fd);
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "");
	OK(event_del(ev));
	dup2(fileno(tmpfile()), fd);
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a:R");
}
END_TEST

TEST(descriptor_that_is_not_open_is_reported_as_the_method_can)
{
	struct event *ev = actor("a", 200, EV_READ | EV_WRITE);
	if (method_is("epoll") || method_is("afd")) {
		REFUSED(event_add(ev, MS(5)));
		ck_assert_int_eq(errno, EBADF);
		LOG_HAS("Bad file descriptor");
		LOOP_GIVES(0, 1, "");
	} else if (method_is("kqueue")) {
		OK(event_add(ev, MS(5)));
		LOOP_GIVES(0, 1, "a:T");
	} else if (method_is("poll")) {
		OK(event_add(ev, NULL));
		LOOP_GIVES(0, 1, "a:RW");
	} else {
		/* Linux ignores numbers beyond the process's table, so make that large enough. */
		if (!ON_WINDOWS)
			close(dup2(STDERR_FILENO, 200));
		OK(event_add(ev, NULL));
		LOOP_GIVES(0, -1, "");
		LOG_HAS("Bad file descriptor");
		OK(event_del(ev));
		LOOP_GIVES(0, 1, "");
	}
}
END_TEST

TEST_OURS(descriptor_above_1024_works)
{
	allow_most_descriptors();
	ck_assert_int_eq(dup2(readable_socket(NULL), 2000), 2000);
	added("a", 2000, EV_READ | EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "a:RW");
}
END_TEST

TEST(each_of_many_ready_descriptors_fires)
{
	static struct event events[400];
	static int calls[COUNT(events)];
	int fd = readable_socket(NULL);
	for (int i = 0; i < COUNT(events); i++) {
		event_assign(&events[i], base, dup(fd), EV_READ, count_call, &calls[i]);
		OK(event_add(&events[i], NULL));
	}
	for (int i = 0; i < COUNT(events); i += 3)
		OK(event_del(&events[i]));
	LOOP_GIVES(0, 1, "");
	for (int i = 0; i < COUNT(events); i++)
		ck_assert_int_eq(calls[i], i % 3 != 0);
}
END_TEST

TEST(descriptor_takes_65535_events_for_a_direction)
{
	enum { MOST = 65535 };
	struct event *events = calloc(MOST + 1, sizeof *events);
	int fd = readable_socket(NULL), accepted = 0, calls = 0;
	for (int i = 0; i <= MOST; i++) {
		event_assign(&events[i], base, fd, EV_READ, count_call, &calls);
		accepted += event_add(&events[i], NULL) == 0;
	}
	ck_assert_int_eq(accepted, MOST);
	LOG_HAS("warn: ");
	added("writer", fd, EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "writer:W");
	ck_assert_int_eq(calls, MOST);
	free(events);
}
END_TEST
