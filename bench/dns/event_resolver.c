/* A resolver alone. Each result starts the next lookup; `size` is how many are in flight. */
#include "dns/names.h"
#include "dns/nameserver.h"
#include "harness/event_base.h"

#include <event2/dns.h>

static struct evdns_base *dns;
static long done;

static void ask(void);

static void
on_addresses(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	bench_check(result == DNS_ERR_NONE && count == 1);
	done++;
	ask();
}

static void
ask(void)
{
	bench_check(evdns_base_resolve_ipv4(dns, next_name(), 0, on_addresses, NULL));
}

static long
run_batch(void *base)
{
	for (done = 0; done < LOOKUPS_PER_BATCH;)
		event_base_loop(base, EVLOOP_ONCE);
	return done;
}

static void
resolve(const struct bench_workload *workload)
{
	struct sockaddr_in server = start_nameserver();
	struct event_base *base = bench_new_base(NULL);
	bench_check(dns = evdns_base_new(base, 0));
	bench_check(evdns_base_nameserver_sockaddr_add(dns, (struct sockaddr *)&server,
	                                               sizeof server, 0) == 0);
	for (long i = 0; i < workload->size; i++)
		ask();
	bench_measure(run_batch, base);
}

BENCH_WORKLOADS({ "dns/resolver-1", resolve, 1 }, { "dns/resolver-32", resolve, 32 })
