#include "dns/resolver/query.h"

#include <limits.h>
#include <string.h>

#include "dns/log.h"
#include "dns/resolver/health.h"
#include "dns/resolver/nameserver.h"
#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/text.h"

static const struct et_dns_answer no_answer;

static bool
is_searched(const struct et_dns_query *query)
{
	return !(query->flags & DNS_QUERY_NO_SEARCH) && query->dns->search_list != NULL;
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
randomize_case(struct evdns_base *dns, uint8_t *name, size_t len)
{
	uint64_t random[(ET_DNS_MAX_NAME + 63) / 64];
	et_random_draw(&dns->random, random, (len + 63) / 64 * sizeof *random);
	et_dns_mix_case(name, len, random);
}

void
et_dns_transmit(struct et_dns_query *query)
{
	struct evdns_base *dns = query->dns;
	uint8_t message[ET_DNS_MAX_QUERY_SIZE];
	struct et_dns_writer out;

	et_dns_write_begin(&out, message, sizeof message, (uint16_t)query->id.hash, ET_DNS_RD);
	et_dns_write_question(&out, &query->question);
	if (query->with_edns)
		et_dns_write_opt(&out, (uint16_t)dns->options.edns_udp_size, 0);
	size_t len = et_dns_write_end(&out);
	if (dns->options.randomize_case)
		randomize_case(dns, message + ET_DNS_HEADER_SIZE, query->question.name.len);

	/* This is a second try if it failed as the resolver became active. */
	et_dns_udp_listen(&query->server->udp.endpoint, true);
	if (query->protocol != ET_DNS_UDP)
		et_dns_tcp_client_send(query, message, len);
	else
		et_dns_udp_client_send(query->server, message, len);
}

void
et_dns_query_send(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	struct evdns_base *dns = query->dns;
	et_assert(query->state == ET_DNS_IN_FLIGHT && !server->is_closing);
	et_dns_tcp_client_leave(query);
	query->server = server;
	query->servers_asked |= server->bit;
	query->attempts++;
	et_dns_deadline_set(&dns->reply_timeouts, dns->events, &query->timeout,
	                    dns->options.timeout_ns);
	et_dns_transmit(query);
}

bool
et_dns_always_uses_tcp(const struct et_dns_query *query)
{
	return query->dns->options.use_tcp || (query->flags & DNS_QUERY_USEVC);
}

bool
et_dns_offers_edns(const struct evdns_base *dns)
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
	while (et_hash_find(&dns->by_id, id, NULL) != NULL);
	et_hash_add(&dns->by_id, &query->id, id);

	query->servers_asked = query->servers_unreachable = 0;
	query->attempts = 0;
	query->protocol = et_dns_always_uses_tcp(query) ? ET_DNS_TCP : ET_DNS_UDP;
	query->with_edns = et_dns_offers_edns(dns);
	query->was_refused = query->got_servfail = false;
	et_dns_query_send(query, server);
}

static void
put_in_flight(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	struct evdns_base *dns = query->dns;
	if (TAILQ_EMPTY(&dns->in_flight))
		et_dns_set_active(dns, true);
	query->state = ET_DNS_IN_FLIGHT;
	TAILQ_INSERT_TAIL(&dns->in_flight, query, link);
	ask(query, server);
}

static void
take_out_of_flight(struct et_dns_query *query)
{
	struct evdns_base *dns = query->dns;
	et_assert(query->state == ET_DNS_IN_FLIGHT);
	et_dns_tcp_client_leave(query);
	et_dns_deadline_clear(&dns->reply_timeouts, &query->timeout);
	et_hash_remove(&dns->by_id, &query->id);
	TAILQ_REMOVE(&dns->in_flight, query, link);
	et_assert(TAILQ_EMPTY(&dns->in_flight) == (dns->by_id.count == 0));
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
		put_in_flight(query, et_dns_pick_server(dns));
	}
}

void
et_dns_query_start(struct et_dns_query *query, struct et_span name)
{
	struct evdns_base *dns = query->dns;
	et_assert(query->state == ET_DNS_IDLE);
	if (et_dns_debugging())
		et_dns_log(ET_LOG_DEBUG, "Resolve requested for %.*s%s", (int)name.len, name.data,
		           query->question.type == ET_DNS_PTR ? " (reverse)" : "");
	if (is_searched(query))
		et_dns_search_begin(&query->search, dns->search_list, dns->options.ndots, name,
		                    &query->question.name);
	if (has_room(dns)) {
		put_in_flight(query, et_dns_pick_server(dns));
	} else {
		query->state = ET_DNS_WAITING;
		TAILQ_INSERT_TAIL(&dns->waiting, query, link);
	}
}

void
et_dns_query_start_probe(struct et_dns_query *query, struct et_dns_nameserver *server)
{
	query->is_probe = true;
	put_in_flight(query, server);
}

void
et_dns_query_stop(struct et_dns_query *query)
{
	if (query->state == ET_DNS_WAITING) {
		TAILQ_REMOVE(&query->dns->waiting, query, link);
	} else if (query->state == ET_DNS_IN_FLIGHT) {
		take_out_of_flight(query);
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
et_dns_requeue_queries(struct evdns_base *dns)
{
	struct et_dns_query *query;
	while ((query = TAILQ_LAST(&dns->in_flight, et_dns_queries)) != NULL) {
		take_out_of_flight(query);
		query->state = ET_DNS_WAITING;
		TAILQ_INSERT_HEAD(&dns->waiting, query, link);
	}
}

void
et_dns_move_queries_from(struct et_dns_nameserver *server)
{
	struct et_dns_query *query;
	TAILQ_FOREACH(query, &server->dns->in_flight, link) {
		query->servers_asked &= ~server->bit; /* A later server may get the bit. */
		query->servers_unreachable &= ~server->bit;
		if (query->server == server) {
			query->attempts = 0;
			et_dns_query_send(query, et_dns_pick_server(server->dns));
		}
	}
}

/* These two copy an answer into one block, with what it points to. */

static struct et_dns_answer *
copy_with_addresses(const struct et_dns_answer *answer, size_t size)
{
	struct et_dns_answer *copy = et_malloc(sizeof *copy + size);
	if (copy != NULL) {
		*copy = *answer;
		copy->addresses = size > 0 ? memcpy(copy + 1, answer->addresses, size) : NULL;
	}
	return copy;
}

static struct et_dns_answer *
copy_with_records(const struct et_dns_answer *answer)
{
	size_t size = answer->count * sizeof *answer->offsets;
	struct et_dns_answer *copy = et_malloc(sizeof *copy + size + answer->message.len);
	if (copy != NULL) {
		*copy = *answer;
		copy->offsets = (uint16_t *)(copy + 1);
		void *end = et_write_bytes(copy->offsets, answer->offsets, size);
		copy->message.message = memcpy(end, answer->message.message, answer->message.len);
	}
	return copy;
}

static bool
keep_answer(struct et_dns_query *query, const struct et_dns_answer *answer)
{
	if (answer == NULL || (answer->count == 0 && answer->ttl == 0))
		return true;
	uint16_t type = query->question.type;
	size_t each = type == ET_DNS_PTR ? 0 : et_dns_address_size(type);
	struct et_dns_answer *kept = query->wants_records
	                                     ? copy_with_records(answer)
	                                     : copy_with_addresses(answer, answer->count * each);
	if (kept != NULL)
		query->answer = kept;
	return kept != NULL;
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
	et_hash_remove(&query->dns->by_id, &query->id);
	ask(query, et_dns_pick_server(query->dns));
	return true;
}

void
et_dns_query_conclude(struct et_dns_query *query, int result, const struct et_dns_answer *answer)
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
