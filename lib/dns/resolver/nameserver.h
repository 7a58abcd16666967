/* A resolver's list of nameservers, and what it keeps for each. */
#ifndef ET_DNS_RESOLVER_NAMESERVER_H
#define ET_DNS_RESOLVER_NAMESERVER_H

#include "dns/resolver/query.h"
#include "dns/resolver/tcp.h"
#include "dns/resolver/udp.h"

/* Why a resolver has a server. The last is only for the course of a reload. */
enum et_dns_origin { ET_DNS_BY_PROGRAM, ET_DNS_LISTED, ET_DNS_NO_LONGER_LISTED };

struct et_dns_nameserver {
	struct evdns_base *dns;
	TAILQ_ENTRY(et_dns_nameserver) link;
	uint64_t bit;    /* Its own, among the first 64 servers. */
	bool is_closing; /* It is being closed, and its callbacks must leave it alone. */
	enum et_dns_origin origin;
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

/* Adds a server that resolv.conf lists, or notes that it still does. A port of 0 means 53. */
enum et_dns_added et_dns_list_server(struct evdns_base *dns, struct et_dns_peer *address);

void et_dns_relabel_servers(struct evdns_base *dns, enum et_dns_origin from, enum et_dns_origin to);

/* From the loop only. Some server must be left, to which their queries go at once. */
void et_dns_remove_unlisted_servers(struct evdns_base *dns);

#endif
