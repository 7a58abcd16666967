/* Options, resolv.conf and hosts files. No test here makes a query: what a file set is read back.
 */
/* open is replaced below, and a fortified header would define it inline. */
#undef _FORTIFY_SOURCE

#include "fixture.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *etc_resolv_conf, *etc_hosts;

#ifndef _WIN32
static int
open_stand_in(const char *path, int flags, va_list rest)
{
	if (etc_resolv_conf != NULL && strcmp(path, "/etc/resolv.conf") == 0)
		path = etc_resolv_conf;
	if (etc_hosts != NULL && strcmp(path, "/etc/hosts") == 0)
		path = etc_hosts;
	return openat(AT_FDCWD, path, flags, flags & O_CREAT ? va_arg(rest, int) : 0);
}

#define REPLACE(function)                                                                          \
	int function(const char *file, int oflag, ...)                                             \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, oflag);                                                             \
		int fd = open_stand_in(file, oflag, rest);                                         \
		va_end(rest);                                                                      \
		return fd;                                                                         \
	}

REPLACE(open)
/* With large files on a 32-bit system, open already stands for open64. */
#if defined(__GLIBC__) && !defined(__USE_FILE_OFFSET64)
REPLACE(open64)
#endif
#endif

static void
set_up(void)
{
	base_set_up_with_fake_time();
	dns = evdns_base_new(base, 0);
	etc_hosts = file_of("192.0.2.7 etc.test\n");
}

TEST_FIXTURE(set_up, resolver_tear_down)

static int
compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static const char *
servers(void)
{
	char found[8][32];
	struct sockaddr_in address;
	int count = 0;
	while (evdns_base_get_nameserver_addr(dns, count, (void *)&address, sizeof address) > 0)
		sprintf(found[count++], "%s:%d", inet_ntoa(address.sin_addr),
		        ntohs(address.sin_port));
	qsort(found, count, sizeof found[0], compare_text);
	for (int i = 0; i < count; i++)
		note("%s", found[i]);
	return story();
}

static int
parse(int flags, const char *text)
{
	return evdns_base_resolv_conf_parse(dns, flags, file_of(text));
}

static void
remake(int flags, const char *path)
{
	SKIP_ON_WINDOWS("/etc/resolv.conf");
	evdns_base_free(dns, 0);
	etc_resolv_conf = path;
	dns = evdns_base_new(base, flags);
	ck_assert_ptr_nonnull(dns);
}

/* With no server, a name that no file lists can only wait. */
static const char *
listed(const char *name, int family)
{
	evdns_base_clear_nameservers_and_suspend(dns);
	struct evdns_getaddrinfo_request *request = find_host(name, family, 0);
	if (request == NULL)
		return story();
	evdns_getaddrinfo_cancel(request);
	settled_story();
	return "unlisted";
}

TEST(malformed_values_are_refused_and_unknown_names_are_not)
{
	static const char *const refused[][2] = {
		{ "ndots", "2x" },      { "ndots:", "-1" },       { "timeout", "0.0001" },
		{ "timeout", "" },      { "attempts", "many" },   { "bind-to", "x" },
		{ "so-rcvbuf", "1.5" }, { "max-inflight", "-1" }, { "initial-probe-timeout", "0" },
	};
	for (int i = 0; i < COUNT(refused); i++)
		ck_assert_int_eq(evdns_base_set_option(dns, refused[i][0], refused[i][1]), -1);
	set_option("ndotsx", "x");
	set_option("max-inflight", "999999");
	set_option("timeout:", "1e3");
}

TEST_OURS(switches_take_no_value_and_times_must_be_numbers)
{
	set_option("use-vc", NULL);
	set_option("ignore-tc", "");
	set_option("timeout", "inf");
	ck_assert_int_eq(evdns_base_set_option(dns, "use-vc", "1"), -1);
	ck_assert_int_eq(evdns_base_set_option(dns, "timeout", "nan"), -1);
}

TEST(nameserver_lines_add_servers)
{
	const char *text = "# nameserver 127.0.0.9\nlookup file\nnameserver 127.0.0.2\n\n"
			   "\tnameserver\t127.0.0.3:5353 # spare\nnameserver 127.0.0.2";
	ck_assert_int_eq(parse(DNS_OPTION_MISC, text), 0);
	ck_assert_str_eq(servers(), "");
	ck_assert_int_eq(parse(DNS_OPTION_NAMESERVERS, text), 0);
	ck_assert_str_eq(servers(), "127.0.0.2:53 127.0.0.3:5353");
}

TEST_OURS(resolv_conf_reads_the_same_however_it_was_saved)
{
	ck_assert_int_eq(parse(DNS_OPTION_NAMESERVERS,
	                       "\xef\xbb\xbfnameserver 127.0.0.2\r\nNameServer 127.0.0.3#x\r"
	                       "nameserver\xc2\xa0"
	                       "127.0.0.4;x"),
	                 0);
	ck_assert_str_eq(servers(), "127.0.0.2:53 127.0.0.3:53 127.0.0.4:53");
	ck_assert_str_eq(logged(), "");
}

TEST_OURS(option_without_its_number_is_named_and_not_taken_as_zero)
{
	parse(DNS_OPTIONS_ALL, "options ndots: 2 attempts use-vc\n");
	const char *log = logged();
	ck_assert_ptr_nonnull(strstr(log, ":1: skipping \"ndots:\""));
	ck_assert_ptr_nonnull(strstr(log, ":1: skipping \"attempts\""));
	ck_assert_ptr_null(strstr(log, "use-vc"));
}

/* With one descriptor to spare, the file is read but the second server gets no socket. */
TEST_OURS_EACH(lack_of_descriptors_is_a_failure_and_brings_no_default, 2)
{
	const char *path = file_of("nameserver 127.0.0.2\nnameserver 127.0.0.3\n");
	int spare = dup(STDERR_FILENO);
	exhaust_descriptors();
	if (_i == 1)
		close(spare);
	int result = evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, path);
	release_descriptors();
	ck_assert_int_eq(result, EVDNS_ERROR_OUT_OF_MEMORY);
	ck_assert_int_eq(evdns_base_count_nameservers(dns), _i);
}

TEST_OURS(mistakes_in_resolv_conf_are_named_with_their_line)
{
	parse(DNS_OPTIONS_ALL, "\r\nnameserver ns.test\r\noptions rotate timeout:soon\n");
	const char *log = logged();
	ck_assert_ptr_nonnull(
		strstr(log, ":2: skipping \"ns.test\", which is not an IP address\n"));
	ck_assert_ptr_nonnull(strstr(log, ":3: skipping \"timeout:soon\""));
	ck_assert_ptr_null(strstr(log, "rotate"));
}

TEST(file_without_servers_gives_the_local_one_unless_declined)
{
	ck_assert_int_eq(parse(DNS_OPTION_NAMESERVERS | DNS_OPTION_NAMESERVERS_NO_DEFAULT, "\n"),
	                 0);
	ck_assert_str_eq(servers(), "");
	ck_assert_int_eq(parse(DNS_OPTION_NAMESERVERS, "\n"), 6);
	ck_assert_str_eq(servers(), "127.0.0.1:53");
}

TEST_EACH(missing_file_gives_the_local_server, 2)
{
	const char *path = _i ? NULL : "/nonexistent/resolv.conf";
	ck_assert_int_eq(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, path), 1);
	ck_assert_str_eq(servers(), "127.0.0.1:53");
}

TEST(unreadable_file_gives_no_server)
{
	SKIP_ON_WINDOWS("a file that opens and cannot be read");
	ck_assert_int_eq(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, "/"), 2);
	ck_assert_str_eq(servers(), "");
}

TEST_OURS(endless_file_is_refused)
{
	SKIP_ON_WINDOWS("/dev/zero");
	ck_assert_int_eq(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, "/dev/zero"),
	                 EVDNS_ERROR_FILE_TOO_LARGE);
	ck_assert_ptr_nonnull(strstr(logged(), "larger than the limit"));
}

TEST_EACH(new_resolver_reads_the_system_files_for_its_flag_or_an_unknown_one, 2)
{
	remake(_i ? 2 : EVDNS_BASE_INITIALIZE_NAMESERVERS, file_of("nameserver 127.0.0.5\n"));
	ck_assert_int_eq(strncmp(logged(), "warn: ", 6) == 0, _i);
	ck_assert_str_eq(servers(), "127.0.0.5:53");
	ck_assert_str_eq(listed("etc.test", AF_INET), "192.0.2.7#80");
}

TEST_OURS_EACH(new_resolver_falls_back_to_the_local_server, 2)
{
	const char *path = _i ? "/nonexistent/resolv.conf" : file_of("search corp.test\n");
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS, path);
	ck_assert_str_eq(servers(), "127.0.0.1:53");
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS | EVDNS_BASE_NAMESERVERS_NO_DEFAULT, path);
	ck_assert_str_eq(servers(), "");
}

TEST_OURS(servers_from_the_system_file_let_an_inactive_loop_end)
{
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS | EVDNS_BASE_DISABLE_WHEN_INACTIVE,
	       file_of("nameserver 127.0.0.5\n"));
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 1);
}

TEST(hosts_files_accumulate_in_order_and_ignore_case)
{
	ck_assert_int_eq(evdns_base_load_hosts(dns, file_of("2001:db8::1 One.test\tuno # two.test\n"
	                                                    "nonsense two.test\n192.0.2.2\n")),
	                 0);
	ck_assert_int_eq(evdns_base_load_hosts(dns, file_of("192.0.2.1 one.test#x")), 0);
	ck_assert_str_eq(listed("ONE.test", AF_UNSPEC), "2001:db8::1#80 192.0.2.1#80");
	ck_assert_str_eq(listed("one.test", AF_INET), "192.0.2.1#80");
	ck_assert_str_eq(listed("uno", AF_UNSPEC), "2001:db8::1#80");
	ck_assert_str_eq(listed("two.test", AF_INET), "unlisted");
	evdns_base_clear_host_addresses(dns);
	ck_assert_str_eq(listed("uno", AF_INET6), "unlisted");
}

TEST_EACH(localhost_stands_in_for_a_missing_hosts_file, 2)
{
	ck_assert_int_eq(evdns_base_load_hosts(dns, _i ? "/nonexistent/hosts" : NULL), -_i);
	ck_assert_str_eq(listed("localhost", AF_UNSPEC), "127.0.0.1#80 ::1#80");
}

TEST_OURS(name_listed_with_only_the_other_family_is_an_error)
{
	evdns_base_load_hosts(dns, etc_hosts);
	const char *outcome = listed("etc.test", AF_INET6);
	ck_assert_str_eq(outcome, host_error(EVUTIL_EAI_ADDRFAMILY));
}

TEST_OURS(bad_lines_of_a_hosts_file_get_one_warning)
{
	evdns_base_load_hosts(dns, file_of("192.0.2.1 a\nb 192.0.2.2\n192.0.2.300 c\n"));
	const char *log = logged();
	ck_assert_ptr_nonnull(strstr(log, ":2: skipping"));
	ck_assert_str_eq(strchr(log, '\n'), "\n");
}

TEST_OURS(hosts_file_of_200000_crlf_lines_is_read_whole)
{
	enum { LINES = 200000 };
	char *text = malloc(LINES * 40), *end = text, name[32], expected[32];
	for (int i = 0; i < LINES; i++)
		end += sprintf(end, "10.%d.%d.%d\th%d.test\r\n", i >> 16, i >> 8 & 255, i & 255, i);
	end[-2] = '\0';
	ck_assert_int_eq(evdns_base_load_hosts(dns, file_of(text)), 0);
	free(text);
	for (int i = LINES - 1; i >= 0; i -= 4081) {
		sprintf(name, "h%d.test", i);
		sprintf(expected, "10.%d.%d.%d#80", i >> 16, i >> 8 & 255, i & 255);
		ck_assert_str_eq(listed(name, AF_INET), expected);
	}
}
