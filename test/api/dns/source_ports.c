/* A server keeps its socket, and changes its port only for a reason. */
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

TEST(port_stays_while_all_is_well)
{
	in_port_t port = port_of_next_lookup();
	for (int i = 0; i < 100; i++) {
		run_for_ms(1100);
		ck_assert_int_eq(port_of_next_lookup(), port);
	}
}

static void
guess_at(const struct packet *query, int guesses)
{
	struct packet forged = answer_to(query, "192.0.2.66");
	for (int i = 1; i <= guesses; i++) {
		set16(&forged, ID_AT, get16(query, ID_AT) ^ i);
		send_reply(&first, forged);
		settle();
	}
}

TEST_OURS(port_is_given_up_when_ids_are_being_guessed)
{
	struct packet query = ask("host.test");
	guess_at(&query, 70);
	struct packet again = take_query(&first, "host.test");
	if (again.from.sin_port != query.from.sin_port) /* It may come up again by chance. */
		send_reply(&first, answer_to(&query, "192.0.2.66"));
	EXPECT("");
	send_reply(&first, answer_to(&again, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

static void
expect_port_to_outlast_guessing(const struct packet *query)
{
	guess_at(query, 70);
	send_reply(&first, answer_to(query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_OURS(socket_that_the_program_has_seen_is_kept)
{
	evdns_base_get_nameserver_fd(dns, 0);
	expect_port_to_outlast_guessing((struct packet[]){ ask("host.test") });
}

TEST(old_port_serves_on_while_no_descriptor_is_to_be_had)
{
	struct packet query = ask("host.test");
	exhaust_descriptors();
	expect_port_to_outlast_guessing(&query);
	release_descriptors();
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

#ifdef CLONE_NEWNET
TEST(lookups_go_on_after_the_program_leaves_its_network_namespace)
{
	in_port_t port = port_of_next_lookup();
	if (unshare(CLONE_NEWNET) != 0) {
		puts("skipped: no network namespace can be made");
		return;
	}
	run_for_ms(1100);
	ck_assert_int_eq(port_of_next_lookup(), port);
}
#endif

TEST(port_is_kept_under_classic_io)
{
	resolver_tear_down();
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	resolver_set_up();
	expect_port_to_outlast_guessing((struct packet[]){ ask("host.test") });
}

/* Loopback servers are not bound to, so this one goes by the address that means "this host". */
TEST(bound_port_is_used)
{
	char source[32];
	struct sockaddr_in this_host = first.address, free_port;
	this_host.sin_addr.s_addr = htonl(INADDR_ANY);
	close(loopback_socket(SOCK_DGRAM, &free_port));
	sprintf(source, "127.0.0.1:%d", ntohs(free_port.sin_port));
	evdns_base_clear_nameservers_and_suspend(dns);
	set_option("bind-to:", source);
	use_nameserver(&this_host);

	ck_assert_int_eq(ask("a.test").from.sin_port, free_port.sin_port);
}
