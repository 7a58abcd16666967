/* The ring on bare epoll: what the kernel charges any library. */
#include "ring.h"

#include <sys/epoll.h>

static int epoll_fd;

static void
watch(struct ring_pair *pair)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.ptr = pair };
	bench_check(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, pair->read_fd, &interest) == 0);
}

static void
turn(void)
{
	struct epoll_event ready[256];
	int count = epoll_wait(epoll_fd, ready, BENCH_COUNT(ready), -1);
	for (int i = 0; i < count; i++)
		ring_hop(ready[i].data.ptr);
}

static void
ring(const struct bench_workload *workload)
{
	epoll_fd = epoll_create1(0);
	bench_check(epoll_fd >= 0);
	ring_measure(workload,
	             &(struct ring_driver){ .watcher_size = 1, .watch = watch, .turn = turn });
}

BENCH_WORKLOADS({ "io/ring-1k", ring, 1000, PLAIN }, { "io/ring-9k", ring, 9000, PLAIN })
