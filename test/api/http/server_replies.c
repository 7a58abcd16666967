#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#include "scene.h"

#define GET_1_0 "GET / HTTP/1.0\r\n\r\n"
#define KEPT_1_0 "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"

TEST_FIXTURE(server_set_up, scene_tear_down)

TEST(automatic_headers_follow_the_programs)
{
	evhttp_set_default_content_type(http, "a/b");
	int fd = ask_and_hold("GET / HTTP/1.1\r\nConnection: close\r\n\r\n");
	struct evbuffer *body = evbuffer_new();
	evbuffer_add(body, "2", 1);
	evbuffer_add(evhttp_request_get_output_buffer(held), "1", 1);
	evhttp_add_header(evhttp_request_get_output_headers(held), "Connection", "keep-alive");
	evhttp_add_header(held->output_headers, "X", "y");
	evhttp_send_reply(held, 299, "Fine", body);
	ck_assert_int_eq(evbuffer_get_length(body), 0);
	ck_assert_str_eq(evhttp_find_header(held->output_headers, "Content-Length"), "2");
	EXPECT(fd,
	       "HTTP/1.1 299 Fine\r\nX: y\r\nDate: D\r\nContent-Length: 2\r\nContent-Type: a/b\r\n"
	       "Connection: close\r\n\r\n12" CLOSED);
	evbuffer_free(body);
}
END_TEST

TEST(the_date_is_now)
{
	ask_and_hold(GET);
	reply_ok(held);
	const char *date = evhttp_find_header(held->output_headers, "Date");
	char text[40] = "";
	for (time_t now = time(NULL), at = now - 30; at <= now + 30 && strcmp(text, date) != 0;
	     at++)
		strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime(&at));
	ck_assert_str_eq(date, text);
}
END_TEST

TEST(the_programs_headers_are_not_doubled)
{
	evhttp_set_default_content_type(http, "a/b");
	int fd = ask_and_hold(GET);
	evhttp_add_header(held->output_headers, "date", "then");
	evhttp_add_header(held->output_headers, "content-length", "2");
	evhttp_add_header(held->output_headers, "content-type", "c/d");
	reply_ok(held);
	EXPECT(fd,
	       "HTTP/1.1 200 OK\r\ndate: then\r\ncontent-length: 2\r\ncontent-type: c/d\r\n\r\nok");
}
END_TEST

TEST(version_1_0_closes_unless_asked_not_to)
{
	EXPECT(ask(GET_1_0), "HTTP/1.0 200 OK\r\n\r\nok" CLOSED);
	EXPECT(ask(KEPT_1_0),
	       "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nok");
}
END_TEST

TEST_OURS(connection_options_are_a_list)
{
	ck_assert(strstr(hear(ask("GET / HTTP/1.1\r\nConnection: TE, Close\r\n\r\n"), CLOSED),
	                 CLOSED));
	ck_assert(strstr(
		hear(ask("GET / HTTP/1.1\r\nConnection: a\r\nConnection: close\r\n\r\n"), CLOSED),
		CLOSED));
	EXPECT(ask("GET / HTTP/1.0\r\nConnection: keep-alive-not\r\n\r\n"),
	       "HTTP/1.0 200 OK\r\n\r\nok" CLOSED);
	EXPECT(ask("GET / HTTP/1.0\r\nConnection: TE,keep-alive\r\n\r\n"),
	       "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nok");
}
END_TEST

static const char *
phrase_for(int code)
{
	ask_and_hold(GET);
	evhttp_send_reply(held, code, NULL, NULL);
	return evhttp_request_get_response_code_line(held);
}

TEST(a_missing_reason_gets_the_usual_phrase)
{
	ck_assert_str_eq(phrase_for(408), "Request Time-out");
	ck_assert_str_eq(phrase_for(429), "Client Error");
	ck_assert_str_eq(phrase_for(600), "Unknown Status Class");
}
END_TEST

TEST_OURS(the_phrase_for_307_is_its_own)
{
	ck_assert_str_eq(phrase_for(307), "Temporary Redirect");
	ck_assert_str_eq(phrase_for(306), "Redirection");
}
END_TEST

static const struct {
	const char *request, *reply;
	int code;
} bodiless[] = {
	{ "HEAD / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 X\r\nContent-Length: 4\r\nDate: D\r\n\r\n",
	  200 },
	{ GET, "HTTP/1.1 304 X\r\nContent-Length: 4\r\nDate: D\r\n\r\n", 304 },
	{ GET, "HTTP/1.1 204 X\r\nDate: D\r\n\r\n", 204 },
	{ GET, "HTTP/1.1 102 X\r\nDate: D\r\n\r\n", 102 },
};

TEST_OURS_EACH(a_body_is_dropped_where_none_is_allowed, COUNT(bodiless))
{
	int fd = ask_and_hold(bodiless[_i].request);
	evbuffer_add(held->output_buffer, "body", 4);
	evhttp_add_header(held->output_headers, "Content-Length", "4");
	evhttp_send_reply(held, bodiless[_i].code, "X", NULL);
	EXPECT(fd, bodiless[_i].reply);
}
END_TEST

TEST(a_status_with_no_body_keeps_the_programs_length)
{
	int fd = ask_and_hold(GET);
	evhttp_add_header(held->output_headers, "Content-Length", "0");
	evhttp_send_reply(held, HTTP_NOCONTENT, "X", NULL);
	EXPECT(fd, "HTTP/1.1 204 X\r\nContent-Length: 0\r\nDate: D\r\n\r\n");
}
END_TEST

TEST(a_switch_of_protocols_is_followed_by_the_output_buffer)
{
	int fd = ask_and_hold(GET);
	evhttp_add_header(held->output_headers, "Content-Length", "2");
	evbuffer_add(held->output_buffer, "hi", 2);
	evhttp_send_reply(held, HTTP_SWITCH_PROTOCOLS, "X", NULL);
	EXPECT(fd, "HTTP/1.1 101 X\r\nContent-Length: 2\r\nDate: D\r\n\r\nhi");
}
END_TEST

TEST_EACH(an_interim_status_may_be_started_before_the_final_one, 2)
{
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, HTTP_EARLYHINTS, "X");
	EXPECT(fd, "HTTP/1.1 103 X\r\nDate: D\r\n\r\n");
	evhttp_clear_headers(held->output_headers);
	if (_i) {
		evhttp_send_reply_start(held, HTTP_OK, NULL);
		evhttp_send_reply_end(held);
	} else {
		reply_ok(held);
	}
	EXPECT(fd, _i ? STREAM_HEAD "0\r\n\r\n" : OK);
	EXPECT_STORY("complete");
}
END_TEST

TEST(an_errors_page_follows_the_output_buffer)
{
	int fd = ask_and_hold(GET);
	evbuffer_add(held->output_buffer, "why", 3);
	evhttp_send_error(held, 403, "No");
	ck_assert_ptr_nonnull(strstr(hear(fd, CLOSED), "Content-Length: 79\r\n\r\nwhy<HTML>"));
}
END_TEST

TEST(an_error_replaces_the_headers_and_closes)
{
	int fd = ask_and_hold(KEPT_1_0);
	evhttp_add_header(held->output_headers, "X", "y");
	evhttp_send_error(held, 403, "No");
	EXPECT(fd, "HTTP/1.1 403 No\r\nContent-Type: text/html\r\nConnection: close\r\nDate: D\r\n"
	           "Content-Length: 76\r\n\r\n<HTML><HEAD>\n<TITLE>403 No</TITLE>\n</HEAD><BODY>\n"
	           "<H1>No</H1>\n</BODY></HTML>\n" CLOSED);
}
END_TEST

TEST_OURS(an_error_for_head_has_no_page)
{
	int fd = ask_and_hold("HEAD / HTTP/1.1\r\n\r\n");
	evhttp_send_error(held, 403, "No");
	EXPECT(fd, "HTTP/1.1 403 No\r\nContent-Type: text/html\r\nConnection: close\r\nDate: "
	           "D\r\n\r\n" CLOSED);
}
END_TEST

TEST_OURS(a_programs_strings_cannot_break_a_line)
{
	evhttp_set_default_content_type(http, "a\nB: 3");
	int fd = ask_and_hold(GET);
	evhttp_add_header(held->output_headers, "Kxey", "1xxSet: 2");
	memcpy(TAILQ_FIRST(held->output_headers)->value + 1, (char[]){ '\r', '\n' }, 2);
	TAILQ_FIRST(held->output_headers)->key[1] = '\n';
	evhttp_send_reply(held, 200, "OK\r\nA: 1", NULL);
	EXPECT(fd, "HTTP/1.1 200 OK  A: 1\r\nK ey: 1  Set: 2\r\nDate: D\r\nContent-Length: 0\r\n"
	           "Content-Type: a B: 3\r\n\r\n");
}
END_TEST

TEST_OURS(a_reason_cannot_become_markup)
{
	int fd = ask_and_hold(GET);
	evhttp_send_error(held, 400, "<b>");
	const char *page = strstr(hear(fd, CLOSED), "\r\n\r\n");
	ck_assert(strstr(page, "<H1>&lt;b&gt;</H1>") && !strstr(page, "<b>"));
}
END_TEST

TEST(each_piece_of_a_stream_is_one_chunk)
{
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	send_piece(held, "0123456789a");
	send_piece(held, "");
	EXPECT(fd, STREAM_HEAD "b\r\n0123456789a\r\n");
	send_piece(held, "z");
	evhttp_send_reply_end(held);
	EXPECT(fd, "1\r\nz\r\n0\r\n\r\n");
	EXPECT_STORY("complete");
}
END_TEST

TEST(a_stream_with_a_length_goes_out_raw_and_may_end_inside_the_call)
{
	int fd = ask_and_hold(GET "GET /next HTTP/1.1\r\n\r\n");
	evhttp_set_gencb(http, echo, NULL);
	evhttp_add_header(held->output_headers, "Content-Length", "2");
	evhttp_send_reply_start(held, 200, NULL);
	send_piece(held, "ab");
	EXPECT(fd, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nDate: D\r\n\r\nab");
	evhttp_send_reply_end(held);
	ck_assert_str_eq(story(), "complete");
	EXPECT(fd, OK);
}
END_TEST

TEST(a_stream_for_head_leaves_the_pieces_alone)
{
	int fd = ask_and_hold("HEAD / HTTP/1.1\r\n\r\n");
	struct evbuffer *piece = evbuffer_new();
	evbuffer_add(piece, "ab", 2);
	evhttp_send_reply_start(held, 200, NULL);
	evhttp_send_reply_chunk(held, piece);
	evhttp_send_reply_end(held);
	EXPECT(fd, "HTTP/1.1 200 OK\r\nDate: D\r\n\r\n");
	ck_assert_int_eq(evbuffer_get_length(piece), 2);
	evbuffer_free(piece);
}
END_TEST

TEST_OURS(a_stream_to_version_1_0_ends_with_a_close)
{
	int fd = ask_and_hold(KEPT_1_0);
	evhttp_send_reply_start(held, 200, NULL);
	send_piece(held, "ab");
	evhttp_send_reply_end(held);
	EXPECT(fd, "HTTP/1.0 200 OK\r\n\r\nab" CLOSED);
}
END_TEST

TEST_OURS(the_output_buffer_is_a_streams_first_chunk)
{
	int fd = ask_and_hold(GET);
	evbuffer_add(held->output_buffer, "ab", 2);
	evhttp_add_header(held->output_headers, "Transfer-Encoding", "chunked");
	evhttp_send_reply_start(held, 200, NULL);
	EXPECT(fd, STREAM_HEAD "2\r\nab\r\n");
}
END_TEST

TEST_OURS(an_error_in_mid_stream_cuts_the_stream_short)
{
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	EXPECT(fd, STREAM_HEAD);
	evhttp_send_error(held, 500, NULL);
	EXPECT(fd, CLOSED);
	EXPECT_STORY("close");
}
END_TEST

static void
note_drained(struct evhttp_connection *evcon, void *word)
{
	note("%s", (const char *)word);
}

TEST(only_the_latest_drain_callback_runs)
{
	ask_and_hold(GET);
	struct evbuffer *piece = evbuffer_new();
	evhttp_send_reply_start(held, 200, NULL);
	evbuffer_add(piece, "a", 1);
	evhttp_send_reply_chunk_with_cb(held, piece, note_drained, "first");
	evbuffer_add(piece, "b", 1);
	evhttp_send_reply_chunk_with_cb(held, piece, note_drained, "second");
	ck_assert_str_eq(story(), "");
	EXPECT_STORY("second");
	evbuffer_free(piece);
}
END_TEST

TEST(a_tunnel_has_no_length_and_stays_open)
{
	evhttp_set_allowed_methods(http, EVHTTP_REQ_CONNECT);
	int fd = ask_and_hold("CONNECT name:443 HTTP/1.1\r\nConnection: close\r\n\r\n");
	ck_assert_str_eq(evhttp_uri_get_host(held->uri_elems), "name");
	ck_assert_int_eq(evhttp_uri_get_port(held->uri_elems), 443);
	evhttp_send_reply(held, 200, NULL, NULL);
	EXPECT(fd, "HTTP/1.1 200 OK\r\nDate: D\r\nConnection: close\r\n\r\n");
}
END_TEST

TEST_OURS(a_refused_tunnel_is_an_ordinary_reply)
{
	evhttp_set_allowed_methods(http, EVHTTP_REQ_CONNECT);
	int fd = ask_and_hold("CONNECT name:443 HTTP/1.1\r\nConnection: close\r\n\r\n");
	evbuffer_add(held->output_buffer, "no", 2);
	evhttp_send_reply(held, 403, NULL, NULL);
	EXPECT(fd, "HTTP/1.1 403 Forbidden\r\nDate: D\r\nContent-Length: 2\r\nConnection: "
	           "close\r\n\r\nno" CLOSED);
}
END_TEST

TEST(a_proxy_connection_lasts_only_if_both_sides_say_so)
{
	EXPECT(ask("GET http://other/ HTTP/1.1\r\n\r\n"), OK CLOSED);
	int fd = ask_and_hold("GET http://other/ HTTP/1.1\r\nProxy-Connection: keep-alive\r\n\r\n");
	ck_assert(held->flags & EVHTTP_PROXY_REQUEST);
	evhttp_add_header(held->output_headers, "Proxy-Connection", "keep-alive");
	reply_ok(held);
	ck_assert_ptr_null(strstr(hear(fd, "ok"), CLOSED));

	evhttp_set_gencb(http, echo, NULL);
	evhttp_add_server_alias(http, "other");
	EXPECT(ask("GET http://other/ HTTP/1.1\r\n\r\n"), OK);
}
END_TEST

TEST_OURS(a_half_close_does_not_cut_a_long_reply_short)
{
	const size_t size = 24 << 20;
	int fd = ask_and_hold(GET_1_0);
	add_filler(held->output_buffer, size);
	evhttp_send_reply(held, 200, NULL, NULL);
	shutdown(fd, SHUT_WR);
	ck_assert_uint_eq(swallow(fd, SIZE_MAX), strlen("HTTP/1.0 200 OK\r\n\r\n") + size);
	EXPECT_STORY("complete close");
}
END_TEST

static void
start_stream(struct evhttp_request *req, void *unused)
{
	hold(req, NULL);
	evhttp_send_reply_start(req, HTTP_OK, NULL);
	send_piece(req, "ab");
}

TEST_EACH(the_start_of_a_stream_goes_ahead_of_a_half_close, 2)
{
	int fd = _i ? ask_and_hold(GET) : ask("");
	evhttp_set_gencb(http, start_stream, NULL);
	if (!_i)
		send_text(fd, GET);
	shutdown(fd, SHUT_WR);
	if (_i)
		start_stream(held, NULL);
	EXPECT(fd, STREAM_HEAD "2\r\nab\r\n" CLOSED);
	evhttp_send_reply_end(held);
}
END_TEST

TEST_OURS(requests_before_a_half_close_are_all_answered)
{
	int fd = ask("");
	send_text(fd, GET GET GET);
	shutdown(fd, SHUT_WR);
	EXPECT(fd, OK OK OK CLOSED);
}
END_TEST

static int
write_page(struct evhttp_request *req, struct evbuffer *page, int code, const char *reason,
           void *result)
{
	if (code == HTTP_BADREQUEST)
		return 0;
	evbuffer_add_printf(page, "%d/%s", code, reason);
	return *(int *)result;
}

TEST_OURS(a_program_may_write_the_error_pages)
{
	int result = 0;
	evhttp_set_errorcb(http, write_page, &result);
	evhttp_set_gencb(http, NULL, NULL);
	EXPECT(ask(GET),
	       "HTTP/1.1 404 Not Found\r\nContent-Type: text/html\r\nConnection: close\r\n"
	       "Date: D\r\nContent-Length: 13\r\n\r\n404/Not Found" CLOSED);
	ck_assert(strstr(hear(ask("OPTIONS / HTTP/1.1\r\n\r\n"), CLOSED),
	                 "\r\n\r\n501/Not Implemented"));
	ck_assert(strstr(hear(ask("?\r\n"), CLOSED), "\r\n\r\n<HTML>"));
	result = -1;
	ck_assert(strstr(hear(ask(GET), CLOSED), "\r\n\r\n<html>"));
}
END_TEST

TEST(the_newer_status_names_are_the_codes_that_they_say)
{
	static const struct {
		int code;
		const char *line;
	} statuses[] = {
		{ HTTP_CONTINUE, "100 Continue" },
		{ HTTP_SWITCH_PROTOCOLS, "101 Switching Protocols" },
		{ HTTP_PROCESSING, "102 Informational" },
		{ HTTP_EARLYHINTS, "103 Informational" },
		{ HTTP_CREATED, "201 Created" },
		{ HTTP_ACCEPTED, "202 Accepted" },
		{ HTTP_NONAUTHORITATIVE, "203 Non-Authoritative Information" },
		{ HTTP_UNAUTHORIZED, "401 Unauthorized" },
		{ HTTP_PAYMENTREQUIRED, "402 Payment Required" },
		{ HTTP_FORBIDDEN, "403 Forbidden" },
		{ HTTP_BADGATEWAY, "502 Bad Gateway" },
	};
	for (int i = 0; i < COUNT(statuses); i++) {
		int fd = ask_and_hold(GET);
		evhttp_send_reply(held, statuses[i].code, NULL, NULL);
		ck_assert_ptr_nonnull(strstr(hear(fd, "\r\n"), statuses[i].line));
	}
}
END_TEST

TEST(a_handler_may_close_by_editing_the_input_headers)
{
	int fd = ask_and_hold(GET);
	evhttp_add_header(held->input_headers, "connection", "close");
	reply_ok(held);
	EXPECT(fd, "HTTP/1.1 200 OK\r\nDate: D\r\nContent-Length: 2\r\n"
	           "Connection: close\r\n\r\nok" CLOSED);

	fd = ask_and_hold("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
	evhttp_remove_header(held->input_headers, "Connection");
	reply_ok(held);
	EXPECT(fd, "HTTP/1.0 200 OK\r\n\r\nok" CLOSED);

	fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, 200, NULL);
	evhttp_add_header(held->input_headers, "Connection", "close");
	evhttp_send_reply_end(held);
	EXPECT(fd, STREAM_HEAD "0\r\n\r\n" CLOSED);
}
END_TEST

TEST(a_handler_may_keep_a_connection_by_editing_the_input_headers)
{
	int fd = ask_and_hold("GET / HTTP/1.1\r\nConnection: close\r\n\r\n");
	evhttp_clear_headers(held->input_headers);
	reply_ok(held);
	EXPECT(fd, OK);

	fd = ask_and_hold(GET_1_0);
	evhttp_add_header(held->input_headers, "Connection", "keep-alive");
	reply_ok(held);
	EXPECT(fd, "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nok");
}
END_TEST

TEST(a_reply_repeats_a_later_version)
{
	EXPECT(ask("GET / HTTP/1.10\r\n\r\n"),
	       "HTTP/1.10 200 OK\r\nDate: D\r\nContent-Length: 2\r\n\r\nok");
}
END_TEST

TEST_OURS(a_stream_has_no_coding_beside_a_length_or_in_version_1_0)
{
	int fd = ask_and_hold(GET);
	evhttp_add_header(held->output_headers, "Transfer-Encoding", "chunked");
	evhttp_add_header(held->output_headers, "Content-Length", "0");
	evhttp_send_reply_start(held, 200, NULL);
	EXPECT(fd, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nDate: D\r\n\r\n");
	evhttp_send_reply_end(held);

	fd = ask_and_hold("GET / HTTP/1.0\r\n\r\n");
	evhttp_add_header(held->output_headers, "Transfer-Encoding", "chunked");
	evhttp_send_reply_start(held, 200, NULL);
	evhttp_send_reply_end(held);
	EXPECT(fd, "HTTP/1.0 200 OK\r\n\r\n" CLOSED);
}
END_TEST

TEST_OURS(a_second_reply_and_a_request_on_a_servers_connection_are_refused)
{
	int fd = ask_and_hold(GET);
	ck_assert_int_eq(evhttp_make_request(held->evcon, new_request(), EVHTTP_REQ_GET, "/"), -1);
	reply_ok(held);
	evhttp_send_error(held, HTTP_INTERNAL, NULL);
	ck_assert_ptr_nonnull(strstr(logged(), "ignoring a reply"));
	EXPECT(fd, OK);
}
END_TEST

/* Sizes that are copied, sent along with the head, and sent after it. The socket takes few at once.
 */
TEST_EACH(a_file_of_any_size_follows_the_head_whole, 4)
{
	static const size_t sizes[] = { 32767, 32768, 131071, 131072 };
	static char got[140000];
	size_t len = 0, size = sizes[_i], head = strlen("HTTP/1.0 200 OK\r\n\r\n");
	FILE *file = tmpfile();
	for (size_t i = 0; i < size; i++)
		fputc((int)(i % 251), file);
	fflush(file);
	int fd = ask_and_hold(GET_1_0);
	setsockopt(bufferevent_getfd(evhttp_connection_get_bufferevent(held->evcon)), SOL_SOCKET,
	           SO_SNDBUF, &(int){ 4096 }, sizeof(int));
	ck_assert_int_eq(evbuffer_add_file(held->output_buffer, dup(fileno(file)), 0, -1), 0);
	fclose(file);
	evhttp_send_reply(held, HTTP_OK, NULL, NULL);
	for (ssize_t count = -1; count != 0 && len<sizeof got; len += count> 0 ? count : 0) {
		run_one_turn();
		count = recv(fd, got + len, sizeof got - len, MSG_DONTWAIT);
	}
	ck_assert_uint_eq(len, head + size);
	size_t right = 0;
	while (right < size && got[head + right] == (char)(right % 251))
		right++;
	ck_assert_uint_eq(right, size);
}
END_TEST
