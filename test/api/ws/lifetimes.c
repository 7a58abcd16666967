#include <unistd.h>

#include "scene.h"

TEST_FIXTURE(scene_set_up, scene_tear_down)

#define TWO_MESSAGES "\x81\x81" NO_MASK "x\x81\x81" NO_MASK "y"

static void
close_and_go_on(void)
{
	evws_close(session, WS_CR_NORMAL);
	evws_close(session, WS_CR_PROTO_ERR);
	evws_send_text(session, "late");
}

static void
free_session(void)
{
	evws_connection_free(session);
}

static void
free_server(void)
{
	struct evhttp *server = http;
	http = NULL;
	if (server != NULL)
		evhttp_free(server);
}

static void (*const endings[])(void) = { close_and_go_on, free_session, free_server };

TEST_OURS(nothing_is_sent_or_delivered_after_closing)
{
	after_message = close_and_go_on;
	open_session();
	SEND(TWO_MESSAGES);
	EXPECT("\x81\x01x\x88\x02\x03\xe8");
	expect_end();
	ck_assert_str_eq(story(), "text:x closed");
}

TEST_OURS_EACH(callbacks_may_end_the_session_in_any_way, 9)
{
	after_message = endings[_i % 3];
	after_close = endings[_i / 3];
	open_session();
	SEND(TWO_MESSAGES);
	shutdown(client, SHUT_WR);
	RUN_UNTIL(session == NULL);
	ck_assert_str_eq(story(), "text:x closed");
}

TEST_OURS_EACH(close_codes_that_may_not_be_sent_are_left_out, 4)
{
	static const uint16_t codes[] = { WS_CR_NONE, 1005, 5000, WS_CR_DATA_TOO_BIG };
	open_session();
	evws_close(session, codes[_i]);
	if (codes[_i] == WS_CR_DATA_TOO_BIG)
		EXPECT("\x88\x02\x03\xf1");
	else
		EXPECT("\x88\x00");
	expect_end();
}

TEST_OURS_EACH(freeing_sends_no_close_frame, 2)
{
	open_session();
	endings[1 + _i]();
	ck_assert_str_eq(story(), "closed");
	expect_end();
}

/* The failure would be a use after free, which takes a sanitizer or valgrind to see. */
TEST_OURS(a_freed_session_no_longer_watches_its_output)
{
	open_session();
	struct bufferevent *stream = evws_connection_get_bufferevent(session);
	struct evbuffer *output = bufferevent_get_output(stream);
	bufferevent_incref(stream);
	bufferevent_disable(stream, EV_WRITE);
	evws_close(session, 1000);
	run_for_ms(1);
	evws_connection_free(session);
	ck_assert_str_eq(story(), "closed");

	ck_assert_uint_gt(evbuffer_get_length(output), 0);
	evbuffer_unfreeze(output, 1);
	ck_assert_int_eq(evbuffer_drain(output, 1), 0);
	bufferevent_decref(stream);
}

TEST_OURS(messages_before_a_half_close_are_answered)
{
	open_session();
	SEND(TWO_MESSAGES);
	shutdown(client, SHUT_WR);
	EXPECT("\x81\x01x\x81\x01y");
	expect_end();
}

TEST_OURS(a_reset_frees_the_session)
{
	open_session();
	setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	close(client);
	client = -1;
	evws_send_text(session, "anyone?");
	RUN_UNTIL(session == NULL);
	ck_assert_int_eq(evhttp_get_connection_count(http), 0);
}

TEST_OURS(a_read_timeout_closes_with_1001)
{
	open_session();
	bufferevent_set_timeouts(evws_connection_get_bufferevent(session), MS(1), NULL);
	EXPECT("\x88\x02\x03\xe9");
	expect_end();
}
