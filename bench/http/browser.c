#include "browser.h"

#include <signal.h>
#include <stdlib.h>

static struct bench_bytes page;

static size_t
announced_length(struct bench_bytes received)
{
	static const char status[] = "HTTP/1.1 200 ", name[] = "\r\nContent-Length: ";
	const char *end = memmem(received.data, received.len, "\r\n\r\n", 4);
	if (end == NULL)
		return 0;
	size_t head = (size_t)(end - received.data) + 4;
	const char *length = memmem(received.data, head, name, strlen(name));
	bench_check(length != NULL && memcmp(received.data, status, strlen(status)) == 0);
	return head + strtoul(length + strlen(name), NULL, 10);
}

struct bench_client
browser(long connections, size_t size)
{
	page = bench_payload(size);
	return (struct bench_client){ .connections = connections,
		                      .request = BENCH_TEXT(BROWSER_GET),
		                      .reply = page,
		                      .reply_length = announced_length };
}

void
send_page(struct evhttp_request *req, void *unused)
{
	struct evbuffer *body = evbuffer_new();
	bench_check(body != NULL && evbuffer_add(body, page.data, page.len) == 0);
	evhttp_add_header(evhttp_request_get_output_headers(req), "Content-Type", "text/plain");
	evhttp_send_reply(req, HTTP_OK, "OK", body);
	evbuffer_free(body);
}

struct evhttp *
start_server(struct event_base *base, const struct bench_client *client)
{
	signal(SIGPIPE, SIG_IGN);
	struct evhttp *http = evhttp_new(base);
	bench_check(http != NULL && evhttp_accept_socket(http, bench_start_client(client)) == 0);
	bench_check(evhttp_set_cb(http, "/page", send_page, NULL) == 0);
	return http;
}
