/* The scene's server and client over TLS. */
#ifndef TEST_API_HTTP_SECURE_H
#define TEST_API_HTTP_SECURE_H

#include <event2/event-config.h>

enum transport { PLAIN, TLS_SOCKET, TLS_FILTER };

#ifdef EVENT__HAVE_OPENSSL
#include "support/tls.h"

enum { TRANSPORTS = 3 };
#else
enum { TRANSPORTS = 1 };
#endif

/* The server's later connections go through this. */
void serve_over(enum transport transport);

/* Replaces the client with one that goes through this. */
void connect_over(enum transport transport);

/* The file with the server's certificate and key; without TLS, "". */
const char *certificate_path(void);

#endif
