/* The server runs in a process of its own on the system's library, or on ours if the client does.
 */
#include "service.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bytes.h"
#include "example.h"
#include "support/process.h"
#include "support/sockets.h"

SKIP_FILE_ON_WINDOWS("fork");

EVRPC_HEADER(Bounce, record, record)
EVRPC_GENERATE(Bounce, record, record)

static void
bounce(EVRPC_STRUCT(Bounce) * rpc, void *arg)
{
	struct record *unused = rpc->reply;
	rpc->reply = rpc->request;
	rpc->request = unused;
	EVRPC_REQUEST_DONE(rpc);
}

/* The test starts this same program again, with the listener as its standard input. */
__attribute__((constructor)) static void
serve_if_asked(void)
{

	if (getenv("TEST_RPC_SERVER") == NULL)
		return;
	alarm(60);
	base = event_base_new();
	http = evhttp_new(base);
	if (evhttp_accept_socket(http, STDIN_FILENO) == 0 &&
	    EVRPC_REGISTER(evrpc_init(http), Bounce, record, record, bounce, NULL) == 0)
		event_base_dispatch(base);
	_exit(1);
}

static pid_t
start_server(const char *system_libdir, struct sockaddr_in *address)
{
	int listener = loopback_socket(SOCK_STREAM, address);
	pid_t child = fork();
	ck_assert_int_ge(child, 0);
	if (child == 0) {
		dup2(listener, STDIN_FILENO);
		setenv("TEST_RPC_SERVER", "1", 1);
		setenv("LD_LIBRARY_PATH", on_reference() ? "" : system_libdir, 1);
		execl(own_program_path(), "server", (char *)NULL);
		_exit(1);
	}
	close(listener);
	return child;
}

static void
keep_outcome(struct evrpc_status *status, struct record *request, struct record *reply, void *error)
{
	*(int *)error = status->error;
}

TEST_FIXTURE(base_set_up, base_tear_down)

TEST(server_on_the_other_library_returns_every_field)
{
	const char *system_libdir = getenv("SYSTEM_LIBDIR");
	if (system_libdir == NULL || system_libdir[0] == '\0') {
		puts("skipped a call between libraries: SYSTEM_LIBDIR names no libevent");
		return;
	}
	struct sockaddr_in address;
	pid_t child = start_server(system_libdir, &address);
	pool = evrpc_pool_new(NULL);
	evrpc_pool_add_connection(
		pool, evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port)));
	struct record *request = new_example(), *reply = record_new();
	static int error = -1;
	EVRPC_MAKE_REQUEST(Bounce, pool, request, reply, keep_outcome, &error);
	RUN_UNTIL(error != -1);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);

	ck_assert_int_eq(error, EVRPC_STATUS_ERR_NONE);
	wire_set_up();
	record_marshal(wire, reply);
	ck_assert_str_eq(wire_text(), EXAMPLE_ON_THE_WIRE);
	wire_tear_down();
	record_free(request);
	record_free(reply);
	evrpc_pool_free(pool);
}
