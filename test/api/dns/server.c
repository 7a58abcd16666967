/* A server port on UDP, and the replies that it writes. */
#include "zone.h"

#include <fcntl.h>

static struct evdns_server_port *port;
static struct evdns_server_request *request;
static int client, server_fd;

static void
keep_request(struct evdns_server_request *new_request, void *unused)
{
	request = new_request;
	note("%s", request->questions[0]->name);
}

static void
serve_with(evdns_request_callback_fn_type callback)
{
	struct sockaddr_in address, own;
	server_fd = loopback_socket(SOCK_DGRAM, &address);
	client = loopback_socket(SOCK_DGRAM, &own);
	ck_assert_int_eq(connect(client, (void *)&address, sizeof address), 0);
	if (port != NULL)
		evdns_close_server_port(port);
	port = evdns_add_server_port_with_base(base, server_fd, 0, callback, NULL);
	ck_assert_ptr_nonnull(port);
}

static void
set_up(void)
{
	base_set_up_with_fake_time();
	serve_with(keep_request);
}

static void
tear_down(void)
{
	if (port != NULL)
		evdns_close_server_port(port);
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
send_packet(struct packet packet)
{
	ck_assert_int_eq(send(client, packet.bytes, packet.len, 0), packet.len);
}

static struct packet
ask(const char *name)
{
	struct packet query = query_for(name, A);
	send_packet(query);
	EXPECT(name);
	return query;
}

static struct packet
respond(int rcode)
{
	struct packet reply;
	ck_assert_int_eq(evdns_server_request_respond(request, rcode), 0);
	ssize_t len = recv(client, reply.bytes, sizeof reply.bytes, 0);
	ck_assert_int_ge(len, HEADER_SIZE);
	reply.len = len;
	return reply;
}

static void
expect_same(struct packet actual, struct packet expected)
{
	ck_assert_uint_eq(actual.len, expected.len);
	ck_assert_mem_eq(actual.bytes, expected.bytes, expected.len);
}

#define PUT(packet, literal) put(packet, literal, sizeof(literal) - 1)

TEST(request_shows_the_questions_flags_and_sender)
{
	struct sockaddr_in sender, own;
	struct packet query = query_for("MiXed.test", AAAA);
	PUT(&query, "\3www\300\14\0\20\0\3"
	            "and rubbish");
	set16(&query, QUESTIONS, 2);
	set16(&query, ANSWERS, 1);
	set16(&query, FLAGS_AT, 0x05b0);
	send_packet(query);
	EXPECT("MiXed.test");
	ck_assert_int_eq(request->flags, 0x0110);
	ck_assert_int_eq(request->nquestions, 2);
	ck_assert_int_eq(request->questions[0]->type, AAAA);
	ck_assert_int_eq(request->questions[1]->dns_question_class, 3);
	note("%s", request->questions[1]->name);
	EXPECT("www.MiXed.test");

	getsockname(client, (void *)&own, &(socklen_t){ sizeof own });
	ck_assert_int_eq(evdns_server_request_get_requesting_addr(request, (void *)&sender, 15),
	                 -1);
	ck_assert_int_eq(evdns_server_request_get_requesting_addr(request, (void *)&sender, 16),
	                 16);
	ck_assert_mem_eq(&sender, &own, sizeof own);
	ck_assert_int_eq(evdns_server_request_drop(request), 0);
	ck_assert(is_silent(client));
}

TEST(reply_leaves_at_once_with_sections_in_order_and_names_compressed)
{
	struct packet query = ask("www.test"), expected = reply_to(&query, 0x400);
	evdns_server_request_add_reply(request, EVDNS_ADDITIONAL_SECTION, "test", TXT, 1, 3, 2, 0,
	                               "\1x");
	evdns_server_request_add_reply(request, EVDNS_AUTHORITY_SECTION, "test", EVDNS_TYPE_NS, 1,
	                               2, -1, 1, "h.test");
	evdns_server_request_add_cname_reply(request, "www.test", "h.test", 1);
	evdns_server_request_set_flags(request, EVDNS_FLAGS_RD);
	evdns_server_request_set_flags(request, EVDNS_FLAGS_AA);
	for (int section = ANSWERS; section <= ADDITIONAL; section += 2)
		set16(&expected, section, 1);
	PUT(&expected, "\300\14\0\5\0\1\0\0\0\1\0\4\1h\300\20");
	PUT(&expected, "\300\20\0\2\0\1\0\0\0\2\0\2\300\46");
	PUT(&expected, "\300\20\0\20\0\1\0\0\0\3\0\2\1x");
	expect_same(respond(0), expected);
}

TEST(question_is_echoed_as_the_program_left_it)
{
	struct packet changed = query_for("Xost.test", A);
	ask("host.test");
	request->questions[0]->name[0] = 'X';
	ck_assert_int_eq(evdns_server_request_respond(request, 16), -1);
	ck_assert_int_eq(evdns_server_request_respond(request, -1), -1);
	expect_same(respond(DNS_ERR_NOTEXIST), reply_to(&changed, DNS_ERR_NOTEXIST));
}

TEST(pointer_record_takes_an_address_or_a_name_but_not_both)
{
	struct in_addr address = { .s_addr = inet_addr("192.0.2.1") };
	const char *name = "1.2.0.192.in-addr.arpa";
	struct packet query = ask(name), expected = reply_to(&query, 0);
	ck_assert_int_eq(evdns_server_request_add_ptr_reply(request, &address, name, "h", 1), -1);
	ck_assert_int_eq(evdns_server_request_add_ptr_reply(request, NULL, NULL, "h", 1), -1);
	ck_assert_int_eq(evdns_server_request_add_ptr_reply(request, &address, NULL, "h", 1), 0);
	ck_assert_int_eq(evdns_server_request_add_ptr_reply(request, NULL, name, "i", 1), 0);
	set16(&expected, ANSWERS, 2);
	PUT(&expected, "\300\14\0\14\0\1\0\0\0\1\0\3\1h\0\300\14\0\14\0\1\0\0\0\1\0\3\1i\0");
	expect_same(respond(0), expected);
}

TEST_OURS(several_addresses_make_a_record_each)
{
	struct packet query = ask("h"), expected = reply_to(&query, 0);
	evdns_server_request_add_a_reply(request, "h", 2, "AAAABBBB", 1);
	evdns_server_request_add_aaaa_reply(request, "h", 2, "0123456789abcdefFEDCBA9876543210", 1);
	set16(&expected, ANSWERS, 4);
	PUT(&expected, "\300\14\0\1\0\1\0\0\0\1\0\4AAAA\300\14\0\1\0\1\0\0\0\1\0\4BBBB");
	PUT(&expected, "\300\14\0\34\0\1\0\0\0\1\0\0200123456789abcdef");
	PUT(&expected, "\300\14\0\34\0\1\0\0\0\1\0\020FEDCBA9876543210");
	expect_same(respond(0), expected);
}

TEST_OURS(record_that_dns_cannot_carry_is_refused_when_it_is_added)
{
	struct packet query = ask("h");
	ck_assert_int_eq(evdns_server_request_add_cname_reply(request, "a..b", "h", 1), -1);
	ck_assert_int_eq(evdns_server_request_add_cname_reply(request, "h", "a..b", 1), -1);
	ck_assert_int_eq(evdns_server_request_add_a_reply(request, "h", -1, "", 1), -1);
	ck_assert_int_eq(evdns_server_request_add_reply(request, 3, "h", TXT, 1, 1, 1, 0, ""), -1);
	ck_assert_int_eq(evdns_server_request_add_reply(request, 0, "h", TXT, 1, 1, 65536, 0, ""),
	                 -1);
	expect_same(respond(0), reply_to(&query, 0));
}

TEST_OURS_EACH(long_reply_is_cut_between_records_at_the_size_that_the_client_takes, 4)
{
	static const unsigned offered[] = { 0, 100, 1000, 4096 }, records[] = { 30, 29, 60, 100 };
	struct packet query = query_for("big.test", A);
	if (offered[_i] > 0)
		put_opt(&query, offered[_i], 0);
	serve_with(serve_zone);
	send_packet(query);
	struct packet reply = take_datagram(client);
	ck_assert_uint_eq(get16(&reply, ANSWERS), records[_i]);
	ck_assert_uint_eq(reply.len, query.len + 16 * records[_i]);
	ck_assert_uint_eq(get16(&reply, FLAGS_AT), QR | RD | (records[_i] < 100 ? TC : 0));
	ck_assert_uint_eq(get16(&reply, ADDITIONAL), offered[_i] > 0);
}

TEST(programs_own_opt_record_is_the_only_one)
{
	struct packet query = query_for("h", A), expected = reply_to(&query, 0);
	put_opt(&query, 4096, 0);
	put_opt(&expected, 1232, 0);
	send_packet(query);
	settle();
	evdns_server_request_add_reply(request, EVDNS_ADDITIONAL_SECTION, "", OPT, 1232, 0, 0, 0,
	                               NULL);
	expect_same(respond(0), expected);
}

TEST_OURS(truncated_reply_has_an_opt_record_though_the_programs_did_not_fit)
{
	struct packet query = query_for("big.test", A);
	put_opt(&query, 512, 0);
	send_packet(query);
	settle();
	evdns_server_request_add_reply(request, EVDNS_ADDITIONAL_SECTION, "", OPT, 1232, 0, 0, 0,
	                               NULL);
	serve_zone(request, NULL);
	struct packet reply = take_datagram(client);
	ck_assert_uint_eq(get16(&reply, FLAGS_AT), QR | RD | TC);
	ck_assert_uint_eq(get16(&reply, ADDITIONAL), 1);
	ck_assert_uint_eq(get16(&reply, reply.len - 10), OPT);
	ck_assert_uint_eq(reply.len, query.len + 16 * get16(&reply, ANSWERS));
}

TEST_OURS_EACH(second_or_named_opt_record_is_a_format_error, 2)
{
	struct packet query = query_for("h", A), expected = reply_to(&query, DNS_ERR_FORMAT);
	if (_i == 0)
		put_opt(&query, 4096, 0);
	put_record(&query, ADDITIONAL, _i == 0 ? "" : "h", OPT, 0, "", 0);
	put_opt(&expected, 512, 0);
	send_packet(query);
	expect_same(take_datagram(client), expected);
	EXPECT("");
}

TEST_OURS(later_version_of_edns_is_declined)
{
	struct packet query = query_for("h", A), expected = reply_to(&query, 0);
	put_opt(&query, 4096, 1);
	put_opt(&expected, 512, 0x100); /* The upper bits of response code 16. */
	send_packet(query);
	expect_same(take_datagram(client), expected);
	EXPECT("");
}

TEST_OURS_EACH(other_opcodes_are_not_implemented, 15)
{
	unsigned opcode = (_i + 1) << 11;
	struct packet query = query_for("host.test", SOA);
	set16(&query, FLAGS_AT, RD | opcode);
	send_packet(query);
	expect_same(take_datagram(client), reply_to(&query, opcode | DNS_ERR_NOTIMPL));
	EXPECT("");
}

TEST_OURS(replies_and_malformed_packets_are_dropped)
{
	struct packet query = query_for("host.test", A), bad = query;
	send_packet(reply_to(&query, 0));
	set16(&bad, QUESTIONS, 0);
	send_packet(bad);
	bad = query;
	set16(&bad, HEADER_SIZE, 0xc000 | HEADER_SIZE);
	send_packet(bad);
	while (query.len-- > 0)
		send_packet(query);
	EXPECT("");
	ck_assert(is_silent(client));
}

TEST_OURS_EACH(label_that_would_read_as_another_name_is_dropped, 2)
{
	struct packet query = query_for("goodXevil.test", A);
	query.bytes[HEADER_SIZE + 5] = _i ? '.' : '\0';
	send_packet(query);
	EXPECT("");
}

TEST(burst_of_queries_gets_whole_replies_in_order)
{
	static const char *const names[] = { "hh.test", "hh.test", "h.test", "h.test", "hhh.test" };
	serve_with(serve_zone);
	for (int i = 0; i < 100; i++)
		send_packet(query_for(names[i % COUNT(names)], A));
	for (int i = 0; i < 100; i++) {
		struct packet reply = take_datagram(client);
		ck_assert_uint_eq(reply.len, query_for(names[i % COUNT(names)], A).len + 16);
	}
}

TEST(flags_must_be_zero)
{
	ck_assert_ptr_null(evdns_add_server_port_with_base(base, client, 1, keep_request, NULL));
}

TEST_OURS(closed_port_delivers_no_more_and_keeps_its_socket_for_the_last_reply)
{
	struct packet query = ask("early.test");
	evdns_close_server_port(port);
	port = NULL;
	send_packet(query_for("late.test", A));
	EXPECT("");
	expect_same(respond(0), reply_to(&query, 0));
	ck_assert_int_eq(fcntl(server_fd, F_GETFD), -1);
}

static void
serve_and_close(struct evdns_server_request *new_request, void *unused)
{
	serve_zone(new_request, NULL);
	evdns_close_server_port(port);
	port = NULL;
}

TEST(port_may_be_closed_from_its_callback)
{
	serve_with(serve_and_close);
	send_packet(query_for("host.test", A));
	send_packet(query_for("host.test", A));
	take_datagram(client);
	ck_assert(is_silent(client));
	ck_assert_int_eq(fcntl(server_fd, F_GETFD), -1);
}

/* Loopback UDP never blocks, but a local datagram socket does. */
TEST_OURS(reply_waits_for_room_even_after_the_port_is_closed)
{
	int fds[2];
	char filler[4096];
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds), 0);
	struct evdns_server_port *full =
		evdns_add_server_port_with_base(base, fds[0], 0, keep_request, NULL);
	size_t filled = fill_socket(fds[0]);
	client = fds[1];
	struct packet query = ask("host.test");
	ck_assert_int_eq(evdns_server_request_respond(request, 0), 1);
	evdns_close_server_port(full);
	settle();

	while (filled > 0)
		filled -= recv(client, filler, sizeof filler, 0);
	expect_same(take_datagram(client), reply_to(&query, 0));
	ck_assert_int_eq(fcntl(fds[0], F_GETFD), -1);
}

static int polls;

static void
count_poll(void)
{
	ck_assert_int_lt(++polls, 200);
}

TEST_OURS(socket_that_is_always_ready_but_empty_costs_little_and_still_serves)
{
	SKIP_ON_WINDOWS("a datagram socket that is always ready but empty");
	shutdown(server_fd, SHUT_RD);
	before_each_poll = count_poll;
	run_for_ms(2000);
	send_packet(query_for("host.test", A));
	run_for_ms(200);
	ck_assert_str_eq(story(), "host.test");
	evdns_server_request_drop(request);
}
