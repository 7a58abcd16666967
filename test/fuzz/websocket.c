/* An echo session gives the same answer however a client's bytes are split, and then ends once. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <event2/event.h>
#include <event2/http.h>
#include <event2/ws.h>

#include "fuzz/fuzz.h"
#include "wire/utf8.h"

enum { LONGEST_INPUT = 1 << 14, LONGEST_REPLY_HEAD = 512, CYCLE = 4 };

struct outcome {
	int closes;
	size_t len;
	char reply[LONGEST_REPLY_HEAD + 2 * LONGEST_INPUT];
};

static void
echo(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *arg)
{
	const struct outcome *outcome = arg;
	struct et_span message = { (const char *)data, len };
	struct et_utf8 text = { 0 };
	fuzz_check(outcome->closes == 0);
	fuzz_check(type == WS_BINARY_FRAME ||
	           (type == WS_TEXT_FRAME && et_utf8_check(&text, message) && text.owed == 0));
	evws_send_text(ws, type == WS_TEXT_FRAME ? "t" : "b");
	evws_send_binary(ws, message.data, len);
}

static void
count_close(struct evws_connection *ws, void *arg)
{
	struct outcome *outcome = arg;
	outcome->closes++;
}

static void
upgrade(struct evhttp_request *req, void *outcome)
{
	struct evws_connection *ws = evws_new_session(req, echo, outcome, 0);
	fuzz_check(ws != NULL);
	evws_connection_set_closecb(ws, count_close, outcome);
}

/* A Unix socket delivers at once, and leaves no port waiting afterwards. */
static int
connect_client(struct evhttp *http)
{
	static const char handshake[] =
		"GET / HTTP/1.1\r\nHost: h\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	struct sockaddr *address = (struct sockaddr *)&name;
	socklen_t len = sizeof name;
	int listening = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	fuzz_check(listening >= 0 && client >= 0);
	fuzz_check(bind(listening, address, sizeof name.sun_family) == 0 &&
	           listen(listening, 1) == 0 && getsockname(listening, address, &len) == 0);
	fuzz_check(evhttp_accept_socket(http, listening) == 0);
	fuzz_check(connect(client, address, len) == 0);
	fuzz_check(send(client, handshake, strlen(handshake), 0) == sizeof handshake - 1);
	return client;
}

static void
listen_to_server(struct event_base *base, int client, struct outcome *outcome)
{
	for (ssize_t got = 1; got > 0; outcome->len += got > 0 ? got : 0) {
		event_base_loop(base, EVLOOP_NONBLOCK);
		got = recv(client, outcome->reply + outcome->len,
		           sizeof outcome->reply - outcome->len, 0);
	}
}

/* Sends pieces of these sizes in turn, the first with the handshake. Returns the server's frames.
 */
static struct et_span
play(struct et_span frames, const size_t sizes[static CYCLE], struct outcome *outcome)
{
	struct event_base *base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	outcome->closes = 0;
	outcome->len = 0;
	evhttp_set_gencb(http, upgrade, outcome);
	int client = connect_client(http);
	for (int i = 0; frames.len > 0; i++) {
		struct et_span piece = fuzz_bytes(&frames, sizes[i % CYCLE]);
		if (send(client, piece.data, piece.len, MSG_NOSIGNAL) < 0)
			break;
		listen_to_server(base, client, outcome);
	}
	shutdown(client, SHUT_WR);
	listen_to_server(base, client, outcome);
	fuzz_check(outcome->closes == 1 && evhttp_get_connection_count(http) == 0);
	close(client);
	evhttp_free(http);
	event_base_free(base);

	const char *gap = memmem(outcome->reply, outcome->len, "\r\n\r\n", 4);
	fuzz_check(gap != NULL);
	return (struct et_span){ gap + 4, outcome->reply + outcome->len - (gap + 4) };
}

FUZZ_TARGET(websocket)
{
	static struct outcome at_once, in_pieces;
	size_t sizes[CYCLE];
	for (int i = 0; i < CYCLE; i++)
		sizes[i] = 1 + fuzz_byte(&input);
	struct et_span frames = fuzz_bytes(&input, LONGEST_INPUT);
	struct et_span whole = play(frames, (size_t[CYCLE]){ LONGEST_INPUT }, &at_once);
	struct et_span split = play(frames, sizes, &in_pieces);
	fuzz_check(whole.len == split.len && memcmp(whole.data, split.data, whole.len) == 0);
}
