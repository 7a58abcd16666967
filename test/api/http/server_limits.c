#include <stdlib.h>
#include <sys/socket.h>

#include "scene.h"

enum { MIB = 1 << 20 };

TEST_FIXTURE(server_set_up, scene_tear_down)

TEST(the_header_limit_counts_lines_without_their_ends)
{
	evhttp_set_max_headers_size(http, 18);
	EXPECT(ask("GET / HTTP/1.1\r\nA: 1\r\n\r\n"), OK);
	EXPECT_REFUSAL(ask("GET / HTTP/1.1\r\nA: 12\r\n\r\n"), 400);
	EXPECT_REFUSAL(ask("GET / HTTP/1.1\r\nA: unfinished"), 400);
}
END_TEST

/* libevent answers 413 for trailers, and takes no blank line. */
TEST_OURS(trailers_and_blank_lines_count_as_headers)
{
	evhttp_set_max_headers_size(http, 45);
	EXPECT(ask(CHUNKED_POST "0\r\nA: 1\r\n\r\n"), OK);
	EXPECT_REFUSAL(ask(CHUNKED_POST "0\r\nA: 12\r\n\r\n"), 400);
	EXPECT_REFUSAL(ask(repeated("\r\n", 50)), 400);
}
END_TEST

static int
ask_with_lines(const char *line, size_t count)
{
	int fd = ask("GET / HTTP/1.1\r\nA: 1\r\n");
	send_all(fd, repeated(line, count), strlen(line) * count);
	send_all(fd, "\r\n\r\n", line[strlen(line) - 1] == '\n' ? 2 : 4);
	return fd;
}

TEST_OURS(by_default_headers_may_take_a_mebibyte_of_memory)
{
	EXPECT(ask_with_lines("Filler: 0123456789012345678901234567890123456789\r\n", 2000), OK);
	EXPECT_REFUSAL(ask_with_lines("a:\n", 20000), 400);
	EXPECT_REFUSAL(ask_with_lines("a", 2 * MIB), 400);
}
END_TEST

TEST(a_program_may_lift_the_header_limit)
{
	evhttp_set_max_headers_size(http, -1);
	EXPECT(ask_with_lines("a:\n", 20000), OK);
}
END_TEST

TEST(a_value_may_be_folded_many_times)
{
	evhttp_set_gencb(http, hold, NULL);
	ask_with_lines(" ab\r\n", 5000);
	RUN_UNTIL(held != NULL);
	ck_assert_int_eq(
		strcmp(evhttp_find_header(held->input_headers, "A") + 1, repeated(" ab", 5000)), 0);
}
END_TEST

TEST_OURS(a_chunk_line_may_not_go_on_for_ever)
{
	int fd = ask(CHUNKED_POST "1;");
	send_all(fd, repeated("x", 8300), 8300);
	EXPECT_REFUSAL(fd, 400);
}
END_TEST

TEST(a_body_over_the_limit_gets_413_as_soon_as_that_shows)
{
	evhttp_set_max_body_size(http, 4);
	EXPECT(ask("POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nabcd"), OK);
	EXPECT_REFUSAL(ask("POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\n"), 413);
	EXPECT_REFUSAL(ask("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 5\r\n\r\n"),
	               413);
	EXPECT_REFUSAL(ask(CHUNKED_POST "3\r\nabc\r\n2\r\n"), 413);
}
END_TEST

TEST(a_lingering_server_reads_the_excess_first)
{
	ck_assert_int_eq(evhttp_set_flags(http, 2), 1);
	ck_assert_int_eq(evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE), 0);
	evhttp_set_max_body_size(http, 4);
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 8\r\n\r\nabcde");
	EXPECT(fd, "");
	send_text(fd, "fgh");
	EXPECT_REFUSAL(fd, 413);
}
END_TEST

TEST_OURS(by_default_a_body_may_take_a_gibibyte)
{
	EXPECT(ask("POST / HTTP/1.1\r\nContent-Length: 1073741824\r\n\r\n"), "");
	EXPECT_REFUSAL(ask("POST / HTTP/1.1\r\nContent-Length: 1073741825\r\n\r\n"), 413);
	evhttp_set_max_body_size(http, -1);
	EXPECT(ask("POST / HTTP/1.1\r\nContent-Length: 99073741825\r\n\r\n"), "");
}
END_TEST

static void
restart_with_max_body(const char *setting)
{
	setenv("EVENTAIL_HTTP_MAX_BODY", setting, 1);
	evhttp_free(http);
	serve_on_loopback();
}

TEST_OURS(an_operator_may_change_the_default_body_limit)
{
	restart_with_max_body("2K");
	EXPECT(ask("POST / HTTP/1.1\r\nContent-Length: 2048\r\n\r\n"), "");
	EXPECT_REFUSAL(ask("POST / HTTP/1.1\r\nContent-Length: 2049\r\n\r\n"), 413);
	restart_with_max_body("lots");
	ck_assert_ptr_nonnull(strstr(logged(), "EVENTAIL_HTTP_MAX_BODY=lots"));
	EXPECT(ask("POST / HTTP/1.1\r\nContent-Length: 2049\r\n\r\n"), "");
}
END_TEST

static void
reply_at_length(struct evhttp_request *req, void *unused)
{
	hold(req, NULL);
	conn = req->evcon;
	add_filler(req->output_buffer, MIB);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

TEST_OURS(a_client_that_reads_no_replies_is_not_read_either)
{
	evhttp_set_gencb(http, reply_at_length, NULL);
	int fd = ask("");
	ck_assert_uint_lt(send_until_stuck(fd, repeated(GET, 4000), 96 * MIB), 96 * MIB);
	ck_assert_uint_le(
		evbuffer_get_length(bufferevent_get_input(evhttp_connection_get_bufferevent(conn))),
		MIB / 2);
	evhttp_set_gencb(http, echo, NULL);
	EXPECT(ask(GET), OK);
}
END_TEST

TEST(a_long_pipeline_is_served_to_its_end)
{
	const size_t requests = 5000, reply_size = strlen(OK) + 28;
	int fd = ask(repeated(GET, requests));
	ck_assert_uint_eq(swallow(fd, requests * reply_size), requests * reply_size);
	EXPECT(fd, "");
}
END_TEST

TEST_OURS(connections_beyond_the_cap_get_503)
{
	evhttp_set_max_connections(http, 2);
	int first = ask(GET), second = ask("");
	EXPECT(first, OK);
	EXPECT_REFUSAL(ask(""), 503);
	ck_assert_int_eq(evhttp_get_connection_count(http), 2);
	close(second);
	RUN_UNTIL(evhttp_get_connection_count(http) == 1);
	EXPECT(ask(GET), OK);
}
END_TEST

TEST_OURS(a_lingering_server_does_not_wait_for_a_body_that_awaits_permission)
{
	evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
	evhttp_set_max_body_size(http, 1);
	EXPECT_REFUSAL(ask("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"),
	               413);
}
END_TEST
