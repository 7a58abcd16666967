/* From POSIX's way of failing to ours. */
#ifndef ET_SYS_POSIX_RESULT_H
#define ET_SYS_POSIX_RESULT_H

#include <errno.h>
#include <sys/types.h>

static inline ssize_t
et_or_errno(ssize_t result)
{
	return result < 0 ? -errno : result;
}

#endif
