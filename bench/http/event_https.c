/* The server's cost per request over TLS. */
#include "browser.h"

#include <event2/bufferevent_ssl.h>

#include "tls/client.h"

static struct bufferevent *
accept_tls(struct event_base *base, void *context)
{
	SSL *ssl = SSL_new(context);
	bench_check(ssl != NULL);
	return bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
	                                      BEV_OPT_CLOSE_ON_FREE);
}

static void
get(const struct bench_workload *workload)
{
	SSL_CTX *context = tls_server_context(0);
	struct bench_client client = browser(workload->variant, workload->size);
	client.transport = bench_tls_transport(0);
	struct event_base *base = bench_new_base(NULL);
	evhttp_set_bevcb(start_server(base, &client), accept_tls, context);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "http/https-1", get, SMALL_PAGE, 1 }, { "http/https-50", get, SMALL_PAGE, 50 },
                { "http/https-64k", get, 65536, 50 })
