/* How much of one connection's input a turn takes. */
#include <stdio.h>
#include <sys/socket.h>

#include "scene.h"

enum { BODY = 48000, USUAL_READ = 4096 };

static int calls;
static size_t largest, total;

static void
turn(void)
{
	event_base_loop(base, EVLOOP_NONBLOCK | EVLOOP_ONCE);
}

static void
send_at_once(int fd, const char *text)
{
	ck_assert_int_eq(send(fd, text, strlen(text), MSG_DONTWAIT), strlen(text));
}

/* Runs until `calls` reaches `wanted`, and gives the most that one turn added. */
static int
most_calls_in_a_turn(int wanted)
{
	int most = 0;
	for (int64_t give_up_at = clock_ms() + 20000; calls < wanted;) {
		ck_assert_int_lt(clock_ms(), give_up_at);
		int before = calls;
		turn();
		most = calls - before > most ? calls - before : most;
	}
	return most;
}

static void
count_and_reply(struct evhttp_request *req, void *unused)
{
	calls++;
	reply_ok(req);
}

TEST(a_turn_serves_at_most_a_reads_worth_of_pipelined_requests)
{
	server_set_up();
	evhttp_set_gencb(http, count_and_reply, NULL);
	send_at_once(ask(""), repeated(GET, 500));
	int left_over = 1; /* A request from the read before may have waited for a write. */
	ck_assert_int_le(most_calls_in_a_turn(500), USUAL_READ / strlen(GET) + 1 + left_over);
	scene_tear_down();
}
END_TEST

static void
break_loop(struct evhttp_request *req, void *unused)
{
	event_base_loopbreak(base);
}

static void
reply_then_break(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_on_complete_cb(req, break_loop, NULL);
	count_and_reply(req, NULL);
}

TEST(a_loop_that_breaks_on_completion_runs_no_pipelined_handler)
{
	server_set_up();
	evhttp_set_gencb(http, reply_then_break, NULL);
	send_at_once(ask(""), GET GET);
	event_base_dispatch(base);
	ck_assert_int_eq(calls, 1);
	scene_tear_down();
}
END_TEST

static void
count_and_reply_at_length(struct evhttp_request *req, void *unused)
{
	add_filler(req->output_buffer, 1 << 16);
	count_and_reply(req, NULL);
}

TEST(a_long_reply_ends_its_connections_turn)
{
	server_set_up();
	evhttp_set_gencb(http, count_and_reply_at_length, NULL);
	int fd = ask("");
	send_at_once(fd, repeated(GET, 20));
	for (int64_t give_up_at = clock_ms() + 20000; calls < 20 && clock_ms() < give_up_at;) {
		static char sink[1 << 16];
		int before = calls;
		turn();
		ck_assert_int_le(calls - before, 1);
		(void)!recv(fd, sink, sizeof sink, MSG_DONTWAIT);
	}
	ck_assert_int_eq(calls, 20);
	scene_tear_down();
}
END_TEST

static void
measure_piece(struct evhttp_request *req, void *unused)
{
	size_t len = evbuffer_get_length(req->input_buffer);
	largest = len > largest ? len : largest;
	total += len;
	calls++;
}

static int
download_in_pieces(const char *head)
{
	client_set_up();
	evhttp_request_set_chunked_cb(get(), measure_piece);
	return answer(head);
}

TEST_EACH(a_chunk_callback_gets_a_plain_body_4096_bytes_a_turn, 2)
{
	int fd = download_in_pieces(_i ? "HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n"
	                               : "HTTP/1.0 200 OK\r\n\r\n");
	send_at_once(fd, repeated("x", BODY));
	ck_assert_int_eq(most_calls_in_a_turn(BODY / USUAL_READ + 1), 1);
	ck_assert_uint_eq(largest, USUAL_READ);
	scene_tear_down();
}
END_TEST

TEST(a_chunk_callback_gets_each_chunk_whole_and_a_reads_worth_in_a_turn)
{
	const char *small = "\r\n8\r\n01234567";
	int fd = download_in_pieces(STREAM_HEAD "4000\r\n");
	send_at_once(fd, repeated("x", 0x4000));
	send_at_once(fd, repeated(small, 2000));
	ck_assert_int_le(most_calls_in_a_turn(2001), USUAL_READ / strlen(small) + 2);
	ck_assert_uint_eq(largest, 0x4000);
	ck_assert_uint_eq(total, 0x4000 + 2000 * 8);
	scene_tear_down();
}
END_TEST

static void
measure_read(struct evbuffer *input, const struct evbuffer_cb_info *change, void *unused)
{
	largest = change->n_added > largest ? change->n_added : largest;
}

static struct bufferevent *
new_measured_transport(struct event_base *on, void *unused)
{
	struct bufferevent *bev = bufferevent_socket_new(on, -1, 0);
	evbuffer_add_cb(bufferevent_get_input(bev), measure_read, NULL);
	return bev;
}

TEST_OURS_EACH(a_body_that_no_callback_sees_comes_in_large_reads, 2)
{
	server_set_up();
	evhttp_set_bevcb(http, new_measured_transport, NULL);
	evhttp_set_gencb(http, hold, NULL);
	char chunk[1100];
	snprintf(chunk, sizeof chunk, "3e8\r\n%s\r\n", repeated("x", 1000));
	int fd = ask(_i ? CHUNKED_POST : "POST / HTTP/1.1\r\nContent-Length: 48000\r\n\r\n");
	send_at_once(fd, _i ? repeated(chunk, BODY / 1000) : repeated("x", BODY));
	send_at_once(fd, _i ? "0\r\n\r\n" : "");
	RUN_UNTIL(held != NULL);
	ck_assert_uint_eq(evbuffer_get_length(held->input_buffer), BODY);
	ck_assert_uint_gt(largest, 3 * USUAL_READ);
	scene_tear_down();
}
END_TEST

TEST(a_large_read_takes_little_beyond_a_body_of_known_length)
{
	server_set_up();
	evhttp_set_gencb(http, hold, NULL);
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 20000\r\n\r\n");
	send_at_once(fd, repeated("x", BODY));
	RUN_UNTIL(held != NULL);
	struct bufferevent *bev = evhttp_connection_get_bufferevent(held->evcon);
	ck_assert_uint_lt(evbuffer_get_length(bufferevent_get_input(bev)), USUAL_READ);
	scene_tear_down();
}
END_TEST
