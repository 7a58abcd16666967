/* Included ahead of each test on macOS: the calls that Linux and the BSDs have, and it lacks. */
#ifndef TEST_SUPPORT_MACOS_H
#define TEST_SUPPORT_MACOS_H

/* As for the library, so that both mean the same one of libc's two selects. */
#ifndef _DARWIN_UNLIMITED_SELECT
#define _DARWIN_UNLIMITED_SELECT 1 /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TCP_KEEPIDLE TCP_KEEPALIVE
#define SIGRTMAX (NSIG - 1)

enum { SOCK_NONBLOCK = 1 << 20, SOCK_CLOEXEC = 1 << 21, NEW_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

static inline int
with_new_flags(int fd, int flags)
{
	if (fd >= 0) {
		fcntl(fd, F_SETFL, flags & SOCK_NONBLOCK ? O_NONBLOCK : 0);
		fcntl(fd, F_SETFD, flags & SOCK_CLOEXEC ? FD_CLOEXEC : 0);
	}
	return fd;
}

static inline int
pair_with_new_flags(int result, const int fds[2], int flags)
{
	for (int i = 0; result == 0 && i < 2; i++)
		with_new_flags(fds[i], flags);
	return result;
}

static inline int
socket_with_new_flags(int family, int type, int protocol)
{
	return with_new_flags(socket(family, type & ~NEW_FLAGS, protocol), type);
}

static inline int
socketpair_with_new_flags(int family, int type, int protocol, int fds[2])
{
	return pair_with_new_flags(socketpair(family, type & ~NEW_FLAGS, protocol, fds), fds, type);
}

static inline int
pipe_with_new_flags(int fds[2], int flags)
{
	return pair_with_new_flags(pipe(fds), fds,
	                           (flags & O_NONBLOCK ? SOCK_NONBLOCK : 0) |
	                                   (flags & O_CLOEXEC ? SOCK_CLOEXEC : 0));
}

#define socket(...) socket_with_new_flags(__VA_ARGS__)
#define socketpair(...) socketpair_with_new_flags(__VA_ARGS__)
#define pipe2(...) pipe_with_new_flags(__VA_ARGS__)
#define accept4(listener, peer, len, flags) with_new_flags(accept(listener, peer, len), flags)

/* Its own semaphores need names. A signal handler may post these. */
static inline int
try_to_take(atomic_int *count)
{
	for (int seen = *count; seen > 0;)
		if (atomic_compare_exchange_weak(count, &seen, seen - 1))
			return 0;
	return -1;
}

static inline int
wait_to_take(atomic_int *count)
{
	while (try_to_take(count) != 0)
		usleep(100);
	return 0;
}

static inline int
add_to_count(atomic_int *count, int more)
{
	*count += more;
	return 0;
}

#define sem_t atomic_int
#define sem_init(count, shared, value) add_to_count(memset(count, 0, sizeof(sem_t)), value)
#define sem_post(count) add_to_count(count, 1)
#define sem_trywait try_to_take
#define sem_wait wait_to_take

#define ppoll(fds, count, no_time, mask) poll(fds, count, 0)

#endif
