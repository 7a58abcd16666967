/* The calls that move bytes or connections, with the faults that suit the descriptor at hand. */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/sendfile.h>
#endif

#include "support/interpose.h"

const char faulty_io;

enum kind { STREAM, DATAGRAM, CONNECTED_DATAGRAM, PIPE, REGULAR_FILE, OTHER, KINDS };

/* EAGAIN is first, so that it can be left out for a descriptor that blocks. */
static const int read_faults[KINDS][6] = {
	[STREAM] = { EAGAIN, EINTR, SHORT_COUNT, ECONNRESET },
	[DATAGRAM] = { EAGAIN, EINTR, ENOMEM },
	[CONNECTED_DATAGRAM] = { EAGAIN, EINTR, ENOMEM, ECONNREFUSED },
	[PIPE] = { EAGAIN, EINTR, SHORT_COUNT },
	[REGULAR_FILE] = { EINTR, SHORT_COUNT, EIO },
	[OTHER] = { EAGAIN },
};

static const int write_faults[KINDS][6] = {
	[STREAM] = { EAGAIN, EINTR, SHORT_COUNT, ENOBUFS, ECONNRESET },
	[DATAGRAM] = { EAGAIN, EINTR, ENOBUFS },
	[CONNECTED_DATAGRAM] = { EAGAIN, EINTR, ENOBUFS, ECONNREFUSED },
	[PIPE] = { EAGAIN, EINTR, SHORT_COUNT },
	[REGULAR_FILE] = { EINTR, SHORT_COUNT, ENOSPC },
};

static enum kind
kind_of(int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return OTHER;
	if (!S_ISSOCK(status.st_mode))
		return S_ISFIFO(status.st_mode)  ? PIPE
		       : S_ISREG(status.st_mode) ? REGULAR_FILE
		                                 : OTHER;

	int type = 0;
	struct sockaddr_storage peer;
	getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
	if (type == SOCK_STREAM)
		return STREAM;
	return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer }) == 0
	               ? CONNECTED_DATAGRAM
	               : DATAGRAM;
}

static const int *
possible(const int *faults, int fd, int flags)
{
	bool blocks = !(flags & MSG_DONTWAIT) && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
	return faults + (blocks && faults[0] == EAGAIN);
}

static const int *
faults_of_read(int fd, int flags)
{
	return possible(read_faults[kind_of(fd)], fd, flags);
}

static const int *
faults_of_write(int fd, int flags)
{
	return possible(write_faults[kind_of(fd)], fd, flags);
}

/* A wake-up's few bytes are refused only by a pipe that is full, and so already rings. */
static const int *
faults_of_plain_write(int fd, size_t len)
{
	return len <= sizeof(uint64_t) && kind_of(fd) == PIPE ? write_faults[OTHER]
	                                                      : faults_of_write(fd, 0);
}

/* Leaves both ends as a reset would. */
static void
reset(int fd)
{
	int saved = errno, pending;
	(void)connect(fd, &(struct sockaddr){ .sa_family = AF_UNSPEC }, sizeof(struct sockaddr));
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &pending, &(socklen_t){ sizeof pending });
	shutdown(fd, SHUT_RDWR);
	errno = saved;
}

/* Whether the call is to fail outright. */
static bool
fails(int fd, int fault)
{
	if (fault == ECONNRESET || fault == ENOTCONN)
		reset(fd);
	return fault > 0;
}

static size_t
to_read(size_t len, int fault)
{
	return fault == SHORT_COUNT && len > 0 ? 1 : len;
}

static size_t
to_write(size_t len, int fault)
{
	return fault == SHORT_COUNT ? len - len / 2 : len;
}

/* The first vector that is not empty. */
static struct iovec
first_of(const struct iovec *vectors, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (vectors[i].iov_len > 0)
			return vectors[i];
	return (struct iovec){ 0 };
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

INTERPOSE_WEAKLY(ssize_t, read, int fd, void *data, size_t len)
{
	int fault = FAULT_FROM(faults_of_read(fd, 0));
	return fails(fd, fault) ? -1 : LIBC(read)(fd, data, to_read(len, fault));
}

INTERPOSE_WEAKLY(ssize_t, recv, int fd, void *data, size_t len, int flags)
{
	int fault = FAULT_FROM(faults_of_read(fd, flags));
	return fails(fd, fault) ? -1 : LIBC(recv)(fd, data, to_read(len, fault), flags);
}

INTERPOSE_WEAKLY(ssize_t, recvfrom, int fd, void *data, size_t len, int flags,
                 struct sockaddr *from, socklen_t *from_len)
{
	int fault = FAULT_FROM(faults_of_read(fd, flags));
	return fails(fd, fault)
	               ? -1
	               : LIBC(recvfrom)(fd, data, to_read(len, fault), flags, from, from_len);
}

INTERPOSE_WEAKLY(ssize_t, readv, int fd, const struct iovec *vectors, int count)
{
	int fault = FAULT_FROM(faults_of_read(fd, 0));
	if (fault != SHORT_COUNT)
		return fails(fd, fault) ? -1 : LIBC(readv)(fd, vectors, count);
	struct iovec first = first_of(vectors, count);
	return read(fd, first.iov_base, to_read(first.iov_len, fault));
}

INTERPOSE_WEAKLY(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
	return fails(fd, FAULT_FROM(faults_of_read(fd, flags))) ? -1
	                                                        : LIBC(recvmsg)(fd, message, flags);
}

INTERPOSE_WEAKLY(ssize_t, write, int fd, const void *data, size_t len)
{
	int fault = FAULT_FROM(faults_of_plain_write(fd, len));
	return fails(fd, fault) ? -1 : LIBC(write)(fd, data, to_write(len, fault));
}

INTERPOSE_WEAKLY(ssize_t, send, int fd, const void *data, size_t len, int flags)
{
	int fault = FAULT_FROM(faults_of_write(fd, flags));
	return fails(fd, fault) ? -1 : LIBC(send)(fd, data, to_write(len, fault), flags);
}

INTERPOSE_WEAKLY(ssize_t, sendto, int fd, const void *data, size_t len, int flags,
                 const struct sockaddr *to, socklen_t to_len)
{
	int fault = FAULT_FROM(faults_of_write(fd, flags));
	return fails(fd, fault) ? -1
	                        : LIBC(sendto)(fd, data, to_write(len, fault), flags, to, to_len);
}

INTERPOSE_WEAKLY(ssize_t, writev, int fd, const struct iovec *vectors, int count)
{
	int fault = FAULT_FROM(faults_of_write(fd, 0));
	if (fault != SHORT_COUNT)
		return fails(fd, fault) ? -1 : LIBC(writev)(fd, vectors, count);
	struct iovec first = first_of(vectors, count);
	return write(fd, first.iov_base, to_write(first.iov_len, fault));
}

INTERPOSE_WEAKLY(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags)
{
	int fault = FAULT_FROM(faults_of_write(fd, flags));
	if (fault != SHORT_COUNT)
		return fails(fd, fault) ? -1 : LIBC(sendmsg)(fd, message, flags);
	struct iovec first = first_of(message->msg_iov, message->msg_iovlen);
	return send(fd, first.iov_base, to_write(first.iov_len, fault), flags);
}

INTERPOSE_WEAKLY(int, shutdown, int fd, int how)
{
	return fails(fd, FAULT(ENOTCONN)) ? -1 : LIBC(shutdown)(fd, how);
}

/* Whether to fail. A connection that is said to be aborted leaves the queue. */
static bool
accept_fails(int listener, int fault)
{
	if (fault == ECONNABORTED) {
		int fd = accept(listener, NULL, NULL);
		if (fd >= 0) {
			reset(fd);
			close(fd);
		}
		errno = fault;
	}
	return fault != 0;
}

static const int accept_faults[] = { EAGAIN, EINTR,        ECONNABORTED, EMFILE, ENOBUFS,
	                             EPROTO, EHOSTUNREACH, EOPNOTSUPP,   0 };

INTERPOSE_WEAKLY(int, accept, int fd, struct sockaddr *peer, socklen_t *len)
{
	int fault = FAULT_FROM(possible(accept_faults, fd, 0));
	return accept_fails(fd, fault) ? -1 : LIBC(accept)(fd, peer, len);
}

#ifndef accept4
INTERPOSE_WEAKLY(int, accept4, int fd, struct sockaddr *peer, socklen_t *len, int flags)
{
	int fault = FAULT_FROM(possible(accept_faults, fd, 0));
	return accept_fails(fd, fault) ? -1 : LIBC(accept4)(fd, peer, len, flags);
}
#endif

static const int *
faults_of_connect(int fd, const struct sockaddr *to)
{
	static const int of_stream[] = { EINTR, ECONNREFUSED, ENETUNREACH, EADDRNOTAVAIL, 0 };
	static const int of_datagram[] = { ENETUNREACH, 0 }, none[] = { 0 };
	if (to == NULL || to->sa_family == AF_UNSPEC)
		return none;
	return kind_of(fd) == STREAM ? of_stream : of_datagram;
}

INTERPOSE_WEAKLY(int, connect, int fd, const struct sockaddr *to, socklen_t len)
{
	int fault = FAULT_FROM(faults_of_connect(fd, to));
	if (fault != EINTR)
		return fault ? -1 : LIBC(connect)(fd, to, len);
	/* An interrupted connection goes on being made. */
	if (LIBC(connect)(fd, to, len) == 0 || errno == EINPROGRESS)
		errno = EINTR;
	return -1;
}

#ifdef __GLIBC__
INTERPOSE_WEAKLY(int, recvmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags,
                 struct timespec *timeout)
{
	int fault = FAULT_FROM(faults_of_read(fd, flags));
	return fails(fd, fault) ? -1 : LIBC(recvmmsg)(fd, messages, count, flags, timeout);
}

INTERPOSE_WEAKLY(int, sendmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags)
{
	int fault = FAULT(EAGAIN, EINTR, SHORT_COUNT, ENOBUFS);
	return fails(fd, fault) ? -1 : LIBC(sendmmsg)(fd, messages, to_write(count, fault), flags);
}

/* The libraries use 64-bit offsets, which have calls of their own on a 32-bit system. */
#ifdef __LP64__
#define pread64 pread
#define sendfile64 sendfile
#endif

INTERPOSE_WEAKLY(ssize_t, pread64, int fd, void *data, size_t len, off64_t offset)
{
	int fault = FAULT_FROM(faults_of_read(fd, 0));
	return fails(fd, fault) ? -1 : LIBC(pread64)(fd, data, to_read(len, fault), offset);
}

INTERPOSE_WEAKLY(ssize_t, sendfile64, int fd, int file, off64_t *offset, size_t len)
{
	int fault = FAULT_FROM(faults_of_write(fd, 0));
	return fails(fd, fault) ? -1 : LIBC(sendfile64)(fd, file, offset, to_write(len, fault));
}
#endif

#ifdef SPLICE_F_NONBLOCK
/* One end is a pipe of the library's own, and the faults are the socket's. */
INTERPOSE_WEAKLY(ssize_t, splice, int in, off64_t *in_offset, int out, off64_t *out_offset,
                 size_t len, unsigned flags)
{
	bool reads = fcntl(out, F_GETPIPE_SZ) > 0;
	int fault = FAULT_FROM(reads ? faults_of_read(in, 0) : faults_of_write(out, 0));
	if (fails(reads ? in : out, fault))
		return -1;
	return LIBC(splice)(in, in_offset, out, out_offset,
	                    reads ? to_read(len, fault) : to_write(len, fault), flags);
}
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
