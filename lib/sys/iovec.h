/* struct iovec, which is the same type as the public struct evbuffer_iovec. */
#ifndef ET_SYS_IOVEC_H
#define ET_SYS_IOVEC_H

#ifdef _WIN32
#include <stddef.h>

#define iovec evbuffer_iovec
#ifndef EVBUFFER_IOVEC_DEFINED_
#define EVBUFFER_IOVEC_DEFINED_
struct evbuffer_iovec {
	void *iov_base;
	size_t iov_len;
};
#endif
#else
#include <sys/uio.h>
#endif

#endif
