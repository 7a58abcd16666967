/* Making, connecting and closing sockets. */
#include "sys/socket.h"

#include <mswsock.h>

#include "sys/descriptor.h"
#include "sys/windows/result.h"

/* Closes the socket if that fails. */
static et_socket_t
with_blocking_mode(et_socket_t fd, enum et_socket_flags flags)
{
	u_long nonblocking = (flags & ET_SOCKET_NONBLOCKING) != 0;
	int err = fd < 0 ? 0 : et_or_socket_error(ioctlsocket(fd, FIONBIO, &nonblocking));
	if (err != 0)
		closesocket(fd);
	return err != 0 ? err : fd;
}

et_socket_t
et_socket_open(int family, int type, enum et_socket_flags flags)
{
	DWORD options = WSA_FLAG_OVERLAPPED |
	                (flags & ET_SOCKET_CLOSE_ON_EXEC ? WSA_FLAG_NO_HANDLE_INHERIT : 0);
	return with_blocking_mode(et_or_socket_error(WSASocketW(family, type, 0, NULL, 0, options)),
	                          flags);
}

/* WSA_FLAG_NO_HANDLE_INHERIT is not always honoured for a duplicate. The first call makes the
 * handle, and Winsock has no way to release it if the second one fails. */
et_socket_t
et_socket_duplicate(et_socket_t fd)
{
	WSAPROTOCOL_INFOW original;
	if (WSADuplicateSocketW(fd, GetCurrentProcessId(), &original) != 0)
		return -et_socket_error();
	SOCKET copy = WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO,
	                         &original, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
	if (copy != INVALID_SOCKET)
		SetHandleInformation((HANDLE)copy, HANDLE_FLAG_INHERIT, 0);
	return with_blocking_mode(et_or_socket_error(copy), ET_SOCKET_NONBLOCKING);
}

int
et_socket_close(et_socket_t fd)
{
	int before = WSAGetLastError();
	int result = et_or_socket_error(closesocket(fd));
	WSASetLastError(before);
	return result;
}

int
et_socket_bind(et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	return et_or_socket_error(bind(fd, address, len));
}

int
et_socket_listen(et_socket_t fd, int backlog)
{
	return et_or_socket_error(listen(fd, backlog));
}

/* The new socket inherits the listener's blocking mode. */
et_socket_t
et_socket_accept(et_socket_t listener, struct sockaddr *peer, socklen_t *len,
                 enum et_socket_flags flags)
{
	et_socket_t fd = et_or_socket_error(accept(listener, peer, len));
	if (fd == -EINTR || fd == -ECONNRESET || fd == -ECONNABORTED)
		return -EAGAIN;
	if (fd >= 0 && flags & ET_SOCKET_CLOSE_ON_EXEC)
		SetHandleInformation((HANDLE)fd, HANDLE_FLAG_INHERIT, 0);
	return with_blocking_mode(fd, flags);
}

int
et_socket_connect(et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	int result = et_or_socket_error(connect(fd, address, len));
	return result == -EAGAIN ? -EINPROGRESS : result;
}

int
et_socket_take_error(et_socket_t fd)
{
	int code;
	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, (char *)&code, &(int){ sizeof code }) == 0)
		WSASetLastError(code);
	return -et_socket_error();
}

/* Windows does this for datagram sockets only. */
int
et_socket_disconnect(et_socket_t fd)
{
	struct sockaddr_storage own;
	socklen_t len = sizeof own;
	int err = et_socket_local_address(fd, (struct sockaddr *)&own, &len);
	struct sockaddr_storage nowhere = { .ss_family = err ? AF_UNSPEC : own.ss_family };
	return err ? err : et_or_socket_error(connect(fd, (struct sockaddr *)&nowhere, len));
}

int
et_socket_shut_down_writing(et_socket_t fd)
{
	return et_or_socket_error(shutdown(fd, SD_SEND));
}

int
et_socket_local_address(et_socket_t fd, struct sockaddr *address, socklen_t *len)
{
	return et_or_socket_error(getsockname(fd, address, len));
}

/* getpeername alone may give the address of a connect that has not succeeded. */
int
et_socket_peer_address(et_socket_t fd, struct sockaddr *address, socklen_t *len)
{
	DWORD seconds = 0;
	if (et_socket_type(fd) == SOCK_STREAM)
		getsockopt(fd, SOL_SOCKET, SO_CONNECT_TIME, (char *)&seconds,
		           &(int){ sizeof seconds });
	if (seconds == MAXDWORD)
		return -ENOTCONN;
	return et_or_socket_error(getpeername(fd, address, len));
}

bool
et_fd_is_open(int fd)
{
	return et_socket_type(fd) >= 0;
}

/* Only sockets can be watched. */
bool
et_fd_is_regular_file(int fd)
{
	return false;
}
