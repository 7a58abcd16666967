/* A client that verifies its server, which OpenSSL does not do unless it is told to. */
#include <stdatomic.h>
#include <string.h>

#include <eventail.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "sys/address.h"
#include "sys/error.h"
#include "tls/openssl/engine.h"

enum { MAX_NAME = 253 };

/* Loading the trust store takes tens of milliseconds, so the context is kept. NULL on failure. */
static SSL_CTX *
default_context(void)
{
	static _Atomic(SSL_CTX *) shared;
	SSL_CTX *known = shared;
	if (known != NULL)
		return known;
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	if (context != NULL && SSL_CTX_set_default_verify_paths(context) &&
	    (SSL_CTX_get_min_proto_version(context) >= TLS1_2_VERSION ||
	     SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION)) &&
	    atomic_compare_exchange_strong(&shared, &known, context))
		return context;
	SSL_CTX_free(context);
	return known;
}

/* The host as a certificate would have it: with no brackets, zone or final dot. False if it is
 * unfit. OpenSSL takes an empty name for any name, and a leading dot for any subdomain. */
static bool
to_certificate_name(const char *host, char name[static MAX_NAME + 1])
{
	size_t len = strlen(host);
	if (len >= 2 && host[0] == '[' && host[len - 1] == ']') {
		host++;
		len -= 2;
	}
	if (memchr(host, ':', len) != NULL)
		len = ET_MIN(len, strcspn(host, "%"));
	else if (len > 0 && host[len - 1] == '.')
		len--;
	if (len == 0 || len > MAX_NAME || host[0] == '.')
		return false;
	memcpy(name, host, len);
	name[len] = '\0';
	return true;
}

static bool
expect_server(SSL *ssl, const char *name)
{
	X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);
	SSL_set_verify(ssl, SSL_get_verify_mode(ssl) | SSL_VERIFY_PEER,
	               SSL_get_verify_callback(ssl));

	unsigned char address[16];
	int address_len = evutil_inet_pton(AF_INET, name, address) == 1    ? 4
	                  : evutil_inet_pton(AF_INET6, name, address) == 1 ? 16
	                                                                   : 0;
	if (address_len > 0) /* SNI is only for names. */
		return X509_VERIFY_PARAM_set1_ip(checks, address, address_len);
	X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return X509_VERIFY_PARAM_set1_host(checks, name, strlen(name)) &&
	       SSL_set_tlsext_host_name(ssl, name);
}

struct bufferevent *
eventail_openssl_client_new(struct event_base *base, const char *host, SSL_CTX *context,
                            int options)
{
	char name[MAX_NAME + 1];
	if (host == NULL || !to_certificate_name(host, name)) {
		et_set_socket_error(EINVAL);
		return NULL;
	}
	if (context == NULL)
		context = default_context();
	SSL *ssl = context != NULL ? SSL_new(context) : NULL;
	if (ssl == NULL || !expect_server(ssl, name)) {
		SSL_free(ssl);
		ERR_clear_error();
		et_set_socket_error(ENOMEM);
		return NULL;
	}
	return bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_CONNECTING,
	                                      options | BEV_OPT_CLOSE_ON_FREE);
}
