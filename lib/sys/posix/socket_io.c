/* Moving bytes through a socket or another descriptor. */
#include "sys/socket.h"

#include <unistd.h>

#include "sys/posix/result.h"

enum { SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL };

/* macOS may give EPROTOTYPE while the peer is closing. */
static ssize_t
send_result(ssize_t sent)
{
	return sent < 0 && errno == EPROTOTYPE ? -ECONNRESET : et_or_errno(sent);
}

ssize_t
et_socket_receive(et_socket_t fd, void *out, size_t len)
{
	return et_or_errno(recv(fd, out, len, MSG_DONTWAIT));
}

ssize_t
et_socket_peek(et_socket_t fd, void *out, size_t len)
{
	return et_or_errno(recv(fd, out, len, MSG_DONTWAIT | MSG_PEEK));
}

ssize_t
et_socket_send(et_socket_t fd, const void *data, size_t len)
{
	return send_result(send(fd, data, len, SEND_FLAGS));
}

ssize_t
et_socket_write(et_socket_t fd, const void *data, size_t len)
{
	return send_result(send(fd, data, len, SEND_FLAGS & ~MSG_DONTWAIT));
}

ssize_t
et_socket_send_vectors(et_socket_t fd, const struct iovec *vectors, int count)
{
	struct msghdr message = { .msg_iov = (struct iovec *)vectors, .msg_iovlen = count };
	return send_result(sendmsg(fd, &message, SEND_FLAGS));
}

ssize_t
et_plain_read(et_socket_t fd, void *out, size_t len)
{
	return et_or_errno(read(fd, out, len));
}

ssize_t
et_plain_write(et_socket_t fd, const void *data, size_t len)
{
	return et_or_errno(write(fd, data, len));
}

ssize_t
et_plain_read_vectors(et_socket_t fd, const struct iovec *vectors, int count)
{
	return et_or_errno(readv(fd, vectors, count));
}

ssize_t
et_plain_write_vectors(et_socket_t fd, const struct iovec *vectors, int count)
{
	return et_or_errno(writev(fd, vectors, count));
}
