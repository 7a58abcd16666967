/* The calls that support/faults.h makes fail, with the faults that suit each. Only the DLLs'
 * imports are replaced, so the test's own calls never fail, and neither do OpenSSL's. */
#include <stdint.h>

#include "support/fake_time.h"
#include "support/interpose.h"
#include "support/windows/imports.h"

enum { MAX_CALLS = 40, MAX_HANDLES = 1024 };

atomic_bool faults_armed;
bool (*is_in_library)(const void *code);
int (*pick_fault)(const char *call, const int *faults);

static struct {
	const char *import;
	void *replacement, **next;
} calls[MAX_CALLS];
static int call_count;

/* Begins a replacement. What the library called before, which may be a stand-in, is NEXT(name). */
#define REPLACE(type, name, ...)                                                                   \
	static type faulty_##name(__VA_ARGS__);                                                    \
	static void *next_##name;                                                                  \
	__attribute__((constructor)) static void list_##name(void)                                 \
	{                                                                                          \
		calls[call_count].import = #name;                                                  \
		calls[call_count].replacement = faulty_##name;                                     \
		calls[call_count++].next = &next_##name;                                           \
	}                                                                                          \
	static type faulty_##name(__VA_ARGS__)
#define NEXT(name) ((__typeof__(faulty_##name) *)next_##name)

/* As FAULT_FROM, and an error is left where Windows keeps it. */
static int
fault_in(const char *call, const int *faults)
{
	int fault = faults_armed ? pick_fault(call, faults) : 0;
	if (fault > 0)
		set_socket_errno(fault);
	return fault;
}

#define LIST(...) ((const int[]){ __VA_ARGS__, 0 })

/* Calls that only fail outright. On x64 the caller owns the room for the arguments, so one
 * signature passes on those of any call. */

typedef intptr_t word;

#define FAILS_WITH(name, result, ...)                                                              \
	REPLACE(word, name, word a, word b, word c, word d, word e, word f, word g, word h,        \
	        word i, word j, word k)                                                            \
	{                                                                                          \
		return fault_in(#name, LIST(__VA_ARGS__))                                          \
		               ? (word)(result)                                                    \
		               : NEXT(name)(a, b, c, d, e, f, g, h, i, j, k);                      \
	}

static const LONG status_insufficient_resources = (LONG)0xc000009a;

FAILS_WITH(WSADuplicateSocketW, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(WSAIoctl, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(WSAPoll, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(select, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(bind, SOCKET_ERROR, EADDRINUSE)
FAILS_WITH(listen, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(connect, SOCKET_ERROR, ENETUNREACH, EADDRNOTAVAIL)
FAILS_WITH(getsockname, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(getpeername, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(setsockopt, SOCKET_ERROR, ENOBUFS)
FAILS_WITH(recvfrom, SOCKET_ERROR, EAGAIN, ENOBUFS, ECONNRESET)
FAILS_WITH(sendto, SOCKET_ERROR, EAGAIN, ENOBUFS)
FAILS_WITH(CreateIoCompletionPort, NULL, ENOMEM)
FAILS_WITH(NtCreateFile, status_insufficient_resources, ENOMEM)
FAILS_WITH(CreateFileA, INVALID_HANDLE_VALUE, ENOMEM)
FAILS_WITH(ReOpenFile, INVALID_HANDLE_VALUE, ENOMEM)
FAILS_WITH(ReadFile, FALSE, ENOMEM)
FAILS_WITH(WriteFile, FALSE, ENOMEM)
FAILS_WITH(CreateFileMappingW, NULL, ENOMEM)
FAILS_WITH(MapViewOfFile, NULL, ENOMEM)
FAILS_WITH(_open, -1, EMFILE)
FAILS_WITH(_open_osfhandle, -1, EMFILE)
FAILS_WITH(_beginthreadex, 0, ENOMEM)

REPLACE(LONG, NtDeviceIoControlFile, word a, word b, word c, word d, word e, word f, word g, word h,
        word i, word j)
{
	if (!fault_in("NtDeviceIoControlFile", LIST(ENOMEM)))
		return NEXT(NtDeviceIoControlFile)(a, b, c, d, e, f, g, h, i, j);
	fake_time_abandon_poll();
	return status_insufficient_resources;
}

/* Streams */

/* The second half of a duplication is spared: see et_socket_duplicate. */
REPLACE(SOCKET, WSASocketW, int family, int type, int protocol, void *original, GROUP group,
        DWORD flags)
{
	if (original == NULL && fault_in("WSASocketW", LIST(EMFILE, ENOBUFS)))
		return INVALID_SOCKET;
	return NEXT(WSASocketW)(family, type, protocol, original, group, flags);
}

/* What the library has made of each socket in a scene. A test's own are taken not to block. Only
 * the ends of a wake-up are made blocking first and nonblocking later. */
static _Atomic enum mode { NONBLOCKING, BLOCKING, WAKE_UP } modes[MAX_HANDLES];

REPLACE(int, ioctlsocket, SOCKET fd, long command, u_long *value)
{
	if (fault_in("ioctlsocket", LIST(ENETDOWN)))
		return SOCKET_ERROR;
	if (faults_armed && command == (long)FIONBIO && fd < MAX_HANDLES)
		modes[fd] = *value == 0 ? BLOCKING : modes[fd] == BLOCKING ? WAKE_UP : NONBLOCKING;
	return NEXT(ioctlsocket)(fd, command, value);
}

REPLACE(int, closesocket, SOCKET fd)
{
	if (fd < MAX_HANDLES)
		modes[fd] = NONBLOCKING;
	return NEXT(closesocket)(fd);
}

/* EAGAIN is first in each list, and is left out for a socket that blocks. A wake-up has no peer to
 * reset it, and its byte is refused only by a socket that is full, and so already rings. */
static const int *
possible(const int *faults, SOCKET fd)
{
	static const int none[] = { 0 };
	enum mode mode = fd < MAX_HANDLES ? modes[fd] : NONBLOCKING;
	return mode == WAKE_UP ? none : faults + (mode == BLOCKING);
}

/* Whether the call is to fail outright. After a reset, nothing more passes either way. */
static bool
fails(SOCKET fd, int fault)
{
	if (fault == ECONNRESET) {
		shutdown(fd, SD_BOTH);
		set_socket_errno(fault);
	}
	return fault > 0;
}

REPLACE(SOCKET, accept, SOCKET fd, struct sockaddr *peer, int *len)
{
	if (fault_in("accept", possible(LIST(EAGAIN, EMFILE, ENOBUFS), fd)))
		return INVALID_SOCKET;
	return NEXT(accept)(fd, peer, len);
}

REPLACE(int, WSARecv, SOCKET fd, WSABUF *buffers, DWORD count, DWORD *got, DWORD *flags,
        void *overlapped, void *done)
{
	int fault = fault_in("WSARecv", possible(LIST(EAGAIN, SHORT_COUNT, ECONNRESET), fd));
	if (fault == SHORT_COUNT && count > 0 && buffers->len > 0)
		return NEXT(WSARecv)(fd, &(WSABUF){ 1, buffers->buf }, 1, got, flags, NULL, NULL);
	return fails(fd, fault) ? SOCKET_ERROR
	                        : NEXT(WSARecv)(fd, buffers, count, got, flags, overlapped, done);
}

REPLACE(int, WSASend, SOCKET fd, WSABUF *buffers, DWORD count, DWORD *sent, DWORD flags,
        void *overlapped, void *done)
{
	int fault =
		fault_in("WSASend", possible(LIST(EAGAIN, SHORT_COUNT, ENOBUFS, ECONNRESET), fd));
	if (fault == SHORT_COUNT && count > 0 && buffers->len > 0) {
		WSABUF half = { buffers->len - buffers->len / 2, buffers->buf };
		return NEXT(WSASend)(fd, &half, 1, sent, flags, NULL, NULL);
	}
	return fails(fd, fault) ? SOCKET_ERROR
	                        : NEXT(WSASend)(fd, buffers, count, sent, flags, overlapped, done);
}

void
replace_faulty_calls(void)
{
	for (int i = 0; i < call_count; i++) {
		if (*calls[i].next == NULL)
			*calls[i].next = replace_import(calls[i].import, calls[i].replacement);
	}
}

int
count_handles(void)
{
	int count = 0;
	for (int handle = 4; handle < MAX_HANDLES; handle += 4)
		count += GetHandleInformation(LongToHandle(handle), &(DWORD){ 0 }) != 0;
	return count;
}
