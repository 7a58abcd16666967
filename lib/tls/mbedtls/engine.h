/* mbedTLS 2.28 or 3 as a TLS stream's engine. The handle is an mbedtls_ssl_context. */
#ifndef ET_TLS_MBEDTLS_ENGINE_H
#define ET_TLS_MBEDTLS_ENGINE_H

/* No call gives a context's I/O callbacks or its transport, nor in 2.28 its state. */
#define MBEDTLS_ALLOW_PRIVATE_ACCESS
#include <mbedtls/ssl.h>

#include "stream/tls/engine.h"

extern const struct et_tls_engine et_mbedtls_engine;

#endif
