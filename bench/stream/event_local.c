/* Messages that pass within one process: over a pair, filters on a pair, or a pipe. */
#include <fcntl.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "harness/event_base.h"
#include "workloads.h"

enum link { PAIR, LOCKED_PAIR, FILTERED_PAIR, PIPE };
enum { MESSAGES = 100 };

static struct event_base *base;
static struct bufferevent *ends[2];
static struct bench_bytes message;
static long left;

static void
send_message(void)
{
	bench_check(bufferevent_write(ends[0], message.data, message.len) == 0);
}

static void
take_message(struct bufferevent *bev, void *unused)
{
	static char inbox[BULK];
	bench_check(bufferevent_read(bev, inbox, sizeof inbox) == message.len);
	bench_check(inbox[message.len - 1] == message.data[message.len - 1]);
	if (--left > 0)
		send_message();
	else
		event_base_loopbreak(base);
}

static long
pass_messages(void *unused)
{
	left = MESSAGES;
	send_message();
	bench_check(event_base_dispatch(base) == 0 && left == 0);
	return MESSAGES;
}

static void
make_ends(enum link link)
{
	int fds[2];
	if (link == PIPE)
		bench_check(pipe2(fds, O_NONBLOCK) == 0);
	else
		bench_check(bufferevent_pair_new(base, link == LOCKED_PAIR ? BEV_OPT_THREADSAFE : 0,
		                                 ends) == 0);
	for (int i = 0; i < 2; i++) {
		if (link == PIPE)
			ends[i] = bufferevent_socket_new(base, fds[1 - i], 0);
		else if (link == FILTERED_PAIR)
			ends[i] = bufferevent_filter_new(ends[i], NULL, NULL, 0, NULL, NULL);
		bench_check(ends[i] != NULL);
	}
}

static void
run(const struct bench_workload *workload)
{
	if (workload->variant == LOCKED_PAIR)
		bench_use_locks();
	base = bench_new_base(NULL);
	message = bench_payload(workload->size);
	make_ends(workload->variant);
	bufferevent_setcb(ends[1], take_message, NULL, NULL, NULL);
	bufferevent_setwatermark(ends[1], EV_READ, message.len, 0);
	bench_check(bufferevent_enable(ends[1], EV_READ) == 0);
	bench_measure(pass_messages, NULL);
}

BENCH_WORKLOADS({ "stream/pair", run, SMALL, PAIR }, { "stream/pair-bulk", run, BULK, PAIR },
                { "stream/pair-locked", run, SMALL, LOCKED_PAIR },
                { "stream/pair-filtered", run, SMALL, FILTERED_PAIR },
                { "stream/pipe", run, SMALL, PIPE }, { "stream/pipe-bulk", run, BULK, PIPE })
