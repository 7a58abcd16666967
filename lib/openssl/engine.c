#include "openssl/engine.h"

#include <errno.h>

#include <openssl/err.h>

#include "openssl/bio.h"

/* SSL_get_error needs an empty queue, and looking costs far less than clearing. */
static SSL *
prepare(const struct et_tls_session *session)
{
	if (ERR_peek_error() != 0)
		ERR_clear_error();
	errno = 0;
	return session->handle;
}

static ET_COLD enum et_tls_result
explain(struct et_tls_session *session, int class)
{
	int err = errno;
	enum et_tls_result result = ET_TLS_FAILED;
	if (class == SSL_ERROR_SYSCALL)
		result = err != 0 ? ET_TLS_CARRIER_FAILED : ET_TLS_CUT;

	session->reasons[0] = class;
	session->reason_count = 1;
	for (unsigned long code; (code = ERR_get_error()) != 0;) {
		if (ERR_GET_LIB(code) == ERR_LIB_SSL &&
		    ERR_GET_REASON(code) == SSL_R_UNEXPECTED_EOF_WHILE_READING)
			result = ET_TLS_CUT;
		if (session->reason_count < ET_TLS_MOST_REASONS)
			session->reasons[session->reason_count++] = (uint32_t)code;
	}
	errno = err;
	return result;
}

static enum et_tls_result
judge(struct et_tls_session *session, int returned)
{
	if (returned > 0)
		return ET_TLS_DONE;
	int class = SSL_get_error(session->handle, returned);
	switch (class) {
	case SSL_ERROR_WANT_READ:
		return ET_TLS_WANT_READ;
	case SSL_ERROR_WANT_WRITE:
		return ET_TLS_WANT_WRITE;
	case SSL_ERROR_ZERO_RETURN:
		return ET_TLS_CLOSED;
	default:
		return explain(session, class);
	}
}

static enum et_tls_result
handshake(struct et_tls_session *session)
{
	return judge(session, SSL_do_handshake(prepare(session)));
}

/* A server only invites a handshake, and the client is free to ignore that. */
static bool
is_in_handshake(const SSL *ssl)
{
	return SSL_in_init(ssl) || (SSL_renegotiate_pending(ssl) && !SSL_is_server(ssl));
}

/* Data that the peer sent before it saw our hello is fatal to any call but a read or a peek. */
static enum et_tls_result
resume(struct et_tls_session *session)
{
	SSL *ssl = session->handle;
	if (!SSL_in_init(ssl) && !SSL_renegotiate_pending(ssl))
		return ET_TLS_DONE;
	/* Key updates and the like need no input, and go on after the peer's close_notify. */
	if (SSL_version(ssl) == TLS1_3_VERSION)
		return handshake(session);
	char byte;
	enum et_tls_result result = judge(session, SSL_peek(prepare(session), &byte, 1));
	if (result != ET_TLS_DONE && result != ET_TLS_WANT_READ)
		return result;
	if (!is_in_handshake(ssl))
		return ET_TLS_DONE;
	return result == ET_TLS_DONE ? ET_TLS_DATA_FIRST : result;
}

static enum et_tls_result
read_record(struct et_tls_session *session, void *data, size_t *len)
{
	return judge(session, SSL_read_ex(prepare(session), data, *len, len));
}

static enum et_tls_result
write_record(struct et_tls_session *session, const void *data, size_t *len)
{
	return judge(session, SSL_write_ex(prepare(session), data, *len, len));
}

static enum et_tls_result
send_close_notify(struct et_tls_session *session)
{
	SSL *ssl = prepare(session);
	/* A second call would wait for the peer's, and fail on any data before it. */
	if (SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN && !SSL_want_write(ssl))
		return ET_TLS_DONE;
	int returned = SSL_shutdown(ssl);
	return returned == 0 ? ET_TLS_DONE : judge(session, returned);
}

static size_t
pending(void *ssl)
{
	return (size_t)SSL_pending(ssl);
}

static bool
holds_input(void *ssl)
{
	return SSL_has_pending(ssl);
}

static bool
set_fd(void *ssl, evutil_socket_t fd)
{
	return SSL_set_fd(ssl, fd);
}

/* Whether a wire in place of `bio` would change nothing but the number of system calls. */
static bool
is_replaceable(SSL *ssl, BIO *bio)
{
	if (SSL_is_dtls(ssl) || SSL_get_options(ssl) & SSL_OP_ENABLE_KTLS)
		return false;
	return bio == NULL || (BIO_method_type(bio) == BIO_TYPE_SOCKET &&
	                       bio == SSL_get_rbio(ssl) && BIO_get_callback_ex(bio) == NULL);
}

static bool
attach(void *ssl, struct et_tls_wire *wire, evutil_socket_t fd)
{
	/* Otherwise each idle connection would keep 33 KiB for records. */
	SSL_set_mode(ssl, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
	BIO *bio = SSL_get_wfd(ssl) >= 0 ? SSL_get_wbio(ssl) : NULL;
	if (bio != NULL)
		(void)BIO_set_close(bio, BIO_NOCLOSE); /* BEV_OPT_CLOSE_ON_FREE decides that. */
	if (wire != NULL &&
	    (et_tls_wire_is_filter(wire) || et_bio_is_ours(bio) || is_replaceable(ssl, bio)))
		return et_bio_install(ssl, wire);
	return bio != NULL || set_fd(ssl, fd);
}

static bool
restart(void *ssl, enum bufferevent_ssl_state role)
{
	if (!SSL_clear(ssl))
		return false;
	if (role == BUFFEREVENT_SSL_ACCEPTING)
		SSL_set_accept_state(ssl);
	else
		SSL_set_connect_state(ssl);
	return true;
}

/* This fails on TLS 1.3. The stream's caller gets no reason, so none is left for its next call. */
static bool
renegotiate(void *ssl)
{
	bool asked = SSL_renegotiate(ssl);
	ERR_clear_error();
	return asked;
}

static void
free_ssl(void *ssl)
{
	SSL_free(ssl);
}

const struct et_tls_engine et_openssl_engine = {
	.attach = attach,
	.set_fd = set_fd,
	.restart = restart,
	.renegotiate = renegotiate,
	.handshake = handshake,
	.resume = resume,
	.read = read_record,
	.write = write_record,
	.shutdown = send_close_notify,
	.pending = pending,
	.holds_input = holds_input,
	.free = free_ssl,
	.carrier_reason = SSL_ERROR_SYSCALL,
};
