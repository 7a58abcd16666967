/* The socket form when OpenSSL reads and writes for itself. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "openssl_engine.h"

TEST_FIXTURE(link_set_up, link_tear_down)

static void
take_over_io(void)
{
	ck_assert(SSL_set_fd(near, bufferevent_getfd(bev)));
}

static long
count_bytes(BIO *bio, int operation, const char *data, size_t len, int number, long other,
            int result, size_t *moved)
{
	if (operation == (BIO_CB_WRITE | BIO_CB_RETURN) && result > 0)
		*(size_t *)BIO_get_callback_arg(bio) += *moved;
	return result;
}

TEST(a_bio_of_the_programs_own_stays_in_use)
{
	static size_t written;
	int fds[2];
	socket_pair(fds);
	near = new_ssl(0);
	ck_assert(SSL_set_fd(near, fds[0]));
	BIO_set_callback_ex(SSL_get_wbio(near), count_bytes);
	BIO_set_callback_arg(SSL_get_wbio(near), (char *)&written);
	bev = bufferevent_openssl_socket_new(base, -1, near, BUFFEREVENT_SSL_ACCEPTING,
	                                     BEV_OPT_CLOSE_ON_FREE);
	open_far(fds[1], 0);
	ck_assert(shake_hands());
	write_filler(bev, 1000000);
	ck_assert_uint_eq(far_read_all(), 1000000);
	ck_assert_uint_gt(written, 1000000);
}
END_TEST

TEST(so_does_one_that_is_set_later)
{
	open_link(0);
	ck_assert(SSL_set_fd(near, bufferevent_getfd(bev)));
	bufferevent_enable(bev, EV_READ);
	ck_assert(shake_hands());
	far_send("hello");
	SSL_shutdown(far);
	assert_next("CONNECTED read:5 READING|EOF");
}
END_TEST

#ifndef OPENSSL_NO_DEPRECATED_3_0
static long
count_calls(BIO *bio, int operation, const char *data, int len, long other, long result)
{
	*(int *)BIO_get_callback_arg(bio) += operation == BIO_CB_WRITE;
	return result;
}

TEST(so_does_one_with_a_callback_of_the_old_kind)
{
	static int writes;
	int fds[2];
	socket_pair(fds);
	near = new_ssl(CLIENT);
	ck_assert(SSL_set_fd(near, fds[0]));
	BIO_set_callback(SSL_get_wbio(near), count_calls);
	BIO_set_callback_arg(SSL_get_wbio(near), (char *)&writes);
	bev = bufferevent_openssl_socket_new(base, -1, near, BUFFEREVENT_SSL_CONNECTING,
	                                     BEV_OPT_CLOSE_ON_FREE);
	settle();
	ck_assert_int_gt(writes, 0);
}
END_TEST
#endif

/* The mark stops the reading at the first record, and the second has been read ahead. */
TEST_EACH(a_bio_that_is_set_midway_loses_no_input, 2)
{
	establish(0);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 3);
	far_send("one");
	far_send("two");
	settle();
	ck_assert((_i ? SSL_set_rfd : SSL_set_fd)(near, bufferevent_getfd(bev)));
	BIO *chosen = SSL_get_rbio(near);
	far_send("six");
	bufferevent_setwatermark(bev, EV_READ, 0, 0);
	assert_next("");
	ck_assert_str_eq(read_text(bev), "onetwosix");
	ck_assert_ptr_eq(SSL_get_rbio(near), chosen);
}
END_TEST

/* The peer has made room, so the refusal could get into the socket before the rest of a record. */
TEST(nor_does_it_overtake_unsent_output)
{
	establish(OLD | CLIENT);
	SSL_set_options(near, SSL_OP_NO_RENEGOTIATION);
	write_filler(bev, 1000000);
	settle();
	take_over_io();
	ck_assert(SSL_renegotiate(far) && SSL_do_handshake(far) == 1);
	char sink[1 << 14];
	while (SSL_read(far, sink, sizeof sink) > 0)
		continue;
	bufferevent_disable(bev, EV_WRITE);
	settle();
	bufferevent_enable(bev, EV_WRITE);
	for (int turn = 0; turn < 100 && ERR_peek_error() == 0; turn++) {
		settle();
		while (SSL_read(far, sink, sizeof sink) > 0)
			continue;
	}
	ck_assert_int_eq(ERR_GET_REASON(ERR_get_error()), SSL_R_NO_RENEGOTIATION);
}
END_TEST

TEST_OURS_EACH(a_reply_can_follow_a_missing_close_notify, 2)
{
	establish(0);
	take_over_io();
	bufferevent_openssl_set_allow_dirty_shutdown(bev, _i);
	far_send("last");
	shutdown(peer, SHUT_WR);
	assert_next(_i ? "read:4 READING|EOF" : "read:4 READING|ERROR");
	if (!_i)
		assert_error_codes(CUT);
	else if (OPENSSL_VERSION_NUMBER >= 0x30000000) /* Before that, it sees the end itself. */
		ck_assert_int_eq(next_reason(), 0);
	ck_assert_int_eq(SSL_get_shutdown(near), 0);
	write_text(bev, "reply");
	assert_next("");
	ck_assert_str_eq(far_text(), "reply");
}
END_TEST

TEST_EACH(close_notify_is_not_taken_for_that, 2)
{
	establish(0);
	take_over_io();
	SSL_set_read_ahead(near, _i);
	SSL_shutdown(far);
	close(peer);
	assert_next("READING|EOF");
}
END_TEST

TEST(nor_on_the_next_connection_under_the_same_number)
{
	establish(0);
	take_over_io();
	shutdown(peer, SHUT_WR);
	assert_next("READING|ERROR");
	int fds[2], fd = bufferevent_getfd(bev);
	socket_pair(fds);
	ck_assert_int_eq(dup2(fds[0], fd), fd);
	ck_assert_int_eq(bufferevent_setfd(bev, fd), 0);
	open_far(fds[1], 0);
	ck_assert(shake_hands());
	SSL_shutdown(far);
	assert_next("CONNECTED READING|EOF");
}
END_TEST

TEST(rate_limits_still_count_encrypted_bytes)
{
	enum { RATE = 10000, RECORD = 5 + 22 };
	open_link(0);
	take_over_io();
	bufferevent_enable(bev, EV_READ);
	ck_assert(shake_hands());
	struct ev_token_bucket_cfg *limit =
		ev_token_bucket_cfg_new(RATE, RATE, RATE, RATE, MS(60000));
	bufferevent_set_rate_limit(bev, limit);
	far_send("hello");
	write_text(bev, "hello");
	settle();
	ck_assert_int_eq(bufferevent_get_read_limit(bev), RATE - RECORD);
	ck_assert_int_eq(bufferevent_get_write_limit(bev), RATE - RECORD);
	bufferevent_set_rate_limit(bev, NULL);
	ev_token_bucket_cfg_free(limit);
}
END_TEST

static bool
sigpipe_is_blocked(void)
{
	sigset_t mask;
	return sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGPIPE);
}

TEST_OURS_EACH(a_peer_that_has_left_raises_no_signal, 3)
{
	SKIP_ON_WINDOWS("Unix signals");
	establish(0);
	ck_assert((_i == 1 ? SSL_set_wfd : SSL_set_fd)(near, bufferevent_getfd(bev)));
	bufferevent_disable(bev, EV_READ);
	close(peer);
	if (_i < 2)
		write_text(bev, "anyone?");
	else
		start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next(_i < 2 ? "WRITING|ERROR" : "closed:EPIPE");
	ck_assert(_i == 2 || event_errno == EPIPE);
	ck_assert(!sigpipe_is_blocked());
}
END_TEST

TEST_OURS(nor_does_one_that_leaves_before_the_tickets)
{
	open_link(0);
	take_over_io();
	bufferevent_enable(bev, EV_READ);
	while (SSL_do_handshake(far) != 1)
		settle();
	far_send("hello");
	SSL_shutdown(far);
	close(peer);
	assert_next("CONNECTED read:5 READING|EOF");
}
END_TEST

TEST(a_sigpipe_that_the_program_has_pending_stays)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	raise(SIGPIPE);
	open_link(0);
	take_over_io();
	ck_assert(shake_hands());
	ck_assert(sigpipe_is_blocked());
	ck_assert(sigpending(&signals) == 0 && sigismember(&signals, SIGPIPE));
}
END_TEST

/* Leaves OpenSSL with a record that the socket has no room for. */
static void
block_a_record(int traits)
{
	SKIP_ON_WINDOWS("a way to ask whether a socket blocks");
	establish(traits);
	take_over_io();
	fill_socket(bufferevent_getfd(bev));
	write_text(bev, "held");
	assert_next("");
}

TEST_OURS(output_that_openssl_has_begun_to_send_cannot_be_changed)
{
	block_a_record(0);
	ck_assert_int_eq(evbuffer_drain(bufferevent_get_output(bev), 2), -1);
	ck_assert_int_eq(evbuffer_prepend(bufferevent_get_output(bev), "x", 1), -1);
	discard_received(peer);
	assert_next("");
	ck_assert_str_eq(far_text(), "held");
	ck_assert_int_eq(evbuffer_prepend(bufferevent_get_output(bev), "x", 1), 0);
}
END_TEST

TEST_OURS(a_renegotiation_waits_for_that_output)
{
	block_a_record(OLD | CLIENT);
	ck_assert_int_eq(bufferevent_ssl_renegotiate(bev), 0);
	assert_next("");
	discard_received(peer);
	assert_next("");
	ck_assert_str_eq(far_text(), "held");
	far_read_all();
	far_read_all();
	assert_next("CONNECTED");
}
END_TEST

TEST(a_reply_to_the_peer_waits_for_room_without_spinning)
{
	establish(OLD | CLIENT);
	take_over_io();
	fill_socket(bufferevent_getfd(bev));
	ck_assert(SSL_renegotiate(far) && SSL_do_handshake(far) == 1);
	assert_next("");
	discard_received(peer);
	for (int flight = 0; flight < 3; flight++)
		far_read_all();
	ck_assert_int_eq(SSL_CTX_sess_accept_good(SSL_get_SSL_CTX(far)), 2);
}
END_TEST

TEST_OURS(a_close_notify_that_found_no_room_is_sent_later)
{
	establish(0);
	take_over_io();
	fill_socket(bufferevent_getfd(bev));
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("");
	discard_received(peer);
	assert_next("closed");
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

#ifdef SSL_OP_ENABLE_KTLS
TEST(an_ssl_that_asks_for_kernel_tls_gets_a_socket_bio_on_each_descriptor)
{
	int fds[2];
	socket_pair(fds);
	near = new_ssl(0);
	SSL_set_options(near, SSL_OP_ENABLE_KTLS);
	bev = bufferevent_openssl_socket_new(base, -1, near, BUFFEREVENT_SSL_ACCEPTING,
	                                     BEV_OPT_CLOSE_ON_FREE);
	ck_assert_int_eq(bufferevent_setfd(bev, fds[0]), 0);
	ck_assert_int_eq(BIO_method_type(SSL_get_rbio(near)), BIO_TYPE_SOCKET);
	open_far(fds[1], 0);
	ck_assert(shake_hands());
}
END_TEST
#endif

static SSL *
new_datagram_ssl(int fd, int traits)
{
	SSL *model = new_ssl(traits);
	SSL_CTX *context = SSL_CTX_new(DTLS_method());
	SSL *ssl = SSL_new(context);
	ck_assert(traits & CLIENT || SSL_use_cert_and_key(ssl, SSL_get_certificate(model),
	                                                  SSL_get_privatekey(model), NULL, 1));
	ck_assert(SSL_set_fd(ssl, fd));
	SSL_CTX_free(context);
	SSL_free(model);
	return ssl;
}

TEST(dtls_runs_on_datagrams)
{
	int fds[2];
	message_pair(SOCK_SEQPACKET, fds);
	near = new_datagram_ssl(fds[0], 0);
	far = new_datagram_ssl(peer = fds[1], CLIENT);
	SSL_set_connect_state(far);
	bev = bufferevent_openssl_socket_new(base, -1, near, BUFFEREVENT_SSL_ACCEPTING,
	                                     BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(bev, note_read, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	ck_assert(shake_hands());
	far_send("ping");
	write_text(bev, "pong");
	assert_next("CONNECTED read:4");
	ck_assert_str_eq(far_text(), "pong");
}
END_TEST

TEST(each_extent_is_a_record_of_its_own)
{
	enum { PIECE = 1000, PIECES = 130 }; /* More than one batch. */
	static const char piece[PIECE];
	establish(0);
	take_over_io();
	for (int i = 0; i < PIECES; i++)
		evbuffer_add_reference(bufferevent_get_output(bev), piece, PIECE, NULL, NULL);
	for (int i = 0; i < PIECES; i++) {
		char record[2 * PIECE];
		settle();
		ck_assert_int_eq(SSL_read(far, record, sizeof record), PIECE);
	}
}
END_TEST

/* With that mode off, OpenSSL fails a retry that comes from another address. */
TEST_EACH(a_write_that_was_put_off_is_retried_from_the_same_address, 2)
{
	enum { PIECE = 5000, PIECES = 100 };
	static char data[PIECE * PIECES];
	establish(0);
	take_over_io();
	SSL_clear_mode(near, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	setsockopt(bufferevent_getfd(bev), SOL_SOCKET, SO_SNDBUF, &(int){ 20000 }, sizeof(int));
	struct evbuffer *output = bufferevent_get_output(bev);
	if (_i) {
		FILE *file = tmpfile();
		ck_assert_int_eq(ftruncate(fileno(file), sizeof data), 0);
		ck_assert_int_eq(evbuffer_add_file(output, dup(fileno(file)), 0, sizeof data), 0);
		fclose(file);
	} else {
		for (size_t at = 0; at < sizeof data; at += PIECE)
			evbuffer_add_reference(output, data + at, PIECE, NULL, NULL);
	}
	settle(); /* From another depth of the stack than the retries. */
	ck_assert_uint_eq(far_read_all(), sizeof data);
	assert_story("");
}
END_TEST
