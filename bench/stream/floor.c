/* The stream servers on epoll alone. */
#include <sys/epoll.h>

#include "by_hand.h"

static int epoll;

static void
watch(struct connection *connection, int operation)
{
	struct epoll_event event = { connection->need == NEED_ROOM ? EPOLLOUT : EPOLLIN,
		                     { .ptr = connection } };
	bench_check(epoll_ctl(epoll, operation, connection->fd, &event) == 0);
}

static void
accept_one(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
	struct connection *connection = malloc(sizeof *connection);
	bench_check(fd >= 0 && connection != NULL);
	*connection = new_connection(fd);
	watch(connection, EPOLL_CTL_ADD);
}

static void
on_ready(struct connection *connection)
{
	if (!advance(connection))
		return;
	if (connection->need == NEED_CLOSING) {
		close_connection(connection);
		free(connection);
	} else {
		watch(connection, EPOLL_CTL_MOD);
	}
}

static void
serve(const struct bench_workload *workload)
{
	static struct epoll_event ready[1024];
	struct connection listener = { .fd = start_client(workload) };
	epoll = epoll_create1(0);
	watch(&listener, EPOLL_CTL_ADD);
	for (;;) {
		int count = epoll_wait(epoll, ready, BENCH_COUNT(ready), -1);
		for (int i = 0; i < count; i++) {
			if (ready[i].data.ptr == &listener)
				accept_one(listener.fd);
			else
				on_ready(ready[i].data.ptr);
		}
	}
}

BENCH_WORKLOADS(STREAM_WORKLOADS(serve))
