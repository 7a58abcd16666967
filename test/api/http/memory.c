#include <stdio.h>

#include "scene.h"
#include "support/memory.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST(a_trickling_body_costs_about_its_length)
{
	watch_memory();
	server_set_up();
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n");
	long before = live_bytes();
	for (int i = 0; i < (ON_WINDOWS ? 500 : 2000); i++)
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

enum { LONG_BODY = 600000, FIXED_COST = 4096 };

/* A body comes in packets of these two sizes by turns. */
static const struct {
	size_t sizes[2];
	size_t body;
} cuts[] = {
	{ { 1200, 1200 }, LONG_BODY },   { { 513, 513 }, LONG_BODY },
	{ { 2049, 2049 }, LONG_BODY },   { { 1, 4096 }, LONG_BODY },
	{ { 17000, 17000 }, LONG_BODY }, { { 100, 32768 }, LONG_BODY },
	{ { 70000, 3 }, LONG_BODY },     { { 40000, 40000 }, 40000 },
	{ { 7, 300 }, 20000 },
};

static char
byte_at(size_t place)
{
	return (char)(place % 251);
}

/* All but its last byte, so that the library still has it. */
static void
send_cut_body(int fd, int cut, bool chunked)
{
	static char packet[70100];
	for (size_t sent = 0, i = 0, len; sent < cuts[cut].body; sent += len, i++) {
		len = cuts[cut].sizes[i % 2];
		len = len < cuts[cut].body - sent ? len : cuts[cut].body - sent;
		size_t at = chunked ? snprintf(packet, 100, "%s%zx\r\n", i ? "\r\n" : "", len) : 0;
		for (size_t j = 0; j < len; j++)
			packet[at++] = byte_at(sent + j);
		send_all(fd, packet, at);
	}
}

static void
check_cut_body(struct evhttp_request *req, void *cut)
{
	size_t len = cuts[*(int *)cut].body;
	const char *body = (const char *)evbuffer_pullup(req->input_buffer, -1);
	ck_assert_uint_eq(evbuffer_get_length(req->input_buffer), len + 1);
	size_t right = 0;
	while (right < len && body[right] == byte_at(right))
		right++;
	note("%s", right == len ? "whole" : "altered");
}

/* libevent takes up to twice the size. */
TEST_OURS_EACH(a_body_costs_a_quarter_over_its_length_however_it_is_cut, 4 * COUNT(cuts))
{
	int cut = _i / 4, fd;
	bool chunked = _i & 1, is_upload = _i & 2;
	char head[100];
	snprintf(head, sizeof head,
	         chunked ? "%s\r\nTransfer-Encoding: chunked\r\n\r\n"
	                 : "%s\r\nContent-Length: %zu\r\n\r\n",
	         is_upload ? "POST / HTTP/1.1" : "HTTP/1.1 200 OK", cuts[cut].body + 1);
	watch_memory();
	if (is_upload) {
		server_set_up();
		evhttp_set_gencb(http, check_cut_body, &cut);
		fd = ask(head);
	} else {
		client_set_up();
		make(evhttp_request_new(check_cut_body, &cut), EVHTTP_REQ_GET, "/");
		fd = answer(head);
	}

	long before = live_bytes();
	send_cut_body(fd, cut, chunked);
	ck_assert_int_le(live_bytes() - before, cuts[cut].body * 5 / 4 + FIXED_COST);
	send_text(fd, chunked ? "\r\n1\r\n.\r\n0\r\n\r\n" : ".");
	EXPECT_STORY("whole");
	scene_tear_down();
}
END_TEST

#endif
