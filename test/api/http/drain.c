/* eventail_http_drain. */
#include <errno.h>
#include <eventail.h>
#include <sys/socket.h>

#include "scene.h"

#define LAST_OK                                                                                    \
	"HTTP/1.1 200 OK\r\nDate: D\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok" CLOSED

TEST_FIXTURE(server_set_up_with_fake_time, scene_tear_down)

static void
note_drained(struct evhttp *server, int unfinished, void *unused)
{
	note("drained:%d", unfinished);
}

static void
drain(const struct timeval *timeout)
{
	ck_assert_int_eq(eventail_http_drain(http, timeout, note_drained, NULL), 0);
	ck_assert_str_eq(story(), "");
}

static void
check_closed_socket(struct evhttp_bound_socket *bound, void *count)
{
	ck_assert_int_eq(evhttp_bound_socket_get_fd(bound), -1);
	ck_assert_ptr_null(evhttp_bound_socket_get_listener(bound));
	evhttp_del_accept_socket(http, bound);
	++*(int *)count;
}

TEST_OURS(an_empty_server_stops_listening_and_is_done_at_once)
{
	drain(NULL);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(story(), "drained:0");
	int fd = socket(AF_INET, SOCK_STREAM, 0), count = 0;
	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), -1);
	evhttp_foreach_bound_socket(http, check_closed_socket, &count);
	ck_assert_int_eq(count, 1);
	ck_assert(eventail_http_drain(http, NULL, NULL, NULL) == -1 && errno == EALREADY);
}
END_TEST

TEST_OURS(a_virtual_host_cannot_be_drained)
{
	struct evhttp *host = evhttp_new(base);
	evhttp_add_virtual_host(http, "a", host);
	ck_assert(eventail_http_drain(host, NULL, NULL, NULL) == -1 && errno == EINVAL);
}
END_TEST

TEST_OURS(a_held_request_finishes_with_a_close)
{
	int fd = ask_and_hold(GET);
	drain(NULL);
	run_for_ms(500000);
	ck_assert_str_eq(story(), "");
	reply_ok(held);
	EXPECT(fd, LAST_OK);
	EXPECT_STORY("complete close drained:0");
}
END_TEST

TEST_OURS_EACH(so_does_one_that_has_partly_arrived, 3)
{
	static const char request[] = "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nab";
	const size_t cuts[] = { 2, 17, sizeof request - 2 };
	int fd = ask("");
	send_all(fd, request, cuts[_i]);
	drain(NULL);
	run_for_ms(5000);
	send_text(fd, request + cuts[_i]);
	EXPECT(fd, LAST_OK);
	EXPECT_STORY("/:ab drained:0");
}
END_TEST

TEST_OURS(a_client_in_the_listeners_queue_is_served)
{
	int fd = connect_to(&address);
	send_text(fd, GET);
	drain(NULL);
	EXPECT(fd, LAST_OK);
	EXPECT_STORY("/ drained:0");
}
END_TEST

TEST_OURS(an_idle_connection_closes_and_one_just_used_may_ask_once_more)
{
	int old = ask(GET);
	EXPECT(old, OK);
	run_for_ms(300);
	int busy = ask(GET), quiet = ask(GET), new = ask("");
	EXPECT(busy, OK);
	EXPECT(quiet, OK);
	EXPECT_STORY("/ / /");
	drain(NULL);
	EXPECT(old, CLOSED);
	send_text(busy, GET);
	EXPECT(busy, LAST_OK);
	run_for_ms(260);
	EXPECT(quiet, CLOSED);
	EXPECT(new, "");
	run_for_ms(750);
	EXPECT(new, CLOSED);
	EXPECT_STORY("/ drained:0");
}
END_TEST

TEST_OURS(a_stream_that_had_begun_is_finished_and_then_closed)
{
	int fd = ask_and_hold(GET);
	evhttp_send_reply_start(held, HTTP_OK, NULL);
	EXPECT(fd, STREAM_HEAD);
	drain(NULL);
	run_for_ms(5000);
	evhttp_send_reply_end(held);
	EXPECT(fd, "0\r\n\r\n");
	run_for_ms(260);
	EXPECT(fd, CLOSED);
	EXPECT_STORY("complete close drained:0");
}
END_TEST

TEST_OURS(it_waits_for_a_socket_that_lingers)
{
	int fd = ask_and_hold(GET GET);
	drain(NULL);
	settle();
	reply_ok(held);
	EXPECT(fd, LAST_OK);
	EXPECT_STORY("complete close");
	close(fd);
	EXPECT_STORY("drained:0");
}
END_TEST

static void
free_server(struct evhttp *server, int unfinished, void *unused)
{
	note("drained:%d", unfinished);
	evhttp_free(server);
	http = NULL;
}

TEST_OURS_EACH(at_the_deadline_the_rest_are_counted_and_the_server_may_be_freed, 2)
{
	int fd = ask_and_hold(GET);
	ck_assert_int_eq(eventail_http_drain(http, MS(_i * 3000), free_server, NULL), 0);
	int64_t began = clock_ms();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_ge(clock_ms() - began, _i * 2990);
	ck_assert_str_eq(story(), "drained:1 close");
	EXPECT(fd, CLOSED);
}
END_TEST

TEST_OURS_EACH(freeing_the_server_cancels_it, 2)
{
	ask_and_hold(GET);
	drain(MS(1000));
	if (_i)
		settle();
	evhttp_free(http);
	http = NULL;
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(story(), "close");
}
END_TEST

static int
free_server_on_accept(struct evhttp_request *req, void *unused)
{
	evhttp_free(http);
	http = NULL;
	return 0;
}

TEST_OURS(a_last_accept_may_free_the_server)
{
	evhttp_set_newreqcb(http, free_server_on_accept, NULL);
	connect_to(&address);
	connect_to(&address);
	drain(NULL);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(story(), "");
}
END_TEST
