/* The resolver and the server together: at scale, in disorder and with threads. */
#include "zone.h"

#include <pthread.h>
#include <stdatomic.h>

#include <event2/thread.h>

#include "support/memory.h"

static struct zone zone;
static atomic_int started, ended, succeeded;

static void
count_records(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	succeeded += result == DNS_ERR_NONE;
	ended++;
}

static void
count_host(int result, struct evutil_addrinfo *list, void *unused)
{
	succeeded += result == 0;
	ended++;
	if (list != NULL)
		evutil_freeaddrinfo(list);
}

static void
set_up_both_ends(void)
{
	base_set_up();
	ck_assert(open_zone(&zone));
	dns = evdns_base_new(base, 0);
	use_nameserver(&zone.address);
}

static void
tear_down_both_ends(void)
{
	close_zone(&zone);
	resolver_tear_down();
}

TEST(ten_thousand_lookups_started_at_once_all_succeed)
{
	set_up_both_ends();
	for (; started < 10000; started += 2) {
		evdns_base_resolve_ipv4(dns, "host.test", 0, count_records, NULL);
		evdns_getaddrinfo(dns, "host.test", "1", NULL, count_host, NULL);
	}
	RUN_UNTIL(ended == started);
	ck_assert_int_eq(succeeded, 10000);
	tear_down_both_ends();
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST(lookup_that_waits_its_turn_holds_little_memory)
{
	enum { LOOKUPS = 2000 };
	watch_memory();
	set_up_both_ends();
	long idle = live_bytes();
	for (; started < LOOKUPS; started++)
		evdns_base_resolve_ipv4(dns, "host.test", 0, count_records, NULL);
	ck_assert_int_lt((live_bytes() - idle) / LOOKUPS, 640);
	RUN_UNTIL(ended == started);
	tear_down_both_ends();
}

enum { SLOTS = 24 };

static struct slot {
	struct evdns_request *records;
	struct evdns_getaddrinfo_request *host;
} slots[SLOTS];
static uint64_t seed;
static bool winding_down;

static void act_at_random(void);

static void
on_slot_records(int result, char type, int count, int ttl, void *addresses, void *slot)
{
	count_records(result, type, count, ttl, addresses, NULL);
	act_at_random();
	((struct slot *)slot)->records = NULL;
}

static void
on_slot_host(int result, struct evutil_addrinfo *list, void *slot)
{
	count_host(result, list, NULL);
	act_at_random();
	((struct slot *)slot)->host = NULL;
}

static void
start_or_cancel(struct slot *slot, bool wants_host)
{
	static const char *const names[] = { "host", "big.test", "none", "www.test." };
	const char *name = names[random_below(&seed, COUNT(names))];
	if (slot->records != NULL) {
		evdns_cancel_request(NULL, slot->records);
	} else if (slot->host != NULL) {
		evdns_getaddrinfo_cancel(slot->host);
	} else {
		started++;
		if (wants_host)
			slot->host = evdns_getaddrinfo(dns, name, "1", NULL, on_slot_host, slot);
		else
			slot->records = evdns_base_resolve_ipv4(
				dns, name, (int)random_below(&seed, 8), on_slot_records, slot);
	}
}

static void
reconfigure(unsigned how)
{
	if (how == 0) {
		evdns_base_free(dns, 1);
		dns = evdns_base_new(base,
		                     random_below(&seed, 2) * EVDNS_BASE_DISABLE_WHEN_INACTIVE);
		use_nameserver(&zone.address);
	} else if (how == 1) {
		evdns_base_clear_nameservers_and_suspend(dns);
		use_nameserver(&zone.address);
		evdns_base_resume(dns);
	} else if (how == 2) {
		evdns_base_search_add(dns, "corp.test");
	} else if (how == 3) {
		evdns_base_search_clear(dns);
	} else {
		set_option("max-inflight", random_below(&seed, 2) ? "2" : "64");
	}
}

static void
act_at_random(void)
{
	unsigned choice = random_below(&seed, 100);
	if (winding_down)
		return;
	if (choice < 5)
		reconfigure(choice);
	else if (choice < 80)
		start_or_cancel(&slots[random_below(&seed, SLOTS)], choice % 2);
}

TEST_OURS_EACH(any_mix_of_calls_ends_each_lookup_once_and_leaks_nothing, 3)
{
	watch_memory();
	base_set_up_with_fake_time();
	base_tear_down();
	long before = live_blocks();
	seed = _i;
	set_up_both_ends();
	for (int turn = 0; turn < 400; turn++) {
		for (int i = 0; i < 4; i++)
			act_at_random();
		event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		if (turn % 40 == 0)
			fake_time_advance_us(6 * 1000 * 1000);
	}
	winding_down = true;
	RUN_UNTIL(ended == started);
	ck_assert_int_gt(succeeded, 100);

	evdns_getaddrinfo(dns, "abandoned.test", "1", NULL, count_host, NULL);
	tear_down_both_ends();
	ck_assert_int_eq(ended, started);
	ck_assert_int_eq(live_blocks(), before);
}

#endif

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

enum { ROUNDS = 60, LOOKUPS_PER_ROUND = 8 };

static void *
run_loop(void *unused)
{
	event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
	return NULL;
}

/* Each round makes, uses and frees both ends while the loop runs in another thread. */
static void *
churn(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct zone own;
		struct evdns_base *resolver =
			evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
		ck_assert(open_zone(&own));
		evdns_base_nameserver_sockaddr_add(resolver, (void *)&own.address,
		                                   sizeof own.address, 0);
		for (int i = 0; i < LOOKUPS_PER_ROUND / 2; i++) {
			evdns_base_resolve_ipv4(resolver, "big.test", 0, count_records, NULL);
			evdns_getaddrinfo(resolver, "host.test", "1", NULL, count_host, NULL);
		}
		usleep(round % 8 * 100);
		evdns_base_free(resolver, 1);
		close_zone(&own);
	}
	return NULL;
}

TEST_OURS(other_thread_may_ask_and_reconfigure)
{
	pthread_t loop;
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	set_up_both_ends();
	pthread_create(&loop, NULL, run_loop, NULL);
	for (int64_t until = clock_ms() + 400; clock_ms() < until; started++) {
		set_option("max-inflight", started % 2 ? "1" : "64");
		set_option("edns-udp-size", started % 3 ? "512" : "4096");
		evdns_base_search_add(dns, "corp.test");
		evdns_base_resolve_ipv4(dns, started % 5 ? "host" : "big", 0, count_records, NULL);
		evdns_base_search_clear(dns);
		usleep(20 * 1000);
	}
	event_base_loopexit(base, NULL);
	pthread_join(loop, NULL);
	RUN_UNTIL(ended == started);
	ck_assert_int_eq(succeeded, started);
	tear_down_both_ends();
}

TEST_OURS(other_threads_may_use_and_free_both_ends)
{
	pthread_t loop, workers[2];
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	base_set_up();
	pthread_create(&loop, NULL, run_loop, NULL);
	for (int i = 0; i < COUNT(workers); i++)
		pthread_create(&workers[i], NULL, churn, NULL);
	for (int i = 0; i < COUNT(workers); i++)
		pthread_join(workers[i], NULL);
	event_base_loopexit(base, NULL);
	pthread_join(loop, NULL);
	settle();
	ck_assert_int_eq(ended, COUNT(workers) * ROUNDS * LOOKUPS_PER_ROUND);
	base_tear_down();
}

#endif
