/* Setting a socket's options, and asking about its state. */
#include "sys/windows/result.h"

/* Windows 10 has these since version 1709, and MinGW's headers lack them. */
enum { KEEPALIVE_IDLE = 3, KEEPALIVE_PROBES = 16, KEEPALIVE_INTERVAL = 17 };

/* An option that the system lacks has no entry, and so the name 0. SO_REUSEADDR is not needed for a
 * restart here, and would let another process take over the port. */
static const struct {
	int level, name;
} options[] = {
	[ET_OPTION_IPV6_ONLY] = { IPPROTO_IPV6, IPV6_V6ONLY },
	[ET_OPTION_NO_DELAY] = { IPPROTO_TCP, TCP_NODELAY },
	[ET_OPTION_RECEIVE_BUFFER] = { SOL_SOCKET, SO_RCVBUF },
	[ET_OPTION_SEND_BUFFER] = { SOL_SOCKET, SO_SNDBUF },
	[ET_OPTION_KEEPALIVE] = { SOL_SOCKET, SO_KEEPALIVE },
	[ET_OPTION_KEEPALIVE_IDLE] = { IPPROTO_TCP, KEEPALIVE_IDLE },
	[ET_OPTION_KEEPALIVE_INTERVAL] = { IPPROTO_TCP, KEEPALIVE_INTERVAL },
	[ET_OPTION_KEEPALIVE_PROBES] = { IPPROTO_TCP, KEEPALIVE_PROBES },
};

int
et_socket_set_option(et_socket_t fd, enum et_socket_option option, int value)
{
	if (option >= ET_COUNT(options) || options[option].name == 0)
		return 0;
	int err = et_or_socket_error(setsockopt(fd, options[option].level, options[option].name,
	                                        (char *)&value, sizeof value));
	/* An older Windows lacks some of TCP's options. Another kind of socket is refused them. */
	return err == -ENOPROTOOPT && et_socket_type(fd) == SOCK_STREAM ? 0 : err;
}

/* A handle's inheritance is left alone, as in libevent. */
int
et_socket_add_flags(et_socket_t fd, enum et_socket_flags flags)
{
	if (!(flags & ET_SOCKET_NONBLOCKING))
		return 0;
	return et_or_socket_error(ioctlsocket(fd, FIONBIO, &(u_long){ 1 }));
}

int
et_socket_type(et_socket_t fd)
{
	int type;
	int err = et_or_socket_error(
		getsockopt(fd, SOL_SOCKET, SO_TYPE, (char *)&type, &(int){ sizeof type }));
	return err ? err : type;
}

/* No call tells whether a socket is blocking, or keeps one send from waiting. So even TCP is of the
 * kind that is polled before each write. */
enum et_socket_kind
et_socket_kind(et_socket_t fd)
{
	int type = et_socket_type(fd);
	if (type < 0)
		return type == -ENOTSOCK ? ET_KIND_PLAIN : ET_KIND_UNKNOWN;
	return type == SOCK_STREAM ? ET_KIND_OTHER_STREAM : ET_KIND_MESSAGES;
}

bool
et_socket_is_blocking(et_socket_t fd)
{
	return false;
}

int
et_socket_bytes_waiting(et_socket_t fd)
{
	u_long waiting;
	int err = et_or_socket_error(ioctlsocket(fd, FIONREAD, &waiting));
	return err ? err : (int)ET_MIN(waiting, INT32_MAX);
}

ssize_t
et_socket_send_room(et_socket_t fd)
{
	return -ENOSYS;
}

/* Before Windows 10 version 2004, WSAPoll never reports this. */
static bool
connect_has_failed(et_socket_t fd)
{
	fd_set failed = { .fd_count = 1, .fd_array = { fd } };
	return select(0, NULL, NULL, &failed, &(struct timeval){ 0, 0 }) > 0;
}

int
et_socket_readiness(et_socket_t fd, enum et_readiness wanted)
{
	/* POLLHUP comes for a half-close, and asking for it is an error. */
	WSAPOLLFD question = { fd, POLLRDNORM | (wanted & ET_READY_TO_WRITE ? POLLWRNORM : 0), 0 };
	if (WSAPoll(&question, 1, 0) < 0)
		return -et_socket_error();
	int seen = question.revents;
	if (seen == 0 && wanted & ET_READY_TO_WRITE && connect_has_failed(fd))
		return ET_READY_FAILED;
	return (seen & (POLLRDNORM | POLLHUP) ? wanted & ET_READY_TO_READ : 0) |
	       (seen & POLLWRNORM ? ET_READY_TO_WRITE : 0) |
	       (seen & POLLHUP ? ET_READY_PEER_CLOSED : 0) |
	       (seen & (POLLERR | POLLNVAL) ? ET_READY_FAILED : 0);
}

int
et_socket_bytes_unsent(et_socket_t fd)
{
	return -ENOTSUP;
}
