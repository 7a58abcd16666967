/* Datagrams in and out, for the resolver and the server alike.
 *
 * Each takes one ordinary system call, and leaves at once unless the socket is full. Batched calls
 * would be faster, but sandboxes refuse them and socket wrappers do not see them. */
#ifndef ET_DNS_NET_UDP_H
#define ET_DNS_NET_UDP_H

#include "dns/net/own_address.h"

enum {
	ET_DNS_READS_PER_TURN = 256, /* So that a flood leaves time for other events. */
	ET_DNS_DATAGRAM_ROOM = 1500,
};

struct et_dns_udp {
	struct et_dns_socket socket;
	struct event pause; /* Stands in for `readable` while that keeps firing for nothing. */
	unsigned empty_reads;
	bool listening;
	bool has_many_addresses; /* Set by the owner; see own_address.h. */

	struct {
		uint8_t *bytes;
		size_t start, end, room;
	} outbox;
	bool blocked;   /* The outbox waits for EV_WRITE. */
	int send_error; /* The errno of the last datagram that was lost. The owner resets it. */
};

/* `ready` should flush for EV_WRITE, and receive for anything else. */
void et_dns_udp_init(struct et_dns_udp *udp, struct event_base *base, int fd,
                     event_callback_fn ready, void *arg);

/* Discards the outbox, and returns the descriptor for the caller to close. */
int et_dns_udp_detach(struct et_dns_udp *udp);

/* Starts or stops reading, and never waits. False if it could not start. */
bool et_dns_udp_listen(struct et_dns_udp *udp, bool on);

/* The length of the next datagram, or -errno. */
ssize_t et_dns_udp_receive(struct et_dns_udp *udp, uint8_t *bytes, size_t room,
                           struct et_dns_peer *from);

/* Sends a datagram after any in the outbox. A `to` of size 0 means the connected peer. Returns 0,
 * 1 if the socket is full and it has to wait, or -ENOMEM. */
int et_dns_udp_send(struct et_dns_udp *udp, const struct et_dns_peer *to, const uint8_t *bytes,
                    size_t len);

void et_dns_udp_flush(struct et_dns_udp *udp);

#endif
