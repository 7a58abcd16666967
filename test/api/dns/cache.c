/* The cache of evdns_getaddrinfo. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static void
learn(const char *name)
{
	ck_assert_ptr_nonnull(find_host(name, AF_INET, 0));
	answer(&first, name, "192.0.2.1");
	EXPECT("192.0.2.1#80");
}

static bool
is_kept(const char *name, int family)
{
	struct evdns_getaddrinfo_request *request = find_host(name, family, 0);
	if (request != NULL)
		evdns_getaddrinfo_cancel(request);
	while (!is_silent(first.udp))
		take_datagram(first.udp);
	story();
	return request == NULL;
}

static void
write_entry(const char *name, int ttl)
{
	struct evutil_addrinfo hints = { .ai_flags = EVUTIL_AI_NUMERICHOST }, *list;
	ck_assert_int_eq(evutil_getaddrinfo("192.0.2.5", "1", &hints, &list), 0);
	evdns_cache_write(dns, (char *)name, list, ttl);
	evutil_freeaddrinfo(list);
}

static int
look_up(const char *name, int flags, int family)
{
	struct evutil_addrinfo hints = { .ai_flags = flags, .ai_family = family }, *list;
	int result = evdns_cache_lookup(dns, name, &hints, 25, &list);
	if (result == 0)
		note_host(0, list, NULL);
	return result;
}

TEST(nothing_is_kept_by_default)
{
	learn("host.test");
	ck_assert(!is_kept("host.test", AF_INET));
}

TEST_OURS(answer_is_kept_for_its_least_ttl)
{
	set_option("cache-size", "10");
	find_host("host.test", AF_UNSPEC, 0);
	answer(&first, "host.test", "192.0.2.1");
	struct packet query = take_query(&first, "host.test"), reply = reply_to(&query, 0);
	put_answer(&reply, "host.test", AAAA, 10, "2001:db8::1");
	send_reply(&first, reply);
	EXPECT("192.0.2.1#80 2001:db8::1#80");

	run_for_ms(9900);
	ck_assert_ptr_null(find_host("HOST.test", AF_INET6, 0));
	EXPECT("2001:db8::1#80");
	run_for_ms(200);
	ck_assert(!is_kept("host.test", AF_INET));
}

TEST_OURS(answer_for_one_family_says_nothing_of_the_other)
{
	set_option("cache-size", "10");
	learn("host.test");
	ck_assert(!is_kept("host.test", AF_INET6));
	ck_assert(!is_kept("host.test", AF_UNSPEC));
	ck_assert(is_kept("host.test", AF_INET));
}

TEST_OURS(half_an_answer_is_not_kept)
{
	set_option("cache-size", "10");
	find_host("host.test", AF_UNSPEC, 0);
	answer(&first, "host.test", "192.0.2.1");
	run_for_ms(3100);
	EXPECT("192.0.2.1#80");
	ck_assert(!is_kept("host.test", AF_UNSPEC));
}

TEST_OURS(least_recently_used_entry_makes_room)
{
	set_option("cache-size", "2");
	learn("a.test");
	learn("b.test");
	ck_assert(is_kept("a.test", AF_INET));
	learn("c.test");
	ck_assert(is_kept("a.test", AF_INET) && is_kept("c.test", AF_INET));
	ck_assert(!is_kept("b.test", AF_INET));
}

TEST_OURS(new_search_list_drops_what_lookups_kept)
{
	set_option("cache-size", "10");
	learn("a.test");
	write_entry("b.test", 60);
	evdns_base_search_add(dns, "corp.test");
	ck_assert(!is_kept("a.test", AF_INET) && is_kept("b.test", AF_INET));
}

TEST_OURS(written_entry_is_found_with_the_port_and_types_asked_for)
{
	write_entry("Host.test", 60);
	ck_assert_int_eq(look_up("host.TEST", 0, AF_UNSPEC), 0);
	EXPECT("192.0.2.5#25 192.0.2.5#25/udp");
	ck_assert_int_eq(look_up("host.test", 0, AF_INET6), EVUTIL_EAI_ADDRFAMILY);
	ck_assert_int_eq(look_up("host.test", EVUTIL_AI_CANONNAME, AF_INET), -1);
	evdns_cache_write(dns, "host.test", NULL, 60);
	ck_assert_int_eq(look_up("host.test", 0, AF_UNSPEC), -1);
}

TEST_OURS(written_entries_are_bounded_too)
{
	char name[32];
	for (int i = 0; i <= 1024; i++) {
		sprintf(name, "h%d", i);
		write_entry(name, 60);
	}
	ck_assert(!is_kept("h0", AF_INET) && is_kept("h1", AF_INET));
}

TEST_OURS(flag_keeps_lookups_out_of_the_cache_and_entries_hold_no_loop)
{
	evdns_base_free(dns, 0);
	dns = evdns_base_new(base, EVDNS_BASE_NO_CACHE | EVDNS_BASE_DISABLE_WHEN_INACTIVE);
	use_nameserver(&first.address);
	set_option("cache-size", "10");
	write_entry("a.test", 60);
	learn("a.test");
	learn("b.test");
	ck_assert_int_eq(look_up("b.test", 0, AF_INET), -1);
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 1);
}
