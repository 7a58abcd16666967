/* One lookup, from the packet that it sends to the result that it reports. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

TEST(query_leaves_inside_the_call_as_one_recursive_question)
{
	struct packet expected = query_for("Host.test", A), sent;
	set_option("randomize-case", "0");
	resolve("Host.test", 0);
	ck_assert_int_eq(recv(first.udp, sent.bytes, sizeof sent.bytes, 0), expected.len);
	ck_assert_mem_eq(sent.bytes + FLAGS_AT, expected.bytes + FLAGS_AT, expected.len - FLAGS_AT);
}

TEST(addresses_come_in_order_with_the_least_ttl)
{
	resolve("host.test", 0);
	struct packet query = take_query(&first, "host.test"),
		      reply = answer_to(&query, "192.0.2.9");
	put_answer(&reply, "host.test", A, 20, "192.0.2.1");
	put_record(&reply, ANSWERS, "host.test", TXT, 1, "\2hi", 3);
	send_reply(&first, reply);
	ck_assert_str_eq(story(), "");
	EXPECT("192.0.2.9,192.0.2.1/20");
}

TEST(ipv6_addresses_are_looked_up)
{
	ck_assert(evdns_base_resolve_ipv6(dns, "host.test", 0, note_records, NULL));
	answer(&first, "host.test", "2001:db8::1");
	EXPECT("2001:db8::1/60");
}

TEST(names_of_addresses_are_looked_up_without_searching)
{
	struct in_addr v4 = { .s_addr = inet_addr("192.0.2.10") };
	struct in6_addr v6;
	inet_pton(AF_INET6, "2001:db8::1f", &v6);
	evdns_base_search_add(dns, "corp.test");
	evdns_base_search_ndots_set(dns, 99);
	ck_assert(evdns_base_resolve_reverse(dns, &v4, 0, note_records, NULL));
	answer(&first, "10.2.0.192.in-addr.arpa", "Four.test");
	ck_assert(evdns_base_resolve_reverse_ipv6(dns, &v6, 0, note_records, NULL));
	answer(&first, "f.1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa",
	       "six.test");
	EXPECT("Four.test/60 six.test/60");
}

static void
note_count(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	note("%d", count);
}

TEST(no_more_than_32_addresses_are_reported)
{
	evdns_base_resolve_ipv4(dns, "h", 0, note_count, NULL);
	struct packet query = take_query(&first, "h"), reply = reply_to(&query, 0);
	for (int i = 0; i < 40; i++)
		put_answer(&reply, "h", A, 60, "192.0.2.1");
	send_reply(&first, reply);
	EXPECT("32");
}

static struct packet
long_answer_to(struct packet query)
{
	struct packet reply = reply_to(&query, 0);
	for (int i = 0; i < 200; i++)
		put_answer(&reply, "h", A, 60, "192.0.2.1");
	return reply;
}

TEST_OURS(every_address_is_reported_if_the_program_asked_for_edns)
{
	set_option("edns-udp-size", "4096");
	evdns_base_resolve_ipv4(dns, "h", 0, note_count, NULL);
	send_reply(&first, long_answer_to(take_query(&first, "h")));
	EXPECT("200");
}

TEST_OURS_EACH(every_address_is_reported_over_tcp_only_if_the_program_asked_for_it, 2)
{
	listen(first.tcp, 1);
	evdns_base_resolve_ipv4(dns, "h", _i ? DNS_QUERY_USEVC : 0, note_count, NULL);
	if (_i == 0)
		decline(&first, "h", TC);
	int fd;
	RUN_UNTIL((fd = accept4(first.tcp, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	send_framed(fd, long_answer_to(take_framed(fd)));
	EXPECT(_i ? "200" : "32");
}

TEST(several_addresses_in_one_record_are_read)
{
	resolve("host.test", 0);
	struct packet query = take_query(&first, "host.test"), reply = reply_to(&query, 0);
	put_record(&reply, ANSWERS, "host.test", A, 5, "\300\0\2\1\300\0\2\2", 8);
	send_reply(&first, reply);
	EXPECT("192.0.2.1,192.0.2.2/5");
}

static const struct {
	unsigned rcode;
	const char *outcome;
} failures[] = {
	{ 0, "error-70/0" }, { 1, "error-1/0" }, { 3, "error-3/0" },
	{ 4, "error-4/0" },  { 5, "error-5/0" }, { 9, "error-66/0" },
};

TEST_EACH(response_code_becomes_the_result, COUNT(failures))
{
	resolve("host.test", 0);
	decline(&first, "host.test", failures[_i].rcode);
	EXPECT(failures[_i].outcome);
}

TEST_EACH(absence_lasts_for_the_lesser_of_the_soa_ttl_and_minimum, 2)
{
	static const char soa[22] = { [21] = 30 };
	resolve("host.test", 0);
	struct packet query = take_query(&first, "host.test");
	struct packet reply = reply_to(&query, _i ? DNS_ERR_NOTEXIST : 0);
	put_record(&reply, AUTHORITY, "test", SOA, _i ? 10 : 500, soa, sizeof soa);
	send_reply(&first, reply);
	EXPECT(_i ? "error-3/10" : "error-70/30");
}

TEST(letters_and_ids_vary_from_query_to_query)
{
	const char *name = "abcdefghijklmnopqrstuvwxyz-0123456789.abcdefghijklmnopqrstuvwxyz.test";
	resolve(name, 0);
	resolve(name, 0);
	struct packet one = take_query(&first, name), two = take_query(&first, name);
	ck_assert_uint_ne(get16(&one, ID_AT), get16(&two, ID_AT));
	ck_assert_mem_ne(one.bytes + HEADER_SIZE, two.bytes + HEADER_SIZE, one.len - HEADER_SIZE);
}

TEST(name_that_is_too_long_is_refused_at_once)
{
	char name[300] = "";
	memset(name, 'a', 64);
	ck_assert_ptr_null(evdns_base_resolve_ipv4(dns, name, 0, note_records, NULL));
	for (int i = 0; i < 280; i++)
		name[i] = i % 10 == 5 ? '.' : 'a';
	ck_assert_ptr_null(evdns_base_resolve_ipv4(dns, name, 0, note_records, NULL));
	name[253] = '\0';
	resolve(name, 0);
	answer(&first, name, "192.0.2.1");
	EXPECT("192.0.2.1/60");
}

static const char *const empty_labels[] = { "a..test", ".test", "a.." };

TEST_EACH(name_with_an_empty_label_is_taken_and_called_back_later, COUNT(empty_labels))
{
	resolve(empty_labels[_i], 0);
	ck_assert_ptr_nonnull(find_host(empty_labels[_i], AF_UNSPEC, 0));
	ck_assert_str_eq(story(), "");
	run_for_ms(16000);
	ck_assert_ptr_nonnull(strstr(story(), host_error(EVUTIL_EAI_FAIL)));
}

TEST_OURS(name_that_dns_cannot_carry_is_a_format_error_and_is_not_sent)
{
	char name[255] = "";
	for (int i = 0; i < 254; i++)
		name[i] = i % 10 == 5 ? '.' : 'a';
	resolve(name, 0);
	resolve("a..test", 0);
	EXPECT("error-1/0 error-1/0");
	ck_assert(is_silent(first.udp));
}

TEST(silence_brings_three_attempts_five_seconds_apart)
{
	resolve("host.test", 0);
	for (int i = 0; i < 3; i++) {
		take_query(&first, "host.test");
		run_for_ms(4990 - (i > 0) * 10);
		ck_assert(is_silent(first.udp));
		EXPECT("");
		run_for_ms(20);
	}
	EXPECT("error-67/0");
}

TEST(shorter_timeout_set_later_is_not_held_up_by_a_longer_one)
{
	set_option("attempts:", "1");
	resolve("slow.test", 0);
	set_option("timeout:", "0.25");
	resolve("quick.test", 0);
	run_for_ms(240);
	EXPECT("");
	run_for_ms(20);
	EXPECT("error-67/0");
}

static void
note_label(int result, char type, int count, int ttl, void *addresses, void *label)
{
	note("%s", (const char *)label);
}

TEST(lookups_time_out_in_order_whatever_the_order_of_their_timeouts)
{
	static char *const timeouts[] = { "9", "2", "5", "4", "7", "1", "8", "3", "6" };
	struct evdns_request *requests[COUNT(timeouts)];
	set_option("attempts", "1");
	for (int i = 0; i < COUNT(timeouts); i++) {
		set_option("timeout", timeouts[i]);
		requests[i] = evdns_base_resolve_ipv4(dns, "host.test", 0, note_label, timeouts[i]);
		if (i == 4) {
			evdns_cancel_request(dns, requests[2]);
			EXPECT("5");
		}
	}
	run_for_ms(9100);
	EXPECT("1 2 3 4 6 7 8 9");
}

TEST(server_failure_is_retried_at_once_and_ends_as_a_timeout)
{
	resolve("host.test", 0);
	for (int i = 0; i < 3; i++)
		decline(&first, "host.test", DNS_ERR_SERVERFAILED);
	EXPECT("error-67/0");
}

TEST(lookups_beyond_the_limit_wait_their_turn_without_a_timer)
{
	set_option("max-inflight", "1");
	set_option("attempts", "1");
	resolve("a.test", 0);
	resolve("b.test", 0);
	resolve("c.test", 0);
	take_query(&first, "a.test");
	ck_assert(is_silent(first.udp));
	run_for_ms(5010);
	answer(&first, "b.test", "192.0.2.2");
	answer(&first, "c.test", "192.0.2.3");
	EXPECT("error-67/0 192.0.2.2/60 192.0.2.3/60");
}

static const char *const follow_ups[] = { "aa.test", "bb.test",   "c.test", "d.test",
	                                  "e.test",  "ffff.test", "g.test", "hh.test" };

static void
follow_up(int result, char type, int count, int ttl, void *addresses, void *name)
{
	resolve(name, 0);
}

TEST(queries_from_a_burst_of_callbacks_arrive_whole_and_in_order)
{
	struct packet queries[COUNT(follow_ups)];
	for (int i = 0; i < COUNT(follow_ups); i++) {
		evdns_base_resolve_ipv4(dns, "x.test", 0, follow_up, (void *)follow_ups[i]);
		queries[i] = take_query(&first, "x.test");
	}
	for (int i = 0; i < COUNT(follow_ups); i++)
		send_reply(&first, answer_to(&queries[i], "192.0.2.1"));
	for (int i = 0; i < COUNT(follow_ups); i++)
		ck_assert_uint_eq(take_query(&first, follow_ups[i]).len,
		                  query_for(follow_ups[i], A).len);
	ck_assert(is_silent(first.udp));
}

TEST(each_result_has_a_phrase)
{
	ck_assert_str_eq(evdns_err_to_string(DNS_ERR_NONE), "no error");
	ck_assert_str_eq(evdns_err_to_string(DNS_ERR_NODATA), "no records in the reply");
	ck_assert_str_eq(evdns_err_to_string(6), "[Unknown error code]");
	ck_assert_str_eq(evdns_err_to_string(-1), "[Unknown error code]");
	ck_assert_str_eq(evdns_err_to_string(71), "[Unknown error code]");
}
