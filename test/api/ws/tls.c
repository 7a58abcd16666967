#include "scene.h"

#ifdef EVENT__HAVE_OPENSSL
#include <event2/bufferevent_ssl.h>

#include <string.h>

#include "support/sockets.h"
#include "support/tls.h"

TEST_FIXTURE(scene_set_up, scene_tear_down)

static struct bufferevent *
new_tls_socket(struct event_base *unused, void *context)
{
	return bufferevent_openssl_socket_new(base, -1, SSL_new(context), BUFFEREVENT_SSL_ACCEPTING,
	                                      BEV_OPT_CLOSE_ON_FREE);
}

static struct bufferevent *
new_tls_filter(struct event_base *unused, void *context)
{
	return bufferevent_openssl_filter_new(
		base, bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE), SSL_new(context),
		BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}

SSL_CTX *
serve_tls(bool as_filter)
{
	SSL_CTX *context = tls_server_context(0);
	evhttp_set_bevcb(http, as_filter ? new_tls_filter : new_tls_socket, context);
	return context;
}

static char inbox[9 << 20];
static size_t inbox_len;

static bool
has_ended(SSL *ssl)
{
	int got;
	while ((got = SSL_read(ssl, inbox + inbox_len, (int)(sizeof inbox - inbox_len))) > 0)
		inbox_len += got;
	return SSL_get_error(ssl, got) != SSL_ERROR_WANT_READ;
}

enum { CLIENT_CLOSES, SERVER_CLOSES, CLIENT_ADDS_CLOSE_NOTIFY, CLIENT_HALF_CLOSES, WAYS };

/* Leaves the kernel as full as it can be. */
static bool
read_until_session_ends(SSL *ssl)
{
	int got = SSL_read(ssl, inbox + inbox_len, 1 << 14);
	inbox_len += got > 0 ? got : 0;
	event_base_loop(base, EVLOOP_NONBLOCK);
	return session == NULL;
}

TEST_OURS_EACH(a_close_by_either_side_sends_everything_and_then_close_notify, 2 * WAYS)
{
	static const char large[8 << 20], handshake[] = HANDSHAKE "\r\n";
	static const char goodbye[] = "\x88\x82" NO_MASK "\x03\xe8";
	SSL_CTX *server_context = serve_tls(_i % 2), *context = tls_client_context(0);
	SSL *ssl = SSL_new(context);
	client = connect_to(&address);
	SSL_set_fd(ssl, client);
	RUN_UNTIL(SSL_connect(ssl) == 1);
	ck_assert_int_gt(SSL_write(ssl, handshake, sizeof handshake - 1), 0);
	RUN_UNTIL(session != NULL);

	evws_send_binary(session, large, sizeof large);
	if (_i / 2 == SERVER_CLOSES)
		evws_close(session, WS_CR_NORMAL);
	else
		ck_assert_int_gt(SSL_write(ssl, goodbye, sizeof goodbye - 1), 0);
	if (_i / 2 == CLIENT_HALF_CLOSES)
		shutdown(client, SHUT_WR);
	if (_i / 2 == CLIENT_ADDS_CLOSE_NOTIFY) {
		while (!read_until_session_ends(ssl))
			continue;
		SSL_shutdown(ssl);
	}
	RUN_UNTIL(has_ended(ssl));
	const char *frames = strstr(inbox, "\r\n\r\n") + 4;
	ck_assert_uint_eq(inbox + inbox_len - frames, 10 + sizeof large + 4);
	ck_assert_mem_eq(inbox + inbox_len - 4, "\x88\x02\x03\xe8", 4);
	ck_assert(SSL_get_shutdown(ssl) & SSL_RECEIVED_SHUTDOWN);

	shutdown(client, SHUT_WR);
	int64_t since = clock_ms();
	RUN_UNTIL(session == NULL);
	ck_assert_int_lt(clock_ms() - since, 9000); /* It was not the deadline that ended it. */
	SSL_free(ssl);
	SSL_CTX_free(context);
	SSL_CTX_free(server_context);
}

#endif
