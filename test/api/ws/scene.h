/* An echo server, and a client that is a bare socket. The story has each message and "closed". */
#ifndef TEST_WS_SCENE_H
#define TEST_WS_SCENE_H

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/ws.h>

#include <netinet/in.h>

#include "support/loop.h"

struct bytes {
	const char *data;
	size_t len;
};
#define BYTES(literal)                                                                             \
	{                                                                                          \
		literal, sizeof(literal) - 1                                                       \
	}
#define SEND(literal) send_bytes((struct bytes)BYTES(literal))
#define EXPECT(literal) expect_bytes((struct bytes)BYTES(literal))

#define NO_MASK "\0\0\0\0"
#define GET "GET / HTTP/1.1\r\nHost: h\r\n"
#define UPGRADE "Upgrade: websocket\r\nConnection: Upgrade\r\n"
#define KEY "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
#define VERSION_13 "Sec-WebSocket-Version: 13\r\n"
#define HANDSHAKE GET UPGRADE KEY VERSION_13

extern struct evhttp *http;
extern struct sockaddr_in address;
extern struct evws_connection *session; /* NULL once it has closed. */
extern int session_options, client;
extern void (*before_upgrade)(struct evhttp_request *req);
extern void (*after_message)(void), (*after_close)(void);

void upgrade_to_echo(struct evhttp_request *req, void *unused); /* The server's handler. */
void scene_set_up(void);
void scene_tear_down(void);

/* Connects, sends `request`, and returns the head of the reply. */
const char *ask(struct bytes request);
void open_session(void);

/* These run the loop while they wait. */
void send_bytes(struct bytes bytes);
size_t receive(char *into, size_t len); /* Less only at the end of the stream. */
void expect_bytes(struct bytes expected);
void expect_end(void);

/* A filter that changes nothing, for evhttp_set_bevcb. */
struct bufferevent *new_filter(struct event_base *unused_base, void *unused);

/* Has the server speak TLS, as a filter or on the socket. The caller frees the context. */
struct ssl_ctx_st *serve_tls(bool as_filter);

#endif
