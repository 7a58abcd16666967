/* The servers that a resolver asks: whose turn it is, and which of them are down. */
#ifndef ET_DNS_RESOLVER_NAMESERVER_H
#define ET_DNS_RESOLVER_NAMESERVER_H

#include "dns/net/tcp.h"
#include "dns/resolver/channel.h"
#include "dns/resolver/query.h"

enum { ET_DNS_PEER_TEXT_SIZE = INET6_ADDRSTRLEN + sizeof "[]:65535" };

struct et_dns_nameserver {
	struct evdns_base *dns;
	TAILQ_ENTRY(et_dns_nameserver) link;
	uint64_t bit; /* Its own, among the first 64 servers. */
	bool retired; /* It is being closed, and its callbacks must leave it alone. */
	struct et_dns_peer address;
	struct et_dns_peer source; /* To bind to, unless its size is 0. */

	struct et_dns_channel channel;

	struct et_dns_tcp tcp;
	struct et_dns_queries on_connection;
	struct et_dns_deadline idle_timeout;
	unsigned tcp_replies, replies_before_connecting;

	bool is_down;
	int timeouts_in_a_row;
	int64_t probe_interval_ns;
	struct et_dns_deadline probe_due;
	struct et_dns_query probe;
};

/* The next in turn among those that are up, or among all if none is. There must be one. */
struct et_dns_nameserver *et_dns_pick_server(struct evdns_base *dns);

/* The same, but `server` only if there is no choice. */
struct et_dns_nameserver *et_dns_pick_other_server(struct et_dns_nameserver *server);

/* One whose `bit` is not in `excluded`, and that is up if any such is. NULL if there is none. */
struct et_dns_nameserver *et_dns_pick_server_except(struct evdns_base *dns, uint64_t excluded);

void et_dns_server_answered(struct et_dns_nameserver *server);
void et_dns_server_timed_out(struct et_dns_nameserver *server, bool was_last_attempt);
void et_dns_server_failed(struct et_dns_nameserver *server, const char *why);

void et_dns_on_probe_due(struct et_dns_deadline *due);

/* Returns `text`. */
const char *et_dns_peer_text(const struct et_dns_peer *peer, char text[ET_DNS_PEER_TEXT_SIZE]);

#endif
