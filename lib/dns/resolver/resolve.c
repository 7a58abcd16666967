/* Lookups of one record type. */
#include "dns/resolver/query.h"
#include "dns/resolver/records.h"
#include "sys/alloc.h"

struct caller {
	evdns_callback_type callback; /* One of these two is NULL. */
	eventail_dns_cb on_records;
	void *arg;
};

struct evdns_request {
	struct caller caller;
	int result;
	struct et_deferred delivery;
	struct et_dns_query query;
};

static void
call_back(struct evdns_request *request)
{
	struct et_dns_query *query = &request->query;
	const struct et_dns_answer *answer = query->answer;
	int ttl = (int)answer->ttl;
	char *name = (char *)answer->name;

	if (request->result != DNS_ERR_NONE) {
		request->caller.callback(request->result, 0, 0, ttl, NULL, request->caller.arg);
	} else if (query->question.type == ET_DNS_PTR) {
		request->caller.callback(DNS_ERR_NONE, DNS_PTR, 1, ttl, &name, request->caller.arg);
	} else {
		char type = query->question.type == ET_DNS_A ? DNS_IPv4_A : DNS_IPv6_AAAA;
		request->caller.callback(DNS_ERR_NONE, type, (int)answer->count, ttl,
		                         (void *)answer->addresses, request->caller.arg);
		if ((query->flags & DNS_CNAME_CALLBACK) && answer->has_name)
			request->caller.callback(DNS_ERR_NONE, DNS_CNAME, 1, ttl, name,
			                         request->caller.arg);
	}
}

static void
call_back_with_records(struct evdns_request *request)
{
	const struct caller *caller = &request->caller;
	const struct et_dns_answer *answer = request->query.answer;
	struct eventail_dns_record *records = NULL;
	if (request->result != DNS_ERR_NONE)
		caller->on_records(request->result, NULL, 0, (int)answer->ttl, caller->arg);
	else if ((records = et_dns_unpack_records(answer)) == NULL)
		caller->on_records(DNS_ERR_UNKNOWN, NULL, 0, 0, caller->arg);
	else
		caller->on_records(DNS_ERR_NONE, records, (int)answer->count, (int)answer->ttl,
		                   caller->arg);
	et_free(records);
}

static void
deliver(void *arg, bool abandoned)
{
	struct evdns_request *request = arg;
	struct evdns_base *dns = request->query.dns;
	if (!abandoned && request->query.wants_records)
		ET_CALL_PROGRAM(request->caller.on_records, -1, call_back_with_records(request));
	else if (!abandoned)
		ET_CALL_PROGRAM(request->caller.callback, -1, call_back(request));
	et_dns_query_release(&request->query);
	et_free(request);
	et_dns_release(dns);
}

static void
on_query_done(struct et_dns_query *query, int result)
{
	struct evdns_request *request = ET_CONTAINER_OF(query, struct evdns_request, query);
	struct evdns_base *dns = query->dns;
	if (dns->abandoning) {
		deliver(request, true);
		return;
	}
	request->result = result;
	et_defer_init(&request->delivery, et_default_priority(dns->events), deliver, request);
	et_defer(dns->events, &request->delivery);
}

static struct evdns_request *
start(struct evdns_base *dns, const char *text, uint16_t type, int flags, struct caller caller)
{
	struct et_span name = et_span_of(text);
	struct evdns_request *request = et_malloc(sizeof *request);
	if (request == NULL)
		return NULL;
	request->caller = caller;

	et_lock(dns->lock);
	enum et_dns_name_check check =
		et_dns_query_init(&request->query, dns, name, type, flags, on_query_done);
	request->query.wants_records = caller.on_records != NULL;
	if (check == ET_DNS_NAME_FAILS_NOW || !et_dns_has_loop(dns)) {
		et_free(request);
		request = NULL;
	} else {
		et_dns_retain(dns);
		if (check == ET_DNS_NAME_GOOD)
			et_dns_query_start(&request->query, name);
		else
			et_dns_query_fail(&request->query, DNS_ERR_FORMAT);
	}
	et_unlock(dns->lock);
	return request;
}

struct evdns_request *
eventail_dns_query(struct evdns_base *dns, const char *name, int type, int flags,
                   eventail_dns_cb cb, void *arg)
{
	if (type < 1 || type > UINT16_MAX || cb == NULL)
		return NULL;
	return start(dns, name, (uint16_t)type, flags,
	             (struct caller){ .on_records = cb, .arg = arg });
}

static struct evdns_request *
resolve(struct evdns_base *dns, const char *name, uint16_t type, int flags,
        evdns_callback_type callback, void *arg)
{
	if (type == ET_DNS_PTR)
		flags |= DNS_QUERY_NO_SEARCH;
	return start(dns, name, type, flags, (struct caller){ .callback = callback, .arg = arg });
}

struct evdns_request *
evdns_base_resolve_ipv4(struct evdns_base *dns, const char *name, int flags,
                        evdns_callback_type callback, void *ptr)
{
	return resolve(dns, name, ET_DNS_A, flags, callback, ptr);
}

struct evdns_request *
evdns_base_resolve_ipv6(struct evdns_base *dns, const char *name, int flags,
                        evdns_callback_type callback, void *ptr)
{
	return resolve(dns, name, ET_DNS_AAAA, flags, callback, ptr);
}

struct evdns_request *
evdns_base_resolve_reverse(struct evdns_base *dns, const struct in_addr *in, int flags,
                           evdns_callback_type callback, void *ptr)
{
	char name[ET_DNS_REVERSE_TEXT_SIZE];
	et_dns_reverse_text((const uint8_t *)in, sizeof *in, name);
	return resolve(dns, name, ET_DNS_PTR, flags, callback, ptr);
}

struct evdns_request *
evdns_base_resolve_reverse_ipv6(struct evdns_base *dns, const struct in6_addr *in, int flags,
                                evdns_callback_type callback, void *ptr)
{
	char name[ET_DNS_REVERSE_TEXT_SIZE];
	et_dns_reverse_text((const uint8_t *)in, sizeof *in, name);
	return resolve(dns, name, ET_DNS_PTR, flags, callback, ptr);
}

void
evdns_cancel_request(struct evdns_base *unused, struct evdns_request *req)
{
	struct evdns_base *dns = req->query.dns;
	et_dns_retain(dns); /* The loop may deliver the result, and let go, at any moment. */
	et_lock(dns->lock);
	if (req->query.state != ET_DNS_IDLE)
		et_dns_query_fail(&req->query, DNS_ERR_CANCEL);
	et_unlock(dns->lock);
	et_dns_release(dns);
}
