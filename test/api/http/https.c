#include <sys/socket.h>

#include "scene.h"
#include "secure.h"

#ifdef EVENT__HAVE_OPENSSL
#include <event2/bufferevent_ssl.h>

TEST_FIXTURE(server_set_up, scene_tear_down)

static void
use_tls(int form)
{
	serve_over(TLS_SOCKET + form);
	connect_over(TLS_SOCKET + form);
}

TEST(requests_share_a_session)
{
	use_tls(0);
	get();
	get();
	EXPECT_STORY("/ done:200:ok / done:200:ok");
}
END_TEST

TEST_EACH(a_new_socket_gets_a_new_handshake, 2)
{
	if (_i == 1 &&
	    on_reference()) /* Its filters lose the end of a message, and cannot reconnect. */
		return;
	use_tls(_i);
	evhttp_add_header(get()->output_headers, "Connection", "close");
	get();
	EXPECT_STORY("/ close done:200:ok / done:200:ok");
}
END_TEST

static void
send_back_and_close(struct evhttp_request *req, void *unused)
{
	evhttp_add_header(req->output_headers, "Connection", "close");
	evhttp_send_reply(req, HTTP_OK, NULL, req->input_buffer);
}

static void
note_size(struct evhttp_request *req, void *unused)
{
	note("%zu", req ? evbuffer_get_length(req->input_buffer) : 0);
}

TEST_EACH(a_long_reply_is_all_sent_before_the_close, 2)
{
	if (_i == 1 &&
	    on_reference()) /* Its filters lose the end of a message, and cannot reconnect. */
		return;
	use_tls(_i);
	evhttp_set_gencb(http, send_back_and_close, NULL);
	add_filler(make(evhttp_request_new(note_size, NULL), EVHTTP_REQ_POST, "/")->output_buffer,
	           12000000);
	EXPECT_STORY("close 12000000");
}
END_TEST

TEST_EACH(a_held_request_is_answered_and_the_next_one_read, 2)
{
	use_tls(_i);
	evhttp_set_gencb(http, hold, NULL);
	get();
	get();
	RUN_UNTIL(held != NULL);
	settle();
	evhttp_set_gencb(http, echo, NULL);
	reply_ok(held);
	EXPECT_STORY("complete done:200:ok / done:200:ok");
}
END_TEST

TEST_EACH(a_failed_handshake_is_not_retried, 2)
{
	listener = loopback_socket(SOCK_STREAM, &address);
	connect_over(TLS_SOCKET + _i);
	evhttp_connection_set_retries(conn, 5);
	get();
	send_text(pick_up(), OK);
	EXPECT_STORY("error:EOF done:NULL");
}
END_TEST

TEST_EACH(a_refusal_is_retried, 2)
{
	if (_i == 1 &&
	    on_reference()) /* Its filters lose the end of a message, and cannot reconnect. */
		return;
	int reserved = reserve_port();
	use_tls(_i);
	get();
	EXPECT_STORY("done:0:");

	evhttp_connection_set_retries(conn, -1);
	evhttp_connection_set_initial_retry_tv(conn, MS(1));
	get();
	settle();
	ck_assert_int_eq(listen(reserved, 8) || evhttp_accept_socket(http, reserved), 0);
	EXPECT_STORY("/ done:200:ok");
}
END_TEST

TEST_EACH(plain_text_to_a_secure_server_reaches_no_handler, 2)
{
	serve_over(TLS_SOCKET + _i);
	ck_assert_uint_lt(swallow(ask(GET), SIZE_MAX), 100); /* It returns at the close. */
	EXPECT_STORY("");
}
END_TEST

static void
free_session(struct evhttp_connection *evcon, void *ssl)
{
	SSL_free(ssl);
	note("freed");
}

static void
reply_and_own_session(struct evhttp_request *req, void *unused)
{
	SSL *ssl = bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(req->evcon));
	evhttp_connection_set_closecb(req->evcon, free_session, ssl);
	reply_ok(req);
}

static struct bufferevent *
lend_session(struct event_base *on, void *context)
{
	return bufferevent_openssl_socket_new(on, -1, SSL_new(context), BUFFEREVENT_SSL_ACCEPTING,
	                                      0);
}

TEST(a_program_may_free_its_own_session_in_the_close_callback)
{
	SSL_CTX *context = tls_server_context(0);
	evhttp_set_bevcb(http, lend_session, context);
	evhttp_set_gencb(http, reply_and_own_session, NULL);
	connect_over(TLS_SOCKET);
	get();
	EXPECT_STORY("done:200:ok");
	connect_over(PLAIN);
	EXPECT_STORY("close freed");
	SSL_CTX_free(context);
}
END_TEST

static void
stream_ok(struct evhttp_request *req, void *cut_short)
{
	hold(req, NULL);
	evhttp_send_reply_start(req, 200, NULL);
	send_piece(req, "ok");
	if (cut_short == NULL)
		evhttp_send_reply_end(req);
}

static void
get_as_1_0(int form, void *cut_short)
{
	use_tls(form);
	evhttp_connection_set_closecb(conn, NULL, NULL);
	evhttp_set_gencb(http, stream_ok, cut_short);
	struct evhttp_request *req = new_request();
	req->major = 1;
	make(req, EVHTTP_REQ_GET, "/");
}

TEST_OURS_EACH(a_body_that_only_the_close_ends_is_followed_by_close_notify, 2)
{
	get_as_1_0(_i, NULL);
	EXPECT_STORY("complete close done:200:ok");
}

TEST_OURS_EACH(such_a_body_that_is_cut_short_is_not, 2)
{
	get_as_1_0(_i, "cut short");
	RUN_UNTIL(held != NULL);
	settle();
	evhttp_send_error(held, HTTP_INTERNAL, NULL);
	EXPECT_STORY("close error:EOF done:NULL");
}

TEST_OURS_EACH(a_client_that_allows_a_dirty_shutdown_takes_it_for_the_end, 2)
{
	get_as_1_0(_i, "cut short");
	bufferevent_openssl_set_allow_dirty_shutdown(evhttp_connection_get_bufferevent(conn), 1);
	RUN_UNTIL(held != NULL);
	settle();
	evhttp_send_error(held, HTTP_INTERNAL, NULL);
	EXPECT_STORY("close done:200:ok");
}

static void
free_server(evutil_socket_t fd, short what, void *unused)
{
	evhttp_free(http);
	http = NULL;
}

static void
free_server_next(struct evhttp_request *req, void *event)
{
	event_active(event, EV_TIMEOUT, 1);
}

TEST_EACH(the_server_may_be_freed_before_close_notify_is_sent, 2)
{
	struct event *freeing = evtimer_new(base, free_server, NULL);
	get_as_1_0(_i, "cut short");
	RUN_UNTIL(held != NULL);
	evhttp_request_set_on_complete_cb(held, free_server_next, freeing);
	evhttp_send_reply_end(held);
	EXPECT_STORY("close error:EOF done:NULL");
	event_free(freeing);
}

#endif
