#include <stdio.h>
#include <sys/socket.h>

#include "scene.h"

#define POST "POST / HTTP/1.1\r\n"
#define BYTES(text)                                                                                \
	{                                                                                          \
		text, sizeof(text) - 1                                                             \
	}

TEST_FIXTURE(server_set_up, scene_tear_down)

TEST(every_field_is_filled_before_the_handler)
{
	int fd = ask_and_hold(
		"PUT /a%20b?q=1 HTTP/1.1\r\nHost: Name:81\r\nContent-Length: 2\r\n\r\nhi");
	struct sockaddr_in local = { 0 };
	getsockname(fd, (struct sockaddr *)&local, &(socklen_t){ sizeof local });
	ck_assert_int_eq(evhttp_request_get_command(held), EVHTTP_REQ_PUT);
	ck_assert_str_eq(held->uri, "/a%20b?q=1");
	ck_assert_str_eq(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(held)), "q=1");
	ck_assert_str_eq(evhttp_request_get_host(held), "Name");
	ck_assert_str_eq(held->remote_host, "127.0.0.1");
	ck_assert_int_eq(held->remote_port, ntohs(local.sin_port));
	ck_assert(held->major == 1 && held->minor == 1 && held->kind == EVHTTP_REQUEST);
	ck_assert_int_eq(held->flags & (EVHTTP_REQ_OWN_CONNECTION | EVHTTP_PROXY_REQUEST),
	                 EVHTTP_REQ_OWN_CONNECTION);
	ck_assert_int_eq(held->headers_size, 23 + 13 + 17);
	ck_assert_int_eq(held->body_size, 2);

	char *name;
	ev_uint16_t port;
	evhttp_connection_get_peer(held->evcon, &name, &port);
	ck_assert(strcmp(name, "127.0.0.1") == 0 && port == held->remote_port);
	ck_assert_mem_eq(evhttp_connection_get_addr(held->evcon), &local, sizeof local);
	ck_assert_ptr_eq(evhttp_connection_get_server(held->evcon), http);
	ck_assert_ptr_eq(evhttp_connection_get_base(held->evcon), base);
}
END_TEST

TEST(bare_line_feeds_folds_and_spaces_are_accepted)
{
	ask_and_hold("GET /a b HTTP/1.1  \nA:   1 \t\nb:2\r\n  more\n\tstill\nA:\nC: \xff:\n\n");
	ck_assert_str_eq(held->uri, "/a b");
	ck_assert_str_eq(list_of(evhttp_request_get_input_headers(held)),
	                 "A=1;b=2 more still;A=;C=\xff:;");
}
END_TEST

TEST(oddities_that_move_no_boundary_are_accepted)
{
	EXPECT(ask("GET / HTTP/+01.01\r\n\r\n"), OK);
	ask_and_hold("GET / HTTP/1.1\r\n[a]@\xe9\"/: 1\r\n\r\n");
	ck_assert_str_eq(list_of(held->input_headers), "[a]@\xe9\"/=1;");
	EXPECT_REFUSAL(ask("GET/IT / HTTP/1.1\r\n\r\n"), 501);
}
END_TEST

TEST_OURS(a_tab_before_a_value_is_dropped)
{
	ask_and_hold("GET / HTTP/1.1\r\nA:\t 1\r\n\r\n");
	ck_assert_str_eq(list_of(held->input_headers), "A=1;");
}
END_TEST

TEST_OURS(blank_lines_before_a_request_are_skipped)
{
	EXPECT(ask("\r\n\n" POST "Content-Length: 1\r\n\r\nx\r\n" GET), OK OK);
	EXPECT_STORY("/:x /");
}
END_TEST

TEST(chunks_are_joined_and_trailers_dropped)
{
	ask_and_hold(CHUNKED_POST "2\r\nab\r\nA\r\n0123456789\r\n0\r\nLate: 1\r\n\r\n");
	ck_assert_str_eq(text_of(held->input_buffer), "ab0123456789");
	ck_assert_str_eq(list_of(held->input_headers), "Transfer-Encoding=chunked;");
}
END_TEST

TEST(chunks_may_be_framed_with_bare_line_feeds)
{
	EXPECT(ask(CHUNKED_POST "2\nab\n1\nc\r\n0\n\n"), OK);
	EXPECT_STORY("/:abc");
}
END_TEST

TEST_OURS(chunk_extensions_are_skipped)
{
	EXPECT(ask(CHUNKED_POST "2;a=b\r\nab\r\n1 ;c=\"x;\\\"\"\r\nc\r\n0;z\r\n\r\n"), OK);
	EXPECT_STORY("/:abc");
}
END_TEST

TEST(a_repeated_length_that_agrees_is_accepted)
{
	EXPECT(ask(POST "Content-Length: 2\r\ncontent-length: 2\r\n\r\nhi"), OK);
}
END_TEST

TEST_OURS_EACH(the_body_of_any_method_is_framed, 2)
{
	evhttp_set_allowed_methods(http, EVHTTP_REQ_HEAD | EVHTTP_REQ_TRACE | EVHTTP_REQ_GET);
	int fd = ask(_i ? "HEAD" : "TRACE");
	send_text(fd, " /a HTTP/1.1\r\nContent-Length: 18\r\n\r\n" GET "GET /b HTTP/1.1\r\n\r\n");
	EXPECT_STORY("/a:" GET " /b");
}
END_TEST

static const char *const always_malformed[] = {
	"GET\r\n\r\n",
	"GET  HTTP/1.1\r\n\r\n",
	"GET / HTTP/2.0\r\n\r\n",
	"GET / HTTP/1.1x\r\n\r\n",
	"GET http://a:99999/ HTTP/1.1\r\n\r\n",
	POST "No colon\r\n\r\n",
	POST " A: leading blank\r\n\r\n",
	POST "Content-Length: \r\n\r\n",
	POST "Content-Length: -1\r\n\r\n",
	POST "Content-Length: 1x\r\n\r\n",
};

TEST_EACH(a_malformed_head_gets_400, COUNT(always_malformed))
{
	EXPECT_REFUSAL(ask(always_malformed[_i]), 400);
	EXPECT_STORY("");
}
END_TEST

static const struct {
	const char *data;
	size_t len;
} doubtful[] = {
	BYTES(POST "Content-Length: 1\r\nContent-Length: 2\r\n\r\nhi"),
	BYTES(POST "Content-Length: +2\r\n\r\nhi"),
	BYTES(POST "Content-Length: 18446744073709551618\r\n\r\nhi"),
	BYTES(POST "Content-Length: 2\r\n 0\r\n\r\nhi"),
	BYTES(POST "Content-Length : 2\r\n\r\nhi"),
	BYTES(POST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
	BYTES(POST "Transfer-Encoding: gzip\r\n\r\n"),
	BYTES(POST "Transfer-Encoding:\r\n\r\n"),
	BYTES(POST "Transfer-Encoding: chunked, gzip\r\n\r\n0\r\n\r\n"),
	BYTES(POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
	BYTES("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
	BYTES(POST "Colour: red\0dish\r\n\r\n"),
	BYTES(POST "Colour: red\rdish\r\n\r\n"),
	BYTES(POST ": lonely\r\n\r\n"),
	BYTES(POST "A b: 1\r\n\r\n"),
	BYTES(POST "Host: a\r\nHost: b\r\n\r\n"),
	BYTES("GET /a\0b HTTP/1.1\r\n\r\n"),
	BYTES(CHUNKED_POST "0x2\r\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "+2\r\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST " 2\r\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "\r\n2\r\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "2\r\nhi0\r\n\r\n"),
	BYTES(CHUNKED_POST "2\r\nh\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "2;a\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "2;a=\"\r\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "10000000000000002\r\nhi\r\n0\r\n\r\n"),
	BYTES(CHUNKED_POST "zz\r\n"),
	BYTES(CHUNKED_POST "0\r\nNo colon\r\n\r\n"),
};

TEST_OURS(a_doubtful_request_gets_400_and_reaches_no_handler)
{
	for (int i = 0; i < COUNT(doubtful); i++) {
		int fd = ask("");
		send_all(fd, doubtful[i].data, doubtful[i].len);
		send_all(fd, GET, strlen(GET));
		ck_assert_msg(strcmp(refusal(fd), "400") == 0 && !*story(), "%s", doubtful[i].data);
	}
}
END_TEST

TEST(an_unfinished_request_gets_no_answer)
{
	int fd = ask(POST "Content-Length: 5\r\n\r\nhi");
	shutdown(fd, SHUT_WR);
	EXPECT(fd, CLOSED);
	EXPECT_STORY("");
}
END_TEST

TEST(a_client_that_expects_it_is_told_to_continue)
{
	int fd = ask(POST "Expect: 100-Continue\r\nContent-Length: 2\r\n\r\n");
	EXPECT(fd, "HTTP/1.1 100 Continue\r\n\r\n");
	send_text(fd, "hi");
	EXPECT(fd, OK);
	send_text(fd, POST "Expect: 100-continue\r\nContent-Length: 2\r\n\r\nhi");
	EXPECT(fd, OK);
}
END_TEST

TEST(another_expectation_gets_417_if_there_is_a_body)
{
	EXPECT_REFUSAL(ask(POST "Expect: more\r\nContent-Length: 2\r\n\r\n"), 417);
	EXPECT(ask("GET / HTTP/1.1\r\nExpect: more\r\n\r\n"), OK);
}
END_TEST

TEST_OURS(expectations_are_a_list)
{
	EXPECT(ask(POST "Expect:\r\nContent-Length: 2\r\n\r\nhi"), OK);
	EXPECT(ask(POST "Expect: 100-continue,\r\nContent-Length: 2\r\n\r\n"),
	       "HTTP/1.1 100 Continue\r\n\r\n");
	EXPECT_REFUSAL(ask(POST "Expect: 100-continue, more\r\nContent-Length: 2\r\n\r\n"), 417);
}
END_TEST
