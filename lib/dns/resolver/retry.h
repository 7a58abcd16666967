/* What may become of a query in flight. These are called from the loop. */
#ifndef ET_DNS_RESOLVER_RETRY_H
#define ET_DNS_RESOLVER_RETRY_H

#include "dns/resolver/query.h"

void et_dns_on_reply(struct et_dns_nameserver *from, enum et_dns_protocol protocol,
                     const uint8_t *message, size_t len);
void et_dns_on_server_unreachable(struct et_dns_nameserver *server);
void et_dns_on_reply_timeout(struct et_dns_deadline *timeout);
void et_dns_on_connection_lost(struct et_dns_query *query, bool costs_attempt);

#endif
