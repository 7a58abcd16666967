/* A client hears the same however a server's bytes are cut, and then closes once. The input's first
 * byte says whether it begins among the response's headers or after them, and its second is the
 * size of the pieces. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/ws.h>
#include <eventail.h>

#include "fuzz/fuzz.h"
#include "wire/utf8.h"
#include "wire/ws_frame.h"

enum { LONGEST_INPUT = 1 << 14, MAX_MESSAGE = 4000 };

static struct evbuffer *transcript;
static int closes;

static void
on_open(struct evws_connection *ws, const char *subprotocol, const struct evkeyvalq *headers,
        void *arg)
{
	fuzz_check(subprotocol == NULL || strcmp(subprotocol, "a") == 0 ||
	           strcmp(subprotocol, "b") == 0);
	evbuffer_add_printf(transcript, "open %s\n", subprotocol ? subprotocol : "");
}

static void
on_message(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *arg)
{
	struct et_utf8 text = { 0 };
	fuzz_check(closes == 0 && len <= MAX_MESSAGE);
	fuzz_check(type == WS_BINARY_FRAME ||
	           (et_utf8_check(&text, (struct et_span){ (const char *)data, len }) &&
	            text.owed == 0));
	evbuffer_add_printf(transcript, "%d %zu\n", type, len);
	evbuffer_add(transcript, data, len);
	fuzz_check(eventail_ws_send(ws, type, data, len) == 0);
}

static void
on_close(struct evws_connection *ws, void *arg)
{
	const char *reason;
	int code = eventail_ws_get_close(ws, &reason);
	evbuffer_add_printf(transcript, "close %d %s\n", code, code == 1006 ? "" : reason);
	closes++;
}

/* Runs the loop dry, and gives the last of what the client sent. */
static const char *
hear_client(struct event_base *base, int server)
{
	static char heard[2 * LONGEST_INPUT];
	for (int idle = 0; idle < 8; idle++) {
		event_base_loop(base, EVLOOP_NONBLOCK);
		ssize_t got = recv(server, heard, sizeof heard - 1, MSG_DONTWAIT);
		if (got > 0) {
			heard[got] = '\0';
			idle = 0;
		}
	}
	return heard;
}

/* One listener serves all runs. Resets keep their ports from waiting afterwards. */
static int
listen_once(char url[static 40])
{
	static int listening = -1;
	struct sockaddr_in at = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	if (listening < 0) {
		listening = socket(AF_INET, SOCK_STREAM, 0);
		fuzz_check(bind(listening, (struct sockaddr *)&at, sizeof at) == 0 &&
		           listen(listening, 1) == 0);
		setsockopt(listening, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	}
	getsockname(listening, (struct sockaddr *)&at, &(socklen_t){ sizeof at });
	snprintf(url, 40, "ws://127.0.0.1:%d/", ntohs(at.sin_port));
	return listening;
}

static void
begin_response(struct event_base *base, int server, bool leaves_head_open)
{
	char key[ET_WS_KEY_SIZE] = "", accept[ET_WS_ACCEPT_SIZE];
	const char *line = strstr(hear_client(base, server), "Sec-WebSocket-Key: ");
	fuzz_check(line != NULL && sscanf(line, "%*s %24s", key) == 1 &&
	           et_ws_accept_key(key, accept));
	dprintf(server, "HTTP/1.1 101 Go\r\nSec-WebSocket-Accept: %s\r\n%s", accept,
	        leaves_head_open ? "" : "Upgrade: websocket\r\nConnection: Upgrade\r\n\r\n");
}

static struct evbuffer *
play(struct et_span bytes, bool leaves_head_open, size_t piece_size)
{
	struct event_base *base = event_base_new();
	struct eventail_ws_options options = { .on_open = on_open,
		                               .on_message = on_message,
		                               .on_close = on_close,
		                               .subprotocols = "a, b" };
	char url[40];
	int listening = listen_once(url);
	transcript = evbuffer_new();
	closes = 0;
	struct evws_connection *ws = eventail_ws_connect(base, url, &options);
	fuzz_check(ws != NULL);
	eventail_ws_set_max_message(ws, MAX_MESSAGE);

	int server = accept(listening, NULL, NULL);
	begin_response(base, server, leaves_head_open);
	while (bytes.len > 0 && closes == 0) {
		struct et_span piece = fuzz_bytes(&bytes, piece_size);
		send(server, piece.data, piece.len, MSG_NOSIGNAL);
		hear_client(base, server);
	}
	setsockopt(server, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	close(server);
	event_base_dispatch(base);
	fuzz_check(closes == 1);
	event_base_free(base);
	return transcript;
}

FUZZ_TARGET(websocket_client)
{
	bool leaves_head_open = fuzz_byte(&input) & 1;
	size_t piece_size = 1 + fuzz_byte(&input);
	struct et_span bytes = fuzz_bytes(&input, LONGEST_INPUT);
	struct evbuffer *whole = play(bytes, leaves_head_open, LONGEST_INPUT);
	struct evbuffer *split = play(bytes, leaves_head_open, piece_size + bytes.len / 64);
	size_t len = evbuffer_get_length(whole);
	fuzz_check(len == evbuffer_get_length(split) &&
	           memcmp(evbuffer_pullup(whole, -1), evbuffer_pullup(split, -1), len) == 0);
	evbuffer_free(whole);
	evbuffer_free(split);
}
