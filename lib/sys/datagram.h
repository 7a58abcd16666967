/* Datagram sockets. Results are as in sys/socket.h, and nothing here blocks or raises SIGPIPE.
 *
 * Each datagram takes one ordinary system call. Batched calls would be faster, but sandboxes refuse
 * them and socket wrappers do not see them. */
#ifndef ET_SYS_DATAGRAM_H
#define ET_SYS_DATAGRAM_H

#include "sys/socket.h"

/* Which of this machine's addresses a datagram came to, or is to leave from. */
struct et_local_address {
	int family; /* AF_UNSPEC leaves it to the route. */
	union {
		struct in_addr v4;
		struct in6_addr v6;
	};
};

/* Has a socket that is bound to every address report the local address of each datagram. False if
 * the socket has only one, or the system will not tell. */
bool et_datagram_report_local_address(et_socket_t fd);

/* The length of the next datagram, cut to `room`. `local` is NULL unless the socket reports it. */
ssize_t et_datagram_receive(et_socket_t fd, void *out, size_t room, struct sockaddr *from,
                            socklen_t *from_len, struct et_local_address *local);

/* A `to_len` of 0 means the connected peer. 0 or -errno. */
int et_datagram_send(et_socket_t fd, const void *data, size_t len, const struct sockaddr *to,
                     socklen_t to_len, const struct et_local_address *local);

/* Undoes a connect, and with it the choice of a source address. The port stays. */
int et_datagram_disconnect(et_socket_t fd);

#endif
