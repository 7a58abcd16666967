/* Many lookups started at once, so that most wait in the resolver's queue. */
#include "dns/names.h"
#include "job.h"

#include <event2/dns.h>
#include <event2/dns_struct.h>

static void
answer(struct evdns_server_request *request, void *unused)
{
	static const unsigned char address[4] = { 192, 0, 2, 1 };
	evdns_server_request_add_a_reply(request, request->questions[0]->name, 1, address, 60);
	bench_check(evdns_server_request_respond(request, 0) == 0);
}

static void
count_answer(int result, char type, int count, int ttl, void *addresses, void *arg)
{
	struct job *job = arg;
	bench_check(result == DNS_ERR_NONE && count == 1);
	job->done++;
}

static void
queue_lookups(struct job *job)
{
	struct sockaddr_in address;
	int fd = udp_server_socket(&address);
	struct evdns_server_port *server =
		evdns_add_server_port_with_base(job->base, fd, 0, answer, NULL);
	struct evdns_base *dns = evdns_base_new(job->base, 0);
	bench_check(server != NULL && dns != NULL);
	bench_check(evdns_base_nameserver_sockaddr_add(dns, (struct sockaddr *)&address,
	                                               sizeof address, 0) == 0);
	for (long i = 0; i < job->size; i++)
		bench_check(evdns_base_resolve_ipv4(dns, next_name(), 0, count_answer, job));
	run_until_done(job, job->size);
	evdns_base_free(dns, 0);
	evdns_close_server_port(server);
}

static void
queue(const struct bench_workload *workload)
{
	measure_job(workload, queue_lookups, NULL);
}

BENCH_WORKLOADS(JOB("dns-queue", queue, 1000, 10000))
