#include "tls.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

static EVP_PKEY *key;
static X509 *certificate;

static void
require(int success)
{
	if (success)
		return;
	fputs("TLS set-up failed\n", stderr);
	ERR_print_errors_fp(stderr);
	abort();
}

static EVP_PKEY *
new_key(void)
{
	EVP_PKEY *made = NULL;
	EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
	require(maker != NULL && EVP_PKEY_keygen_init(maker) > 0 &&
	        EVP_PKEY_CTX_set_ec_paramgen_curve_nid(maker, NID_X9_62_prime256v1) > 0 &&
	        EVP_PKEY_keygen(maker, &made) > 0);
	EVP_PKEY_CTX_free(maker);
	return made;
}

static void
need_certificate(void)
{
	if (certificate != NULL)
		return;
	key = new_key();
	certificate = X509_new();
	require(key != NULL && certificate != NULL);

	X509_NAME *name = X509_get_subject_name(certificate);
	X509_EXTENSION *names =
		X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1");
	require(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
	                                   (const unsigned char *)"localhost", -1, -1, 0) &&
	        X509_set_issuer_name(certificate, name) &&
	        X509_set_version(certificate, 2 /* X.509 v3 */) &&
	        ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
	        X509_gmtime_adj(X509_getm_notBefore(certificate), -3600) != NULL &&
	        X509_gmtime_adj(X509_getm_notAfter(certificate), 24L * 3600) != NULL &&
	        names != NULL && X509_add_ext(certificate, names, -1) &&
	        X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256()));
	X509_EXTENSION_free(names);
}

void
tls_forget_certificate(void)
{
	X509_free(certificate);
	EVP_PKEY_free(key);
	certificate = NULL;
	key = NULL;
}

static SSL_CTX *
new_context(const SSL_METHOD *method, int version)
{
	need_certificate();
	SSL_CTX *context = SSL_CTX_new(method);
	require(context != NULL && SSL_CTX_set_min_proto_version(context, version) &&
	        SSL_CTX_set_max_proto_version(context, version));
	return context;
}

SSL_CTX *
tls_server_context(int version)
{
	SSL_CTX *context = new_context(TLS_server_method(), version);
	require(SSL_CTX_use_certificate(context, certificate) &&
	        SSL_CTX_use_PrivateKey(context, key));
	return context;
}

SSL_CTX *
tls_client_context(int version)
{
	SSL_CTX *context = new_context(TLS_client_method(), version);
	require(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate));
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	return context;
}

void
tls_allow_renegotiation(SSL_CTX *context)
{
#ifdef SSL_OP_ALLOW_CLIENT_RENEGOTIATION /* Before OpenSSL 3 it always could. */
	SSL_CTX_set_options(context, SSL_OP_ALLOW_CLIENT_RENEGOTIATION);
#endif
}

static void
talk_in_memory(int version)
{
	SSL_CTX *contexts[] = { tls_client_context(version), tls_server_context(version) };
	SSL *ends[] = { SSL_new(contexts[0]), SSL_new(contexts[1]) };
	BIO *wires[2];
	require(ends[0] != NULL && ends[1] != NULL && BIO_new_bio_pair(&wires[0], 0, &wires[1], 0));
	SSL_set_connect_state(ends[0]);
	SSL_set_accept_state(ends[1]);
	for (int i = 0; i < 2; i++)
		SSL_set_bio(ends[i], wires[i], wires[i]);
	char bytes[1000] = "";
	for (int turn = 0; turn < 8; turn++) {
		SSL_write(ends[turn % 2], bytes, sizeof bytes);
		SSL_read(ends[turn % 2], bytes, sizeof bytes);
	}
	require(SSL_is_init_finished(ends[0]));
	for (int i = 0; i < 2; i++) {
		SSL_free(ends[i]);
		SSL_CTX_free(contexts[i]);
	}
}

/* Valgrind takes seconds to translate OpenSSL's code. Done here, each test's process inherits it.
 */
__attribute__((constructor)) static void
warm_up_valgrind(void)
{
	if (getenv("TEST_VALGRIND") == NULL)
		return;
	talk_in_memory(TLS1_2_VERSION);
	talk_in_memory(TLS1_3_VERSION);
}

static char pem_path[64];
static FILE *pem_file;

#ifdef __linux__
/* It has no name, so that none is left if the test fails. */
static FILE *
open_pem_file(void)
{
	FILE *file = tmpfile();
	require(file != NULL);
	snprintf(pem_path, sizeof pem_path, "/proc/%d/fd/%d", (int)getpid(), fileno(file));
	return file;
}
#else
static void
remove_pem_file(void)
{
	if (pem_file != NULL)
		fclose(pem_file); /* Windows removes no open file. */
	remove(pem_path);
}

static FILE *
open_pem_file(void)
{
	strcpy(pem_path, "/tmp/eventail-tls-XXXXXX");
	require(close(mkstemp(pem_path)) == 0);
	atexit(remove_pem_file);
	return fopen(pem_path, "wb");
}
#endif

const char *
tls_pem_path(void)
{
	if (pem_file != NULL)
		return pem_path;
	need_certificate();
	pem_file = open_pem_file();
	/* On Windows, OpenSSL may have another C runtime, and cannot take our FILE. */
	BIO *out = BIO_new_file(pem_path, "wb");
	require(pem_file != NULL && out != NULL && PEM_write_bio_X509(out, certificate) &&
	        PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL) && BIO_free(out));
	return pem_path;
}
