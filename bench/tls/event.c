/* Servers on TLS bufferevents, in the socket form and the filter form. */
#include <signal.h>

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>

#include "client.h"
#include "harness/event_base.h"
#include "stream/neighbours.h"

enum { SMALL = 64, MEDIUM = 3000, BULK = 64 * 1024, PIECES = 4, QUEUED = 2 };

/* A workload's variant. Its size is the number of connections. */
enum feature {
	IS_MEDIUM = 1 << 0,
	IS_BULK = 1 << 1,
	SENDS = 1 << 2,     /* Without being asked. Otherwise it echoes. */
	IN_PIECES = 1 << 3, /* Each a buffer of its own, as a head and a body are. */
	RECONNECTS = 1 << 4,
	IDLES = 1 << 5,
	FILTER = 1 << 6,
	TLS_1_2 = 1 << 7,
	GUARDS = 1 << 8, /* Timeouts and a high watermark. */
};

static SSL_CTX *context;
static int features;
static struct bench_bytes message;

static void
echo(struct bufferevent *bev, void *unused)
{
	bench_check(bufferevent_write_buffer(bev, bufferevent_get_input(bev)) == 0);
}

static void
echo_in_pieces(struct bufferevent *bev, void *scratch)
{
	struct evbuffer *input = bufferevent_get_input(bev);
	while (evbuffer_remove_buffer(input, scratch, message.len / PIECES) > 0)
		bench_check(bufferevent_write_buffer(bev, scratch) == 0);
}

static void
send_more(struct bufferevent *bev, void *unused)
{
	for (int i = 0; i < QUEUED; i++)
		bench_check(bufferevent_write(bev, message.data, message.len) == 0);
}

static void
on_event(struct bufferevent *bev, short what, void *unused)
{
	if (!(what & BEV_EVENT_CONNECTED))
		bufferevent_free(bev);
	else if (features & SENDS)
		send_more(bev, NULL);
}

static struct bufferevent *
open_stream(struct event_base *base, int fd)
{
	const int options = BEV_OPT_CLOSE_ON_FREE;
	SSL *ssl = SSL_new(context);
	if (!(features & FILTER))
		return bufferevent_openssl_socket_new(base, fd, ssl, BUFFEREVENT_SSL_ACCEPTING,
		                                      options);
	return bufferevent_openssl_filter_new(base, bufferevent_socket_new(base, fd, options), ssl,
	                                      BUFFEREVENT_SSL_ACCEPTING, options);
}

/* A filter's write callback does not wait for the socket, so the mark has to hold it back. */
static void
start_sending(struct bufferevent *bev)
{
	struct bufferevent *below = bufferevent_get_underlying(bev);
	if (below != NULL)
		bufferevent_setwatermark(below, EV_WRITE, 0, (size_t)2 * BULK);
	bufferevent_setcb(bev, NULL, send_more, on_event, NULL);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *scratch)
{
	struct bufferevent *bev = open_stream(evconnlistener_get_base(listener), fd);
	bench_check(bev != NULL);
	if (features & GUARDS) {
		const struct timeval minute = { 60, 0 };
		bufferevent_set_timeouts(bev, &minute, &minute);
		bufferevent_setwatermark(bev, EV_READ, 0, BULK / 2);
	}
	if (features & SENDS) {
		start_sending(bev);
		return;
	}
	bufferevent_setcb(bev, features & IN_PIECES ? echo_in_pieces : echo, NULL, on_event,
	                  scratch);
	bench_check(bufferevent_enable(bev, EV_READ) == 0);
}

static void
serve(const struct bench_workload *workload)
{
	features = workload->variant;
	int version = features & TLS_1_2 ? TLS1_2_VERSION : TLS1_3_VERSION;
	context = tls_server_context(version);
	message = bench_payload(features & IS_BULK ? BULK : features & IS_MEDIUM ? MEDIUM : SMALL);
	int listening = bench_start_client(&(struct bench_client){
		.connections = workload->size,
		.request = features & SENDS ? (struct bench_bytes){ 0 } : message,
		.reply = message,
		.transport = bench_tls_transport(version),
		.reconnect = features & RECONNECTS,
		.idle_memory = features & IDLES,
	});

	signal(SIGPIPE, SIG_IGN); /* For libevent. */
	struct event_base *base = bench_new_base(NULL);
	struct evbuffer *scratch = evbuffer_new();
	bench_check(scratch != NULL);
	bench_check(evconnlistener_new(base, on_accept, scratch, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}

static void
serve_tls_neighbours(const struct bench_workload *workload)
{
	context = tls_server_context(TLS1_3_VERSION);
	serve_neighbours(workload, open_stream, bench_tls_transport(TLS1_3_VERSION));
}

BENCH_WORKLOADS(NEIGHBOUR_WORKLOADS("tls", serve_tls_neighbours), { "tls/echo-1", serve, 1 },
                { "tls/echo-200", serve, 200 }, { "tls/bulk-echo", serve, 1, IS_BULK },
                { "tls/bulk-send", serve, 1, IS_BULK | SENDS },
                { "tls/idle-memory", serve, 1000, IDLES },
                { "tls/handshake", serve, 1, RECONNECTS },
                { "tls/handshake-1.2", serve, 1, RECONNECTS | TLS_1_2 },
                { "tls/echo-1.2", serve, 200, TLS_1_2 }, { "tls/echo-3000", serve, 50, IS_MEDIUM },
                { "tls/pieces", serve, 1, IN_PIECES },
                { "tls/guarded-bulk", serve, 1, IS_BULK | GUARDS },
                { "tls/filter-echo-1", serve, 1, FILTER },
                { "tls/filter-echo-200", serve, 200, FILTER },
                { "tls/filter-bulk-echo", serve, 1, FILTER | IS_BULK },
                { "tls/filter-bulk-send", serve, 1, FILTER | IS_BULK | SENDS },
                { "tls/filter-pieces", serve, 1, FILTER | IN_PIECES },
                { "tls/filter-handshake", serve, 1, FILTER | RECONNECTS },
                { "tls/filter-idle-memory", serve, 1000, FILTER | IDLES })
