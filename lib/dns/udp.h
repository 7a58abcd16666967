/* Datagrams in and out, many to a system call, for the resolver and the server alike. */
#ifndef ET_DNS_UDP_H
#define ET_DNS_UDP_H

#include "dns/own_address.h"

enum {
	ET_DNS_BATCH = 32,
	ET_DNS_BURST = 8, /* After a read of fewer than this, no datagram is held back. */
	ET_DNS_BATCHES_PER_TURN = 8, /* So that a flood leaves time for other events. */
	ET_DNS_DATAGRAM_ROOM = 1500,
};

struct et_dns_datagram {
	struct et_dns_peer peer;
	size_t len;
	uint8_t *bytes;
};

/* Room to receive one batch. It is a single et_malloc block. */
struct et_dns_inbox {
	size_t room_each;
	unsigned capacity;
	struct et_dns_datagram datagrams[ET_DNS_BATCH];
	struct et_dns_control controls[ET_DNS_BATCH];
#ifdef HAVE_RECVMMSG
	struct mmsghdr headers[ET_DNS_BATCH];
	struct iovec vectors[ET_DNS_BATCH];
#endif
	uint8_t bytes[];
};

struct et_dns_udp {
	struct et_dns_socket socket;
	struct event pause; /* Stands in for `readable` while that keeps crying wolf. */
	unsigned empty_reads;
	bool listening, one_by_one;
	bool has_many_addresses; /* Set by the owner; see own_address.h. */
	bool may_join; /* Have the kernel split a run of datagrams for one peer. The owner may clear
	                  it. */

	struct {
		uint8_t *bytes;
		size_t start, end, room;
	} outbox;
	bool blocked;   /* The outbox waits for EV_WRITE. */
	int send_error; /* The errno of the last datagram that was lost. The owner resets it. */
};

struct et_dns_inbox *et_dns_inbox_new(size_t room_each);

/* `ready` should flush for EV_WRITE, and receive for anything else. */
void et_dns_udp_init(struct et_dns_udp *udp, struct event_base *base, int fd,
                     event_callback_fn ready, void *arg);

/* Discards the outbox, and returns the descriptor for the caller to close. */
int et_dns_udp_detach(struct et_dns_udp *udp);

/* Starts or stops reading, and never waits. False if it could not start. */
bool et_dns_udp_listen(struct et_dns_udp *udp, bool on);

/* Fills the inbox with up to `wanted` datagrams, and returns how many. */
unsigned et_dns_udp_receive(struct et_dns_udp *udp, struct et_dns_inbox *inbox, unsigned wanted);

/* Sends a datagram after any in the outbox. With `more_follow` it may stay there until the next
 * flush. Returns 0, 1 if the socket is full and it has to wait, or -ENOMEM. */
int et_dns_udp_send(struct et_dns_udp *udp, const struct et_dns_peer *to, const uint8_t *bytes,
                    size_t len, bool more_follow);

void et_dns_udp_flush(struct et_dns_udp *udp);

#endif
