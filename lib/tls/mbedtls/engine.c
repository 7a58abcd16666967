/* mbedTLS has no object for a transport, so nothing says when a context lets go of ours. It only
 * borrows the stream's et_tls_io, and must not do I/O through it once the stream is freed. */
#include "tls/mbedtls/engine.h"

#include <string.h>

#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>

#include "sys/error.h"
#include "tls/mbedtls/bio.h"

struct session {
	struct et_tls_session session;
	bool renegotiation_is_due;
	bool has_sent_close_notify;
};

static struct session *
own_session(struct et_tls_session *session)
{
	return (struct session *)session;
}

static bool
is_dtls(const mbedtls_ssl_context *ssl)
{
	return ssl->conf->transport == MBEDTLS_SSL_TRANSPORT_DATAGRAM;
}

static bool
has_own_io(const struct et_tls_session *session)
{
	return is_dtls(session->handle) && !et_tls_io_is_filter(session->io);
}

/* Results */

static const char *
certificate_fault(const mbedtls_ssl_context *ssl)
{
	uint32_t faults = mbedtls_ssl_get_verify_result(ssl);
	if (faults == UINT32_MAX)
		faults = 0;
	if (faults & MBEDTLS_X509_BADCERT_NOT_TRUSTED)
		return "the issuer is not trusted";
	if (faults & MBEDTLS_X509_BADCERT_CN_MISMATCH)
		return "hostname mismatch";
	if (faults & (MBEDTLS_X509_BADCERT_EXPIRED | MBEDTLS_X509_BADCERT_FUTURE))
		return "the certificate is not valid at this time";
	return "the certificate was refused";
}

static void
save_code(struct et_tls_session *session, int code)
{
	session->error_codes[0] = (unsigned long)code;
	session->error_code_count = 1;
}

static ET_COLD enum et_tls_result
save_error(struct et_tls_session *session, int code)
{
	session->io_error = et_socket_error();
	save_code(session, code);
	if (code == MBEDTLS_ERR_SSL_CONN_EOF)
		return ET_TLS_FATAL_EOF;
	if (code == MBEDTLS_ERR_NET_RECV_FAILED || code == MBEDTLS_ERR_NET_SEND_FAILED)
		return ET_TLS_IO_ERROR;

	const char *text = mbedtls_high_level_strerr(code);
	if (code == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED)
		session->failure = (struct et_tls_failure){ ET_TLS_BAD_CERTIFICATE,
			                                    certificate_fault(session->handle) };
	else
		session->failure = (struct et_tls_failure){ ET_TLS_OTHER_FAILURE,
			                                    text != NULL ? text : "TLS failed" };
	return ET_TLS_PROTOCOL_ERROR;
}

static enum et_tls_result
to_result(struct et_tls_session *session, int returned)
{
	switch (returned) {
	case MBEDTLS_ERR_SSL_WANT_READ:
		return ET_TLS_WANT_READ;
	case MBEDTLS_ERR_SSL_WANT_WRITE:
		return ET_TLS_WANT_WRITE;
	case MBEDTLS_ERR_SSL_WAITING_SERVER_HELLO_RENEGO:
		return ET_TLS_DATA_FIRST;
	case MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY:
		return ET_TLS_CLOSE_NOTIFY;
	default:
		return returned >= 0 ? ET_TLS_DONE : save_error(session, returned);
	}
}

/* The call has stopped only to say so, and is to be made again. */
static bool
is_ticket(int returned)
{
#ifdef MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET
	return returned == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET;
#else
	return false;
#endif
}

static void
set_error_codes(struct et_tls_session *session, enum et_tls_result result)
{
	save_code(session, result == ET_TLS_FATAL_EOF ? MBEDTLS_ERR_SSL_CONN_EOF
	                                              : MBEDTLS_ERR_NET_RECV_FAILED);
}

/* Setting up */

static int
set_fd(void *ssl, evutil_socket_t fd)
{
	et_mbedtls_bio_use_fd(ssl, fd);
	return 0;
}

static int
attach(void *handle, struct et_tls_io *io, evutil_socket_t fd, bool prefer_own_io)
{
	mbedtls_ssl_context *ssl = handle;
	if (ssl->conf == NULL) /* mbedtls_ssl_setup has not been called. */
		return -EINVAL;
	if (is_dtls(ssl) && !et_tls_io_is_filter(io))
		return set_fd(ssl, fd);
	et_tls_io_borrow(io);
	et_mbedtls_bio_use_io(ssl, io);
	return 0;
}

/* The configuration has the role. A reset would lose a session that is set for resuming. */
static int
restart(void *handle, enum bufferevent_ssl_state role)
{
	mbedtls_ssl_context *ssl = handle;
	if (ssl->state == MBEDTLS_SSL_HELLO_REQUEST)
		return 0;
	return mbedtls_ssl_session_reset(ssl) == 0 ? 0 : -ENOMEM;
}

static void
free_context(void *ssl)
{
	bufferevent_mbedtls_dyncontext_free(ssl);
}

/* Handshakes */

static enum et_tls_result
run_handshake(struct et_tls_session *session)
{
	int returned;
	while (is_ticket(returned = mbedtls_ssl_handshake(session->handle)))
		continue;
	return to_result(session, returned);
}

static enum et_tls_result
handshake(struct et_tls_session *session)
{
	own_session(session)->renegotiation_is_due = false;
	own_session(session)->has_sent_close_notify = false;
	return run_handshake(session);
}

static bool
may_be_in_handshake(void *handle)
{
	const mbedtls_ssl_context *ssl = handle;
	return ssl->state != MBEDTLS_SSL_HANDSHAKE_OVER;
}

#ifdef MBEDTLS_SSL_RENEGOTIATION

static int
renegotiate(struct et_tls_session *session)
{
	if (strcmp(mbedtls_ssl_get_version(session->handle), "TLSv1.3") == 0)
		return -EPROTO;
	own_session(session)->renegotiation_is_due = true;
	return 0;
}

#else

static int
renegotiate(struct et_tls_session *session)
{
	return -EPROTO;
}

#endif

static enum et_tls_result
continue_handshake(struct et_tls_session *session)
{
	mbedtls_ssl_context *ssl = session->handle;
	bool is_due = own_session(session)->renegotiation_is_due;
	if (!is_due && !may_be_in_handshake(ssl))
		return ET_TLS_DONE;
	/* The next record would take the place of one that is half read. */
	if (mbedtls_ssl_get_bytes_avail(ssl) > 0)
		return ET_TLS_DATA_FIRST;
	own_session(session)->renegotiation_is_due = false;
#ifdef MBEDTLS_SSL_RENEGOTIATION
	if (!may_be_in_handshake(ssl))
		return to_result(session, mbedtls_ssl_renegotiate(ssl));
#endif
	return run_handshake(session);
}

/* Data */

/* 0 is a record with no data, since the stream hides the end of input from an open connection. */
static enum et_tls_result
read_record(struct et_tls_session *session, void *data, size_t *len)
{
	mbedtls_ssl_context *ssl = session->handle;
	int fetches = 2 * ET_TLS_MAX_EMPTY_RECORDS; /* One for the header, and one for the rest. */
	int returned = MBEDTLS_ERR_SSL_WANT_READ;
	for (int i = 0; i < ET_TLS_MAX_EMPTY_RECORDS && returned == MBEDTLS_ERR_SSL_WANT_READ;
	     i++) {
		if (fetches == 0 && !mbedtls_ssl_check_pending(ssl))
			break;
		returned = et_mbedtls_bio_read_bounded(ssl, data, *len, &fetches);
		if (returned == 0 || is_ticket(returned))
			returned = MBEDTLS_ERR_SSL_WANT_READ;
	}
	if (returned == MBEDTLS_ERR_SSL_WANT_READ && mbedtls_ssl_check_pending(ssl))
		return ET_TLS_CALL_AGAIN;
	if (returned > 0) {
		*len = (size_t)returned;
		session->own_read += has_own_io(session) ? returned : 0;
	}
	return to_result(session, returned);
}

static enum et_tls_result
write_record(struct et_tls_session *session, const void *data, size_t *len)
{
	int returned = mbedtls_ssl_write(session->handle, data, *len);
	if (returned > 0) {
		*len = (size_t)returned;
		session->own_written += has_own_io(session) ? returned : 0;
	}
	return to_result(session, returned);
}

static bool
writes_in_place(const struct et_tls_session *session)
{
	return is_dtls(session->handle);
}

static size_t
pending(void *ssl)
{
	return mbedtls_ssl_get_bytes_avail(ssl);
}

static bool
holds_input(void *ssl)
{
	return mbedtls_ssl_check_pending(ssl);
}

/* Ending */

static enum et_tls_result
send_close_notify(struct et_tls_session *session)
{
	if (own_session(session)->has_sent_close_notify)
		return ET_TLS_DONE;
	enum et_tls_result result = to_result(session, mbedtls_ssl_close_notify(session->handle));
	own_session(session)->has_sent_close_notify = result == ET_TLS_DONE;
	return result;
}

static bool
ignores_eof(void *ssl)
{
	return false;
}

const struct et_tls_engine et_mbedtls_engine = {
	.session_size = sizeof(struct session),
	.attach = attach,
	.set_fd = set_fd,
	.restart = restart,
	.free = free_context,
	.handshake = handshake,
	.renegotiate = renegotiate,
	.may_be_in_handshake = may_be_in_handshake,
	.continue_handshake = continue_handshake,
	.read = read_record,
	.write = write_record,
	.writes_in_place = writes_in_place,
	.pending = pending,
	.holds_input = holds_input,
	.shutdown = send_close_notify,
	.ignores_eof = ignores_eof,
	.set_error_codes = set_error_codes,
};
