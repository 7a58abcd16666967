#include <errno.h>
#include <string.h>

#include "scene.h"
#include "support/memory.h"
#include "support/sockets.h"

enum { MIB = 1 << 20, LONGEST = 10 * MIB };

static char zeros[LONGEST], inbox[LONGEST];

#define LONGEST_FROM_CLIENT "\x82\xff\0\0\0\0\0\xa0\0\0" NO_MASK
#define LONGEST_FROM_SERVER "\x82\x7f\0\0\0\0\0\xa0\0\0"

static struct bufferevent *
transport(void)
{
	return evws_connection_get_bufferevent(session);
}

static bool
is_reading(void)
{
	return bufferevent_get_enabled(transport()) & EV_READ;
}

static void
start(bool filtered)
{
	scene_set_up();
	if (filtered)
		evhttp_set_bevcb(http, new_filter, NULL);
	open_session();
}

TEST_OURS(a_peer_that_does_not_read_its_echoes_has_to_wait)
{
	start(false);
	for (int i = 0; i < 3; i++)
		evws_send_binary(session, zeros, LONGEST);
	SEND("\x81\x81" NO_MASK "x");
	RUN_UNTIL(!is_reading());
	ck_assert_str_eq(story(), "");
	for (int i = 0; i < 3; i++) {
		EXPECT(LONGEST_FROM_SERVER);
		ck_assert_uint_eq(receive(inbox, LONGEST), LONGEST);
	}
	EXPECT("\x81\x01x");
	scene_tear_down();
}

TEST_OURS(a_message_of_exactly_the_cap_is_delivered)
{
	start(false);
	SEND(LONGEST_FROM_CLIENT);
	send_bytes((struct bytes){ zeros, LONGEST });
	EXPECT(LONGEST_FROM_SERVER);
	ck_assert_str_eq(story(), "binary:10485760");
	scene_tear_down();
}

static const char longest_ping[6 + 125] = "\x89\xfd";

TEST_OURS_EACH(pings_wait_while_too_much_is_unsent, 2)
{
	start(_i);
	for (int i = 0; i < 3; i++)
		evws_send_binary(session, zeros, LONGEST);
	send_bytes((struct bytes){ longest_ping, sizeof longest_ping });
	RUN_UNTIL(!is_reading());
	for (int i = 0; i < 3; i++) {
		EXPECT(LONGEST_FROM_SERVER);
		ck_assert_uint_eq(receive(inbox, LONGEST), LONGEST);
	}
	EXPECT("\x8a\x7d");
	ck_assert(is_reading());
	scene_tear_down();
}

static bool heard;

static void
hear(void)
{
	heard = true;
}

TEST_OURS(pings_do_not_deafen_a_session_that_always_has_output)
{
	start(false);
	after_message = hear;
	evws_send_binary(session, zeros, LONGEST);
	for (int i = 0; i < 600; i++)
		send_bytes((struct bytes){ longest_ping, sizeof longest_ping });
	SEND("\x81\x81" NO_MASK "x");
	RUN_UNTIL(heard || !is_reading());
	ck_assert_str_eq(story(), "text:x");
	scene_tear_down();
}

TEST_OURS_EACH(a_close_loses_no_output_though_the_peer_goes_on_sending, 2)
{
	start(_i);
	evws_send_binary(session, zeros, LONGEST);
	evws_close(session, WS_CR_NORMAL);
	EXPECT(LONGEST_FROM_SERVER);
	for (int i = 0; i < 40; i++) {
		SEND("\x89\x80" NO_MASK);
		ck_assert_uint_eq(receive(inbox, LONGEST / 40), LONGEST / 40);
	}
	EXPECT("\x88\x02\x03\xe8");
	expect_end();
	scene_tear_down();
}

TEST_OURS_EACH(a_close_waits_ten_seconds_for_a_peer_that_does_nothing, 2)
{
	start(false);
	fake_time_start();
	evws_send_binary(session, zeros, _i ? LONGEST : 1);
	evws_close(session, WS_CR_NORMAL);
	run_for_ms(9000);
	ck_assert_ptr_nonnull(session);
	run_for_ms(12000); /* The kernel may have taken more output meanwhile. */
	ck_assert_ptr_null(session);
	scene_tear_down();
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST_OURS(empty_fragments_and_a_claimed_length_take_no_memory)
{
	enum { FRAGMENTS = 100000 };
	watch_memory();
	start(false);
	long before = live_bytes();
	for (size_t i = 0; i < FRAGMENTS; i++)
		inbox[6 * i + 1] = '\x80';
	SEND("\x02\x80" NO_MASK);
	send_bytes((struct bytes){ inbox, 6L * FRAGMENTS });
	SEND("\x89\x80" NO_MASK "\x80\xff\0\0\0\0\0\xa0\0\0" NO_MASK "x");
	EXPECT("\x8a\x00");
	ck_assert_int_lt(live_bytes() - before, 16384);
	scene_tear_down();
}

/* As one frame in small packets, or as a fragment in each packet. */
TEST_OURS_EACH(a_message_takes_at_most_a_quarter_more_than_its_size, 2)
{
	enum { PACKET = 1200, PACKETS = 600, SLACK = 16384 };
	watch_memory();
	start(false);
	long before = live_bytes(), worst = 0;
	if (_i)
		SEND("\x02\x80" NO_MASK);
	else
		SEND(LONGEST_FROM_CLIENT);
	for (long sent = PACKET; sent <= (long)PACKET * PACKETS; sent += PACKET) {
		if (_i)
			SEND("\x00\xfe\x04\xb0" NO_MASK);
		send_bytes((struct bytes){ zeros, PACKET });
		event_base_loop(base, EVLOOP_NONBLOCK);
		long excess = live_bytes() - before - sent - sent / 4;
		worst = excess > worst ? excess : worst;
	}
	ck_assert_int_gt(live_bytes() - before, PACKET * PACKETS / 2);
	ck_assert_int_lt(worst, SLACK);
	scene_tear_down();
}

TEST_OURS_EACH(a_large_message_leaves_no_memory_behind_and_spoils_no_later_one, 2)
{
	watch_memory();
	start(false);
	long before = live_bytes();
	SEND(LONGEST_FROM_CLIENT);
	send_bytes((struct bytes){ zeros, LONGEST });
	if (_i)
		SEND("\x01\x81" NO_MASK "x");
	EXPECT(LONGEST_FROM_SERVER);
	ck_assert_uint_eq(receive(inbox, LONGEST), LONGEST);
	fake_time_start();
	run_for_ms(200);
	ck_assert_int_lt(live_bytes() - before, 16384);
	if (_i) {
		SEND("\x80\x81" NO_MASK "y");
		EXPECT("\x81\x02xy");
	}
	ck_assert_int_lt(live_bytes() - before, 16384);
	scene_tear_down();
}

#endif

TEST_OURS(a_message_that_cannot_be_queued_closes_with_1011)
{
	scene_set_up();
	open_session();
	evws_send_binary(session, "", SIZE_MAX);
	EXPECT("\x88\x02\x03\xf3");
	expect_end();
	scene_tear_down();
}
