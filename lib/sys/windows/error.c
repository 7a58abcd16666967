/* Winsock's and the system's error codes, to and from errno values. A Winsock code that has no
 * errno value stands for itself: they begin at 10000, far above any of those. */
#include "sys/error.h"

#include <stdio.h>
#include <string.h>

#include "sys/thread.h"
#include "sys/windows/result.h"

/* In each direction the first match counts. */
static const struct {
	int code, err;
} errors[] = {
#define SAME(name)                                                                                 \
	{                                                                                          \
		WSA##name, name                                                                    \
	}
	{ WSAEWOULDBLOCK, EAGAIN },
	{ WSAEWOULDBLOCK, EINPROGRESS },
	{ WSAESHUTDOWN, EPIPE },
	{ WSA_NOT_ENOUGH_MEMORY, ENOMEM },
	SAME(EACCES),
	SAME(EADDRINUSE),
	SAME(EADDRNOTAVAIL),
	SAME(EAFNOSUPPORT),
	SAME(EALREADY),
	SAME(EBADF),
	SAME(ECONNABORTED),
	SAME(ECONNREFUSED),
	SAME(ECONNRESET),
	SAME(EDESTADDRREQ),
	SAME(EFAULT),
	SAME(EHOSTUNREACH),
	SAME(EINTR),
	SAME(EINVAL),
	SAME(EISCONN),
	SAME(EMFILE),
	SAME(EMSGSIZE),
	SAME(ENAMETOOLONG),
	SAME(ENETDOWN),
	SAME(ENETRESET),
	SAME(ENETUNREACH),
	SAME(ENOBUFS),
	SAME(ENOPROTOOPT),
	SAME(ENOTCONN),
	SAME(ENOTSOCK),
	SAME(EOPNOTSUPP),
	SAME(EPROTONOSUPPORT),
	SAME(EPROTOTYPE),
	SAME(ETIMEDOUT),
	{ WSAEWOULDBLOCK, EWOULDBLOCK },
	{ WSAEOPNOTSUPP, ENOTSUP },
	{ ERROR_OUTOFMEMORY, ENOMEM },
	{ ERROR_NO_SYSTEM_RESOURCES, ENOMEM },
	{ ERROR_ACCESS_DENIED, EACCES },
	{ ERROR_ACCESS_DENIED, EPERM },
	{ ERROR_INVALID_HANDLE, EBADF },
	{ ERROR_INVALID_PARAMETER, EINVAL },
	{ ERROR_FILE_NOT_FOUND, ENOENT },
	{ ERROR_PATH_NOT_FOUND, ENOENT },
	{ ERROR_TOO_MANY_OPEN_FILES, EMFILE },
	{ ERROR_DISK_FULL, ENOSPC },
	{ ERROR_BUSY, EBUSY },
	{ ERROR_LOCK_VIOLATION, EBUSY },
	{ ERROR_INVALID_DATA, EPROTO },
	{ ERROR_CALL_NOT_IMPLEMENTED, ENOSYS },
	{ 0, 0 },
};

int
et_socket_error(void)
{
	int code = WSAGetLastError();
	for (size_t i = 0; i < ET_COUNT(errors); i++) {
		if (errors[i].code == code)
			return errors[i].err;
	}
	return code >= WSABASEERR ? code : EIO;
}

int
et_system_failure(void)
{
	int err = et_socket_error(); /* Winsock keeps its error where the system does. */
	return err != 0 ? -err : -EIO;
}

static int
code_of(int err)
{
	for (size_t i = 0; i < ET_COUNT(errors); i++) {
		if (errors[i].err == err)
			return errors[i].code;
	}
	return err >= WSABASEERR ? err : ERROR_GEN_FAILURE;
}

void
et_set_socket_error(int err)
{
	errno = err;
	WSASetLastError(code_of(err));
}

static void
describe(int code, char *text, size_t room)
{
	DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
	              FORMAT_MESSAGE_MAX_WIDTH_MASK;
	DWORD len = FormatMessageA(flags, NULL, code, 0, text, (DWORD)room, NULL);
	while (len > 0 && (unsigned char)text[len - 1] <= ' ')
		text[--len] = '\0';
	if (len == 0)
		snprintf(text, room, "Error %d", code);
}

/* The texts must outlive the call, so they are kept. There is room for all of Winsock's. */
const char *
et_system_error_text(int code)
{
	static struct {
		int code;
		char text[320];
	} known[160];
	static size_t count;
	static struct et_mutex mutex = ET_MUTEX_INIT;

	DWORD before = GetLastError();
	et_mutex_lock(&mutex);
	size_t i = 0;
	while (i < count && known[i].code != code)
		i++;
	if (i == count && count < ET_COUNT(known)) {
		known[count++].code = code;
		describe(code, known[i].text, sizeof known[i].text);
	}
	et_mutex_unlock(&mutex);
	SetLastError(before);
	return i < ET_COUNT(known) ? known[i].text : "Unknown error";
}

/* The C runtime has no texts for the errno values of sockets. */
const char *
et_error_text(int err)
{
	return err < EADDRINUSE ? strerror(err) : et_system_error_text(code_of(err));
}
