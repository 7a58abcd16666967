#include "ring.h"

#include <sys/socket.h>

enum { TRAVELLERS = 100 };

static struct {
	const struct bench_workload *workload;
	const struct ring_driver *driver;
	struct ring_pair *pairs;
	long hops;
} ring;

void
ring_hop(struct ring_pair *pair)
{
	char byte;
	bench_check(recv(pair->read_fd, &byte, 1, 0) == 1);
	bench_check(send(pair->next->write_fd, &byte, 1, 0) == 1);
	pair->hops++;
	ring.hops++;
}

static long
run_round(void *unused)
{
	long size = ring.workload->size, before = ring.hops;
	if (ring.workload->variant == DEL_ADD)
		for (long i = 0; i < size; i++)
			ring.driver->rewatch(&ring.pairs[i]);
	while (ring.hops - before < size)
		ring.driver->turn();
	return ring.hops - before;
}

static void
build_ring(long size)
{
	bench_need_fds(2 * size);
	ring.pairs = bench_alloc((size_t)size, sizeof(*ring.pairs));
	char *watchers = bench_alloc((size_t)size, ring.driver->watcher_size);
	for (long i = 0; i < size; i++) {
		int fds[2];
		bench_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
		ring.pairs[i] = (struct ring_pair){
			.read_fd = fds[0],
			.write_fd = fds[1],
			.next = &ring.pairs[(i + 1) % size],
			.watcher = watchers + (size_t)i * ring.driver->watcher_size,
		};
		ring.driver->watch(&ring.pairs[i]);
	}
	for (long i = 0; i < TRAVELLERS; i++)
		bench_check(send(ring.pairs[i * size / TRAVELLERS].write_fd, "*", 1, 0) == 1);
}

/* A watcher that had stopped firing would have gathered the bytes at its pair. */
static void
check_traffic(long size)
{
	enum { MOST_AT_ONE_PAIR = 4 };
	long travellers = 0;
	for (long i = 0; i < size; i++) {
		char bytes[TRAVELLERS];
		ssize_t waiting = recv(ring.pairs[i].read_fd, bytes, sizeof(bytes), 0);
		bench_check(ring.pairs[i].hops > 0 && waiting <= MOST_AT_ONE_PAIR);
		travellers += waiting > 0 ? waiting : 0;
	}
	bench_check(travellers == TRAVELLERS);
}

void
ring_measure(const struct bench_workload *workload, const struct ring_driver *driver)
{
	ring.workload = workload;
	ring.driver = driver;
	build_ring(workload->size);
	bench_measure(run_round, NULL);
	check_traffic(workload->size);
}
