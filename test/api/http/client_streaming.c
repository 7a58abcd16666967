/* A request whose body comes in pieces. */
#include <errno.h>
#include <eventail.h>

#include "scene.h"
#include "secure.h"
#include "support/memory.h"

static void
note_wanted(struct evhttp_request *req, void *unused)
{
	note("more");
}

static int
write_piece(struct evhttp_request *req, const char *text)
{
	struct evbuffer *piece = evbuffer_new();
	if (piece == NULL)
		return -1;
	int result = evbuffer_add(piece, text, strlen(text)) == 0
	                     ? eventail_http_write_body(req, piece)
	                     : -1;
	int err = errno;
	evbuffer_free(piece);
	errno = err;
	return result;
}

static struct evhttp_request *
start_upload(const char *key, const char *value)
{
	client_set_up();
	struct evhttp_request *req = new_request();
	ck_assert_int_eq(eventail_http_stream_body(req, note_wanted, NULL), 0);
	if (key != NULL)
		evhttp_add_header(req->output_headers, key, value);
	return make(req, EVHTTP_REQ_POST, "/");
}

TEST_OURS(pieces_go_as_chunks_and_each_is_followed_by_one_call)
{
	struct evhttp_request *req = start_upload(NULL, NULL);
	ck_assert_int_eq(write_piece(req, "early"), 0);
	int fd = pick_up();
	EXPECT(fd, CHUNKED_POST "5\r\nearly\r\n");
	EXPECT_STORY("more");
	ck_assert_int_eq(write_piece(req, ""), 0);
	EXPECT_STORY("");
	ck_assert_int_eq(write_piece(req, "late"), 0);
	EXPECT(fd, "4\r\nlate\r\n");
	ck_assert_int_eq(eventail_http_end_body(req), 0);
	ck_assert(write_piece(req, "x") == -1 && errno == EINVAL);
	EXPECT(fd, "0\r\n\r\n");
	send_text(fd, OK);
	get();
	EXPECT(fd, GET);
	EXPECT_STORY("more done:200:ok");
	scene_tear_down();
}

TEST_OURS_EACH(a_length_is_kept_to_before_and_after_the_head_is_sent, 2)
{
	struct evhttp_request *req = start_upload("Content-Length", "4");
	int fd = _i ? pick_up() : -1;
	settle();
	ck_assert_int_eq(write_piece(req, "ab"), 0);
	ck_assert(write_piece(req, "cde") == -1 && errno == EMSGSIZE);
	ck_assert(eventail_http_end_body(req) == -1 && errno == EMSGSIZE);
	ck_assert_int_eq(write_piece(req, "cd"), 0);
	ck_assert_int_eq(eventail_http_end_body(req), 0);
	EXPECT(_i ? fd : pick_up(), "POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nabcd");
	scene_tear_down();
}

TEST_OURS(nothing_is_asked_for_until_the_expected_continue)
{
	start_upload("Expect", "100-continue");
	int fd = answer("");
	EXPECT_STORY("");
	send_text(fd, "HTTP/1.1 100 Continue\r\n\r\n");
	EXPECT_STORY("more");
	scene_tear_down();
}

TEST_OURS(an_early_success_waits_for_the_end_of_the_body)
{
	struct evhttp_request *req = start_upload("Content-Length", "1");
	answer(OK);
	write_piece(req, "a");
	EXPECT_STORY("more more");
	eventail_http_end_body(req);
	EXPECT_STORY("done:200:ok");
	scene_tear_down();
}

TEST_OURS(a_refusal_ends_the_upload_and_the_socket)
{
	start_upload(NULL, NULL);
	answer("HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n");
	EXPECT_STORY("more done:413: close");
	scene_tear_down();
}

TEST_OURS_EACH(headers_that_cannot_frame_it_are_refused, 3)
{
	client_set_up();
	struct evhttp_request *req = new_request();
	eventail_http_stream_body(req, NULL, NULL);
	if (_i == 0)
		req->major = 1;
	else
		evhttp_add_header(req->output_headers,
		                  _i == 1 ? "Transfer-Encoding" : "Content-Length", "gzip");
	ck_assert_int_eq(evhttp_make_request(conn, req, EVHTTP_REQ_POST, "/"), -1);
	scene_tear_down();
}

static void
give_up(struct evhttp_request *req, void *frees)
{
	struct evhttp_connection *doomed = conn;
	if (*(int *)frees) {
		conn = NULL;
		evhttp_connection_free(doomed);
	} else {
		evhttp_cancel_request(req);
	}
}

TEST_OURS_EACH(the_callback_may_cancel_or_free, 2)
{
	client_set_up();
	struct evhttp_request *req = new_request();
	eventail_http_stream_body(req, give_up, &_i);
	make(req, EVHTTP_REQ_POST, "/");
	EXPECT_STORY(_i ? "close" : "close error:CANCEL");
	scene_tear_down();
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT

enum { PIECE = 1 << 16 };

static int pieces_left, status;
static size_t received;
static long most_bytes;

static void
feed(struct evhttp_request *req, void *unused)
{
	most_bytes = live_bytes() > most_bytes ? live_bytes() : most_bytes;
	if ((pieces_left-- > 0 ? write_piece(req, repeated("x", PIECE))
	                       : eventail_http_end_body(req)) != 0) {
		status = -1;
		evhttp_cancel_request(req);
	}
}

static void
count_piece(struct evhttp_request *req, void *unused)
{
	received += evbuffer_get_length(req->input_buffer);
}

static int
take_in_pieces(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_chunked_cb(req, count_piece);
	return 0;
}

static void
keep_status(struct evhttp_request *req, void *unused)
{
	status = req != NULL && req->response_code != 0 ? req->response_code : -1;
}

static void
accept_upload(struct evhttp_request *req, void *unused)
{
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

/* True if the server took it, and then all of it. */
static bool
upload(int pieces)
{
	pieces_left = pieces;
	received = status = 0;
	evhttp_set_newreqcb(http, take_in_pieces, NULL);
	evhttp_set_gencb(http, accept_upload, NULL);
	struct evhttp_request *req = evhttp_request_new(keep_status, NULL);
	if (req == NULL)
		return false;
	if (eventail_http_stream_body(req, feed, NULL) != 0 ||
	    eventail_http_set_deadline(req, MS(100000)) != 0) {
		evhttp_request_free(req);
		return false;
	}
	if (evhttp_make_request(conn, req, EVHTTP_REQ_POST, "/") != 0)
		return false;
	while (status == 0)
		event_base_loop(base, EVLOOP_ONCE);
	ck_assert(status != HTTP_OK || received == (size_t)pieces * PIECE);
	return status == HTTP_OK;
}

TEST_OURS_EACH(a_long_upload_takes_constant_memory, TRANSPORTS)
{
	watch_memory();
	server_set_up();
	serve_over(_i);
	connect_over(_i);
	long before = live_bytes();
	ck_assert(upload(under_valgrind() ? 32 : ON_WINDOWS ? 8 : 256));
	ck_assert_int_lt(most_bytes - before, 1 << 20);
	scene_tear_down();
}

static bool
upload_from_scratch(void)
{
	bool finished = false;
	if ((base = event_base_new()) == NULL)
		return false;
	int fd = loopback_socket(SOCK_STREAM, &address);
	if ((http = evhttp_new(base)) != NULL && evhttp_accept_socket(http, fd) == 0) {
		conn = evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port));
		finished = conn != NULL && upload(2);
	} else {
		close(fd);
	}
	if (conn != NULL)
		evhttp_connection_free(conn);
	if (http != NULL)
		evhttp_free(http);
	conn = NULL;
	http = NULL;
	event_base_free(base);
	return finished;
}

TEST_OURS(a_refused_allocation_fails_an_upload_and_never_shortens_it)
{
	refuse_each_allocation(upload_from_scratch);
}

#endif
