/* A program that waits for one name at a time. The nameserver is another process. */
#include <fcntl.h>

#include <event2/dns.h>

#include "dns/names.h"
#include "harness/client.h"
#include "harness/event_base.h"

enum { LOOKUPS = 10, HEADER = 12 };

/* Takes each query to hold one question and nothing after it. */
static _Noreturn void
answer_queries(int fd)
{
	static const unsigned char address[] = { 0xc0, HEADER, 0, 1, 0,   1, 0, 0,
		                                 0,    60,     0, 4, 192, 0, 2, 1 };
	for (unsigned char packet[1024];;) {
		struct sockaddr_in peer;
		socklen_t peer_len = sizeof peer;
		ssize_t len = recvfrom(fd, packet, 512, 0, (struct sockaddr *)&peer, &peer_len);
		bench_check(len > HEADER);
		packet[2] |= 0x80; /* A response, */
		packet[7] = 1;     /* with one answer. */
		memcpy(packet + len, address, sizeof address);
		sendto(fd, packet, len + sizeof address, 0, (struct sockaddr *)&peer, peer_len);
	}
}

struct asker {
	struct event_base *base;
	struct evdns_base *dns;
	struct sockaddr_in server;
	bool keeps_resolver, answered;
};

static void
on_host(int result, struct evutil_addrinfo *list, void *arg)
{
	bench_check(result == 0 && list->ai_family == AF_INET);
	evutil_freeaddrinfo(list);
	((struct asker *)arg)->answered = true;
}

static long
lookup_batch(void *arg)
{
	static const struct evutil_addrinfo hints = { .ai_family = AF_INET,
		                                      .ai_socktype = SOCK_STREAM };
	struct asker *asker = arg;
	for (int i = 0; i < LOOKUPS; i++) {
		if (asker->dns == NULL) {
			bench_check(asker->dns = evdns_base_new(asker->base, 0));
			bench_check(evdns_base_nameserver_sockaddr_add(
					    asker->dns, (struct sockaddr *)&asker->server,
					    sizeof asker->server, 0) == 0);
		}
		asker->answered = false;
		evdns_getaddrinfo(asker->dns, next_name(), "443", &hints, on_host, asker);
		while (!asker->answered)
			bench_check(event_base_loop(asker->base, EVLOOP_ONCE) == 0);
		if (!asker->keeps_resolver) {
			evdns_base_free(asker->dns, 0);
			asker->dns = NULL;
		}
	}
	return LOOKUPS;
}

static void
look_up(const struct bench_workload *workload)
{
	struct asker asker = { .keeps_resolver = workload->variant };
	int fd = udp_server_socket(&asker.server);
	if (bench_fork_helper()) {
		bench_check(fcntl(fd, F_SETFL, 0) == 0);
		answer_queries(fd);
	}
	asker.base = bench_new_base(NULL);
	bench_measure(lookup_batch, &asker);
}

BENCH_WORKLOADS({ "embed/lookup", look_up, 0, true }, { "embed/lookup-new-resolver", look_up })
