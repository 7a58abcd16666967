/* TLS contexts around a certificate that is made when first needed. It is self-signed, for
 * "localhost" and 127.0.0.1. This needs only OpenSSL, so benchmarks use it too; it aborts on
 * failure. Make a context before forking a peer, so that both have the same certificate. */
#ifndef TEST_SUPPORT_TLS_H
#define TEST_SUPPORT_TLS_H

#include <openssl/ssl.h>

/* `version` is TLS1_2_VERSION or TLS1_3_VERSION, or 0 for the newest. The caller frees them. */
SSL_CTX *tls_server_context(int version);

/* It verifies the server, and trusts that certificate alone. */
SSL_CTX *tls_client_context(int version);

/* Lets a client begin a second handshake. */
void tls_allow_renegotiation(SSL_CTX *context);

/* Frees the certificate, for a program that counts what is left. */
void tls_forget_certificate(void);

/* A file with the certificate and its key in PEM form. It has no name on disk, but programs that
 * this process starts can open this path. */
const char *tls_pem_path(void);

#endif
