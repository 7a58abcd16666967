/* Against the openssl program, over loopback. */
#include <eventail.h>
#include <stdio.h>
#include <stdlib.h>

#include "openssl_engine.h"
#include "support/process.h"

static struct process openssl;
static short ending;
static bool connected;

static void
set_up(void)
{
	signal(SIGPIPE, SIG_IGN);
	base_set_up();
}

static void
tear_down(void)
{
	process_stop(&openssl);
	link_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	if (what == BEV_EVENT_CONNECTED)
		connected = true;
	else if (ending == 0)
		ending = what;
}

static const char *
version_option(int traits)
{
	return traits & OLD ? "-tls1_2" : "-tls1_3";
}

static bool
has_printed(const char *text)
{
	process_ended(&openssl);
	return strstr(openssl.output, text) != NULL;
}

static void
start_on(int fd, int traits)
{
	open_near(fd, traits);
	bufferevent_setcb(bev, NULL, NULL, on_event, NULL);
	bufferevent_enable(bev, EV_READ);
	RUN_UNTIL(connected);
}

/* The client prints what it gets, and stays until we end the connection. */
static void
accept_client(int traits)
{
	struct sockaddr_in address;
	int listener = loopback_socket(SOCK_STREAM, &address), fd;
	char endpoint[32];
	snprintf(endpoint, sizeof endpoint, "127.0.0.1:%d", ntohs(address.sin_port));
	process_start(&openssl, (const char *[]){ "openssl", "s_client", "-connect", endpoint,
	                                          "-CAfile", tls_pem_path(), "-verify_return_error",
	                                          version_option(traits), "-quiet", NULL });
	RUN_UNTIL((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	start_on(fd, traits);
}

/* The server sends each line back reversed. */
static void
connect_to_server(int traits)
{
	static const char announcement[] = "ACCEPT 127.0.0.1:";
	process_start(&openssl,
	              (const char *[]){ "openssl", "s_server", "-accept", "127.0.0.1:0", "-cert",
	                                tls_pem_path(), "-rev", "-client_renegotiation",
	                                version_option(traits), NULL });
	RUN_UNTIL(has_printed(announcement));
	long port = strtol(strstr(openssl.output, announcement) + strlen(announcement), NULL, 10);
	const struct sockaddr_in address = { .sin_family = AF_INET,
		                             .sin_port = htons(port),
		                             .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	start_on(connect_to(&address), traits | CLIENT);
}

static void
assert_reversed(void)
{
	write_text(bev, "stressed\n");
	RUN_UNTIL(input_length(bev) == 9);
	ck_assert_str_eq(read_text(bev), "desserts\n");
}

TEST_OURS_EACH(s_client_gets_our_data_and_our_close_notify, FORMS_AND_VERSIONS)
{
	if (!have_program("openssl"))
		return;
	accept_client(_i);
	write_text(bev, "first line\n");
	if (_i & OLD) {
		ck_assert_int_eq(bufferevent_ssl_renegotiate(bev), 0);
		RUN_UNTIL(SSL_CTX_sess_accept_good(SSL_get_SSL_CTX(near)) == 2);
	}
	write_text(bev, "last line\n");
	ck_assert_int_eq(eventail_bufferevent_close(bev, EVENTAIL_CLOSE_SENDING, NULL, NULL, NULL),
	                 0);
	RUN_UNTIL(process_ended(&openssl) && ending != 0);
	ck_assert_msg(openssl.status == 0, "%s", openssl.output);
	ck_assert(has_printed("first line\n") && has_printed("last line\n"));
	ck_assert_int_eq(ending, BEV_EVENT_EOF | BEV_EVENT_READING);
}
END_TEST

TEST_EACH(s_client_notices_a_missing_close_notify, 2)
{
	if (!have_program("openssl"))
		return;
	accept_client(_i ? OLD : 0);
	free_bev();
	RUN_UNTIL(process_ended(&openssl));
	ck_assert_msg(has_printed("unexpected eof"), "%s", openssl.output);
}
END_TEST

TEST_OURS_EACH(s_server_answers_renegotiates_and_leaves_when_we_do, FORMS_AND_VERSIONS)
{
	if (!have_program("openssl"))
		return;
	connect_to_server(_i);
	assert_reversed();
	connected = false;
	ck_assert_int_eq(bufferevent_ssl_renegotiate(bev), _i & OLD ? 0 : -1);
	assert_reversed();
	ck_assert_int_eq(connected, (_i & OLD) != 0);

	SSL_shutdown(near);
	bufferevent_openssl_set_allow_dirty_shutdown(bev, 1);
	RUN_UNTIL(ending != 0);
	ck_assert(ending & BEV_EVENT_EOF);
}
END_TEST

TEST_EACH(an_s_server_that_is_killed_is_an_error, 2)
{
	if (!have_program("openssl"))
		return;
	connect_to_server(_i ? OLD : 0);
	assert_reversed();
	process_stop(&openssl);
	RUN_UNTIL(ending != 0);
	ck_assert_int_eq(ending, BEV_EVENT_ERROR | BEV_EVENT_READING);
}
END_TEST
