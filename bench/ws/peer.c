#include "peer.h"

#include <string.h>
#include <sys/socket.h>

enum { LONGEST_HEAD = 14 };

void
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

struct bench_bytes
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

struct audience {
	void (*greet)(struct bench_connection *);
	struct bench_connection members[LISTENERS];
	struct bench_bytes prompt, message;
};

static long
hear_broadcast(void *arg)
{
	static char inbox[LONGEST_HEAD + BROADCAST];
	const struct audience *audience = arg;
	size_t len = audience->message.len;
	bench_check(send(audience->members[LISTENERS - 1].fd, audience->prompt.data,
	                 audience->prompt.len, 0) > 0);
	for (int i = 0; i < LISTENERS; i++) {
		bench_check(recv(audience->members[i].fd, inbox, len, MSG_WAITALL) == (ssize_t)len);
		bench_check(memcmp(inbox, audience->message.data, len) == 0);
	}
	return LISTENERS;
}

static void
listen_to_server(uint16_t port, const void *arg)
{
	struct audience audience = *(const struct audience *)arg;
	for (int i = 0; i < LISTENERS; i++) {
		audience.members[i].fd = bench_connect(SOCK_STREAM, port);
		if (audience.greet != NULL)
			audience.greet(&audience.members[i]);
	}
	bench_measure(hear_broadcast, &audience);
}

int
start_listeners(void (*greet)(struct bench_connection *))
{
	static struct audience audience;
	audience.greet = greet;
	audience.prompt = frame_of(bench_payload(0), BINARY, true);
	audience.message = frame_of(bench_payload(BROADCAST), BINARY, false);
	bench_need_fds(LISTENERS);
	int listening = bench_listen(SOCK_STREAM);
	bench_fork_client(listening, listen_to_server, &audience);
	return listening;
}
