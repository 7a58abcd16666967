/* That the client keeps the last reply when the server closes. */
#include <sys/socket.h>

#include "scene.h"
#include "support/memory.h"

#define UPLOAD "POST / HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n"

TEST_FIXTURE(server_set_up_with_fake_time, scene_tear_down)

/* A closed socket answers the first byte with a reset, which fails the second. */
static bool
takes_input(int fd)
{
	send_all(fd, "x", 1);
	return send(fd, "x", 1, 0) == 1;
}

static int
refused_upload(void)
{
	evhttp_set_max_body_size(http, 1);
	int fd = ask(UPLOAD);
	EXPECT_REFUSAL(fd, 413);
	ck_assert_int_eq(evhttp_get_connection_count(http), 0);
	return fd;
}

TEST_OURS(a_client_that_is_refused_early_may_go_on_sending_for_five_seconds)
{
	int fd = refused_upload();
	ck_assert_uint_ge(send_until_stuck(fd, repeated("x", 1 << 16), 8 << 20), 8 << 20);
	run_for_ms(4900);
	ck_assert(takes_input(fd));
	run_for_ms(200);
	ck_assert(!takes_input(fd));
}

static void
delete_socket(struct evhttp_bound_socket *bound, void *unused)
{
	evhttp_del_accept_socket(http, bound);
}

TEST_OURS(that_wait_outlasts_neither_the_loop_nor_the_server)
{
	int fd = refused_upload();
	evhttp_foreach_bound_socket(http, delete_socket, NULL);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert(takes_input(fd));
	evhttp_free(http);
	http = NULL;
	ck_assert(!takes_input(fd));
}

static void
remember_socket(struct evhttp_bound_socket *bound, void *place)
{
	*(struct evhttp_bound_socket **)place = bound;
}

TEST(that_wait_does_not_outlast_the_base)
{
	int fd = ask("GET / HTTP/1.0\r\n\r\nG");
	EXPECT(fd, "HTTP/1.0 200 OK\r\n\r\nok" CLOSED);
	struct evhttp_bound_socket *bound = NULL;
	evhttp_foreach_bound_socket(http, remember_socket, &bound);
	evhttp_del_accept_socket(http, bound);
	event_base_free(base);
	base = event_base_new();
	ck_assert(send(fd, "x", 1, MSG_NOSIGNAL) < 0 || send(fd, "x", 1, MSG_NOSIGNAL) < 0);
}

TEST_OURS(that_wait_ends_when_its_place_under_the_cap_is_needed)
{
	evhttp_set_max_connections(http, 2);
	int older = refused_upload(), younger = refused_upload();
	ck_assert(takes_input(older));
	EXPECT(ask(GET), OK);
	ck_assert(!takes_input(older) && takes_input(younger));
}

TEST_OURS(that_wait_ends_when_descriptors_run_out)
{
	int fd = refused_upload(), late = connect_to(&address);
	exhaust_descriptors();
	send_text(late, GET);
	EXPECT(late, OK);
	release_descriptors();
	ck_assert(fake_time_elapsed_us() < 5000000 && !takes_input(fd));
}

TEST_OURS_EACH(a_request_behind_the_last_does_not_cut_its_reply, 2)
{
	enum { SIZE = 8 << 20 };
	static const char head[] = "HTTP/1.0 200 OK\r\n\r\n";
	int fd = ask_and_hold(_i ? "GET / HTTP/1.0\r\n\r\nG"
	                         : "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
	evhttp_clear_headers(held->input_headers);
	add_filler(held->output_buffer, SIZE);
	evhttp_send_reply(held, 200, NULL, NULL);
	bufferevent_disable(evhttp_connection_get_bufferevent(held->evcon), EV_READ);
	send_text(fd, "E");
	size_t got = 0;
	while (evhttp_get_connection_count(http) > 0)
		got += swallow(fd, 1 << 16);
	send_text(fd, "T");
	ck_assert_uint_eq(got + swallow(fd, SIZE_MAX), strlen(head) + SIZE);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
static void
stop_listening(struct evhttp_bound_socket *bound, void *unused)
{
	evhttp_del_accept_socket(http, bound);
}

TEST_OURS(a_base_that_is_freed_during_that_wait_leaks_nothing)
{
	scene_tear_down();
	watch_memory();
	server_set_up();
	struct evhttp *server = http;
	evhttp_set_max_body_size(http, 1);
	EXPECT_REFUSAL(ask("POST / HTTP/1.1\r\nContent-Length: 99\r\n\r\n"), 413);
	evhttp_foreach_bound_socket(http, stop_listening, NULL);
	http = NULL;
	base_tear_down();
	evhttp_free(server);
	ck_assert_int_eq(live_blocks(), 0);
	base_set_up();
}
END_TEST
#endif
