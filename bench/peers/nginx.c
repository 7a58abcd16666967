/* nginx in one process, with sendfile as Debian sets it, and no log. A small page comes from
 * memory. */
#include <unistd.h>

#include "wrk.h"

static void
serve(const struct bench_workload *workload)
{
	const char *nginx = bench_need_program("nginx");
	struct site site = start_wrk(workload);
	bool from_file = workload->variant & FROM_FILE;
	write_text(
		"nginx.conf",
		"daemon off; master_process off; pid pid; error_log stderr;\n"
		"events {}\n"
		"http {\n"
		"  access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000000;\n"
		"  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;\n"
		"  uwsgi_temp_path .; scgi_temp_path .;\n"
		"  ssl_protocols TLSv1.3; ssl_certificate cert.pem; ssl_certificate_key key.pem;\n"
		"  server { listen 127.0.0.1:%d %s; location = /page { %s %s; } }\n"
		"}\n",
		site.port, workload->variant & OVER_TLS ? "ssl" : "",
		from_file ? "root" : "return 200", from_file ? site.folder : site.page.data);
	execl(nginx, nginx, "-p", site.folder, "-c", "nginx.conf", "-e", "stderr", NULL);
	bench_check(!"nginx starts");
}

BENCH_WORKLOADS(PEER_WORKLOADS(serve))
