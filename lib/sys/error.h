/* The one error vocabulary. Inside the library a failure is a negative errno value, on every
 * system: the platform layer translates what the system says. It becomes the system's own code
 * again only where a program is about to read it. */
#ifndef ET_SYS_ERROR_H
#define ET_SYS_ERROR_H

#include <errno.h>
#include <stdint.h>
#include <string.h>

#ifdef _WIN32
/* As below. The setter sets errno too. */
int et_socket_error(void);
void et_set_socket_error(int err);
const char *et_error_text(int err);

/* The text for one of the system's own codes. It stays valid. */
const char *et_system_error_text(int code);
#else
/* What EVUTIL_SOCKET_ERROR() would give now, as a positive errno value. */
static inline int
et_socket_error(void)
{
	return errno;
}

/* Has EVUTIL_SOCKET_ERROR() give `err`, a positive errno value. Other calls may change it, so this
 * comes last before the program is called or returned to. */
static inline void
et_set_socket_error(int err)
{
	errno = err;
}

static inline const char *
et_error_text(int err)
{
	return strerror(err);
}
#endif

/* Turns a worker's result into libevent's: itself, or -1 with the error set for the program. */
static inline intptr_t
et_public_result(intptr_t result)
{
	if (result >= 0)
		return result;
	et_set_socket_error((int)-result);
	return -1;
}

#endif
