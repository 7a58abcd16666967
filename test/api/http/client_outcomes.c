/* How a client's request ends when the server, the network or the clock is against it. */
#include <errno.h>
#include <eventail.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>

#include "scene.h"
#include "secure.h"

#ifdef EVENT__HAVE_OPENSSL
#include <event2/bufferevent_ssl.h>
#endif

TEST_FIXTURE(client_set_up_with_fake_time, scene_tear_down)

static int outcomes;
static enum eventail_http_failure kind;
static char text[200];

static void
keep_failure(struct evhttp_request *req, void *unused)
{
	const char *phrase;
	kind = eventail_http_get_failure(conn, &phrase);
	snprintf(text, sizeof text, "%s", phrase);
	outcomes++;
}

static struct evhttp_request *
ask_why(void)
{
	return make(evhttp_request_new(keep_failure, NULL), EVHTTP_REQ_GET, "/");
}

#define EXPECT_FAILURE(wanted, part)                                                               \
	do {                                                                                       \
		RUN_UNTIL(outcomes > 0);                                                           \
		outcomes = 0;                                                                      \
		ck_assert_msg(kind == (wanted) && strstr(text, part), "got %d: %s", kind, text);   \
	} while (0)

TEST_OURS_EACH(a_socket_that_the_server_has_closed_gets_no_request, 2)
{
	get();
	int fd = answer(OK);
	EXPECT_STORY("done:200:ok");
	if (_i) {
		send_text(fd, "HTTP/1.1 408 Idle\r\n\r\n");
		shut_down_behind_data(fd);
	}
	close(fd);
	make(new_request(), EVHTTP_REQ_POST, "/");
	ck_assert_str_eq(story(), "");
	answer(OK);
	EXPECT_STORY("close done:200:ok");
}

TEST_OURS(a_close_right_behind_a_response_costs_the_next_request_nothing)
{
	get();
	get();
	int fd = pick_up();
	EXPECT(fd, GET);
	send_text(fd, OK);
	close(fd);
	answer(OK);
	EXPECT_STORY("done:200:ok close done:200:ok");
}

#ifdef EVENT__HAVE_OPENSSL
enum aside { CLOSE_NOTIFY, KEY_UPDATE, ASIDES };

/* The server's socket stays open. */
static void
send_aside(struct evhttp_request *req, void *aside)
{
	SSL *ssl = bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(req->evcon));
	if (*(int *)aside == CLOSE_NOTIFY)
		ck_assert_int_ge(SSL_shutdown(ssl), 0);
	else
		ck_assert(SSL_key_update(ssl, SSL_KEY_UPDATE_NOT_REQUESTED) &&
		          SSL_do_handshake(ssl) == 1);
}

static void
reply_then_send_aside(struct evhttp_request *req, void *aside)
{
	evhttp_request_set_on_complete_cb(req, send_aside, aside);
	evhttp_set_gencb(http, echo, NULL);
	reply_ok(req);
}

static void
get_from_tls_server(enum transport transport, void (*handler)(struct evhttp_request *, void *),
                    void *arg)
{
	serve_on_loopback();
	serve_over(TLS_SOCKET);
	connect_over(transport);
	evhttp_set_gencb(http, handler, arg);
	get();
}

TEST_OURS_EACH(close_notify_right_behind_a_response_costs_the_next_request_nothing, 2 * ASIDES)
{
	int aside = _i / 2;
	get_from_tls_server(TLS_SOCKET + _i % 2, reply_then_send_aside, &aside);
	get();
	EXPECT_STORY(aside == CLOSE_NOTIFY ? "done:200:ok close / done:200:ok"
	                                   : "done:200:ok / done:200:ok");
}

static struct evhttp_connection *server_side;

static void
reply_and_remember(struct evhttp_request *req, void *unused)
{
	server_side = req->evcon;
	reply_ok(req);
}

TEST_OURS_EACH(nor_does_one_that_came_while_the_loop_was_not_running, 2 * ASIDES)
{
	int aside = _i / 2;
	get_from_tls_server(TLS_SOCKET + _i % 2, reply_and_remember, NULL);
	EXPECT_STORY("done:200:ok");
	evhttp_set_gencb(http, echo, NULL);
	send_aside(&(struct evhttp_request){ .evcon = server_side }, &aside);
	get();
	EXPECT_STORY(aside == CLOSE_NOTIFY ? "close / done:200:ok" : "/ done:200:ok");
}
#endif

static void
note_size(struct evhttp_request *req, void *unused)
{
	ck_assert_ptr_nonnull(req);
	note("%d:%zu", req->response_code, evbuffer_get_length(req->input_buffer));
}

TEST_OURS(a_long_refusal_is_delivered_though_the_upload_fails)
{
	add_filler(make(evhttp_request_new(note_size, NULL), EVHTTP_REQ_POST, "/")->output_buffer,
	           64 << 20);
	int fd = pick_up();
	settle();
	send_text(fd, "HTTP/1.1 413 No\r\nContent-Length: 20000\r\n\r\n");
	send_text(fd, repeated("x", 20000));
	reset(fd);
	EXPECT_STORY("413:20000 close");
}

static int
refuse_and_leave(struct evhttp_request *req, void *unused)
{
	struct bufferevent *bev = evhttp_connection_get_bufferevent(req->evcon);
	bufferevent_enable(bev, EV_WRITE);
	evbuffer_add_printf(bufferevent_get_output(bev),
	                    "HTTP/1.1 413 No\r\nContent-Length: 20000\r\n\r\n%s",
	                    repeated("x", 20000));
	held = req;
	eventail_http_pause_body(req);
	return 0;
}

static int
watch_head(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_header_cb(req, refuse_and_leave);
	return 0;
}

static struct evbuffer *
bottom_output(struct evhttp_connection *evcon)
{
	struct bufferevent *bev = evhttp_connection_get_bufferevent(evcon);
	return bufferevent_get_output(
		bufferevent_get_underlying(bev) ? bufferevent_get_underlying(bev) : bev);
}

TEST_OURS_EACH(that_holds_over_each_transport, TRANSPORTS)
{
	serve_on_loopback();
	serve_over(_i);
	connect_over(_i);
	evhttp_set_newreqcb(http, watch_head, NULL);
	add_filler(make(evhttp_request_new(note_size, NULL), EVHTTP_REQ_POST, "/")->output_buffer,
	           16 << 20);
	while (held == NULL)
		run_one_turn();
	struct bufferevent *client = evhttp_connection_get_bufferevent(conn);
	bufferevent_disable(client, EV_READ);
	RUN_UNTIL(evbuffer_get_length(bottom_output(held->evcon)) == 0);
	evhttp_connection_free(held->evcon);
	bufferevent_enable(client, EV_READ);
	EXPECT_STORY("413:20000 close");
}

TEST_OURS(an_ipv6_host_may_have_its_brackets)
{
	http = evhttp_new(base);
	evhttp_set_gencb(http, echo, NULL);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "::1", 0);
	if (bound == NULL)
		return; /* No IPv6 here. */
	struct sockaddr_in6 at = { 0 };
	getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&at,
	            &(socklen_t){ sizeof at });
	use_connection(evhttp_connection_base_new(base, NULL, "[::1]", ntohs(at.sin6_port)));
	get();
	EXPECT_STORY("/ done:200:ok");
}

TEST_OURS(each_failure_on_a_connected_socket_has_its_kind_and_success_clears_it)
{
	ck_assert_int_eq(eventail_http_get_failure(conn, NULL), EVENTAIL_HTTP_NO_FAILURE);
	evhttp_connection_set_max_body_size(conn, 2);
	evhttp_connection_set_timeout(conn, 5);
	ask_why();
	close(answer("HTTP/1.1 200"));
	EXPECT_FAILURE(EVENTAIL_HTTP_HANG_UP, "hung up");
	ask_why();
	reset(answer(""));
	EXPECT_FAILURE(EVENTAIL_HTTP_HANG_UP,
	               evutil_socket_error_to_string(SOCKET_CODE(ECONNRESET)));
	ask_why();
	answer("?\r\n");
	EXPECT_FAILURE(EVENTAIL_HTTP_BAD_RESPONSE, "malformed");
	ask_why();
	answer("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n");
	EXPECT_FAILURE(EVENTAIL_HTTP_TOO_LARGE, "limit");
	ask_why();
	answer("");
	run_for_ms(6000);
	EXPECT_FAILURE(EVENTAIL_HTTP_TIMEOUT, "timed out");
	ask_why();
	answer("HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n");
	EXPECT_FAILURE(EVENTAIL_HTTP_NO_FAILURE, "no failure");
	evhttp_cancel_request(ask_why());
	ck_assert_int_eq(eventail_http_get_failure(conn, NULL), EVENTAIL_HTTP_CANCELLED);
}

TEST_OURS(each_failure_to_connect_has_its_kind)
{
	listen(listener, 0);
	connect_to(&address); /* With its queue full, a listener lets connects hang. */
	ask_why();
	run_for_ms(46000);
	EXPECT_FAILURE(EVENTAIL_HTTP_TIMEOUT, "connecting");

	reserve_port();
	use_connection(
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port)));
	ask_why();
	EXPECT_FAILURE(EVENTAIL_HTTP_REFUSED, "refused");

	use_connection(
		evhttp_connection_base_bufferevent_unix_new(base, NULL, "/nonexistent/socket"));
	ask_why();
	EXPECT_FAILURE(EVENTAIL_HTTP_UNREACHABLE,
	               ON_WINDOWS ? evutil_socket_error_to_string(SOCKET_CODE(EAFNOSUPPORT))
	                          : strerror(ENOENT));

	use_connection(evhttp_connection_base_new(base, NULL, "::1", 1));
	evhttp_connection_set_family(conn, AF_INET);
	ask_why();
	EXPECT_FAILURE(EVENTAIL_HTTP_BAD_NAME, "cannot find the host: ");
}

#ifdef EVENT__HAVE_OPENSSL

TEST_OURS(tls_failures_tell_a_bad_certificate_from_the_rest)
{
	connect_over(TLS_SOCKET);
	ask_why();
	int fd = pick_up();
	settle();
	send_text(fd, OK);
	EXPECT_FAILURE(EVENTAIL_HTTP_TLS_FAILED, "TLS failed: ");
	ask_why();
	fd = pick_up();
	settle();
	shutdown(fd, SHUT_WR);
	EXPECT_FAILURE(EVENTAIL_HTTP_HANG_UP, "hung up");

	serve_on_loopback();
	serve_over(TLS_SOCKET);
	SSL_CTX *context = tls_client_context(0);
	struct bufferevent *bev =
		eventail_openssl_client_new(base, "other.test", context, BEV_OPT_CLOSE_ON_FREE);
	SSL_CTX_free(context);
	use_connection(evhttp_connection_base_bufferevent_new(base, NULL, bev, "127.0.0.1",
	                                                      ntohs(address.sin_port)));
	ask_why();
	EXPECT_FAILURE(EVENTAIL_HTTP_BAD_CERTIFICATE, "bad certificate: ");
}

#endif

static struct evhttp_request *
get_within(int ms)
{
	struct evhttp_request *req = new_request();
	ck_assert_int_eq(eventail_http_set_deadline(req, MS(ms)), 0);
	return make(req, EVHTTP_REQ_GET, "/");
}

TEST_OURS(a_deadline_ends_a_response_that_trickles_and_the_next_request_goes_on)
{
	get_within(10000);
	get();
	int fd = answer("HTTP/1.1 200 OK\r\n\r\n");
	for (int i = 0; i < 9; i++) {
		run_for_ms(1000);
		send_text(fd, "x");
	}
	ck_assert_str_eq(story(), "");
	run_for_ms(1100);
	ck_assert_str_eq(story(), "close error:TIMEOUT done:NULL");
	answer(OK);
	EXPECT_STORY("done:200:ok");
}

TEST_OURS(a_deadline_in_the_queue_leaves_the_request_on_the_wire_alone)
{
	get();
	get_within(1000);
	int fd = answer("");
	run_for_ms(1100);
	ck_assert_str_eq(story(), "error:TIMEOUT done:NULL");
	send_text(fd, OK);
	EXPECT_STORY("done:200:ok");
}

TEST_OURS(a_deadline_ends_endless_retries)
{
	reserve_port();
	use_connection(
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port)));
	evhttp_connection_set_retries(conn, -1);
	ck_assert_int_eq(eventail_http_set_deadline(ask_why(), MS(5000)), 0);
	run_for_ms(5100);
	ck_assert_int_eq(outcomes, 1);
	EXPECT_FAILURE(EVENTAIL_HTTP_TIMEOUT, "deadline");
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 1);
}

TEST_OURS(a_deadline_goes_with_its_request_or_when_withdrawn)
{
	struct evhttp_request *owned = get_within(1000);
	evhttp_request_own(owned);
	struct evhttp_request *second = get_within(1000);
	ck_assert_int_eq(eventail_http_set_deadline(second, NULL), 0);
	ck_assert_int_eq(eventail_http_set_deadline(second, &(struct timeval){ -1, 0 }), -1);
	answer(OK);
	run_for_ms(5000);
	ck_assert_str_eq(story(), "done:200:ok");
	evhttp_request_free(owned);
}

TEST_OURS(a_clients_writes_never_wait_for_a_delayed_ack)
{
	int on = 0;
	get();
	getsockopt(bufferevent_getfd(evhttp_connection_get_bufferevent(conn)), IPPROTO_TCP,
	           TCP_NODELAY, &on, &(socklen_t){ sizeof on });
	ck_assert_int_ne(on, 0);
}
