/* The event base is freed before the resolver or the port. */
#include "zone.h"

#include <fcntl.h>

#include "support/memory.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static long blocks_before;

static void
set_up(void)
{
	watch_memory();
	base_set_up_with_fake_time();
	base_tear_down();
	blocks_before = live_blocks();
	resolver_set_up();
}

static void
tear_down(void)
{
	evdns_base_free(dns, 1);
	ck_assert_str_eq(story(), "");
	ck_assert_int_eq(live_blocks(), blocks_before);
}

TEST_FIXTURE(set_up, tear_down)

TEST_OURS(lookups_end_in_silence)
{
	set_option("max-inflight", "3");
	find_host("half.test", AF_UNSPEC, 0);
	answer(&first, "half.test", "192.0.2.1");
	settle();
	listen(first.tcp, 1);
	resolve("tcp.test", DNS_QUERY_USEVC);
	resolve("udp.test", 0);
	resolve("waiting.test", 0);
	base_tear_down();
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 0);
}

static void
keep_request(struct evdns_server_request *request, void *kept)
{
	*(struct evdns_server_request **)kept = request;
}

TEST_OURS_EACH(port_with_a_stuck_reply_is_released_whenever_it_is_closed, 2)
{
	struct evdns_server_request *request;
	struct packet query = query_for("host.test", A);
	int fds[2];
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds), 0);
	struct evdns_server_port *port =
		evdns_add_server_port_with_base(base, fds[0], 0, keep_request, &request);
	fill_socket(fds[0]);
	send(fds[1], query.bytes, query.len, 0);
	settle();
	ck_assert_int_eq(evdns_server_request_respond(request, 0), 1);

	if (_i == 0)
		evdns_close_server_port(port);
	base_tear_down();
	ck_assert_int_eq(fcntl(fds[0], F_GETFD) >= 0, _i);
	if (_i == 1)
		evdns_close_server_port(port);
	ck_assert_int_eq(fcntl(fds[0], F_GETFD), -1);
}

TEST_OURS(request_may_still_be_answered)
{
	struct evdns_server_request *request;
	struct evdns_server_port *port =
		evdns_add_server_port_with_base(base, first.udp, 0, keep_request, &request);
	resolve("host.test", 0);
	settle();
	evdns_close_server_port(port);
	base_tear_down();
	ck_assert_int_eq(evdns_server_request_respond(request, 0), 0);
	ck_assert_int_eq(fcntl(first.udp, F_GETFD), -1);
}

TEST_OURS(tcp_port_drops_its_clients)
{
	struct zone zone;
	char byte;
	ck_assert(open_zone(&zone));
	int client = connect_to(&zone.address);
	send_framed(client, query_for("host.test", A));
	take_framed(client);
	base_tear_down();
	ck_assert_int_eq(recv(client, &byte, 1, 0), 0);
	close_zone(&zone);
}

#endif
