/* The echo proxy, as the end of its clients' TLS. */
#include "echo_proxy.h"
#include "tls/client.h"

#include <event2/bufferevent_ssl.h>

static SSL_CTX *context;

static struct bufferevent *
open_tls(struct event_base *base, int fd)
{
	return bufferevent_openssl_socket_new(base, fd, SSL_new(context), BUFFEREVENT_SSL_ACCEPTING,
	                                      BEV_OPT_CLOSE_ON_FREE);
}

static void
serve(const struct bench_workload *workload)
{
	context = tls_server_context(0);
	serve_echo_proxy((struct bench_client){ .connections = workload->size,
	                                        .transport = bench_tls_transport(0) },
	                 open_tls);
}

BENCH_WORKLOADS({ "relay/proxy-tls", serve, 10 })
