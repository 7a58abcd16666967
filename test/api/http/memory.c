#include "support/memory.h"
#include "scene.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST_OURS(a_trickling_body_costs_about_its_length)
{
	watch_memory();
	server_set_up();
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n");
	long before = live_bytes();
	for (int i = 0; i < 2000; i++)
		send_all(fd, "x", 1);
	ck_assert_int_lt(live_bytes() - before, 32768);
	scene_tear_down();
}
END_TEST

TEST_OURS(chunk_extensions_are_not_kept_along_with_the_body)
{
	enum { ROUNDS = 100, PIECE = 0x300 };
	watch_memory();
	server_set_up();
	struct evbuffer *round = evbuffer_new();
	for (int i = 0; i < 7; i++)
		evbuffer_add_printf(round, "\r\n1;%s\r\nx", repeated("e", 8000));
	evbuffer_add_printf(round, "\r\n%x\r\n%s", PIECE, repeated("x", PIECE));
	const void *bytes = evbuffer_pullup(round, -1);

	int fd = ask(CHUNKED_POST "1\r\nx");
	long before = live_bytes();
	for (int i = 0; i < ROUNDS; i++)
		send_all(fd, bytes, evbuffer_get_length(round));
	ck_assert_int_lt(live_bytes() - before, 4L * ROUNDS * PIECE);
	send_text(fd, "\r\n0\r\n\r\n");
	EXPECT(fd, OK);
	evbuffer_free(round);
	scene_tear_down();
}
END_TEST

#endif
