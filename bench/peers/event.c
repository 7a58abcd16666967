/* evhttp with its defaults. */
#include "http/https.h"
#include "web/files.h"
#include "wrk.h"

static void
serve_site(const struct bench_workload *workload)
{
	struct site site = start_wrk(workload);
	browser(0, site.page.len); /* For send_page. */
	char *path;
	bench_check(asprintf(&path, "%s/page", site.folder) > 0);
	struct served_file file = { path };
	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = evhttp_new(base);
	bench_check(http != NULL && evhttp_bind_socket(http, "127.0.0.1", site.port) == 0);
	bench_check(evhttp_set_cb(http, "/page",
	                          workload->variant & FROM_FILE ? send_file : send_page,
	                          &file) == 0);
	if (workload->variant & OVER_TLS)
		evhttp_set_bevcb(http, accept_tls, site.tls);
	event_base_dispatch(base);
	bench_check(!"the loop returned");
}

BENCH_WORKLOADS(PEER_WORKLOADS(serve_site))
