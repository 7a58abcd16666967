#include <eventail.h>
#include <stdio.h>
#include <sys/socket.h>

#include "scene.h"

#define STATUS "HTTP/1.1 200 OK\r\n"
#define CHUNKED STATUS "Transfer-Encoding: chunked\r\n\r\n"

TEST_FIXTURE(client_set_up, scene_tear_down)

static struct evhttp_request *
with_body(const char *text)
{
	struct evhttp_request *req = new_request();
	evbuffer_add(evhttp_request_get_output_buffer(req), text, strlen(text));
	return req;
}

static struct evhttp_request *
get_in_pieces(void)
{
	struct evhttp_request *req = get();
	evhttp_request_set_header_cb(req, note_header);
	evhttp_request_set_chunked_cb(req, note_chunk);
	return req;
}

TEST(requests_go_one_at_a_time_with_nothing_added_but_a_length)
{
	struct evhttp_request *req = make(new_request(), EVHTTP_REQ_GET, "/a b");
	evhttp_add_header(req->output_headers, "Proxy-Connection", "x");
	evhttp_add_header(req->output_headers, "A", "1");
	make(new_request(), EVHTTP_REQ_POST, "/");
	make(with_body("hi"), EVHTTP_REQ_PUT, "/")->minor = 0;
	int fd = pick_up();
	EXPECT(fd, "GET /a b HTTP/1.1\r\nA: 1\r\n\r\n");
	send_text(fd, OK);
	EXPECT(fd, "POST / HTTP/1.1\r\nContent-Length: 0\r\n\r\n");
	send_text(fd, OK);
	EXPECT(fd, "PUT / HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi");
}
END_TEST

static void
note_added(struct evbuffer *body, const struct evbuffer_cb_info *change, void *unused)
{
	if (change->n_added > 0)
		note("added:%zu", change->n_added);
}

TEST(a_callback_on_the_input_buffer_hears_of_each_piece)
{
	evbuffer_add_cb(get()->input_buffer, note_added, NULL);
	answer(STREAM_HEAD "2\r\nab\r\n3\r\ncde\r\n0\r\n\r\n");
	EXPECT_STORY("added:2 added:3 done:200:abcde");
}
END_TEST

TEST_OURS(any_body_gets_a_length_unless_it_has_a_coding)
{
	make(with_body("hi"), EVHTTP_REQ_PATCH, "/");
	evhttp_add_header(make(with_body("0\r\n\r\n"), EVHTTP_REQ_POST, "/")->output_headers,
	                  "Transfer-Encoding", "chunked");
	int fd = pick_up();
	EXPECT(fd, "PATCH / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi");
	send_text(fd, OK);
	EXPECT(fd, CHUNKED_POST "0\r\n\r\n");
}
END_TEST

TEST_OURS(a_target_with_a_line_break_is_refused)
{
	ck_assert_int_eq(evhttp_make_request(conn, new_request(), EVHTTP_REQ_GET, "/\r\nA: 1"), -1);
	ck_assert_ptr_nonnull(strstr(logged(), "line break"));
	EXPECT_STORY("");
}
END_TEST

static int
name_brew(struct evhttp_ext_method *method)
{
	method->method = "BREW";
	method->flags = EVHTTP_METHOD_HAS_BODY;
	return method->type == 1 << 20 ? 0 : -1;
}

TEST_OURS(webdav_and_extension_methods_can_be_sent)
{
	ck_assert_int_eq(evhttp_make_request(conn, new_request(), 1 << 20, "/"), -1);
	evhttp_connection_set_ext_method_cmp(conn, name_brew);
	ck_assert_int_eq(evhttp_make_request(conn, new_request(), 1 << 21, "/"), -1);
	make(new_request(), 1 << 20, "/");
	make(with_body("<x/>"), EVHTTP_REQ_PROPFIND, "/");
	int fd = pick_up();
	EXPECT(fd, "BREW / HTTP/1.1\r\nContent-Length: 0\r\n\r\n");
	send_text(fd, OK);
	EXPECT(fd, "PROPFIND / HTTP/1.1\r\nContent-Length: 4\r\n\r\n<x/>");
}
END_TEST

TEST(an_owned_request_keeps_its_response)
{
	struct evhttp_request *req = get();
	evhttp_request_own(req);
	answer("HTTP/1.0 299\r\nConnection: keep-alive\r\nContent-Length: 1\r\n\r\nx");
	EXPECT_STORY("done:299:x");
	ck_assert_str_eq(evhttp_request_get_response_code_line(req), "");
	ck_assert_str_eq(list_of(req->input_headers), "Connection=keep-alive;Content-Length=1;");
	ck_assert(req->major == 1 && req->minor == 0 && req->kind == EVHTTP_RESPONSE);
	ck_assert(req->evcon == NULL && req->uri_elems == NULL && req->remote_host == NULL);
	evhttp_request_free(req);
}
END_TEST

TEST(the_chunk_callback_gets_whole_chunks)
{
	get_in_pieces();
	int fd = answer(CHUNKED "1\r\na\r\n4\r\nbc");
	EXPECT_STORY("header chunk:a");
	send_text(fd, "de\r\n0\r\nT: 1\r\n\r\n");
	EXPECT_STORY("chunk:bcde done:200:");
}
END_TEST

TEST(other_bodies_come_as_they_are_read)
{
	get_in_pieces();
	int fd = answer(STATUS "Content-Length: 3\r\n\r\nab");
	EXPECT_STORY("header chunk:ab");
	send_text(fd, "c");
	EXPECT_STORY("chunk:c done:200:");
}
END_TEST

TEST_OURS(a_download_can_be_paused)
{
	struct evhttp_request *req = get_in_pieces();
	int fd = answer(STATUS "\r\nab");
	EXPECT_STORY("header chunk:ab");
	ck_assert_int_eq(eventail_http_pause_body(req), 0);
	send_text(fd, "c");
	close(fd);
	EXPECT_STORY("");
	eventail_http_resume_body(req);
	EXPECT_STORY("chunk:c done:200: close");
}
END_TEST

TEST(some_responses_never_have_a_body)
{
	make(new_request(), EVHTTP_REQ_HEAD, "/");
	get();
	make(new_request(), EVHTTP_REQ_CONNECT, "name:1");
	int fd = answer(OK_HEAD);
	EXPECT(fd, GET);
	send_text(fd, "HTTP/1.1 304 X\r\nContent-Length: 9\r\n\r\n");
	EXPECT(fd, "CONNECT name:1 HTTP/1.1\r\n\r\n");
	send_text(fd, "HTTP/1.0 200 OK\r\n\r\ntunnel");
	EXPECT_STORY("done:200: done:304: done:200:");
	ck_assert_str_eq(text_of(bufferevent_get_input(evhttp_connection_get_bufferevent(conn))),
	                 "tunnel");
}
END_TEST

TEST_OURS(a_refused_tunnel_has_a_body_and_may_close)
{
	make(new_request(), EVHTTP_REQ_CONNECT, "name:1");
	answer("HTTP/1.1 403 No\r\nConnection: close\r\nContent-Length: 2\r\n\r\nno");
	EXPECT_STORY("close done:403:no");
}
END_TEST

TEST(a_body_without_a_length_ends_at_the_close)
{
	get();
	close(answer(STATUS "\r\nall"));
	EXPECT_STORY("done:200:all close");
}
END_TEST

TEST_OURS(that_holds_for_any_connection_header_and_the_next_request_reconnects)
{
	get();
	get();
	close(answer(STATUS "Connection: keep-alive\r\n\r\nall"));
	answer(OK);
	EXPECT_STORY("done:200:all close done:200:ok");
}
END_TEST

TEST_EACH(a_kept_socket_with_no_length_and_no_body_completes, 2)
{
	const char *response =
		_i ? STATUS "Connection: other\r\n\r\n" : STATUS "Connection: keep-alive\r\n\r\n";
	get();
	int fd = answer(response);
	EXPECT_STORY("done:200:");
	fake_time_start();
	get();
	EXPECT(fd, GET);
	int64_t start = clock_ms();
	send_text(fd, response);
	EXPECT_STORY("done:200:");
	ck_assert_int_lt(clock_ms() - start, 50);
}
END_TEST

TEST_OURS(a_body_with_no_length_that_begins_promptly_may_then_take_its_time)
{
	fake_time_start();
	get();
	int fd = answer(STATUS "Connection: keep-alive\r\n\r\n");
	run_for_ms(50);
	send_text(fd, "a");
	run_for_ms(5000);
	send_text(fd, "ll");
	close(fd);
	EXPECT_STORY("done:200:all close");
}
END_TEST

TEST_OURS_EACH(the_socket_is_kept_only_if_the_server_offers_that, 2)
{
	get();
	answer(_i ? "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n"
	          : STATUS "Connection: a, close\r\nContent-Length: 0\r\n\r\n");
	EXPECT_STORY(_i ? "done:200: close" : "close done:200:");
}
END_TEST

TEST_OURS(bytes_beyond_a_response_are_not_taken_for_the_next)
{
	get();
	get();
	answer(OK "HTTP/1.1 500 Forged\r\nContent-Length: 0\r\n\r\n");
	answer(OK);
	EXPECT_STORY("done:200:ok close done:200:ok");
}
END_TEST

TEST_OURS(interim_responses_leave_no_trace)
{
	struct evhttp_request *req = get();
	evhttp_request_own(req);
	answer("HTTP/1.1 100 C\r\nA: 1\r\n\r\nHTTP/1.1 102 P\r\n\r\nHTTP/1.1 103 E\r\nLink: "
	       "x\r\n\r\n" OK);
	EXPECT_STORY("done:200:ok");
	ck_assert_str_eq(list_of(req->input_headers), "Date=D;Content-Length=2;");
	evhttp_request_free(req);
}
END_TEST

static int
post_expecting_continue(void)
{
	struct evhttp_request *req = make(with_body("hi"), EVHTTP_REQ_POST, "/");
	evhttp_add_header(req->output_headers, "Expect", "100-continue");
	evhttp_request_set_header_cb(req, note_header);
	int fd = pick_up();
	EXPECT(fd, "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
	return fd;
}

TEST(a_body_waits_for_the_continue_that_it_expects)
{
	int fd = post_expecting_continue();
	send_text(fd, "HTTP/1.1 100 Continue\r\n\r\n");
	EXPECT(fd, "hi");
	send_text(fd, OK);
	EXPECT_STORY("header header done:200:ok");
}
END_TEST

TEST_OURS(a_body_that_was_never_sent_ends_the_socket)
{
	int fd = post_expecting_continue();
	send_text(fd, "HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n");
	EXPECT(fd, CLOSED);
	EXPECT_STORY("header done:413: close");
}
END_TEST

static int
post_at_length(size_t size)
{
	add_filler(make(new_request(), EVHTTP_REQ_POST, "/")->output_buffer, size);
	return pick_up();
}

TEST_EACH(an_early_success_or_redirect_does_not_cut_the_upload_short, 2)
{
	int fd = post_at_length(20000000);
	send_text(fd, _i ? "HTTP/1.1 303 See\r\nContent-Length: 2\r\n\r\nok" : OK);
	EXPECT_STORY("");
	size_t whole = strlen("POST / HTTP/1.1\r\nContent-Length: 20000000\r\n\r\n") + 20000000;
	ck_assert_uint_eq(swallow(fd, whole), whole);
	EXPECT_STORY(_i ? "done:303:ok" : "done:200:ok");
}
END_TEST

TEST(an_answer_is_read_after_a_write_error_on_request)
{
	ck_assert_int_eq(evhttp_connection_set_flags(conn, EVHTTP_CON_LINGERING_CLOSE), 1);
	ck_assert_int_eq(evhttp_connection_set_flags(conn, EVHTTP_CON_READ_ON_WRITE_ERROR), 0);
	int fd = post_at_length(20000000);
	settle();
	send_text(fd, "HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n");
	reset(fd);
	EXPECT_STORY("done:413: close");
}
END_TEST

static const struct {
	const char *response, *story;
} harmless[] = {
	{ STATUS "Allow-Things : a\r\nContent-Length: 2\r\n\r\nok", "done:200:ok" },
	{ STATUS "Script Warning: no module\r\nContent-Length: 2\r\n\r\nok", "done:200:ok" },
	{ STATUS "X/y[0]\xe9\x01z: a\r\nContent-Length: 2\r\n\r\nok", "done:200:ok" },
	{ "HTTP/1.1 404.1 Not Found\r\nContent-Length: 2\r\n\r\nok", "done:404:ok" },
	{ "HTTP/1.1 200OK\r\nContent-Length: 2\r\n\r\nok", "done:200:ok" },
	{ "HTTP/1.1 200\tOK\r\nContent-Length: 2\r\n\r\nok", "done:200:ok" },
	{ "HTTP/1.1 -1 Failed\r\nContent-Length: 2\r\n\r\nok", "done:-1:ok" },
	{ "HTTP/01.10 200 OK\r\nContent-Length: 2\r\n\r\nok", "done:200:ok" },
	{ CHUNKED "\r\n1\r\no\r\n\r\n\r\n1\r\nk\r\n\r\n0\r\n\r\n", "done:200:ok" },
	{ CHUNKED "   2 \r\nok\r\n0\r\nOdd trailer: 1\r\n\r\n", "done:200:ok" },
};

TEST_EACH(an_odd_but_harmless_response_is_taken, COUNT(harmless))
{
	get();
	answer(harmless[_i].response);
	EXPECT_STORY(harmless[_i].story);
}
END_TEST

TEST_EACH(a_close_that_was_not_announced_follows_the_response, 2)
{
	get();
	close(answer(
		_i ? "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"
		   : "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok"));
	EXPECT_STORY("done:200:ok close");
}
END_TEST

TEST_OURS(a_framing_header_with_a_blank_before_its_colon_counts)
{
	struct evhttp_request *req = get();
	evhttp_request_own(req);
	answer(STATUS "Transfer-Encoding : chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n");
	EXPECT_STORY("done:200:ok");
	ck_assert_str_eq(list_of(req->input_headers), "Transfer-Encoding=chunked;");
	evhttp_request_free(req);
}
END_TEST

static const struct {
	const char *response, *error;
} faults[] = {
	{ "HTTP/1.1 abc OK\r\n\r\n", "close error:INVALID done:NULL" },
	{ "HTTP/1.1 0 OK\r\n\r\n", "close error:INVALID done:NULL" },
	{ STATUS "No colon\r\n\r\n", "close error:INVALID done:NULL" },
	{ STATUS "Content-Length: x\r\n\r\n", "close error:INVALID done:NULL" },
	{ STATUS "A: a header that takes the head over its limit\r\n",
	  "close error:INVALID done:NULL" },
	{ STATUS "Content-Length: 5\r\n\r\n", "close error:TOO_LONG done:NULL" },
	{ STATUS "\r\n12345", "close error:TOO_LONG done:NULL" },
	{ CHUNKED "5\r\n", "close error:TOO_LONG done:NULL" },
	{ STATUS "Content-Length: 4\r\n\r\n123", "close error:EOF done:NULL" },
	{ CHUNKED "1\r\na\r\n", "close error:EOF done:NULL" },
	{ "", "close error:EOF done:NULL" },
};

TEST_EACH(a_fault_fails_the_first_request_alone, COUNT(faults))
{
	evhttp_connection_set_max_headers_size(conn, 50);
	evhttp_connection_set_max_body_size(conn, 4);
	get();
	get();
	close(answer(faults[_i].response));
	EXPECT_STORY(faults[_i].error);
	answer(OK);
	EXPECT_STORY("done:200:ok");
}
END_TEST

static const char *const doubtful[] = {
	CHUNKED "zz\r\n",
	CHUNKED "0x2\r\nok\r\n0\r\n\r\n",
	CHUNKED "0\r\nNo colon\r\n\r\n",
	STATUS "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
	STATUS "Content-Length: 1\r\nContent-Length\t: 2\r\n\r\nab",
	STATUS "Content-Length: 5\r\nTransfer-Encoding : chunked\r\n\r\n0\r\n\r\n",
	STATUS "Content-Length: 5\r\n\vTransfer-Encoding\v: chunked\r\n\r\n0\r\n\r\n",
	STATUS ": no name\r\nContent-Length: 0\r\n\r\n",
	STATUS "A\rB: 1\r\nContent-Length: 0\r\n\r\n",
};

TEST_OURS_EACH(bad_framing_is_called_invalid, COUNT(doubtful))
{
	get();
	answer(doubtful[_i]);
	EXPECT_STORY("close error:INVALID done:NULL");
}
END_TEST

TEST_OURS(the_default_limits_hold_for_responses)
{
	get();
	answer(STATUS "Content-Length: 1073741825\r\n\r\n");
	EXPECT_STORY("close error:TOO_LONG done:NULL");
	get();
	send_all(answer(STATUS), repeated("a:\n", 20000), 60000);
	EXPECT_STORY("close error:INVALID done:NULL");
}
END_TEST

static int
mark_as_last(struct evhttp_request *req, void *unused)
{
	return evhttp_add_header(req->input_headers, "Connection", "close");
}

TEST(a_header_callback_may_close_by_editing_the_input_headers)
{
	evhttp_request_set_header_cb(get(), mark_as_last);
	answer(OK);
	EXPECT_STORY("close done:200:ok");
}
END_TEST

TEST_OURS_EACH(an_early_success_stands_whatever_follows_it, 2)
{
	add_filler(make(new_request(), EVHTTP_REQ_POST, "/")->output_buffer, 64 << 20);
	int fd = answer(OK);
	EXPECT_STORY("");
	if (_i)
		ck_assert_uint_lt(send_until_stuck(fd, repeated("x", 1 << 16), 64 << 20), 64 << 20);
	reset(fd);
	EXPECT_STORY("done:200:ok close");
}
END_TEST

TEST(what_follows_a_tunnels_opening_may_answer_the_next_request)
{
	make(new_request(), EVHTTP_REQ_CONNECT, "a:1");
	get();
	answer("HTTP/1.1 200 OK\r\n\r\n" OK);
	EXPECT_STORY("done:200: done:200:ok");
}
END_TEST

TEST_OURS_EACH(a_response_may_come_from_a_file_even_one_that_shrinks, 2)
{
	enum { SIZE = 1 << 18 };
	struct bufferevent *pair[2];
	ck_assert_int_eq(bufferevent_pair_new(base, 0, pair), 0);
	use_connection(evhttp_connection_base_bufferevent_reuse_new(base, NULL, pair[0]));
	get();

	FILE *file = tmpfile();
	fprintf(file, "HTTP/1.1 200 OK\r\nA: %s\r\nContent-Length: 2\r\n\r\nok",
	        repeated("a", SIZE));
	fflush(file);
	struct evbuffer *response = evbuffer_new();
	ck_assert_int_eq(evbuffer_add_file(response, dup(fileno(file)), 0, -1), 0);
	if (_i)
		ck_assert_int_eq(ftruncate(fileno(file), 0), 0);
	bufferevent_enable(pair[1], EV_READ);
	bufferevent_write_buffer(pair[1], response);
	EXPECT_STORY(_i ? "close error:BUFFER done:NULL" : "done:200:ok");
	fclose(file);
	evbuffer_free(response);
	bufferevent_free(pair[1]);
}
END_TEST
