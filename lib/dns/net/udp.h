/* A UDP socket on the loop, for the resolver and the server alike.
 *
 * Output. A datagram leaves inside the call. Only if the socket is full does it wait in the outbox,
 * and then later ones wait behind it.
 *
 * Input. A socket that was shut down, or has an error queue, is reported as readable for ever with
 * nothing to read. After many empty reads in a row a timer takes the place of the read event:
 *
 *   OFF <--listen--> LISTENING --empty reads--> BACKING_OFF --a datagram--> LISTENING
 */
#ifndef ET_DNS_NET_UDP_H
#define ET_DNS_NET_UDP_H

#include "dns/net/socket.h"

enum {
	ET_DNS_READS_PER_TURN = 256, /* So that a flood leaves time for other events. */
	ET_DNS_DATAGRAM_ROOM = 1500,
};

struct et_dns_udp {
	struct et_dns_socket socket;
	enum { ET_DNS_UDP_OFF, ET_DNS_UDP_LISTENING, ET_DNS_UDP_BACKING_OFF } input;
	struct event back_off;
	unsigned empty_reads;
	bool reports_local_address; /* Set by the owner, after et_datagram_report_local_address. */

	struct {
		uint8_t *bytes;
		size_t start, end, room;
	} outbox;
	bool blocked;   /* The outbox waits for EV_WRITE. */
	int send_error; /* The errno of the last datagram that was lost. The owner resets it. */
};

/* `ready` should flush for EV_WRITE, and receive for anything else. */
void et_dns_udp_init(struct et_dns_udp *udp, struct event_base *base, et_socket_t fd,
                     event_callback_fn ready, void *arg);

/* Discards the outbox, and returns the descriptor for the caller to close. */
et_socket_t et_dns_udp_detach(struct et_dns_udp *udp);

/* Waits for a read callback that is running in another thread. Call without the lock. */
void et_dns_udp_await_reader(struct et_dns_udp *udp);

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
