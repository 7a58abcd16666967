/* Loopback sockets, and the process at their other end. */
#include "client.h"
#include "run.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct sockaddr_in
bench_loopback(uint16_t port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
		                     .sin_port = htons(port),
		                     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static int
open_socket(int type, int flags)
{
	int fd = socket(AF_INET, type | flags, 0);
	bench_check(fd >= 0);
	if (type != SOCK_STREAM)
		return fd;
	/* Where BBR is the default, its pacing timers can cost more than the transfer. */
	bench_check(setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof("reno")) == 0);
	return fd;
}

static int
listen_on(int type, uint16_t port, int shared)
{
	int fd = open_socket(type, SOCK_NONBLOCK);
	struct sockaddr_in address = bench_loopback(port);
	bench_check(setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &shared, sizeof(shared)) == 0);
	bench_check(bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	if (type == SOCK_STREAM)
		bench_check(listen(fd, SOMAXCONN) == 0);
	return fd;
}

int
bench_listen(int type)
{
	return listen_on(type, 0, false);
}

int
bench_listen_shared(uint16_t port)
{
	return listen_on(SOCK_STREAM, port, true);
}

int
bench_connect(int type, uint16_t port)
{
	int fd = bench_connect_plainly(type, port);
	if (type == SOCK_STREAM)
		bench_no_delay(fd);
	return fd;
}

void
bench_no_delay(int fd)
{
	bench_check(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0);
}

int
bench_connect_plainly(int type, uint16_t port)
{
	int fd = open_socket(type, 0);
	struct sockaddr_in address = bench_loopback(port);
	bench_check(connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	return fd;
}

uint16_t
bench_port(int fd)
{
	struct sockaddr_in address = { 0 };
	socklen_t len = sizeof(address);
	bench_check(getsockname(fd, (struct sockaddr *)&address, &len) == 0);
	return ntohs(address.sin_port);
}

void
bench_await_idle_server(int quiet_ms)
{
	int64_t before;
	do {
		before = bench_cpu_ns();
		poll(NULL, 0, quiet_ms);
	} while (bench_cpu_ns() != before);
}

static void
exit_as_client_did(int signal_number)
{
	int status;
	if (waitpid(-1, &status, WNOHANG) > 0)
		_exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

/* The server stays the first process, so that a profiler or strace sees it and nothing else. */
void
bench_fork_client(int fd, void (*client)(uint16_t port, const void *arg), const void *arg)
{
	uint16_t port = bench_port(fd);
	struct sigaction on_exit = { .sa_handler = exit_as_client_did, .sa_flags = SA_NOCLDSTOP };
	bench_check(sigaction(SIGCHLD, &on_exit, NULL) == 0);

	pid_t child = fork();
	bench_check(child >= 0);
	if (child > 0)
		return;

	bench_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == bench_run.measured);
	close(fd);
	client(port, arg);
	bench_finish();
}

bool
bench_fork_helper(void)
{
	pid_t parent = getpid(), child = fork();
	bench_check(child >= 0);
	if (child == 0)
		bench_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent);
	return child == 0;
}

static void
end_server(void)
{
	kill(bench_run.measured, SIGKILL);
	waitpid(bench_run.measured, NULL, 0);
}

bool
bench_fork_server(void)
{
	pid_t child = fork();
	bench_check(child >= 0);
	if (child == 0) {
		bench_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
		            getppid() == bench_run.measured);
		return true;
	}
	bench_run.measured = child;
	bench_check(atexit(end_server) == 0);
	return false;
}
