/* Descriptor flags and socket options. */
#include <event2/util.h>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "sys/log.h"

enum { KEEPALIVE_PROBES = 3 };

int
evutil_socketpair(int domain, int type, int protocol, evutil_socket_t pair[2])
{
	return socketpair(domain, type, protocol, pair);
}

int
evutil_closesocket(evutil_socket_t sock)
{
	return close(sock);
}

static int
add_flag(int fd, int get, int set, int flag, const char *purpose)
{
	int flags = fcntl(fd, get);
	if (flags < 0 || (!(flags & flag) && fcntl(fd, set, flags | flag) < 0))
		return et_fail(-errno, "cannot make descriptor %d %s", fd, purpose);
	return 0;
}

int
evutil_make_socket_nonblocking(evutil_socket_t sock)
{
	return add_flag(sock, F_GETFL, F_SETFL, O_NONBLOCK, "non-blocking");
}

int
evutil_make_socket_closeonexec(evutil_socket_t sock)
{
	return add_flag(sock, F_GETFD, F_SETFD, FD_CLOEXEC, "close on exec");
}

static int
set_option(int sock, int level, int option, int value)
{
	return setsockopt(sock, level, option, &value, sizeof value);
}

int
evutil_make_listen_socket_reuseable(evutil_socket_t sock)
{
	return set_option(sock, SOL_SOCKET, SO_REUSEADDR, 1);
}

int
evutil_make_listen_socket_reuseable_port(evutil_socket_t sock)
{
	return set_option(sock, SOL_SOCKET, SO_REUSEPORT, 1);
}

int
evutil_make_listen_socket_ipv6only(evutil_socket_t sock)
{
	return set_option(sock, IPPROTO_IPV6, IPV6_V6ONLY, 1);
}

int
evutil_make_listen_socket_not_ipv6only(evutil_socket_t sock)
{
	return set_option(sock, IPPROTO_IPV6, IPV6_V6ONLY, 0);
}

int
evutil_make_tcp_listen_socket_deferred(evutil_socket_t sock)
{
#ifdef TCP_DEFER_ACCEPT
	return set_option(sock, IPPROTO_TCP, TCP_DEFER_ACCEPT, 1);
#else
	return 0;
#endif
}

int
evutil_set_tcp_keepalive(evutil_socket_t sock, int on, int timeout)
{
	if (timeout <= 0)
		return 0;
	/* The times come first, so that a refused one does not leave probing on at another pace. */
	if (on && (set_option(sock, IPPROTO_TCP, TCP_KEEPIDLE, timeout) < 0 ||
	           set_option(sock, IPPROTO_TCP, TCP_KEEPINTVL,
	                      ET_MAX(timeout / KEEPALIVE_PROBES, 1)) < 0 ||
	           set_option(sock, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES) < 0))
		return -1;
	return set_option(sock, SOL_SOCKET, SO_KEEPALIVE, on != 0);
}
