#include <string.h>

#include "scene.h"

TEST_FIXTURE(scene_set_up, scene_tear_down)

#define ASK(literal) ask((struct bytes)BYTES(literal))
#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no %s in %s", part, text)

TEST_OURS(the_answer_has_the_accept_key_and_no_extension)
{
	const char *head = ASK(HANDSHAKE "Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n");
	assert_has(head, "HTTP/1.1 101 ");
	assert_has(head, "\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
	assert_has(head, "\nUpgrade: websocket\r\n");
	assert_has(head, "\nConnection: Upgrade\r\n");
	ck_assert(!strstr(head, "Extensions") && !strstr(head, "Protocol:") &&
	          !strstr(head, "Content-Length"));
	ck_assert_int_eq(evhttp_get_connection_count(http), 1);
}

TEST_OURS(tokens_may_be_in_lists_and_in_any_case)
{
	const char *head = ASK(GET "upgrade: WebSocket\r\nConnection: te\r\n"
	                           "Connection: keep-alive, UPGRADE\r\n" KEY VERSION_13 "\r\n");
	assert_has(head, " 101 ");
}

TEST_OURS(a_host_and_a_version_are_not_needed_and_a_subprotocol_may_be_any_text)
{
	const char *head =
		ASK("GET / HTTP/1.1\r\n" UPGRADE KEY "Sec-WebSocket-Protocol: a/b\r\n\r\n");
	assert_has(head, " 101 ");
	assert_has(head, "\nSec-WebSocket-Protocol: a/b\r\n");
}

static const struct bytes bad_requests[] = {
	BYTES("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 0\r\n" UPGRADE KEY VERSION_13 "\r\n"),
	BYTES("GET / HTTP/1.0\r\nHost: h\r\n" UPGRADE KEY VERSION_13 "\r\n"),
	BYTES(GET "Upgrade: h2c\r\nConnection: Upgrade\r\n" KEY VERSION_13 "\r\n"),
	BYTES(GET "Upgrade: websocket\r\nConnection: no-upgrade\r\n" KEY VERSION_13 "\r\n"),
	BYTES(GET UPGRADE VERSION_13 "\r\n"),
	BYTES(HANDSHAKE KEY "\r\n"),
	BYTES(GET UPGRADE VERSION_13 "Sec-WebSocket-Key: c2hvcnQ=\r\n\r\n"),
	BYTES(GET UPGRADE VERSION_13 "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==x\r\n\r\n"),
};

TEST_OURS_EACH(a_bad_handshake_gets_400, COUNT(bad_requests))
{
	const char *head = ask(bad_requests[_i]);
	assert_has(head, " 400 ");
	ck_assert(session == NULL && !strstr(head, "Sec-WebSocket-Accept"));
}

TEST_OURS(another_version_is_told_ours)
{
	const char *head = ASK(GET UPGRADE KEY "Sec-WebSocket-Version: 8\r\n\r\n");
	assert_has(head, " 426 ");
	assert_has(head, "\n" VERSION_13);
	ck_assert_ptr_null(session);
}

static void
choose_second(struct evhttp_request *req)
{
	evhttp_add_header(evhttp_request_get_output_headers(req), "Sec-WebSocket-Protocol", "two");
}

TEST_OURS_EACH(the_subprotocol_is_the_handlers_or_else_the_first, 2)
{
	before_upgrade = _i ? choose_second : NULL;
	const char *head = ASK(HANDSHAKE "Sec-WebSocket-Protocol: one, two\r\n\r\n");
	ck_assert_int_eq(strstr(head, "\nSec-WebSocket-Protocol: one\r\n") != NULL, !_i);
	ck_assert_int_eq(strstr(head, "\nSec-WebSocket-Protocol: two\r\n") != NULL, _i);
}

TEST_OURS(a_frame_sent_with_the_request_is_delivered)
{
	ASK(HANDSHAKE "\r\n\x81\x82" NO_MASK "hi");
	EXPECT("\x81\x02hi");
}
