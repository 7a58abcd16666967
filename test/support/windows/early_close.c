/* Windows tells a poll of the peer's close as soon as it arrives. Wine does so only once the data
 * before it has been read. Here the polls of one socket are given the news. */
#include <winternl.h>

#include "support/sockets.h"
#include "support/windows/imports.h"

enum { AFD_RECEIVE = 0x01, AFD_DISCONNECT = 0x08 };

struct afd_poll {
	LARGE_INTEGER timeout;
	ULONG count, exclusive;
	SOCKET socket;
	ULONG events;
};

static __typeof__(NtDeviceIoControlFile) *real_control;
static HANDLE last_device;
static in_port_t told_port; /* Of the socket whose peer has closed */

static bool
is_told(SOCKET fd)
{
	struct sockaddr_in own;
	return told_port != 0 && getsockname(fd, (void *)&own, &(int){ sizeof own }) == 0 &&
	       own.sin_port == told_port;
}

/* The library's only use of this call is a poll. The unread data ends it at once. */
static NTSTATUS NTAPI
poll_device(HANDLE device, HANDLE event, PIO_APC_ROUTINE routine, void *context,
            IO_STATUS_BLOCK *status, ULONG code, void *in, ULONG in_len, void *out, ULONG out_len)
{
	struct afd_poll *poll = in;
	ULONG asked = poll->events;
	bool tells = asked & AFD_DISCONNECT && is_told(poll->socket);
	if (told_port == 0)
		last_device = device;
	poll->events |= tells ? AFD_RECEIVE : 0;
	NTSTATUS result = real_control(device, event, routine, context, status, code, in, in_len,
	                               out, out_len);
	if (tells && result == 0)
		poll->events = (poll->events & asked) | AFD_DISCONNECT;
	return result;
}

static int WINAPI
poll_socket(WSAPOLLFD *question, ULONG count, int ms)
{
	int ready = WSAPoll(question, count, ms);
	if (ready > 0 && is_told(question->fd))
		question->revents |= POLLHUP;
	return ready;
}

void
shut_down_behind_data(int fd)
{
	struct sockaddr_in peer;
	ck_assert_int_eq(getpeername(fd, (void *)&peer, &(int){ sizeof peer }), 0);
	ck_assert_int_eq(shutdown(fd, SHUT_WR), 0);
	told_port = peer.sin_port;
	replace_import("WSAPoll", poll_socket);
	CancelIoEx(last_device, NULL); /* The backend asks again. */
}

__attribute__((constructor)) static void
watch_polls(void)
{
	real_control = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "NtDeviceIoControlFile");
	replace_import("NtDeviceIoControlFile", poll_device);
	replace_own_import("NtDeviceIoControlFile", poll_device); /* For the backend contract */
}
