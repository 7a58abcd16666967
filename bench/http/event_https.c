/* The server's cost per request over TLS. */
#include "browser.h"

#include "https.h"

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
