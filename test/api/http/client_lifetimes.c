#include "scene.h"

#define CLOSING_OK "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok"

TEST_FIXTURE(client_set_up, scene_tear_down)

TEST_EACH(an_idle_socket_keeps_the_loop_running_until_it_ends, 2)
{
	get();
	int fd = answer(OK);
	EXPECT_STORY("done:200:ok");
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 0);
	if (_i)
		send_text(fd, "stray");
	else
		close(fd);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	get();
	answer(OK);
	EXPECT_STORY("close done:200:ok");
}
END_TEST

TEST(cancelling_the_first_request_closes_inside_the_call)
{
	struct evhttp_request *first = get(), *second = get();
	make(new_request(), EVHTTP_REQ_GET, "/third");
	EXPECT(pick_up(), GET);
	evhttp_cancel_request(second);
	ck_assert_str_eq(story(), "");
	evhttp_cancel_request(first);
	ck_assert_str_eq(story(), "close error:CANCEL");
	EXPECT(pick_up(), "GET /third HTTP/1.1\r\n\r\n");
}
END_TEST

static void
free_connection(void)
{
	struct evhttp_connection *doomed = conn;
	conn = NULL;
	evhttp_connection_free(doomed);
}

TEST(freeing_the_connection_frees_its_requests_in_silence)
{
	get();
	struct evhttp_request *owned = get();
	evhttp_request_own(owned);
	int fd = pick_up();
	EXPECT(fd, GET);
	free_connection();
	ck_assert_str_eq(story(), "close");
	EXPECT(fd, CLOSED);
	ck_assert_str_eq(evhttp_request_get_uri(owned), "/");
	evhttp_request_free(owned);
}
END_TEST

static void
ask_again(struct evhttp_request *req, void *unused)
{
	note_done(req, NULL);
	get();
}

TEST_EACH(a_new_request_may_be_made_on_completion, 3)
{
	make(evhttp_request_new(ask_again, NULL), EVHTTP_REQ_GET, "/");
	int fd = answer((const char *[]){ OK, CLOSING_OK, "?\r\n" }[_i]);
	if (_i > 0)
		fd = pick_up();
	EXPECT(fd, GET);
	story();
	send_text(fd, OK);
	EXPECT_STORY("done:200:ok");
}
END_TEST

static void
free_from_callback(struct evhttp_request *req, void *unused)
{
	free_connection();
	note("freed:%d", evhttp_request_get_response_code(req));
}

static void
cancel_from_callback(struct evhttp_request *req, void *unused)
{
	evhttp_cancel_request(req);
	note("cancelled:%d", evhttp_request_get_response_code(req));
}

TEST(the_connection_may_be_freed_on_completion)
{
	make(evhttp_request_new(free_from_callback, NULL), EVHTTP_REQ_GET, "/");
	get();
	answer(OK);
	EXPECT_STORY("close freed:200");
}
END_TEST

TEST_EACH(the_chunk_callback_may_cancel_or_free, 2)
{
	evhttp_request_set_chunked_cb(get(), _i ? free_from_callback : cancel_from_callback);
	answer(OK);
	EXPECT_STORY(_i ? "close freed:200" : "close error:CANCEL cancelled:200");
}
END_TEST

static int
give_up_at_header(struct evhttp_request *req, void *how)
{
	if (how == NULL)
		return -1;
	(*(int *)how ? free_from_callback : cancel_from_callback)(req, NULL);
	return 0;
}

TEST(the_header_callback_may_decline_the_body)
{
	evhttp_request_set_header_cb(get(), give_up_at_header);
	answer(OK);
	EXPECT_STORY("close error:EOF done:NULL");
}
END_TEST

TEST_OURS_EACH(the_header_callback_may_cancel_or_free, 2)
{
	struct evhttp_request *req = get();
	req->cb_arg = &_i;
	evhttp_request_set_header_cb(req, give_up_at_header);
	answer(OK);
	EXPECT_STORY(_i ? "close freed:200" : "close error:CANCEL cancelled:200");
}
END_TEST

static void
free_at_close(struct evhttp_connection *evcon, void *unused)
{
	note("close");
	free_connection();
}

TEST_OURS_EACH(the_close_callback_may_free_the_connection, 2)
{
	evhttp_connection_set_closecb(conn, free_at_close, NULL);
	get();
	get();
	answer(_i ? CLOSING_OK : "?\r\n");
	EXPECT_STORY(_i ? "close done:200:ok" : "close error:INVALID done:NULL");
}
END_TEST

static void
note_release(const void *data, size_t len, void *unused)
{
	note("released");
}

static void
note_freed(void *unused)
{
	note("freed");
}

/* A filter's destructor shows when the connection goes. */
static void
use_self_freeing_connection(void)
{
	struct bufferevent *bev =
		bufferevent_filter_new(bufferevent_socket_new(base, -1, 0), NULL, NULL,
	                               BEV_OPT_CLOSE_ON_FREE, note_freed, NULL);
	use_connection(evhttp_connection_base_bufferevent_new(base, NULL, bev, "127.0.0.1",
	                                                      ntohs(address.sin_port)));
	evhttp_connection_free_on_completion(conn);
}

TEST_OURS(a_self_freeing_connection_waits_for_its_socket_to_close)
{
	use_self_freeing_connection();
	get();
	conn = NULL;
	int fd = answer(OK);
	EXPECT_STORY("done:200:ok");
	close(fd);
	EXPECT_STORY("close freed");
}
END_TEST

TEST_OURS(a_self_freeing_connection_that_is_refused_goes_too)
{
	reserve_port();
	use_self_freeing_connection();
	get();
	conn = NULL;
	EXPECT_STORY("done:0: freed");
}
END_TEST

TEST_OURS(a_request_whose_local_address_is_taken_is_freed)
{
	struct evhttp_request *req = new_request();
	evbuffer_add_reference(req->output_buffer, "x", 1, note_release, NULL);
	evhttp_connection_set_local_address(conn, "127.0.0.1");
	evhttp_connection_set_local_port(conn, ntohs(address.sin_port));
	ck_assert_int_eq(evhttp_make_request(conn, req, EVHTTP_REQ_GET, "/"), -1);
	EXPECT_STORY("released");
}
END_TEST

TEST_OURS(a_connected_bufferevent_serves_until_it_closes)
{
	int fds[2];
	socket_pair(fds);
	ck_assert_ptr_null(evhttp_connection_base_bufferevent_reuse_new(base, NULL, NULL));
	use_connection(evhttp_connection_base_bufferevent_reuse_new(
		base, NULL, bufferevent_socket_new(base, fds[0], 0)));
	get();
	get();
	EXPECT(fds[1], GET);
	send_text(fds[1], CLOSING_OK);
	EXPECT_STORY("close done:200:ok error:EOF done:NULL");
}
END_TEST
