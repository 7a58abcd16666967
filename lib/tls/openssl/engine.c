/* Each call that may do I/O goes through `perform`, which clears the thread's error queue, makes
 * the call, and turns SSL_get_error's answer into a result. */
#define OPENSSL_SUPPRESS_DEPRECATED /* Programs still use BIO_set_callback. */
#include "tls/openssl/engine.h"

#include "sys/error.h"
#include "tls/openssl/bio.h"
#include "tls/openssl/own_io.h"
#include "tls/openssl/versions.h"

/* SSL_get_error needs an empty queue, and looking costs far less than clearing. */
static SSL *
prepare(const struct et_tls_session *session)
{
	if (ERR_peek_error() != 0)
		ERR_clear_error();
	et_set_socket_error(0);
	return session->handle;
}

static struct et_tls_failure
describe(const SSL *ssl, unsigned long code)
{
	long verdict = SSL_get_verify_result(ssl);
	if (verdict != X509_V_OK && ERR_GET_LIB(code) == ERR_LIB_SSL &&
	    ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
		return (struct et_tls_failure){ ET_TLS_BAD_CERTIFICATE,
			                        X509_verify_cert_error_string(verdict) };
	const char *text = ERR_reason_error_string(code);
	return (struct et_tls_failure){ ET_TLS_OTHER_FAILURE, text != NULL ? text : "TLS failed" };
}

/* libevent gives the class of the error as the oldest code. */
static ET_COLD enum et_tls_result
save_errors(struct et_tls_session *session, int class)
{
	session->io_error = et_socket_error();
	enum et_tls_result result =
		class == SSL_ERROR_SYSCALL ? ET_TLS_IO_ERROR : ET_TLS_PROTOCOL_ERROR;

	unsigned long newest = ERR_peek_last_error();
	session->error_codes[0] = class;
	session->error_code_count = 1;
	for (unsigned long code; (code = ERR_get_error()) != 0;) {
		if (ERR_GET_LIB(code) == ERR_LIB_SSL &&
		    ERR_GET_REASON(code) == ET_OPENSSL_EOF_REASON)
			result = ET_TLS_FATAL_EOF;
		if (session->error_code_count < ET_TLS_MAX_ERROR_CODES)
			session->error_codes[session->error_code_count++] = (uint32_t)code;
	}
	if (!ET_OPENSSL_EOF_IS_FATAL && result == ET_TLS_IO_ERROR && session->io_error == 0)
		result = ET_TLS_EOF;
	if (result == ET_TLS_PROTOCOL_ERROR)
		session->failure = describe(session->handle, newest);
	return result;
}

static enum et_tls_result
to_result(struct et_tls_session *session, int returned)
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
		return ET_TLS_CLOSE_NOTIFY;
	default:
		return save_errors(session, class);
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
ignores_eof(void *ssl)
{
	return (SSL_get_options(ssl) & ET_OPENSSL_IGNORE_EOF) != 0;
}

/* A socket is at its end only once a read has found nothing; another BIO may be so sooner. */
static bool
can_detect_eof(SSL *ssl)
{
	BIO *bio = SSL_get_rbio(ssl);
	return ET_OPENSSL_EOF_IS_FATAL && bio != NULL && BIO_method_type(bio) == BIO_TYPE_SOCKET &&
	       !ignores_eof(ssl);
}

/* An EOF with no close_notify would make OpenSSL refuse to write as well. So it is told to take
 * the EOF for close_notify, and its state is corrected afterwards. */
static enum et_tls_result
read_without_fatal_eof(struct et_tls_session *session, void *data, size_t *len)
{
	SSL *ssl = session->handle;
	BIO_clear_flags(SSL_get_rbio(ssl), BIO_FLAGS_IN_EOF); /* From an earlier connection. */
	SSL_set_options(ssl, ET_OPENSSL_IGNORE_EOF);
	enum et_tls_result result = to_result(session, call_read(prepare(session), data, len));
	SSL_clear_options(ssl, ET_OPENSSL_IGNORE_EOF);
	if (result != ET_TLS_CLOSE_NOTIFY || BIO_eof(SSL_get_rbio(ssl)) <= 0)
		return result;
	SSL_set_shutdown(ssl, SSL_get_shutdown(ssl) & ~SSL_RECEIVED_SHUTDOWN);
	return ET_TLS_EOF;
}

static ET_NOINLINE enum et_tls_result
perform_with_own_io(struct et_tls_session *session, io_call *call, void *data, size_t *len)
{
	struct et_own_io own;
	if (!et_own_io_begin(&own, session)) {
		et_set_socket_error(ENOMEM);
		return save_errors(session, SSL_ERROR_SYSCALL);
	}
	enum et_tls_result result = call == call_read && can_detect_eof(session->handle)
	                                    ? read_without_fatal_eof(session, data, len)
	                                    : to_result(session, call(prepare(session), data, len));
	et_own_io_end(&own, session);
	return result;
}

static inline ET_ALWAYS_INLINE enum et_tls_result
perform(struct et_tls_session *session, io_call *call, void *data, size_t *len)
{
	if (et_unlikely(!et_bio_is_installed(session->handle, session->io)))
		return perform_with_own_io(session, call, data, len);
	return to_result(session, call(prepare(session), data, len));
}

static enum et_tls_result
handshake(struct et_tls_session *session)
{
	et_openssl_session_of(session)->owes_close_notify = false; /* From an earlier connection. */
	return perform(session, call_handshake, NULL, NULL);
}

static bool
may_be_in_handshake(void *ssl)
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
continue_handshake(struct et_tls_session *session)
{
	SSL *ssl = session->handle;
	/* Key updates and invitations need no input, and go on after the peer's close_notify. */
	if (SSL_version(ssl) == TLS1_3_VERSION || !is_in_handshake(ssl))
		return perform(session, call_handshake, NULL, NULL);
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
	SSL *ssl = session->handle;
	long retries = SSL_get_mode(ssl) & SSL_MODE_AUTO_RETRY;
	SSL_clear_mode(ssl, retries);
	enum et_tls_result result = ET_TLS_WANT_READ;
	for (size_t room = *len, i = 0; i < ET_TLS_MAX_EMPTY_RECORDS && result == ET_TLS_WANT_READ;
	     i++) {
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
	return !et_bio_is_installed(session->handle, session->io) || SSL_is_dtls(session->handle);
}

static enum et_tls_result
write_record(struct et_tls_session *session, const void *data, size_t *len)
{
	return perform(session, call_write, (void *)data, len);
}

static enum et_tls_result
send_close_notify(struct et_tls_session *session)
{
	SSL *ssl = session->handle;
	bool *is_owed = &et_openssl_session_of(session)->owes_close_notify;
	/* A second call would wait for the peer's, and fail on any data before it. */
	if (SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN && !*is_owed && !SSL_want_write(ssl))
		return ET_TLS_DONE;
	enum et_tls_result result = perform(session, call_shutdown, NULL, NULL);
	*is_owed = result == ET_TLS_WANT_WRITE;
	return result;
}

static void
set_error_codes(struct et_tls_session *session, enum et_tls_result result)
{
	bool is_eof = ET_OPENSSL_EOF_IS_FATAL && result == ET_TLS_FATAL_EOF;
	session->error_codes[0] = is_eof ? SSL_ERROR_SSL : SSL_ERROR_SYSCALL;
	session->error_codes[1] = ERR_PACK(ERR_LIB_SSL, 0, ET_OPENSSL_EOF_REASON);
	session->error_code_count = is_eof ? 2 : 1;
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

/* The program gets no codes for these failures, so none is left for its next call. */
static int
refuse(int err)
{
	ERR_clear_error();
	return -err;
}

static int
set_fd(void *ssl, evutil_socket_t fd)
{
	return SSL_set_fd(ssl, fd) ? 0 : refuse(ENOMEM);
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

/* Whether the stream's BIO in place of `bio` would change nothing but the number of system calls.
 */
static bool
is_replaceable(SSL *ssl, BIO *bio)
{
	if (SSL_is_dtls(ssl) || SSL_get_options(ssl) & ET_OPENSSL_KTLS)
		return false;
	return bio == NULL || (BIO_method_type(bio) == BIO_TYPE_SOCKET &&
	                       bio == SSL_get_rbio(ssl) && !has_callback(bio));
}

static int
attach(void *ssl, struct et_tls_io *io, evutil_socket_t fd, bool prefer_own_io)
{
	/* Otherwise each idle connection would keep 33 KiB for records. */
	SSL_set_mode(ssl, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
	BIO *bio = SSL_get_wfd(ssl) >= 0 ? SSL_get_wbio(ssl) : NULL;
	if (bio != NULL)
		(void)BIO_set_close(bio, BIO_NOCLOSE); /* BEV_OPT_CLOSE_ON_FREE decides that. */
	if (!prefer_own_io &&
	    (et_tls_io_is_filter(io) || et_bio_is_ours(bio) || is_replaceable(ssl, bio)))
		return et_bio_install(ssl, io) ? 0 : refuse(ENOMEM);
	return bio != NULL ? 0 : set_fd(ssl, fd);
}

static int
restart(void *ssl, enum bufferevent_ssl_state role)
{
	if (!SSL_clear(ssl))
		return refuse(SSL_renegotiate_pending(ssl) ? EPROTO : ENOMEM);
	if (role == BUFFEREVENT_SSL_ACCEPTING)
		SSL_set_accept_state(ssl);
	else
		SSL_set_connect_state(ssl);
	return 0;
}

/* This fails on TLS 1.3. */
static int
renegotiate(struct et_tls_session *session)
{
	return SSL_renegotiate(session->handle) ? 0 : refuse(EPROTO);
}

static void
free_ssl(void *ssl)
{
	SSL_free(ssl);
}

const struct et_tls_engine et_openssl_engine = {
	.session_size = sizeof(struct et_openssl_session),
	.attach = attach,
	.set_fd = set_fd,
	.restart = restart,
	.renegotiate = renegotiate,
	.handshake = handshake,
	.may_be_in_handshake = may_be_in_handshake,
	.continue_handshake = continue_handshake,
	.read = read_record,
	.write = write_record,
	.writes_in_place = writes_in_place,
	.shutdown = send_close_notify,
	.pending = pending,
	.holds_input = holds_input,
	.ignores_eof = ignores_eof,
	.free = free_ssl,
	.set_error_codes = set_error_codes,
};
