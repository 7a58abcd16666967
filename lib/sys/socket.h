/* Sockets, and the pipes and other descriptors that a program may give in place of one.
 *
 * Each call returns its result, or a negative errno value (sys/error.h). None of them logs, and
 * none tries again after EINTR. */
#ifndef ET_SYS_SOCKET_H
#define ET_SYS_SOCKET_H

#include "sys/address.h"
#include "sys/compiler.h"
#include "sys/error.h"
#include "sys/iovec.h"

/* The same type as evutil_socket_t. A negative one is no socket. Windows keeps a
 * handle's value within 32 bits, so the loop stores either kind as an int. */
#ifdef _WIN32
typedef intptr_t et_socket_t;
#else
typedef int et_socket_t;
#endif

/* Where EVENT_BASE_FLAG_STARTUP_IOCP means something. */
#ifdef _WIN32
enum { ET_HAS_COMPLETION_PORTS = true };
#else
enum { ET_HAS_COMPLETION_PORTS = false };
#endif

/* Making and closing */

enum et_socket_flags {
	ET_SOCKET_NONBLOCKING = 1 << 0,
	ET_SOCKET_CLOSE_ON_EXEC = 1 << 1,
	ET_SOCKET_OURS = ET_SOCKET_NONBLOCKING | ET_SOCKET_CLOSE_ON_EXEC, /* The usual choice. */
};

/* `type` is SOCK_STREAM or SOCK_DGRAM. An Internet socket names its protocol, because sandboxes
 * match on that. */
et_socket_t et_socket_open(int family, int type, enum et_socket_flags flags);

/* As evutil_socketpair. */
int et_socket_pair(int family, int type, int protocol, et_socket_t pair[2]);

/* A second descriptor for the same socket, which closes on exec. */
et_socket_t et_socket_duplicate(et_socket_t fd);

/* Leaves the error that the program sees as it was. */
int et_socket_close(et_socket_t fd);

/* Connections */

int et_socket_bind(et_socket_t fd, const struct sockaddr *address, socklen_t len);
int et_socket_listen(et_socket_t fd, int backlog);

/* The new socket has exactly `flags`, whatever the listener has. -EAGAIN also stands for a signal,
 * and for a connection that broke while it was queued. */
et_socket_t et_socket_accept(et_socket_t listener, struct sockaddr *peer, socklen_t *len,
                             enum et_socket_flags flags);

/* 0 if it is connected already, or -EINPROGRESS if the socket will be writable once it knows. */
int et_socket_connect(et_socket_t fd, const struct sockaddr *address, socklen_t len);

/* The outcome of a connect, or any other error that is pending, which this clears. */
int et_socket_take_error(et_socket_t fd);

/* Abandons a connect, so that the socket can begin another. Only Linux can for a stream. */
int et_socket_disconnect(et_socket_t fd);

/* Tells the peer that no more will be sent. */
int et_socket_shut_down_writing(et_socket_t fd);

int et_socket_local_address(et_socket_t fd, struct sockaddr *address, socklen_t *len);
int et_socket_peer_address(et_socket_t fd, struct sockaddr *address, socklen_t *len);

/* Options */

enum et_socket_option {
	ET_OPTION_REUSE_ADDRESS,
	ET_OPTION_REUSE_PORT,
	ET_OPTION_IPV6_ONLY,
	ET_OPTION_DEFER_ACCEPT,
	ET_OPTION_NO_DELAY,
	ET_OPTION_RECEIVE_BUFFER,
	ET_OPTION_SEND_BUFFER,
	ET_OPTION_KEEPALIVE,
	ET_OPTION_KEEPALIVE_IDLE, /* This and the next are in seconds. */
	ET_OPTION_KEEPALIVE_INTERVAL,
	ET_OPTION_KEEPALIVE_PROBES,
};

/* An option that the system lacks is passed over, with success. */
int et_socket_set_option(et_socket_t fd, enum et_socket_option option, int value);

/* Clears TCP_NODELAY if it is set, and if setting it again will send what has been held back. True
 * if it did. */
#ifdef __linux__
bool et_socket_suspend_no_delay(et_socket_t fd);
#else
static inline bool
et_socket_suspend_no_delay(et_socket_t fd)
{
	return false;
}
#endif

/* Turns these flags on, and leaves the others. */
int et_socket_add_flags(et_socket_t fd, enum et_socket_flags flags);

/* Questions */

/* SOCK_STREAM or another type. -ENOTSOCK for a descriptor of another kind. */
int et_socket_type(et_socket_t fd);

enum et_socket_kind {
	ET_KIND_UNKNOWN,      /* The system would not say. */
	ET_KIND_STREAM,       /* TCP, MPTCP or a Unix stream. */
	ET_KIND_OTHER_STREAM, /* Such as SCTP, which limits a write, or vsock, which needs a poll.
	                       */
	ET_KIND_MESSAGES,
	ET_KIND_PLAIN, /* Not a socket. */
};

/* For TCP this costs one system call. */
enum et_socket_kind et_socket_kind(et_socket_t fd);

bool et_socket_is_blocking(et_socket_t fd);

/* How many bytes could be read now. */
int et_socket_bytes_waiting(et_socket_t fd);

/* How many bytes the system has taken that the peer has not. -ENOTSUP where it does not say. */
int et_socket_bytes_unsent(et_socket_t fd);

/* About how many bytes could be sent now. -ENOSYS where the system does not say. */
ssize_t et_socket_send_room(et_socket_t fd);

enum et_readiness {
	ET_READY_TO_READ = 1 << 0,
	ET_READY_TO_WRITE = 1 << 1,
	ET_READY_PEER_CLOSED = 1 << 2, /* The peer sends no more, though input may be unread. */
	ET_READY_FAILED = 1 << 3,
};

/* Which of `wanted` hold at this moment. The last two bits may come unasked. */
int et_socket_readiness(et_socket_t fd, enum et_readiness wanted);

/* Moving bytes. These take sockets only. They never block, even on a blocking socket, and raise no
 * SIGPIPE. A read gives 0 at the end of the stream. */

ssize_t et_socket_receive(et_socket_t fd, void *out, size_t len);
ssize_t et_socket_peek(et_socket_t fd, void *out, size_t len);
ssize_t et_socket_send(et_socket_t fd, const void *data, size_t len);
ssize_t et_socket_send_vectors(et_socket_t fd, const struct iovec *vectors, int count);

/* As et_socket_send, but on a blocking socket it waits. */
ssize_t et_socket_write(et_socket_t fd, const void *data, size_t len);

/* The same in libevent's system calls, for any descriptor. These may block, or raise SIGPIPE. */

ssize_t et_plain_read(et_socket_t fd, void *out, size_t len);
ssize_t et_plain_write(et_socket_t fd, const void *data, size_t len);
ssize_t et_plain_read_vectors(et_socket_t fd, const struct iovec *vectors, int count);
ssize_t et_plain_write_vectors(et_socket_t fd, const struct iovec *vectors, int count);

#endif
