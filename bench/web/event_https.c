/* A web server over TLS: files, and connections that each carry one request. */
#include "files.h"
#include "http/https.h"

enum { CLIENTS = 10 };

static void
serve_https(const struct bench_client *client, struct served_file *file)
{
	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = start_server(base, client);
	evhttp_set_bevcb(http, accept_tls, tls_server_context(0));
	if (file != NULL)
		bench_check(evhttp_del_cb(http, "/page") == 0 &&
		            evhttp_set_cb(http, "/page", send_file, file) == 0);
	event_base_dispatch(base);
}

static void
get_file(const struct bench_workload *workload)
{
	struct bench_client client = browser(CLIENTS, workload->size);
	client.transport = bench_tls_transport(0);
	serve_https(&client, &(struct served_file){ store_file(client.reply) });
}

static void
shake_hands(const struct bench_workload *workload)
{
	struct bench_client client = browser(CLIENTS, SMALL_PAGE);
	client.transport =
		(workload->variant ? bench_resuming_tls_transport : bench_tls_transport)(0);
	client.reconnect = true;
	serve_https(&client, NULL);
}

BENCH_WORKLOADS({ "web/https-file", get_file, 256L * KIB }, { "web/handshake-new", shake_hands },
                { "web/handshake-resumed", shake_hands, 0, true })
