/* A nameserver whose port is closed, which the kernel reports at once. */
#include "fixture.h"

static void
set_up(void)
{
	resolver_set_up();
	use_nameserver(&second.address);
}

TEST_FIXTURE(set_up, resolver_tear_down)

static void
refuse(const struct nameserver *server)
{
	refuse_datagrams(server->udp, &server->address);
}

static void
restart(struct nameserver *server)
{
	close(server->udp);
	server->udp = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	ck_assert_int_eq(bind(server->udp, (void *)&server->address, sizeof server->address), 0);
}

/* With several lookups, the report of one refusal fails the sending of the next query. */
TEST_OURS_EACH(next_server_is_asked_at_once_and_at_no_cost_in_attempts, 6)
{
	set_option("attempts", "1");
	refuse(&first);
	for (int i = 0; i <= _i; i++)
		resolve("host.test", 0);
	for (int i = 0; i <= _i; i++) {
		answer(&second, "host.test", "192.0.2.1");
		EXPECT("192.0.2.1/60");
	}
	ck_assert(is_silent(second.udp));
}

TEST(lookup_outlasts_a_restart_of_every_server)
{
	refuse(&first);
	refuse(&second);
	resolve("host.test", 0);
	run_for_ms(4000);
	restart(&first);
	restart(&second);
	run_for_ms(1010);
	answer(is_silent(first.udp) ? &second : &first, "host.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
	ck_assert_ptr_null(strstr(logged(), "has failed"));
}

TEST(lookup_times_out_as_usual_if_every_server_refuses)
{
	refuse(&first);
	refuse(&second);
	resolve("host.test", 0);
	run_for_ms(14900);
	EXPECT("");
	run_for_ms(200);
	EXPECT("error-67/0");
}

LINUX_ONLY(connecting_afresh, "a second connect of a datagram socket")
#ifdef __linux__
/* Hearing refusals takes a connected socket, whose route may go out of date. Here it is pointed
 * elsewhere behind the resolver's back. */
TEST_OURS(socket_is_connected_afresh_after_silence)
{
	struct sockaddr_in elsewhere;
	loopback_socket(SOCK_DGRAM, &elsewhere);
	ck_assert_int_eq(
		connect(evdns_base_get_nameserver_fd(dns, 0), (void *)&elsewhere, sizeof elsewhere),
		0);
	resolve("a.test", 0);
	run_for_ms(5010);
	answer(&second, "a.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
	resolve("b.test", 0);
	answer(&first, "b.test", "192.0.2.2");
	EXPECT("192.0.2.2/60");
}
#endif
