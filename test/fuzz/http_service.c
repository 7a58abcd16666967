/* A server with a few clients and a small memory budget. Each byte of the input is a step: a client
 * comes, sends, reads or leaves; time passes; descriptors run out; or a drain begins. */
#include "fuzz.h"

#include <event2/buffer.h>
#include <eventail.h>
#include <unistd.h>

#include "http/server/server.h"
#include "support/fake_time.h"

enum { CLIENTS = 4, BUDGET = 20000, LONG_REPLY = 400000, MOST_STEPS = 200 };
enum step { CONNECT, SEND, READ, LEAVE, WAIT, RUN_SHORT, DRAIN, RELEASE, STEPS };

static struct {
	struct event_base *base;
	struct evhttp *http;
	struct evhttp_request *held;
	int fds[CLIENTS];
	int drains_begun, drains_ended;
} service;

static const char filler[LONG_REPLY];

static void
reply(struct evhttp_request *req, void *unused)
{
	if (strcmp(req->uri, "/hold") == 0 && service.held == NULL) {
		service.held = req;
		return;
	}
	if (strcmp(req->uri, "/long") == 0)
		evbuffer_add_reference(req->output_buffer, filler, LONG_REPLY, NULL, NULL);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

static void
release_held(void)
{
	if (service.held == NULL)
		return;
	fuzz_check(service.held->evcon != NULL); /* It is the program's to end. */
	evhttp_send_reply(service.held, HTTP_OK, NULL, NULL);
	service.held = NULL;
}

static void
on_drained(struct evhttp *http, int unfinished, void *unused)
{
	fuzz_check(unfinished == 0 && evhttp_get_connection_count(http) == 0);
	service.drains_ended++;
}

static void
connect_client(int *fd)
{
	if (*fd >= 0 || service.drains_begun > 0)
		return;
	int fds[2];
	fuzz_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
	const struct sockaddr peer = { .sa_family = AF_UNIX };
	et_http_serve(service.http, NULL, fds[0], &peer, sizeof peer);
	*fd = fds[1];
}

static void
send_something(int fd, struct et_span *input)
{
	static const char *const texts[] = {
		"GET / HTTP/1.1\r\n\r\n",
		"GET / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\n\r\nGET /hold HTTP/1.1\r\n\r\n",
		"GET /long HTTP/1.1\r\n\r\n",
		"POST / HTTP/1.1\r\nContent-Length: 30000\r\n\r\n",
		"GET / HTTP/1.1\r\n",
		"a: 1\r\nb: 2\r\nc: 3\r\nd: 4\r\ne: 5\r\nf: 6\r\ng: 7\r\nh: 8\r\n",
	};
	size_t choice = fuzz_byte(input) % (ET_COUNT(texts) + 2);
	struct et_span bytes;
	if (choice < ET_COUNT(texts))
		bytes = et_span_of(texts[choice]);
	else if (choice == ET_COUNT(texts))
		bytes = (struct et_span){ filler, (size_t)fuzz_byte(input) * 64 };
	else
		bytes = fuzz_bytes(input, fuzz_byte(input));
	send(fd, bytes.data, bytes.len, MSG_NOSIGNAL);
}

static void
leave(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void
take_step(enum step step, int *fd, struct et_span *input)
{
	static char sink[1 << 16];
	if (step == CONNECT)
		connect_client(fd);
	else if (step == SEND && *fd >= 0)
		send_something(*fd, input);
	else if (step == READ && *fd >= 0)
		recv(*fd, sink, sizeof sink, 0);
	else if (step == LEAVE)
		leave(fd);
	else if (step == WAIT)
		fake_time_advance_us(fuzz_byte(input) * INT64_C(50000));
	else if (step == RUN_SHORT)
		et_http_free_a_descriptor(service.http);
	else if (step == DRAIN)
		service.drains_begun +=
			eventail_http_drain(service.http, NULL, on_drained, NULL) == 0;
	else if (step == RELEASE)
		release_held();
}

static void
settle(void)
{
	for (int turn = 0; turn < 3; turn++)
		event_base_loop(service.base, EVLOOP_NONBLOCK);
	fuzz_check(service.http->budget.total <= BUDGET);
}

FUZZ_TARGET(http_service)
{
	fake_time_start();
	memset(&service, 0, sizeof service);
	for (int i = 0; i < CLIENTS; i++)
		service.fds[i] = -1;
	service.base = event_base_new();
	service.http = evhttp_new(service.base);
	evhttp_set_gencb(service.http, reply, NULL);
	eventail_http_set_memory_limit(service.http, BUDGET);

	for (int steps = 0; input.len > 0 && steps < MOST_STEPS; steps++) {
		uint8_t byte = fuzz_byte(&input);
		take_step(byte % STEPS, &service.fds[byte / STEPS % CLIENTS], &input);
		settle();
	}

	for (int i = 0; i < CLIENTS; i++)
		leave(&service.fds[i]);
	do {
		release_held();
		settle();
	} while (service.held != NULL);
	fuzz_check(evhttp_get_connection_count(service.http) == 0 &&
	           service.http->budget.total == 0);
	fuzz_check(service.drains_begun <= 1 && service.drains_ended == service.drains_begun);
	evhttp_free(service.http);
	event_base_free(service.base);
	fake_time_stop();
}
