#include "support/interpose.h"

#include <dlfcn.h>
#include <string.h>

atomic_bool faults_armed;
bool (*is_in_library)(const void *code);
int (*pick_fault)(const char *call, const int *faults);

/* The calls that a system's headers rename. Under the plain name it keeps an older form. */
static const char *const renamed[][2] = {
#if defined(__USE_TIME_BITS64) /* glibc, with 64-bit time on a 32-bit system */
	{ "clock_gettime", "__clock_gettime64" },
	{ "getsockopt", "__getsockopt64" },
	{ "gettimeofday", "__gettimeofday64" },
	{ "ioctl", "__ioctl_time64" },
	{ "recvmmsg", "__recvmmsg64" },
	{ "recvmsg", "__recvmsg64" },
	{ "select", "__select64" },
	{ "sendmmsg", "__sendmmsg64" },
	{ "sendmsg", "__sendmsg64" },
	{ "setsockopt", "__setsockopt64" },
#elif defined(__NetBSD__)
	{ "clock_gettime", "__clock_gettime50" },
	{ "kevent", "__kevent50" },
	{ "select", "__select50" },
	{ "socket", "__socket30" },
#elif defined(__APPLE__)
	{ "select", "select$DARWIN_EXTSN" },
#endif
	{ "", "" },
};

void *
find_in_libc(const char *call)
{
	for (size_t i = 0; renamed[i][0][0] != '\0'; i++)
		if (strcmp(call, renamed[i][0]) == 0)
			return dlsym(RTLD_NEXT, renamed[i][1]);
	return dlsym(RTLD_NEXT, call);
}
