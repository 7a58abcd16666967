/* TLS streams. The peer is a bare SSL on memory BIOs. */
#include "support/tls.h"

#include <event2/bufferevent_ssl.h>

#include "allowed.h"
#include "stream.h"
#include "support/loop.h"

static void
send_records(struct peer *peer)
{
	static char bytes[1 << 16];
	for (int length; (length = BIO_read(SSL_get_wbio(peer->session), bytes, sizeof bytes)) > 0;)
		peer_send_raw(peer, bytes, length);
}

static void
send_encrypted(struct peer *peer, const void *bytes, size_t length)
{
	if (SSL_write(peer->session, bytes, (int)length) <= 0)
		peer->sent -= length; /* The handshake is not over. */
	send_records(peer);
}

static void
receive_encrypted(struct peer *peer, const void *records, size_t size)
{
	char bytes[16384];
	BIO_write(SSL_get_rbio(peer->session), records, (int)size);
	for (int length; (length = SSL_read(peer->session, bytes, sizeof bytes)) > 0;)
		tally_add(&peer->received, bytes, length);
	send_records(peer);
}

static void
send_close_notify(struct peer *peer)
{
	SSL_shutdown(peer->session);
	send_records(peer);
}

static void
free_session(struct peer *peer)
{
	SSL_free(peer->session);
}

static SSL *
new_session(bool server, int version)
{
	static SSL_CTX *contexts[2][2];
	SSL_CTX **context = &contexts[server][version == TLS1_3_VERSION];
	if (*context == NULL) {
		*context = (server ? tls_server_context : tls_client_context)(version);
		SSL_CTX_set_verify(*context, SSL_VERIFY_NONE, NULL);
	}
	SSL *ssl = SSL_new(*context);
	(server ? SSL_set_accept_state : SSL_set_connect_state)(ssl);
	return ssl;
}

static void
shake_hands_in_memory(SSL *ours, SSL *theirs)
{
	BIO *in = SSL_get_wbio(theirs), *out = SSL_get_rbio(theirs);
	BIO_up_ref(in);
	BIO_up_ref(out);
	SSL_set_bio(ours, in, out);
	for (int i = 0; i < 3; i++) {
		SSL_read(ours, &(char){ 0 }, 1);
		SSL_read(theirs, &(char){ 0 }, 1);
	}
	ck_assert(SSL_is_init_finished(ours) && SSL_is_init_finished(theirs));
	SSL_set_bio(ours, NULL, NULL);
}

/* Gives the open peer its side of a session, and returns the stream's. */
static SSL *
start_session(struct stream *stream, enum bufferevent_ssl_state *state)
{
	static const struct codec codec = { send_encrypted, receive_encrypted, send_close_notify,
		                            free_session };
	bool server = one_in(stream->actor, 2), open = !uses(HANDSHAKES);
	int version = one_in(stream->actor, 2) ? TLS1_2_VERSION : TLS1_3_VERSION;
	record(stream->actor, "tls(1.%d,%s%s)", version - TLS1_VERSION,
	       server ? "server" : "client", open ? ",open" : "");
	SSL *ours = new_session(server, version), *theirs = new_session(!server, version);
	SSL_set_bio(theirs, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
	stream->traits |= ENCRYPTED;
	stream->handshaking = !open;
	stream->peer.codec = &codec;
	stream->peer.session = theirs;
	if (open)
		shake_hands_in_memory(ours, theirs);
	SSL_do_handshake(theirs);
	send_records(&stream->peer);
	*state = open     ? BUFFEREVENT_SSL_OPEN
	         : server ? BUFFEREVENT_SSL_ACCEPTING
	                  : BUFFEREVENT_SSL_CONNECTING;
	return ours;
}

static struct bufferevent *
open_tls_socket(struct stream *stream, int options)
{
	enum bufferevent_ssl_state state;
	int fd = peer_open_socket(&stream->peer);
	stream->traits = ON_SOCKET;
	if (allowed(ONE_RECORD_A_READ))
		stream->records = uses(BULK_INPUT | MARKS | DEFERRED) ? ONE_RECORD_IN_FLIGHT
		                                                      : RECORDS_INTO_EMPTY_INPUT;
	SSL *ssl = start_session(stream, &state);
	return bufferevent_openssl_socket_new(base, fd, ssl, state, options);
}

static struct bufferevent *
open_tls_filter(struct stream *stream, int options)
{
	enum bufferevent_ssl_state state;
	struct bufferevent *beneath =
		(one_in(stream->actor, 3) ? open_pair : open_socket)(stream, BEV_OPT_CLOSE_ON_FREE);
	stream->traits |= LAYERED;
	stream->peer.ends_codec_only = allowed(TLS_FILTER_ENDS_ONCE);
	SSL *ssl = start_session(stream, &state);
	return bufferevent_openssl_filter_new(base, beneath, ssl, state, options);
}

TEST(tls_sockets_see_the_same)
{
	compare_streams(open_tls_socket, EVERY_FEATURE & ~HANDSHAKES, 400);
}
END_TEST

TEST(tls_filters_see_the_same)
{
	unsigned hidden = allowed(TLS_HANDSHAKE_TURNS) ? HANDSHAKES : 0;
	compare_streams(open_tls_filter, EVERY_FEATURE & ~hidden, 400);
}
END_TEST

/* These show the turn of each step, and the write with which libevent ends a handshake. */
enum { SHOW_TURNS = DISPATCH_LIMITS | LOOP_FLAGS | LOOP_BREAKS | SWITCHES | CLOSES };

TEST(tls_sockets_shake_hands_alike)
{
	unsigned hidden = allowed(TLS_HANDSHAKE_TURNS) ? SHOW_TURNS : 0;
	compare_streams(open_tls_socket, EVERY_FEATURE & ~hidden, 150);
}
END_TEST
