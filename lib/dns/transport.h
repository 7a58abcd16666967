/* A nameserver's sockets: one for UDP, and one TCP connection while queries need it. */
#ifndef ET_DNS_TRANSPORT_H
#define ET_DNS_TRANSPORT_H

#include "dns/nameserver.h"

enum et_dns_added et_dns_transport_open(struct et_dns_nameserver *server);

/* Closing takes two steps: the first with the lock held and no query left, the second without. */
void et_dns_transport_retire(struct et_dns_nameserver *server);
void et_dns_transport_close(struct et_dns_nameserver *server);

/* Call before the first query takes off, and after the last has landed. */
void et_dns_set_active(struct evdns_base *dns, bool active);

/* Sends a query to its server. If that fails, the query's timeout follows in due course. */
void et_dns_transmit(struct et_dns_query *query);

/* Ends `batching`, and sends what it held back. */
void et_dns_release_datagrams(struct evdns_base *dns);

/* Go around a result's callback, without the lock. In a burst, the queries that it starts wait for
 * those of the other results. */
void et_dns_before_result(struct evdns_base *dns);
void et_dns_after_result(struct evdns_base *dns);

/* The query no longer waits on a connection, if it did. */
void et_dns_leave_connection(struct et_dns_query *query);

/* From the loop only. The queries that waited on the connection are sent again or fail. */
void et_dns_drop_connection(struct et_dns_nameserver *server);

void et_dns_on_connection_idle(struct et_dns_deadline *timeout);

#endif
