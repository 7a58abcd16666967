/* How queries reach a nameserver: by its UDP channel, or by its TCP connection. */
#ifndef ET_DNS_RESOLVER_TRANSPORT_H
#define ET_DNS_RESOLVER_TRANSPORT_H

#include "dns/resolver/nameserver.h"

/* A socket for `server`, bound to `source` unless the size of that is 0. A failure sets errno. */
enum et_dns_added et_dns_open_socket(const struct et_dns_nameserver *server, int type,
                                     const struct et_dns_peer *source, int *fd);

/* Closing takes two steps: the first with the lock held and no query left, the second without. */
void et_dns_transport_retire(struct et_dns_nameserver *server);
void et_dns_transport_close(struct et_dns_nameserver *server);

/* Call before the first query takes off, and after the last has landed. */
void et_dns_set_active(struct evdns_base *dns, bool active);

/* Sends a query to its server. If that fails, the query's timeout follows in due course. */
void et_dns_transmit(struct et_dns_query *query);

void et_dns_send_over_tcp(struct et_dns_query *query, const uint8_t *message, size_t len);

/* The query no longer waits on a connection, if it did. */
void et_dns_leave_connection(struct et_dns_query *query);

/* From the loop only. The queries that waited on the connection are sent again or fail. */
void et_dns_drop_connection(struct et_dns_nameserver *server);

void et_dns_on_connection_idle(struct et_dns_deadline *timeout);

#endif
