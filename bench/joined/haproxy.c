/* HAProxy in TCP mode, on one thread, with splicing on. */
#include <stdio.h>
#include <unistd.h>

#include "ends.h"

/* It splices a small message too if told to, so it is left to choose for those. */
static void
serve(const struct bench_workload *workload)
{
	const char *haproxy = bench_need_program("haproxy");
	struct proxy_place place = start_ends(workload);
	FILE *config = tmpfile();
	bench_check(config != NULL);
	fprintf(config,
	        "global\n nbthread 1\n maxconn 100\n tune.pipesize 262144\n"
	        "listen proxy\n mode tcp\n bind fd@%d\n option splice-%s\n"
	        " timeout client 1m\n timeout server 1m\n timeout connect 1m\n"
	        " server origin 127.0.0.1:%d\n",
	        place.listener, workload->size > 200 ? "response" : "auto", place.origin_port);
	bench_check(fflush(config) == 0);
	char path[32];
	snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(config));
	execl(haproxy, haproxy, "-db", "-q", "-f", path, NULL);
	bench_check(!"HAProxy starts");
}

BENCH_WORKLOADS(JOINED_WORKLOADS("relay", serve))
