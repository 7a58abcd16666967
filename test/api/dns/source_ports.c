/* A port serves for a second, and then only for the replies that it is owed. */
#include "fixture.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static struct packet
ask(const char *name)
{
	resolve(name, 0);
	return take_query(&first, name);
}

static in_port_t
port_of_next_lookup(void)
{
	struct packet query = ask("host.test");
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
	return query.from.sin_port;
}

static int
count_sockets(void)
{
	int count = 0, type;
	for (int fd = 0; fd < 256; fd++)
		count += getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) ==
		         0;
	return count;
}

static void
remake_resolver(int flags)
{
	evdns_base_free(dns, 0);
	dns = evdns_base_new(base, flags);
	use_nameserver(&first.address);
}

TEST_OURS_EACH(port_changes_after_a_second_whether_or_not_the_loop_ran, 2)
{
	in_port_t port = port_of_next_lookup();
	run_for_ms(900);
	ck_assert_int_eq(port_of_next_lookup(), port);
	_i ? run_for_ms(200) : fake_time_advance_us(200 * 1000);
	ck_assert_int_ne(port_of_next_lookup(), port);
}

TEST_OURS(late_reply_is_taken_on_the_old_port_which_is_then_closed)
{
	int sockets = count_sockets();
	struct packet slow = ask("slow.test");
	for (int i = 0; i < 4; i++) {
		run_for_ms(1100);
		ck_assert_int_ne(port_of_next_lookup(), slow.from.sin_port);
	}
	send_reply(&first, answer_to(&slow, "192.0.2.9"));
	EXPECT("192.0.2.9/60");
	run_for_ms(600);
	ck_assert_int_eq(count_sockets(), sockets);
}

TEST_OURS(reply_to_a_port_that_did_not_ask_is_ignored)
{
	struct packet slow = ask("slow.test");
	run_for_ms(1100);
	struct packet query = ask("host.test"), forged = answer_to(&query, "192.0.2.66");
	forged.from = slow.from;
	send_reply(&first, forged);
	EXPECT("");
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_EACH(reply_to_any_attempt_counts, 3)
{
	struct packet attempts[3] = { ask("slow.test") };
	for (int i = 1; i < COUNT(attempts); i++) {
		run_for_ms(5010);
		attempts[i] = take_query(&first, "slow.test");
	}
	run_for_ms(4000);
	send_reply(&first, answer_to(&attempts[_i], "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_OURS(silent_server_costs_eight_sockets_at_most)
{
	int others = count_sockets() - 1;
	set_option("timeout", "60");
	for (int i = 0; i < 12; i++) {
		ask("slow.test");
		run_for_ms(1100);
	}
	ck_assert_int_eq(count_sockets() - others, 8);
}

TEST_OURS(old_port_serves_on_while_no_descriptor_is_to_be_had)
{
	in_port_t port = port_of_next_lookup();
	run_for_ms(1100);
	exhaust_descriptors();
	in_port_t during_shortage = port_of_next_lookup();
	release_descriptors();
	ck_assert_int_eq(during_shortage, port);
	run_for_ms(1100);
	ck_assert_int_ne(port_of_next_lookup(), port);
}

#ifdef SO_NETNS_COOKIE
TEST(lookups_go_on_after_the_program_leaves_its_network_namespace)
{
	uint64_t cookie;
	in_port_t port = port_of_next_lookup();
	if (getsockopt(first.udp, SOL_SOCKET, SO_NETNS_COOKIE, &cookie,
	               &(socklen_t){ sizeof cookie }) != 0 ||
	    unshare(CLONE_NEWNET) != 0) {
		puts("skipped: no network namespace can be made and told apart");
		return;
	}
	run_for_ms(1100);
	ck_assert_int_eq(port_of_next_lookup(), port);
}
#endif

TEST_OURS(socket_that_the_program_has_seen_is_kept)
{
	in_port_t port = port_of_next_lookup();
	evdns_base_get_nameserver_fd(dns, 0);
	run_for_ms(1100);
	ck_assert_int_eq(port_of_next_lookup(), port);
}

TEST(socket_is_kept_under_classic_io)
{
	resolver_tear_down();
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	resolver_set_up();
	in_port_t port = port_of_next_lookup();
	run_for_ms(1100);
	ck_assert_int_eq(port_of_next_lookup(), port);
}

TEST_OURS(new_socket_has_the_buffer_size_of_the_first)
{
	int size;
	evdns_base_clear_nameservers_and_suspend(dns);
	set_option("so-rcvbuf", "5000");
	use_nameserver(&first.address);
	set_option("so-rcvbuf", "50000");
	in_port_t port = port_of_next_lookup();
	run_for_ms(1100);
	ck_assert_int_ne(port_of_next_lookup(), port);
	getsockopt(evdns_base_get_nameserver_fd(dns, 0), SOL_SOCKET, SO_RCVBUF, &size,
	           &(socklen_t){ sizeof size });
	ck_assert_int_le(size, 10000);
}

TEST(old_socket_does_not_keep_an_inactive_resolver_running)
{
	remake_resolver(EVDNS_BASE_DISABLE_WHEN_INACTIVE);
	struct packet slow = ask("slow.test");
	run_for_ms(1100);
	port_of_next_lookup();
	send_reply(&first, answer_to(&slow, "192.0.2.9"));
	int64_t before = fake_time_elapsed_us();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_lt(fake_time_elapsed_us() - before, 1000);
	EXPECT("192.0.2.9/60");
}

/* Loopback servers are not bound to, so this one goes by the address that means "this host". */
TEST_OURS_EACH(bound_address_stays_and_so_does_a_bound_port, 2)
{
	char source[32] = "127.0.0.1";
	struct sockaddr_in this_host = first.address, free_port;
	this_host.sin_addr.s_addr = htonl(INADDR_ANY);
	close(loopback_socket(SOCK_DGRAM, &free_port));
	if (_i == 1)
		sprintf(source, "127.0.0.1:%d", ntohs(free_port.sin_port));
	evdns_base_clear_nameservers_and_suspend(dns);
	set_option("bind-to", source);
	use_nameserver(&this_host);

	in_port_t port = ask("a.test").from.sin_port;
	run_for_ms(1100);
	ck_assert_int_eq(ask("b.test").from.sin_port == port, _i == 1);
	struct sockaddr_in bound;
	getsockname(evdns_base_get_nameserver_fd(dns, 0), (void *)&bound,
	            &(socklen_t){ sizeof bound });
	ck_assert_str_eq(inet_ntoa(bound.sin_addr), "127.0.0.1");
}
