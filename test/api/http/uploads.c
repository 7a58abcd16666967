/* Seeing a request early, pausing its body, and hearing that its client has gone. */
#include <eventail.h>
#include <sys/socket.h>

#include "scene.h"

#define POST_4 "POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\n"

enum { MIB = 1 << 20 };

static int (*on_header)(struct evhttp_request *, void *);
static void (*on_chunk)(struct evhttp_request *, void *);
static struct evhttp_request *upload;
static size_t taken;

static int
watch(struct evhttp_request *req, void *unused)
{
	upload = req;
	evhttp_request_set_header_cb(req, on_header);
	evhttp_request_set_chunked_cb(req, on_chunk);
	evhttp_request_set_error_cb(req, note_error);
	return 0;
}

static void
set_up(void)
{
	server_set_up_with_fake_time();
	evhttp_set_newreqcb(http, watch, NULL);
}

static void
tear_down(void)
{
	upload = NULL;
	scene_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static int
admit_twice(struct evhttp_request *req, void *count)
{
	note("new");
	ck_assert(req->evcon != NULL && req->uri == NULL && req->cb_arg == http);
	return ++*(int *)count <= 2 ? 0 : -1;
}

TEST_OURS(each_request_is_shown_before_it_is_read_and_may_be_turned_down)
{
	evhttp_set_newreqcb(http, admit_twice, &(int){ 0 });
	int fd = ask("");
	EXPECT_STORY("new");
	send_text(fd, GET GET GET);
	EXPECT(fd, OK OK CLOSED);
	EXPECT_STORY("/ new / new");
}
END_TEST

TEST_OURS(an_upload_is_delivered_as_it_arrives)
{
	on_header = note_header;
	on_chunk = note_chunk;
	int fd = ask(CHUNKED_POST "1\r\na\r\n4\r\nbc");
	EXPECT_STORY("header chunk:a chunk:bc");
	send_text(fd, "de\r\n0\r\n\r\n" POST_4 "f");
	EXPECT_STORY("chunk:de / header chunk:f");
	close(fd);
	EXPECT_STORY("error:EOF");
}
END_TEST

TEST_OURS(only_a_limit_that_the_program_set_counts_delivered_bytes)
{
	on_chunk = note_chunk;
	EXPECT(ask("POST / HTTP/1.1\r\nContent-Length: 10737418240\r\n\r\na"), "");
	evhttp_set_max_body_size(http, 2);
	EXPECT_REFUSAL(ask(CHUNKED_POST "2\r\nbc\r\n1\r\nd\r\n"), 413);
	EXPECT_STORY("chunk:a chunk:bc error:TOO_LONG");
}
END_TEST

static int
judge_by_target(struct evhttp_request *req, void *unused)
{
	if (strcmp(req->uri, "/large") == 0)
		evhttp_connection_set_max_body_size(req->evcon, 4);
	if (strcmp(req->uri, "/private") == 0)
		evhttp_send_reply(req, 403, NULL, NULL);
	return strcmp(req->uri, "/drop") == 0 ? -1 : 0;
}

TEST_OURS(the_header_callback_may_change_the_limit_answer_or_hang_up)
{
	on_header = judge_by_target;
	evhttp_set_max_body_size(http, 1);
	EXPECT(ask("POST /large HTTP/1.1\r\nContent-Length: 4\r\n\r\nabcd"), OK);
	EXPECT(ask("POST /private HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n"),
	       "HTTP/1.1 403 Forbidden\r\nDate: D\r\nContent-Length: 0\r\nConnection: "
	       "close\r\n\r\n" CLOSED);
	EXPECT(ask("GET /drop HTTP/1.1\r\n\r\n"), CLOSED);
	EXPECT_STORY("/large:abcd error:EOF");
}
END_TEST

static void
stream_back(struct evhttp_request *req, void *unused)
{
	evhttp_send_reply_start(req, 200, NULL);
	evhttp_send_reply_chunk(req, req->input_buffer);
}

static void
end_stream(struct evhttp_request *req, void *unused)
{
	evhttp_send_reply_end(req);
}

TEST_OURS(a_reply_may_stream_while_the_upload_does)
{
	on_chunk = stream_back;
	evhttp_set_gencb(http, end_stream, NULL);
	int fd = ask(POST_4 "ab");
	EXPECT(fd, STREAM_HEAD "2\r\nab\r\n");
	send_text(fd, "cd");
	EXPECT(fd, "2\r\ncd\r\n0\r\n\r\n");
}
END_TEST

static void
note_and_pause(struct evhttp_request *req, void *unused)
{
	note_chunk(req, NULL);
	ck_assert_int_eq(eventail_http_pause_body(req), 0);
}

TEST_OURS(a_paused_upload_brings_no_callback_and_no_timeout)
{
	on_chunk = note_and_pause;
	evhttp_set_timeout(http, 1);
	int fd = ask(CHUNKED_POST "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
	shutdown(fd, SHUT_WR);
	run_for_ms(5000);
	EXPECT_STORY("chunk:a");
	ck_assert_int_eq(eventail_http_resume_body(upload), 0);
	ck_assert_str_eq(story(), "");
	EXPECT_STORY("chunk:b");
	eventail_http_resume_body(upload);
	EXPECT(fd, OK CLOSED);
}
END_TEST

static void
count_and_pause(struct evhttp_request *req, void *unused)
{
	taken += evbuffer_get_length(req->input_buffer);
	eventail_http_pause_body(req);
}

TEST_OURS(pausing_holds_the_client_back_and_loses_nothing)
{
	on_chunk = count_and_pause;
	int fd = ask(CHUNKED_POST "280000000\r\n");
	size_t sent = send_until_stuck(fd, repeated("x", 1 << 16), 256 * MIB);
	struct evbuffer *waiting =
		bufferevent_get_input(evhttp_connection_get_bufferevent(upload->evcon));
	ck_assert(sent < 64 * MIB && taken + evbuffer_get_length(waiting) < MIB);
	for (; taken < sent; settle())
		eventail_http_resume_body(upload);
	ck_assert_uint_eq(taken, sent);
}
END_TEST

TEST_OURS(only_a_body_can_be_paused)
{
	ask_and_hold(GET);
	ck_assert_int_eq(eventail_http_pause_body(held), -1);
}
END_TEST

TEST_OURS(a_paused_upload_may_be_answered)
{
	on_chunk = note_and_pause;
	int fd = ask(POST_4 "ab");
	EXPECT_STORY("chunk:ab");
	evhttp_send_error(upload, 507, NULL);
	EXPECT_REFUSAL(fd, 507);
}
END_TEST

static void
note_gone(struct evhttp_request *req, void *word)
{
	note("%s:%s:%s", (const char *)word, req->uri, req->evcon ? "attached" : "detached");
}

TEST_OURS_EACH(a_held_request_outlives_its_client, 2)
{
	evhttp_set_newreqcb(http, NULL, NULL);
	evhttp_set_timeout(http, 1);
	int fd = ask_and_hold(GET);
	ck_assert_int_eq(eventail_http_set_gone_cb(held, note_gone, "gone"), 0);
	run_for_ms(5000);
	EXPECT_STORY("");
	if (_i)
		reset(fd);
	else
		close(fd);
	run_for_ms(5000);
	EXPECT_STORY("gone:/:attached");
	reply_ok(held);
	ck_assert_int_eq(eventail_http_set_gone_cb(held, note_gone, "late"), -1);
	EXPECT_STORY(_i ? "close" : "complete close");
}
END_TEST

TEST_OURS(a_client_that_only_stopped_sending_still_gets_a_stream)
{
	int fd = ask_and_hold(GET);
	eventail_http_set_gone_cb(held, note_gone, "gone");
	shutdown(fd, SHUT_WR);
	EXPECT_STORY("gone:/:attached");
	evhttp_send_reply_start(held, 200, NULL);
	EXPECT(fd, STREAM_HEAD);
	evhttp_send_reply_end(held);
	EXPECT(fd, "0\r\n\r\n" CLOSED);
}
END_TEST

TEST_OURS(a_client_that_stays_or_is_not_watched_is_not_reported)
{
	int fd = ask_and_hold(GET);
	eventail_http_set_gone_cb(held, note_gone, "gone");
	send_text(fd, GET);
	settle();
	reply_ok(held);
	EXPECT_STORY("complete");
	eventail_http_set_gone_cb(held, note_gone, "gone");
	eventail_http_set_gone_cb(held, NULL, NULL);
	close(fd);
	EXPECT_STORY("");
}
END_TEST

static void
reply_at_once(struct evhttp_request *req, void *unused)
{
	note("gone");
	evhttp_send_error(req, 499, NULL);
}

TEST_OURS(a_client_is_seen_to_go_behind_much_input)
{
	evhttp_set_newreqcb(http, NULL, NULL);
	int fd = ask_and_hold(GET);
	eventail_http_set_gone_cb(held, reply_at_once, NULL);
	send_until_stuck(fd, repeated(GET, 4000), MIB);
	reset(fd);
	EXPECT_STORY("gone close");
}
END_TEST

static void
pause_for_no_time(struct evhttp_request *req, void *unused)
{
	eventail_http_pause_body(req);
	eventail_http_resume_body(req);
}

TEST_OURS(a_held_request_that_was_once_paused_keeps_its_connection)
{
	on_chunk = pause_for_no_time;
	evhttp_set_gencb(http, hold, NULL);
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 1000001\r\n\r\n");
	send_all(fd, repeated("x", 1000000), 1000000);
	RUN_UNTIL(upload->body_size == 1000000);
	eventail_http_pause_body(upload);
	send_until_stuck(fd, repeated(GET, 4000), 100000);
	eventail_http_resume_body(upload);
	RUN_UNTIL(held != NULL);
	reset(fd);
	run_for_ms(5000);
	EXPECT_STORY("");
}
END_TEST

static int
watch_for_gone(struct evhttp_request *req, void *unused)
{
	return eventail_http_set_gone_cb(req, note_gone, "gone");
}

TEST_OURS_EACH(a_watched_upload_that_fails_is_the_programs_to_end, 2)
{
	on_header = watch_for_gone;
	int fd = ask(CHUNKED_POST "1\r\na\r\n");
	struct evhttp_request *watched = upload;
	if (_i) {
		send_text(fd, "?\r\n");
		EXPECT_REFUSAL(fd, 400);
	}
	close(fd);
	EXPECT_STORY(_i ? "error:INVALID gone:/:detached" : "error:EOF gone:/:detached");
	ck_assert_str_eq(text_of(watched->input_buffer), "a");
	ck_assert_int_eq(eventail_http_resume_body(watched), -1);
	evhttp_send_error(watched, 400, NULL);
}
END_TEST

TEST_OURS_EACH(a_watched_upload_that_finds_no_handler_is_the_programs_to_end, 2)
{
	on_header = watch_for_gone;
	evhttp_set_gencb(http, NULL, NULL);
	int fd = ask(_i ? "PATCH" : "PUT");
	struct evhttp_request *watched = upload;
	send_text(fd, " / HTTP/1.1\r\nContent-Length: 1\r\n\r\na");
	ck_assert_str_eq(refusal(fd), _i ? "501" : "404");
	EXPECT_STORY("error:INVALID gone:/:detached");
	evhttp_send_error(watched, 400, NULL);
}
END_TEST

static int
watch_and_pause(struct evhttp_request *req, void *unused)
{
	eventail_http_pause_body(req);
	return watch_for_gone(req, NULL);
}

static const char *const cut_off[] = {
	POST_4,
	POST_4 "abc",
	CHUNKED_POST,
	CHUNKED_POST "9\r\n\r\n0\r\n\r\n",
	CHUNKED_POST "1\r\na\r\n1",
	CHUNKED_POST "1\r\na\r\n0\r\nT: 1\r\n",
};

TEST_OURS_EACH(a_paused_upload_hears_that_its_client_has_gone, COUNT(cut_off) + 1)
{
	on_header = watch_and_pause;
	int fd = ask(cut_off[_i % COUNT(cut_off)]);
	struct evhttp_request *watched = upload;
	run_for_ms(5000);
	EXPECT_STORY("");
	if (_i == COUNT(cut_off))
		reset(fd);
	else
		close(fd);
	run_for_ms(1000);
	EXPECT_STORY("error:EOF gone:/:detached");
	ck_assert_int_eq(evhttp_get_connection_count(http), 0);
	evhttp_send_error(watched, 400, NULL);
}
END_TEST

TEST_OURS_EACH(a_paused_upload_that_is_all_sent_survives_a_half_close, 2)
{
	on_header = watch_for_gone;
	on_chunk = note_and_pause;
	int fd = ask(_i ? CHUNKED_POST "3\r\nab" : POST_4 "ab");
	EXPECT_STORY("chunk:ab");
	send_text(fd, _i ? "c\r\n1;e\r\nd\r\n0\r\nT: 1\r\n\r\n" : "cd");
	shutdown(fd, SHUT_WR);
	for (int pieces = 2 + _i; pieces > 0; pieces--) {
		run_for_ms(5000);
		ck_assert_int_eq(eventail_http_resume_body(upload), 0);
	}
	EXPECT(fd, OK CLOSED);
	EXPECT_STORY(_i ? "chunk:c chunk:d / error:EOF" : "chunk:cd / error:EOF");
}
END_TEST

TEST_OURS(a_bad_chunk_cuts_short_a_reply_that_has_begun)
{
	on_chunk = stream_back;
	int fd = ask(CHUNKED_POST "1\r\na\r\n");
	EXPECT(fd, STREAM_HEAD "1\r\na\r\n");
	send_text(fd, "?\r\n");
	EXPECT(fd, CLOSED);
	EXPECT_STORY("error:INVALID");
	evhttp_send_reply_end(upload);
}
END_TEST

TEST_OURS(a_stream_that_ends_before_the_upload_closes)
{
	on_chunk = stream_back;
	int fd = ask(POST_4 "ab");
	EXPECT(fd, STREAM_HEAD "2\r\nab\r\n");
	evhttp_send_reply_end(upload);
	EXPECT(fd, "0\r\n\r\n" CLOSED);
}
END_TEST

TEST_OURS(a_close_that_came_during_the_reply_before_is_reported)
{
	evhttp_set_newreqcb(http, NULL, NULL);
	int fd = ask_and_hold(GET GET);
	eventail_http_set_gone_cb(held, note_gone, "first");
	shutdown(fd, SHUT_WR);
	EXPECT_STORY("first:/:attached");
	reply_ok(held);
	EXPECT_STORY("complete");
	eventail_http_set_gone_cb(held, note_gone, "second");
	EXPECT_STORY("second:/:attached");
}
END_TEST

static int
pause_at_once(struct evhttp_request *req, void *unused)
{
	return eventail_http_pause_body(req);
}

TEST_OURS(an_upload_goes_on_after_a_pause_with_much_input_waiting)
{
	enum { SIZE = 200000 };
	on_header = pause_at_once;
	evhttp_set_gencb(http, hold, NULL);
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 200001\r\n\r\n");
	struct bufferevent *bev = evhttp_connection_get_bufferevent(upload->evcon);
	bufferevent_enable(bev, EV_READ);
	send_all(fd, repeated("x", SIZE), SIZE);
	RUN_UNTIL(evbuffer_get_length(bufferevent_get_input(bev)) == SIZE);
	bufferevent_disable(bev, EV_READ);
	eventail_http_resume_body(upload);
	send_text(fd, "x");
	RUN_UNTIL(held != NULL);
	ck_assert_uint_eq(held->body_size, SIZE + 1);
}
END_TEST
