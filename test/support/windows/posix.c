/* The calls of posix.h, and the parts of test/support that need a form of their own here. */
#include <stdarg.h>

#include <event2/util.h>

#include "support/interpose.h"
#include "support/sockets.h"
#include "support/test.h"

#define SAME(name)                                                                                 \
	{                                                                                          \
		WSA##name, name                                                                    \
	}
static const int errors[][2] = {
	{ 0, 0 },
	{ WSAEWOULDBLOCK, EAGAIN },
	{ WSAESHUTDOWN, EPIPE },
	{ WSAENOTSOCK, EBADF },
	{ WSA_NOT_ENOUGH_MEMORY, ENOMEM },
	{ ERROR_INVALID_DATA, EPROTO },
	SAME(EADDRINUSE),
	SAME(EADDRNOTAVAIL),
	SAME(EAFNOSUPPORT),
	SAME(EBADF),
	SAME(ECONNABORTED),
	SAME(ECONNREFUSED),
	SAME(ECONNRESET),
	SAME(EINVAL),
	SAME(EMFILE),
	SAME(ENETDOWN),
	SAME(ENETUNREACH),
	SAME(ENOBUFS),
	SAME(ENOTCONN),
	SAME(EOPNOTSUPP),
	SAME(ETIMEDOUT),
};

int
socket_errno(void)
{
	for (int i = 0; i < COUNT(errors); i++) {
		if (errors[i][0] == WSAGetLastError())
			return errors[i][1];
	}
	return EIO;
}

void
set_socket_errno(int err)
{
	int i = 0;
	while (errors[i][1] != err)
		ck_assert_int_lt(++i, COUNT(errors));
	WSASetLastError(errors[i][0]);
	errno = err;
}

int
with_errno(intptr_t result)
{
	if (result >= 0)
		return (int)result;
	errno = socket_errno();
	return -1;
}

static bool
is_socket(int fd)
{
	int type, len = sizeof type;
	return (getsockopt)(fd, SOL_SOCKET, SO_TYPE, (char *)&type, &len) == 0;
}

static int
with_mode(int fd, int flags)
{
	if (fd >= 0)
		ioctlsocket(fd, FIONBIO, &(u_long){ (flags & SOCK_NONBLOCK) != 0 });
	return fd;
}

int
posix_close(int fd)
{
	return is_socket(fd) ? with_errno(closesocket(fd)) : _close(fd);
}

int
posix_dup(int fd)
{
	WSAPROTOCOL_INFOW original;
	if (!is_socket(fd))
		return _dup(fd);
	if (with_errno(WSADuplicateSocketW(fd, GetCurrentProcessId(), &original)) != 0)
		return -1;
	return with_errno(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO,
	                             &original, 0, WSA_FLAG_OVERLAPPED));
}

int
posix_fcntl(int fd, int command, ...)
{
	if (command == F_GETFL)
		skip_for_lack_of("a way to ask whether a socket blocks");
	if (command == F_GETFD) {
		DWORD flags;
		errno = EBADF;
		if (!GetHandleInformation((HANDLE)(is_socket(fd) ? fd : _get_osfhandle(fd)),
		                          &flags) ||
		    (!is_socket(fd) && _get_osfhandle(fd) == -1))
			return -1;
		return flags & HANDLE_FLAG_INHERIT ? 0 : FD_CLOEXEC;
	}
	va_list values;
	va_start(values, command);
	if (command == F_SETFL)
		with_mode(fd, va_arg(values, int));
	va_end(values);
	return 0;
}

ssize_t
posix_read(int fd, void *out, size_t len)
{
	return is_socket(fd) ? recv(fd, out, (int)len, 0) : _read(fd, out, (unsigned)len);
}

ssize_t
posix_write(int fd, const void *data, size_t len)
{
	return is_socket(fd) ? send(fd, data, (int)len, 0) : _write(fd, data, (unsigned)len);
}

int
posix_socket(int family, int type, int protocol)
{
	if (family == AF_UNIX)
		skip_for_lack_of("Unix sockets");
	return with_mode(
		with_errno((socket)(family, type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC), protocol)),
		type);
}

int
posix_socketpair(int family, int type, int protocol, int fds[2])
{
	evutil_socket_t ends[2];
	if ((type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != SOCK_STREAM)
		skip_for_lack_of("Unix sockets");
	bool was_armed = atomic_exchange(&faults_armed, false); /* The calls are the test's own. */
	int result = evutil_socketpair(AF_INET, SOCK_STREAM, 0, ends);
	faults_armed = was_armed;
	if (result != 0)
		return -1;
	for (int i = 0; i < 2; i++) {
		fds[i] = with_mode((int)ends[i], type);
		/* TCP's own buffers would grow to megabytes. */
		setsockopt(fds[i], SOL_SOCKET, SO_SNDBUF, &(int){ 64 << 10 }, sizeof(int));
		setsockopt(fds[i], SOL_SOCKET, SO_RCVBUF, &(int){ 64 << 10 }, sizeof(int));
	}
	return 0;
}

int
accept4(int listener, struct sockaddr *peer, int *len, int flags)
{
	return with_mode(with_errno((accept)(listener, peer, len)), flags);
}

int
sigaction(int number, const struct sigaction *wanted, struct sigaction *current)
{
	if (wanted != NULL)
		kill();
	*current = (struct sigaction){ .sa_handler = signal(number, SIG_IGN) };
	signal(number, current->sa_handler);
	return 0;
}

/* OpenSSL may have another C runtime, which keeps its own copy of the environment. */
int
setenv(const char *name, const char *value, int replace)
{
	HMODULE other = GetModuleHandleA("ucrtbase");
	if (other != NULL)
		((int (*)(const char *, const char *))GetProcAddress(other, "_putenv_s"))(name,
		                                                                          value);
	return _putenv_s(name, value);
}

int
unsetenv(const char *name)
{
	return _putenv_s(name, "");
}

void *
memmem(const void *text, size_t len, const void *wanted, size_t wanted_len)
{
	for (size_t at = 0; at + wanted_len <= len; at++) {
		if (memcmp((const char *)text + at, wanted, wanted_len) == 0)
			return (char *)text + at;
	}
	return NULL;
}

char *
posix_stpcpy(char *to, const char *from)
{
	return (char *)mempcpy(to, from, strlen(from) + 1) - 1;
}

/* The runtime's own goes in the root of the drive. */
FILE *
posix_tmpfile(void)
{
	char folder[MAX_PATH], path[MAX_PATH];
	GetTempPathA(sizeof folder, folder);
	return GetTempFileNameA(folder, "evt", 0, path) ? fopen(path, "w+bD") : NULL;
}

void
allow_most_descriptors(void)
{
}

void
exhaust_descriptors(void)
{
	skip_for_lack_of("a limit on descriptors");
}

void
release_descriptors(void)
{
}

const char *
path_to_reopen(FILE *file)
{
	skip_for_lack_of("/dev/fd");
}
