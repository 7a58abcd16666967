/* One question on its way to an answer: its place in line, and the names that it searches.
 *
 *   IDLE --start--> WAITING --there is room and a server--> IN_FLIGHT --conclude, fail, stop-->
 * IDLE WAITING <--the servers are cleared-- IN_FLIGHT
 *
 * A WAITING query is in the resolver's `waiting` list and has no timeout. One IN_FLIGHT is in
 * `in_flight` and `by_id`, and has a server and a timeout. Only query.c changes the state; retry.c
 * decides what follows each attempt. */
#ifndef ET_DNS_RESOLVER_QUERY_H
#define ET_DNS_RESOLVER_QUERY_H

#include "dns/resolver/base.h"
#include "wire/dns_answer.h"

/* Gets a query that has stopped, with a DNS_ERR_ value and the lock held. The query's `answer` has
 * a true count and TTL whatever the result. It may free the query, but starts and stops no other.
 */
typedef void et_dns_done_fn(struct et_dns_query *query, int result);

enum et_dns_protocol { ET_DNS_UDP, ET_DNS_TCP, ET_DNS_TCP_AFTER_TRUNCATION };

struct et_dns_query {
	struct evdns_base *dns;
	et_dns_done_fn *done;
	int flags; /* DNS_QUERY_*. */
	enum { ET_DNS_IDLE, ET_DNS_WAITING, ET_DNS_IN_FLIGHT } state;
	TAILQ_ENTRY(et_dns_query) link;
	struct et_dns_search search;
	unsigned step;       /* How many names it has tried before the current one. */
	unsigned last_step;  /* Its owner may lower this, to end the search early. */
	bool skipped_a_name; /* After SERVFAIL, so nothing shows that the name does not exist. */
	bool wants_records;  /* Whole, and not as addresses or a name. Set after et_dns_query_init.
	                      */
	bool is_probe;       /* It has one attempt, at `server`, and takes no turn. */

	/* In flight */
	struct et_hash_entry id;
	struct et_dns_deadline timeout;
	struct et_dns_nameserver *server; /* The one last asked. */
	uint64_t servers_asked;           /* The `bit` of each. */
	uint64_t servers_unreachable;     /* Likewise. */
	int attempts;
	enum et_dns_protocol protocol;
	bool with_edns;
	bool was_refused, got_servfail; /* By any server, for the current name. */

	/* While it waits on the connection to `server` */
	bool on_connection;
	unsigned replies_before; /* The server's count when it was sent. */
	TAILQ_ENTRY(et_dns_query) connection_link;

	struct et_dns_question question;
	const struct et_dns_answer *answer; /* An empty one until it has ended. */
};

/* What a program's name is worth. The line between the last two is libevent's. */
enum et_dns_name_check {
	ET_DNS_NAME_GOOD,
	ET_DNS_NAME_FAILS_LATER, /* DNS cannot carry it, which the callback is to report. */
	ET_DNS_NAME_FAILS_NOW,
};

/* Makes an idle query, which may be started only if the name is good. */
enum et_dns_name_check et_dns_query_init(struct et_dns_query *query, struct evdns_base *dns,
                                         struct et_span name, uint16_t type, int flags,
                                         et_dns_done_fn *done);

/* Frees the answer of an idle query. A probe never has one. */
void et_dns_query_release(struct et_dns_query *query);

/* Sends it now, or when its turn comes. `name` is as before. `done` is never called from here. */
void et_dns_query_start(struct et_dns_query *query, struct et_span name);

void et_dns_query_start_probe(struct et_dns_query *query, struct et_dns_nameserver *server);

/* Makes it idle, if it is not, without calling `done`. */
void et_dns_query_stop(struct et_dns_query *query);

/* Stops it and calls `done`. */
void et_dns_query_fail(struct et_dns_query *query, int result);

/* Sends as many of the waiting queries as there is room for. */
void et_dns_start_waiting(struct evdns_base *dns);

/* Puts the queries in flight, none of them a probe, back at the front of those that wait. */
void et_dns_requeue_queries(struct evdns_base *dns);

/* `server` has left the list. Its queries in flight go to the others, with all their attempts. */
void et_dns_move_queries_from(struct et_dns_nameserver *server);

/* For a query in flight */

/* Makes an attempt at `server`. If it cannot be sent, its timeout follows in due course. */
void et_dns_query_send(struct et_dns_query *query, struct et_dns_nameserver *server);

/* Sends its message again, within the same attempt. */
void et_dns_transmit(struct et_dns_query *query);

/* The current name has its result, and `answer` unless that is NULL. After a failure the search may
 * have another name; otherwise the query stops, and `done` is called. */
void et_dns_query_conclude(struct et_dns_query *query, int result,
                           const struct et_dns_answer *answer);

/* What the program has asked for. */
bool et_dns_always_uses_tcp(const struct et_dns_query *query);
bool et_dns_offers_edns(const struct evdns_base *dns);

#endif
