/* A resolver that follows its resolv.conf and hosts files. */
#include "fixture.h"

#include <stdarg.h>

static const char *conf, *hosts;

/* Each version is a new file, so that it differs however coarse the times of files are. */
__attribute__((format(printf, 2, 3))) static void
save(const char *path, const char *format, ...)
{
	char other[64];
	va_list values;
	sprintf(other, "%s.new", path);
	FILE *file = fopen(other, "w");
	va_start(values, format);
	vfprintf(file, format, values);
	va_end(values);
	fclose(file);
	ck_assert_int_eq(rename(other, path), 0);
}

static void
list(const struct nameserver *server, const char *more)
{
	save(conf, "nameserver 127.0.0.1:%d\n%s", ntohs(server->address.sin_port), more);
}

static void
set_up(void)
{
	resolver_set_up();
	evdns_base_free(dns, 0);
	dns = evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
	conf = file_of("");
	hosts = file_of("192.0.2.1 listed.test\n");
	list(&first, "search old.test\noptions attempts:1 timeout:100\n");
	evdns_base_resolv_conf_parse(dns, DNS_OPTIONS_ALL & ~DNS_OPTION_HOSTSFILE, conf);
	evdns_base_load_hosts(dns, hosts);
	ck_assert_int_eq(eventail_dns_watch_config(dns, 1), 0);
}

TEST_FIXTURE(set_up, resolver_tear_down)

static void
await_reload(void)
{
	run_for_ms(2100);
}

static void
expect_lookup_at(const struct nameserver *server, const char *name)
{
	resolve("h", 0);
	answer(server, name, "192.0.2.7");
	EXPECT("192.0.2.7/60");
}

static const char *
listed(const char *name)
{
	ck_assert_ptr_null(find_host(name, AF_INET, 0));
	return story();
}

TEST_OURS(lookups_in_flight_and_waiting_move_to_the_new_server)
{
	set_option("max-inflight", "1");
	resolve("a.test", 0);
	resolve("b.test", 0);
	take_query(&first, "a.test");
	list(&second, "search new.test\n");
	await_reload();
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 1);
	answer(&second, "a.test", "192.0.2.1");
	answer(&second, "b.test", "192.0.2.2");
	EXPECT("192.0.2.1/60 192.0.2.2/60");
	expect_lookup_at(&second, "h.new.test");
	ck_assert_str_eq(logged(), "");
}

TEST_OURS(lookup_over_tcp_moves_too)
{
	listen(first.tcp, 1);
	listen(second.tcp, 1);
	resolve("a.test", DNS_QUERY_USEVC);
	list(&second, "");
	await_reload();
	int fd;
	RUN_UNTIL((fd = accept4(second.tcp, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	struct packet query = take_framed(fd);
	send_framed(fd, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
}

TEST_OURS(server_that_is_still_listed_is_not_disturbed)
{
	resolve("a.test", 0);
	struct packet query = take_query(&first, "a.test");
	list(&first, "search new.test\n");
	await_reload();
	ck_assert(is_silent(first.udp));
	send_reply(&first, answer_to(&query, "192.0.2.1"));
	EXPECT("192.0.2.1/60");
	expect_lookup_at(&first, "h.new.test");
}

TEST_OURS(server_that_is_being_probed_may_be_removed)
{
	resolve("a.test", DNS_QUERY_NO_SEARCH);
	decline(&first, "a.test", DNS_ERR_REFUSED);
	EXPECT("error-5/0");
	run_for_ms(10100);
	take_query(&first, "google.com");
	list(&second, "search new.test\n");
	run_for_ms(200 * 1000);
	ck_assert(is_silent(first.udp));
	expect_lookup_at(&second, "h.new.test");
}

TEST_OURS(option_that_leaves_the_file_goes_back_to_its_default)
{
	list(&first, "search .\n");
	await_reload();
	resolve("h", 0);
	take_query(&first, "h");
	run_for_ms(5010);
	take_query(&first, "h");
}

TEST_OURS(what_the_program_set_stays)
{
	use_nameserver(&second.address);
	set_option("timeout", "1");
	evdns_base_search_add(dns, "own.test");
	list(&first, "search new.test\noptions timeout:50 attempts:1\n");
	await_reload();
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 2);
	resolve("h", 0);
	take_query(is_silent(first.udp) ? &second : &first, "h.own.test");
	run_for_ms(1010);
	EXPECT("error-67/0");
}

static const char *const incomplete[] = { NULL, "", "search new.test\n", "names",
	                                  "search new.test\nnameserver 127.0." };

TEST_OURS_EACH(bad_resolv_conf_leaves_the_last_settings_until_a_good_one_comes, COUNT(incomplete))
{
	if (incomplete[_i] == NULL)
		unlink(conf);
	else
		save(conf, "%s", incomplete[_i]);
	run_for_ms(60 * 1000);
	expect_lookup_at(&first, "h.old.test");
	const char *log = logged();
	ck_assert(_i == 0 ? *log == '\0' : strcmp(strchr(log, '\n'), "\n") == 0);
	list(&second, "search new.test\n");
	await_reload();
	expect_lookup_at(&second, "h.new.test");
}

TEST_OURS(file_is_not_read_while_it_grows)
{
	for (int i = 0; i < 20; i++) {
		list(&second, &"####################\n"[20 - i]);
		run_for_ms(900);
	}
	expect_lookup_at(&first, "h.old.test");
}

TEST_OURS(last_line_without_an_ending_is_believed_only_after_ten_seconds)
{
	save(hosts, "192.0.2.2 listed.test");
	run_for_ms(9000);
	ck_assert_str_eq(listed("listed.test"), "192.0.2.1#80");
	run_for_ms(2100);
	ck_assert_str_eq(listed("listed.test"), "192.0.2.2#80");
}

TEST_OURS_EACH(each_hosts_file_is_followed_whatever_becomes_of_another, 2)
{
	const char *more = file_of("192.0.2.3 listed.test gone.test\n");
	evdns_base_load_hosts(dns, more);
	_i ? (void)unlink(hosts) : save(hosts, "%s", "");
	save(more, "192.0.2.4 listed.test\r\n");
	await_reload();
	ck_assert_str_eq(listed("listed.test"), "192.0.2.1#80 192.0.2.4#80");
	ck_assert_ptr_nonnull(find_host("gone.test", AF_INET, 0));
}

TEST_OURS(file_that_appears_replaces_the_default_server)
{
	unlink(conf);
	evdns_base_clear_nameservers_and_suspend(dns);
	ck_assert_int_eq(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, conf), 1);
	list(&second, "search new.test\n");
	await_reload();
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 1);
	expect_lookup_at(&second, "h.new.test");
}

TEST_OURS(reload_waits_out_a_lack_of_descriptors)
{
	list(&second, "search new.test\n");
	exhaust_descriptors();
	run_for_ms(5000);
	release_descriptors();
	expect_lookup_at(&first, "h.old.test");
	await_reload();
	expect_lookup_at(&second, "h.new.test");
}

TEST_OURS(watching_holds_no_loop_and_can_be_stopped)
{
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(eventail_dns_watch_config(dns, 0), 0);
	list(&second, "");
	await_reload();
	expect_lookup_at(&first, "h.old.test");
}
