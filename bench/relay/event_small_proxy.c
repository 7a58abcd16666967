/* The echo proxy on plain sockets. */
#include "echo_proxy.h"

static struct bufferevent *
open_plain(struct event_base *base, int fd)
{
	return bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
}

static void
serve(const struct bench_workload *workload)
{
	serve_echo_proxy((struct bench_client){ .connections = workload->size,
	                                        .reconnect = workload->variant },
	                 open_plain);
}

BENCH_WORKLOADS({ "relay/proxy-small", serve, 10 }, { "relay/proxy-500", serve, 500 },
                { "relay/proxy-connect", serve, 10, true })
