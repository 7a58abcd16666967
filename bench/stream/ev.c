/* The stream servers on libev's watchers. */
#include <ev.h>

#include "by_hand.h"

struct watched {
	ev_io io;
	struct connection connection;
};

static void
watch(struct ev_loop *loop, struct watched *watched)
{
	ev_io_modify(&watched->io, watched->connection.need == NEED_ROOM ? EV_WRITE : EV_READ);
	ev_io_start(loop, &watched->io);
}

static void
on_ready(struct ev_loop *loop, ev_io *io, int events)
{
	struct watched *watched = (struct watched *)io;
	if (!advance(&watched->connection))
		return;
	ev_io_stop(loop, io);
	if (watched->connection.need == NEED_CLOSING) {
		close_connection(&watched->connection);
		free(watched);
	} else {
		watch(loop, watched);
	}
}

static void
on_acceptable(struct ev_loop *loop, ev_io *listener, int events)
{
	int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK);
	struct watched *watched = malloc(sizeof *watched);
	bench_check(fd >= 0 && watched != NULL);
	watched->connection = new_connection(fd);
	ev_io_init(&watched->io, on_ready, fd, 0);
	watch(loop, watched);
}

static void
serve(const struct bench_workload *workload)
{
	ev_io listener;
	ev_io_init(&listener, on_acceptable, start_client(workload), EV_READ);
	struct ev_loop *loop = ev_loop_new(EVBACKEND_EPOLL);
	bench_check(loop != NULL);
	ev_io_start(loop, &listener);
	ev_run(loop, 0);
}

BENCH_WORKLOADS(STREAM_WORKLOADS(serve))
