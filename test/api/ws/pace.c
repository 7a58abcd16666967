/* How much of one session a turn of the loop serves. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "scene.h"

static char bytes[48 * 1024];
static int messages;
static size_t extra_reply;

static void
count_message(void)
{
	messages++;
	if (extra_reply > 0)
		evws_send_binary(session, bytes, extra_reply);
}

static void
set_up(void)
{
	scene_set_up();
	open_session();
	after_message = count_message;
}

TEST_FIXTURE(set_up, scene_tear_down)

/* Sends `count` messages of `size` bytes each on the wire, and does not run the loop. */
static void
send_burst(int count, size_t size)
{
	for (int i = 0; i < count; i++) {
		bytes[i * size] = '\x82';
		bytes[i * size + 1] = (char)(0x80 | (size - 6));
	}
	ck_assert_int_eq(send(client, bytes, count * size, 0), count * size);
}

/* Runs until `count` messages have come, and gives the most that came in one turn. */
static int
most_in_a_turn(int count)
{
	int most = 0;
	while (messages < count && session != NULL) {
		int before = messages;
		event_base_loop(base, EVLOOP_ONCE);
		story();
		most = messages - before > most ? messages - before : most;
	}
	ck_assert_int_eq(messages, count);
	return most;
}

TEST_OURS(a_turn_serves_4096_bytes_of_messages_however_much_was_read)
{
	bufferevent_set_max_single_read(evws_connection_get_bufferevent(session), sizeof bytes);
	send_burst(256, 128);
	ck_assert_int_eq(most_in_a_turn(256), 4096 / 128);
}

TEST_OURS_EACH(a_turn_ends_once_64_kib_are_queued_and_the_end_of_input_waits, 2)
{
	extra_reply = 16 * 1024;
	send_burst(40, 8);
	if (_i)
		shutdown(client, SHUT_WR);
	ck_assert_int_eq(most_in_a_turn(40), 4);
}

TEST_OURS(a_frames_body_is_read_in_large_reads)
{
	memcpy(bytes, (const unsigned char[]){ 0x82, 0xfe, 0x80, 0 }, 4);
	ck_assert_int_eq(send(client, bytes, 8 + 0x8000, 0), 8 + 0x8000);
	int turns = 0;
	for (; messages == 0; turns++)
		event_base_loop(base, EVLOOP_ONCE);
	ck_assert_int_le(turns, 4); /* At 4096 bytes a turn it would be 9. */
}
