/* The BIO through which OpenSSL reads and writes a wire. */
#ifndef ET_OPENSSL_BIO_H
#define ET_OPENSSL_BIO_H

#include <openssl/ssl.h>

#include "stream/tls.h"

bool et_bio_is_ours(const BIO *bio);

/* Makes `wire` both ends of `ssl`. False if memory ran out. */
bool et_bio_install(SSL *ssl, struct et_tls_wire *wire);

#endif
