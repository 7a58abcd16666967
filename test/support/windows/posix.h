/* Included ahead of each test on Windows: enough of POSIX for the tests to drive their peers.
 * A call that Windows lacks skips the test that makes it, and says so. */
#ifndef TEST_SUPPORT_WINDOWS_POSIX_H
#define TEST_SUPPORT_WINDOWS_POSIX_H

#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "support/test.h"
#include "support/windows/files.h"
#include "sys/iovec.h"
#include "sys/windows/queue.h"

/* Names that windows.h takes and the tests use. */
#undef near
#undef far
#undef IN
#undef OUT
#undef DELETE
#undef interface
#undef OPTIONAL

typedef USHORT in_port_t;
typedef ADDRESS_FAMILY sa_family_t;
typedef unsigned long in_addr_t;

enum { SOCK_NONBLOCK = 0x800, SOCK_CLOEXEC = 0x1000, MSG_DONTWAIT = 0, MSG_NOSIGNAL = 0 };
enum { SHUT_RD = SD_RECEIVE, SHUT_WR = SD_SEND, SHUT_RDWR = SD_BOTH };
enum { F_GETFD = 1, F_SETFD, F_GETFL, F_SETFL, FD_CLOEXEC = 1, O_NONBLOCK = 0x800 };
enum { O_CLOEXEC = O_NOINHERIT };
enum { TCP_KEEPIDLE = 3, TCP_KEEPCNT = 16, TCP_KEEPINTVL = 17 };

/* Names that the C runtime takes. */
#define tell posix_tell

#define evthread_use_pthreads_with_flags(flags)                                                    \
	((flags) ? skip_for_lack_of("priority inheritance") : evthread_use_windows_threads())
enum { EVTHREAD_PTHREAD_PRIO_INHERIT = 1 };

#define EVTHREAD_USE_PTHREADS_IMPLEMENTED 1
#define evthread_use_pthreads evthread_use_windows_threads

/* Where a test wants just any signal, it gets one of the C runtime's. */
#define SIGUSR1 SIGINT
#define SIGUSR2 SIGTERM
#define SIGHUP SIGBREAK
enum { SIGKILL = 9, SIGPIPE = 13, SIGALRM = 14, SIGSTOP = 19 };
/* Nothing raises SIGPIPE, so ignoring it takes no call. */
#define signal(number, handler) ((number) == SIGPIPE ? SIG_DFL : signal(number, handler))

/* For status_of_child */
#define W_EXITCODE(code, signal) ((code) << 8 | (signal))
#define WEXITSTATUS(status) ((status) >> 8)
#define WTERMSIG(status) ((status)&0xff)
#define WIFEXITED(status) (WTERMSIG(status) == 0)
#define WIFSIGNALED(status) (WTERMSIG(status) != 0)

#define fork() skip_for_lack_of("fork")
#define waitpid(...) fork()
static inline int
wait(int *status)
{
	return fork();
}
#define kill(...) skip_for_lack_of("Unix signals")
#define setitimer(...) kill()
#define alarm(seconds) kill()
#define pthread_kill(...) kill()
#undef pthread_sigmask
#define pthread_sigmask(...) kill()
#define sigprocmask(...) kill()
#define sigpending(set) kill()
#define sigemptyset(set) kill()
#define sigaddset(...) kill()
#define sigismember(...) kill()
#define SIGRTMAX kill()
typedef int sigset_t;
enum { SA_NODEFER = 1, SA_RESTART = 2, SIGXFSZ = 25 };
struct sigaction {
	void (*sa_handler)(int);
	sigset_t sa_mask;
	int sa_flags;
};
/* It can only ask for the handler. */
int sigaction(int number, const struct sigaction *wanted, struct sigaction *current);

#define posix_openpt(...) skip_for_lack_of("terminals")
#define unlockpt(fd) posix_openpt()
#define ptsname(fd) (posix_openpt(), "")
#define flock(...) skip_for_lack_of("flock")
#define mmap(...) (skip_for_lack_of("mmap"), NULL)
enum { O_NOCTTY };
#define getrlimit(...) skip_for_lack_of("a limit on descriptors")
#define setrlimit(...) getrlimit()
struct rlimit {
	unsigned long rlim_cur, rlim_max;
};
#define pipe(fds) skip_for_lack_of("pipes")
#define pipe2(...) skip_for_lack_of("pipes")

/* These take a socket or a file, and set errno. */
int posix_close(int fd);
int posix_dup(int fd);
int posix_dup2(int fd, int number);
int posix_fcntl(int fd, int command, ...);
ssize_t posix_read(int fd, void *out, size_t len);
ssize_t posix_write(int fd, const void *data, size_t len);

int posix_socket(int family, int type, int protocol);
int posix_socketpair(int family, int type, int protocol, int fds[2]);
int accept4(int listener, struct sockaddr *peer, int *len, int flags);
/* iphlpapi.h would bring in all of OLE. */
enum { IF_NAMESIZE = 256 };
char *WINAPI if_indextoname(ULONG index, char *name);

int with_errno(intptr_t result);
void set_socket_errno(int err);
int setenv(const char *name, const char *value, int replace);
int unsetenv(const char *name);
void *memmem(const void *text, size_t len, const void *wanted, size_t wanted_len);
char *posix_stpcpy(char *to, const char *from);
FILE *posix_tmpfile(void);
int posix_clock_gettime(clockid_t clock, struct timespec *now);

#define close posix_close
#define dup posix_dup
#define dup2 posix_dup2
#define fcntl posix_fcntl
#define read posix_read
#define write posix_write
#define socket(...) posix_socket(__VA_ARGS__)
#define socketpair(...) posix_socketpair(__VA_ARGS__)
#define accept(...) accept4(__VA_ARGS__, 0)
#define connect(...) with_errno(connect(__VA_ARGS__))
#define bind(...) with_errno(bind(__VA_ARGS__))
#define recv(fd, ...) with_errno(recv(fd, (void *)__VA_ARGS__))
#define send(fd, ...) with_errno(send(fd, (void *)__VA_ARGS__))
#define recvfrom(fd, ...) with_errno(recvfrom(fd, (void *)__VA_ARGS__))
#define sendto(fd, ...) with_errno(sendto(fd, (void *)__VA_ARGS__))
#define setsockopt(fd, level, name, ...)                                                           \
	with_errno(setsockopt(fd, level, name, (void *)__VA_ARGS__))
#define getsockopt(fd, level, name, ...)                                                           \
	with_errno(getsockopt(fd, level, name, (void *)__VA_ARGS__))
#define tmpfile() posix_tmpfile()
#define clock_gettime(...) posix_clock_gettime(__VA_ARGS__)
#define explicit_bzero(block, len) SecureZeroMemory(block, len)
#define dprintf(fd, ...) printf(__VA_ARGS__)
#define putc_unlocked _putc_nolock
#define timegm _mkgmtime
#define mempcpy __builtin_mempcpy
#define stpcpy posix_stpcpy
#define strndup(text, len) strncpy(calloc(1, (len) + 1), text, len)
#define rename(from, to) (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) ? 0 : -1)
#define F_DUPFD getrlimit()

#endif
