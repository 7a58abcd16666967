/* For the tests that only OpenSSL can run. */
#ifndef TEST_API_TLS_OPENSSL_ENGINE_H
#define TEST_API_TLS_OPENSSL_ENGINE_H

#include "link.h"

/* The SSL of `bev`. */
extern SSL *near;

/* ERR_GET_REASON of the next code that `bev` has kept. */
int next_reason(void);

#endif
