/* The system calls of a lookup and nothing else: a packet of the right size goes to a server's
 * socket and back, with a poll before each read. */
#include "dns/names.h"
#include "dns/nameserver.h"

#include <string.h>

#ifdef __linux__
#include <sys/epoll.h>

enum { QUERY_OVERHEAD = 18, RECORD_SIZE = 16 };

struct run {
	int epoll, client, server;
	struct sockaddr_in address;
};

/* Leaves the sender's address in `peer`. */
static void
pass_packet(struct run *run, int from, int to, struct sockaddr_in *peer, size_t len)
{
	static char bytes[512];
	struct epoll_event ready;
	socklen_t size = sizeof *peer;
	bench_check(sendto(from, bytes, len, 0, (struct sockaddr *)peer, size) > 0);
	bench_check(epoll_wait(run->epoll, &ready, 1, -1) == 1);
	bench_check(recvfrom(to, bytes, sizeof bytes, 0, (struct sockaddr *)peer, &size) > 0);
}

static long
run_batch(void *arg)
{
	struct run *run = arg;
	for (int i = 0; i < LOOKUPS_PER_BATCH; i++) {
		struct sockaddr_in peer = run->address;
		size_t len = QUERY_OVERHEAD + strlen(next_name());
		pass_packet(run, run->client, run->server, &peer, len);
		pass_packet(run, run->server, run->client, &peer, len + RECORD_SIZE);
	}
	return LOOKUPS_PER_BATCH;
}

static void
exchange(const struct bench_workload *workload)
{
	struct run run = { epoll_create1(0), socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0) };
	struct epoll_event readable = { .events = EPOLLIN };
	run.server = udp_server_socket(&run.address);
	bench_check(epoll_ctl(run.epoll, EPOLL_CTL_ADD, run.client, &readable) == 0);
	bench_check(epoll_ctl(run.epoll, EPOLL_CTL_ADD, run.server, &readable) == 0);
	bench_measure(run_batch, &run);
}

/* The resolver's side alone, with `in_flight` packets out. */

static long in_flight;

static void
send_query(struct run *run)
{
	static const char query[512];
	bench_check(sendto(run->client, query, QUERY_OVERHEAD + strlen(next_name()), 0,
	                   (struct sockaddr *)&run->address, sizeof run->address) > 0);
}

static long
run_resolver_batch(void *arg)
{
	struct run *run = arg;
	long done = 0;
	while (done < LOOKUPS_PER_BATCH) {
		char reply[512];
		struct epoll_event ready;
		long count = 0;
		bench_check(epoll_wait(run->epoll, &ready, 1, -1) == 1);
		while (count < in_flight && recv(run->client, reply, sizeof reply, 0) > 0)
			count++;
		for (done += count; count > 0; count--)
			send_query(run);
	}
	return done;
}

static void
resolve(const struct bench_workload *workload)
{
	struct run run = { .address = start_nameserver() };
	struct epoll_event readable = { .events = EPOLLIN };
	run.epoll = epoll_create1(0);
	run.client = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	bench_check(epoll_ctl(run.epoll, EPOLL_CTL_ADD, run.client, &readable) == 0);
	for (in_flight = 0; in_flight < workload->size; in_flight++)
		send_query(&run);
	bench_measure(run_resolver_batch, &run);
}

BENCH_WORKLOADS({ "dns/lookup-1", exchange }, { "dns/resolver-1", resolve, 1 },
                { "dns/resolver-32", resolve, 32 })
#endif
