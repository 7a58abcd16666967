/* usage: soak [SECONDS CONNECTIONS]   (default: a moment's run with a few)
 * Exits with 0 only if every byte was right, the server's memory and descriptors stayed flat, and
 * both processes released everything. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "soak.h"
#include "support/tls.h"

enum {
	LONGEST_LIFETIME_MS = 40000,
	SPARE_DESCRIPTORS = 1000,
	/* What libc and the libraries make once and keep. */
	LASTING_BLOCKS = 16,
};

struct plan plan;
struct event_base *base;

static const char *role = "soak";
static long blocks_at_start;
static int descriptors_at_start;

void
fail(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	printf("FAILED in the %s at %.1f s: ", role, (double)elapsed_ms() / 1000);
	vprintf(format, arguments);
	puts("");
	va_end(arguments);
	_exit(EXIT_FAILURE);
}

int64_t
elapsed_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000 - plan.start_ms;
}

evutil_socket_t
bind_loopback(int type, struct sockaddr_in *address)
{
	socklen_t len = sizeof *address;
	*address = (struct sockaddr_in){ .sin_family = AF_INET,
		                         .sin_addr = { htonl(INADDR_LOOPBACK) } };
	evutil_socket_t fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);
	REQUIRE(bind(fd, (struct sockaddr *)address, len) == 0);
	REQUIRE(getsockname(fd, (struct sockaddr *)address, &len) == 0);
	return fd;
}

static void
open_doors(void)
{
	for (int kind = 0; kind < KINDS; kind++) {
		for (int door = 0; door < DOORS; door++) {
			evutil_socket_t fd =
				bind_loopback(SOCK_STREAM, &plan.doors[kind][door].address);
			/* Small, so that what a slow reader leaves stays with the server. */
			REQUIRE(setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ 8192 },
			                   sizeof(int)) == 0);
			REQUIRE(listen(fd, SOMAXCONN) == 0);
			plan.doors[kind][door].listener = fd;
		}
	}
}

static void
raise_descriptor_limit(void)
{
	struct rlimit limit;
	REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	if (limit.rlim_max < (rlim_t)plan.connections + SPARE_DESCRIPTORS && plan.connections > 500)
		fail("it needs %d descriptors: raise ulimit -n",
		     plan.connections + SPARE_DESCRIPTORS);
	limit.rlim_cur = limit.rlim_max;
	REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static void
check_all_is_released(void)
{
	event_base_free(base);
	libevent_global_shutdown();
	tls_forget_certificate();
	OPENSSL_cleanup();

	long blocks = heap_blocks() - blocks_at_start;
	int descriptors = open_descriptors() - descriptors_at_start;
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("%s: %ld blocks and %d descriptors are left; %ld s of CPU\n", role, blocks,
	       descriptors, (long)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec));
	if (blocks > LASTING_BLOCKS || descriptors != 0)
		fail("not all was released");
}

static void
stop_loop(evutil_socket_t fd, short what, void *unused)
{
	event_base_loopbreak(base);
}

/* The peers close the other end of `lifeline` when they have left. */
static void
be_the_server(int lifeline)
{
	role = "server";
	REQUIRE((base = event_base_new()) != NULL);
	server_start();
	errands_start();
	watch_start();
	REQUIRE(event_base_once(base, lifeline, EV_READ, stop_loop, NULL, NULL) == 0);
	int idle_descriptors = open_descriptors();
	REQUIRE(event_base_dispatch(base) == 0);
	watch_finish();

	/* Before teardown, which would hide a connection that the server had lost track of. */
	errands_stop();
	int64_t deadline = elapsed_ms() + PATIENCE_MS / 8;
	while (!errands_are_done() || open_descriptors() > idle_descriptors) {
		if (elapsed_ms() > deadline)
			fail("%d connections outlast their peers",
			     open_descriptors() - idle_descriptors);
		REQUIRE(event_base_loopexit(base, MS(20)) == 0 && event_base_dispatch(base) == 0);
	}
	errands_free();
	server_free();
	close(lifeline);
	check_all_is_released();
}

static void
be_the_peers(int lifeline)
{
	role = "peers";
	for (int kind = 0; kind < KINDS; kind++)
		for (int door = 0; door < DOORS; door++)
			close(plan.doors[kind][door].listener);
	REQUIRE((base = event_base_new()) != NULL);
	peers_run();
	close(lifeline);
	check_all_is_released();
}

int
main(int argc, char **argv)
{
	static char line[BUFSIZ];
	setvbuf(stdout, line, _IOLBF, sizeof line);
	plan.start_ms = elapsed_ms();
	plan.length_ms = argc == 3 ? atoi(argv[1]) * INT64_C(1000) : 1500;
	plan.connections = argc == 3 ? atoi(argv[2]) : 30;
	if ((argc != 1 && argc != 3) || plan.length_ms <= 0 || plan.connections < 30)
		fail("usage: soak [SECONDS CONNECTIONS], with 30 connections or more");
	plan.lifetime_ms = plan.length_ms / 6;
	if (plan.lifetime_ms > LONGEST_LIFETIME_MS)
		plan.lifetime_ms = LONGEST_LIFETIME_MS;

	raise_descriptor_limit();
	tzset();
	blocks_at_start = heap_blocks();
	descriptors_at_start = open_descriptors();
	open_doors();
	SSL_CTX_free(tls_server_context(0)); /* Both processes need the one certificate. */

	int lifeline[2], status;
	REQUIRE(pipe(lifeline) == 0);
	pid_t server = fork();
	REQUIRE(server >= 0);
	close(lifeline[server == 0]);
	if (server == 0) {
		be_the_server(lifeline[0]);
		return EXIT_SUCCESS;
	}
	be_the_peers(lifeline[1]);
	REQUIRE(waitpid(server, &status, 0) == server);
	if (status != 0)
		fail("the server ended with status %#x", status);
	puts("passed");
	return EXIT_SUCCESS;
}
