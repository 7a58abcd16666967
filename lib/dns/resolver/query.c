#include "dns/resolver/query.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "dns/log.h"
#include "dns/resolver/nameserver.h"
#include "dns/resolver/transport.h"
#include "sys/alloc.h"

/* libevent's limit, and the size of the arrays that programs copy a result to. */
enum { USUAL_MAX_ADDRESSES = 32 };

static const struct et_dns_answer no_answer;

static bool
is_searched(const struct et_dns_query *query)
{
	return query->question.type != ET_DNS_PTR && !(query->flags & DNS_QUERY_NO_SEARCH) &&
	       query->dns->search_list != NULL;
}

static bool
is_oversized(struct et_span name)
{
	size_t label = 0;
	for (size_t i = 0; i < name.len && label <= ET_DNS_MAX_LABEL; i++)
		label = name.data[i] == '.' ? 0 : label + 1;
	return name.len > ET_DNS_MAX_NAME || label > ET_DNS_MAX_LABEL;
}

enum et_dns_name_check
et_dns_query_init(struct et_dns_query *query, struct evdns_base *dns, struct et_span name,
                  uint16_t type, int flags, et_dns_done_fn *done)
{
	memset(query, 0, offsetof(struct et_dns_query, question));
	query->dns = dns;
	query->done = done;
	query->flags = flags;
	query->answer = &no_answer;
	query->question.type = type;
	query->question.class = ET_DNS_CLASS_IN;
	query->last_step = UINT_MAX;
	if (name.len == 0 && is_searched(query))
		return ET_DNS_NAME_FAILS_NOW;
	if (et_dns_name_from_text(&query->question.name, name))
		return ET_DNS_NAME_GOOD;
	return is_oversized(name) ? ET_DNS_NAME_FAILS_NOW : ET_DNS_NAME_FAILS_LATER;
}

void
et_dns_query_release(struct et_dns_query *query)
{
	if (query->answer != &no_answer)
		et_free((void *)query->answer);
}

static void
send_to(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	struct evdns_base *dns = query->dns;
	et_dns_leave_connection(query);
	query->server = server;
	query->servers_asked |= server->bit;
	query->attempts++;
	et_dns_deadline_set(&dns->reply_timeouts, dns->events, &query->timeout,
	                    dns->options.timeout_ns);
	et_dns_transmit(query);
}

static bool
always_uses_tcp(const struct et_dns_query *query)
{
	return query->dns->options.use_tcp || (query->flags & DNS_QUERY_USEVC);
}

static bool
offers_edns(const struct evdns_base *dns)
{
	return dns->options.edns_udp_size > ET_DNS_PLAIN_UDP_SIZE;
}

/* Asks the current name, under an ID of its own. */
static void
ask(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	struct evdns_base *dns = query->dns;
	uint16_t id;
	do
		et_random_draw(&dns->random, &id, sizeof id);
	while (et_dns_table_find(&dns->by_id, id, NULL) != NULL);
	et_dns_table_add(&dns->by_id, &query->id, id);

	query->servers_asked = query->servers_unreachable = 0;
	query->attempts = 0;
	query->over_tcp = always_uses_tcp(query);
	query->with_edns = offers_edns(dns);
	query->was_truncated = query->was_refused = query->got_servfail = false;
	send_to(query, server);
}

static void
launch(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	struct evdns_base *dns = query->dns;
	if (TAILQ_EMPTY(&dns->in_flight))
		et_dns_set_active(dns, true);
	query->state = ET_DNS_IN_FLIGHT;
	TAILQ_INSERT_TAIL(&dns->in_flight, query, link);
	ask(query, server);
}

static void
land(struct et_dns_query *query)
{
	struct evdns_base *dns = query->dns;
	et_dns_leave_connection(query);
	et_dns_deadline_clear(&dns->reply_timeouts, &query->timeout);
	et_dns_table_remove(&dns->by_id, &query->id);
	TAILQ_REMOVE(&dns->in_flight, query, link);
	if (TAILQ_EMPTY(&dns->in_flight))
		et_dns_set_active(dns, false);
}

static bool
has_room(const struct evdns_base *dns)
{
	return dns->server_count > 0 && dns->by_id.count < (size_t)dns->options.max_in_flight;
}

void
et_dns_start_waiting(struct evdns_base *dns)
{
	struct et_dns_query *query;
	while ((query = TAILQ_FIRST(&dns->waiting)) != NULL && has_room(dns)) {
		TAILQ_REMOVE(&dns->waiting, query, link);
		launch(query, et_dns_pick_server(dns));
	}
}

void
et_dns_query_start(struct et_dns_query *query, struct et_span name)
{
	struct evdns_base *dns = query->dns;
	if (et_dns_debugging())
		et_dns_log(ET_LOG_DEBUG, "Resolve requested for %.*s%s", (int)name.len, name.data,
		           query->question.type == ET_DNS_PTR ? " (reverse)" : "");
	if (is_searched(query))
		et_dns_search_begin(&query->search, dns->search_list, dns->options.ndots, name,
		                    &query->question.name);
	if (has_room(dns)) {
		launch(query, et_dns_pick_server(dns));
	} else {
		query->state = ET_DNS_WAITING;
		TAILQ_INSERT_TAIL(&dns->waiting, query, link);
	}
}

void
et_dns_query_start_probe(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	query->is_probe = true;
	launch(query, server);
}

void
et_dns_query_stop(struct et_dns_query *query)
{
	if (query->state == ET_DNS_WAITING) {
		TAILQ_REMOVE(&query->dns->waiting, query, link);
	} else if (query->state == ET_DNS_IN_FLIGHT) {
		land(query);
		et_dns_start_waiting(query->dns);
	}
	query->state = ET_DNS_IDLE;
	et_dns_search_end(&query->search);
}

void
et_dns_query_fail(struct et_dns_query *query, int result)
{
	et_dns_query_stop(query);
	query->done(query, result);
}

void
et_dns_recall_queries(struct evdns_base *dns)
{
	struct et_dns_query *query;
	while ((query = TAILQ_LAST(&dns->in_flight, et_dns_queries)) != NULL) {
		land(query);
		query->state = ET_DNS_WAITING;
		TAILQ_INSERT_HEAD(&dns->waiting, query, link);
	}
}

static bool
keep_answer(struct et_dns_query *query, const struct et_dns_answer *answer)
{
	if (answer->count == 0 && answer->ttl == 0)
		return true;
	uint16_t type = query->question.type;
	size_t size = type == ET_DNS_PTR ? 0 : answer->count * et_dns_address_size(type);
	struct et_dns_answer *kept = et_malloc(sizeof *kept + size);
	if (kept == NULL)
		return false;
	*kept = *answer;
	kept->addresses = memcpy(kept + 1, answer->addresses, size);
	query->answer = kept;
	return true;
}

static bool
search_next_name(struct et_dns_query *query)
{
	char text[ET_DNS_MAX_NAME];
	if (query->step >= query->last_step ||
	    !et_dns_search_next(&query->search, &query->question.name))
		return false;
	query->step++;
	if (et_dns_debugging() && et_dns_name_to_text(&query->question.name, text))
		et_dns_log(ET_LOG_DEBUG, "Search: now trying %s", text);
	et_dns_table_remove(&query->dns->by_id, &query->id);
	ask(query, et_dns_pick_server(query->dns));
	return true;
}

/* The current name has its verdict. After a failure the search may have another. */
static void
conclude(struct et_dns_query *query, int result, const struct et_dns_answer *answer)
{
	if (result != DNS_ERR_NONE && search_next_name(query))
		return;
	if (result != DNS_ERR_NONE && query->skipped_a_name) {
		et_dns_query_fail(query, DNS_ERR_TIMEOUT);
		return;
	}
	et_dns_query_stop(query);
	query->done(query, keep_answer(query, answer) ? result : DNS_ERR_UNKNOWN);
}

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
		send_to(query, et_dns_pick_other_server(query->server));
	} else if (query->was_truncated) {
		conclude(query, DNS_ERR_TRUNCATED, &no_answer);
	} else if (query->got_servfail) {
		query->skipped_a_name = true;
		conclude(query, DNS_ERR_TIMEOUT, &no_answer);
	} else {
		et_dns_query_fail(query, DNS_ERR_TIMEOUT);
	}
}

/* A server that answers over UDP is not blamed for lacking TCP. */
static void
blame_for_silence(struct et_dns_query *query)
{
	if (!query->was_truncated)
		et_dns_server_timed_out(query->server, is_last_attempt(query));
}

void
et_dns_on_reply_timeout(struct et_dns_deadline *timeout)
{
	struct et_dns_query *query = ET_CONTAINER_OF(timeout, struct et_dns_query, timeout);
	if (query->on_connection && query->replies_before == query->server->tcp_replies) {
		et_dns_leave_connection(query);
		et_dns_drop_connection(query->server); /* It has been silent all this time. */
	}
	struct et_dns_nameserver *each;
	TAILQ_FOREACH(each, &query->dns->servers, link)
		et_dns_channel_check_route(each);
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
		if (query->server != server || query->over_tcp || query->is_probe)
			continue;
		query->servers_unreachable |= server->bit;
		struct et_dns_nameserver *other =
			et_dns_pick_server_except(server->dns, query->servers_unreachable);
		if (other == NULL)
			continue;
		has_moved_any = true;
		query->attempts--;
		send_to(query, other);
	}
	if (has_moved_any && server->dns->servers_up > 1)
		et_dns_server_timed_out(server, false);
}

void
et_dns_on_connection_lost(struct et_dns_query *query, bool spends_attempt)
{
	if (spends_attempt) {
		blame_for_silence(query);
		try_again(query);
	} else {
		query->attempts--;
		send_to(query, query->server);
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
		conclude(query, result, &no_answer);
		return;
	}
	query->was_refused = true;
	query->attempts = 0;
	send_to(query, other);
}

/* SERVFAIL is usually about the name. It counts against a server only if it is the first to say
 * so, and another could take its place. */
static void
on_servfail(struct et_dns_query *query)
{
	if (!query->got_servfail && !query->was_truncated && query->dns->servers_up > 1)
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
	if (result == DNS_ERR_TRUNCATED && !query->over_tcp && !ignores_truncation) {
		query->over_tcp = query->was_truncated = true;
	} else if (result == DNS_ERR_FORMAT && query->with_edns) {
		query->with_edns = false; /* RFC 6891 section 7. */
	} else {
		conclude(query, result, answer);
		return;
	}
	query->attempts = 0;
	send_to(query, from);
}

static struct et_dns_query *
query_for_reply(struct et_dns_nameserver *from, enum et_dns_protocol protocol,
                const uint8_t *message, size_t len)
{
	if (len < ET_DNS_HEADER_SIZE)
		return NULL;
	struct et_dns_entry *id = et_dns_table_find(&from->dns->by_id, et_dns_get16(message), NULL);
	if (id == NULL)
		return NULL;
	struct et_dns_query *query = ET_CONTAINER_OF(id, struct et_dns_query, id);
	bool came_its_way = query->over_tcp == (protocol == ET_DNS_TCP);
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

	from->tcp_replies += query->over_tcp;
	if (!declined)
		on_answer(query, from, answer);
	else if (rcode == ET_DNS_SERVFAIL)
		on_servfail(query);
	else
		on_refusal(query, (int)rcode);
}

/* A program that asks for EDNS or TCP expects long answers. If there is no memory for one, the
 * reply counts as lost. */
void
et_dns_on_reply(struct et_dns_nameserver *from, enum et_dns_protocol protocol,
                const uint8_t *message, size_t len)
{
	struct et_dns_query *query = query_for_reply(from, protocol, message, len);
	if (query == NULL)
		return;
	uint8_t usual[USUAL_MAX_ADDRESSES * sizeof(struct in6_addr)];
	bool is_unlimited = always_uses_tcp(query) || offers_edns(query->dns);
	size_t size = et_dns_address_size(query->question.type);
	size_t most = is_unlimited ? len / size : USUAL_MAX_ADDRESSES;
	uint8_t *room = most * size > sizeof usual ? et_malloc(most * size) : usual;

	struct et_dns_answer answer;
	if (room != NULL && et_dns_read_answer(message, len, &query->question, room, most, &answer))
		on_matching_reply(query, from, &answer);
	if (room != usual)
		et_free(room);
}
