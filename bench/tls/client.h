/* TLS for the harness's client, on OpenSSL alone. Link client.c and test/support/tls.c. */
#ifndef BENCH_TLS_CLIENT_H
#define BENCH_TLS_CLIENT_H

#include "harness/client.h"
#include "support/tls.h"

/* It speaks `version` (0 for the newest) to a server made from tls_server_context. */
struct bench_transport bench_tls_transport(int version);

/* The same, but each connection resumes the session of the last that closed. */
struct bench_transport bench_resuming_tls_transport(int version);

#endif
