#include "dns/query.h"

#include <stdio.h>
#include <string.h>

#include "dns/channel.h"
#include "dns/log.h"
#include "dns/nameserver.h"
#include "dns/transport.h"
#include "sys/alloc.h"

static const struct et_dns_answer no_answer;

bool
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
	return et_dns_name_from_text(&query->question.name, name);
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

	query->servers_asked = query->channels_used = 0;
	query->attempts = 0;
	query->over_tcp = dns->options.use_tcp || (query->flags & DNS_QUERY_USEVC);
	query->with_edns = dns->options.edns_udp_size > ET_DNS_PLAIN_UDP_SIZE;
	query->was_truncated = query->was_refused = false;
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
	bool is_reverse = query->question.type == ET_DNS_PTR;
	if (et_dns_debugging())
		et_dns_log(ET_LOG_DEBUG, "Resolve requested for %.*s%s", (int)name.len, name.data,
		           is_reverse ? " (reverse)" : "");
	if (!is_reverse && !(query->flags & DNS_QUERY_NO_SEARCH))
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
	struct et_dns_answer *kept = et_malloc(sizeof *kept);
	if (kept == NULL)
		return false;
	*kept = *answer;
	query->answer = kept;
	return true;
}

/* The current name has its verdict. After a failure the search may have another. */
static void
conclude(struct et_dns_query *query, int result, const struct et_dns_answer *answer)
{
	char text[ET_DNS_MAX_NAME];
	if (result == DNS_ERR_NONE || !et_dns_search_next(&query->search, &query->question.name)) {
		et_dns_query_stop(query);
		query->done(query, keep_answer(query, answer) ? result : DNS_ERR_UNKNOWN);
		return;
	}
	if (et_dns_debugging() && et_dns_name_to_text(&query->question.name, text))
		et_dns_log(ET_LOG_DEBUG, "Search: now trying %s", text);
	et_dns_table_remove(&query->dns->by_id, &query->id);
	ask(query, et_dns_pick_server(query->dns));
}

/* An attempt came to nothing. A server that answers over UDP is not blamed for lacking TCP. */
static void
try_again(struct et_dns_query *query)
{
	struct evdns_base *dns = query->dns;
	bool was_last = query->is_probe || query->attempts >= dns->options.attempts;
	if (!query->was_truncated)
		et_dns_server_timed_out(query->server, was_last);
	if (!was_last) {
		send_to(query, et_dns_pick_other_server(query->server));
	} else if (query->was_truncated) {
		conclude(query, DNS_ERR_TRUNCATED, &no_answer);
	} else {
		et_dns_query_fail(query, DNS_ERR_TIMEOUT);
	}
}

void
et_dns_on_reply_timeout(struct et_dns_deadline *timeout)
{
	struct et_dns_query *query = ET_CONTAINER_OF(timeout, struct et_dns_query, timeout);
	/* In case a faulty device lost it that way. */
	query->server->channels->udp.may_join = false;
	if (query->on_connection && query->replies_before == query->server->tcp_replies) {
		et_dns_leave_connection(query);
		et_dns_drop_connection(query->server); /* It has been silent all this time. */
	}
	try_again(query);
}

void
et_dns_on_connection_lost(struct et_dns_query *query, bool spends_attempt)
{
	if (spends_attempt) {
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

static int
result_of(const struct et_dns_answer *answer)
{
	if (answer->truncated)
		return DNS_ERR_TRUNCATED;
	if (answer->rcode == ET_DNS_NOERROR)
		return answer->count > 0 ? DNS_ERR_NONE : DNS_ERR_NODATA;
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
query_for_reply(struct et_dns_nameserver *from, const struct et_dns_channel *channel,
                const uint8_t *message, size_t len)
{
	if (len < ET_DNS_HEADER_SIZE)
		return NULL;
	struct et_dns_entry *id = et_dns_table_find(&from->dns->by_id, et_dns_get16(message), NULL);
	if (id == NULL)
		return NULL;
	struct et_dns_query *query = ET_CONTAINER_OF(id, struct et_dns_query, id);
	bool came_its_way = channel ? !query->over_tcp && (query->channels_used & channel->bit)
	                            : query->over_tcp;
	return came_its_way && (query->servers_asked & from->bit) ? query : NULL;
}

void
et_dns_on_reply(struct et_dns_nameserver *from, const struct et_dns_channel *channel,
                const uint8_t *message, size_t len)
{
	struct et_dns_query *query = query_for_reply(from, channel, message, len);
	struct et_dns_answer answer;
	if (query == NULL || !et_dns_read_answer(message, len, &query->question, &answer))
		return;
	unsigned rcode = answer.rcode;
	bool declined =
		rcode == ET_DNS_SERVFAIL || rcode == ET_DNS_NOTIMP || rcode == ET_DNS_REFUSED;
	if (declined && from != query->server)
		return; /* The query has moved on to another server, which may yet answer. */

	from->tcp_replies += channel == NULL;
	if (!declined)
		on_answer(query, from, &answer);
	else if (rcode == ET_DNS_SERVFAIL)
		try_again(query);
	else
		on_refusal(query, (int)rcode);
}
