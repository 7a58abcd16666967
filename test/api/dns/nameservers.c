/* Adding servers, taking turns among them, and noticing when they fail and recover. */
#include "fixture.h"

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static char health_log[1024];

static void
keep_health_lines(int is_warning, const char *line)
{
	if (strncmp(line, "Nameserver ", 11) == 0 || strncmp(line, "All nameservers", 15) == 0)
		sprintf(strchr(health_log, '\0'), "%d %s\n", is_warning, line);
}

/* Which server is asked first is not promised. */
static struct nameserver *
server_asked(void)
{
	return is_silent(first.udp) ? &second : &first;
}

static struct nameserver *
other_than(const struct nameserver *server)
{
	return server == &first ? &second : &first;
}

TEST(adding_reports_duplicates_and_bad_text)
{
	ck_assert_int_eq(evdns_base_nameserver_ip_add(dns, "127.0.0.2"), 0);
	ck_assert_int_eq(evdns_base_nameserver_ip_add(dns, "127.0.0.2:53"), 3);
	ck_assert_int_eq(evdns_base_nameserver_add(dns, inet_addr("127.0.0.2")), 3);
	ck_assert_int_eq(evdns_base_nameserver_ip_add(dns, "127.0.0.2:54"), 0);
	ck_assert_int_eq(evdns_base_nameserver_ip_add(dns, "ns.test"), 4);
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 3);
}

TEST(adding_fails_cleanly_without_descriptors)
{
	exhaust_descriptors();
	int result = evdns_base_nameserver_ip_add(dns, "127.0.0.2");
	release_descriptors();
	ck_assert_int_eq(result, 1);
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 1);
}

TEST(address_is_read_back_only_if_it_fits)
{
	struct sockaddr_in address = { 0 };
	ck_assert_int_eq(evdns_base_get_nameserver_addr(dns, 0, (void *)&address, 4),
	                 sizeof address);
	ck_assert_int_eq(address.sin_family, 0);
	evdns_base_get_nameserver_addr(dns, 0, (void *)&address, sizeof address);
	ck_assert_mem_eq(&address, &first.address, sizeof address);
	ck_assert_int_eq(evdns_base_get_nameserver_addr(dns, 1, (void *)&address, sizeof address),
	                 -1);
}

TEST_OURS(socket_options_reach_servers_added_later)
{
	struct sockaddr_in bound, source;
	char text[32];
	int size;
	need_more_loopback_addresses();
	/* After a connect Wine shows the route's address, so there a port tells. */
	close(loopback_socket(SOCK_DGRAM, &source));
	snprintf(text, sizeof text, "127.0.0.9:%d", ntohs(source.sin_port));
	set_option("so-rcvbuf", "5000");
	set_option("bind-to", ON_WINDOWS ? text : "127.0.0.9");
	use_nameserver(&second.address);
	struct sockaddr_in this_host = { .sin_family = AF_INET, .sin_port = htons(1) };
	use_nameserver(&this_host); /* It is not taken for loopback, and is never asked. */

	for (int i = 0; i < 3; i++) {
		int fd = evdns_base_get_nameserver_fd(dns, i);
		getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, &(socklen_t){ sizeof size });
		getsockname(fd, (void *)&bound, &(socklen_t){ sizeof bound });
		bool is_bound = ON_WINDOWS ? bound.sin_port == source.sin_port
		                           : bound.sin_addr.s_addr == inet_addr("127.0.0.9");
		note("%s,%s", size <= 10000 ? "small" : "usual", is_bound ? "bound" : "free");
	}
	EXPECT("usual,free small,free small,bound");
	ck_assert_int_eq(evdns_base_get_nameserver_fd(dns, 3), -1);
}

TEST(servers_take_turns)
{
	use_nameserver(&second.address);
	for (int i = 0; i < 4; i++)
		resolve("host.test", 0);
	for (int i = 0; i < 4; i++)
		take_query(i % 2 ? &first : &second, "host.test");
}

TEST(late_reply_counts_after_the_next_server_was_asked)
{
	use_nameserver(&second.address);
	resolve("host.test", 0);
	struct nameserver *slow = server_asked();
	struct packet query = take_query(slow, "host.test");
	run_for_ms(5010);
	take_query(other_than(slow), "host.test");
	send_reply(slow, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_OURS(retry_goes_to_another_server_whoever_has_the_turn)
{
	use_nameserver(&second.address);
	resolve("a.test", 0);
	resolve("b.test", 0);
	take_query(&first, "a.test");
	answer(&second, "b.test", "192.0.2.2");
	run_for_ms(5010);
	take_query(&second, "a.test");
}

TEST_OURS(server_that_refuses_is_passed_over_at_once)
{
	use_nameserver(&second.address);
	resolve("a.test", 0);
	struct nameserver *bad = server_asked(), *good = other_than(bad);
	decline(bad, "a.test", DNS_ERR_REFUSED);
	answer(good, "a.test", "192.0.2.1");
	for (int i = 0; i < 2; i++) {
		resolve("b.test", 0);
		take_query(good, "b.test");
	}
	EXPECT("192.0.2.1/60");
}

TEST_OURS(second_refusal_is_final)
{
	use_nameserver(&second.address);
	resolve("a.test", 0);
	struct nameserver *asked = server_asked();
	decline(asked, "a.test", DNS_ERR_NOTIMPL);
	decline(other_than(asked), "a.test", DNS_ERR_REFUSED);
	EXPECT("error-5/0");
}

TEST(failure_and_recovery_are_logged_in_the_words_that_programs_match)
{
	char expected[512];
	int port = ntohs(first.address.sin_port);
	evdns_set_log_fn(keep_health_lines);
	set_option("attempts", "1");
	resolve("a.test", 0);
	take_query(&first, "a.test");
	run_for_ms(5010);
	resolve("b.test", 0);
	decline(&first, "b.test", DNS_ERR_NOTEXIST);
	settle();
	snprintf(expected, sizeof expected,
	         "0 Nameserver 127.0.0.1:%d has failed: request timed out.\n"
	         "0 All nameservers have failed\n0 Nameserver 127.0.0.1:%d is back up\n",
	         port, port);
	ck_assert_str_eq(health_log, expected);
}

TEST(server_fails_after_too_many_timeouts_in_a_row)
{
	evdns_set_log_fn(keep_health_lines);
	set_option("attempts", "10");
	set_option("max-timeouts", "2");
	resolve("a.test", 0);
	run_for_ms(10100);
	ck_assert_str_eq(health_log, "");
	run_for_ms(5000);
	ck_assert_ptr_nonnull(strstr(health_log, " has failed: "));
}

static void
expect_probe_after(int seconds, unsigned rcode)
{
	settle();
	run_for_ms(seconds * 1000 - 100);
	ck_assert(is_silent(first.udp));
	run_for_ms(200);
	decline(&first, "google.com", rcode);
}

TEST(failed_server_is_probed_less_and_less_until_it_answers)
{
	evdns_set_log_fn(keep_health_lines);
	resolve("a.test", 0);
	decline(&first, "a.test", DNS_ERR_REFUSED);
	expect_probe_after(10, DNS_ERR_REFUSED);
	expect_probe_after(30, DNS_ERR_REFUSED);
	ck_assert_ptr_null(strstr(health_log, "is back up"));
	expect_probe_after(90, DNS_ERR_NOTEXIST);
	run_for_ms(1000 * 1000);
	ck_assert(is_silent(first.udp));
	ck_assert_ptr_nonnull(strstr(health_log, "is back up"));
}

TEST_OURS(probe_intervals_follow_their_options)
{
	set_option("initial-probe-timeout", "2");
	set_option("probe-backoff-factor", "2");
	set_option("max-probe-timeout", "5");
	resolve("a.test", 0);
	decline(&first, "a.test", DNS_ERR_REFUSED);
	expect_probe_after(2, DNS_ERR_SERVERFAILED);
	expect_probe_after(4, DNS_ERR_REFUSED);
	expect_probe_after(5, DNS_ERR_REFUSED);
}

static void
note_lines_with_the_name(int is_warning, const char *line)
{
	if (strstr(line, "secret") != NULL)
		note("%.8s", line);
}

TEST(queried_names_are_logged_only_behind_two_known_prefixes)
{
	evdns_set_log_fn(note_lines_with_the_name);
	evdns_base_search_add(dns, "corp.test");
	resolve("secret", 0);
	decline(&first, "secret.corp.test", DNS_ERR_NOTEXIST);
	take_query(&first, "secret");
	run_for_ms(16000);
	EXPECT("Resolve  Search:  error-67/0");
}

TEST(suspended_lookups_wait_for_new_servers)
{
	resolve("a.test", 0);
	ck_assert_int_eq(evdns_base_clear_nameservers_and_suspend(dns), 0);
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 0);
	resolve("b.test", 0);
	run_for_ms(60 * 1000);
	use_nameserver(&second.address);
	ck_assert_int_eq(evdns_base_resume(dns), 0);
	answer(&second, "a.test", "192.0.2.1");
	answer(&second, "b.test", "192.0.2.2");
	EXPECT("192.0.2.1/60 192.0.2.2/60");
}

TEST(idle_server_keeps_the_loop_running)
{
	event_base_loopexit(base, MS(1000));
	ck_assert_int_eq(event_base_dispatch(base), 0);
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 0);
}

static void
remake_to_disable_when_inactive(void)
{
	evdns_base_free(dns, 0);
	dns = evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
	use_nameserver(&first.address);
}

TEST(loop_ends_with_the_last_lookup_if_so_asked)
{
	remake_to_disable_when_inactive();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	resolve("host.test", 0);
	answer(&first, "host.test", "192.0.2.1");
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(story(), "192.0.2.1/60");
	ck_assert_int_lt(fake_time_elapsed_us(), 1000 * 1000);
}

TEST_OURS(failed_server_does_not_keep_an_inactive_resolver_running)
{
	remake_to_disable_when_inactive();
	resolve("host.test", 0);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(story(), "error-67/0");
	ck_assert_int_lt(fake_time_elapsed_us(), 16 * 1000 * 1000);
}
