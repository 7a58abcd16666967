/* Setting a socket's options, and asking about its state. */
#include "sys/socket.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <time.h>
#ifdef HAVE_KQUEUE
#include <sys/event.h>
#endif
#ifdef HAVE_LINUX_SOCK_DIAG_H
#include <linux/sock_diag.h>
#endif

#include "sys/posix/result.h"

#ifndef TCP_KEEPIDLE
#define TCP_KEEPIDLE TCP_KEEPALIVE /* macOS's name */
#endif

/* An option that the system lacks has no entry, and so the name 0. */
static const struct {
	int level, name;
} options[] = {
	[ET_OPTION_REUSE_ADDRESS] = { SOL_SOCKET, SO_REUSEADDR },
#ifdef __linux__ /* Elsewhere it spreads no load, and libevent leaves it alone. */
	[ET_OPTION_REUSE_PORT] = { SOL_SOCKET, SO_REUSEPORT },
#endif
	[ET_OPTION_IPV6_ONLY] = { IPPROTO_IPV6, IPV6_V6ONLY },
#ifdef TCP_DEFER_ACCEPT
	[ET_OPTION_DEFER_ACCEPT] = { IPPROTO_TCP, TCP_DEFER_ACCEPT },
#endif
	[ET_OPTION_NO_DELAY] = { IPPROTO_TCP, TCP_NODELAY },
	[ET_OPTION_RECEIVE_BUFFER] = { SOL_SOCKET, SO_RCVBUF },
	[ET_OPTION_SEND_BUFFER] = { SOL_SOCKET, SO_SNDBUF },
	[ET_OPTION_KEEPALIVE] = { SOL_SOCKET, SO_KEEPALIVE },
	[ET_OPTION_KEEPALIVE_IDLE] = { IPPROTO_TCP, TCP_KEEPIDLE },
	[ET_OPTION_KEEPALIVE_INTERVAL] = { IPPROTO_TCP, TCP_KEEPINTVL },
	[ET_OPTION_KEEPALIVE_PROBES] = { IPPROTO_TCP, TCP_KEEPCNT },
};

int
et_socket_set_option(et_socket_t fd, enum et_socket_option option, int value)
{
	if (options[option].name == 0)
		return 0;
	return et_or_errno(
		setsockopt(fd, options[option].level, options[option].name, &value, sizeof value));
}

static int
add_flag(int fd, int get, int set, int flag)
{
	int flags = fcntl(fd, get);
	if (flags < 0 || (!(flags & flag) && fcntl(fd, set, flags | flag) < 0))
		return -errno;
	return 0;
}

int
et_socket_add_flags(et_socket_t fd, enum et_socket_flags flags)
{
	int err = flags & ET_SOCKET_NONBLOCKING ? add_flag(fd, F_GETFL, F_SETFL, O_NONBLOCK) : 0;
	if (err == 0 && flags & ET_SOCKET_CLOSE_ON_EXEC)
		err = add_flag(fd, F_GETFD, F_SETFD, FD_CLOEXEC);
	return err;
}

int
et_socket_type(et_socket_t fd)
{
	int type;
	if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) < 0)
		return -errno;
	return type;
}

/* False also where a protocol takes the option and gives no value. */
static bool
get_option(et_socket_t fd, int level, int name, int *value)
{
	socklen_t len = sizeof *value;
	return getsockopt(fd, level, name, value, &len) == 0 && len == sizeof *value;
}

#ifdef __linux__
bool
et_socket_suspend_no_delay(et_socket_t fd)
{
	int is_set;
	return get_option(fd, IPPROTO_TCP, TCP_NODELAY, &is_set) && is_set &&
	       et_socket_set_option(fd, ET_OPTION_NO_DELAY, 0) == 0;
}
#endif

static bool
is_unix(et_socket_t fd)
{
#ifdef SO_DOMAIN
	int family;
	return get_option(fd, SOL_SOCKET, SO_DOMAIN, &family) && family == AF_UNIX;
#else
	struct sockaddr local = { 0 };
	return getsockname(fd, &local, &(socklen_t){ sizeof local }) == 0 &&
	       local.sa_family == AF_UNIX;
#endif
}

static enum et_socket_kind
ask_kind(et_socket_t fd)
{
	int value;
	if (get_option(fd, IPPROTO_TCP, TCP_NODELAY, &value))
		return ET_KIND_STREAM;
	int type = et_socket_type(fd);
	if (type < 0)
		return type == -ENOTSOCK ? ET_KIND_PLAIN : ET_KIND_UNKNOWN;
	if (type != SOCK_STREAM)
		return ET_KIND_MESSAGES;
	return is_unix(fd) ? ET_KIND_STREAM : ET_KIND_OTHER_STREAM;
}

/* macOS sends SIGPIPE to the whole process, so a thread cannot hold it off, and only a mark on the
 * descriptor helps. It also lets a send to a blocking socket wait, in spite of MSG_DONTWAIT. */
enum et_socket_kind
et_socket_kind(et_socket_t fd)
{
	enum et_socket_kind kind = ask_kind(fd);
#ifdef __APPLE__
	fcntl(fd, F_SETNOSIGPIPE, 1);
	if (kind == ET_KIND_STREAM && et_socket_is_blocking(fd))
		return ET_KIND_OTHER_STREAM;
#endif
	return kind;
}

bool
et_socket_is_blocking(et_socket_t fd)
{
	return !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

int
et_socket_bytes_waiting(et_socket_t fd)
{
	int waiting;
	return ioctl(fd, FIONREAD, &waiting) < 0 ? -errno : waiting;
}

int
et_socket_bytes_unsent(et_socket_t fd)
{
	int count;
#if defined(FIONWRITE)
	return ioctl(fd, FIONWRITE, &count) < 0 ? -errno : count;
#elif defined(SO_NWRITE)
	socklen_t len = sizeof count;
	return getsockopt(fd, SOL_SOCKET, SO_NWRITE, &count, &len) < 0 ? -errno : count;
#else
	return ioctl(fd, TIOCOUTQ, &count) < 0 ? -errno : count;
#endif
}

ssize_t
et_socket_send_room(et_socket_t fd)
{
#if defined SO_MEMINFO && defined HAVE_LINUX_SOCK_DIAG_H
	uint32_t info[SK_MEMINFO_VARS];
	socklen_t len = sizeof info;
	if (getsockopt(fd, SOL_SOCKET, SO_MEMINFO, info, &len) < 0)
		return -errno;
	uint32_t size = info[SK_MEMINFO_SNDBUF];
	uint32_t used = ET_MAX(info[SK_MEMINFO_WMEM_QUEUED], info[SK_MEMINFO_WMEM_ALLOC]);
	return size - ET_MIN(used, size);
#else
	return -ENOSYS;
#endif
}

#if !HAVE_DECL_POLLRDHUP
#undef POLLRDHUP
#define POLLRDHUP 0

/* Without POLLRDHUP, only kqueue can see a close that lies behind unread input. */
static bool
peer_has_closed(et_socket_t fd)
{
	ssize_t peeked = et_socket_peek(fd, &(char){ 0 }, 1);
#ifdef HAVE_KQUEUE
	int queue = peeked > 0 ? kqueue() : -1;
	if (queue >= 0) {
		struct kevent event;
		EV_SET(&event, fd, EVFILT_READ, EV_ADD, 0, 0, 0);
		int count = kevent(queue, &event, 1, &event, 1, &(struct timespec){ 0 });
		et_socket_close(queue);
		return count == 1 && event.flags & EV_EOF;
	}
#endif
	return peeked == 0;
}
#endif

int
et_socket_readiness(et_socket_t fd, enum et_readiness wanted)
{
	struct pollfd question = { .fd = fd,
		                   .events = (wanted & ET_READY_TO_READ ? POLLIN : 0) |
		                             (wanted & ET_READY_TO_WRITE ? POLLOUT : 0) |
		                             (wanted & ET_READY_PEER_CLOSED ? POLLRDHUP : 0) };
	if (poll(&question, 1, 0) < 0)
		return -errno;
#if !HAVE_DECL_POLLRDHUP
	if (wanted & ET_READY_PEER_CLOSED && peer_has_closed(fd))
		question.revents |= POLLHUP;
#endif
	return (question.revents & POLLIN ? ET_READY_TO_READ : 0) |
	       (question.revents & POLLOUT ? ET_READY_TO_WRITE : 0) |
	       (question.revents & (POLLRDHUP | POLLHUP) ? ET_READY_PEER_CLOSED : 0) |
	       (question.revents & (POLLERR | POLLNVAL) ? ET_READY_FAILED : 0);
}
