#include "wrk.h"

#include <dirent.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <openssl/pem.h>

#include "harness/run.h"

/* wrk reports only its total, so a run must be long beside the handshakes that it starts with. */
enum { BUDGET_FACTOR = 3, BUDGET_FACTOR_TLS = 20, WALL_TIME_FACTOR = 3 };

static char folder[] = "/tmp/eventail-bench-XXXXXX";

void
write_text(const char *name, const char *format, ...)
{
	FILE *file = fopen(name, "w");
	bench_check(file != NULL);
	va_list values;
	va_start(values, format);
	vfprintf(file, format, values);
	va_end(values);
	bench_check(fclose(file) == 0);
}

static void
remove_folder(void)
{
	DIR *list = opendir(folder);
	if (list == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(list)) != NULL;)
		unlinkat(dirfd(list), entry->d_name, 0);
	closedir(list);
	rmdir(folder);
}

static void
write_identity(SSL_CTX *tls)
{
	FILE *certificate = fopen("cert.pem", "w"), *key = fopen("key.pem", "w");
	bench_check(certificate != NULL && key != NULL);
	bench_check(PEM_write_X509(certificate, SSL_CTX_get0_certificate(tls)));
	bench_check(
		PEM_write_PrivateKey(key, SSL_CTX_get0_privatekey(tls), NULL, NULL, 0, NULL, NULL));
	bench_check(fclose(certificate) == 0 && fclose(key) == 0);
}

static void
write_script(int depth)
{
	write_text("wrk.lua",
	           "local text\n"
	           "function init() text = string.rep(wrk.format(), %d) end\n"
	           "function request() return text end\n"
	           "function done(all)\n"
	           "  local bad = all.errors\n"
	           "  local file = io.open('result', 'w')\n"
	           "  file:write(string.format('%%d %%d %%d', all.requests, all.bytes,\n"
	           "    bad.connect + bad.read + bad.write + bad.status))\n"
	           "  file:close()\n"
	           "end\n",
	           depth);
}

/* Its shortest run is a second, so it is interrupted instead. */
static void
run_wrk(const char *wrk, const char *url, int64_t budget_ns)
{
	pid_t child = fork();
	bench_check(child >= 0);
	if (child == 0) {
		if (freopen("/dev/null", "w", stdout) != NULL)
			execl(wrk, wrk, "-t1", "-c10", "-d60", "-s", "wrk.lua", url, NULL);
		_exit(EXIT_FAILURE);
	}
	/* It handles the signal only once it has started, which the server's CPU time shows. */
	for (int64_t idle = bench_cpu_ns(); bench_cpu_ns() - idle < 1000000; usleep(1000))
		bench_check(waitpid(child, NULL, WNOHANG) == 0);
	int64_t end = bench_cpu_ns() + budget_ns;
	for (int64_t ms = WALL_TIME_FACTOR * budget_ns / 1000000; ms > 0 && bench_cpu_ns() < end;
	     ms -= 10)
		usleep(10000);
	int status;
	bench_check(kill(child, SIGINT) == 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void
await_listening(uint16_t port)
{
	struct sockaddr_in address = bench_loopback(port);
	for (int tries = 0;; tries++, usleep(2000)) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);
		bench_check(fd >= 0 && tries < 5000);
		bool connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
		close(fd);
		if (connected)
			return;
	}
}

static long
checked_requests(size_t page_size)
{
	char text[128] = "", *next;
	FILE *result = fopen("result", "r");
	bench_check(result != NULL && fgets(text, sizeof text, result) != NULL);
	fclose(result);
	long long requests = strtoll(text, &next, 10), bytes = strtoll(next, &next, 10);
	long errors = strtol(next, NULL, 10);
	bench_check(requests > 0 && errors == 0 && bytes / requests > (long long)page_size);
	return (long)requests;
}

struct site
start_wrk(const struct bench_workload *workload)
{
	const char *wrk = bench_need_program("wrk");
	int probe = bench_listen(SOCK_STREAM);
	struct site site = { folder, bench_payload(workload->size), tls_server_context(0),
		             bench_port(probe) };
	close(probe);
	bench_check(mkdtemp(folder) != NULL && chdir(folder) == 0);
	write_text("page", "%s", site.page.data);
	write_identity(site.tls);
	write_script(workload->variant & PIPELINED ? 16 : 1);
	if (bench_fork_server())
		return site;

	bench_check(atexit(remove_folder) == 0);
	bool secure = workload->variant & OVER_TLS;
	char url[64];
	snprintf(url, sizeof url, "%s://127.0.0.1:%d/page", secure ? "https" : "http", site.port);
	await_listening(site.port);
	bench_await_idle_server(10);
	int64_t start = bench_cpu_ns();
	run_wrk(wrk, url, bench_budget_ns() * (secure ? BUDGET_FACTOR_TLS : BUDGET_FACTOR));
	bench_report((double)(bench_cpu_ns() - start) / (double)checked_requests(site.page.len),
	             "ns");
	bench_finish();
}
