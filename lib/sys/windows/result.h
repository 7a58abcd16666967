/* Turns what Windows says into the library's errors (sys/error.h). */
#ifndef ET_SYS_WINDOWS_RESULT_H
#define ET_SYS_WINDOWS_RESULT_H

#include "sys/socket.h"

/* The result of a Winsock call, or -errno if that is SOCKET_ERROR or INVALID_SOCKET. */
static inline intptr_t
et_or_socket_error(intptr_t result)
{
	return result == SOCKET_ERROR ? -et_socket_error() : result;
}

/* GetLastError, as -errno. */
int et_system_failure(void);

#endif
