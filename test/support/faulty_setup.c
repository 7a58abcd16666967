/* The calls that make and set up descriptors, with their faults. Those that cannot fail on a valid
 * descriptor, such as fcntl and timerfd_settime, are left alone. */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#endif

#include "support/interpose.h"

const char faulty_setup;

/* macos.h wraps these. */
#undef socket
#undef socketpair

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

INTERPOSE_WEAKLY(int, socket, int family, int type, int protocol)
{
	return FAULT(EMFILE, ENOBUFS) ? -1 : LIBC(socket)(family, type, protocol);
}

INTERPOSE_WEAKLY(int, socketpair, int family, int type, int protocol, int fds[2])
{
	return FAULT(EMFILE) ? -1 : LIBC(socketpair)(family, type, protocol, fds);
}

INTERPOSE_WEAKLY(int, bind, int fd, const struct sockaddr *address, socklen_t len)
{
	return FAULT(EADDRINUSE) ? -1 : LIBC(bind)(fd, address, len);
}

INTERPOSE_WEAKLY(int, listen, int fd, int backlog)
{
	return FAULT(EADDRINUSE) ? -1 : LIBC(listen)(fd, backlog);
}

INTERPOSE_WEAKLY(int, getsockname, int fd, struct sockaddr *address, socklen_t *len)
{
	return FAULT(ENOBUFS) ? -1 : LIBC(getsockname)(fd, address, len);
}

INTERPOSE_WEAKLY(int, getpeername, int fd, struct sockaddr *address, socklen_t *len)
{
	return FAULT(ENOBUFS) ? -1 : LIBC(getpeername)(fd, address, len);
}

INTERPOSE_WEAKLY(int, getsockopt, int fd, int level, int option, void *value, socklen_t *len)
{
	/* Every socket knows its type and its error. */
	if (level != SOL_SOCKET && FAULT(ENOPROTOOPT))
		return -1;
	return LIBC(getsockopt)(fd, level, option, value, len);
}

INTERPOSE_WEAKLY(int, setsockopt, int fd, int level, int option, const void *value, socklen_t len)
{
	return FAULT(ENOPROTOOPT) ? -1 : LIBC(setsockopt)(fd, level, option, value, len);
}

INTERPOSE_WEAKLY(int, getifaddrs, struct ifaddrs **interfaces)
{
	return FAULT(EMFILE) ? -1 : LIBC(getifaddrs)(interfaces);
}

INTERPOSE_WEAKLY(int, pipe, int fds[2])
{
	return FAULT(EMFILE) ? -1 : LIBC(pipe)(fds);
}

#ifndef pipe2
INTERPOSE_WEAKLY(int, pipe2, int fds[2], int flags)
{
	return FAULT(EMFILE) ? -1 : LIBC(pipe2)(fds, flags);
}
#endif

#ifdef __linux__
INTERPOSE_WEAKLY(int, epoll_create1, int flags)
{
	return FAULT(EMFILE) ? -1 : LIBC(epoll_create1)(flags);
}

INTERPOSE_WEAKLY(int, epoll_ctl, int epoll, int operation, int fd, struct epoll_event *event)
{
	if (operation == EPOLL_CTL_ADD && FAULT(ENOMEM, ENOSPC))
		return -1;
	return LIBC(epoll_ctl)(epoll, operation, fd, event);
}

INTERPOSE_WEAKLY(int, eventfd, unsigned count, int flags)
{
	return FAULT(EMFILE) ? -1 : LIBC(eventfd)(count, flags);
}

INTERPOSE_WEAKLY(int, timerfd_create, int clock, int flags)
{
	return FAULT(EMFILE) ? -1 : LIBC(timerfd_create)(clock, flags);
}

INTERPOSE_WEAKLY(int, signalfd, int fd, const sigset_t *signals, int flags)
{
	return fd < 0 && FAULT(EMFILE) ? -1 : LIBC(signalfd)(fd, signals, flags);
}

INTERPOSE_WEAKLY(int, inotify_init1, int flags)
{
	return FAULT(EMFILE) ? -1 : LIBC(inotify_init1)(flags);
}

INTERPOSE_WEAKLY(int, inotify_add_watch, int fd, const char *path, uint32_t mask)
{
	return FAULT(ENOSPC) ? -1 : LIBC(inotify_add_watch)(fd, path, mask);
}

INTERPOSE_WEAKLY(ssize_t, getrandom, void *data, size_t len, unsigned flags)
{
	return FAULT(EINTR) ? -1 : LIBC(getrandom)(data, len, flags);
}
#endif

#ifdef __GLIBC__
INTERPOSE_WEAKLY(int, ioctl, int fd, unsigned long request, ...)
{
	va_list rest;
	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);
	return request == FIONREAD && FAULT(ENOTTY) ? -1 : LIBC(ioctl)(fd, request, argument);
}

/* The libraries use 64-bit offsets, which have calls of their own on a 32-bit system. */
#ifdef __LP64__
#define mmap64 mmap
#define open64 open
#endif

INTERPOSE_WEAKLY(int, open64, const char *path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	mode_t mode =
		flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	return FAULT(EMFILE) ? -1 : LIBC(open64)(path, flags, mode);
}

/* ThreadSanitizer maps memory before it is ready to run instrumented code. */
#ifndef __SANITIZE_THREAD__
INTERPOSE_WEAKLY(void *, mmap64, void *at, size_t len, int access, int flags, int fd,
                 off64_t offset)
{
	return FAULT(ENOMEM) ? MAP_FAILED : LIBC(mmap64)(at, len, access, flags, fd, offset);
}
#endif
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
