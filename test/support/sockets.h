/* Descriptors for tests: local, non-blocking, and asserted to work. */
#ifndef TEST_SUPPORT_SOCKETS_H
#define TEST_SUPPORT_SOCKETS_H

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>

#include "support/test.h"

/* The error that the library left for the program, as an errno value on Windows too. */
#ifdef _WIN32
int socket_errno(void);
#else
#define socket_errno() errno
#endif

#ifdef _WIN32
/* What EVUTIL_SOCKET_ERROR() gives for an errno value. */
#define SOCKET_CODE(name) WSA##name
/* From now on a read of the library's fails after a reset. Wine would show the end of the stream.
 */
void expect_resets(void);
/* Closes one end of a socket_pair so that the next write at the other fails, with HUNG_UP. */
void hang_up(int fd);
#define HUNG_UP ECONNRESET
/* For refuse_datagrams */
void report_refusals(int fd, const struct sockaddr_in *address);
/* Ends the sending of a socket whose peer has not read it all. */
void shut_down_behind_data(int fd);
/* From now on keepalive_time gives what the library sets TCP_KEEPIDLE and its kin to. */
void expect_keepalive_times(void);
int keepalive_time(int fd, int name);
#else
#define SOCKET_CODE(name) name
#define expect_resets() (void)0
#define hang_up(fd) close(fd)
#define HUNG_UP EPIPE
#define report_refusals(fd, address) (void)0
#define shut_down_behind_data(fd) ck_assert_int_eq(shutdown(fd, SHUT_WR), 0)
#endif

void socket_pair(int fds[2]);
void tcp_pair(int fds[2]);
/* `type` is SOCK_DGRAM or SOCK_SEQPACKET. On Windows either gives UDP, which is never full. */
void message_pair(int type, int fds[2]);

/* From one descriptor's number to the next */
enum { FD_STEP = ON_WINDOWS ? 4 : 1 };

/* A socket of `type` on a free port of 127.0.0.1, which goes in *address. A stream one listens. */
int loopback_socket(int type, struct sockaddr_in *address);

/* Skips the test unless loopback has 127.0.0.2 and the addresses after it, as it does on Linux. */
void need_more_loopback_addresses(void);

/* Skips the test unless a stream socket can connect again after a failure. */
void need_a_second_connect(void);

/* The same for a stream socket that refuses connections. */
int refusing_socket(struct sockaddr_in *address);

/* The datagram socket keeps its port, which others now find closed. */
void refuse_datagrams(int fd, const struct sockaddr_in *address);

/* Keeps the port of `address` taken on 127.0.0.2, so that a connection there is refused. */
int refuse_on_second_address(struct sockaddr_in address);

int connect_to(const struct sockaddr_in *address);

void send_text(int fd, const char *text);

/* Writes until the descriptor would block, and returns how much that took. */
size_t fill_socket(int fd);

/* A path that opens `file` again, at its start. It lasts until the next call. */
const char *path_to_reopen(FILE *file);

/* Raises the limit on descriptors as far as it goes. */
void allow_most_descriptors(void);

/* Takes every descriptor that the process may have, until release_descriptors. */
void exhaust_descriptors(void);
void release_descriptors(void);

#endif
