/* Records of any type, and the order of SRV records. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

enum { NS = 2, MX = 15, SRV = 33, CAA = 257 };

#define DATA(bytes) bytes, sizeof(bytes) - 1

static struct packet
begin_reply(int type)
{
	ck_assert_ptr_nonnull(eventail_dns_query(dns, "z.test", type, 0, note_any_records, NULL));
	struct packet query = take_query(&first, "z.test");
	ck_assert_uint_eq(type_asked(&query), type);
	return reply_to(&query, 0);
}

/* "\300\14" points to the name in the question. */
static const struct {
	int type;
	const char *data;
	size_t len;
	const char *fields;
} good[] = {
	{ NS, DATA("\2ns\300\14"), "ns.z.test" },
	{ CNAME, DATA("\1a\1b\0"), "a.b" },
	{ PTR, DATA("\10a.b \\\0\37\177\300\14"), "a\\.b \\\\\\000\\031\\127.z.test" },
	{ MX, DATA("\1\0\4mail\300\14"), "256 mail.z.test" },
	{ SRV, DATA("\0\1\0\2\377\377\1h\300\14"), "1 2 65535 h.z.test" },
	{ SRV, DATA("\0\0\0\0\0\0\0"), "0 0 0 ." },
	{ SOA, DATA("\300\14\1m\300\14\377\0\0\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0\5"),
	  "z.test m.z.test 4278190081 2 3 4 5" },
	{ TXT, DATA("\2hi\0\3a\0b"), "[2:hi][0:][3:a]" },
	{ A, DATA("\300\0\2\1"), "c0000201" },
	{ CAA, DATA("\0\1a\300\14"), "000161c00c" },
};

TEST_OURS_EACH(each_type_comes_parsed_or_raw, COUNT(good))
{
	char expected[128];
	struct packet reply = begin_reply(good[_i].type);
	put_record(&reply, ANSWERS, "z.test", good[_i].type, 7, good[_i].data, good[_i].len);
	send_reply(&first, reply);
	sprintf(expected, "z.test %d 7 %s;", good[_i].type, good[_i].fields);
	EXPECT(expected);
}

/* The last one is raw, and so can have any length. */
TEST_OURS_EACH(data_that_is_a_byte_short_or_long_is_malformed, 2 * (COUNT(good) - 1))
{
	struct packet data = { 0 }, reply = begin_reply(good[_i / 2].type);
	put(&data, good[_i / 2].data, good[_i / 2].len);
	put(&data, "\1", 1);
	put_record(&reply, ANSWERS, "z.test", good[_i / 2].type, 7, data.bytes,
	           data.len - _i % 2 * 2);
	put_answer(&reply, "", NS, 1, "");
	send_reply(&first, reply);
	EXPECT("error-66/0");
}

static void
note_ttl_too(int result, struct eventail_dns_record *records, int count, int ttl, void *unused)
{
	note_any_records(result, records, count, ttl, NULL);
	note("%d", ttl);
}

TEST_OURS(search_and_aliases_are_followed_and_other_records_left_out)
{
	evdns_base_search_add(dns, "b.test");
	evdns_base_search_add(dns, "a.test");
	eventail_dns_query(dns, "z", PTR, 0, note_ttl_too, NULL);
	decline(&first, "z.a.test", 0);
	struct packet query = take_query(&first, "z.b.test"), reply = reply_to(&query, 0);
	put_answer(&reply, "z.b.test", CNAME, 5, "real.test");
	put_answer(&reply, "real.test", PTR, 60, "one.test");
	put_answer(&reply, "stray.test", PTR, 1, "no.test");
	put_answer(&reply, "real.test", A, 1, "192.0.2.1");
	put_answer(&reply, "real.test", PTR, 70, "two.test");
	send_reply(&first, reply);
	EXPECT("real.test 12 60 one.test; real.test 12 70 two.test; 5");
}

TEST_OURS_EACH(alias_is_not_followed_if_it_may_be_what_was_asked_for, 2)
{
	struct packet reply = begin_reply(_i ? EVENTAIL_DNS_ANY : CNAME);
	put_answer(&reply, "z.test", CNAME, 5, "a.test");
	put_answer(&reply, "a.test", CNAME, 5, "b.test");
	put_answer(&reply, "z.test", A, 5, "192.0.2.1");
	send_reply(&first, reply);
	EXPECT(_i ? "z.test 5 5 a.test; z.test 1 5 c0000201;" : "z.test 5 5 a.test;");
}

static void
note_count(int result, struct eventail_dns_record *records, int count, int ttl, void *unused)
{
	note("%d %s", count, records[count - 1].parsed.mx.exchange);
}

TEST_OURS(lost_query_is_retried_and_a_truncated_reply_comes_whole_over_tcp)
{
	listen(first.tcp, 1);
	eventail_dns_query(dns, "z.test", MX, 0, note_count, NULL);
	take_query(&first, "z.test");
	run_for_ms(5010);
	decline(&first, "z.test", TC);
	int fd;
	RUN_UNTIL((fd = accept4(first.tcp, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	struct packet query = take_framed(fd), reply = reply_to(&query, 0);
	for (int i = 0; i < 300; i++)
		put_record(&reply, ANSWERS, "z.test", MX, 1, DATA("\0\1\1m\0"));
	send_framed(fd, reply);
	EXPECT("300 m");
}

TEST_OURS(query_may_be_cancelled_or_outlive_its_resolver)
{
	evdns_cancel_request(dns, eventail_dns_query(dns, "a.test", MX, 0, note_any_records, NULL));
	eventail_dns_query(dns, "b.test", MX, 0, note_any_records, NULL);
	evdns_base_free(dns, 1);
	dns = NULL;
	EXPECT("error-69/0 error-68/0");
}

TEST_OURS(type_must_fit_the_wire)
{
	ck_assert_ptr_null(eventail_dns_query(dns, "a.test", 0, 0, note_any_records, NULL));
	ck_assert_ptr_null(eventail_dns_query(dns, "a.test", 65536, 0, note_any_records, NULL));
	ck_assert(is_silent(first.udp));
}

#define SERVICE(priority, weight, port)                                                            \
	{                                                                                          \
		.type = SRV, .parsed.srv = { priority, weight, port, NULL }                        \
	}

/* The bounds are over eight standard deviations wide. */
TEST_OURS(services_go_by_priority_and_then_by_lot)
{
	enum { DRAWS = 4000 };
	int heavy_led = 0, first_weightless_led = 0, wrong = 0;
	for (int i = 0; i < DRAWS; i++) {
		struct eventail_dns_record records[] = {
			{ .type = TXT },    SERVICE(65535, 0, 8),  SERVICE(1, 10, 1),
			SERVICE(0, 0, 100), SERVICE(65535, 0, 16), SERVICE(1, 30, 2),
		};
		eventail_dns_sort_srv(records, COUNT(records));
		wrong += records[0].parsed.srv.port != 100 || records[5].type != TXT ||
		         records[1].parsed.srv.port + records[2].parsed.srv.port != 3 ||
		         records[3].parsed.srv.port + records[4].parsed.srv.port != 24;
		heavy_led += records[1].parsed.srv.weight == 30;
		first_weightless_led += records[3].parsed.srv.port == 8;
	}
	ck_assert_int_eq(wrong, 0);
	ck_assert(heavy_led > 2750 && heavy_led < 3250);
	ck_assert(first_weightless_led > 1700 && first_weightless_led < 2300);
	eventail_dns_sort_srv(NULL, 0);
}
