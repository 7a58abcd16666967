/* Pings, the message cap, the cause of a close, and broadcasts. */
#include <errno.h>
#include <eventail.h>
#include <string.h>
#include <unistd.h>

#include "scene.h"
#include "support/memory.h"

static char bytes[8 << 20];

static void
note_cause(void)
{
	const char *reason;
	int code = eventail_ws_get_close(session, &reason);
	note("%d:%s", code, reason);
}

static void
start(void)
{
	fake_time_start();
	scene_set_up();
	open_session();
	after_close = note_cause;
}

TEST_OURS(a_peer_that_answers_pings_stays_and_one_that_stops_is_dropped)
{
	start();
	ck_assert_int_eq(eventail_ws_set_keepalive(session, MS(1000), MS(300)), 0);
	for (int i = 0; i < 3; i++) {
		run_for_ms(1100);
		EXPECT("\x89\x00");
		SEND("\x8a\x80" NO_MASK);
	}
	run_for_ms(1250);
	ck_assert_str_eq(story(), "");
	run_for_ms(100);
	ck_assert_str_eq(story(), "closed 1006:the peer did not answer a ping");
	scene_tear_down();
}

/* TCP stalls by the kernel's clock, and fake time must not race ahead meanwhile. */
static void
receive_in_no_time(size_t len)
{
	while (len > 0) {
		ssize_t got = recv(client, bytes, len, 0);
		ck_assert(got > 0 || (got < 0 && errno == EAGAIN));
		if (got > 0)
			len -= got;
		else
			event_base_loop(base, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	}
}

TEST_OURS(a_ping_behind_output_waits_for_as_long_as_that_moves)
{
	SKIP_ON_WINDOWS("a count of what a socket holds");
	start();
	for (int i = 0; i < 4; i++)
		evws_send_binary(session, bytes, sizeof bytes);
	eventail_ws_set_keepalive(session, MS(1000), NULL);
	for (int i = 0; i < 5; i++) {
		run_for_ms(900);
		receive_in_no_time(4 << 20);
	}
	ck_assert_str_eq(story(), "");
	run_for_ms(4000);
	ck_assert_str_eq(story(), "closed 1006:the peer did not answer a ping");
	scene_tear_down();
}

TEST_OURS(a_ping_waits_for_output_that_moves_only_in_the_kernel)
{
	SKIP_OFF_LINUX("a count of what a socket holds");
	start();
	setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){ 65536 }, sizeof(int));
	evws_send_binary(session, bytes, 1500000);
	eventail_ws_set_keepalive(session, MS(1000), NULL);
	for (int i = 0; i < 4; i++) {
		run_for_ms(900);
		ck_assert_uint_eq(receive(bytes, 300000), 300000);
	}
	ck_assert_str_eq(story(), "");
	run_for_ms(4000);
	ck_assert_str_eq(story(), "closed 1006:the peer did not answer a ping");
	scene_tear_down();
}

TEST_OURS(a_session_too_far_behind_to_hear_a_pong_stays_while_its_output_moves)
{
	start();
	eventail_ws_set_keepalive(session, MS(1000), NULL);
	setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){ 1 << 20 }, sizeof(int));
	for (int i = 0; i < 4; i++)
		evws_send_binary(session, bytes, sizeof bytes);
	SEND("\x8a\x80" NO_MASK);
	for (int i = 0; i < 9; i++) {
		evws_send_binary(session, bytes, sizeof bytes);
		run_for_ms(900);
		receive_in_no_time(sizeof bytes);
	}
	ck_assert_str_eq(story(), "");
	scene_tear_down();
}

TEST_OURS(pings_can_be_stopped_and_need_a_positive_time)
{
	start();
	ck_assert(eventail_ws_set_keepalive(session, MS(0), NULL) == -1 && errno == EINVAL);
	eventail_ws_set_keepalive(session, MS(1000), NULL);
	ck_assert_int_eq(eventail_ws_set_keepalive(session, NULL, NULL), 0);
	run_for_ms(5000);
	ck_assert_int_eq(eventail_ws_send(session, WS_TEXT_FRAME, "a\0b", 3), 0);
	ck_assert(eventail_ws_send(session, 9, "", 0) == -1 && errno == EINVAL);
	EXPECT("\x81\x03"
	       "a\0b");
	scene_tear_down();
}

static const struct {
	struct bytes frames;
	const char *story;
} endings[] = {
	{ BYTES("\x88\x85" NO_MASK "\x0f\xa0"
	        "bye"),
	  "closed 4000:bye" },
	{ BYTES("\x88\x82" NO_MASK "\x03\xea"), "closed 1002:" },
	{ BYTES("\x88\x80" NO_MASK), "closed 1005:" },
	{ BYTES("\x88\x82" NO_MASK "\x03\xed"), "closed 1006:the peer broke the protocol" },
	{ BYTES("\x81\x81" NO_MASK "\xff"), "closed 1006:the peer sent text that is not UTF-8" },
	{ BYTES(""), "closed 1006:the connection was lost" },
	{ BYTES("\x81\x82" NO_MASK "ab\x89\x83" NO_MASK "abc\x82\x83" NO_MASK "abc"),
	  "text:ab closed 1006:the peer sent a message that is too long" },
	{ BYTES("\x01\x82" NO_MASK "ab\x80\x81" NO_MASK "c"),
	  "closed 1006:the peer sent a message that is too long" },
};

TEST_OURS_EACH(the_close_callback_can_tell_why, COUNT(endings))
{
	start();
	eventail_ws_set_max_message(session, 2);
	ck_assert_int_eq(eventail_ws_get_close(session, NULL), 0);
	send_bytes(endings[_i].frames);
	shutdown(client, SHUT_WR);
	RUN_UNTIL(session == NULL);
	ck_assert_str_eq(story(), endings[_i].story);
	scene_tear_down();
}

TEST_OURS(the_cap_can_be_raised)
{
	start();
	eventail_ws_set_max_message(session, 2 * sizeof bytes);
	SEND("\x82\xff\0\0\0\0\x01\0\0\0" NO_MASK);
	for (int i = 0; i < 2; i++)
		send_bytes((struct bytes){ bytes, sizeof bytes });
	EXPECT("\x82\x7f\0\0\0\0\x01\0\0\0");
	scene_tear_down();
}

static void
note_drained(struct evhttp *server, int cut, void *unused)
{
	note("drained:%d", cut);
}

static void
begin_draining(struct evhttp_request *unused)
{
	ck_assert_int_eq(eventail_http_drain(http, NULL, note_drained, NULL), 0);
}

TEST_OURS_EACH(draining_closes_with_1001_even_a_session_that_opens_meanwhile, 2)
{
	scene_set_up();
	before_upgrade = _i ? begin_draining : NULL;
	open_session();
	if (!_i)
		begin_draining(NULL);
	EXPECT("\x88\x02\x03\xe9");
	expect_end();
	run_one_turn();
	ck_assert_str_eq(story(), "closed drained:0");
	scene_tear_down();
}

TEST_OURS(a_message_over_the_servers_memory_limit_closes_with_1013)
{
	start();
	eventail_http_set_memory_limit(http, 100000);
	for (int i = 0; i < 3; i++) { /* One that is whole counts no more. */
		SEND("\x82\xfe\xea\x60" NO_MASK);
		send_bytes((struct bytes){ bytes, 60000 });
		ck_assert_uint_eq(receive(bytes, 60004), 60004);
	}
	story();
	SEND("\x82\xff\0\0\0\0\0\x80\0\0" NO_MASK);
	send_bytes((struct bytes){ bytes, 200000 });
	EXPECT("\x88\x02\x03\xf5");
	expect_end();
	ck_assert_str_eq(story(), "closed 1006:the server is over its memory limit");
	scene_tear_down();
}

static void
check_place(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *arg)
{
	const unsigned char *input =
		evbuffer_pullup(bufferevent_get_input(evws_connection_get_bufferevent(ws)), 1);
	note("%s", data == input + 6 && memcmp(data, "hi", 2) == 0 ? "in place" : "copied");
	evws_connection_free(ws);
	ck_assert_mem_eq(data, "hi", 2);
}

static void
upgrade_to_check_place(struct evhttp_request *req, void *unused)
{
	evws_new_session(req, check_place, NULL, 0);
}

TEST_OURS(a_whole_frame_is_delivered_where_it_lies_and_outlasts_a_free)
{
	scene_set_up();
	evhttp_set_gencb(http, upgrade_to_check_place, NULL);
	open_session();
	SEND("\x81\x82\x01\x01\x01\x01ih");
	ck_assert_uint_eq(receive(bytes, 1), 0);
	ck_assert_str_eq(story(), "in place");
	scene_tear_down();
}

static enum bufferevent_filter_result
swap_a_and_b_in_place(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
                      enum bufferevent_flush_mode mode, void *unused)
{
	size_t len = evbuffer_get_length(from);
	unsigned char *data = evbuffer_pullup(from, -1);
	for (size_t i = 0; i < len && len >= 1024; i++)
		data[i] ^= data[i] == 'a' || data[i] == 'b' ? 'a' ^ 'b' : 0;
	return evbuffer_add_buffer(to, from) == 0 ? BEV_OK : BEV_ERROR;
}

static struct bufferevent *
new_swapper(struct event_base *unused_base, void *unused)
{
	return bufferevent_filter_new(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE), NULL,
	                              swap_a_and_b_in_place, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
}

TEST_OURS(a_filter_may_change_a_broadcast_in_place)
{
	scene_set_up();
	evhttp_set_bevcb(http, new_swapper, NULL);
	open_session();
	memset(bytes, 'a', 1024);
	struct evws_connection *twice[] = { session, session };
	eventail_ws_broadcast(twice, 2, WS_TEXT_FRAME, bytes, 1024, SIZE_MAX, NULL);
	memset(bytes, 'b', 1024);
	for (int i = 0; i < 2; i++) {
		EXPECT("\x81\x7e\x04\x00");
		expect_bytes((struct bytes){ bytes, 1024 });
	}
	scene_tear_down();
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT

enum { ROOM = 8 };

static struct evws_connection *room[ROOM];
static int joined;

static void
join(struct evhttp_request *req, void *unused)
{
	room[joined++] = evws_new_session(req, NULL, NULL, 0);
}

TEST_OURS_EACH(a_broadcast_is_held_once_and_passes_over_those_behind, 2)
{
	const size_t len = _i ? 60000 : 200;
	const unsigned char head[] = { 0x82, 126, (unsigned char)(len >> 8), (unsigned char)len };
	int peers[ROOM - 1];
	watch_memory();
	scene_set_up();
	evhttp_set_gencb(http, join, NULL);
	for (int i = 0; i < COUNT(peers); i++) {
		open_session();
		peers[i] = client;
	}
	evws_send_binary(room[1], bytes, 2000);
	evws_close(room[2], WS_CR_NONE);
	struct evws_connection *behind[ROOM];
	long before = live_bytes();
	memset(bytes, 'b', len);
	ck_assert_int_eq(
		eventail_ws_broadcast(room, ROOM, WS_BINARY_FRAME, bytes, len, 1000, behind), 1);
	ck_assert_ptr_eq(behind[0], room[1]);
	ck_assert_int_lt(live_bytes() - before, len + 8192);
	ck_assert_int_eq(eventail_ws_broadcast(room, ROOM, 0, "", 0, 0, NULL), -1);

	for (int i = 3; i < COUNT(peers); i++) {
		client = peers[i];
		expect_bytes((struct bytes){ (const char *)head, sizeof head });
		expect_bytes((struct bytes){ bytes, len });
	}
	evws_send_text(room[1], "");
	client = peers[1];
	ck_assert_uint_eq(receive(bytes, 2004), 2004);
	EXPECT("\x81\x00");
	scene_tear_down();
}

#endif
