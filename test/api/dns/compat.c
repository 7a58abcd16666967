/* The libevent 1.4 calls. */
#include "zone.h"

#include <evdns.h>

static void
set_up(void)
{
	fake_time_start();
	capture_log();
	base = event_init();
	open_nameserver(&first);
}

static void
tear_down(void)
{
	evdns_shutdown(0);
	ck_assert_ptr_null(evdns_get_global_base());
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
add_first(void)
{
	char text[32];
	snprintf(text, sizeof text, "127.0.0.1:%d", ntohs(first.address.sin_port));
	ck_assert_int_eq(evdns_nameserver_ip_add(text), 0);
}

TEST(shared_resolver_is_made_on_demand_and_looks_up_each_type)
{
	struct in_addr v4 = { .s_addr = inet_addr("192.0.2.1") };
	ck_assert_ptr_null(evdns_get_global_base());
	add_first();
	ck_assert_int_eq(evdns_resolve_ipv4("a.test", 0, note_records, NULL), 0);
	ck_assert_int_eq(evdns_resolve_ipv6("b.test", 0, note_records, NULL), 0);
	ck_assert_int_eq(evdns_resolve_reverse(&v4, 0, note_records, NULL), 0);
	ck_assert_int_eq(evdns_resolve_reverse_ipv6(&in6addr_any, 0, note_records, NULL), 0);
	ck_assert_ptr_nonnull(find_host("c.test", AF_INET, 0));
	static const char *const values[] = { "192.0.2.1", "::2", "four", "six", "192.0.2.3" };
	for (int i = 0; i < COUNT(values); i++) {
		struct packet query = take_datagram(first.udp);
		send_reply(&first, answer_to(&query, values[i]));
	}
	EXPECT("192.0.2.1/60 ::2/60 four/60 six/60 192.0.2.3#80");
}

TEST(shared_resolver_is_configured_suspended_and_shut_down)
{
	evdns_set_transaction_id_fn(NULL);
	evdns_set_random_bytes_fn(NULL);
	ck_assert_int_eq(evdns_set_option("attempts:", "x", 0), -1);
	ck_assert_int_eq(evdns_resolv_conf_parse(DNS_OPTION_SEARCH, file_of("search old.test")), 0);
	ck_assert_int_eq(evdns_nameserver_add(inet_addr("127.0.0.2")), 0);
	ck_assert_int_eq(evdns_count_nameservers(), 1);
	ck_assert_int_eq(evdns_clear_nameservers_and_suspend(), 0);
	evdns_search_clear();
	evdns_search_add("corp.test");
	evdns_search_ndots_set(2);
	evdns_resolve_ipv4("a.b", 0, note_records, NULL);
	add_first();
	ck_assert_int_eq(evdns_resume(), 0);
	take_query(&first, "a.b.corp.test");
	evdns_shutdown(1);
	EXPECT("error-68/0");
}

/* It makes no query, so the servers that it finds are never contacted. */
TEST_OURS(init_finds_some_server_and_may_be_repeated)
{
	ck_assert_int_eq(evdns_init(), 0);
	int count = evdns_count_nameservers();
	ck_assert_int_gt(count, 0);
	ck_assert_int_eq(evdns_init(), 0);
	ck_assert_int_eq(evdns_count_nameservers(), count);
}

TEST_OURS(calls_without_a_shared_resolver_fail_cleanly)
{
	ck_assert_int_eq(evdns_resolve_ipv4("a.test", 0, note_records, NULL), -1);
	ck_assert_int_eq(evdns_resume(), -1);
	ck_assert_int_eq(evdns_count_nameservers(), 0);
}

TEST(server_port_uses_the_current_base)
{
	struct evdns_server_port *port = evdns_add_server_port(first.udp, 0, serve_zone, NULL);
	add_first();
	evdns_resolve_ipv4("host.test", 0, note_records, NULL);
	EXPECT("192.0.2.1/60");
	evdns_close_server_port(port);
}
