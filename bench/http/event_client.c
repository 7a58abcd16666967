/* The client's cost per request, against a child that sends one fixed response. */
#include "browser.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BATCH = 16 };

struct client {
	struct event_base *base;
	struct evhttp_connection *connection;
	size_t page_size;
	long completed;
};

static _Noreturn void
respond_for_ever(int listener, size_t page_size)
{
	struct evbuffer *response = evbuffer_new();
	evbuffer_add_printf(
		response,
		"HTTP/1.1 200 OK\r\nServer: bench\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n"
		"Content-Type: text/plain\r\nCache-Control: max-age=60\r\nETag: \"5d8c72a5\"\r\n"
		"Content-Length: %zu\r\n\r\n%s",
		page_size, bench_payload(page_size).data);
	ssize_t len = (ssize_t)evbuffer_get_length(response);
	const void *bytes = evbuffer_pullup(response, -1);

	fcntl(listener, F_SETFL, 0);
	int fd = accept(listener, NULL, NULL);
	char request[4096];
	while (recv(fd, request, sizeof request, 0) > 0 &&
	       send(fd, bytes, len, MSG_NOSIGNAL) == len)
		continue;
	_exit(0);
}

static void ask(struct client *client);

static void
on_response(struct evhttp_request *req, void *arg)
{
	struct client *client = arg;
	bench_check(req != NULL && evhttp_request_get_response_code(req) == HTTP_OK);
	bench_check(evbuffer_get_length(evhttp_request_get_input_buffer(req)) == client->page_size);
	ask(client);
	if (++client->completed == BATCH)
		event_base_loopbreak(client->base);
}

static void
ask(struct client *client)
{
	struct evhttp_request *req = evhttp_request_new(on_response, client);
	bench_check(req != NULL);
	evhttp_add_header(evhttp_request_get_output_headers(req), "Host", "www.example.test");
	evhttp_add_header(evhttp_request_get_output_headers(req), "Accept", "*/*");
	bench_check(evhttp_make_request(client->connection, req, EVHTTP_REQ_GET, "/page?id=42") ==
	            0);
}

static long
run_batch(void *arg)
{
	struct client *client = arg;
	client->completed = 0;
	bench_check(event_base_dispatch(client->base) == 0);
	return client->completed;
}

/* `variant` requests are always queued. */
static void
fetch(const struct bench_workload *workload)
{
	int listener = bench_listen(SOCK_STREAM);
	pid_t child = fork();
	bench_check(child >= 0);
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		respond_for_ever(listener, workload->size);
	}

	static struct client client;
	client.base = bench_new_base(NULL);
	client.page_size = workload->size;
	client.connection =
		evhttp_connection_base_new(client.base, NULL, "127.0.0.1", bench_port(listener));
	bench_check(client.connection != NULL);
	for (int i = 0; i < workload->variant; i++)
		ask(&client);
	bench_measure(run_batch, &client);
}

BENCH_WORKLOADS({ "http/client", fetch, SMALL_PAGE, 1 }, { "http/client-64k", fetch, 65536, 1 },
                { "http/client-queue-10000", fetch, SMALL_PAGE, 10000 })
