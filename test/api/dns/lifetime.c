/* Cancelling and freeing, at each moment of a lookup. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static void
free_resolver(int fail_requests)
{
	evdns_base_free(dns, fail_requests);
	dns = NULL;
}

TEST(cancelling_is_reported_from_the_loop_and_makes_room)
{
	set_option("max-inflight", "1");
	struct evdns_request *sent = resolve("a.test", 0), *waiting = resolve("b.test", 0);
	resolve("c.test", 0);
	evdns_cancel_request(dns, waiting);
	evdns_cancel_request(NULL, sent);
	ck_assert_str_eq(story(), "");
	answer(&first, "a.test", "192.0.2.1");
	answer(&first, "c.test", "192.0.2.3");
	EXPECT("error-69/0 error-69/0 192.0.2.3/60");
}

static void
cancel_other(int result, char type, int count, int ttl, void *addresses, void *other)
{
	evdns_cancel_request(dns, *(struct evdns_request **)other);
}

static void
free_in_callback(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	free_resolver(0);
}

/* Both replies are read before the first callback runs. */
TEST_EACH(queued_result_survives_cancelling_and_freeing, 2)
{
	struct evdns_request *other;
	evdns_base_resolve_ipv4(dns, "a.test", 0, _i ? free_in_callback : cancel_other, &other);
	other = resolve("b.test", 0);
	struct packet a = take_query(&first, "a.test"), b = take_query(&first, "b.test");
	send_reply(&first, answer_to(&a, "192.0.2.1"));
	send_reply(&first, answer_to(&b, "192.0.2.2"));
	EXPECT("192.0.2.2/60");
}

TEST(lookup_may_cancel_itself_from_its_callback)
{
	struct evdns_request *self = evdns_base_resolve_ipv4(dns, "a.test", 0, cancel_other, &self);
	answer(&first, "a.test", "192.0.2.1");
	run_for_ms(6000);
	ck_assert(is_silent(first.udp));
}

TEST_EACH(freeing_fails_lookups_from_the_loop_only_if_asked, 2)
{
	set_option("max-inflight", "1");
	resolve("sent.test", 0);
	resolve("waiting.test", 0);
	free_resolver(_i);
	ck_assert_str_eq(story(), "");
	ck_assert_int_eq(event_base_dispatch(base), 1);
	EXPECT(_i ? "error-68/0 error-68/0" : "");
}

TEST(freeing_fails_a_host_lookup_once)
{
	find_host("host.test", AF_UNSPEC, 0);
	free_resolver(1);
	EXPECT(host_error(EVUTIL_EAI_FAIL));
}

TEST_OURS(freeing_leaves_no_timer_behind_a_half_answered_host_lookup)
{
	find_host("host.test", AF_UNSPEC, 0);
	answer(&first, "host.test", "192.0.2.1");
	settle();
	free_resolver(0);
	run_for_ms(20000);
	EXPECT("");
}

TEST_OURS(handles_stay_good_for_cancelling_after_the_resolver_is_freed)
{
	struct evdns_request *request = resolve("a.test", 0);
	struct evdns_getaddrinfo_request *host = find_host("b.test", AF_UNSPEC, 0);
	free_resolver(1);
	evdns_cancel_request(NULL, request);
	evdns_getaddrinfo_cancel(host);
	EXPECT("error-68/0 error-90001");
}

TEST_OURS(results_still_queued_die_with_the_event_base)
{
	resolve("a.test", 0);
	find_host("b.test", AF_UNSPEC, 0);
	free_resolver(1);
	base_tear_down();
	ck_assert_str_eq(story(), "");
}
