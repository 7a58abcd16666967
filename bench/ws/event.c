/* WebSocket servers that echo and broadcast, and a plain echo to compare with. */
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <event2/ws.h>
#include <eventail.h>

#include <netinet/tcp.h>
#include <sys/socket.h>

#include "harness/client.h"
#include "harness/event_base.h"
#include "peer.h"

static void
echo(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *unused)
{
	bench_check(eventail_ws_send(ws, type, data, len) == 0);
}

static void
upgrade(struct evhttp_request *req, void *unused)
{
	bench_check(evws_new_session(req, echo, NULL, 0) != NULL);
}

static void
run_server(int listening, void (*handler)(struct evhttp_request *, void *))
{
	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = evhttp_new(base);
	bench_check(http != NULL && evhttp_accept_socket(http, listening) == 0);
	evhttp_set_gencb(http, handler, NULL);
	event_base_dispatch(base);
}

static void
serve(const struct bench_workload *workload)
{
	bench_need_function("eventail_ws_send");
	struct bench_bytes payload = bench_payload(workload->size);
	int listening = bench_start_client(
		&(struct bench_client){ .connections = workload->size < 4096 ? 200 : 1,
	                                .request = frame_of(payload, workload->variant, true),
	                                .reply = frame_of(payload, workload->variant, false),
	                                .transport.open = shake_hands });

	run_server(listening, upgrade);
}

static struct evws_connection *members[LISTENERS];
static size_t member_count;

static void
broadcast(struct evws_connection *ws, int type, const unsigned char *data, size_t len,
          void *message)
{
	bench_check(eventail_ws_broadcast(members, member_count, WS_BINARY_FRAME, message,
	                                  BROADCAST, 1 << 20, NULL) == 0);
}

static void
join(struct evhttp_request *req, void *unused)
{
	static char message[BROADCAST];
	if (member_count == 0)
		memcpy(message, bench_payload(BROADCAST).data, BROADCAST);
	bench_check(member_count < LISTENERS);
	bench_check(members[member_count++] = evws_new_session(req, broadcast, message, 0));
}

static void
serve_broadcasts(const struct bench_workload *workload)
{
	bench_need_function("eventail_ws_broadcast");
	run_server(start_listeners(shake_hands), join);
}

static void
echo_bytes(struct bufferevent *bev, void *unused)
{
	bench_check(bufferevent_write_buffer(bev, bufferevent_get_input(bev)) == 0);
}

static void
accept_plain(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
             void *base)
{
	struct bufferevent *bev = bufferevent_socket_new(base, fd, 0);
	bench_check(bev != NULL && bufferevent_enable(bev, EV_READ) == 0);
	bufferevent_setcb(bev, echo_bytes, NULL, NULL, NULL);
}

/* It runs only beside the WebSocket echo, whose sockets have TCP_NODELAY. */
static void
serve_plain(const struct bench_workload *workload)
{
	bench_need_function("eventail_ws_send");
	struct bench_bytes payload = bench_payload(workload->size);
	int listening = bench_start_client(
		&(struct bench_client){ .connections = 1, .request = payload, .reply = payload });
	bench_check(setsockopt(listening, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0);
	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, accept_plain, base, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "ws/echo-small", serve, 64, WS_BINARY_FRAME },
                { "ws/echo-small-text", serve, 64, WS_TEXT_FRAME },
                { "ws/echo-16k", serve, 1 << 14, WS_BINARY_FRAME },
                { "ws/plain-echo-16k", serve_plain, 1 << 14 },
                { "ws/broadcast-16k", serve_broadcasts },
                { "ws/echo-64k", serve, 1 << 16, WS_BINARY_FRAME },
                { "ws/echo-64k-text", serve, 1 << 16, WS_TEXT_FRAME },
                { "ws/echo-800k", serve, 800 << 10, WS_BINARY_FRAME },
                { "ws/echo-8m", serve, 8 << 20, WS_BINARY_FRAME })
