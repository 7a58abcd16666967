/* Each call on a resolver takes its lock and gives it back. */
#include "fixture.h"
#include "support/locks.h"

static void
set_up(void)
{
	count_locks();
	resolver_set_up();
}

TEST_FIXTURE(set_up, resolver_tear_down)

static void
ignore_answer(int result, char type, int count, int ttl, void *addresses, void *unused)
{
}

TEST(calls_on_a_resolver_lock_it)
{
	struct sockaddr_storage server;
	struct evdns_request *request;
	LOCKS(use_nameserver(&second.address));
	LOCKS(evdns_base_count_nameservers(dns));
	LOCKS(evdns_base_get_nameserver_addr(dns, 0, (struct sockaddr *)&server, sizeof server));
	LOCKS(evdns_base_set_option(dns, "attempts", "2"));
	LOCKS(evdns_base_search_add(dns, "test"));
	LOCKS(evdns_base_search_ndots_set(dns, 2));
	LOCKS(evdns_base_search_clear(dns));
	LOCKS(evdns_base_clear_host_addresses(dns));
	LOCKS(request = evdns_base_resolve_ipv4(dns, "a.test", 0, ignore_answer, NULL));
	LOCKS(evdns_cancel_request(dns, request));
	LOCKS(resolve("b.test", 0));
	LOCKS(run_for_ms(20000));
	LOCKS(evdns_base_clear_nameservers_and_suspend(dns));
	LOCKS(evdns_base_resume(dns));
}

TEST_OURS(added_calls_lock_it_too)
{
	LOCKS(evdns_base_get_nameserver_fd(dns, 0));
	LOCKS(evdns_base_get_nameserver_fd(dns, 9));
}
