/* Lookups of one record type. */
#include "dns/resolver/query.h"
#include "sys/alloc.h"

struct evdns_request {
	evdns_callback_type callback;
	void *arg;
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
		request->callback(request->result, 0, 0, ttl, NULL, request->arg);
	} else if (query->question.type == ET_DNS_PTR) {
		request->callback(DNS_ERR_NONE, DNS_PTR, 1, ttl, &name, request->arg);
	} else {
		char type = query->question.type == ET_DNS_A ? DNS_IPv4_A : DNS_IPv6_AAAA;
		request->callback(DNS_ERR_NONE, type, (int)answer->count, ttl,
		                  (void *)answer->addresses, request->arg);
		if ((query->flags & DNS_CNAME_CALLBACK) && answer->has_name)
			request->callback(DNS_ERR_NONE, DNS_CNAME, 1, ttl, name, request->arg);
	}
}

static void
deliver(void *arg, bool abandoned)
{
	struct evdns_request *request = arg;
	struct evdns_base *dns = request->query.dns;
	if (!abandoned)
		ET_CALL_PROGRAM(request->callback, -1, call_back(request));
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
resolve(struct evdns_base *dns, const char *text, uint16_t type, int flags,
        evdns_callback_type callback, void *arg)
{
	struct et_span name = et_span_of(text);
	struct evdns_request *request = et_malloc(sizeof *request);
	if (request == NULL)
		return NULL;
	request->callback = callback;
	request->arg = arg;

	et_lock(dns->lock);
	enum et_dns_name_check check =
		et_dns_query_init(&request->query, dns, name, type, flags, on_query_done);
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
