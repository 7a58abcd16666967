/* h2o with one worker thread and no log. It has no plain way to reply from memory, so a small page
 * is a file too. */
#include <unistd.h>

#include "wrk.h"

static void
serve(const struct bench_workload *workload)
{
	const char *h2o = bench_need_program("h2o");
	struct site site = start_wrk(workload);
	write_text("h2o.conf",
	           "{ %s num-threads: 1, error-log: /dev/null, crash-handler: /bin/true,\n"
	           "  listen: { host: 127.0.0.1, port: %d %s },\n"
	           "  hosts: { default: { paths: { /: { file.dir: %s } } } } }\n",
	           getuid() == 0 ? "user: root," : "", site.port,
	           workload->variant & OVER_TLS
	                   ? ", ssl: { certificate-file: cert.pem, key-file: key.pem, neverbleed: "
	                     "OFF, ocsp-update-interval: 0 }"
	                   : "",
	           site.folder);
	execl(h2o, h2o, "-c", "h2o.conf", NULL);
	bench_check(!"h2o starts");
}

BENCH_WORKLOADS(PEER_WORKLOADS(serve))
