/* Moving bytes through a socket. There is no MSG_DONTWAIT, so these wait on a socket that the
 * program has left blocking, as libevent's calls do; see et_socket_kind. */
#include "sys/windows/result.h"

enum {
	MOST_VECTORS = 128,
	/* One send may swallow a buffer of any size, and hold it all in the kernel. */
	MOST_SENT = 1 << 20,
};

/* Returns how many buffers it filled, with `most` bytes at most. */
static DWORD
to_buffers(const struct iovec *vectors, int count, size_t most, WSABUF buffers[MOST_VECTORS])
{
	int used = 0;
	for (; used < ET_MIN(count, MOST_VECTORS) && most > 0; used++) {
		buffers[used] = (WSABUF){ (ULONG)ET_MIN(vectors[used].iov_len, most),
			                  vectors[used].iov_base };
		most -= buffers[used].len;
	}
	return used;
}

static ssize_t
receive(et_socket_t fd, const struct iovec *vectors, int count, DWORD flags)
{
	WSABUF buffers[MOST_VECTORS];
	DWORD used = to_buffers(vectors, count, INT32_MAX, buffers), got = 0;
	if (WSARecv(fd, buffers, used, &got, &flags, NULL, NULL) == 0)
		return got;
	if (WSAGetLastError() == WSAECONNABORTED) /* libevent takes it for the end of the stream. */
		return 0;
	if (WSAGetLastError() != WSAEMSGSIZE)
		return -et_socket_error();
	/* The datagram was longer, and has filled them all. */
	for (got = 0; used > 0; used--)
		got += buffers[used - 1].len;
	return got;
}

ssize_t
et_socket_receive(et_socket_t fd, void *out, size_t len)
{
	return receive(fd, &(struct iovec){ out, len }, 1, 0);
}

ssize_t
et_socket_peek(et_socket_t fd, void *out, size_t len)
{
	return receive(fd, &(struct iovec){ out, len }, 1, MSG_PEEK);
}

ssize_t
et_socket_send_vectors(et_socket_t fd, const struct iovec *vectors, int count)
{
	WSABUF buffers[MOST_VECTORS];
	DWORD sent, used = to_buffers(vectors, count, MOST_SENT, buffers);
	return WSASend(fd, buffers, used, &sent, 0, NULL, NULL) == 0 ? (ssize_t)sent
	                                                             : -et_socket_error();
}

ssize_t
et_socket_send(et_socket_t fd, const void *data, size_t len)
{
	return et_socket_send_vectors(fd, &(struct iovec){ (void *)data, len }, 1);
}

ssize_t
et_socket_write(et_socket_t fd, const void *data, size_t len)
{
	return et_socket_send(fd, data, len);
}

ssize_t
et_plain_read_vectors(et_socket_t fd, const struct iovec *vectors, int count)
{
	return receive(fd, vectors, count, 0);
}

ssize_t
et_plain_read(et_socket_t fd, void *out, size_t len)
{
	return et_plain_read_vectors(fd, &(struct iovec){ out, len }, 1);
}

ssize_t
et_plain_write(et_socket_t fd, const void *data, size_t len)
{
	return et_socket_send(fd, data, len);
}

ssize_t
et_plain_write_vectors(et_socket_t fd, const struct iovec *vectors, int count)
{
	return et_socket_send_vectors(fd, vectors, count);
}
