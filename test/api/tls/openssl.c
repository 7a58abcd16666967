/* What only OpenSSL can do, or be asked, in handshakes and endings. */
#include "openssl_engine.h"

TEST_FIXTURE(link_set_up, link_tear_down)

static int
note_name(SSL *ssl, int *alert, void *unused)
{
	note("%s", SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name));
	write_text(bev, "from the callback");
	return SSL_TLSEXT_ERR_OK;
}

TEST_EACH(a_server_name_callback_runs_and_may_write, FORMS)
{
	open_link(_i);
	SSL_CTX_set_tlsext_servername_callback(SSL_get_SSL_CTX(near), note_name);
	ck_assert(SSL_set_tlsext_host_name(far, "localhost"));
	ck_assert(shake_hands());
	assert_story("localhost CONNECTED");
	ck_assert_str_eq(far_text(), "from the callback");
}
END_TEST

static int
ask_again_later(SSL *ssl, int *alert, void *unused)
{
	return SSL_CLIENT_HELLO_RETRY;
}

TEST_OURS_EACH(a_callback_that_puts_it_off_ends_it, FORMS)
{
	open_link(_i);
	SSL_CTX_set_client_hello_cb(SSL_get_SSL_CTX(near), ask_again_later, NULL);
	SSL_do_handshake(far);
	assert_next("READING|ERROR");
	ck_assert_uint_eq(bufferevent_get_openssl_error(bev), SSL_ERROR_WANT_CLIENT_HELLO_CB);
}
END_TEST

#ifdef SSL_OP_IGNORE_UNEXPECTED_EOF

TEST_OURS_EACH(it_can_be_told_to_allow_a_missing_close_notify, FORMS)
{
	establish(_i);
	SSL_set_options(near, SSL_OP_IGNORE_UNEXPECTED_EOF);
	shutdown(peer, SHUT_WR);
	assert_next("READING|EOF");
}
END_TEST

TEST_OURS_EACH(but_not_in_a_handshake, FORMS)
{
	open_link(_i);
	bufferevent_openssl_set_allow_dirty_shutdown(bev, 1);
	SSL_set_options(near, SSL_OP_IGNORE_UNEXPECTED_EOF);
	ck_assert_int_lt(SSL_do_handshake(far), 0);
	shutdown(peer, SHUT_WR);
	assert_next("READING|ERROR");
}
END_TEST

#endif

TEST_OURS_EACH(a_close_notify_that_the_program_sent_is_not_repeated, FORMS)
{
	establish(_i);
	bufferevent_disable(bev, EV_READ);
	SSL_shutdown(near);
	far_send("unread");
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("closed");
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

TEST_OURS_EACH(refusals_that_the_peer_never_reads_do_not_pile_up_for_ever, FORMS)
{
	establish(_i | OLD | CLIENT);
	SSL_set_options(near, SSL_OP_NO_RENEGOTIATION);
	const char *told = "";
	for (int round = 0; round < 1000 && *told == '\0'; round++) {
		for (int i = 0; i < 100; i++)
			if (!SSL_renegotiate(far) || SSL_do_handshake(far) != 1)
				ck_abort_msg("the server cannot send its invitation");
		settle();
		told = story();
	}
	ck_assert_str_eq(told, "READING|ERROR");
	ck_assert_int_eq(event_errno, ENOBUFS);
}
END_TEST

TEST_EACH(tls_1_3_keys_can_be_updated_from_either_end, FORMS)
{
	establish(_i);
	ck_assert(SSL_key_update(far, SSL_KEY_UPDATE_REQUESTED));
	far_send("new");
	assert_next("read:3");
	ck_assert(SSL_key_update(near, SSL_KEY_UPDATE_REQUESTED));
	write_text(bev, "newer");
	ck_assert_str_eq(run_both_ends(), "newer");
}
END_TEST

TEST_EACH(keys_can_be_updated_after_the_peers_close_notify, FORMS)
{
	establish(_i);
	SSL_shutdown(far);
	assert_next("READING|EOF");
	ck_assert(SSL_key_update(near, SSL_KEY_UPDATE_NOT_REQUESTED));
	write_text(bev, "reply");
	assert_next("");
	ck_assert_str_eq(far_text(), "reply");
}
END_TEST

TEST_OURS(an_unfinished_renegotiation_bars_a_new_descriptor)
{
	establish(OLD | CLIENT);
	ck_assert_int_eq(bufferevent_ssl_renegotiate(bev), 0);
	settle();
	int fds[2];
	socket_pair(fds);
	bufferevent_replacefd(bev, fds[0]);
	ck_assert_uint_eq(ERR_peek_error(), 0);
	assert_next("ERROR");
	ck_assert_int_eq(event_errno, EPROTO);
}
END_TEST

TEST(a_new_descriptor_becomes_that_of_the_ssl)
{
	int fds[2];
	establish(0);
	socket_pair(fds);
	ck_assert_int_eq(bufferevent_setfd(bev, fds[0]), 0);
	ck_assert_int_eq(SSL_get_fd(near), fds[0]);
}
END_TEST

static int key_updates;

static void
count_key_update(int is_sent, int version, int type, const void *data, size_t len, SSL *ssl,
                 void *unused)
{
	key_updates += !is_sent && type == SSL3_RT_HANDSHAKE;
}

TEST_OURS_EACH(a_turn_takes_only_a_few_records_that_hold_no_data, 3)
{
	establish(_i == 1 ? BORROWED : 0);
	if (_i == 2)
		ck_assert(SSL_set_fd(near, bufferevent_getfd(bev)));
	SSL_set_msg_callback(near, count_key_update);
	for (int i = 0; i < 50; i++)
		ck_assert(SSL_key_update(far, SSL_KEY_UPDATE_NOT_REQUESTED) &&
		          SSL_do_handshake(far) == 1);
	far_send("data");
	event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	assert_story("");
	ck_assert(key_updates > 0 && key_updates <= 8);
	RUN_UNTIL(key_updates == 50);
	assert_next("read:4");
	ck_assert(SSL_get_mode(near) & SSL_MODE_AUTO_RETRY);
	free_bev();
	settle();
	if (_i == 1)
		free_near();
}
END_TEST
