/* Both ends at work, while an allocation or a system call fails. */
#include "zone.h"

#include "support/faults.h"
#include "support/memory.h"

enum { BURST = 8 };

static const char *resolv_conf, *hosts;
static int resolver_flags, pending, failures;

static int one = 1, most = 32;

static void ask(const char *name, int *count, evdns_callback_type callback);

static void
check_records(int result, char type, int count, int ttl, void *addresses, void *expected_count)
{
	bool is_exact = count == *(int *)expected_count && ttl == 60;
	for (int i = 0; i < count; i++)
		is_exact &= ntohl(((uint32_t *)addresses)[i]) == 0xc0000201U + i;
	if (result == DNS_ERR_NONE && !is_exact)
		ck_abort_msg("an answer was altered");
	failures += result != DNS_ERR_NONE;
	pending--;
}

static void
check_and_ask(int result, char type, int count, int ttl, void *addresses, void *expected_count)
{
	check_records(result, type, count, ttl, addresses, expected_count);
	ask("host.test", &one, check_records);
}

static void
ask(const char *name, int *count, evdns_callback_type callback)
{
	bool started = evdns_base_resolve_ipv4(dns, name, 0, callback, count) != NULL;
	pending += started;
	failures += !started;
}

/* One family alone is a success too, if the other's lookup has failed. */
static void
check_host(int result, struct evutil_addrinfo *list, void *whole_story)
{
	note_host(result, list, NULL);
	const char *told = story();
	if (strcmp(told, whole_story) != 0)
		failures++;
	ck_assert(result != 0 || strstr(told, "192.0.2.1#80") || strstr(told, "2001:db8::1#80"));
	pending--;
}

static void
find(const char *name, const char *whole_story)
{
	struct evutil_addrinfo hints = { .ai_flags = EVUTIL_AI_CANONNAME,
		                         .ai_socktype = SOCK_STREAM };
	pending++;
	evdns_getaddrinfo(dns, name, "80", &hints, check_host, (void *)whole_story);
}

static void
check_any(int result, struct eventail_dns_record *records, int count, int ttl, void *unused)
{
	if (result == DNS_ERR_NONE && (count != 1 || memcmp(records->data, "\300\0\2\1", 4) != 0))
		ck_abort_msg("a record was altered");
	failures += result != DNS_ERR_NONE;
	pending--;
}

static void
query_any(void)
{
	bool started = eventail_dns_query(dns, "www", A, 0, check_any, NULL) != NULL;
	pending += started;
	failures += !started;
}

/* Watching starts by reading the files again. */
static void
reload(void)
{
	eventail_dns_watch_config(dns, 1);
	for (int i = 0; i < 3; i++) {
		fake_time_advance_us(1100 * 1000);
		event_base_loop(base, EVLOOP_NONBLOCK);
	}
}

static void
await_results(void)
{
	while (pending > 0) /* RUN_UNTIL allocates. */
		event_base_loop(base, EVLOOP_ONCE);
}

static bool
look_things_up(const struct sockaddr_in *server)
{
	if (evdns_base_nameserver_sockaddr_add(dns, (void *)server, sizeof *server, 0) ||
	    evdns_base_resolv_conf_parse(dns, DNS_OPTION_SEARCH | DNS_OPTION_MISC, resolv_conf) ||
	    evdns_base_load_hosts(dns, hosts))
		return false;

	failures = 0;
	reload();
	query_any();
	find("listed.test", "192.0.2.1#80 2001:db8::1#80");
	find("host", "192.0.2.1#80 2001:db8::1#80");
	find("www", "192.0.2.1#80 (host.test)");
	ask("big.test", &most, check_records);
	await_results();

	for (int i = 0; i < BURST; i++)
		ask("host.test", &one, check_and_ask);
	await_results();
	return failures == 0;
}

static bool
scene(void)
{
	struct zone zone;
	if ((base = event_base_new()) == NULL)
		return false;
	dns = evdns_base_new(base, resolver_flags);
	bool finished = open_zone(&zone) && dns != NULL && look_things_up(&zone.address);
	close_zone(&zone);
	resolver_tear_down();
	return finished;
}

static void
set_up(void)
{
	resolv_conf = file_of("search a.test b.test\noptions cache-size:4\n");
	hosts = file_of("192.0.2.1 listed.test other.test\n2001:db8::1 listed.test\n");
	fake_time_start();
}

TEST_OURS_EACH(any_system_call_may_fail, 2)
{
	set_up();
	resolver_flags = _i * EVDNS_BASE_DISABLE_WHEN_INACTIVE;
	fail_each_system_call(scene);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(any_allocation_may_fail)
{
	set_up();
	refuse_each_allocation(scene);
}
#endif

#if defined(_WIN32) && !defined(EVENT__DISABLE_MM_REPLACEMENT)
static bool
look_up_with_no_type(void)
{
	struct evutil_addrinfo *list = NULL, hints = { .ai_flags = EVUTIL_AI_NUMERICHOST };
	int result = evutil_getaddrinfo("192.0.2.1", "1", &hints, &list);
	note_host(result, list, NULL);
	const char *outcome = story();
	ck_assert_str_eq(outcome, result == 0 ? "192.0.2.1#1 192.0.2.1#1/udp"
	                                      : host_error(EVUTIL_EAI_MEMORY));
	return result == 0;
}

TEST_OURS(blocking_lookup_fills_in_the_type_and_protocol_that_windows_leaves_open)
{
	refuse_each_allocation(look_up_with_no_type);
}
#endif
