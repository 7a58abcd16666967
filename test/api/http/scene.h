/* The library's server or client, facing a plain socket that the test speaks through. */
#ifndef TEST_API_HTTP_SCENE_H
#define TEST_API_HTTP_SCENE_H

#include <sys/queue.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/http_struct.h>
#include <event2/keyvalq_struct.h>
#include <string.h>
#include <unistd.h>

#include "support/loop.h"
#include "support/sockets.h"

/* What `hear` adds when the other side has closed. */
#define CLOSED "<closed>"

#define GET "GET / HTTP/1.1\r\n\r\n"
#define CHUNKED_POST "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
#define OK_HEAD "HTTP/1.1 200 OK\r\nDate: D\r\nContent-Length: 2\r\n\r\n"
#define OK OK_HEAD "ok"
#define STREAM_HEAD "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nDate: D\r\n\r\n"

#define EXPECT(fd, text) expect_equal(hear(fd, text), text, __FILE__, __LINE__)
#define EXPECT_TEXT(got, text) expect_equal(got, text, __FILE__, __LINE__)
#define EXPECT_STORY(text) expect_equal(story_as_long_as(text), text, __FILE__, __LINE__)
#define EXPECT_REFUSAL(fd, code) expect_equal(refusal(fd), #code, __FILE__, __LINE__)

extern struct sockaddr_in address; /* Where the server, real or played, listens. */

void expect_equal(const char *got, const char *wanted, const char *file, int line);
void settle(void);

/* Runs the loop until `fd` has given `text` or closed, and returns all that it gave since the last
 * call. A date reads "D". */
const char *hear(int fd, const char *text);

/* The status code of a reply that is followed by a close. */
const char *refusal(int fd);

const char *story_as_long_as(const char *text);

/* Runs the loop while it sends, and stops early if the other side closes. */
void send_all(int fd, const void *data, size_t len);

/* Sends filler until the other side stops taking it or `most` has gone, and returns how much
 * did. */
size_t send_until_stuck(int fd, const char *filler, size_t most);

/* Runs the loop while it drops up to `len` bytes, and returns how many came before a close. */
size_t swallow(int fd, size_t len);

void reset(int fd);

/* Moves `address` to a port that refuses connections, and returns the socket that keeps it free. */
int reserve_port(void);

const char *text_of(struct evbuffer *buffer);
const char *list_of(const struct evkeyvalq *headers); /* "key=value;key=value;" */
const char *repeated(const char *text, size_t times);
void add_filler(struct evbuffer *buffer, size_t len);
void note_close(struct evhttp_connection *evcon, void *unused);
void note_error(enum evhttp_request_error error, void *unused);
void note_chunk(struct evhttp_request *req, void *unused);
int note_header(struct evhttp_request *req, void *unused);

/* Our server. It starts with `echo` for every path, and sends no default content type. */

extern struct evhttp *http;
extern struct evhttp_request *held;

void server_set_up(void);
void server_set_up_with_fake_time(void);
void serve_on_loopback(void);
void scene_tear_down(void);

int ask(const char *request);

/* Asks, and runs until the request is in `held`. Its close and completion are noted. */
int ask_and_hold(const char *request);

void reply_ok(struct evhttp_request *req);
void send_piece(struct evhttp_request *req, const char *text);

/* Notes "target" or "target:body", and replies with OK. */
void echo(struct evhttp_request *req, void *unused);
void hold(struct evhttp_request *req, void *unused);

/* Our client. Its callbacks are noted as "header", "chunk:text", "error:NAME", "close", and
 * "done:code:body" or "done:NULL". */

extern struct evhttp_connection *conn;
extern int listener;

void client_set_up(void);
void client_set_up_with_fake_time(void);
void use_connection(struct evhttp_connection *evcon);

void note_done(struct evhttp_request *req, void *unused);
struct evhttp_request *new_request(void);
struct evhttp_request *make(struct evhttp_request *req, enum evhttp_cmd_type type,
                            const char *target);
struct evhttp_request *get(void);

/* Accepts the client's next socket. */
int pick_up(void);

/* Accepts it, takes a request's head and answers. */
int answer(const char *response);

#endif
