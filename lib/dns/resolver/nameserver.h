/* A resolver's list of nameservers, and what it keeps for each. */
#ifndef ET_DNS_RESOLVER_NAMESERVER_H
#define ET_DNS_RESOLVER_NAMESERVER_H

#include "dns/resolver/query.h"
#include "dns/resolver/tcp.h"
#include "dns/resolver/udp.h"

struct et_dns_nameserver {
	struct evdns_base *dns;
	TAILQ_ENTRY(et_dns_nameserver) link;
	uint64_t bit;    /* Its own, among the first 64 servers. */
	bool is_closing; /* It is being closed, and its callbacks must leave it alone. */
	struct et_dns_peer address;
	struct et_dns_peer source; /* To bind to, unless its size is 0. */

	struct et_dns_udp_client udp;
	struct et_dns_tcp_client tcp;

	/* Changed by health.c alone */
	bool is_down;
	int timeouts_in_a_row;
	int64_t probe_interval_ns;
	struct et_dns_deadline probe_due;
	struct et_dns_query probe;
};

/* A socket for `server`, bound to `source` if that has a size. A failure sets the socket error. */
enum et_dns_added et_dns_open_socket(const struct et_dns_nameserver *server, int type,
                                     const struct et_dns_peer *source, et_socket_t *fd);

/* Call when the first query goes in flight, and when the last has left it. */
void et_dns_set_active(struct evdns_base *dns, bool active);

#endif
