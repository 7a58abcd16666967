#include "browser.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static struct bench_bytes page;

size_t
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

void
serve(const struct bench_client *client, void (*handler)(struct evhttp_request *, void *),
      void *arg)
{
	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = start_server(base, client);
	bench_check(evhttp_del_cb(http, "/page") == 0 &&
	            evhttp_set_cb(http, "/page", handler, arg) == 0);
	event_base_dispatch(base);
}

struct bench_bytes
bytes_of(struct evbuffer *text)
{
	return (struct bench_bytes){ (const char *)evbuffer_pullup(text, -1),
		                     evbuffer_get_length(text) };
}

void
add_chunks(struct evbuffer *out, struct bench_bytes body, size_t size)
{
	for (size_t at = 0; at < body.len; at += size)
		evbuffer_add_printf(out, "%zx\r\n%.*s\r\n", size, (int)size, body.data + at);
	evbuffer_add_printf(out, "0\r\n\r\n");
}

size_t
length_at_last_chunk(struct bench_bytes received)
{
	static const char last[] = "\r\n0\r\n\r\n";
	size_t len = strlen(last);
	return received.len > len && memcmp(received.data + received.len - len, last, len) == 0
	               ? received.len
	               : 0;
}

struct bench_bytes
canned_response(struct bench_bytes body)
{
	char *text;
	int len = asprintf(&text,
	                   "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
	                   "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\nContent-Length: %zu\r\n\r\n%s",
	                   body.len, body.data);
	bench_check(len > 0);
	return (struct bench_bytes){ text, len };
}
