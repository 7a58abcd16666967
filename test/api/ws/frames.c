#include <netinet/tcp.h>

#include "scene.h"

TEST_FIXTURE(scene_set_up, scene_tear_down)

#define BYE "\x88\x82" NO_MASK "\x03\xe8"
#define NORMAL "\x88\x02\x03\xe8"
#define PROTOCOL_ERROR BYTES("\x88\x02\x03\xea"), "closed"
#define BAD_TEXT BYTES("\x88\x02\x03\xef"), "closed"
#define TOO_BIG BYTES("\x88\x02\x03\xf1"), "closed"

static const struct exchange {
	struct bytes sent, answer;
	const char *story;
} exchanges[] = {
	/* The masked frame of RFC 6455 section 5.7. */
	{ BYTES("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58" BYE), BYTES("\x81\x05Hello" NORMAL),
	  "text:Hello closed" },
	{ BYTES("\x81\x80" NO_MASK "\x82\x81" NO_MASK "\xff" BYE),
	  BYTES("\x81\x00\x82\x01\xff" NORMAL), "text: binary:1 closed" },
	/* A character in fragments, around an empty one, a ping and a pong. */
	{ BYTES("\x01\x81" NO_MASK "\xe2\x00\x80" NO_MASK "\x89\x81" NO_MASK "\xff\x8a\x80" NO_MASK
	        "\x80\x82" NO_MASK "\x82\xac" BYE),
	  BYTES("\x8a\x01\xff\x81\x03\xe2\x82\xac" NORMAL), "text:\xe2\x82\xac closed" },

	/* Closes: no code, a private code with a reason, and in the middle of a message. */
	{ BYTES("\x88\x80" NO_MASK), BYTES("\x88\x00"), "closed" },
	{ BYTES("\x88\x84" NO_MASK "\x0f\xa0ok"), BYTES("\x88\x02\x0f\xa0"), "closed" },
	{ BYTES("\x01\x81" NO_MASK "x" BYE), BYTES(NORMAL), "closed" },
	{ BYTES("\x81\xfe\0\x01" NO_MASK "x" BYE), BYTES("\x81\x01x" NORMAL), "text:x closed" },

	{ BYTES("\x81\x01x"), PROTOCOL_ERROR },        /* Unmasked. */
	{ BYTES("\xc1\x80" NO_MASK), PROTOCOL_ERROR }, /* Reserved bits and opcodes. */
	{ BYTES("\x91\x80" NO_MASK), PROTOCOL_ERROR },
	{ BYTES("\x83\x80" NO_MASK), PROTOCOL_ERROR },
	{ BYTES("\x8b\x80" NO_MASK), PROTOCOL_ERROR },
	{ BYTES("\x09\x80" NO_MASK), PROTOCOL_ERROR }, /* Split and long control frames. */
	{ BYTES("\x89\xfe\x00\x7e"), PROTOCOL_ERROR },
	{ BYTES("\x80\x80" NO_MASK), PROTOCOL_ERROR }, /* Fragments out of order. */
	{ BYTES("\x01\x80" NO_MASK "\x81\x80" NO_MASK), PROTOCOL_ERROR },
	{ BYTES("\x82\xff\x80\0\0\0\0\0\0\0" NO_MASK), PROTOCOL_ERROR }, /* A negative length. */
	{ BYTES("\x88\x81" NO_MASK "\x03"), PROTOCOL_ERROR }, /* Half a code, 999 and 1005. */
	{ BYTES("\x88\x82" NO_MASK "\x03\xe7"), PROTOCOL_ERROR },
	{ BYTES("\x88\x82" NO_MASK "\x03\xed"), PROTOCOL_ERROR },

	{ BYTES("\x81\x81" NO_MASK "\xc3"), BAD_TEXT },
	{ BYTES("\x01\x90" NO_MASK "\xed\xa0"), BAD_TEXT }, /* Before the frame is whole. */
	{ BYTES("\x88\x83" NO_MASK "\x03\xe8\xff"), BAD_TEXT },

	{ BYTES("\x82\xff\0\0\0\0\0\xa0\0\x01" NO_MASK), TOO_BIG },
	{ BYTES("\x82\xff\0\0\0\x01\0\0\0\0" NO_MASK), TOO_BIG },
	{ BYTES("\x02\x81" NO_MASK "x\x80\xff\0\0\0\0\0\xa0\0\0" NO_MASK), TOO_BIG },
};

static void
play(const struct exchange *exchange, size_t piece)
{
	open_session();
	setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	for (size_t at = 0; at < exchange->sent.len; at += piece) {
		send_bytes((struct bytes){ exchange->sent.data + at, piece });
		event_base_loop(base, EVLOOP_NONBLOCK);
	}
	expect_bytes(exchange->answer);
	expect_end();
	ck_assert_str_eq(story(), exchange->story);
	ck_assert_int_eq(evhttp_get_connection_count(http), 0);
}

TEST_OURS_EACH(frames_get_their_answer, COUNT(exchanges))
{
	play(&exchanges[_i], exchanges[_i].sent.len);
}

TEST_OURS_EACH(the_answer_is_the_same_byte_by_byte, COUNT(exchanges))
{
	play(&exchanges[_i], 1);
}

TEST_OURS(nothing_after_a_close_frame_is_heard)
{
	open_session();
	SEND(BYE "\x81\x81" NO_MASK "x\x89\x80" NO_MASK);
	EXPECT(NORMAL);
	expect_end();
	ck_assert_str_eq(story(), "closed");
}

/* Masks and characters both straddle the pieces, and the length takes two bytes. */
TEST_OURS(the_answer_is_the_same_wherever_a_long_message_is_split)
{
	enum { LEN = 150, HEAD = 8 };
	char frame[HEAD + LEN] = "\x81\xfe\x00\x96\x11\x22\x44\x88",
			  echo[4 + LEN] = "\x81\x7e\x00\x96";
	for (int i = 0; i < LEN; i++) {
		echo[4 + i] = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"[i % 10];
		frame[HEAD + i] = (char)(echo[4 + i] ^ frame[4 + i % 4]);
	}
	open_session();
	setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	for (size_t first = 1; first < sizeof frame; first++) {
		send_bytes((struct bytes){ frame, first });
		event_base_loop(base, EVLOOP_NONBLOCK);
		send_bytes((struct bytes){ frame + first, sizeof frame - first });
		expect_bytes((struct bytes){ echo, sizeof echo });
	}
}
