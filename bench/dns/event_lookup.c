/* A resolver asks a server on the same loop, so both ends are measured. Each result starts the next
 * lookup; `size` is how many are in flight. */
#include "dns/names.h"
#include "harness/event_base.h"

#include <event2/dns.h>
#include <event2/dns_struct.h>

enum { RESOLVE, GETADDRINFO };

/* A socket cannot queue thousands of packets, so the server sits on the requests beyond these. */
enum { MAX_ON_THE_WIRE = 32 };

struct run {
	struct event_base *base;
	struct evdns_base *dns;
	int call;
	long done;
	struct evdns_server_request **held;
	long held_count, next_held;
};

static void start_lookup(struct run *run);

static void
answer(struct evdns_server_request *request)
{
	static const unsigned char v4[4] = { 192, 0, 2, 1 }, v6[16] = { 0x20, 0x01, 0x0d, 0xb8 };
	const struct evdns_server_question *question = request->questions[0];
	if (question->type == EVDNS_TYPE_A)
		evdns_server_request_add_a_reply(request, question->name, 1, v4, 60);
	else
		evdns_server_request_add_aaaa_reply(request, question->name, 1, v6, 60);
	bench_check(evdns_server_request_respond(request, 0) == 0);
}

static void
on_query(struct evdns_server_request *request, void *arg)
{
	struct run *run = arg;
	struct evdns_server_request *oldest = request;
	if (run->held_count > 0) {
		oldest = run->held[run->next_held];
		run->held[run->next_held] = request;
		run->next_held = (run->next_held + 1) % run->held_count;
	}
	if (oldest != NULL)
		answer(oldest);
	else
		start_lookup(run);
}

static void
on_addresses(int result, char type, int count, int ttl, void *addresses, void *arg)
{
	struct run *run = arg;
	bench_check(result == DNS_ERR_NONE && count == 1);
	run->done++;
	start_lookup(run);
}

static void
on_host(int result, struct evutil_addrinfo *list, void *arg)
{
	struct run *run = arg;
	bench_check(result == 0 && list->ai_next != NULL);
	evutil_freeaddrinfo(list);
	run->done++;
	start_lookup(run);
}

static void
start_lookup(struct run *run)
{
	static const struct evutil_addrinfo hints = { .ai_socktype = SOCK_STREAM };
	if (run->call == RESOLVE)
		bench_check(evdns_base_resolve_ipv4(run->dns, next_name(), 0, on_addresses, run));
	else
		bench_check(evdns_getaddrinfo(run->dns, next_name(), "443", &hints, on_host, run));
}

static long
run_batch(void *arg)
{
	struct run *run = arg;
	run->done = 0;
	while (run->done < LOOKUPS_PER_BATCH)
		event_base_loop(run->base, EVLOOP_ONCE);
	return run->done;
}

static void
look_up(const struct bench_workload *workload)
{
	long on_the_wire = workload->size < MAX_ON_THE_WIRE ? workload->size : MAX_ON_THE_WIRE;
	struct run run = {
		.base = bench_new_base(NULL),
		.call = workload->variant,
		.held = bench_alloc(workload->size, sizeof(struct evdns_server_request *)),
		.held_count = workload->size - on_the_wire,
	};
	struct sockaddr_in address;
	int fd = udp_server_socket(&address);
	bench_check(evdns_add_server_port_with_base(run.base, fd, 0, on_query, &run));
	bench_check(run.dns = evdns_base_new(run.base, 0));
	bench_check(evdns_base_nameserver_sockaddr_add(run.dns, (struct sockaddr *)&address,
	                                               sizeof address, 0) == 0);
	if (run.held_count > 0)
		bench_check(evdns_base_set_option(run.dns, "max-inflight", "20000") == 0);

	for (long i = 0; i < on_the_wire; i++)
		start_lookup(&run);
	run_batch(&run); /* No result comes until the server holds all that it will. */
	bench_measure(run_batch, &run);
}

BENCH_WORKLOADS({ "dns/lookup-1", look_up, 1, RESOLVE }, { "dns/lookup-32", look_up, 32, RESOLVE },
                { "dns/lookup-10000", look_up, 10000, RESOLVE },
                { "dns/getaddrinfo-1", look_up, 1, GETADDRINFO },
                { "dns/getaddrinfo-32", look_up, 32, GETADDRINFO })
