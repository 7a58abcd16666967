/* A host's addresses: from a literal, the hosts files, the cache, or an A and an AAAA query.
 *
 * Each query walks the search list by itself, since some servers drop AAAA queries. The result
 * holds only the earliest name that gave addresses: a later one is another host. */
#include "dns/resolver/getaddrinfo.h"

#include <limits.h>
#include <string.h>

#include <event2/dns_compat.h>

#include "dns/log.h"
#include "dns/resolver/hosts.h"
#include "dns/resolver/nameserver.h"
#include "sys/alloc.h"

enum { DEFAULT_CACHE_SIZE = 1024 };

struct caller {
	evdns_getaddrinfo_cb callback;
	void *arg;
	bool is_stream; /* Then it hears EVUTIL_EAI_CANCEL where a program would hear nothing. */
};

struct part {
	struct evdns_getaddrinfo_request *request;
	struct et_dns_query query;
};

struct evdns_getaddrinfo_request {
	struct evdns_base *dns;
	struct caller caller;
	struct et_dns_wish wish;
	struct et_span name; /* It follows the parts. */
	enum { ASKING, QUEUED, DELIVERING } state;
	int result;
	struct evutil_addrinfo *addresses;
	unsigned part_count, parts_done, parts_settled; /* Settled: the server gave a verdict. */
	struct et_dns_deadline skew_timeout;
	struct et_deferred delivery;
	struct part parts[]; /* IPv4 first. */
};

static size_t
cache_capacity(const struct evdns_base *dns)
{
	return dns->options.cache_size > 0 ? (size_t)dns->options.cache_size : DEFAULT_CACHE_SIZE;
}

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

static void
call_back(const struct caller *caller, int result, struct evutil_addrinfo *addresses)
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
		call_back(&request->caller, request->result, request->addresses);
	} else {
		set_cancelled(request);
		if (request->caller.is_stream)
			call_back(&request->caller, request->result, NULL);
	}
	free_request(request);
}

static void
stop_and_queue(struct evdns_getaddrinfo_request *request)
{
	struct evdns_base *dns = request->dns;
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
	struct et_dns_list list = { .wish = &request->wish };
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
	if (result == 0 && request->parts_settled == request->part_count &&
	    dns->options.cache_size > 0 && !(dns->flags & EVDNS_BASE_NO_CACHE))
		et_dns_cache_store(&dns->cache,
		                   (struct et_dns_cache_key){ request->name, request->wish.family },
		                   &found, cache_capacity(dns));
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
		    !query->was_truncated && request->dns->servers_up > 1)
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
	request->parts_settled +=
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
		bool is_v4 = i == 0 && et_dns_wishes_for(&request->wish, AF_INET);
		request->parts[i].request = request;
		check = et_dns_query_init(&request->parts[i].query, request->dns, request->name,
		                          is_v4 ? ET_DNS_A : ET_DNS_AAAA, 0, on_part_done);
	}
	return check;
}

static int
start_request(struct evdns_base *dns, struct et_span name, const struct et_dns_wish *wish,
              const struct caller *caller, struct evdns_getaddrinfo_request **started)
{
	unsigned count = wish->family == AF_UNSPEC ? 2 : 1;
	struct evdns_getaddrinfo_request *request =
		et_malloc(sizeof *request + count * sizeof(struct part) + name.len);
	if (request == NULL)
		return EVUTIL_EAI_MEMORY;
	*request = (struct evdns_getaddrinfo_request){
		.dns = dns,
		.caller = *caller,
		.wish = *wish,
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

/* An entry for both families serves a wish for either. */
static int
find_in_cache(struct evdns_base *dns, struct et_span name, const struct et_dns_wish *wish,
              struct evutil_addrinfo **found)
{
	struct et_dns_cache_key key = { name, AF_UNSPEC };
	int result = et_dns_cache_find(&dns->cache, key, wish, found);
	if (result == 0 || wish->family == AF_UNSPEC)
		return result;
	key.family = wish->family;
	int narrower = et_dns_cache_find(&dns->cache, key, wish, found);
	return narrower == ET_DNS_CACHE_MISS ? result : narrower;
}

/* Returns 0 with either `*found` or `*started` set, or an error. */
static int
look_up_locked(struct evdns_base *dns, struct et_span name, const struct et_dns_wish *wish,
               const struct caller *caller, struct evutil_addrinfo **found,
               struct evdns_getaddrinfo_request **started)
{
	if (dns->freed)
		return EVUTIL_EAI_FAIL;
	struct et_dns_list list = { .wish = wish };
	if (et_dns_hosts_find(&dns->hosts, name, &list))
		return et_dns_list_finish(&list, NULL, found);
	if (!(dns->flags & EVDNS_BASE_NO_CACHE) && find_in_cache(dns, name, wish, found) == 0)
		return 0;
	if (!et_dns_has_loop(dns))
		return EVUTIL_EAI_FAIL;
	return start_request(dns, name, wish, caller, started);
}

static int
family_to_ask_for(struct evdns_base *dns, const struct evutil_addrinfo *hints)
{
	if (hints->ai_family != AF_UNSPEC || !(hints->ai_flags & EVUTIL_AI_ADDRCONFIG))
		return hints->ai_family;
	et_lock(dns->lock);
	int family = et_dns_configured_family(&dns->local_families);
	et_unlock(dns->lock);
	return family;
}

static int
list_this_machine(const struct et_dns_wish *wish, bool passive, struct evutil_addrinfo **found)
{
	struct et_dns_list list = { .wish = wish };
	struct et_dns_address v4 = { .family = AF_INET }, v6 = { .family = AF_INET6 };
	v4.v4.s_addr = htonl(passive ? INADDR_ANY : INADDR_LOOPBACK);
	v6.v6 = passive ? in6addr_any : in6addr_loopback;
	et_dns_list_add(&list, &v4);
	et_dns_list_add(&list, &v6);
	return et_dns_list_finish(&list, NULL, found);
}

/* Returns 0 with either `*found` or `*started` set, or an error. */
static int
look_up(struct evdns_base *dns, const char *node, const char *service,
        const struct evutil_addrinfo *hints, const struct caller *caller,
        struct evutil_addrinfo **found, struct evdns_getaddrinfo_request **started)
{
	if (hints->ai_flags & EVUTIL_AI_NUMERICHOST)
		return evutil_getaddrinfo(node, service, hints, found);
	if (node == NULL && service == NULL)
		return EVUTIL_EAI_NONAME;
	struct et_dns_wish wish;
	int result = et_dns_make_wish(&wish, hints, service);
	if (result != 0)
		return result;

	struct et_span name = { node, node ? strlen(node) : 0 };
	struct et_dns_address literal;
	if (node != NULL && et_dns_parse_address(name, &literal) &&
	    et_dns_wishes_for(&wish, literal.family)) {
		struct et_dns_list list = { .wish = &wish };
		et_dns_list_add(&list, &literal);
		return et_dns_list_finish(&list, NULL, found);
	}
	wish.family = family_to_ask_for(dns, hints);
	if (node == NULL)
		return list_this_machine(&wish, hints->ai_flags & EVUTIL_AI_PASSIVE, found);

	et_lock(dns->lock);
	result = look_up_locked(dns, name, &wish, caller, found, started);
	et_unlock(dns->lock);
	return result;
}

static struct evdns_getaddrinfo_request *
serve_caller(struct evdns_base *dns, const char *node, const char *service,
             const struct evutil_addrinfo *hints, struct caller caller)
{
	static const struct evutil_addrinfo no_hints = { .ai_family = AF_UNSPEC };
	struct evdns_getaddrinfo_request *started = NULL;
	struct evutil_addrinfo *found = NULL;
	int result = EVUTIL_EAI_FAIL;

	if (dns != NULL || (dns = evdns_get_global_base()) != NULL)
		result = look_up(dns, node, service, hints ? hints : &no_hints, &caller, &found,
		                 &started);
	else
		et_dns_log(ET_LOG_WARN, "evdns_getaddrinfo: no resolver was given or set up");
	if (started == NULL)
		call_back(&caller, result, found);
	return started;
}

struct evdns_getaddrinfo_request *
evdns_getaddrinfo(struct evdns_base *dns, const char *nodename, const char *servname,
                  const struct evutil_addrinfo *hints_in, evdns_getaddrinfo_cb cb, void *arg)
{
	return serve_caller(dns, nodename, servname, hints_in, (struct caller){ cb, arg, false });
}

static struct evdns_getaddrinfo_request *
start_for_stream(struct evdns_base *dns, const char *name, const char *service,
                 const struct evutil_addrinfo *hints, evdns_getaddrinfo_cb done, void *arg)
{
	return serve_caller(dns, name, service, hints, (struct caller){ done, arg, true });
}

const struct et_resolver et_dns_resolver = { start_for_stream, evdns_getaddrinfo_cancel,
	                                     et_dns_retain, et_dns_release };

void
evdns_cache_write(struct evdns_base *dns, char *nodename, struct evutil_addrinfo *res, int ttl)
{
	struct et_dns_cache_key key = { et_span_of(nodename), AF_UNSPEC };
	struct et_dns_cache_value value = { res, res ? res->ai_canonname : NULL, ttl, false };
	et_lock(dns->lock);
	et_dns_cache_forget(&dns->cache, key.name);
	et_dns_cache_store(&dns->cache, key, &value, cache_capacity(dns));
	et_unlock(dns->lock);
}

int
evdns_cache_lookup(struct evdns_base *dns, const char *nodename, struct evutil_addrinfo *hints,
                   ev_uint16_t port, struct evutil_addrinfo **res)
{
	struct et_dns_wish wish;
	if (et_dns_make_wish(&wish, hints, NULL) != 0)
		return ET_DNS_CACHE_MISS;
	wish.port = port;
	et_lock(dns->lock);
	int result = find_in_cache(dns, et_span_of(nodename), &wish, res);
	et_unlock(dns->lock);
	return result;
}
