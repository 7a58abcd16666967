#include <sys/socket.h>

#include "scene.h"

TEST_FIXTURE(server_set_up, scene_tear_down)

TEST(completion_comes_from_the_loop_and_then_the_close)
{
	ask_and_hold("GET / HTTP/1.0\r\n\r\n");
	reply_ok(held);
	ck_assert_str_eq(held->uri, "/");
	ck_assert_str_eq(story(), "");
	EXPECT_STORY("complete close");
}
END_TEST

TEST(a_pipelined_request_waits_for_the_reply_before_it)
{
	int fd = ask_and_hold(GET "GET /second HTTP/1.1\r\n\r\n");
	evhttp_set_gencb(http, echo, NULL);
	EXPECT_STORY("");
	reply_ok(held);
	ck_assert_str_eq(story(), "");
	EXPECT(fd, OK OK);
	close(fd);
	EXPECT_STORY("complete /second close");
}
END_TEST

TEST(a_held_request_does_not_notice_its_client_leave)
{
	int fd = ask_and_hold(GET);
	shutdown(fd, SHUT_WR);
	EXPECT_STORY("");
	ck_assert_ptr_nonnull(held->evcon);
	reply_ok(held);
	EXPECT(fd, OK CLOSED);
	EXPECT_STORY("complete close");
}
END_TEST

static int flags_in_handler;

static void
hold_and_look(struct evhttp_request *req, void *unused)
{
	hold(req, NULL);
	flags_in_handler = req->flags;
}

/* Another thread may be using it from the moment that the handler hands it on. */
TEST(a_held_requests_flags_are_left_alone)
{
	evhttp_set_gencb(http, hold_and_look, NULL);
	close(ask(GET GET));
	RUN_UNTIL(held != NULL);
	settle();
	ck_assert_int_eq(held->flags, flags_in_handler);
}
END_TEST

static void
remember_socket(struct evhttp_bound_socket *bound, void *place)
{
	*(struct evhttp_bound_socket **)place = bound;
}

TEST(a_held_request_does_not_keep_the_loop_running)
{
	int fd = ask_and_hold(GET);
	struct evhttp_bound_socket *bound;
	evhttp_foreach_bound_socket(http, remember_socket, &bound);
	evhttp_del_accept_socket(http, bound);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	reply_ok(held);
	EXPECT(fd, OK);
}
END_TEST

static void
hold_and_read(struct evhttp_request *req, void *unused)
{
	hold(req, NULL);
	bufferevent_enable(evhttp_connection_get_bufferevent(req->evcon), EV_READ);
}

TEST(a_handler_that_turns_reading_on_hears_of_the_close)
{
	evhttp_set_gencb(http, hold_and_read, NULL);
	close(ask(GET));
	EXPECT_STORY("close");
	ck_assert_ptr_null(held->evcon);
	reply_ok(held);
}
END_TEST

TEST_EACH(a_stream_that_loses_its_client_is_the_programs_to_end, 4)
{
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	EXPECT(fd, STREAM_HEAD);
	shutdown(fd, SHUT_WR);
	EXPECT_STORY("close");
	ck_assert_ptr_null(evhttp_request_get_connection(held));
	send_piece(held, "ignored");
	if (_i == 0)
		evhttp_send_reply_end(held);
	else if (_i == 1)
		reply_ok(held);
	else if (_i == 2)
		evhttp_send_error(held, 500, NULL);
	else
		evhttp_request_free(held);
	EXPECT_STORY("");
}
END_TEST

TEST_OURS(a_stream_hears_of_a_close_that_came_during_the_reply_before_it)
{
	enum { LONG = 16 << 20 };
	int fd = ask_and_hold(GET GET);
	shutdown(fd, SHUT_WR);
	add_filler(held->output_buffer, LONG);
	evhttp_send_reply(held, 200, NULL, NULL);
	swallow(fd, LONG);
	EXPECT_STORY("complete");
	evhttp_send_reply_start(held, 200, NULL);
	EXPECT_STORY("close");
	evhttp_send_reply_end(held);
}
END_TEST

static void
end_held(struct evhttp_connection *evcon, void *unused)
{
	note("close");
	evhttp_send_reply_end(held);
}

TEST_EACH(a_stream_may_be_ended_from_the_close_callback, 2)
{
	int fd = ask_and_hold(GET);
	evhttp_connection_set_closecb(held->evcon, end_held, NULL);
	evhttp_send_reply_start(held, 200, NULL);
	if (_i == 0)
		reset(fd);
	else
		evhttp_connection_free(held->evcon);
	EXPECT_STORY("close");
}
END_TEST

TEST(a_reply_that_is_cut_off_does_not_complete)
{
	int fd = ask_and_hold(GET);
	add_filler(held->output_buffer, 64 << 20);
	evhttp_send_reply(held, 200, NULL, NULL);
	settle();
	reset(fd);
	EXPECT_STORY("close");
}
END_TEST

TEST(freeing_the_server_closes_inside_the_call_and_spares_owned_requests)
{
	int first = ask_and_hold(GET), second = ask_and_hold(GET);
	evhttp_request_own(held);
	ck_assert(evhttp_request_is_owned(held));
	evhttp_free(http);
	http = NULL;
	ck_assert_str_eq(story(), "close close");
	EXPECT(first, CLOSED);
	EXPECT(second, CLOSED);
	ck_assert_str_eq(held->uri, "/");
	evhttp_request_free(held);
}
END_TEST

static void
drop_client(struct evhttp_request *req, void *unused)
{
	hold(req, NULL);
	evhttp_connection_free(req->evcon);
	note("freed");
}

TEST(a_handler_may_free_its_connection)
{
	evhttp_set_gencb(http, drop_client, NULL);
	EXPECT(ask(GET GET), CLOSED);
	EXPECT_STORY("close freed");
}
END_TEST

static void
free_server(struct evhttp_request *req, void *unused)
{
	evhttp_free(http);
	http = NULL;
}

static void
reply_then_free_server(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_on_complete_cb(req, free_server, NULL);
	reply_ok(req);
}

TEST_OURS_EACH(the_server_may_be_freed_from_a_handler_or_on_completion, 2)
{
	evhttp_set_gencb(http, _i ? reply_then_free_server : free_server, NULL);
	EXPECT(ask(GET GET), _i ? OK CLOSED : CLOSED);
}
END_TEST

TEST_OURS_EACH(freeing_or_cancelling_a_held_request_drops_its_client, 2)
{
	int fd = ask_and_hold(GET);
	(_i ? evhttp_request_free : evhttp_cancel_request)(held);
	EXPECT(fd, CLOSED);
	EXPECT_STORY("close");
}
END_TEST

static void
send_back(struct bufferevent *bev, void *unused)
{
	bufferevent_write_buffer(bev, bufferevent_get_input(bev));
}

static void
take_over(struct evhttp_request *req, void *unused)
{
	struct bufferevent *bev = evhttp_connection_get_bufferevent(req->evcon);
	bufferevent_setcb(bev, send_back, NULL, NULL, NULL);
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	send_back(bev, NULL);
}

TEST(a_handler_may_take_the_stream_over)
{
	evhttp_set_gencb(http, take_over, NULL);
	int fd = ask(GET "early");
	EXPECT(fd, "early");
	send_text(fd, "later");
	EXPECT(fd, "later");
}
END_TEST

TEST(a_reply_takes_the_stream_back)
{
	int fd = ask_and_hold(GET);
	struct bufferevent *bev = evhttp_connection_get_bufferevent(held->evcon);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	bufferevent_disable(bev, EV_READ | EV_WRITE);
	evhttp_set_gencb(http, echo, NULL);
	reply_ok(held);
	send_text(fd, GET);
	EXPECT(fd, OK OK);
}
END_TEST
