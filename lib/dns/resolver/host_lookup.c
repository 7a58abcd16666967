/* Asking the nameservers for a host's addresses: an A query, an AAAA query, or both as two parts.
 *
 *   ASKING --every part is done, the skew runs out, or cancel--> QUEUED --the loop--> DELIVERING
 *
 * The parts run only while ASKING. Until DELIVERING, a cancel replaces the result.
 *
 * Each part walks the search list by itself, since some servers drop AAAA queries. The result holds
 * only the earliest name that gave addresses: a later one is another host. The skew is how long one
 * part may go on after the other has a usable result. */
#include "dns/resolver/host_lookup.h"

#include <limits.h>
#include <string.h>

#include "dns/resolver/health.h"
#include "sys/alloc.h"
#include "sys/assert.h"

struct part {
	struct evdns_getaddrinfo_request *request;
	struct et_dns_query query;
};

struct evdns_getaddrinfo_request {
	struct evdns_base *dns;
	struct et_dns_caller caller;
	struct et_dns_hints wanted;
	struct et_span name; /* It follows the parts. */
	enum { ASKING, QUEUED, DELIVERING } state;
	int result;
	struct evutil_addrinfo *addresses;
	unsigned part_count, parts_done, parts_answered; /* Answered: the server gave a verdict. */
	struct et_dns_deadline skew_timeout;
	struct et_deferred delivery;
	struct part parts[]; /* IPv4 first. */
};

static void
free_request(struct evdns_getaddrinfo_request *request)
{
	struct evdns_base *dns = request->dns;
	for (unsigned i = 0; i < request->part_count; i++)
		et_dns_query_release(&request->parts[i].query);
	et_free(request);
	et_dns_release(dns);
}

static void
set_cancelled(struct evdns_getaddrinfo_request *request)
{
	evutil_freeaddrinfo(request->addresses);
	request->addresses = NULL;
	request->result = EVUTIL_EAI_CANCEL;
}

void
et_dns_call_back(const struct et_dns_caller *caller, int result, struct evutil_addrinfo *addresses)
{
	ET_CALL_PROGRAM(caller->callback, -1, caller->callback(result, addresses, caller->arg));
}

static void
deliver(void *arg, bool abandoned)
{
	struct evdns_getaddrinfo_request *request = arg;
	et_lock(request->dns->lock);
	request->state = DELIVERING;
	et_unlock(request->dns->lock);

	if (!abandoned) {
		et_dns_call_back(&request->caller, request->result, request->addresses);
	} else {
		set_cancelled(request);
		if (request->caller.is_stream)
			et_dns_call_back(&request->caller, request->result, NULL);
	}
	free_request(request);
}

static void
stop_and_queue(struct evdns_getaddrinfo_request *request)
{
	struct evdns_base *dns = request->dns;
	et_assert(request->state == ASKING);
	for (unsigned i = 0; i < request->part_count; i++)
		et_dns_query_stop(&request->parts[i].query);
	et_dns_deadline_clear(&dns->skew_timeouts, &request->skew_timeout);
	if (dns->abandoning && !request->caller.is_stream) {
		free_request(request);
		return;
	}
	request->state = QUEUED;
	et_defer_init(&request->delivery, et_default_priority(dns->events), deliver, request);
	et_defer(dns->events, &request->delivery);
}

static void
add_answer(struct et_dns_list *list, const struct et_dns_query *query)
{
	struct et_dns_address address = { 0 };
	size_t size = et_dns_address_size(query->question.type);
	address.family = query->question.type == ET_DNS_A ? AF_INET : AF_INET6;
	for (unsigned i = 0; i < query->answer->count; i++) {
		memcpy(&address.v6, query->answer->addresses + i * size, size);
		et_dns_list_add(list, &address);
	}
}

static bool
has_addresses(const struct et_dns_query *query)
{
	return query->answer->count > 0;
}

static unsigned
earliest_step_with_addresses(const struct evdns_getaddrinfo_request *request)
{
	unsigned step = UINT_MAX;
	for (unsigned i = 0; i < request->part_count; i++)
		if (has_addresses(&request->parts[i].query))
			step = ET_MIN(step, request->parts[i].query.step);
	return step;
}

/* Any address makes a success, in place of the last part's error. */
static void
gather_addresses(struct evdns_getaddrinfo_request *request)
{
	struct evdns_base *dns = request->dns;
	struct et_dns_list list = { .wanted = &request->wanted };
	struct et_dns_cache_value found = { .ttl_s = INT32_MAX, .learned = true };
	unsigned step = earliest_step_with_addresses(request);
	for (unsigned i = 0; i < request->part_count; i++) {
		const struct et_dns_query *query = &request->parts[i].query;
		if (!has_addresses(query) || query->step != step)
			continue;
		add_answer(&list, query);
		found.ttl_s = ET_MIN(found.ttl_s, query->answer->ttl);
		if (found.canonical_name == NULL && query->answer->has_name)
			found.canonical_name = query->answer->name;
	}
	int result = et_dns_list_finish(&list, found.canonical_name, &request->addresses);
	if (result != EVUTIL_EAI_ADDRFAMILY)
		request->result = result;

	found.addresses = request->addresses;
	if (result == 0 && request->parts_answered == request->part_count &&
	    dns->options.cache_size > 0 && !(dns->flags & EVDNS_BASE_NO_CACHE))
		et_dns_cache_store(
			&dns->cache,
			(struct et_dns_cache_key){ request->name, request->wanted.family }, &found,
			et_dns_cache_capacity(dns->options.cache_size));
}

static void
finish(struct evdns_getaddrinfo_request *request)
{
	if (request->dns->abandoning)
		set_cancelled(request);
	else
		gather_addresses(request);
	stop_and_queue(request);
}

/* The part that is cut short never reaches its own timeout. If its server did not hear of that,
 * a dead one would keep its turn, and delay every lookup. */
void
et_dns_on_skew_timeout(struct et_dns_deadline *timeout)
{
	struct evdns_getaddrinfo_request *request =
		ET_CONTAINER_OF(timeout, struct evdns_getaddrinfo_request, skew_timeout);
	for (unsigned i = 0; i < request->part_count; i++) {
		const struct et_dns_query *query = &request->parts[i].query;
		if (query->state == ET_DNS_IN_FLIGHT && query->step <= query->last_step &&
		    query->protocol != ET_DNS_TCP_AFTER_TRUNCATION && request->dns->servers_up > 1)
			et_dns_server_timed_out(query->server, false);
	}
	finish(request);
}

/* Whether the first part to end is reason enough to stop waiting for the other before long. */
static bool
starts_skew(const struct et_dns_query *done, int result, const struct et_dns_query *other)
{
	/* Some servers deny a name that lacks only AAAA records, but A is asked of every one. */
	if (done->question.type == ET_DNS_A)
		return result == DNS_ERR_NONE || result == DNS_ERR_NOTEXIST;
	return result == DNS_ERR_NONE && other->step >= done->step;
}

static void
await_other_part(struct evdns_getaddrinfo_request *request, const struct et_dns_query *done,
                 int result)
{
	struct evdns_base *dns = request->dns;
	struct et_dns_query *other = &request->parts[done == &request->parts[0].query].query;
	if (result == DNS_ERR_NONE)
		other->last_step = done->step;
	if (starts_skew(done, result, other))
		et_dns_deadline_set(&dns->skew_timeouts, dns->events, &request->skew_timeout,
		                    other->step > other->last_step ? 0
		                                                   : dns->options.allowed_skew_ns);
}

static void
on_part_done(struct et_dns_query *query, int result)
{
	struct evdns_getaddrinfo_request *request =
		ET_CONTAINER_OF(query, struct part, query)->request;
	request->result = result == DNS_ERR_NOTEXIST ? EVUTIL_EAI_NONAME : EVUTIL_EAI_FAIL;
	bool is_verdict =
		result == DNS_ERR_NONE || result == DNS_ERR_NOTEXIST || result == DNS_ERR_NODATA;
	request->parts_answered +=
		is_verdict && !query->skipped_a_name && !query->answer->is_doubtful;
	if (++request->parts_done == request->part_count)
		finish(request);
	else
		await_other_part(request, query, result);
}

void
evdns_getaddrinfo_cancel(struct evdns_getaddrinfo_request *request)
{
	struct evdns_base *dns = request->dns;
	et_dns_retain(dns); /* The loop may deliver the result, and let go, at any moment. */
	et_lock(dns->lock);
	if (request->state != DELIVERING)
		set_cancelled(request);
	if (request->state == ASKING)
		stop_and_queue(request);
	et_unlock(dns->lock);
	et_dns_release(dns);
}

static enum et_dns_name_check
init_parts(struct evdns_getaddrinfo_request *request)
{
	enum et_dns_name_check check = ET_DNS_NAME_GOOD;
	for (unsigned i = 0; i < request->part_count; i++) {
		bool is_v4 = i == 0 && et_dns_wants_family(&request->wanted, AF_INET);
		request->parts[i].request = request;
		check = et_dns_query_init(&request->parts[i].query, request->dns, request->name,
		                          is_v4 ? ET_DNS_A : ET_DNS_AAAA, 0, on_part_done);
	}
	return check;
}

int
et_dns_host_lookup_start(struct evdns_base *dns, struct et_span name,
                         const struct et_dns_hints *wanted, const struct et_dns_caller *caller,
                         struct evdns_getaddrinfo_request **started)
{
	unsigned count = wanted->family == AF_UNSPEC ? 2 : 1;
	struct evdns_getaddrinfo_request *request =
		et_malloc(sizeof *request + count * sizeof(struct part) + name.len);
	if (request == NULL)
		return EVUTIL_EAI_MEMORY;
	*request = (struct evdns_getaddrinfo_request){
		.dns = dns,
		.caller = *caller,
		.wanted = *wanted,
		.name = { memcpy(&request->parts[count], name.data, name.len), name.len },
		.part_count = count,
	};
	enum et_dns_name_check check = init_parts(request);
	if (check == ET_DNS_NAME_FAILS_NOW) {
		et_free(request);
		return EVUTIL_EAI_FAIL;
	}
	et_dns_retain(dns);
	for (unsigned i = 0; i < count; i++) {
		if (check == ET_DNS_NAME_GOOD)
			et_dns_query_start(&request->parts[i].query, request->name);
		else
			et_dns_query_fail(&request->parts[i].query, DNS_ERR_FORMAT);
	}
	*started = request;
	return 0;
}
