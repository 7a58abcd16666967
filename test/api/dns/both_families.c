/* How the A and AAAA queries of one host lookup wait for each other, and share a search list. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static struct packet v4, v6;

static void
ask_for_both(const char *name, const char *first_name)
{
	find_host(name, AF_UNSPEC, 0);
	v4 = take_query(&first, first_name);
	v6 = take_query(&first, first_name);
}

static void
search_for_both(void)
{
	evdns_base_search_add(dns, "b.test");
	evdns_base_search_add(dns, "a.test");
	ask_for_both("h", "h.a.test");
}

/* IPv4 is lost after no data or no name, and IPv6 after no data. */
TEST_OURS_EACH(empty_answer_leaves_the_other_family_its_retries, 3)
{
	ask_for_both("host.test", "host.test");
	send_reply(&first, reply_to(_i < 2 ? &v6 : &v4, _i == 1 ? DNS_ERR_NOTEXIST : 0));
	run_for_ms(5010);
	answer(&first, "host.test", _i < 2 ? "192.0.2.1" : "2001:db8::1");
	EXPECT(_i < 2 ? "192.0.2.1#80" : "2001:db8::1#80");
}

TEST(denial_of_the_name_for_ipv4_does_not_wait_long_for_ipv6)
{
	ask_for_both("host.test", "host.test");
	send_reply(&first, reply_to(&v4, DNS_ERR_NOTEXIST));
	run_for_ms(3010);
	EXPECT(host_error(EVUTIL_EAI_NONAME));
}

TEST_OURS_EACH(later_name_is_left_out_though_it_answered_first, 2)
{
	search_for_both();
	send_reply(&first, reply_to(_i ? &v4 : &v6, 0));
	answer(&first, "h.b.test", _i ? "192.0.2.66" : "2001:db8::66");
	run_for_ms(_i ? 100 : 4000);
	send_reply(&first, _i ? answer_to(&v6, "2001:db8::1") : answer_to(&v4, "192.0.2.1"));
	EXPECT(_i ? "2001:db8::1#80" : "192.0.2.1#80");
}

TEST_OURS_EACH(search_goes_no_further_than_a_name_that_has_addresses, 2)
{
	search_for_both();
	if (_i == 1) {
		send_reply(&first, reply_to(&v6, 0));
		take_query(&first, "h.b.test");
	}
	send_reply(&first, answer_to(&v4, "192.0.2.1"));
	if (_i == 0)
		send_reply(&first, reply_to(&v6, 0));
	run_for_ms(10);
	EXPECT("192.0.2.1#80");
	ck_assert(is_silent(first.udp));
}

TEST(search_goes_on_where_ipv6_queries_are_dropped)
{
	search_for_both();
	send_reply(&first, reply_to(&v4, DNS_ERR_NOTEXIST));
	answer(&first, "h.b.test", "192.0.2.1");
	run_for_ms(3010);
	EXPECT("192.0.2.1#80");
}

enum { LOOKUPS = ON_WINDOWS ? 100 : 1000 }; /* Wine is slow. */

/* The name has IPv4 addresses alone. Returns the time that the lookup took. */
static int
look_up_with(const struct nameserver *live)
{
	const char *outcome;
	int waited_ms = 0;
	find_host("host.test", AF_UNSPEC, 0);
	for (;; run_for_ms(100), waited_ms += 100) {
		while (!is_silent(live->udp)) {
			struct packet query = take_datagram(live->udp);
			send_reply(live, type_asked(&query) == A ? answer_to(&query, "192.0.2.1")
			                                         : reply_to(&query, 0));
		}
		if (*(outcome = story()) != '\0')
			break;
	}
	ck_assert_str_eq(outcome, "192.0.2.1#80");
	return waited_ms;
}

TEST_OURS_EACH(silent_server_fails_no_lookup_and_soon_delays_none, 2)
{
	int delayed = 0;
	use_nameserver(&second.address);
	for (int i = 0; i < LOOKUPS; i++)
		delayed += look_up_with(_i ? &first : &second) > 0;
	ck_assert_int_le(delayed, 4);
}

TEST_OURS_EACH(closed_or_refusing_server_fails_and_delays_no_lookup, 2)
{
	use_nameserver(&second.address);
	if (_i == 0)
		refuse_datagrams(first.udp, &first.address);
	for (int i = 0; i < LOOKUPS; i++) {
		find_host("host.test", AF_INET, 0);
		while (_i == 1 && !is_silent(first.udp))
			decline(&first, "host.test", DNS_ERR_REFUSED);
		answer(&second, "host.test", "192.0.2.1");
		EXPECT("192.0.2.1#80");
	}
}

/* One query in three is lost, or answered only after the next attempt has been made. */
TEST_OURS_EACH(lossy_or_slow_server_fails_no_lookup, 2)
{
	for (int i = 0; i < 30; i++) {
		ask_for_both("host.test", "host.test");
		send_reply(&first, reply_to(&v6, 0));
		if (i % 3 == 0) {
			run_for_ms(6000);
			struct packet again = take_query(&first, "host.test");
			v4 = _i ? v4 : again;
		}
		send_reply(&first, answer_to(&v4, "192.0.2.1"));
		EXPECT("192.0.2.1#80");
	}
}
