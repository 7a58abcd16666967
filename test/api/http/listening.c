#include <event2/event_compat.h>
#include <event2/http_compat.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "scene.h"

TEST_FIXTURE(server_set_up, scene_tear_down)

static void
aim_at(struct evhttp_bound_socket *bound, void *unused)
{
	ck_assert_ptr_nonnull(bound);
	getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address,
	            &(socklen_t){ sizeof address });
}

TEST(a_bound_socket_serves_until_it_is_deleted)
{
	ck_assert_int_eq(evhttp_bind_socket(http, "127.0.0.1", ntohs(address.sin_port)), -1);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	aim_at(bound, NULL);
	int fd = ask(GET), socket = evhttp_bound_socket_get_fd(bound);
	EXPECT(fd, OK);
	ck_assert(fcntl(socket, F_GETFD) & FD_CLOEXEC);

	evhttp_del_accept_socket(http, bound);
	ck_assert_int_eq(fcntl(socket, F_GETFD), -1);
	send_text(fd, GET);
	EXPECT(fd, OK);
}
END_TEST

TEST(a_programs_listener_is_taken_over)
{
	struct evconnlistener *own = evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 0,
	                                                loopback_socket(SOCK_STREAM, &address));
	ck_assert_ptr_eq(evhttp_bound_socket_get_listener(evhttp_bind_listener(http, own)), own);
	EXPECT(ask(GET), OK);
}
END_TEST

TEST(the_old_calls_use_the_current_base)
{
	scene_tear_down();
	base = event_init();
	http = evhttp_start("127.0.0.1", 0);
	evhttp_set_gencb(http, echo, NULL);
	evhttp_foreach_bound_socket(http, aim_at, NULL);
	use_connection(evhttp_connection_new("127.0.0.1", ntohs(address.sin_port)));
	evhttp_connection_set_base(conn, base);
	get();
	EXPECT_STORY("/ done:200:ok");
	ck_assert(strstr(hear(ask(GET), "ok"), "Content-Type: text/html; charset=ISO-8859-1\r\n"));
}
END_TEST

static struct sockaddr_un
serve_on_unix_socket(void)
{
	struct sockaddr_un path = { .sun_family = AF_UNIX };
	snprintf(path.sun_path, sizeof path.sun_path, "/tmp/eventail-http-%d.sock", getpid());
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	unlink(path.sun_path);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)&path, sizeof path) || listen(fd, 8), 0);
	ck_assert_ptr_nonnull(evhttp_accept_socket_with_handle(http, fd));
	return path;
}

TEST(a_unix_peer_is_localhost)
{
	struct sockaddr_un path = serve_on_unix_socket();
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	ck_assert_int_eq(connect(fd, (struct sockaddr *)&path, sizeof path), 0);
	unlink(path.sun_path);
	evhttp_set_gencb(http, hold, NULL);
	send_text(fd, GET);
	RUN_UNTIL(held != NULL);
	ck_assert(strcmp(held->remote_host, "localhost") == 0 && held->remote_port == 0);
}
END_TEST

TEST(an_ipv6_peer_is_named_by_its_bare_address)
{
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "::1", 0);
	if (bound == NULL)
		return; /* No IPv6 here. */
	struct sockaddr_in6 end = { 0 };
	socklen_t size = sizeof end;
	getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&end, &size);
	int fd = socket(AF_INET6, SOCK_STREAM, 0);
	ck_assert_int_eq(connect(fd, (struct sockaddr *)&end, size), 0);
	getsockname(fd, (struct sockaddr *)&end, &size);
	evhttp_set_gencb(http, hold, NULL);
	send_text(fd, GET);
	RUN_UNTIL(held != NULL);
	ck_assert_str_eq(held->remote_host, "::1");
	ck_assert_uint_eq(held->remote_port, ntohs(end.sin6_port));
	ck_assert_mem_eq(evhttp_connection_get_addr(held->evcon), &end, sizeof end);
}
END_TEST

TEST_OURS(a_client_connects_to_a_unix_socket_each_time)
{
	ck_assert_ptr_null(
		evhttp_connection_base_bufferevent_unix_new(base, NULL, repeated("x", 200)));
	struct sockaddr_un path = serve_on_unix_socket();
	use_connection(evhttp_connection_base_bufferevent_unix_new(base, NULL, path.sun_path));
	for (int i = 0; i < 2; i++) {
		evhttp_add_header(get()->output_headers, "Connection", "close");
		EXPECT_STORY("/ close done:200:ok");
	}
	unlink(path.sun_path);
	get();
	EXPECT_STORY("error:EOF done:NULL");
}
END_TEST

static struct bufferevent *made;

static struct bufferevent *
make_plain(struct event_base *on, void *options)
{
	return made = bufferevent_socket_new(on, -1, *(int *)options);
}

TEST_EACH(the_socket_is_closed_once_whatever_the_options, 3)
{
	int options = (int[]){ 0, BEV_OPT_CLOSE_ON_FREE, BEV_OPT_DEFER_CALLBACKS }[_i];
	evhttp_set_bevcb(http, make_plain, &options);
	int fd = ask_and_hold("GET / HTTP/1.0\r\n\r\n"), accepted = bufferevent_getfd(made);
	ck_assert_ptr_eq(evhttp_connection_get_bufferevent(held->evcon), made);
	reply_ok(held);
	EXPECT(fd, "HTTP/1.0 200 OK\r\n\r\nok" CLOSED);
	ck_assert_int_eq(fcntl(accepted, F_GETFD), -1);
	ck_assert_int_eq(dup2(fd, accepted), accepted);
	scene_tear_down();
	ck_assert_int_ne(fcntl(accepted, F_GETFD), -1);
}
END_TEST

static struct bufferevent *
decline(struct event_base *on, void *name)
{
	note("%s", (const char *)name);
	return NULL;
}

TEST_OURS(a_sockets_own_maker_is_asked_before_the_servers)
{
	evhttp_set_bevcb(http, decline, "server");
	EXPECT(ask(GET), OK);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	aim_at(bound, NULL);
	evhttp_bound_set_bevcb(bound, decline, "socket");
	EXPECT(ask(GET), OK);
	evhttp_bound_set_bevcb(bound, make_plain, &(int){ 0 });
	EXPECT(ask(GET), OK);
	EXPECT_STORY("server / socket server / /");
}
END_TEST

static struct bufferevent *
make_filter(struct event_base *on, void *unused)
{
	return bufferevent_filter_new(bufferevent_socket_new(on, -1, BEV_OPT_CLOSE_ON_FREE), NULL,
	                              NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
}

TEST_OURS(a_filter_carries_a_long_reply_to_its_end)
{
	const size_t size = 16 << 20;
	evhttp_set_bevcb(http, make_filter, NULL);
	EXPECT(ask(GET GET), OK OK);
	int fd = ask_and_hold("GET / HTTP/1.0\r\n\r\n");
	add_filler(held->output_buffer, size);
	evhttp_send_reply(held, 200, NULL, NULL);
	ck_assert_uint_eq(swallow(fd, SIZE_MAX), strlen("HTTP/1.0 200 OK\r\n\r\n") + size);
	EXPECT_STORY("/ / complete close");
}
END_TEST

TEST_OURS(a_client_reconnects_through_a_filter)
{
	use_connection(evhttp_connection_base_bufferevent_new(
		base, NULL, make_filter(base, NULL), "127.0.0.1", ntohs(address.sin_port)));
	evhttp_add_header(get()->output_headers, "Connection", "close");
	get();
	EXPECT_STORY("/ close done:200:ok / done:200:ok");
}
END_TEST
