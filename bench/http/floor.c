/* What the kernel takes: epoll alone, and a canned reply to whatever arrives, with no parsing. */
#include "browser.h"

static void
respond(const struct bench_workload *workload)
{
	struct bench_client client = browser(workload->size, workload->variant);
	bench_respond(bench_start_client(&client), canned_response(client.reply));
}

BENCH_WORKLOADS({ "http/get-1", respond, 1, SMALL_PAGE },
                { "http/get-50", respond, 50, SMALL_PAGE },
                { "http/get-64k", respond, 50, 64 * 1024 })
