/* Which replies, and which of their records, a resolver believes. */
#include "fixture.h"

static struct packet query, reply;

/* `reply` starts as a good one, with an address that must never be reported. */
static void
set_up(void)
{
	resolver_set_up();
	resolve("host.test", 0);
	query = take_query(&first, "host.test");
	reply = answer_to(&query, "192.0.2.66");
}

TEST_FIXTURE(set_up, resolver_tear_down)

static void
expect_lookup_to_go_on(void)
{
	EXPECT("");
	ck_assert(is_silent(first.udp));
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_EACH(reply_with_another_id_or_without_qr_is_ignored, 2)
{
	reply.bytes[_i ? ID_AT : FLAGS_AT] ^= 0x80;
	send_reply(&first, reply);
	expect_lookup_to_go_on();
}

TEST_OURS(reply_from_another_port_is_ignored_with_few_warnings)
{
	char warning[128];
	snprintf(warning, sizeof warning,
	         "warn: Address mismatch on received DNS packet from 127.0.0.1:%d\n",
	         ntohs(second.address.sin_port));
	for (int i = 0; i < 3; i++)
		send_reply(&second, reply);
	expect_lookup_to_go_on();
	ck_assert_str_eq(logged(), warning);
}

TEST_OURS(reply_from_a_server_that_was_not_asked_is_ignored)
{
	socklen_t size = sizeof reply.from;
	use_nameserver(&second.address);
	resolve("other.test", 0);
	resolve("other.test", 0);
	take_query(&first, "other.test");
	getsockname(evdns_base_get_nameserver_fd(dns, 1), (void *)&reply.from, &size);
	reply.from.sin_addr = second.address.sin_addr;
	send_reply(&second, reply);
	expect_lookup_to_go_on();
}

/* The name, the type and the class, each in an answer and in three errors. */
TEST_OURS_EACH(reply_to_another_question_is_ignored, 12)
{
	static const unsigned flags[] = { 0, DNS_ERR_NOTEXIST, DNS_ERR_REFUSED, TC };
	size_t places[] = { HEADER_SIZE + 1, query.len - 3, query.len - 1 };
	reply.bytes[places[_i % 3]] ^= 2;
	set16(&reply, FLAGS_AT, QR | flags[_i / 3]);
	send_reply(&first, reply);
	expect_lookup_to_go_on();
}

static const struct {
	unsigned flags;
	const char *outcome;
} bare_headers[] = {
	{ DNS_ERR_FORMAT, "error-1/0" },
	{ DNS_ERR_NOTEXIST, "error-3/0" },
	{ DNS_ERR_REFUSED, "error-5/0" },
	{ 9, "error-66/0" },
	{ TC, "error-65/0" },
};

/* Its count of questions is 0, or is left at 1. */
TEST_EACH(bare_header_may_carry_an_error, 2 * COUNT(bare_headers))
{
	set_option("ignore-tc", "");
	reply = reply_to(&query, bare_headers[_i / 2].flags);
	reply.len = HEADER_SIZE;
	set16(&reply, QUESTIONS, _i % 2);
	send_reply(&first, reply);
	EXPECT(bare_headers[_i / 2].outcome);
}

TEST(bare_server_failure_is_retried_at_once)
{
	reply = reply_to(&query, DNS_ERR_SERVERFAILED);
	reply.len = HEADER_SIZE;
	set16(&reply, QUESTIONS, 0);
	send_reply(&first, reply);
	answer(&first, "host.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
}

static void
expect_end_without_blame(const char *outcome)
{
	send_reply(&first, reply);
	EXPECT(outcome);
	run_for_ms(60 * 1000);
	ck_assert(is_silent(first.udp));
	ck_assert_ptr_null(strstr(logged(), "has failed"));
}

TEST_OURS(reply_cut_before_the_end_of_its_question_is_ignored)
{
	for (reply.len = 0; reply.len < query.len; reply.len++) {
		send_reply(&first, reply);
		settle();
	}
	expect_lookup_to_go_on();
}

TEST_EACH(reply_cut_in_its_only_answer_is_an_error, 24)
{
	reply.len = query.len + _i;
	expect_end_without_blame("error-66/0");
}

TEST_EACH(reply_cut_after_its_answers_is_used, 2)
{
	reply = answer_to(&query, "192.0.2.1");
	put_record(&reply, _i ? AUTHORITY : ADDITIONAL, "test", TXT, 1, "\2hi", 3);
	reply.len -= 6;
	expect_end_without_blame("192.0.2.1/60");
}

TEST_OURS(answers_before_a_cut_are_used)
{
	reply = answer_to(&query, "192.0.2.1");
	put_answer(&reply, "host.test", A, 1, "192.0.2.66");
	reply.len--;
	expect_end_without_blame("192.0.2.1/60");
}

TEST(denial_with_a_malformed_body_stands)
{
	reply = reply_to(&query, DNS_ERR_NOTEXIST);
	set16(&reply, AUTHORITY, 1);
	expect_end_without_blame("error-3/0");
}

TEST(opcode_of_a_reply_does_not_matter)
{
	reply = answer_to(&query, "192.0.2.1");
	reply.bytes[FLAGS_AT] |= 0x10;
	expect_end_without_blame("192.0.2.1/60");
}

TEST_OURS(question_may_be_repeated)
{
	reply = reply_to(&query, 0);
	put(&reply, query.bytes + HEADER_SIZE, query.len - HEADER_SIZE);
	set16(&reply, QUESTIONS, 2);
	put_answer(&reply, "host.test", A, 60, "192.0.2.1");
	expect_end_without_blame("192.0.2.1/60");
}

TEST(name_that_points_to_itself_is_an_error)
{
	set16(&reply, query.len, 0xc000 | query.len);
	expect_end_without_blame("error-66/0");
}

TEST(aliases_that_loop_give_no_data)
{
	reply = reply_to(&query, 0);
	put_answer(&reply, "host.test", CNAME, 60, "b.test");
	put_answer(&reply, "b.test", CNAME, 60, "host.test");
	expect_end_without_blame("error-70/0");
}

TEST_EACH(addresses_of_another_name_serve_if_there_are_no_others, 2)
{
	reply = reply_to(&query, 0);
	if (_i == 1)
		put_answer(&reply, "host.test", CNAME, 60, "middle.test");
	put_answer(&reply, "real.test", A, 60, "192.0.2.1");
	expect_end_without_blame("192.0.2.1/60");
}

TEST_OURS_EACH(doubtful_answer_is_not_cached, 2)
{
	set_option("cache-size", "4");
	find_host("www.test", AF_INET, 0);
	query = take_query(&first, "www.test");
	reply = reply_to(&query, 0);
	put_answer(&reply, _i ? "www.test" : "real.test", A, 60, "192.0.2.1");
	set16(&reply, AUTHORITY, _i);
	send_reply(&first, reply);
	EXPECT("192.0.2.1#80");
	ck_assert_ptr_nonnull(find_host("www.test", AF_INET, 0));
}

TEST_OURS(addresses_of_other_names_are_left_out)
{
	reply = answer_to(&query, "192.0.2.1");
	put_answer(&reply, "victim.test", A, 1, "192.0.2.66");
	put_answer(&reply, "stray.test", CNAME, 1, "victim.test");
	send_reply(&first, reply);
	EXPECT("192.0.2.1/60");
}

TEST_OURS_EACH(aliases_are_followed_in_any_order_and_limit_the_ttl, 2)
{
	resolve("www.test", _i ? DNS_CNAME_CALLBACK : 0);
	query = take_query(&first, "www.test");
	reply = reply_to(&query, 0);
	put_answer(&reply, "END.test", A, 60, "192.0.2.1");
	put_answer(&reply, "middle.test", CNAME, 7, "end.test");
	put_answer(&reply, "www.test", CNAME, 30, "Middle.test");
	send_reply(&first, reply);
	EXPECT(_i ? "192.0.2.1/7 end.test/7" : "192.0.2.1/7");
}

TEST(address_beside_an_alias_of_the_same_name_is_taken)
{
	reply = answer_to(&query, "192.0.2.1");
	put_answer(&reply, "host.test", CNAME, 60, "canonical.test");
	send_reply(&first, reply);
	EXPECT("192.0.2.1/60");
}

TEST(name_of_an_address_may_be_behind_an_alias)
{
	struct in_addr address = { .s_addr = inet_addr("192.0.2.1") };
	evdns_base_resolve_reverse(dns, &address, 0, note_records, NULL);
	query = take_query(&first, "1.2.0.192.in-addr.arpa");
	reply = reply_to(&query, 0);
	put_answer(&reply, name_asked(&query), CNAME, 60, "1.0/25.2.0.192.in-addr.arpa");
	put_answer(&reply, "1.0/25.2.0.192.in-addr.arpa", PTR, 60, "host.test");
	send_reply(&first, reply);
	EXPECT("host.test/60");
}

/* Whoever owns an address chooses its name, and must not be able to make a server seem down. */
TEST_OURS_EACH(name_of_an_address_that_a_string_cannot_spell_is_passed_over, 4)
{
	struct in_addr address = { .s_addr = inet_addr("192.0.2.1") };
	bool has_another = _i >= 2;
	evdns_base_resolve_reverse(dns, &address, 0, note_records, NULL);
	query = take_query(&first, "1.2.0.192.in-addr.arpa");
	reply = reply_to(&query, 0);
	put_record(&reply, ANSWERS, name_asked(&query), PTR, 5, _i % 2 ? "\3a.b" : "\3a\0b", 5);
	if (has_another)
		put_answer(&reply, name_asked(&query), PTR, 60, "host.test");
	send_reply(&first, reply);
	EXPECT(has_another ? "host.test/60" : "error-70/0");
}

TEST_OURS_EACH(question_may_come_back_in_another_case, 2)
{
	set_option("randomize-case", _i ? "1" : "0");
	resolve("case.test", 0);
	query = take_query(&first, "case.test");
	query.bytes[HEADER_SIZE + 1] ^= 'a' ^ 'A';
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_OURS(ttl_with_the_top_bit_set_means_zero)
{
	reply = reply_to(&query, 0);
	put_answer(&reply, "host.test", A, 0x80000001, "192.0.2.1");
	send_reply(&first, reply);
	EXPECT("192.0.2.1/0");
}

TEST(second_copy_of_a_reply_changes_nothing)
{
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	send_reply(&first, reply);
	EXPECT("192.0.2.1/60");
}
