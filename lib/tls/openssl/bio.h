/* The BIO through which OpenSSL reads and writes an et_tls_io. */
#ifndef ET_TLS_OPENSSL_BIO_H
#define ET_TLS_OPENSSL_BIO_H

#include <openssl/ssl.h>

#include "stream/tls/engine.h"

bool et_bio_is_ours(const BIO *bio);

/* Whether `io` is at the end of a chain. */
bool et_bio_leads_to(BIO *chain, const struct et_tls_io *io);

/* Whether `io` is both ends of `ssl`, with nothing in between. */
static inline bool
et_bio_is_installed(const SSL *ssl, const struct et_tls_io *io)
{
	BIO *bio = SSL_get_rbio(ssl);
	return bio != NULL && BIO_get_data(bio) == io && bio == SSL_get_wbio(ssl);
}

/* NULL if memory ran out. */
BIO *et_bio_new(struct et_tls_io *io);

/* Makes `io` both ends of `ssl`. False if memory ran out. */
bool et_bio_install(SSL *ssl, struct et_tls_io *io);

#endif
