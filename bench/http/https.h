/* TLS for an evhttp server. */
#ifndef BENCH_HTTP_HTTPS_H
#define BENCH_HTTP_HTTPS_H

#include <event2/bufferevent_ssl.h>

#include "tls/client.h"

/* For evhttp_set_bevcb, with an SSL_CTX. */
static inline struct bufferevent *
accept_tls(struct event_base *base, void *context)
{
	SSL *ssl = SSL_new(context);
	bench_check(ssl != NULL);
	return bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
	                                      BEV_OPT_CLOSE_ON_FREE);
}

#endif
