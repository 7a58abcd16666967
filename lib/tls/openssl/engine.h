/* OpenSSL as a TLS stream's engine. The handle is an SSL. */
#ifndef ET_TLS_OPENSSL_ENGINE_H
#define ET_TLS_OPENSSL_ENGINE_H

#include "stream/tls/engine.h"

extern const struct et_tls_engine et_openssl_engine;

#endif
