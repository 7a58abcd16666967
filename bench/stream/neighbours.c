/* The server reads lines, and the first letter of each says what to do. It stops reading from a
 * client that has 64 KiB of replies waiting. */
#include "neighbours.h"

#include <stdlib.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/listener.h>

#include "harness/event_base.h"

enum command { TAKE = 'x', STAMP = 's', FETCH = 'f' };
enum { LINE = 32, PAGE = 2048, PAUSE_AT = 64 * 1024, SLOW_LINK = 8192 };

static struct bufferevent *(*open_server_end)(struct event_base *, int fd);
static struct bench_transport transport;

/* The server */

static void
take_lines(struct bufferevent *bev, void *unused)
{
	static const char page[PAGE];
	struct evbuffer *input = bufferevent_get_input(bev);
	size_t len;
	for (char *line; (line = evbuffer_readln(input, &len, EVBUFFER_EOL_LF)); free(line)) {
		bench_check(len == LINE - 1);
		if (line[0] == STAMP)
			bufferevent_write(bev, &(int64_t){ bench_cpu_ns() }, sizeof(int64_t));
		else if (line[0] == FETCH)
			bufferevent_write(bev, page, sizeof page);
	}
	if (evbuffer_get_length(bufferevent_get_output(bev)) >= PAUSE_AT)
		bufferevent_disable(bev, EV_READ);
}

static void
resume(struct bufferevent *bev, void *unused)
{
	bufferevent_enable(bev, EV_READ);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *base)
{
	struct bufferevent *bev = open_server_end(base, fd);
	bench_check(bev != NULL);
	bufferevent_setcb(bev, take_lines, resume, NULL, NULL);
	bench_check(bufferevent_enable(bev, EV_READ) == 0);
}

/* The clients */

static struct bench_bytes
lines_of(enum command command, size_t count)
{
	char *text = memset(bench_alloc(count, LINE), command, count * LINE);
	for (size_t i = 1; i <= count; i++)
		text[i * LINE - 1] = '\n';
	return (struct bench_bytes){ text, count * LINE };
}

static struct bench_connection
open_client(uint16_t port)
{
	struct bench_connection client = { .fd = bench_connect(SOCK_STREAM, port) };
	if (transport.open != NULL)
		transport.open(&client);
	return client;
}

static void
say(struct bench_connection *client, struct bench_bytes text)
{
	bench_check((transport.send
	                     ? transport.send(client, text.data, text.len)
	                     : send(client->fd, text.data, text.len, 0)) == (ssize_t)text.len);
}

/* The server's CPU time when it came to this client's line. */
static int64_t
ask_for_stamp(struct bench_connection *client)
{
	static struct bench_bytes line;
	if (line.data == NULL)
		line = lines_of(STAMP, 1);
	say(client, line);
	int64_t stamp;
	bench_check((transport.receive
	                     ? transport.receive(client, &stamp, sizeof stamp)
	                     : recv(client->fd, &stamp, sizeof stamp, 0)) == sizeof stamp);
	return stamp;
}

static int
ascending(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

/* Each sender queues a burst, and then the bystander asks. The figure is the median of the CPU time
 * that the server spends before it comes to the bystander. */
static void
time_bystander(uint16_t port, long count)
{
	enum { SAMPLES = 101, BURST = 64 * 1024 };
	struct bench_bytes burst = lines_of(TAKE, BURST / LINE);
	struct bench_connection *senders = bench_alloc((size_t)count, sizeof *senders);
	struct bench_connection bystander = open_client(port);
	int64_t waits[SAMPLES];
	for (long i = 0; i < count; i++)
		senders[i] = open_client(port);
	for (int sample = 0; sample < SAMPLES; sample++) {
		bench_await_idle_server(1);
		for (long i = 0; i < count; i++)
			say(&senders[i], burst);
		int64_t asked = bench_cpu_ns();
		waits[sample] = ask_for_stamp(&bystander) - asked;
		for (long i = 0; i < count; i++)
			ask_for_stamp(&senders[i]);
	}
	qsort(waits, SAMPLES, sizeof *waits, ascending);
	int64_t median = waits[SAMPLES / 2];
	bench_report((double)median, "ns-longest");
	free(senders);
}

/* Each client says `text`, and does nothing more. */
static void
weigh_clients(uint16_t port, long count, struct bench_bytes text)
{
	for (long i = 0; i <= count; i++) {
		struct bench_connection client = open_client(port);
		ask_for_stamp(&client);
		say(&client, text);
		if (i == 0) { /* The server has now paid what it pays only once. */
			bench_await_idle_server(50);
			bench_memory_begin();
		}
	}
	bench_await_idle_server(50);
	bench_memory_end(count);
}

static void
drive(uint16_t port, const void *arg)
{
	const struct bench_workload *workload = arg;
	if (workload->variant == BULK_SENDER) {
		time_bystander(port, workload->size);
	} else if (workload->variant == STALLED_READER) {
		weigh_clients(port, workload->size, lines_of(FETCH, 1024));
	} else {
		struct bench_bytes text = lines_of(TAKE, 300);
		text.len -= LINE / 2;
		weigh_clients(port, workload->size, text);
	}
}

void
serve_neighbours(const struct bench_workload *workload,
                 struct bufferevent *(*open_stream)(struct event_base *, int fd),
                 struct bench_transport client_transport)
{
	open_server_end = open_stream;
	transport = client_transport;
	bench_need_fds(workload->size + 1);
	int listening = bench_listen(SOCK_STREAM);
	/* Otherwise the kernel would hold a stalled client's replies. */
	bench_check(setsockopt(listening, SOL_SOCKET, SO_SNDBUF, &(int){ SLOW_LINK },
	                       sizeof(int)) == 0);
	bench_fork_client(listening, drive, workload);

	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, on_accept, base, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}
