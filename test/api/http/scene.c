#include "scene.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

enum { ROOM = 1 << 16, DATE_LENGTH = 29 };

struct sockaddr_in address;
struct evhttp *http;
struct evhttp_request *held;
struct evhttp_connection *conn;
int listener = -1;

void
expect_equal(const char *got, const char *wanted, const char *file, int line)
{
	if (strcmp(got, wanted) != 0)
		ck_abort_msg("%s:%d: got [%.900s], not [%.900s]", file, line, got, wanted);
}

void
settle(void)
{
	for (int i = 0; i < 8; i++)
		event_base_loop(base, EVLOOP_NONBLOCK | EVLOOP_ONCE);
}

static int64_t
deadline_ms(void)
{
	return clock_ms() + (under_valgrind() || ON_WINDOWS ? 100000 : 10000);
}

static void
hide_dates(char *text)
{
	for (char *date = text; (date = strstr(date, "Date: ")) != NULL;) {
		date += strlen("Date: ");
		if (strcspn(date, "\r") == DATE_LENGTH) {
			*date = 'D';
			memmove(date + 1, date + DATE_LENGTH, strlen(date + DATE_LENGTH) + 1);
		}
	}
}

/* Returns whether the other side has closed. */
static bool
collect(int fd, char text[static ROOM])
{
	ssize_t count;
	size_t len = strlen(text);
	while ((count = recv(fd, text + len, ROOM - len - sizeof CLOSED, MSG_DONTWAIT)) > 0)
		len += count;
	bool closed = count == 0 || errno != EAGAIN;
	snprintf(text + len, ROOM - len, "%s", closed ? CLOSED : "");
	hide_dates(text);
	return closed;
}

const char *
hear(int fd, const char *text)
{
	static char heard[ROOM];
	heard[0] = '\0';
	int64_t give_up_at = deadline_ms();
	for (settle(); !collect(fd, heard) && !strstr(heard, text) && clock_ms() < give_up_at;
	     settle())
		run_one_turn();
	return heard;
}

const char *
refusal(int fd)
{
	static char code[4];
	const char *heard = hear(fd, CLOSED);
	return strstr(heard, CLOSED) && sscanf(heard, "HTTP/1.1 %3s", code) == 1 ? code : heard;
}

const char *
story_as_long_as(const char *text)
{
	static char told[ROOM];
	size_t len = 0;
	told[0] = '\0';
	for (int64_t give_up_at = deadline_ms();; run_one_turn()) {
		settle();
		const char *more = story();
		len += snprintf(told + len, ROOM - len, "%s%s", len && *more ? " " : "", more);
		if (len >= strlen(text) || clock_ms() > give_up_at)
			return told;
	}
}

void
send_all(int fd, const void *data, size_t len)
{
	for (const char *at = data, *end = at + len; at < end; settle()) {
		ssize_t count = send(fd, at, end - at, MSG_DONTWAIT);
		if (count < 0 && errno != EAGAIN)
			return;
		at += count > 0 ? count : 0;
	}
}

size_t
send_until_stuck(int fd, const char *filler, size_t most)
{
	size_t total = 0, len = strlen(filler);
	for (int refusals = 0; total < most && refusals < 50; settle()) {
		ssize_t count = send(fd, filler + total % len, len - total % len, MSG_DONTWAIT);
		refusals = count > 0 ? 0 : refusals + 1;
		total += count > 0 ? count : 0;
	}
	return total;
}

size_t
swallow(int fd, size_t len)
{
	static char sink[1 << 18];
	size_t total = 0;
	for (; total < len; settle()) {
		size_t room = len - total < sizeof sink ? len - total : sizeof sink;
		ssize_t count = recv(fd, sink, room, MSG_DONTWAIT);
		if (count == 0 || (count < 0 && errno != EAGAIN))
			break;
		total += count > 0 ? count : 0;
	}
	return total;
}

void
reset(int fd)
{
	expect_resets();
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	close(fd);
}

int
reserve_port(void)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	address.sin_port = 0;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
	getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
	return fd;
}

const char *
text_of(struct evbuffer *buffer)
{
	static char text[1024];
	text[evbuffer_copyout(buffer, text, sizeof text - 1)] = '\0';
	return text;
}

const char *
list_of(const struct evkeyvalq *headers)
{
	static char text[ROOM];
	size_t len = 0;
	const struct evkeyval *header;
	text[0] = '\0';
	TAILQ_FOREACH(header, headers, next)
		len += snprintf(text + len, ROOM - len, "%s=%s;", header->key, header->value);
	return text;
}

const char *
repeated(const char *text, size_t times)
{
	static char whole[4 << 20];
	size_t len = strlen(text);
	ck_assert_uint_lt(len * times, sizeof whole);
	for (size_t i = 0; i < times; i++)
		memcpy(whole + i * len, text, len + 1);
	return whole;
}

void
add_filler(struct evbuffer *buffer, size_t len)
{
	static const char zeros[1 << 16];
	for (size_t part; len > 0; len -= part) {
		part = len < sizeof zeros ? len : sizeof zeros;
		evbuffer_add_reference(buffer, zeros, part, NULL, NULL);
	}
}

void
note_close(struct evhttp_connection *evcon, void *unused)
{
	note("close");
}

void
note_error(enum evhttp_request_error error, void *unused)
{
	static const char *const names[] = { "TIMEOUT", "EOF",    "INVALID",
		                             "BUFFER",  "CANCEL", "TOO_LONG" };
	note("error:%s", names[error]);
}

void
note_chunk(struct evhttp_request *req, void *unused)
{
	note("chunk:%s", text_of(evhttp_request_get_input_buffer(req)));
}

int
note_header(struct evhttp_request *req, void *unused)
{
	note("header");
	return 0;
}

/* Nagle's delay runs on the kernel's clock, which fake time does not move. */
static int
without_delay(int fd)
{
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

static void
open_listener(void)
{
	signal(SIGPIPE, SIG_IGN);
	listener = without_delay(loopback_socket(SOCK_STREAM, &address));
}

void
serve_on_loopback(void)
{
	open_listener();
	http = evhttp_new(base);
	ck_assert_int_eq(evhttp_accept_socket(http, listener), 0);
	evhttp_set_default_content_type(http, NULL);
	evhttp_set_gencb(http, echo, NULL);
}

void
server_set_up(void)
{
	base_set_up();
	serve_on_loopback();
}

void
server_set_up_with_fake_time(void)
{
	fake_time_start();
	server_set_up();
}

void
scene_tear_down(void)
{
	if (conn != NULL)
		evhttp_connection_free(conn);
	if (http != NULL)
		evhttp_free(http);
	conn = NULL;
	http = NULL;
	held = NULL;
	base_tear_down();
}

int
ask(const char *request)
{
	int fd = without_delay(connect_to(&address));
	send_all(fd, request, strlen(request));
	return fd;
}

int
ask_and_hold(const char *request)
{
	held = NULL;
	evhttp_set_gencb(http, hold, NULL);
	int fd = ask(request);
	RUN_UNTIL(held != NULL);
	return fd;
}

void
reply_ok(struct evhttp_request *req)
{
	evbuffer_add(evhttp_request_get_output_buffer(req), "ok", 2);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

void
send_piece(struct evhttp_request *req, const char *text)
{
	struct evbuffer *piece = evbuffer_new();
	evbuffer_add(piece, text, strlen(text));
	evhttp_send_reply_chunk(req, piece);
	evbuffer_free(piece);
}

void
echo(struct evhttp_request *req, void *unused)
{
	const char *body = text_of(evhttp_request_get_input_buffer(req));
	note("%s%s%s", evhttp_request_get_uri(req), *body ? ":" : "", body);
	reply_ok(req);
}

static void
note_complete(struct evhttp_request *req, void *unused)
{
	note("complete");
}

void
hold(struct evhttp_request *req, void *unused)
{
	held = req;
	evhttp_request_set_on_complete_cb(req, note_complete, NULL);
	evhttp_connection_set_closecb(evhttp_request_get_connection(req), note_close, NULL);
}

void
use_connection(struct evhttp_connection *evcon)
{
	ck_assert_ptr_nonnull(evcon);
	if (conn != NULL)
		evhttp_connection_free(conn);
	conn = evcon;
	evhttp_connection_set_closecb(conn, note_close, NULL);
}

void
client_set_up(void)
{
	base_set_up();
	open_listener();
	use_connection(
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port)));
}

void
client_set_up_with_fake_time(void)
{
	fake_time_start();
	client_set_up();
}

void
note_done(struct evhttp_request *req, void *unused)
{
	if (req == NULL)
		note("done:NULL");
	else
		note("done:%d:%s", evhttp_request_get_response_code(req),
		     text_of(evhttp_request_get_input_buffer(req)));
}

struct evhttp_request *
new_request(void)
{
	struct evhttp_request *req = evhttp_request_new(note_done, NULL);
	evhttp_request_set_error_cb(req, note_error);
	return req;
}

struct evhttp_request *
make(struct evhttp_request *req, enum evhttp_cmd_type type, const char *target)
{
	ck_assert_int_eq(evhttp_make_request(conn, req, type, target), 0);
	return req;
}

struct evhttp_request *
get(void)
{
	return make(new_request(), EVHTTP_REQ_GET, "/");
}

int
pick_up(void)
{
	int fd;
	settle();
	RUN_UNTIL((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	return fd;
}

int
answer(const char *response)
{
	int fd = pick_up();
	hear(fd, "\r\n\r\n");
	send_all(fd, response, strlen(response));
	return fd;
}
