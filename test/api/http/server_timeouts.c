#include <errno.h>
#include <event2/listener.h>
#include <sys/socket.h>

#include "scene.h"

TEST_FIXTURE(server_set_up_with_fake_time, scene_tear_down)

static bool
open_after(int fd, int64_t ms)
{
	settle();
	run_for_ms(ms);
	return strstr(hear(fd, ""), CLOSED) == NULL;
}

TEST(a_timeout_measures_silence)
{
	evhttp_set_timeout(http, 10);
	int fd = ask("GET / HT");
	ck_assert(open_after(fd, 9000));
	send_text(fd, "TP/1.1\r\n");
	ck_assert(open_after(fd, 9000));
	send_text(fd, "\r\n");
	EXPECT(fd, OK);
	ck_assert(open_after(fd, 9000));
	ck_assert(!open_after(fd, 2000));
}
END_TEST

TEST(a_held_request_has_no_timeout)
{
	evhttp_set_timeout_tv(http, MS(500));
	int fd = ask_and_hold(GET);
	ck_assert(open_after(fd, 500000));
	reply_ok(held);
	EXPECT(fd, OK);
}
END_TEST

TEST(a_stream_that_falls_silent_times_out)
{
	evhttp_set_timeout(http, 10);
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	ck_assert(!open_after(fd, 11000));
	ck_assert_ptr_null(held->evcon);
	evhttp_send_reply_end(held);
}
END_TEST

TEST(a_timeout_of_zero_lets_one_stream_stay_silent)
{
	evhttp_set_timeout(http, 10);
	int fd = ask_and_hold(GET);
	evhttp_connection_set_timeout(held->evcon, 0);
	evhttp_send_reply_start(held, 200, NULL);
	ck_assert(open_after(fd, 500000));
}
END_TEST

TEST_OURS(writing_counts_as_activity)
{
	evhttp_set_timeout(http, 10);
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	for (int i = 0; i < 5; i++) {
		send_piece(held, "x");
		ck_assert(open_after(fd, 6000));
	}
}
END_TEST

TEST_OURS(a_stuck_reply_is_the_write_timeouts_business)
{
	evhttp_set_read_timeout_tv(http, MS(1000));
	evhttp_set_write_timeout_tv(http, MS(60000));
	ask_and_hold(GET);
	add_filler(held->output_buffer, 64 << 20);
	evhttp_send_reply(held, 200, NULL, NULL);
	run_for_ms(59000);
	EXPECT_STORY("");
	run_for_ms(200000);
	EXPECT_STORY("close");
}
END_TEST

TEST_OURS(by_default_headers_are_due_two_minutes_after_connecting)
{
	int fd = ask("");
	ck_assert(open_after(fd, 100000));
	send_text(fd, "GET / HTTP/1.1\r\n");
	ck_assert(open_after(fd, 19000));
	ck_assert(!open_after(fd, 2000));
}
END_TEST

TEST_OURS(a_later_requests_deadline_starts_at_its_first_byte)
{
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 1\r\n\r\n");
	ck_assert(open_after(fd, 500000));
	send_text(fd, "x");
	ck_assert(open_after(fd, 500000));
	send_text(fd, "G");
	ck_assert(open_after(fd, 100000));
	send_text(fd, "E");
	ck_assert(open_after(fd, 19000));
	ck_assert(!open_after(fd, 2000));
}
END_TEST

TEST(a_program_may_ask_for_no_timeout)
{
	evhttp_set_timeout(http, -1);
	ck_assert(open_after(ask("GET"), 500000));
}
END_TEST

TEST_OURS(a_reset_is_noticed_while_reading_is_stopped)
{
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	send_until_stuck(fd, repeated(GET, 4000), 1 << 20);
	ck_assert(open_after(fd, 5000));
	reset(fd);
	EXPECT_STORY("close");
	evhttp_send_reply_end(held);
}
END_TEST

static void
note_accept_error(struct evconnlistener *failed, void *unused)
{
	ck_assert_int_eq(errno, EMFILE);
	note("accept-error");
}

TEST_OURS_EACH(with_no_descriptor_left_the_longest_idle_connection_goes, 3)
{
	if (_i > 0) {
		struct evconnlistener *own =
			evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 0,
		                           loopback_socket(SOCK_STREAM, &address));
		evhttp_bind_listener(http, own);
		evconnlistener_set_error_cb(own, _i == 2 ? note_accept_error : NULL);
	}
	int busy = ask_and_hold(GET);
	evhttp_set_gencb(http, echo, NULL);
	int younger = ask(GET), older = ask(GET);
	EXPECT(older, OK);
	send_text(younger, GET);
	EXPECT(younger, OK OK);
	run_for_ms(1000);

	int late = connect_to(&address);
	exhaust_descriptors();
	send_text(late, GET);
	EXPECT(late, OK);
	release_descriptors();
	EXPECT(older, CLOSED);
	ck_assert(open_after(younger, 0) && open_after(busy, 0));
	ck_assert_int_eq(strstr(story(), "accept-error") != NULL, _i == 2);
}
END_TEST

#define UNFINISHED_POST "POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\na"

static int
begin_upload(void)
{
	int fd = ask(UNFINISHED_POST);
	settle();
	return fd;
}

TEST_OURS(an_upload_that_has_long_been_silent_makes_room)
{
	int slow = begin_upload(), silent = begin_upload();
	run_for_ms(6000);
	send_all(slow, "b", 1);
	settle();

	int late = connect_to(&address);
	exhaust_descriptors();
	send_text(late, GET);
	ck_assert(open_after(silent, 3000));
	run_for_ms(1500);
	EXPECT(late, OK);
	release_descriptors();
	EXPECT(silent, CLOSED);
	send_text(slow, "c");
	EXPECT(slow, OK);
}
END_TEST

/* In one run the program has stopped reading the body. In the other it holds the request. */
TEST_OURS_EACH(an_upload_that_waits_for_the_program_is_not_silent, 2)
{
	int fd = ask_and_hold(GET);
	struct bufferevent *bev = evhttp_connection_get_bufferevent(held->evcon);
	reply_ok(held);
	EXPECT(fd, OK);
	send_text(fd, UNFINISHED_POST);
	settle();
	if (_i == 0) {
		bufferevent_disable(bev, EV_READ);
	} else {
		held = NULL;
		send_text(fd, "bc");
		RUN_UNTIL(held != NULL);
		bufferevent_enable(bev, EV_READ);
	}
	run_for_ms(11000);
	connect_to(&address);
	exhaust_descriptors();
	run_for_ms(500);
	release_descriptors();
	ck_assert(open_after(fd, 0));
}
END_TEST

TEST_OURS(a_connection_that_was_taken_over_is_not_idle)
{
	int tunnel = ask_and_hold(GET);
	struct bufferevent *bev = evhttp_connection_get_bufferevent(held->evcon);
	reply_ok(held);
	EXPECT(tunnel, OK);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	evhttp_set_gencb(http, echo, NULL);
	int idle = ask(GET);
	EXPECT(idle, OK);
	run_for_ms(1000);

	int late = connect_to(&address);
	exhaust_descriptors();
	send_text(late, GET);
	EXPECT(late, OK);
	release_descriptors();
	EXPECT(idle, CLOSED);
	ck_assert(open_after(tunnel, 0));
}
END_TEST
