/* A server that is short of descriptors or memory. */
#include <errno.h>
#include <eventail.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "scene.h"
#include "support/memory.h"

enum { KIB = 1024, MIB = KIB * KIB, LONG_REPLY = 32 * MIB };

#define LONG_POST "POST / HTTP/1.1\r\nContent-Length: 100000000\r\n\r\n"

static void
set_up(void)
{
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	watch_memory();
#endif
	server_set_up_with_fake_time();
}

TEST_FIXTURE(set_up, scene_tear_down)

/* Descriptors */

static void
reply_at_length(struct evhttp_request *req, void *unused)
{
	add_filler(req->output_buffer, LONG_REPLY);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

static int
ask_for_long_reply(void)
{
	evhttp_set_cb(http, "/long", reply_at_length, NULL);
	int fd = ask("GET /long HTTP/1.1\r\n\r\n");
	settle();
	return fd;
}

static int
arrive_with_no_descriptor_left(void)
{
	int late = connect_to(&address);
	exhaust_descriptors();
	send_text(late, GET);
	return late;
}

static bool
has_input(int fd)
{
	return recv(fd, &(char){ 0 }, 1, MSG_PEEK | MSG_DONTWAIT) >= 0;
}

TEST_OURS(the_slowest_upload_makes_room_however_fast_it_once_was)
{
	int brisk = ask(LONG_POST), slow = ask(LONG_POST), slowest = ask(LONG_POST);
	send_all(slowest, repeated("x", MIB), MIB);
	int late = arrive_with_no_descriptor_left(), seconds = 0;
	for (; !has_input(late) && seconds < 20; seconds++) {
		run_for_ms(1000);
		send_all(brisk, repeated("x", 1100), 1100);
		send_all(slow, repeated("x", 900), 900);
		send_all(slowest, "x", 1);
	}
	release_descriptors();
	ck_assert(seconds >= 10 && seconds <= 12);
	EXPECT(late, OK);
	ck_assert(has_input(slowest) && !has_input(slow) && !has_input(brisk));
}
END_TEST

TEST_OURS(a_reply_that_is_not_read_makes_room_and_one_that_is_does_not)
{
	int reading = ask_for_long_reply(), stalled = ask_for_long_reply();
	int late = arrive_with_no_descriptor_left(), seconds = 0;
	size_t got = 0;
	for (; !has_input(late) && seconds < 20; seconds++) {
		run_for_ms(1000);
		got += swallow(reading, (size_t)128 * KIB);
	}
	release_descriptors();
	ck_assert(seconds >= 10 && seconds <= 12);
	EXPECT(late, OK);
	ck_assert_uint_lt(swallow(stalled, LONG_REPLY), LONG_REPLY);
	ck_assert_uint_eq(got + swallow(reading, LONG_REPLY - got), LONG_REPLY);
}
END_TEST

/* The kernel's timers are real. When they let it take more of a reply, the 10 s begin again. */
enum { LONGEST_STALL = 40 };

TEST_OURS(so_does_a_stream_that_is_not_read_while_the_program_adds_to_it)
{
	ask_and_hold(GET);
	evhttp_set_gencb(http, echo, NULL);
	evhttp_send_reply_start(held, HTTP_OK, NULL);
	struct evbuffer *piece = evbuffer_new();
	int late = arrive_with_no_descriptor_left();
	for (int seconds = 0; !has_input(late) && seconds < LONGEST_STALL; seconds++) {
		add_filler(piece, seconds == 0 ? LONG_REPLY : MIB);
		evhttp_send_reply_chunk(held, piece);
		run_for_ms(1000);
	}
	release_descriptors();
	EXPECT(late, OK);
	EXPECT_STORY("close /");
	evhttp_send_reply_end(held);
	evbuffer_free(piece);
}
END_TEST

/* The clients' own descriptors go above the limit, so that the server has all 256. */
static int
connect_from_above(int limit)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int high = fcntl(fd, F_DUPFD, limit);
	ck_assert_int_ge(high, limit);
	close(fd);
	setsockopt(high, SOL_SOCKET, SO_RCVBUF, &(int){ 4096 }, sizeof(int));
	return high;
}

static void
call_and_send(int fd, const char *request)
{
	ck_assert(connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ||
	          errno == EINPROGRESS);
	send_all(fd, request, strlen(request));
}

TEST_OURS_EACH(with_256_descriptors_300_slow_clients_keep_nobody_out_for_15_s, 2)
{
	SKIP_UNDER_VALGRIND("it has its own idea of the limit on descriptors");
	enum { LIMIT = 256, CLIENTS = 300 };
	bool trickles = _i == 0;
	int fds[CLIENTS], honest = connect_from_above(LIMIT);
	for (int i = 0; i < CLIENTS; i++)
		fds[i] = connect_from_above(LIMIT);
	ck_assert_int_eq(listen(listener, CLIENTS), 0);
	setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &(int){ 4096 }, sizeof(int));
	evhttp_set_cb(http, "/long", reply_at_length, NULL);
	struct rlimit usual;
	getrlimit(RLIMIT_NOFILE, &usual);
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, usual.rlim_max }), 0);

	for (int i = 0; i < CLIENTS; i++)
		call_and_send(fds[i], trickles ? LONG_POST : "GET /long HTTP/1.1\r\n\r\n");
	call_and_send(honest, GET);
	int seconds = 0;
	for (; !has_input(honest) && seconds < 20; seconds++) {
		for (int i = 0; trickles && i < CLIENTS; i++)
			send(fds[i], "x", 1, MSG_NOSIGNAL);
		run_for_ms(1000);
	}
	int still_open = evhttp_get_connection_count(http);
	setrlimit(RLIMIT_NOFILE, &usual);
	ck_assert(seconds >= 10 && seconds <= 15);
	EXPECT(honest, OK);
	ck_assert_int_gt(still_open, LIMIT - 30); /* No more were closed than had to be. */
}
END_TEST

static int
pause_at_once(struct evhttp_request *req, void *unused)
{
	held = req;
	return eventail_http_pause_body(req);
}

static int
watch_head(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_header_cb(req, pause_at_once);
	return 0;
}

TEST_OURS(what_waits_on_the_program_is_never_closed)
{
	ask_and_hold(GET);
	ask_and_hold(GET);
	evhttp_send_reply_start(held, HTTP_OK, NULL);
	evhttp_set_newreqcb(http, watch_head, NULL);
	ask(LONG_POST);
	arrive_with_no_descriptor_left();
	run_for_ms(30000);
	eventail_http_resume_body(held); /* Its 10 s begin now. */
	run_for_ms(9000);
	ck_assert_int_eq(evhttp_get_connection_count(http), 3);
	release_descriptors();
}
END_TEST

TEST(a_server_that_is_not_short_closes_nothing)
{
	int upload = ask(LONG_POST), download = ask_for_long_reply();
	run_for_ms(1000000);
	ck_assert(!has_input(upload));
	ck_assert_uint_eq(swallow(download, LONG_REPLY), LONG_REPLY);
}
END_TEST

/* Memory */

static int
upload(size_t len, size_t of)
{
	char head[100];
	snprintf(head, sizeof head, "POST / HTTP/1.1\r\nContent-Length: %zu\r\n\r\n", of);
	int fd = ask(head);
	send_all(fd, repeated("x", len), len);
	return fd;
}

TEST_OURS_EACH(over_the_budget_the_largest_gets_503_and_the_others_go_on, 2)
{
	eventail_http_set_memory_limit(http, MIB);
	size_t first = _i ? 700 * KIB : 300 * KIB, second = _i ? 400 * KIB : 800 * KIB;
	int fds[] = { upload(first, first + 1), upload(second, second + 1) };
	EXPECT_REFUSAL(fds[!_i], 503);
	send_text(fds[_i], "x");
	EXPECT(fds[_i], OK);
}
END_TEST

TEST_OURS(a_request_that_is_whole_or_gone_counts_no_more)
{
	eventail_http_set_memory_limit(http, MIB);
	evhttp_set_gencb(http, hold, NULL);
	for (int i = 0; i < 3; i++) {
		held = NULL;
		upload((size_t)800 * KIB, (size_t)800 * KIB);
		RUN_UNTIL(held != NULL);
		int leaving = upload((size_t)800 * KIB, MIB);
		ck_assert(!has_input(leaving));
		close(leaving);
		RUN_UNTIL(evhttp_get_connection_count(http) == i + 1);
	}
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(the_memory_in_use_stays_near_the_budget, 3)
{
	enum { CLIENTS = 40, BUDGET = 2 * MIB };
	static const char *const starts[] = { "GET / HTTP/1.1\r\n", "GET /", LONG_POST };
	static const char *const fillers[] = { "a:\n", "abc", "abc" };
	eventail_http_set_memory_limit(http, BUDGET);
	size_t times = _i == 0 ? 9000 : 100000;
	long before = live_bytes();
	int refused = 0, fds[CLIENTS];
	for (int i = 0; i < CLIENTS; i++) {
		fds[i] = ask(starts[_i]);
		send_all(fds[i], repeated(fillers[_i], times), 3 * times);
		for (int turn = 0; turn < 20; turn++)
			settle();
		ck_assert_int_le(live_bytes() - before, BUDGET * 5 / 4);
	}
	for (int i = 0; i < CLIENTS; i++)
		refused += has_input(fds[i]);
	ck_assert(refused > CLIENTS / 2 && refused < CLIENTS);
	EXPECT(ask(GET), OK);
}
END_TEST
#endif

static void
note_gone(struct evhttp_request *req, void *unused)
{
	note("gone");
	evhttp_request_free(req);
	evhttp_free(http);
	http = NULL;
}

static int
watch_for_departure(struct evhttp_request *req, void *unused)
{
	return eventail_http_set_gone_cb(req, note_gone, NULL);
}

TEST_OURS(the_program_hears_of_an_eviction_and_may_free_the_server)
{
	eventail_http_set_memory_limit(http, MIB);
	evhttp_set_newreqcb(http, watch_for_departure, NULL);
	upload((size_t)700 * KIB, MIB);
	upload((size_t)400 * KIB, MIB);
	EXPECT_STORY("gone");
}
END_TEST
