/* The parts of support/sockets.h that deal with resets. */
#include "support/sockets.h"
#include "support/windows/imports.h"

/* Wine takes the error off the socket before a read can have it, but still shows it to a poll. */
static int WINAPI
receive_as_windows_does(SOCKET fd, WSABUF *buffers, DWORD count, DWORD *got, DWORD *flags,
                        WSAOVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE done)
{
	WSAPOLLFD state = { fd, POLLRDNORM };
	int result = WSARecv(fd, buffers, count, got, flags, overlapped, done);
	if (result != 0 || *got > 0 || WSAPoll(&state, 1, 0) != 1 || !(state.revents & POLLERR))
		return result;
	WSASetLastError(WSAECONNRESET);
	return SOCKET_ERROR;
}

void
expect_resets(void)
{
	replace_import("WSARecv", receive_as_windows_does);
}

void
hang_up(int fd)
{
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	close(fd);
}
