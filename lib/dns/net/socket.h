/* What DNS over UDP and over TCP share: a socket and its two events.
 *
 * The owner's lock guards a socket, and its callback takes that lock first. So closing, which
 * waits for the callback, is done either from the loop or with the lock released. */
#ifndef ET_DNS_NET_SOCKET_H
#define ET_DNS_NET_SOCKET_H

#include "dns/net/peer.h"
#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/free_hook.h"

struct et_dns_socket {
	et_socket_t fd;
	struct event readable; /* Persistent. */
	struct event writable; /* Added each time that it is needed. */
};

void et_dns_socket_init(struct et_dns_socket *socket, struct event_base *base, et_socket_t fd,
                        event_callback_fn ready, void *arg);

/* Deletes an event, if it is assigned, and waits for its callback. */
void et_dns_forget_event(struct event *ev);

/* Deletes the events and returns the descriptor, which is the caller's to close. */
et_socket_t et_dns_socket_detach(struct et_dns_socket *socket);

/* Whether a call that gave this result may simply be made again later. */
bool et_dns_would_block(ssize_t result);

#endif
