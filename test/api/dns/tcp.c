/* The resolver's ways to a reply that plain UDP cannot carry. */
#include "fixture.h"

#include <netinet/tcp.h>

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static int
accept_connection(void)
{
	int fd;
	RUN_UNTIL((fd = accept4(first.tcp, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	return fd;
}

static void
answer_on(int fd, const char *name, const char *address)
{
	struct packet query = take_framed(fd);
	ck_assert_str_eq(name_asked(&query), name);
	send_framed(fd, answer_to(&query, address));
}

TEST_OURS(truncated_reply_is_asked_again_over_tcp)
{
	listen(first.tcp, 8);
	resolve("host.test", 0);
	decline(&first, "host.test", TC);
	answer_on(accept_connection(), "host.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
}

TEST(truncation_is_the_result_if_tcp_is_refused)
{
	resolve("host.test", 0);
	struct packet query = take_query(&first, "host.test"),
		      reply = answer_to(&query, "192.0.2.1");
	set16(&reply, FLAGS_AT, QR | TC);
	send_reply(&first, reply);
	run_for_ms(100);
	EXPECT("error-65/0");
	ck_assert_str_eq(logged(), "");
}

TEST_OURS(truncation_is_the_result_if_tcp_is_silent)
{
	listen(first.tcp, 8);
	resolve("host.test", 0);
	decline(&first, "host.test", TC);
	run_for_ms(15100);
	EXPECT("error-65/0");
}

TEST_OURS_EACH(retry_can_be_turned_off, 2)
{
	listen(first.tcp, 8);
	if (_i == 1)
		set_option("ignore-tc", NULL);
	resolve("host.test", _i ? 0 : DNS_QUERY_IGNTC);
	decline(&first, "host.test", TC);
	EXPECT("error-65/0");
}

TEST_OURS_EACH(queries_share_a_connection_and_replies_come_in_any_order, 2)
{
	listen(first.tcp, 8);
	if (_i == 1)
		set_option("use-vc", NULL);
	resolve("a.test", _i ? 0 : DNS_QUERY_USEVC);
	resolve("b.test", _i ? 0 : DNS_QUERY_USEVC);
	int fd = accept_connection();
	struct packet query = take_framed(fd);
	answer_on(fd, "b.test", "192.0.2.2");
	send_framed(fd, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.2/60 192.0.2.1/60");
	ck_assert(is_silent(first.udp));
}

TEST_OURS(reply_may_arrive_a_byte_at_a_time_after_rubbish)
{
	listen(first.tcp, 8);
	resolve("host.test", DNS_QUERY_USEVC);
	int fd = accept_connection();
	struct packet query = take_framed(fd), reply = answer_to(&query, "192.0.2.1"),
		      bytes = { 0 };
	send_framed(fd, bytes);
	put16(&bytes, reply.len);
	put(&bytes, reply.bytes, reply.len);
	for (size_t i = 0; i < bytes.len; i++) {
		EXPECT("");
		ck_assert_int_eq(write(fd, bytes.bytes + i, 1), 1);
	}
	EXPECT("192.0.2.1/60");
}

TEST_OURS(server_that_closes_after_each_reply_costs_no_attempts)
{
	listen(first.tcp, 8);
	set_option("attempts", "1");
	for (int i = 0; i < 3; i++)
		resolve("host.test", DNS_QUERY_USEVC);
	for (int i = 0; i < 3; i++) {
		int fd = accept_connection();
		answer_on(fd, "host.test", "192.0.2.1");
		close(fd);
		EXPECT("192.0.2.1/60");
	}
}

TEST_OURS(server_that_closes_at_once_uses_up_the_attempts)
{
	listen(first.tcp, 8);
	resolve("host.test", DNS_QUERY_USEVC);
	for (int i = 0; i < 3; i++)
		close(accept_connection());
	EXPECT("error-67/0");
}

static int
waits_to_write(const struct event_base *owner, const struct event *ev, void *unused)
{
	return event_get_events(ev) & EV_WRITE;
}

TEST_OURS(resolver_that_is_freed_with_a_query_unsent_leaves_no_event)
{
	listen(first.tcp, 0);
	connect_to(&first.address); /* The queue is full, so the next connect hangs. */
	resolve("host.test", DNS_QUERY_USEVC);
	settle();
	ck_assert_int_ne(event_base_foreach_event(base, waits_to_write, NULL), 0);
	evdns_base_free(dns, 0);
	dns = NULL;
	ck_assert_int_eq(event_base_foreach_event(base, waits_to_write, NULL), 0);
}

/* The resolver's end of the connection that `accepted` belongs to. */
static int
resolvers_end(int accepted)
{
	struct sockaddr_in wanted = { 0 }, own = { 0 };
	getpeername(accepted, (struct sockaddr *)&wanted, &(socklen_t){ sizeof wanted });
	for (int fd = 0; fd < accepted + 100; fd++) {
		int type = 0;
		getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
		getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof own });
		if (type == SOCK_STREAM && own.sin_port == wanted.sin_port)
			return fd;
	}
	return -1;
}

TEST_OURS(second_query_does_not_wait_for_the_first_to_be_acknowledged)
{
	int no_delay = 0;
	listen(first.tcp, 8);
	resolve("host.test", DNS_QUERY_USEVC);
	getsockopt(resolvers_end(accept_connection()), IPPROTO_TCP, TCP_NODELAY, &no_delay,
	           &(socklen_t){ sizeof no_delay });
	ck_assert_int_ne(no_delay, 0);
}

TEST_OURS(idle_connection_is_closed)
{
	listen(first.tcp, 8);
	set_option("tcp-idle-timeout", "1.5");
	resolve("host.test", DNS_QUERY_USEVC);
	int fd = accept_connection();
	run_for_ms(2000);
	answer_on(fd, "host.test", "192.0.2.1");
	run_for_ms(1400);
	ck_assert(!was_closed(fd));
	run_for_ms(200);
	ck_assert(was_closed(fd));
}

TEST_OURS(idle_connection_does_not_keep_an_inactive_resolver_running)
{
	evdns_base_free(dns, 0);
	dns = evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
	use_nameserver(&first.address);
	listen(first.tcp, 8);
	resolve("host.test", DNS_QUERY_USEVC);
	int fd = accept_connection();
	answer_on(fd, "host.test", "192.0.2.1");
	ck_assert_int_eq(event_base_dispatch(base), 1);
	EXPECT("192.0.2.1/60");
	ck_assert(!was_closed(fd));
}

TEST_OURS(edns_announces_a_size_and_takes_a_reply_that_long)
{
	static const char padding[3000];
	struct packet expected = query_for("host.test", A);
	put_opt(&expected, 4000, 0);
	set_option("edns-udp-size", "4000");
	set_option("randomize-case", "0");
	resolve("host.test", 0);
	struct packet query = take_query(&first, "host.test"), reply = reply_to(&query, 0);
	ck_assert_mem_eq(query.bytes + FLAGS_AT, expected.bytes + FLAGS_AT,
	                 expected.len - FLAGS_AT);
	put_record(&reply, ANSWERS, "host.test", TXT, 60, padding, sizeof padding);
	put_answer(&reply, "host.test", A, 60, "192.0.2.1");
	send_reply(&first, reply);
	EXPECT("192.0.2.1/60");
}

TEST_OURS_EACH(extended_response_code_is_not_taken_for_its_low_bits, 2)
{
	set_option("edns-udp-size", "1232");
	resolve("host.test", 0);
	struct packet query = take_query(&first, "host.test");
	struct packet reply = reply_to(&query, _i ? DNS_ERR_NOTEXIST : DNS_ERR_NONE);
	put_opt(&reply, 512, 0x100);
	send_reply(&first, reply);
	EXPECT("error-66/0");
}

TEST_OURS(server_without_edns_is_asked_again_plainly)
{
	set_option("edns-udp-size", "1232");
	resolve("host.test", 0);
	decline(&first, "host.test", DNS_ERR_FORMAT);
	struct packet query = take_query(&first, "host.test");
	ck_assert_uint_eq(get16(&query, ADDITIONAL), 0);
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}
