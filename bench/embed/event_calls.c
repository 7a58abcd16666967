/* A program that is not built around the loop, and runs it only to poll or to wait for one reply.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "harness/client.h"
#include "harness/event_base.h"

enum { POLLS = 200, IDLE_FDS = 8, CALLS = 10, MESSAGE = 200 };

static void
must_not_run(evutil_socket_t fd, short what, void *unused)
{
	bench_check(!"an idle event ran");
}

static long
poll_batch(void *base)
{
	for (int i = 0; i < POLLS; i++)
		bench_check(event_base_loop(base, EVLOOP_NONBLOCK) == 0);
	return POLLS;
}

static void
idle_poll(const struct bench_workload *workload)
{
	struct event_base *base = bench_new_base(NULL);
	for (int i = 0; i < IDLE_FDS; i++)
		bench_check(event_add(bench_new_event(base, bench_idle_fd(), EV_READ, must_not_run,
		                                      NULL),
		                      &(struct timeval){ 600, 0 }) == 0);
	bench_measure(poll_batch, base);
}

/* A client library's blocking call, on a connection that it keeps. */

enum waiting { BY_TURNS, BY_DISPATCH, IN_NEW_BASE };

struct caller {
	enum waiting waiting;
	int fd;
	struct event_base *base;
	struct bufferevent *bev;
	struct bench_bytes message;
	bool answered;
};

static void
on_reply(struct bufferevent *bev, void *arg)
{
	struct caller *caller = arg;
	char reply[MESSAGE];
	bench_check(bufferevent_read(bev, reply, MESSAGE) == MESSAGE &&
	            memcmp(reply, caller->message.data, MESSAGE) == 0);
	caller->answered = true;
	if (caller->waiting != BY_TURNS)
		event_base_loopbreak(caller->base);
}

static void
open_caller(struct caller *caller)
{
	const struct timeval timeout = { 30, 0 };
	caller->base = bench_new_base(NULL);
	bench_check(caller->bev = bufferevent_socket_new(caller->base, caller->fd, 0));
	bufferevent_setcb(caller->bev, on_reply, NULL, NULL, caller);
	bufferevent_set_timeouts(caller->bev, &timeout, &timeout);
	bench_check(bufferevent_enable(caller->bev, EV_READ) == 0);
}

static long
call_batch(void *arg)
{
	struct caller *caller = arg;
	for (int i = 0; i < CALLS; i++) {
		if (caller->base == NULL)
			open_caller(caller);
		bench_check(bufferevent_write(caller->bev, caller->message.data, MESSAGE) == 0);
		for (caller->answered = false; !caller->answered;)
			bench_check(event_base_loop(caller->base, caller->waiting == BY_TURNS
			                                                  ? EVLOOP_ONCE
			                                                  : 0) == 0);
		if (caller->waiting == IN_NEW_BASE) {
			bufferevent_free(caller->bev);
			event_base_free(caller->base);
			caller->base = NULL;
		}
	}
	return CALLS;
}

static void
call(const struct bench_workload *workload)
{
	uint16_t port = bench_fork_responder((struct bench_bytes){ 0 });
	struct caller caller = { .waiting = workload->variant,
		                 .fd = bench_connect_plainly(SOCK_STREAM, port),
		                 .message = bench_payload(MESSAGE) };
	bench_check(evutil_make_socket_nonblocking(caller.fd) == 0);
	bench_measure(call_batch, &caller);
}

BENCH_WORKLOADS({ "embed/idle-poll", idle_poll }, { "embed/call-once", call, 0, BY_TURNS },
                { "embed/call-dispatch", call, 0, BY_DISPATCH },
                { "embed/call-new-base", call, 0, IN_NEW_BASE })
