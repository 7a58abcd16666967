/* On Windows a datagram to a closed port makes its socket readable, and the next receive fails with
 * WSAECONNRESET. Wine loses that report. Here the port answers with a marker, which the library's
 * receive turns into the error. */
#include "support/sockets.h"
#include "support/windows/imports.h"

static const char marker[] = "port unreachable";

/* Each refuses for as long as it is connected to itself. */
static struct {
	int fd;
	struct sockaddr_in address;
} closed[4];
static int closed_count;

static bool
is_refused(SOCKET fd, const struct sockaddr *to)
{
	struct sockaddr_in peer, own, other;
	if (to != NULL)
		peer = *(const struct sockaddr_in *)to;
	else if (getpeername(fd, (void *)&peer, &(int){ sizeof peer }) != 0)
		return false;
	for (int i = 0; i < closed_count; i++) {
		if (closed[i].address.sin_port != peer.sin_port ||
		    getpeername(closed[i].fd, (void *)&other, &(int){ sizeof other }) != 0 ||
		    other.sin_port != peer.sin_port)
			continue;
		getsockname(fd, (void *)&own, &(int){ sizeof own });
		own.sin_addr = peer.sin_addr;
		connect(closed[i].fd, (void *)&own, sizeof own);
		ck_assert_int_eq(send(closed[i].fd, marker, sizeof marker, 0), sizeof marker);
		connect(closed[i].fd, (void *)&other, sizeof other);
		return true;
	}
	return false;
}

static int
unless_marker(int result, const char *data, size_t len)
{
	if (result < 0 || len != sizeof marker || memcmp(data, marker, len) != 0)
		return result;
	WSASetLastError(WSAECONNRESET);
	return SOCKET_ERROR;
}

static int WINAPI
send_to(SOCKET fd, const char *data, int len, int flags, const struct sockaddr *to, int to_len)
{
	return is_refused(fd, to) ? len : (sendto)(fd, data, len, flags, to, to_len);
}

static int WINAPI
send_buffers(SOCKET fd, WSABUF *buffers, DWORD count, DWORD *sent, DWORD flags,
             WSAOVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE done)
{
	if (!is_refused(fd, NULL))
		return WSASend(fd, buffers, count, sent, flags, overlapped, done);
	for (*sent = 0; count > 0; count--)
		*sent += buffers[count - 1].len;
	return 0;
}

static int WINAPI
receive_from(SOCKET fd, char *out, int room, int flags, struct sockaddr *from, int *from_len)
{
	int len = (recvfrom)(fd, out, room, flags, from, from_len);
	return unless_marker(len, out, len);
}

static int WINAPI
receive_buffers(SOCKET fd, WSABUF *buffers, DWORD count, DWORD *got, DWORD *flags,
                WSAOVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE done)
{
	int result = WSARecv(fd, buffers, count, got, flags, overlapped, done);
	return unless_marker(result, buffers->buf, *got);
}

void
report_refusals(int fd, const struct sockaddr_in *address)
{
	ck_assert_int_lt(closed_count, COUNT(closed));
	closed[closed_count].fd = fd;
	closed[closed_count++].address = *address;
	replace_import("sendto", send_to);
	replace_import("WSASend", send_buffers);
	replace_import("recvfrom", receive_from);
	replace_import("WSARecv", receive_buffers);
}
