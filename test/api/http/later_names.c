/* The methods that libevent 2.2 names, and a change of its that we leave out. */
#include <netinet/tcp.h>
#include <stdio.h>

#include "scene.h"

TEST_FIXTURE(server_set_up, scene_tear_down)

static const struct {
	enum evhttp_cmd_type type;
	const char *name;
} methods[] = {
	{ EVHTTP_REQ_PROPFIND, "PROPFIND" }, { EVHTTP_REQ_PROPPATCH, "PROPPATCH" },
	{ EVHTTP_REQ_MKCOL, "MKCOL" },       { EVHTTP_REQ_LOCK, "LOCK" },
	{ EVHTTP_REQ_UNLOCK, "UNLOCK" },     { EVHTTP_REQ_COPY, "COPY" },
	{ EVHTTP_REQ_MOVE, "MOVE" },
};

TEST_OURS_EACH(each_webdav_method_needs_its_own_bit_and_has_a_body, COUNT(methods))
{
	char request[100];
	snprintf(request, sizeof request,
	         "%s / HTTP/1.1\r\nConnection: close\r\nContent-Length: 4\r\n\r\n<x/>",
	         methods[_i].name);
	ck_assert_int_eq(methods[_i].type, 1 << (9 + _i));
	EXPECT_REFUSAL(ask(request), 501);
	evhttp_set_allowed_methods(http, (2 * EVHTTP_REQ_MAX - 1) & ~methods[_i].type);
	EXPECT_REFUSAL(ask(request), 501);

	evhttp_set_allowed_methods(http, methods[_i].type);
	ask_and_hold(request);
	ck_assert_int_eq(evhttp_request_get_command(held), methods[_i].type);
	ck_assert_str_eq(text_of(evhttp_request_get_input_buffer(held)), "<x/>");
	reply_ok(held);
}

TEST_OURS(extension_methods_start_above_the_last_built_in_one)
{
	ck_assert_int_eq(EVHTTP_REQ_MAX, methods[COUNT(methods) - 1].type);
}

static int
option_of(int fd, int level, int name)
{
	int value = 0; /* Windows sets only its first byte. */
	ck_assert_int_eq(getsockopt(fd, level, name, &value, &(socklen_t){ sizeof value }), 0);
	return value;
}

TEST(a_listener_keeps_alive_at_the_times_of_the_system)
{
	int fd = evhttp_bound_socket_get_fd(evhttp_bind_socket_with_handle(http, "127.0.0.1", 0));
	ck_assert_int_eq(option_of(fd, SOL_SOCKET, SO_KEEPALIVE), 1);
#ifdef TCP_KEEPIDLE
	int plain = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert_int_eq(option_of(fd, IPPROTO_TCP, TCP_KEEPIDLE),
	                 option_of(plain, IPPROTO_TCP, TCP_KEEPIDLE));
	close(plain);
#endif
}
