/* The system calls of a lookup and nothing else: packets of the right sizes go to a server socket
 * and back, a batch to each call, with a poll before each read. `variant` is packets per lookup. */
#include "dns/names.h"

#include <string.h>

#ifdef __linux__
#include <sys/epoll.h>

enum { MAX_PACKETS = 64, QUERY_OVERHEAD = 18, RECORD_SIZE = 16 };

struct run {
	int epoll, client, server;
	struct sockaddr_in address;
	unsigned lookups, packets;
	struct mmsghdr headers[MAX_PACKETS];
	struct iovec vectors[MAX_PACKETS];
	struct sockaddr_in peers[MAX_PACKETS];
	char bytes[MAX_PACKETS][512];
};

static void
pass_packets(struct run *run, int from, int to)
{
	struct epoll_event ready;
	socklen_t size = sizeof run->peers[0];
	struct sockaddr *peer = (struct sockaddr *)run->peers;
	if (run->packets == 1)
		bench_check(sendto(from, run->bytes, run->vectors[0].iov_len, 0, peer, size) > 0);
	else
		bench_check(sendmmsg(from, run->headers, run->packets, 0) == (int)run->packets);
	bench_check(epoll_wait(run->epoll, &ready, 1, -1) == 1);
	if (run->packets == 1)
		bench_check(recvfrom(to, run->bytes, sizeof run->bytes[0], 0, peer, &size) > 0);
	else
		bench_check(recvmmsg(to, run->headers, run->packets, 0, NULL) == (int)run->packets);
}

static long
run_batch(void *arg)
{
	struct run *run = arg;
	for (unsigned done = 0; done < LOOKUPS_PER_BATCH; done += run->lookups) {
		for (unsigned i = 0; i < run->packets; i++) {
			run->peers[i] = run->address;
			run->vectors[i].iov_len = QUERY_OVERHEAD + strlen(next_name());
		}
		pass_packets(run, run->client, run->server);
		for (unsigned i = 0; i < run->packets; i++)
			run->vectors[i].iov_len += RECORD_SIZE;
		pass_packets(run, run->server, run->client);
	}
	return LOOKUPS_PER_BATCH;
}

static void
exchange(const struct bench_workload *workload)
{
	static struct run run;
	struct epoll_event readable = { .events = EPOLLIN };
	run.lookups = workload->size;
	run.packets = workload->size * workload->variant;
	run.epoll = epoll_create1(0);
	run.client = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	run.server = udp_server_socket(&run.address);
	bench_check(epoll_ctl(run.epoll, EPOLL_CTL_ADD, run.client, &readable) == 0);
	bench_check(epoll_ctl(run.epoll, EPOLL_CTL_ADD, run.server, &readable) == 0);
	for (unsigned i = 0; i < run.packets; i++) {
		run.vectors[i].iov_base = run.bytes[i];
		run.headers[i].msg_hdr = (struct msghdr){
			.msg_name = &run.peers[i],
			.msg_namelen = sizeof run.peers[i],
			.msg_iov = &run.vectors[i],
			.msg_iovlen = 1,
		};
	}
	bench_measure(run_batch, &run);
}

BENCH_WORKLOADS({ "dns/lookup-1", exchange, 1, 1 }, { "dns/lookup-32", exchange, 32, 1 },
                { "dns/getaddrinfo-32", exchange, 32, 2 })
#endif
