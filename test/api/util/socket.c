#include <event2/util.h>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "support/loop.h"
#include "support/sockets.h"

static int
option(int sock, int level, int name)
{
	int value;
	ck_assert_int_eq(getsockopt(sock, level, name, &value, &(socklen_t){ sizeof value }), 0);
	return value;
}

#ifndef _WIN32
#define expect_keepalive_times() (void)0
#define keepalive_time(sock, name) option(sock, IPPROTO_TCP, name)
#endif

TEST(socket_pair_is_connected_blocking_and_inheritable)
{
	evutil_socket_t pair[2];
	char byte;
	ck_assert_int_eq(evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
	ck_assert_int_eq(fcntl(pair[0], F_GETFL) & O_NONBLOCK, 0);
	ck_assert_int_eq(fcntl(pair[0], F_GETFD), 0);
	ck_assert_int_eq(write(pair[0], "x", 1), 1);
	ck_assert_int_eq(EVUTIL_CLOSESOCKET(pair[0]), 0);
	ck_assert_int_eq(read(pair[1], &byte, 1), 1);
	ck_assert_int_eq(read(pair[1], &byte, 1), 0);
}

TEST(socket_errors_are_errno)
{
	SKIP_ON_WINDOWS("errno for sockets");
	ck_assert_int_eq(evutil_closesocket(EVUTIL_INVALID_SOCKET), -1);
	int code = EVUTIL_SOCKET_ERROR();
	ck_assert_int_eq(code, EBADF);

	EVUTIL_SET_SOCKET_ERROR(EPIPE);
	code = evutil_socket_geterror(0);
	ck_assert_str_eq(evutil_socket_error_to_string(code), strerror(EPIPE));
}

TEST(descriptor_flags_are_added_to_those_already_set)
{
	int fd = open("/dev/null", O_WRONLY | O_APPEND);
	int before = fcntl(fd, F_GETFL);
	for (int i = 0; i < 2; i++) {
		ck_assert_int_eq(evutil_make_socket_nonblocking(fd), 0);
		ck_assert_int_eq(evutil_make_socket_closeonexec(fd), 0);
		ck_assert_int_eq(fcntl(fd, F_GETFL), before | O_NONBLOCK);
		ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
	}
}

TEST(flags_on_a_bad_descriptor_fail_with_a_warning)
{
	SKIP_ON_WINDOWS("errno for sockets");
	capture_log();
	ck_assert_int_eq(evutil_make_socket_nonblocking(-1), -1);
	ck_assert_ptr_nonnull(strstr(logged(), strerror(EBADF)));
	ck_assert_int_eq(evutil_make_socket_closeonexec(-1), -1);
	ck_assert_ptr_nonnull(strstr(logged(), strerror(EBADF)));
}

static const struct {
	int (*set)(evutil_socket_t);
	int family, level, name;
} listener_options[] = {
#ifdef SO_REUSEPORT
	{ evutil_make_listen_socket_reuseable, AF_INET, SOL_SOCKET, SO_REUSEADDR },
	{ evutil_make_listen_socket_reuseable_port, AF_INET, SOL_SOCKET, SO_REUSEPORT },
#endif
	{ evutil_make_listen_socket_ipv6only, AF_INET6, IPPROTO_IPV6, IPV6_V6ONLY },
#ifdef TCP_DEFER_ACCEPT
	{ evutil_make_tcp_listen_socket_deferred, AF_INET, IPPROTO_TCP, TCP_DEFER_ACCEPT },
#endif
};

TEST_EACH(listener_option_reaches_the_kernel, COUNT(listener_options))
{
	int sock = socket(listener_options[_i].family, SOCK_STREAM, 0);
	ck_assert_int_eq(listener_options[_i].set(sock), 0);
	ck_assert_int_ne(option(sock, listener_options[_i].level, listener_options[_i].name), 0);
	ck_assert_int_eq(listener_options[_i].set(-1), -1);
}

TEST_OURS(ipv6_only_can_be_cleared)
{
	int sock = socket(AF_INET6, SOCK_STREAM, 0);
	ck_assert_int_eq(evutil_make_listen_socket_ipv6only(sock), 0);
	ck_assert_int_eq(evutil_make_listen_socket_not_ipv6only(sock), 0);
	ck_assert_int_eq(option(sock, IPPROTO_IPV6, IPV6_V6ONLY), 0);
	ck_assert_int_eq(evutil_make_listen_socket_not_ipv6only(-1), -1);
}

TEST_OURS(keepalive_probes_three_times_at_a_third_of_the_timeout)
{
	expect_keepalive_times();
	int sock = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert_int_eq(evutil_set_tcp_keepalive(sock, 1, 100), 0);
	ck_assert_int_ne(option(sock, SOL_SOCKET, SO_KEEPALIVE), 0);
	ck_assert_int_eq(keepalive_time(sock, TCP_KEEPIDLE), 100);
	ck_assert_int_eq(keepalive_time(sock, TCP_KEEPINTVL), 33);
	ck_assert_int_eq(keepalive_time(sock, TCP_KEEPCNT), 3);

	ck_assert_int_eq(evutil_set_tcp_keepalive(sock, 1, 2), 0);
	ck_assert_int_eq(keepalive_time(sock, TCP_KEEPINTVL), 1);
}

TEST_OURS(keepalive_is_turned_off_only_with_a_positive_timeout)
{
	int sock = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert_int_eq(evutil_set_tcp_keepalive(sock, 1, 100), 0);
	ck_assert_int_eq(evutil_set_tcp_keepalive(sock, 0, 0), 0);
	ck_assert_int_ne(option(sock, SOL_SOCKET, SO_KEEPALIVE), 0);
	ck_assert_int_eq(evutil_set_tcp_keepalive(sock, 0, 1), 0);
	ck_assert_int_eq(option(sock, SOL_SOCKET, SO_KEEPALIVE), 0);
}

TEST_OURS(refused_keepalive_stays_off)
{
	int sock = socket(AF_INET, SOCK_DGRAM, 0);
	ck_assert_int_eq(evutil_set_tcp_keepalive(sock, 1, 100), -1);
	ck_assert_int_eq(option(sock, SOL_SOCKET, SO_KEEPALIVE), 0);
}
