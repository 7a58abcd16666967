/* What each outcome of an attempt leads to.
 *
 *   silence, SERVFAIL, a useless connection   another server, for one attempt
 *   a closed port, a failed send              another server, for no attempt
 *   REFUSED, NOTIMP                           one other server, with all attempts
 *   truncation                                the same server over TCP, with all attempts
 *   FORMERR after EDNS                        the same server without it, with all attempts
 *   any other reply                           the current name's result
 *
 * Each outcome is also reported to health.c, which decides whether the server is down. */
#include "dns/resolver/retry.h"

#include <stdio.h>

#include "dns/resolver/health.h"
#include "sys/alloc.h"

/* libevent's limit, and the size of the arrays that programs copy a result to. */
enum { USUAL_MAX_ADDRESSES = 32 };

static bool
is_last_attempt(const struct et_dns_query *query)
{
	return query->is_probe || query->attempts >= query->dns->options.attempts;
}

/* An attempt came to nothing. */
static void
try_again(struct et_dns_query *query)
{
	if (!is_last_attempt(query)) {
		et_dns_query_send(query, et_dns_pick_other_server(query->server));
	} else if (query->protocol == ET_DNS_TCP_AFTER_TRUNCATION) {
		et_dns_query_conclude(query, DNS_ERR_TRUNCATED, NULL);
	} else if (query->got_servfail) {
		query->skipped_a_name = true;
		et_dns_query_conclude(query, DNS_ERR_TIMEOUT, NULL);
	} else {
		et_dns_query_fail(query, DNS_ERR_TIMEOUT);
	}
}

/* A server that answers over UDP is not blamed for lacking TCP. */
static void
blame_for_silence(struct et_dns_query *query)
{
	if (query->protocol != ET_DNS_TCP_AFTER_TRUNCATION)
		et_dns_server_timed_out(query->server, is_last_attempt(query));
}

void
et_dns_on_reply_timeout(struct et_dns_deadline *timeout)
{
	struct et_dns_query *query = ET_CONTAINER_OF(timeout, struct et_dns_query, timeout);
	et_dns_tcp_client_timed_out(query);
	struct et_dns_nameserver *each;
	TAILQ_FOREACH(each, &query->dns->servers, link)
		et_dns_udp_client_check_route(each);
	blame_for_silence(query);
	try_again(query);
}

/* Moving on costs no attempt. With nowhere to go a query waits: the server may be restarting. */
void
et_dns_on_server_unreachable(struct et_dns_nameserver *server)
{
	struct et_dns_query *query;
	bool has_moved_any = false;
	TAILQ_FOREACH(query, &server->dns->in_flight, link) {
		if (query->server != server || query->protocol != ET_DNS_UDP || query->is_probe)
			continue;
		query->servers_unreachable |= server->bit;
		struct et_dns_nameserver *other =
			et_dns_pick_server_except(server->dns, query->servers_unreachable);
		if (other == NULL)
			continue;
		has_moved_any = true;
		query->attempts--;
		et_dns_query_send(query, other);
	}
	if (has_moved_any && server->dns->servers_up > 1)
		et_dns_server_timed_out(server, false);
}

void
et_dns_on_connection_lost(struct et_dns_query *query, bool costs_attempt)
{
	if (costs_attempt) {
		blame_for_silence(query);
		try_again(query);
	} else {
		query->attempts--;
		et_dns_query_send(query, query->server);
	}
}

static void
on_refusal(struct et_dns_query *query, int result)
{
	char why[64];
	snprintf(why, sizeof why, "Bad response %d (%s)", result, evdns_err_to_string(result));
	et_dns_server_failed(query->server, why);

	struct et_dns_nameserver *other = query->server;
	if (!query->was_refused && !query->is_probe)
		other = et_dns_pick_other_server(query->server);
	if (other == query->server) {
		et_dns_query_conclude(query, result, NULL);
		return;
	}
	query->was_refused = true;
	query->attempts = 0;
	et_dns_query_send(query, other);
}

/* SERVFAIL is usually about the name. It counts against a server only if it is the first to say
 * so, and another could take its place. */
static void
on_servfail(struct et_dns_query *query)
{
	if (!query->got_servfail && query->protocol != ET_DNS_TCP_AFTER_TRUNCATION &&
	    query->dns->servers_up > 1)
		et_dns_server_timed_out(query->server, is_last_attempt(query));
	query->got_servfail = true;
	try_again(query);
}

static int
result_of(const struct et_dns_answer *answer)
{
	if (answer->truncated)
		return DNS_ERR_TRUNCATED;
	if (answer->rcode == ET_DNS_NOERROR && answer->count > 0)
		return DNS_ERR_NONE;
	if (answer->rcode == ET_DNS_NOERROR)
		return answer->is_damaged ? DNS_ERR_UNKNOWN : DNS_ERR_NODATA;
	return answer->rcode <= ET_DNS_REFUSED ? (int)answer->rcode : DNS_ERR_UNKNOWN;
}

static void
on_answer(struct et_dns_query *query, struct et_dns_nameserver *from,
          const struct et_dns_answer *answer)
{
	int result = result_of(answer);
	bool ignores_truncation =
		query->dns->options.ignore_truncation || (query->flags & DNS_QUERY_IGNTC);

	et_dns_server_answered(from);
	if (query->is_probe)
		return; /* That was its purpose, and stopped it. */
	if (result == DNS_ERR_TRUNCATED && query->protocol == ET_DNS_UDP && !ignores_truncation) {
		query->protocol = ET_DNS_TCP_AFTER_TRUNCATION;
	} else if (result == DNS_ERR_FORMAT && query->with_edns) {
		query->with_edns = false; /* RFC 6891 section 7. */
	} else {
		et_dns_query_conclude(query, result, answer);
		return;
	}
	query->attempts = 0;
	et_dns_query_send(query, from);
}

static struct et_dns_query *
query_for_reply(struct et_dns_nameserver *from, enum et_dns_protocol protocol,
                const uint8_t *message, size_t len)
{
	if (len < ET_DNS_HEADER_SIZE)
		return NULL;
	struct et_hash_entry *id = et_hash_find(&from->dns->by_id, et_dns_get16(message), NULL);
	if (id == NULL)
		return NULL;
	struct et_dns_query *query = ET_CONTAINER_OF(id, struct et_dns_query, id);
	bool came_its_way = (query->protocol == ET_DNS_UDP) == (protocol == ET_DNS_UDP);
	return came_its_way && (query->servers_asked & from->bit) ? query : NULL;
}

static void
on_matching_reply(struct et_dns_query *query, struct et_dns_nameserver *from,
                  const struct et_dns_answer *answer)
{
	unsigned rcode = answer->rcode;
	bool declined =
		rcode == ET_DNS_SERVFAIL || rcode == ET_DNS_NOTIMP || rcode == ET_DNS_REFUSED;
	if (declined && from != query->server)
		return; /* The query has moved on to another server, which may yet answer. */

	from->tcp.replies += query->protocol != ET_DNS_UDP;
	if (!declined)
		on_answer(query, from, answer);
	else if (rcode == ET_DNS_SERVFAIL)
		on_servfail(query);
	else
		on_refusal(query, (int)rcode);
}

static void
read_records(struct et_dns_query *query, struct et_dns_nameserver *from, const uint8_t *message,
             size_t len)
{
	size_t most = len / ET_DNS_SMALLEST_RECORD;
	uint16_t *offsets = et_malloc(most * sizeof *offsets);
	struct et_dns_answer answer;
	if (offsets != NULL &&
	    et_dns_read_records(message, len, &query->question, offsets, most, &answer))
		on_matching_reply(query, from, &answer);
	et_free(offsets);
}

/* A program that asks for EDNS or TCP expects long answers. */
static void
read_addresses(struct et_dns_query *query, struct et_dns_nameserver *from, const uint8_t *message,
               size_t len)
{
	uint8_t usual[USUAL_MAX_ADDRESSES * sizeof(struct in6_addr)];
	bool is_unlimited = et_dns_always_uses_tcp(query) || et_dns_offers_edns(query->dns);
	size_t size = et_dns_address_size(query->question.type);
	size_t most = is_unlimited ? len / size : USUAL_MAX_ADDRESSES;
	uint8_t *room = most * size > sizeof usual ? et_malloc(most * size) : usual;

	struct et_dns_answer answer;
	if (room != NULL && et_dns_read_answer(message, len, &query->question, room, most, &answer))
		on_matching_reply(query, from, &answer);
	if (room != usual)
		et_free(room);
}

/* If there is no memory to read it, a reply counts as lost. */
void
et_dns_on_reply(struct et_dns_nameserver *from, enum et_dns_protocol protocol,
                const uint8_t *message, size_t len)
{
	struct et_dns_query *query = query_for_reply(from, protocol, message, len);
	if (query != NULL)
		(query->wants_records ? read_records : read_addresses)(query, from, message, len);
}
