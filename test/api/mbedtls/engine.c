#include "engine.h"

#include <mbedtls/net_sockets.h>
#include <mbedtls/version.h>
#include <openssl/rand.h>
#ifdef MBEDTLS_SSL_PROTO_TLS1_3
#include <psa/crypto.h>

const int newest_version = TLS1_3_VERSION;
#else
const int newest_version = TLS1_2_VERSION;
#endif

mbedtls_ssl_context *near;

static mbedtls_x509_crt certificate;
static mbedtls_pk_context key;

static int
random_bytes(void *unused, unsigned char *out, size_t len)
{
	return RAND_bytes(out, (int)len) == 1 ? 0 : -1;
}

static void
load_certificate(void)
{
	static bool is_loaded;
	if (is_loaded)
		return;
	is_loaded = true;
	ck_assert_int_eq(mbedtls_x509_crt_parse_file(&certificate, tls_pem_path()), 0);
#if MBEDTLS_VERSION_MAJOR >= 3
	ck_assert_int_eq(mbedtls_pk_parse_keyfile(&key, tls_pem_path(), NULL, random_bytes, NULL),
	                 0);
#else
	ck_assert_int_eq(mbedtls_pk_parse_keyfile(&key, tls_pem_path(), NULL), 0);
#endif
}

mbedtls_ssl_config *
config_for(int traits)
{
	static mbedtls_ssl_config configs[ALL_KINDS];
	static bool is_made[ALL_KINDS];
	traits &= CLIENT | OLD;
	mbedtls_ssl_config *config = &configs[traits];
	if (is_made[traits])
		return config;
	is_made[traits] = true;
#ifdef MBEDTLS_SSL_PROTO_TLS1_3
	ck_assert_int_eq(psa_crypto_init(), PSA_SUCCESS);
#endif
	load_certificate();
	int endpoint = traits & CLIENT ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER;
	mbedtls_ssl_config_init(config);
	ck_assert_int_eq(mbedtls_ssl_config_defaults(config, endpoint, MBEDTLS_SSL_TRANSPORT_STREAM,
	                                             MBEDTLS_SSL_PRESET_DEFAULT),
	                 0);
	mbedtls_ssl_conf_rng(config, random_bytes, NULL);
	mbedtls_ssl_conf_renegotiation(config, MBEDTLS_SSL_RENEGOTIATION_ENABLED);
	if (traits & CLIENT)
		mbedtls_ssl_conf_ca_chain(config, &certificate, NULL);
	else
		ck_assert_int_eq(mbedtls_ssl_conf_own_cert(config, &certificate, &key), 0);
#ifdef MBEDTLS_SSL_PROTO_TLS1_3
	if (traits & OLD)
		mbedtls_ssl_conf_max_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
	mbedtls_ssl_conf_tls13_enable_signal_new_session_tickets(config, true);
#endif
	return config;
}

struct bufferevent *
new_tls(int fd, struct bufferevent *carrier, int traits, int options)
{
	near = bufferevent_mbedtls_dyncontext_new(config_for(traits));
	if (near != NULL && traits & CLIENT)
		near_expect_name("localhost");
	if (carrier != NULL)
		return bufferevent_mbedtls_filter_new(base, carrier, near, role_of(traits),
		                                      options);
	return bufferevent_mbedtls_socket_new(base, fd, near, role_of(traits), options);
}

void
free_near(void)
{
	bufferevent_mbedtls_dyncontext_free(near);
}

void
near_expect_name(const char *name)
{
	ck_assert_int_eq(mbedtls_ssl_set_hostname(near, name), 0);
}

void
near_send_close_notify(void)
{
	ck_assert_int_eq(mbedtls_ssl_close_notify(near), 0);
}

static void (*while_verifying)(void);

static int
on_verify(void *unused, mbedtls_x509_crt *chain, int depth, uint32_t *faults)
{
	while_verifying();
	return 0;
}

void
near_call_while_verifying(void (*callback)(void))
{
	while_verifying = callback;
	mbedtls_ssl_set_verify(near, on_verify, NULL);
}

void
allow_dirty_shutdown(struct bufferevent *stream, bool allow)
{
	bufferevent_mbedtls_set_allow_dirty_shutdown(stream, allow);
}

int
renegotiate(struct bufferevent *stream)
{
	return bufferevent_mbedtls_renegotiate(stream);
}

unsigned long
take_error(struct bufferevent *stream)
{
	return bufferevent_get_mbedtls_error(stream);
}

void
assert_error_codes(enum cause cause)
{
	static const int codes[] = {
		[CUT] = MBEDTLS_ERR_SSL_CONN_EOF,
		[RESET] = MBEDTLS_ERR_NET_RECV_FAILED,
		[DAMAGED_RECORD] = MBEDTLS_ERR_SSL_INVALID_MAC,
		[WRONG_NAME] = MBEDTLS_ERR_X509_CERT_VERIFY_FAILED,
	};
	int code = (int)take_error(bev);
	if (cause == NOT_TLS) /* Each version has another. */
		ck_assert_int_lt(code, 0);
	else
		ck_assert_int_eq(code, codes[cause]);
	ck_assert_uint_eq(take_error(bev), 0);
}
