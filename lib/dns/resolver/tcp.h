/* The TCP connection that a nameserver has while queries need it.
 *
 *   closed --a query--> in use --its last query leaves--> idle --timeout--> closed
 *                       in use <--a query-- idle
 *                       in use --broken, or silent for a whole attempt--> closed
 *
 * Queries share it, and their replies may come in any order. */
#ifndef ET_DNS_RESOLVER_TCP_H
#define ET_DNS_RESOLVER_TCP_H

#include "dns/net/tcp.h"
#include "dns/resolver/query.h"

struct et_dns_tcp_client {
	struct et_dns_tcp connection;
	struct et_dns_queries queries; /* That wait for a reply on it. */
	struct et_dns_deadline idle_timeout;
	unsigned replies, replies_before_connecting;
};

/* To the query's server. If that fails, the query's timeout follows in due course. */
void et_dns_tcp_client_send(struct et_dns_query *query, const uint8_t *message, size_t len);

/* The query no longer waits on a connection, if it did. */
void et_dns_tcp_client_leave(struct et_dns_query *query);

/* From the loop only. If nothing at all has come since the query was sent, the connection is
 * closed, and its other queries are sent again or fail. */
void et_dns_tcp_client_timed_out(struct et_dns_query *query);

void et_dns_on_connection_idle(struct et_dns_deadline *timeout);

#endif
