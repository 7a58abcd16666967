/* OpenSSL as a TLS stream's engine. The handle is an SSL. */
#ifndef ET_OPENSSL_ENGINE_H
#define ET_OPENSSL_ENGINE_H

#include "stream/tls.h"

extern const struct et_tls_engine et_openssl_engine;

#endif
