/* The callbacks through which mbedTLS moves ciphertext. */
#ifndef ET_TLS_MBEDTLS_BIO_H
#define ET_TLS_MBEDTLS_BIO_H

#include "tls/mbedtls/engine.h"

/* The descriptor of the context's mbedtls_net_context, or -1. */
evutil_socket_t et_mbedtls_bio_fd(const mbedtls_ssl_context *ssl);

void et_mbedtls_bio_use_io(mbedtls_ssl_context *ssl, struct et_tls_io *io);

/* Own I/O, which keeps each datagram apart. */
void et_mbedtls_bio_use_fd(mbedtls_ssl_context *ssl, evutil_socket_t fd);

/* mbedtls_ssl_read, which finds its input dry once it has asked for some *fetches times. That
 * count goes down. Left to itself, it would pass over warnings for as long as a peer sent them. */
int et_mbedtls_bio_read_bounded(mbedtls_ssl_context *ssl, void *data, size_t len, int *fetches);

#endif
