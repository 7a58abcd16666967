/* For the tests that only mbedTLS can run. */
#ifndef TEST_API_MBEDTLS_ENGINE_H
#define TEST_API_MBEDTLS_ENGINE_H

#include <mbedtls/ssl.h>

#include "api/tls/link.h"

/* The context of `bev`. */
extern mbedtls_ssl_context *near;

/* One for each role and version, which lasts until the process ends. */
mbedtls_ssl_config *config_for(int traits);

#endif
