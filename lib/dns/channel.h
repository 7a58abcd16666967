/* A nameserver's UDP sockets. Each takes queries for a short time only, so that a forger who finds
 * its port has no use for it (RFC 5452 section 9.2), and is closed once those have ended. */
#ifndef ET_DNS_CHANNEL_H
#define ET_DNS_CHANNEL_H

#include "dns/nameserver.h"
#include "dns/udp.h"

struct et_dns_channel {
	struct et_dns_nameserver *server;
	struct et_dns_channel *older;
	uint64_t bit;       /* Its own, among the resolver's first 64. */
	int64_t replace_at; /* 0 until its first query. */
	struct et_dns_udp udp;
};

/* Opens a new server's first. */
enum et_dns_added et_dns_channels_open(struct et_dns_nameserver *server);

/* Without the lock, once the server is retired. */
void et_dns_channels_close(struct et_dns_nameserver *server);

/* Sends what they have held back. */
void et_dns_channels_flush(struct et_dns_nameserver *server);

void et_dns_channels_listen(struct et_dns_nameserver *server, bool on);

/* The query's timeout is set already. */
void et_dns_send_over_udp(struct et_dns_query *query, const uint8_t *message, size_t len);

void et_dns_on_sweep_due(struct et_dns_deadline *due);

#endif
