/* Descriptor flags and socket options. */
#include <event2/util.h>

#include "sys/log.h"
#include "sys/socket.h"

enum { KEEPALIVE_PROBES = 3 };

int
evutil_socketpair(int domain, int type, int protocol, evutil_socket_t pair[2])
{
	return (int)et_public_result(et_socket_pair(domain, type, protocol, pair));
}

int
evutil_closesocket(evutil_socket_t sock)
{
	return (int)et_public_result(et_socket_close(sock));
}

static int
add_flag(et_socket_t fd, enum et_socket_flags flag, const char *purpose)
{
	int err = et_socket_add_flags(fd, flag);
	return err ? et_fail(err, "cannot make descriptor %d %s", (int)fd, purpose) : 0;
}

int
evutil_make_socket_nonblocking(evutil_socket_t sock)
{
	return add_flag(sock, ET_SOCKET_NONBLOCKING, "non-blocking");
}

int
evutil_make_socket_closeonexec(evutil_socket_t sock)
{
	return add_flag(sock, ET_SOCKET_CLOSE_ON_EXEC, "close on exec");
}

static int
set_option(et_socket_t sock, enum et_socket_option option, int value)
{
	return (int)et_public_result(et_socket_set_option(sock, option, value));
}

int
evutil_make_listen_socket_reuseable(evutil_socket_t sock)
{
	return set_option(sock, ET_OPTION_REUSE_ADDRESS, 1);
}

int
evutil_make_listen_socket_reuseable_port(evutil_socket_t sock)
{
	return set_option(sock, ET_OPTION_REUSE_PORT, 1);
}

int
evutil_make_listen_socket_ipv6only(evutil_socket_t sock)
{
	return set_option(sock, ET_OPTION_IPV6_ONLY, 1);
}

int
evutil_make_listen_socket_not_ipv6only(evutil_socket_t sock)
{
	return set_option(sock, ET_OPTION_IPV6_ONLY, 0);
}

int
evutil_make_tcp_listen_socket_deferred(evutil_socket_t sock)
{
	return set_option(sock, ET_OPTION_DEFER_ACCEPT, 1);
}

int
evutil_set_tcp_keepalive(evutil_socket_t sock, int on, int timeout)
{
	if (timeout <= 0)
		return 0;
	/* The times come first, so that a refused one does not leave probing on at another pace. */
	if (on && (set_option(sock, ET_OPTION_KEEPALIVE_IDLE, timeout) < 0 ||
	           set_option(sock, ET_OPTION_KEEPALIVE_INTERVAL,
	                      ET_MAX(timeout / KEEPALIVE_PROBES, 1)) < 0 ||
	           set_option(sock, ET_OPTION_KEEPALIVE_PROBES, KEEPALIVE_PROBES) < 0))
		return -1;
	return set_option(sock, ET_OPTION_KEEPALIVE, on != 0);
}
