/* What is particular to mbedTLS: its contexts, their sockets, and DTLS. */
#include <mbedtls/net_sockets.h>

#include "engine.h"

TEST_FIXTURE(link_set_up, link_tear_down)

TEST_OURS(each_library_answers_for_its_own_streams)
{
	establish(0);
	ck_assert_ptr_eq(bufferevent_mbedtls_get_ssl(bev), near);
	ck_assert_ptr_null(bufferevent_openssl_get_ssl(bev));
	shutdown(peer, SHUT_WR);
	assert_next("READING|ERROR");
	ck_assert_uint_eq(bufferevent_get_openssl_error(bev), 0);
	assert_error_codes(CUT);

	struct bufferevent *plain = bufferevent_socket_new(base, -1, 0);
	ck_assert_ptr_null(bufferevent_mbedtls_get_ssl(plain));
	ck_assert_int_eq(bufferevent_mbedtls_get_allow_dirty_shutdown(plain), -1);
	ck_assert_int_eq(bufferevent_mbedtls_renegotiate(plain), -1);
	bufferevent_free(plain);
}
END_TEST

TEST_OURS(dirty_shutdown_is_the_first_flag)
{
	open_link(0);
	ck_assert_int_eq(bufferevent_mbedtls_get_allow_dirty_shutdown(bev), 0);
	ck_assert_uint_eq(bufferevent_ssl_set_flags(bev, BUFFEREVENT_SSL_DIRTY_SHUTDOWN), 0);
	ck_assert_int_eq(bufferevent_mbedtls_get_allow_dirty_shutdown(bev), 1);
	bufferevent_ssl_clear_flags(bev, BUFFEREVENT_SSL_DIRTY_SHUTDOWN);
	ck_assert_uint_eq(bufferevent_ssl_get_flags(bev), 0);
}
END_TEST

static struct bufferevent *
serve(int fd, mbedtls_ssl_context *context, int options)
{
	return bufferevent_mbedtls_socket_new(base, fd, context, BUFFEREVENT_SSL_ACCEPTING,
	                                      options);
}

TEST_OURS(the_socket_may_come_from_the_context)
{
	int fds[2];
	socket_pair(fds);
	mbedtls_net_context net = { .fd = fds[0] };
	near = bufferevent_mbedtls_dyncontext_new(config_for(0));
	mbedtls_ssl_set_bio(near, &net, mbedtls_net_send, mbedtls_net_recv, NULL);
	ck_assert_ptr_null(serve(fds[1], near, 0));
	ck_assert_int_eq(errno, EINVAL);
	bev = serve(-1, near, BEV_OPT_CLOSE_ON_FREE);
	ck_assert_int_eq(bufferevent_getfd(bev), fds[0]);
	open_far(fds[1], 0);
	ck_assert(shake_hands());
}
END_TEST

TEST_OURS(a_context_that_is_not_set_up_is_refused)
{
	mbedtls_ssl_context blank;
	mbedtls_ssl_init(&blank);
	ck_assert_ptr_null(serve(-1, &blank, 0));
	ck_assert_ptr_null(serve(-1, NULL, BEV_OPT_CLOSE_ON_FREE));
	ck_assert_ptr_null(bufferevent_mbedtls_dyncontext_new(NULL));
	ck_assert_int_eq(errno, EINVAL);
}
END_TEST

TEST_OURS(an_open_context_moves_to_another_bufferevent_and_loses_nothing)
{
	establish(BORROWED);
	int fd = bufferevent_getfd(bev);
	far_send("one");
	far_send("four");
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("read:3");
	free_bev();
	settle();
	bev = bufferevent_mbedtls_socket_new(base, fd, near, BUFFEREVENT_SSL_OPEN,
	                                     BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(bev, note_read, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	assert_next("read:4");
}
END_TEST

TEST_OURS_EACH(it_talks_to_an_openssl_bufferevent, 2)
{
	int fds[2], traits = _i ? CLIENT : 0;
	socket_pair(fds);
	open_near(fds[0], traits);
	struct bufferevent *other =
		bufferevent_openssl_socket_new(base, fds[1], new_ssl(traits ^ CLIENT),
	                                       role_of(traits ^ CLIENT), BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	bufferevent_enable(other, EV_READ);
	write_filler(bev, 100000);
	write_filler(other, 70000);
	RUN_UNTIL(input_length(other) == 100000 && input_length(bev) == 70000);
	bufferevent_free(other);
}
END_TEST

/* mbedTLS passes over a warning by itself. These are encrypted, so it has to send them too. */
TEST_OURS(a_turn_takes_only_a_few_records_that_hold_no_data)
{
	int fds[2];
	socket_pair(fds);
	struct bufferevent *client = new_tls(fds[0], NULL, CLIENT | OLD, BEV_OPT_CLOSE_ON_FREE);
	mbedtls_ssl_context *sender = near;
	open_near(fds[1], OLD);
	bufferevent_enable(bev, EV_READ);
	assert_next("CONNECTED");
	for (int i = 0; i < 50; i++)
		ck_assert_int_eq(
			mbedtls_ssl_send_alert_message(sender, MBEDTLS_SSL_ALERT_LEVEL_WARNING,
		                                       MBEDTLS_SSL_ALERT_MSG_USER_CANCELED),
			0);
	ck_assert_int_eq(mbedtls_ssl_write(sender, (const unsigned char *)"data", 4), 4);
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("");
	assert_next("read:4");
	bufferevent_free(client);
}
END_TEST

static void
set_no_timer(void *unused, uint32_t soon_ms, uint32_t final_ms)
{
}

static int
get_no_timer(void *unused)
{
	return 0;
}

static struct bufferevent *
new_dtls(int fd, int traits)
{
	mbedtls_ssl_config *config = config_for(traits | OLD);
	mbedtls_ssl_conf_transport(config, MBEDTLS_SSL_TRANSPORT_DATAGRAM);
	mbedtls_ssl_conf_dtls_cookies(config, NULL, NULL, NULL);
	struct bufferevent *stream = new_tls(fd, NULL, traits | OLD, BEV_OPT_CLOSE_ON_FREE);
	mbedtls_ssl_set_timer_cb(near, NULL, set_no_timer, get_no_timer);
	return stream;
}

TEST_OURS(with_dtls_each_extent_is_a_message)
{
	int fds[2];
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds), 0);
	struct bufferevent *client = new_dtls(fds[0], CLIENT);
	bev = new_dtls(fds[1], 0);
	bufferevent_setcb(bev, note_and_drain, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	evbuffer_add_reference(bufferevent_get_output(client), "one", 3, NULL, NULL);
	evbuffer_add_reference(bufferevent_get_output(client), "four", 4, NULL, NULL);
	assert_next("CONNECTED read:3 read:4");
	bufferevent_free(client);
}
END_TEST
