/* What a resolver or a port seldom meets. */
#include "zone.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static void
note_log(int is_warning, const char *line)
{
	if (strstr(line, "has failed") != NULL || strstr(line, "Resolve requested for a") != NULL)
		note("%s", line);
}

TEST(ipv6_server_is_asked_and_named_in_brackets)
{
	struct sockaddr_in6 server = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback };
	int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	if (bind(fd, (void *)&server, sizeof server) < 0)
		return; /* The machine has no IPv6. */
	getsockname(fd, (void *)&server, &(socklen_t){ sizeof server });
	evdns_base_clear_nameservers_and_suspend(dns);
	ck_assert_int_eq(evdns_base_nameserver_sockaddr_add(dns, (void *)&server, sizeof server, 0),
	                 0);
	struct evdns_server_port *port =
		evdns_add_server_port_with_base(base, fd, 0, serve_zone, NULL);
	resolve("host.test", 0);
	EXPECT("192.0.2.1/60");

	char expected[128];
	sprintf(expected, "Nameserver [::1]:%d has failed: request timed out. error-67/0",
	        ntohs(server.sin6_port));
	evdns_close_server_port(port);
	evdns_set_log_fn(note_log);
	resolve("host.test", 0);
	run_for_ms(15100);
	EXPECT(expected);
}

TEST_OURS(control_characters_of_a_name_stay_out_of_the_log)
{
	evdns_set_log_fn(note_log);
	resolve("a\nb\x7f.test", 0);
	EXPECT("Resolve requested for a?b?.test");
}

TEST_OURS(server_address_must_be_whole_and_of_an_internet_family)
{
	struct sockaddr_storage address[2] = { { .ss_family = AF_INET6 } };
	ck_assert_int_eq(evdns_base_nameserver_sockaddr_add(dns, (void *)address, 16, 0), 1);
	ck_assert_int_eq(
		evdns_base_nameserver_sockaddr_add(dns, (void *)address, sizeof address, 0), 1);
	address->ss_family = AF_UNIX;
	ck_assert_int_eq(evdns_base_nameserver_sockaddr_add(dns, (void *)address, 100, 0), 1);
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 1);
}

/* Loopback servers are not bound to, so this one goes by the address that means "this host". */
TEST(source_port_that_is_taken_fails_the_adding)
{
	char source[32];
	struct sockaddr_in this_host = { .sin_family = AF_INET,
		                         .sin_port = first.address.sin_port };
	sprintf(source, "127.0.0.1:%d", ntohs(second.address.sin_port));
	set_option("bind-to:", source);
	ck_assert_int_eq(
		evdns_base_nameserver_sockaddr_add(dns, (void *)&this_host, sizeof this_host, 0),
		2);
}

TEST_OURS(server_that_cannot_be_sent_to_is_down_and_passed_over_at_once)
{
	use_nameserver(&second.address);
	shutdown(evdns_base_get_nameserver_fd(dns, 0), SHUT_WR);
	resolve("host.test", 0);
	ck_assert_ptr_nonnull(strstr(logged(), "has failed: Broken pipe"));
	answer(&second, "host.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
}

TEST_OURS(late_refusal_does_not_disturb_the_next_server)
{
	resolve("host.test", 0);
	struct packet late = take_query(&first, "host.test");
	use_nameserver(&second.address);
	run_for_ms(5010);
	send_reply(&first, reply_to(&late, DNS_ERR_REFUSED));
	ck_assert(is_silent(first.udp));
	answer(&second, "host.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
}

TEST_OURS(file_saved_as_utf16_is_named)
{
	const char *path = file_of("");
	FILE *file = fopen(path, "w");
	fwrite("n\0a\0m\0e\0", 1, 8, file);
	fclose(file);
	evdns_base_load_hosts(dns, path);
	ck_assert_ptr_nonnull(strstr(logged(), "holds NUL bytes"));
}

TEST_EACH(socket_type_and_protocol_imply_each_other, 2)
{
	struct evutil_addrinfo by_type = { .ai_socktype = SOCK_DGRAM };
	struct evutil_addrinfo by_protocol = { .ai_protocol = IPPROTO_TCP };
	evdns_getaddrinfo(dns, "192.0.2.1", "80", _i ? &by_protocol : &by_type, note_host, NULL);
	EXPECT(_i ? "192.0.2.1#80" : "192.0.2.1#80/udp");
}

static int client, results[2];

static struct evdns_server_port *
serve_locally(evdns_request_callback_fn_type callback)
{
	int fds[2];
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds), 0);
	client = fds[1];
	return evdns_add_server_port_with_base(base, fds[0], 0, callback, NULL);
}

static void
ask_locally(unsigned id)
{
	struct packet query = query_for("host.test", A);
	set16(&query, ID_AT, id);
	put_opt(&query, 8000, 0);
	ck_assert_int_eq(send(client, query.bytes, query.len, 0), query.len);
	event_base_loop(base, EVLOOP_NONBLOCK);
}

static void
reply_at_length(struct evdns_server_request *request, void *unused)
{
	static const char text[7000];
	evdns_server_request_add_reply(request, EVDNS_ANSWER_SECTION, "host.test", TXT, 1, 60,
	                               sizeof text, 0, text);
	results[evdns_server_request_respond(request, 0)]++;
}

/* Loopback UDP never blocks, but a local datagram socket does. */
TEST_OURS(megabyte_of_replies_waits_in_order_for_a_full_socket)
{
	enum { QUERIES = 400, WAITING = 146 }; /* Just under 1 MiB, with their addresses. */
	struct evdns_server_port *port = serve_locally(reply_at_length);
	for (int i = 0; i < QUERIES; i++)
		ask_locally(i);
	ck_assert_int_eq(results[0] + results[1], QUERIES);

	int received = 0;
	while (!is_silent(client))
		ck_assert_int_eq(get16((struct packet[]){ take_datagram(client) }, ID_AT),
		                 received++);
	ck_assert_int_ge(received - results[0], WAITING);
	ck_assert_int_le(received - results[0], WAITING + 4);
	evdns_close_server_port(port);
}

static void
spoil_question(struct evdns_server_request *request, void *unused)
{
	request->questions[0]->name[0] = '.';
	note("%d", evdns_server_request_respond(request, 0));
	request->questions[0]->name[0] = 'h';
	note("%d", evdns_server_request_respond(request, 0));
}

TEST_OURS(request_stays_the_programs_if_its_question_cannot_be_sent)
{
	struct evdns_server_port *port = serve_locally(spoil_question);
	ask_locally(1);
	EXPECT("-1 0");
	take_datagram(client);
	ck_assert(is_silent(client));
	evdns_close_server_port(port);
}
