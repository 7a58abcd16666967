/* Our client, facing our server or a bare socket. */
#include <sys/queue.h>

#include <errno.h>
#include <event2/keyvalq_struct.h>
#include <event2/thread.h>
#include <eventail.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "scene.h"
#include "support/faults.h"
#include "support/memory.h"
#include "support/sockets.h"

#ifdef EVENT__HAVE_OPENSSL
#include <event2/bufferevent_ssl.h>

#include "support/tls.h"
#endif

static struct evws_connection *ours;
static int heard;
static void (*after_open)(void);

static void
on_open(struct evws_connection *ws, const char *subprotocol, const struct evkeyvalq *headers,
        void *arg)
{
	ck_assert(ws == ours && arg == &ours && evhttp_find_header(headers, "Upgrade") != NULL);
	note("open:%s", subprotocol ? subprotocol : "");
	if (after_open != NULL)
		after_open();
}

static void
on_message(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *arg)
{
	note("heard:%.*s", type == WS_TEXT_FRAME ? (int)len : 0, data);
	heard++;
}

static void
on_close(struct evws_connection *ws, void *arg)
{
	const char *reason;
	int code = eventail_ws_get_close(ws, &reason);
	note("ended:%d:%s", code, reason);
	ours = NULL;
}

static struct eventail_ws_options options = {
	.on_open = on_open, .on_message = on_message, .on_close = on_close, .arg = &ours
};

static struct evws_connection *
connect_as(const char *scheme, const char *host, const char *rest)
{
	char url[100];
	snprintf(url, sizeof url, "%s://%s:%d%s", scheme, host, ntohs(address.sin_port), rest);
	return ours = eventail_ws_connect(base, url, &options);
}

static void
start(void)
{
	scene_set_up();
	ck_assert_ptr_nonnull(connect_as("ws", "127.0.0.1", ""));
}

static const char *
story_to_the_end(void)
{
	RUN_UNTIL(ours == NULL && session == NULL);
	const char *told = story();
	scene_tear_down();
	return told;
}

static void
note_request(struct evhttp_request *req)
{
	struct evkeyvalq *headers = evhttp_request_get_input_headers(req);
	note("%s,%s,%s", evhttp_request_get_uri(req), evhttp_request_get_host(req),
	     evhttp_find_header(headers, "Origin"));
}

TEST_OURS(the_request_has_the_url_the_headers_and_the_subprotocols)
{
	struct evkeyvalq headers = TAILQ_HEAD_INITIALIZER(headers);
	evhttp_add_header(&headers, "Origin", "here");
	options.headers = &headers;
	options.subprotocols = "one, two";
	options.address = "127.0.0.1";
	before_upgrade = note_request;
	scene_set_up();
	connect_as("WS", "chat.test", "?a=b");
	evhttp_clear_headers(&headers);
	ck_assert_int_eq(eventail_ws_send(ours, WS_TEXT_FRAME, "early!", 5), 0);
	RUN_UNTIL(heard == 1);
	ck_assert_str_eq(story(), "/?a=b,chat.test,here open:one text:early heard:early");
	evws_close(session, 4001);
	ck_assert_ptr_nonnull(strstr(story_to_the_end(), "ended:4001:"));
}

TEST_OURS(messages_of_every_size_are_masked_and_come_back)
{
	static const size_t sizes[] = { 0, 1, 125, 126, 65535, 65536, 1 << 20 };
	static char bytes[1 << 20];
	start();
	for (int i = 0; i < COUNT(sizes); i++)
		evws_send_binary(ours, bytes, sizes[i]);
	RUN_UNTIL(heard == COUNT(sizes));
	ck_assert_ptr_nonnull(strstr(story(), "binary:1048576"));
	evws_close(ours, WS_CR_NORMAL);
	ck_assert(eventail_ws_send(ours, WS_TEXT_FRAME, "", 0) == -1 && errno == EPIPE);
	ck_assert_ptr_nonnull(strstr(story_to_the_end(), "ended:0:"));
}

TEST_OURS(a_bad_url_or_header_is_refused_at_once)
{
	static const char *const urls[] = { "http://a/", "ws:///",      "ws://u@a/", "ws://a/#f",
		                            "ws://a:0/", "ws://a/\r\n", "" };
	scene_set_up();
	for (int i = 0; i < COUNT(urls); i++)
		ck_assert_msg(eventail_ws_connect(base, urls[i], &options) == NULL &&
		                      errno == EINVAL,
		              "%s", urls[i]);
	ck_assert(connect_as("wss", "127.0.0.1", "") == NULL && errno == EPROTONOSUPPORT);
	ck_assert_ptr_nonnull(strstr(logged(), "new_tls"));

	struct evkeyvalq headers = TAILQ_HEAD_INITIALIZER(headers);
	evhttp_add_header(&headers, "sec-websocket-KEY", "mine");
	options.headers = &headers;
	ck_assert(connect_as("ws", "127.0.0.1", "") == NULL && errno == EINVAL);
	evhttp_clear_headers(&headers);
	options.subprotocols = "a\r\nB: c";
	ck_assert(connect_as("ws", "127.0.0.1", "") == NULL && errno == EINVAL);
	ck_assert_str_eq(story_to_the_end(), "");
}

static const struct {
	const char *key, *value, *story;
} bad_answers[] = {
	{ "Sec-WebSocket-Protocol", "other", "ended:1006:the server chose a subprotocol" },
	{ "Sec-WebSocket-Extensions", "x", "ended:1006:the server chose an extension" },
	{ "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==", "ended:1006:the server's accept key" },
};
static int spoiler;

static void
spoil(struct evhttp_request *req)
{
	const char *key = bad_answers[spoiler].key;
	bool is_input = evhttp_remove_header(evhttp_request_get_input_headers(req), key) == 0;
	evhttp_add_header(is_input ? evhttp_request_get_input_headers(req)
	                           : evhttp_request_get_output_headers(req),
	                  key, bad_answers[spoiler].value);
}

TEST_OURS_EACH(a_wrong_answer_never_opens_or_gets_a_message, COUNT(bad_answers))
{
	spoiler = _i;
	before_upgrade = spoil;
	start();
	evws_send_text(ours, "secret");
	const char *told = story_to_the_end();
	ck_assert_msg(strncmp(told, bad_answers[_i].story, strlen(bad_answers[_i].story)) == 0 &&
	                      !strstr(told, "secret"),
	              "%s", told);
}

TEST_OURS(a_refusal_gives_its_status)
{
	start();
	evhttp_set_gencb(http, NULL, NULL);
	ck_assert_str_eq(story_to_the_end(), "ended:1006:the server answered 404");
}

TEST_OURS(a_failure_to_connect_comes_from_the_loop)
{
	scene_set_up();
	refuse_on_second_address(address);
	connect_as("ws", "127.0.0.2", "");
	ck_assert_str_eq(story(), "");
	ck_assert_str_eq(story_to_the_end(), "ended:1006:the connection was refused");
}

TEST_OURS(the_timeout_bounds_the_handshake)
{
	fake_time_start();
	scene_set_up();
	loopback_socket(SOCK_STREAM, &address);
	options.timeout = MS(5000);
	connect_as("ws", "127.0.0.1", "");
	run_for_ms(4900);
	ck_assert_str_eq(story(), "");
	run_for_ms(200);
	ck_assert_str_eq(story(), "ended:1006:timed out: the deadline has passed");
	scene_tear_down();
}

static void
free_ours(void)
{
	evws_connection_free(ours);
}

TEST_OURS_EACH(it_may_be_closed_or_freed_while_connecting_or_as_it_opens, 3)
{
	start();
	if (_i == 0)
		evws_close(ours, WS_CR_NORMAL);
	else if (_i == 1)
		free_ours();
	else
		after_open = free_ours;
	const char *told = story_to_the_end();
	ck_assert_msg(strstr(told, "ended:0:") && (strstr(told, "open:") != NULL) == (_i == 2),
	              "%s", told);
}

static void
write_masked_frame(void)
{
	bufferevent_write(evws_connection_get_bufferevent(session), "\x81\x81" NO_MASK "x", 7);
}

TEST_OURS(a_masked_frame_from_a_server_breaks_the_protocol)
{
	after_open = write_masked_frame;
	start();
	ck_assert_ptr_nonnull(strstr(story_to_the_end(), "ended:1006:the peer broke the protocol"));
	ck_assert_int_eq(heard, 0);
}

#ifdef EVENT__HAVE_OPENSSL
/* To take the addition's own address would keep this program from loading on libevent. */
static struct bufferevent *
new_verifying_client(struct event_base *on, const char *host, SSL_CTX *context, int flags)
{
	return eventail_openssl_client_new(on, host, context, flags);
}

TEST_OURS_EACH(wss_needs_a_trusted_certificate_for_the_host, 3)
{
	scene_set_up();
	SSL_CTX *server = serve_tls(false);
	options.new_tls = new_verifying_client;
	options.tls_context = _i == 2 ? NULL : tls_client_context(0);
	options.address = "127.0.0.1";
	connect_as("wss", _i == 1 ? "other.test" : "localhost", "");
	SSL_CTX_free(options.tls_context);
	evws_send_text(ours, "hi");
	RUN_UNTIL(heard > 0 || ours == NULL);
	if (ours != NULL)
		evws_close(ours, WS_CR_NORMAL);
	const char *told = story_to_the_end();
	ck_assert_msg(
		strstr(told, _i == 0 ? "open: text:hi heard:hi" : "ended:1006:bad certificate: "),
		"%s", told);
	SSL_CTX_free(server);
}
#endif

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
enum { SENDS = 100 };

static void *
send_many(void *ws)
{
	static const char bytes[600];
	for (int i = 0; i < SENDS; i++) {
		evws_send_text(ws, "t");
		eventail_ws_broadcast(&(struct evws_connection *){ ws }, 1, WS_BINARY_FRAME, bytes,
		                      sizeof bytes, SIZE_MAX, NULL);
	}
	return NULL;
}

static void
count_message(struct evws_connection *ws, int type, const unsigned char *data, size_t len,
              void *arg)
{
	story();
	heard++;
}

TEST_OURS(other_threads_may_send_and_broadcast_from_before_it_opens)
{
	pthread_t threads[2];
	evthread_use_pthreads();
	session_options = options.options = BEV_OPT_THREADSAFE;
	options.on_message = count_message;
	start();
	ck_assert_int_eq(eventail_ws_set_keepalive(ours, MS(1), MS(100000)), 0);
	pthread_create(&threads[0], NULL, send_many, ours);
	RUN_UNTIL(session != NULL);
	pthread_create(&threads[1], NULL, send_many, session);
	while (heard < 4 * SENDS && ours != NULL)
		event_base_loop(base, EVLOOP_ONCE);
	for (int i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	ck_assert_int_eq(heard, 4 * SENDS);
	evws_close(ours, WS_CR_NORMAL);
	story_to_the_end();
}
#endif

static void
broadcast_back(void)
{
	static const char bytes[600];
	eventail_ws_broadcast(&session, 1, WS_BINARY_FRAME, bytes, sizeof bytes, SIZE_MAX, NULL);
}

static bool
talk(void)
{
	heard = 0;
	options.subprotocols = "p";
	if (connect_as("ws", "127.0.0.1", "/a?b") == NULL)
		return false;
	eventail_ws_set_keepalive(ours, MS(100000), NULL);
	evws_send_text(ours, "hi");
	while (heard < 2 && ours != NULL)
		event_base_loop(base, EVLOOP_ONCE);
	if (ours != NULL)
		free_ours();
	return heard == 2;
}

static bool
play_session(void)
{
	bool finished = false;
	after_message = broadcast_back;
	if ((base = event_base_new()) != NULL && (http = evhttp_new(base)) != NULL) {
		evhttp_set_gencb(http, upgrade_to_echo, NULL);
		int listener = loopback_socket(SOCK_STREAM, &address);
		if (evhttp_accept_socket(http, listener) == 0)
			finished = talk();
		else
			close(listener);
	}
	scene_tear_down();
	story();
	http = NULL;
	return finished;
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(a_failed_allocation_ends_a_client_once_and_leaks_nothing)
{
	refuse_each_allocation(play_session);
}
#endif

TEST_OURS(a_failed_system_call_ends_a_client_once_and_leaks_nothing)
{
	fail_each_system_call(play_session);
}
