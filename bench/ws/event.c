/* A WebSocket echo server. */
#include <event2/http.h>
#include <event2/ws.h>

#include <sys/socket.h>

#include "harness/client.h"
#include "harness/event_base.h"

enum { LONGEST_HEAD = 14, LONGEST_TEXT = 1 << 16 };

static void
echo(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *unused)
{
	static char text[LONGEST_TEXT + 1];
	if (type == WS_BINARY_FRAME) {
		evws_send_binary(ws, (const char *)data, len);
		return;
	}
	bench_check(len <= LONGEST_TEXT);
	memcpy(text, data, len);
	text[len] = '\0';
	evws_send_text(ws, text);
}

static void
upgrade(struct evhttp_request *req, void *unused)
{
	bench_check(evws_new_session(req, echo, NULL, 0) != NULL);
}

static void
shake_hands(struct bench_connection *connection)
{
	static const char request[] =
		"GET / HTTP/1.1\r\nHost: bench\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
	bench_check(send(connection->fd, request, strlen(request), 0) == sizeof request - 1);
	char head[512] = "";
	for (size_t len = 0; strstr(head, "\r\n\r\n") == NULL; len++)
		bench_check(len < sizeof head - 1 && recv(connection->fd, head + len, 1, 0) == 1);
	bench_check(strstr(head, " 101 ") != NULL);
}

static struct bench_bytes
frame_of(struct bench_bytes payload, int type, bool masked)
{
	static const char mask[] = { 0x12, 0x34, 0x56, 0x78 };
	unsigned char *frame = bench_alloc(LONGEST_HEAD + payload.len, 1), *at = frame;
	int extension = payload.len < 126 ? 0 : payload.len < 65536 ? 2 : 8;
	*at++ = 0x80 | type;
	*at++ = masked << 7 | (extension == 0 ? payload.len : extension == 2 ? 126 : 127);
	while (extension-- > 0)
		*at++ = (uint64_t)payload.len >> 8 * extension;
	for (size_t i = 0; masked && i < sizeof mask; i++)
		*at++ = mask[i];
	for (size_t i = 0; i < payload.len; i++)
		*at++ = payload.data[i] ^ (masked ? mask[i % sizeof mask] : 0);
	return (struct bench_bytes){ (char *)frame, at - frame };
}

static void
serve(const struct bench_workload *workload)
{
	bench_need_function("evws_new_session");
	struct bench_bytes payload = bench_payload(workload->size);
	int listening = bench_start_client(
		&(struct bench_client){ .connections = workload->size < 4096 ? 200 : 1,
	                                .request = frame_of(payload, workload->variant, true),
	                                .reply = frame_of(payload, workload->variant, false),
	                                .transport.open = shake_hands });

	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = evhttp_new(base);
	bench_check(http != NULL && evhttp_accept_socket(http, listening) == 0);
	evhttp_set_gencb(http, upgrade, NULL);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "ws/echo-small", serve, 64, WS_BINARY_FRAME },
                { "ws/echo-small-text", serve, 64, WS_TEXT_FRAME },
                { "ws/echo-64k", serve, 1 << 16, WS_BINARY_FRAME },
                { "ws/echo-64k-text", serve, LONGEST_TEXT, WS_TEXT_FRAME },
                { "ws/echo-800k", serve, 800 << 10, WS_BINARY_FRAME },
                { "ws/echo-8m", serve, 8 << 20, WS_BINARY_FRAME })
