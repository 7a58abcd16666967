/* Servers that parse their input: messages with a length in front, and lines. They set no marks. */
#include <arpa/inet.h>
#include <stdlib.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>

#include "harness/client.h"
#include "harness/event_base.h"

enum { CLIENTS = 10, LINES = 100, LARGE = 1 << 20 };

/* Answers each whole message with its last byte. */
static void
take_messages(struct bufferevent *bev, void *unused)
{
	struct evbuffer *input = bufferevent_get_input(bev);
	for (uint32_t prefix; evbuffer_copyout(input, &prefix, sizeof prefix) == sizeof prefix;) {
		size_t len = sizeof prefix + ntohl(prefix);
		if (evbuffer_get_length(input) < len)
			return;
		const unsigned char *message = evbuffer_pullup(input, (ev_ssize_t)len);
		bench_check(message != NULL && bufferevent_write(bev, &message[len - 1], 1) == 0);
		evbuffer_drain(input, len);
	}
}

/* Answers each line with its length. */
static void
take_lines(struct bufferevent *bev, void *unused)
{
	size_t len;
	for (char *line;
	     (line = evbuffer_readln(bufferevent_get_input(bev), &len, EVBUFFER_EOL_CRLF));
	     free(line))
		evbuffer_add_printf(bufferevent_get_output(bev), "+OK %zu\r\n", len);
}

static bufferevent_data_cb parse;

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *base)
{
	struct bufferevent *bev = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	bench_check(bev != NULL);
	bufferevent_setcb(bev, parse, NULL, NULL, NULL);
	bench_check(bufferevent_enable(bev, EV_READ) == 0);
}

static struct bench_bytes
contents_of(struct evbuffer *buffer)
{
	return (struct bench_bytes){ (char *)evbuffer_pullup(buffer, -1),
		                     evbuffer_get_length(buffer) };
}

static void
serve(long connections, struct evbuffer *request, struct bench_bytes reply)
{
	int listening = bench_start_client(
		&(struct bench_client){ connections, contents_of(request), reply });
	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, on_accept, base, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}

static void
framed(const struct bench_workload *workload)
{
	struct bench_bytes body = bench_payload(workload->size);
	struct evbuffer *request = evbuffer_new();
	evbuffer_add(request, &(uint32_t){ htonl(body.len) }, sizeof(uint32_t));
	evbuffer_add(request, body.data, body.len);
	parse = take_messages;
	serve(body.len < LARGE ? CLIENTS : 1, request,
	      (struct bench_bytes){ &body.data[body.len - 1], 1 });
}

static void
lines(const struct bench_workload *workload)
{
	struct evbuffer *request = evbuffer_new(), *reply = evbuffer_new();
	struct bench_bytes text = bench_payload(120);
	for (int i = 0; i < LINES; i++) {
		int len = 10 + (int)bench_random(110);
		evbuffer_add_printf(request, "%.*s\r\n", len, text.data);
		evbuffer_add_printf(reply, "+OK %d\r\n", len);
	}
	parse = take_lines;
	serve(CLIENTS, request, contents_of(reply));
}

BENCH_WORKLOADS({ "relay/framed-6k", framed, 6000 }, { "relay/framed-200k", framed, 200000 },
                { "relay/framed-8m", framed, 8000000 }, { "relay/lines", lines })
