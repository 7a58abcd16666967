/* c-ares at its cheapest: on a bare epoll loop, with its socket kept open between lookups. */
#include "dns/names.h"
#include "dns/nameserver.h"

#include <ares.h>
#include <sys/epoll.h>

enum { CLASS_IN = 1, TYPE_A = 1 };

static ares_channel channel;
static int epoll;
static long done;

static void ask(void);

static void
on_reply(void *unused, int status, int timeouts, unsigned char *reply, int len)
{
	struct ares_addrttl addresses[32];
	int count = BENCH_COUNT(addresses);
	bench_check(status == ARES_SUCCESS);
	bench_check(ares_parse_a_reply(reply, len, NULL, addresses, &count) == ARES_SUCCESS);
	bench_check(count == 1);
	done++;
	ask();
}

static void
ask(void)
{
	ares_query(channel, next_name(), CLASS_IN, TYPE_A, on_reply, NULL);
}

static void
watch_socket(void *unused, ares_socket_t fd, int readable, int writable)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	bench_check(epoll_ctl(epoll, readable ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, fd, &event) == 0);
}

static long
run_batch(void *unused)
{
	for (done = 0; done < LOOKUPS_PER_BATCH;) {
		struct epoll_event ready;
		struct timeval room;
		const struct timeval *wait = ares_timeout(channel, NULL, &room);
		int ms = wait ? (int)(wait->tv_sec * 1000 + wait->tv_usec / 1000) : -1;
		int count = epoll_wait(epoll, &ready, 1, ms);
		ares_process_fd(channel, count == 1 ? ready.data.fd : ARES_SOCKET_BAD,
		                ARES_SOCKET_BAD);
	}
	return done;
}

static void
resolve(const struct bench_workload *workload)
{
	struct sockaddr_in server = start_nameserver();
	struct ares_options options = {
		.flags = ARES_FLAG_STAYOPEN,
		.servers = &server.sin_addr,
		.nservers = 1,
		.udp_port = ntohs(server.sin_port),
		.sock_state_cb = watch_socket,
	};
	int given = ARES_OPT_FLAGS | ARES_OPT_SERVERS | ARES_OPT_UDP_PORT | ARES_OPT_SOCK_STATE_CB;
#ifdef ARES_OPT_QUERY_CACHE
	given |= ARES_OPT_QUERY_CACHE; /* With a lifetime of 0, so that every lookup is sent. */
#endif
	epoll = epoll_create1(0);
	bench_check(ares_library_init(ARES_LIB_INIT_ALL) == ARES_SUCCESS);
	bench_check(ares_init_options(&channel, &options, given) == ARES_SUCCESS);
	for (long i = 0; i < workload->size; i++)
		ask();
	bench_measure(run_batch, NULL);
}

BENCH_WORKLOADS({ "dns/resolver-1", resolve, 1 }, { "dns/resolver-32", resolve, 32 })
