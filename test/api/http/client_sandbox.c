/* HTTP on hosts that offer little: few addresses, or few system calls. */
#include "scene.h"

LINUX_ONLY(client_in_a_sandbox, "seccomp and network namespaces")
#ifdef __linux__

#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "support/qemu.h"

static void
change_interface(unsigned long what, struct ifreq *interface)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	ck_assert_int_eq(ioctl(fd, what, interface), 0);
	close(fd);
}

/* Moves this process to a network that has only loopback. */
static bool
go_offline(void)
{
	if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
		puts("skipped: no network namespace can be made");
		return false;
	}
	change_interface(SIOCSIFFLAGS, &(struct ifreq){ .ifr_name = "lo", .ifr_flags = IFF_UP });
	return true;
}

TEST_EACH(a_local_address_or_port_may_be_chosen_offline, 2)
{
	if (!go_offline())
		return;
	client_set_up();
	if (_i)
		evhttp_connection_set_local_port(conn, 20123);
	else
		evhttp_connection_set_local_address(conn, "127.0.0.1");
	get();
	answer(OK);
	EXPECT_STORY("done:200:ok");
	scene_tear_down();
}
END_TEST

static bool
has_ipv6_loopback(void)
{
	struct sockaddr_in6 home = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	int fd = socket(AF_INET6, SOCK_STREAM, 0);
	bool bound = bind(fd, (struct sockaddr *)&home, sizeof home) == 0;
	close(fd);
	return bound;
}

TEST_OURS(a_host_with_only_ipv4_can_listen_on_the_ipv6_loopback)
{
	if (!go_offline() || !has_ipv6_loopback())
		return;
	struct ifreq alias = { .ifr_name = "lo:1" };
	struct sockaddr_in other = { .sin_family = AF_INET,
		                     .sin_addr = { inet_addr("127.0.0.2") } };
	memcpy(&alias.ifr_addr, &other, sizeof other);
	change_interface(SIOCSIFADDR, &alias); /* glibc counts any address but 127.0.0.1. */
	server_set_up();
	ck_assert_int_eq(evhttp_bind_socket(http, "::1", 0), 0);
	scene_tear_down();
}
END_TEST

#if defined(SYS_socket) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* As Tor's sandbox does. */
static bool
refuse_ipv4_sockets_with_no_protocol(void)
{
	struct sock_filter rules[] = {
		LOAD(nr),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 5),
		LOAD(args[0]),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET, 0, 3),
		LOAD(args[2]),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	             &(struct sock_fprog){ COUNT(rules), rules }) == 0;
}

TEST_OURS_EACH(a_clients_socket_names_its_protocol, 2)
{
	SKIP_UNDER_QEMU("it has no seccomp");
	SKIP_UNDER_VALGRIND("it has no seccomp");
	client_set_up();
	ck_assert(refuse_ipv4_sockets_with_no_protocol());
	if (_i)
		evhttp_connection_set_local_address(conn, "127.0.0.1");
	get();
	answer(OK);
	EXPECT_STORY("done:200:ok");
	scene_tear_down();
}
END_TEST

#endif
#endif
