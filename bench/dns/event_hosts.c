/* evdns_getaddrinfo of names from all over a hosts file of `size` lines. There is no nameserver. */
#include "dns/names.h"
#include "harness/event_base.h"

#include <event2/dns.h>

#include <stdlib.h>
#include <unistd.h>

#define HOST_NAME "host%06u.example.test"

enum { HITS_PER_BATCH = 128 };

struct run {
	struct evdns_base *dns;
	char names[HITS_PER_BATCH][NAME_ROOM];
};

static void
on_host(int result, struct evutil_addrinfo *list, void *unused)
{
	bench_check(result == 0);
	evutil_freeaddrinfo(list);
}

static long
run_batch(void *arg)
{
	static const struct evutil_addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct run *run = arg;
	for (int i = 0; i < HITS_PER_BATCH; i++)
		bench_check(
			!evdns_getaddrinfo(run->dns, run->names[i], "443", &hints, on_host, NULL));
	return HITS_PER_BATCH;
}

static void
look_up(const struct bench_workload *workload)
{
	struct run run = { .dns = evdns_base_new(bench_new_base(NULL), 0) };
	char path[] = "/tmp/bench-hosts-XXXXXX";
	FILE *file = fdopen(mkstemp(path), "w");
	bench_check(run.dns != NULL && file != NULL);
	for (unsigned i = 0; i < (unsigned)workload->size; i++)
		fprintf(file, "192.0.2.%u " HOST_NAME "\n", i % 256, i);
	fclose(file);
	int loaded = evdns_base_load_hosts(run.dns, path);
	unlink(path);
	bench_check(loaded == 0);

	for (int i = 0; i < HITS_PER_BATCH; i++)
		snprintf(run.names[i], NAME_ROOM, HOST_NAME, bench_random(workload->size));
	bench_measure(run_batch, &run);
}

BENCH_WORKLOADS({ "dns/hosts-20", look_up, 20 }, { "dns/hosts-200000", look_up, 200000 })
