#include "openssl_engine.h"

const int newest_version = TLS1_3_VERSION;
SSL *near;

struct bufferevent *
new_tls(int fd, struct bufferevent *carrier, int traits, int options)
{
	near = new_ssl(traits);
	if (carrier != NULL)
		return bufferevent_openssl_filter_new(base, carrier, near, role_of(traits),
		                                      options);
	return bufferevent_openssl_socket_new(base, fd, near, role_of(traits), options);
}

void
free_near(void)
{
	SSL_free(near);
}

void
near_expect_name(const char *name)
{
	ck_assert(SSL_set1_host(near, name));
}

void
near_send_close_notify(void)
{
	SSL_shutdown(near);
}

static void (*while_verifying)(void);

static int
on_verify(int ok, X509_STORE_CTX *store)
{
	while_verifying();
	return ok;
}

void
near_call_while_verifying(void (*callback)(void))
{
	while_verifying = callback;
	SSL_set_verify(near, SSL_VERIFY_PEER, on_verify);
}

void
allow_dirty_shutdown(struct bufferevent *stream, bool allow)
{
	bufferevent_openssl_set_allow_dirty_shutdown(stream, allow);
}

int
renegotiate(struct bufferevent *stream)
{
	return bufferevent_ssl_renegotiate(stream);
}

unsigned long
take_error(struct bufferevent *stream)
{
	return bufferevent_get_openssl_error(stream);
}

int
next_reason(void)
{
	return ERR_GET_REASON(take_error(bev));
}

static void
assert_reason(int expected)
{
	int reason = next_reason();
	if (expected == SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC && reason != expected)
		reason = next_reason(); /* OpenSSL 3.5 puts a general one on top. */
	ck_assert_int_eq(reason, expected);
	unsigned long code = take_error(bev);
	if (ERR_GET_LIB(code) != 0) /* A cipher may have given one of its own. */
		code = take_error(bev);
	ck_assert_uint_eq(code, SSL_ERROR_SSL);
}

void
assert_error_codes(enum cause cause)
{
	if (cause == DAMAGED_RECORD)
		assert_reason(SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC);
	else if (cause == WRONG_NAME)
		assert_reason(SSL_R_CERTIFICATE_VERIFY_FAILED);
	else if (cause == NOT_TLS)
		assert_reason(SSL_R_HTTP_REQUEST);
#ifdef SSL_R_UNEXPECTED_EOF_WHILE_READING
	else if (cause == CUT && OPENSSL_VERSION_NUMBER >= 0x30000000)
		assert_reason(SSL_R_UNEXPECTED_EOF_WHILE_READING);
#endif
	else
		ck_assert_uint_eq(take_error(bev), SSL_ERROR_SYSCALL);
	ck_assert_uint_eq(take_error(bev), 0);
}
