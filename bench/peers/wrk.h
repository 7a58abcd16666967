/* Web servers side by side under wrk. Each serves one page, "/page", from one thread. */
#ifndef BENCH_PEERS_WRK_H
#define BENCH_PEERS_WRK_H

#include "harness/client.h"
#include "support/tls.h"

/* A workload's variant. Its size is the page's. */
enum { FROM_FILE = 1, OVER_TLS = 2, PIPELINED = 4 };

/* clang-format off */
#define PEER_WORKLOADS(serve) \
	{ "peers/small", serve, 128 }, { "peers/small-https", serve, 128, OVER_TLS }, \
	{ "peers/pipelined-16", serve, 128, PIPELINED }, { "peers/file-4k", serve, 4096, FROM_FILE }, \
	{ "peers/file-64k", serve, 65536, FROM_FILE }, { "peers/file-1m", serve, 1 << 20, FROM_FILE }
/* clang-format on */

struct site {
	const char *folder; /* It holds "page", "cert.pem" and "key.pem". */
	struct bench_bytes page;
	SSL_CTX *tls;
	uint16_t port; /* A free one, for the server to listen on in its own way. */
};

/* Returns in the server, a child that works in the site's folder. The parent runs wrk, and reports
 * the server's CPU time for each request. */
struct site start_wrk(const struct bench_workload *workload);

/* Makes a file in the site's folder. */
void write_text(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
