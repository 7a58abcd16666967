#include <stdlib.h>

#include "soak.h"

enum { FINAL = 0x80, MASKED = 0x80, CONTINUATION = 0, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 };

uint32_t
random_below(uint32_t bound)
{
	return (uint32_t)random() % bound;
}

const unsigned char *
random_bytes(size_t len)
{
	static unsigned char pool[2 * LONGEST_PAYLOAD];
	static bool filled;
	for (size_t i = 0; !filled && i < sizeof pool; i++)
		pool[i] = random_below(256);
	filled = true;
	return pool + random_below(sizeof pool - len);
}

unsigned char
decoded(unsigned char byte)
{
	return byte ^ 0x5a;
}

unsigned char
encoded(unsigned char byte)
{
	return byte + 1;
}

static void
add(struct evbuffer *to, const void *bytes, size_t len)
{
	REQUIRE(evbuffer_add(to, bytes, len) == 0);
}

static void
script_echo(struct script script, bool filtered, const unsigned char *payload, size_t len)
{
	static unsigned char changed[LONGEST_PAYLOAD];
	for (size_t i = 0; filtered && i < len; i++)
		changed[i] = encoded(decoded(payload[i]));
	add(script.request, payload, len);
	add(script.reply, filtered ? changed : payload, len);
}

static void
add_framed_body(struct evbuffer *to, const unsigned char *body, size_t len, size_t chunk)
{
	if (chunk == 0) {
		evbuffer_add_printf(to, "Content-Length: %zu\r\n\r\n", len);
		add(to, body, len);
		return;
	}
	evbuffer_add_printf(to, "Transfer-Encoding: chunked\r\n\r\n");
	for (size_t done = 0; done < len; done += chunk) {
		chunk = chunk < len - done ? chunk : len - done;
		evbuffer_add_printf(to, "%zx\r\n", chunk);
		add(to, body + done, chunk);
		add(to, "\r\n", 2);
	}
	evbuffer_add_printf(to, "0\r\n\r\n");
}

static void
script_post(struct script script, const unsigned char *body, size_t len)
{
	bool chunked_reply = random_below(4) == 0;
	unsigned tag = random_below(UINT32_MAX);
	evbuffer_add_printf(script.request, "POST /%s HTTP/1.1\r\nHost: localhost\r\nTag: %u\r\n",
	                    chunked_reply ? "chunked" : "whole", tag);
	add_framed_body(script.request, body, len, random_below(4) ? 0 : 1 + len / 3);
	evbuffer_add_printf(script.reply,
	                    "HTTP/1.1 200 OK\r\nDate: " REPLY_DATE "\r\nContent-Type: " REPLY_TYPE
	                    "\r\nTag: %u\r\n",
	                    tag);
	add_framed_body(script.reply, body, len, chunked_reply ? len : 0);
}

/* For fewer than 65536 bytes. */
static void
add_frame(struct evbuffer *to, int first_byte, int masked, const unsigned char *payload, size_t len)
{
	static unsigned char hidden[LONGEST_PAYLOAD];
	unsigned char head[] = { first_byte, masked | (len < 126 ? len : 126), len >> 8, len };
	add(to, head, len < 126 ? 2 : 4);
	if (masked) {
		const unsigned char *key = random_bytes(4);
		add(to, key, 4);
		for (size_t i = 0; i < len; i++)
			hidden[i] = payload[i] ^ key[i % 4];
	}
	add(to, masked ? hidden : payload, len);
}

static void
script_message(struct script script, const unsigned char *payload, size_t len)
{
	if (random_below(4) > 0) {
		add_frame(script.request, FINAL | BINARY, MASKED, payload, len);
	} else {
		const unsigned char *ping = random_bytes(8);
		add_frame(script.request, BINARY, MASKED, payload, len / 2);
		add_frame(script.request, FINAL | PING, MASKED, ping, 8);
		add_frame(script.request, FINAL | CONTINUATION, MASKED, payload + len / 2,
		          len - len / 2);
		add_frame(script.reply, FINAL | PONG, 0, ping, 8);
	}
	add_frame(script.reply, FINAL | BINARY, 0, payload, len);
}

void
script_exchange(struct script script, enum kind kind, size_t payload_len)
{
	const unsigned char *payload = random_bytes(payload_len);
	if (kind == WEBSOCKET)
		script_message(script, payload, payload_len);
	else if (kind == HTTP || kind == HTTPS)
		script_post(script, payload, payload_len);
	else
		script_echo(script, kind == FILTERED, payload, payload_len);
}

/* The key and its answer are the example in RFC 6455. */
void
script_upgrade(struct script script)
{
	evbuffer_add_printf(script.request,
	                    "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
	                    "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
	                    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n");
	evbuffer_add_printf(script.reply,
	                    "HTTP/1.1 101 Switching Protocols\r\nDate: " REPLY_DATE "\r\n"
	                    "Upgrade: websocket\r\nConnection: Upgrade\r\n"
	                    "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n");
}

void
script_websocket_close(struct script script)
{
	const unsigned char normal[] = { 1000 >> 8, 1000 & 0xff };
	add_frame(script.request, FINAL | CLOSE, MASKED, normal, 2);
	add_frame(script.reply, FINAL | CLOSE, 0, normal, 2);
}

void
script_websocket_timeout(struct script script)
{
	const unsigned char going_away[] = { 1001 >> 8, 1001 & 0xff };
	add_frame(script.reply, FINAL | CLOSE, 0, going_away, 2);
}
