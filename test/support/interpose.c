#include "support/interpose.h"

#include <dlfcn.h>
#include <string.h>

atomic_bool faults_armed;
bool (*is_in_library)(const void *code);
int (*pick_fault)(const char *call, const int *faults);

void *
find_in_libc(const char *call)
{
#ifdef __USE_TIME_BITS64
	/* With 64-bit time on a 32-bit system, glibc's headers rename these. */
	static const char *const renamed[][2] = {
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
	};
	for (size_t i = 0; i < sizeof renamed / sizeof renamed[0]; i++)
		if (strcmp(call, renamed[i][0]) == 0)
			return dlsym(RTLD_NEXT, renamed[i][1]);
#endif
	return dlsym(RTLD_NEXT, call);
}
