#define OPENSSL_SUPPRESS_DEPRECATED /* Programs still use BIO_set_callback. */
#include "tls/openssl/engine.h"

#include <errno.h>

#include <openssl/err.h>

#include "tls/openssl/bio.h"
#include "tls/openssl/own_io.h"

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
	enum et_tls_result result =
		class == SSL_ERROR_SYSCALL ? ET_TLS_CARRIER_FAILED : ET_TLS_FAILED;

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

/* The calls that may do I/O, in one shape. */
typedef int io_call(SSL *ssl, void *data, size_t *len);

static int
call_handshake(SSL *ssl, void *data, size_t *len)
{
	return SSL_do_handshake(ssl);
}

static int
call_peek(SSL *ssl, void *data, size_t *len)
{
	return SSL_peek(ssl, &(char){ 0 }, 1);
}

static int
call_read(SSL *ssl, void *data, size_t *len)
{
	return SSL_read_ex(ssl, data, *len, len);
}

static int
call_write(SSL *ssl, void *data, size_t *len)
{
	return SSL_write_ex(ssl, data, *len, len);
}

/* Its 0 is no failure: the peer's close_notify is yet to come. */
static int
call_shutdown(SSL *ssl, void *data, size_t *len)
{
	return SSL_shutdown(ssl) < 0 ? -1 : 1;
}

static bool
ignores_cut(void *ssl)
{
	return (SSL_get_options(ssl) & SSL_OP_IGNORE_UNEXPECTED_EOF) != 0;
}

/* A socket is at its end only once a read has found nothing; another BIO may be so sooner. */
static bool
is_cut_plain_to_see(SSL *ssl)
{
	BIO *bio = SSL_get_rbio(ssl);
	return bio != NULL && BIO_method_type(bio) == BIO_TYPE_SOCKET && !ignores_cut(ssl);
}

/* If OpenSSL took a cut for a failure it would refuse to write as well. So it is told to take one
 * for close_notify, and is set right afterwards. */
static enum et_tls_result
read_sparing_writes(struct et_tls_session *session, void *data, size_t *len)
{
	SSL *ssl = session->handle;
	BIO_clear_flags(SSL_get_rbio(ssl), BIO_FLAGS_IN_EOF); /* From an earlier connection. */
	SSL_set_options(ssl, SSL_OP_IGNORE_UNEXPECTED_EOF);
	enum et_tls_result result = judge(session, call_read(prepare(session), data, len));
	SSL_clear_options(ssl, SSL_OP_IGNORE_UNEXPECTED_EOF);
	if (result != ET_TLS_CLOSED || BIO_eof(SSL_get_rbio(ssl)) <= 0)
		return result;
	SSL_set_shutdown(ssl, SSL_get_shutdown(ssl) & ~SSL_RECEIVED_SHUTDOWN);
	return ET_TLS_INPUT_ENDED;
}

static ET_NOINLINE enum et_tls_result
perform_with_own_io(struct et_tls_session *session, io_call *call, void *data, size_t *len)
{
	struct et_own_io io;
	if (!et_own_io_begin(&io, session))
		return explain(session, SSL_ERROR_SYSCALL);
	enum et_tls_result result = call == call_read && is_cut_plain_to_see(session->handle)
	                                    ? read_sparing_writes(session, data, len)
	                                    : judge(session, call(prepare(session), data, len));
	et_own_io_end(&io, session);
	return result;
}

static inline ET_ALWAYS_INLINE enum et_tls_result
perform(struct et_tls_session *session, io_call *call, void *data, size_t *len)
{
	if (et_unlikely(!et_bio_is_installed(session->handle, session->wire)))
		return perform_with_own_io(session, call, data, len);
	return judge(session, call(prepare(session), data, len));
}

static enum et_tls_result
handshake(struct et_tls_session *session)
{
	return perform(session, call_handshake, NULL, NULL);
}

static bool
may_need_resuming(void *ssl)
{
	return SSL_in_init(ssl) || SSL_renegotiate_pending(ssl);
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
	/* Key updates and invitations need no input, and go on after the peer's close_notify. */
	if (SSL_version(ssl) == TLS1_3_VERSION || !is_in_handshake(ssl))
		return handshake(session);
	enum et_tls_result result = perform(session, call_peek, NULL, NULL);
	if (result != ET_TLS_DONE && result != ET_TLS_WANT_READ)
		return result;
	if (!is_in_handshake(ssl))
		return ET_TLS_DONE;
	return result == ET_TLS_DONE ? ET_TLS_DATA_FIRST : result;
}

/* Left to itself, OpenSSL would pass over tickets and key updates for as long as a peer sent them.
 */
static enum et_tls_result
read_record(struct et_tls_session *session, void *data, size_t *len)
{
	enum { MOST_EMPTY_RECORDS = 8 };
	SSL *ssl = session->handle;
	long retries = SSL_get_mode(ssl) & SSL_MODE_AUTO_RETRY;
	SSL_clear_mode(ssl, retries);
	enum et_tls_result result = ET_TLS_WANT_READ;
	for (size_t room = *len, i = 0; i < MOST_EMPTY_RECORDS && result == ET_TLS_WANT_READ; i++) {
		uint64_t before = BIO_number_read(SSL_get_rbio(ssl));
		*len = room;
		result = perform(session, call_read, data, len);
		if (result == ET_TLS_WANT_READ && BIO_number_read(SSL_get_rbio(ssl)) == before)
			break;
	}
	SSL_set_mode(ssl, retries);
	return result;
}

/* With kernel TLS, OpenSSL sends the rest of a record from the address that it was first given. */
static bool
writes_in_place(const struct et_tls_session *session)
{
	return !et_bio_is_installed(session->handle, session->wire) || SSL_is_dtls(session->handle);
}

static enum et_tls_result
write_record(struct et_tls_session *session, const void *data, size_t *len)
{
	return perform(session, call_write, (void *)data, len);
}

static enum et_tls_result
send_close_notify(struct et_tls_session *session, bool was_put_off)
{
	SSL *ssl = session->handle;
	/* A second call would wait for the peer's, and fail on any data before it. */
	if (SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN && !was_put_off && !SSL_want_write(ssl))
		return ET_TLS_DONE;
	return perform(session, call_shutdown, NULL, NULL);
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

/* The stream's caller gets no reasons for these failures, so none is left for its next call. */
static bool
refuse(int err)
{
	ERR_clear_error();
	errno = err;
	return false;
}

static bool
set_fd(void *ssl, evutil_socket_t fd)
{
	return SSL_set_fd(ssl, fd) || refuse(ENOMEM);
}

static bool
has_callback(const BIO *bio)
{
#ifndef OPENSSL_NO_DEPRECATED_3_0
	if (BIO_get_callback(bio) != NULL)
		return true;
#endif
	return BIO_get_callback_ex(bio) != NULL;
}

/* Whether a wire in place of `bio` would change nothing but the number of system calls. */
static bool
is_replaceable(SSL *ssl, BIO *bio)
{
	if (SSL_is_dtls(ssl) || SSL_get_options(ssl) & SSL_OP_ENABLE_KTLS)
		return false;
	return bio == NULL || (BIO_method_type(bio) == BIO_TYPE_SOCKET &&
	                       bio == SSL_get_rbio(ssl) && !has_callback(bio));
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
		return et_bio_install(ssl, wire) || refuse(ENOMEM);
	return bio != NULL || set_fd(ssl, fd);
}

static bool
restart(void *ssl, enum bufferevent_ssl_state role)
{
	if (!SSL_clear(ssl))
		return refuse(SSL_renegotiate_pending(ssl) ? EPROTO : ENOMEM);
	if (role == BUFFEREVENT_SSL_ACCEPTING)
		SSL_set_accept_state(ssl);
	else
		SSL_set_connect_state(ssl);
	return true;
}

/* This fails on TLS 1.3. */
static bool
renegotiate(void *ssl)
{
	return SSL_renegotiate(ssl) || refuse(EPROTO);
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
	.may_need_resuming = may_need_resuming,
	.resume = resume,
	.read = read_record,
	.write = write_record,
	.writes_in_place = writes_in_place,
	.shutdown = send_close_notify,
	.pending = pending,
	.holds_input = holds_input,
	.ignores_cut = ignores_cut,
	.free = free_ssl,
	.carrier_reason = SSL_ERROR_SYSCALL,
	.cut_reasons = { SSL_ERROR_SSL,
	                 ERR_PACK(ERR_LIB_SSL, 0, SSL_R_UNEXPECTED_EOF_WHILE_READING) },
};
