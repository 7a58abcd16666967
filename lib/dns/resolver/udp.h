/* A nameserver's UDP socket. While all is well it takes only sendto and recvfrom once the server
 * has been added, since a program may then enter a sandbox, or another network namespace.
 *
 * Refusals. The kernel reports a closed port only on a connected socket. That is of use only if
 * there is another server to ask, so a lone server's socket is not connected.
 *
 * Routes. Connecting also fixes the source address, which goes out of date when the machine joins
 * another network. So after silence or a routing error the socket is connected afresh.
 *
 * Forgery (RFC 5452). Someone who has found the port still has to guess an ID, which takes
 * thousands of datagrams. When clearly more arrive than were asked for, the socket is replaced by
 * one with a new random port. */
#ifndef ET_DNS_RESOLVER_UDP_H
#define ET_DNS_RESOLVER_UDP_H

#include "dns/net/udp.h"

struct et_dns_nameserver;

/* What the calls that add a server return. */
enum et_dns_added {
	ET_DNS_ADD_NO_MEMORY = -1,
	ET_DNS_ADDED,
	ET_DNS_ADD_NO_SOCKET,
	ET_DNS_ADD_CANNOT_BIND,
	ET_DNS_ADD_DUPLICATE,
	ET_DNS_ADD_MALFORMED,
};

struct et_dns_udp_client {
	struct et_dns_udp endpoint;
	int receive_buffer, send_buffer; /* The options, as they were when the server was added. */
	bool is_kept; /* The program has the descriptor, so it is never replaced. */
	bool connected;
	int64_t next_reconnect; /* The earliest time at which silence is cause for another. */
	int replies_owed;       /* Sent less received. Below 0, the rest were not asked for. */
	bool unreachable; /* The kernel said so, and the loop has yet to move the queries on. */
};

enum et_dns_added et_dns_udp_client_open(struct et_dns_nameserver *server);

/* From the loop, or without the lock once the server is closing. */
void et_dns_udp_client_close(struct et_dns_nameserver *server);

/* Connects it, if refusals are worth hearing and it is not connected. The port stays. */
void et_dns_udp_client_connect(struct et_dns_nameserver *server);

/* Call after any timeout, since a change of network affects every server. */
void et_dns_udp_client_check_route(struct et_dns_nameserver *server);

void et_dns_udp_client_send(struct et_dns_nameserver *server, const uint8_t *message, size_t len);

#endif
