/* Making, connecting and closing sockets. */
#include "sys/socket.h"

#include <fcntl.h>
#include <unistd.h>

#include "sys/posix/result.h"

#if HAVE_DECL_SOCK_CLOEXEC
static int
type_flags(enum et_socket_flags flags)
{
	return (flags & ET_SOCKET_NONBLOCKING ? SOCK_NONBLOCK : 0) |
	       (flags & ET_SOCKET_CLOSE_ON_EXEC ? SOCK_CLOEXEC : 0);
}
#endif

#if !HAVE_DECL_SOCK_CLOEXEC || !defined(HAVE_ACCEPT4)
/* For a new socket, which on the BSDs may have inherited O_NONBLOCK from its listener. */
static et_socket_t
with_flags(et_socket_t fd, enum et_socket_flags flags)
{
	if (fd < 0)
		return fd;
	int err = et_or_errno(fcntl(fd, F_SETFL, flags & ET_SOCKET_NONBLOCKING ? O_NONBLOCK : 0));
	if (err == 0 && flags & ET_SOCKET_CLOSE_ON_EXEC)
		err = et_or_errno(fcntl(fd, F_SETFD, FD_CLOEXEC));
	if (err)
		close(fd);
	return err ? err : fd;
}
#endif

et_socket_t
et_socket_open(int family, int type, enum et_socket_flags flags)
{
	int protocol = 0;
	if (family == AF_INET || family == AF_INET6)
		protocol = type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_IP;
#if HAVE_DECL_SOCK_CLOEXEC
	return et_or_errno(socket(family, type | type_flags(flags), protocol));
#else
	return with_flags(et_or_errno(socket(family, type, protocol)), flags);
#endif
}

int
et_socket_pair(int family, int type, int protocol, et_socket_t pair[2])
{
	return et_or_errno(socketpair(family, type, protocol, pair));
}

et_socket_t
et_socket_duplicate(et_socket_t fd)
{
	return et_or_errno(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

int
et_socket_close(et_socket_t fd)
{
	int before = errno;
	int result = et_or_errno(close(fd));
	errno = before;
	return result;
}

int
et_socket_bind(et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	return et_or_errno(bind(fd, address, et_exact_address_length(address, len)));
}

int
et_socket_listen(et_socket_t fd, int backlog)
{
	return et_or_errno(listen(fd, backlog));
}

static bool
is_listening(et_socket_t fd)
{
	int yes = 0;
	getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &yes, &(socklen_t){ sizeof yes });
	return yes;
}

/* Linux's accept also gives the errors of a connection that broke in the queue: see accept(2). */
static bool
spares_the_listener(et_socket_t listener, int err)
{
	switch (err) {
	case EINTR:
	case ECONNABORTED:
	case EHOSTDOWN:
	case EHOSTUNREACH:
	case ENETDOWN:
	case ENETUNREACH:
#ifdef ENONET
	case ENONET:
#endif
	case ENOPROTOOPT:
	case EPROTO:
		return true;
	case EOPNOTSUPP: /* A datagram socket gives this too, and for good. */
		return is_listening(listener);
	default:
		return false;
	}
}

et_socket_t
et_socket_accept(et_socket_t listener, struct sockaddr *peer, socklen_t *len,
                 enum et_socket_flags flags)
{
#ifdef HAVE_ACCEPT4
	et_socket_t fd = et_or_errno(accept4(listener, peer, len, type_flags(flags)));
#else
	et_socket_t fd = with_flags(et_or_errno(accept(listener, peer, len)), flags);
#endif
	return fd < 0 && spares_the_listener(listener, -fd) ? -EAGAIN : fd;
}

int
et_socket_connect(et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	int result = et_or_errno(connect(fd, address, et_exact_address_length(address, len)));
	/* A connect goes on after a signal, but for a Unix socket's, which only polls as if it had.
	 */
	return result == -EINTR && address->sa_family != AF_UNIX ? -EINPROGRESS : result;
}

int
et_socket_take_error(et_socket_t fd)
{
	int err;
	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &err, &(socklen_t){ sizeof err }) < 0)
		return -errno;
	return -err;
}

int
et_socket_disconnect(et_socket_t fd)
{
#ifdef HAVE_KQUEUE /* A stream socket of the BSDs gets one connect. */
	if (et_socket_type(fd) == SOCK_STREAM)
		return -ENOTSUP;
#endif
	const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
	int err = et_or_errno(connect(fd, &nowhere, sizeof nowhere));
	return err == -EAFNOSUPPORT ? 0 : err; /* The BSDs disconnect, and then complain. */
}

int
et_socket_shut_down_writing(et_socket_t fd)
{
	return et_or_errno(shutdown(fd, SHUT_WR));
}

int
et_socket_local_address(et_socket_t fd, struct sockaddr *address, socklen_t *len)
{
	return et_or_errno(getsockname(fd, address, len));
}

int
et_socket_peer_address(et_socket_t fd, struct sockaddr *address, socklen_t *len)
{
	return et_or_errno(getpeername(fd, address, len));
}
