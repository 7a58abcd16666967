/* What the UDP and TCP transports share: a descriptor and its two events.
 *
 * The owner's lock guards a transport, and its callback takes that lock first. So closing, which
 * waits for the callback, is done either from the loop or with the lock released. */
#ifndef ET_DNS_NET_SOCKET_H
#define ET_DNS_NET_SOCKET_H

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/free_hook.h"

struct et_dns_own_address {
	sa_family_t family; /* AF_UNSPEC if there is none. */
	union {
		struct in_addr v4;
		struct in6_addr v6;
	};
};

struct et_dns_peer {
	socklen_t size;
	struct et_dns_own_address own; /* That it sent to, if the socket does not settle that. */
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_storage storage;
	};
};

static inline in_port_t *
et_dns_port_of(struct et_dns_peer *peer)
{
	return peer->any.sa_family == AF_INET ? &peer->v4.sin_port : &peer->v6.sin6_port;
}

struct et_dns_socket {
	int fd;
	struct event readable; /* Persistent. */
	struct event writable; /* Added each time that it is needed. */
};

void et_dns_socket_init(struct et_dns_socket *socket, struct event_base *base, int fd,
                        event_callback_fn ready, void *arg);

/* Deletes an event, if it is assigned, and waits for its callback. */
void et_dns_forget_event(struct event *ev);

/* Deletes the events and returns the descriptor, which is the caller's to close. */
int et_dns_socket_detach(struct et_dns_socket *socket);

static inline bool
et_dns_would_block(int err)
{
	return err == EAGAIN || err == EINTR;
}

#endif
