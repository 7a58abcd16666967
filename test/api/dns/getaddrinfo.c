/* evdns_getaddrinfo: what it answers at once, and how it joins two queries. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static struct packet v4, v6;

static struct evdns_getaddrinfo_request *
ask_for_both(int flags)
{
	struct evdns_getaddrinfo_request *request = find_host("host.test", AF_UNSPEC, flags);
	ck_assert_ptr_nonnull(request);
	v4 = take_query(&first, "host.test");
	v6 = take_query(&first, "host.test");
	ck_assert(type_asked(&v4) == A && type_asked(&v6) == AAAA && v4.len == v6.len);
	return request;
}

static const char *
at_once(const char *node, const char *service, struct evutil_addrinfo hints)
{
	ck_assert_ptr_null(evdns_getaddrinfo(dns, node, service, &hints, note_host, NULL));
	return story();
}

#define HINTS(...) ((struct evutil_addrinfo){ __VA_ARGS__, .ai_next = NULL })

TEST(literals_are_answered_inside_the_call)
{
	ck_assert_str_eq(at_once("192.0.2.1", "80", HINTS(0)), "192.0.2.1#80 192.0.2.1#80/udp");
	ck_assert_str_eq(at_once("2001:db8::1", NULL, HINTS(.ai_protocol = IPPROTO_UDP)),
	                 "2001:db8::1#0/udp");
	ck_assert_str_eq(at_once("192.0.2.1", "1", HINTS(EVUTIL_AI_NUMERICHOST, 0, SOCK_STREAM)),
	                 "192.0.2.1#1");
}

TEST(no_node_means_this_machine)
{
	ck_assert_str_eq(at_once(NULL, "80", HINTS(0, 0, SOCK_STREAM)), "127.0.0.1#80 ::1#80");
	ck_assert_str_eq(at_once(NULL, "80", HINTS(EVUTIL_AI_PASSIVE, 0, SOCK_STREAM)),
	                 "0.0.0.0#80 ::#80");
}

TEST(service_may_be_a_name)
{
	struct servent *known = getservbyname("domain", "tcp");
	const char *outcome = at_once("192.0.2.1", "domain", HINTS(0, 0, SOCK_STREAM));
	ck_assert_str_eq(outcome, known ? "192.0.2.1#53" : host_error(EVUTIL_EAI_NONAME));
}

static const struct {
	const char *node, *service;
	int flags, family, error;
} mistakes[] = {
	{ NULL, NULL, 0, 0, EVUTIL_EAI_NONAME },
	{ "host.test", "no-such-service", 0, 0, EVUTIL_EAI_NONAME },
	{ "host.test", "65536", 0, 0, EVUTIL_EAI_NONAME },
	{ "host.test", "", 0, 0, EVUTIL_EAI_NONAME },
	{ "host.test", "domain", EVUTIL_AI_NUMERICSERV, 0, EVUTIL_EAI_NONAME },
	{ "host.test", "80", EVUTIL_AI_NUMERICHOST, 0, EVUTIL_EAI_NONAME },
	{ "host.test", "80", 0, AF_UNIX, EVUTIL_EAI_FAMILY },
	{ "a123456789b123456789c123456789d123456789e123456789f123456789g123", "80", 0, 0,
	  EVUTIL_EAI_FAIL },
};

TEST_EACH(mistakes_are_reported_inside_the_call, COUNT(mistakes))
{
	const char *outcome = at_once(mistakes[_i].node, mistakes[_i].service,
	                              HINTS(mistakes[_i].flags, mistakes[_i].family));
	ck_assert_str_eq(outcome, host_error(mistakes[_i].error));
	ck_assert(is_silent(first.udp));
}

TEST(having_no_resolver_is_a_failure)
{
	ck_assert_ptr_null(evdns_getaddrinfo(NULL, "host.test", "80", NULL, note_host, NULL));
	EXPECT(host_error(EVUTIL_EAI_FAIL));
}

TEST(ipv4_comes_first_whichever_reply_did)
{
	ask_for_both(0);
	send_reply(&first, answer_to(&v6, "2001:db8::1"));
	EXPECT("");
	send_reply(&first, answer_to(&v4, "192.0.2.1"));
	EXPECT("192.0.2.1#80 2001:db8::1#80");
}

TEST_EACH(only_the_family_wanted_is_asked_for, 2)
{
	find_host("host.test", _i ? AF_INET6 : AF_INET, 0);
	answer(&first, "host.test", _i ? "2001:db8::1" : "192.0.2.1");
	EXPECT(_i ? "2001:db8::1#80" : "192.0.2.1#80");
	ck_assert(is_silent(first.udp));
}

TEST(addrconfig_leaves_at_least_one_family)
{
	find_host("host.test", AF_UNSPEC, EVUTIL_AI_ADDRCONFIG);
	while (!is_silent(first.udp))
		decline(&first, "host.test", DNS_ERR_NOTEXIST);
	EXPECT(host_error(EVUTIL_EAI_NONAME));
}

TEST(one_address_makes_a_success)
{
	ask_for_both(0);
	send_reply(&first, answer_to(&v4, "192.0.2.1"));
	send_reply(&first, reply_to(&v6, DNS_ERR_NOTEXIST));
	EXPECT("192.0.2.1#80");
}

TEST_EACH(later_of_two_errors_decides, 2)
{
	ask_for_both(0);
	send_reply(&first, reply_to(&v4, _i ? DNS_ERR_NOTEXIST : 0));
	settle();
	send_reply(&first, reply_to(&v6, _i ? 0 : DNS_ERR_NOTEXIST));
	EXPECT(host_error(_i ? EVUTIL_EAI_FAIL : EVUTIL_EAI_NONAME));
}

TEST(slower_family_gets_three_seconds)
{
	ask_for_both(0);
	send_reply(&first, answer_to(&v6, "2001:db8::1"));
	run_for_ms(2990);
	EXPECT("");
	run_for_ms(20);
	EXPECT("2001:db8::1#80");
	run_for_ms(20000);
	ck_assert(is_silent(first.udp));
}

TEST_EACH(canonical_name_is_on_the_first_entry_if_asked_for, 2)
{
	ask_for_both(_i ? EVUTIL_AI_CANONNAME : 0);
	struct packet reply = reply_to(&v4, 0);
	put_answer(&reply, "host.test", CNAME, 60, "real.test");
	put_answer(&reply, "real.test", A, 60, "192.0.2.1");
	send_reply(&first, reply);
	send_reply(&first, answer_to(&v6, "2001:db8::1"));
	EXPECT(_i ? "192.0.2.1#80 (real.test) 2001:db8::1#80" : "192.0.2.1#80 2001:db8::1#80");
}

TEST_OURS(canonical_name_is_the_last_alias_even_after_a_search_step)
{
	evdns_base_search_add(dns, "corp.test");
	find_host("www", AF_INET, EVUTIL_AI_CANONNAME);
	decline(&first, "www.corp.test", DNS_ERR_NOTEXIST);
	struct packet query = take_query(&first, "www"), reply = reply_to(&query, 0);
	put_answer(&reply, "www", CNAME, 60, "middle.test");
	put_answer(&reply, "middle.test", CNAME, 60, "end.test");
	put_answer(&reply, "end.test", A, 60, "192.0.2.1");
	send_reply(&first, reply);
	EXPECT("192.0.2.1#80 (end.test)");
}

TEST_EACH(cancelling_is_reported_once_from_the_loop, 2)
{
	struct evdns_getaddrinfo_request *request = ask_for_both(0);
	if (_i == 1)
		send_reply(&first, answer_to(&v4, "192.0.2.1"));
	settle();
	evdns_getaddrinfo_cancel(request);
	ck_assert_str_eq(story(), "");
	run_for_ms(20000);
	EXPECT(host_error(EVUTIL_EAI_CANCEL));
}
