/* The stream servers on bufferevents, plain and with each of their features in use. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>

#include "harness/event_base.h"
#include "neighbours.h"
#include "workloads.h"

/* The high bits of a workload's variant. */
enum feature {
	LOCKS = 1 << 3,
	DEFERRED = 1 << 4,
	GUARDS = 1 << 5,  /* Timeouts and a high watermark, as a careful server has. */
	METERED = 1 << 6, /* By a bucket and a group, both too generous to pause it. */
	FILTER = 1 << 7,
	SENDFILE = 1 << 8,
	THROTTLED = 1 << 9, /* Metered so tightly that it rests in every tick. */
	PROXY = 1 << 10,    /* To an echo in the same process, through a socket pair. */
};

static _Thread_local struct event_base *base;
static int features;
static struct evbuffer_file_segment *file;
static struct ev_token_bucket_cfg *rates;
static struct bufferevent_rate_limit_group *group;

static void
forward(struct bufferevent *from, void *to)
{
	bench_check(bufferevent_write_buffer(to, bufferevent_get_input(from)) == 0);
}

static void
send_more(struct bufferevent *bev, void *unused)
{
	struct evbuffer *output = bufferevent_get_output(bev);
	for (size_t left = to_send.len / BULK; left > 0; left--)
		bench_check((file ? evbuffer_add_file_segment(output, file, 0, -1)
		                  : evbuffer_add(output, to_send.data, BULK)) == 0);
}

static void
hang_up(struct bufferevent *bev, void *unused)
{
	bufferevent_free(bev);
}

static void
on_end(struct bufferevent *bev, short what, void *unused)
{
	if (features & PROXY) /* Its partner still points at it, and the run is over. */
		bufferevent_disable(bev, EV_READ | EV_WRITE);
	else
		bufferevent_free(bev);
}

static enum bufferevent_filter_result
pass_on(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
        enum bufferevent_flush_mode mode, void *unused)
{
	return evbuffer_remove_buffer(from, to, limit) < 0 ? BEV_ERROR : BEV_OK;
}

static struct bufferevent *
open_stream(int fd)
{
	int options = BEV_OPT_CLOSE_ON_FREE | (features & LOCKS ? BEV_OPT_THREADSAFE : 0) |
	              (features & DEFERRED ? BEV_OPT_DEFER_CALLBACKS : 0);
	struct bufferevent *bev = bufferevent_socket_new(base, fd, options);
	bench_check(bev != NULL);
	if (features & METERED)
		bench_check(bufferevent_set_rate_limit(bev, rates) == 0 &&
		            bufferevent_add_to_rate_limit_group(bev, group) == 0);
	if (features & FILTER)
		bench_check(
			bev = bufferevent_filter_new(bev, pass_on, pass_on, options, NULL, NULL));
	if (features & GUARDS) {
		const struct timeval minute = { 60, 0 };
		bufferevent_set_timeouts(bev, &minute, &minute);
		bufferevent_setwatermark(bev, EV_READ, 0, BULK / 2);
	}
	return bev;
}

static void
start_forwarding(struct bufferevent *from, struct bufferevent *to)
{
	bufferevent_setcb(from, forward, closes_after_echo ? hang_up : NULL, on_end, to);
	bench_check(bufferevent_enable(from, EV_READ) == 0);
}

static void
start_proxy(struct bufferevent *client)
{
	int fds[2];
	bench_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
	struct bufferevent *upstream = open_stream(fds[0]), *origin = open_stream(fds[1]);
	start_forwarding(client, upstream);
	start_forwarding(upstream, client);
	start_forwarding(origin, origin);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *unused)
{
	struct bufferevent *bev = open_stream(fd);
	if (to_send.len > 0) {
		bufferevent_setcb(bev, NULL, send_more, on_end, NULL);
		send_more(bev, NULL);
	} else if (features & PROXY) {
		start_proxy(bev);
	} else {
		start_forwarding(bev, bev);
	}
}

static void
store_in_file(struct bench_bytes bytes)
{
	FILE *stored = tmpfile();
	bench_check(stored != NULL && fwrite(bytes.data, bytes.len, 1, stored) == 1);
	bench_check(fflush(stored) == 0);
	bench_check(file = evbuffer_file_segment_new(fileno(stored), 0, (ev_off_t)bytes.len, 0));
}

static void
run_server(int listening)
{
	signal(SIGPIPE, SIG_IGN); /* For libevent. */
	if (features & LOCKS)
		bench_use_locks();
	base = bench_new_base(NULL);
	if (features & SENDFILE)
		store_in_file((struct bench_bytes){ to_send.data, BULK });
	if (features & METERED) {
		size_t rate = features & THROTTLED ? 1 << 22 : 1 << 30;
		const struct timeval tick = { 0, 4000 };
		bench_check(rates = ev_token_bucket_cfg_new(rate, rate, rate, rate, &tick));
		bench_check(group = bufferevent_rate_limit_group_new(base, rates));
	}
	bench_check(evconnlistener_new(base, on_accept, NULL, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}

static void
serve(const struct bench_workload *workload)
{
	features = workload->variant & ~TRAFFIC_MASK;
	if (features & WITH_IO_URING)
		setenv("EVENTAIL_IO_URING_RECEIVES", "1", 1);
	run_server(start_client(workload));
}

static void *
run_second_server(void *listening)
{
	bench_use_other_cpu();
	run_server(*(int *)listening);
	return NULL;
}

/* Two threads, each with a base and a socket of its own. The kernel deals out the connections. */
static void
serve_on_two_threads(const struct bench_workload *workload)
{
	int first = bench_listen_shared(0), second = bench_listen_shared(bench_port(first));
	struct bench_client client = plan(workload);
	pthread_t thread;
	bench_start_client_on(first, &client);
	bench_use_locks();
	bench_check(pthread_create(&thread, NULL, run_second_server, &second) == 0);
	run_server(first);
}

/* Each message has a size from 1 byte to 128 KiB, with every order of magnitude as likely. */
static long
echo_mixed_sizes(void *arg)
{
	enum { MESSAGES = 32, LARGEST_BITS = 17 };
	static struct bench_bytes payload;
	static char inbox[1 << LARGEST_BITS];
	if (payload.data == NULL)
		payload = bench_payload(sizeof inbox);

	int fd = *(int *)arg;
	for (int i = 0; i < MESSAGES; i++) {
		ssize_t len = 1 + bench_random(2u << bench_random(LARGEST_BITS));
		bench_check(send(fd, payload.data, len, 0) == len);
		bench_check(recv(fd, inbox, len, MSG_WAITALL) == len);
		bench_check(memcmp(inbox, payload.data, len) == 0);
	}
	return MESSAGES;
}

static void
drive_mixed_sizes(uint16_t port, const void *unused)
{
	bench_measure(echo_mixed_sizes, &(int){ bench_connect(SOCK_STREAM, port) });
}

static void
serve_mixed_sizes(const struct bench_workload *workload)
{
	int listening = bench_listen(SOCK_STREAM);
	bench_fork_client(listening, drive_mixed_sizes, NULL);
	run_server(listening);
}

static struct bufferevent *
open_plain(struct event_base *on, int fd)
{
	return bufferevent_socket_new(on, fd, BEV_OPT_CLOSE_ON_FREE);
}

static void
serve_plain_neighbours(const struct bench_workload *workload)
{
	serve_neighbours(workload, open_plain, (struct bench_transport){ 0 });
}

BENCH_WORKLOADS(STREAM_WORKLOADS(serve), NEIGHBOUR_WORKLOADS("stream", serve_plain_neighbours),
                { "stream/accept-50", serve, 50, ACCEPT },
                { "stream/bulk-echo-20", serve, 20, BULK_ECHO },
                { "stream/threads-echo", serve_on_two_threads, 200, SMALL_ECHO },
                { "stream/threads-accept", serve_on_two_threads, 50, ACCEPT },
                { "stream/mixed-sizes", serve_mixed_sizes },
                { "stream/locked-echo", serve, 200, SMALL_ECHO | LOCKS | DEFERRED },
                { "stream/guarded-echo", serve, 200, SMALL_ECHO | GUARDS },
                { "stream/guarded-bulk", serve, 1, BULK_ECHO | GUARDS },
                { "stream/metered-echo", serve, 200, SMALL_ECHO | METERED },
                { "stream/metered-bulk", serve, 1, BULK_ECHO | METERED },
                { "stream/throttled-send", serve, 20, BULK_SEND | METERED | THROTTLED },
                { "stream/filter-echo", serve, 200, SMALL_ECHO | FILTER },
                { "stream/filter-bulk", serve, 1, BULK_ECHO | FILTER },
                { "stream/sendfile", serve, 1, BULK_SEND | SENDFILE },
                { "stream/proxy-echo", serve, 50, SMALL_ECHO | PROXY },
                { "stream/proxy-bulk", serve, 1, BULK_ECHO | PROXY })
