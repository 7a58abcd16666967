/* The server and the browser's request that the HTTP workloads share. */
#ifndef BENCH_HTTP_BROWSER_H
#define BENCH_HTTP_BROWSER_H

#include "harness/client.h"
#include "harness/event_base.h"

#include <event2/buffer.h>
#include <event2/http.h>

#define BROWSER_HEADERS                                                                            \
	"Host: www.example.test:8080\r\n"                                                          \
	"Connection: keep-alive\r\n"                                                               \
	"Upgrade-Insecure-Requests: 1\r\n"                                                         \
	"User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\r\n"   \
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\n"              \
	"Sec-Fetch-Site: same-origin\r\n"                                                          \
	"Sec-Fetch-Mode: navigate\r\n"                                                             \
	"Sec-Fetch-Dest: document\r\n"                                                             \
	"Referer: http://www.example.test:8080/start\r\n"                                          \
	"Accept-Encoding: gzip, deflate, br\r\n"                                                   \
	"Accept-Language: en-GB,en;q=0.9\r\n"                                                      \
	"Cookie: session=6f1c0a9e52b84d7f; theme=dark\r\n"
#define BROWSER_GET "GET /page?id=42 HTTP/1.1\r\n" BROWSER_HEADERS "\r\n"

enum { SMALL_PAGE = 128, KIB = 1024, MIB = 1024 * KIB };

/* A client that asks for a page of `size` bytes. */
struct bench_client browser(long connections, size_t size);

/* Starts the client, and makes a server for it that gives that page for "/page". */
struct evhttp *start_server(struct event_base *base, const struct bench_client *client);

void send_page(struct evhttp_request *req, void *unused);

/* Starts the client, and serves "/page" to it with `handler`. */
void serve(const struct bench_client *client, void (*handler)(struct evhttp_request *, void *),
           void *arg);

/* For a client's reply_length: by Content-Length, and by the last chunk. */
size_t announced_length(struct bench_bytes received);
size_t length_at_last_chunk(struct bench_bytes received);

/* Appends `body` in chunks of `size`, and the last chunk. */
void add_chunks(struct evbuffer *out, struct bench_bytes body, size_t size);

/* The buffer is never freed, since the run ends with its client. */
struct bench_bytes bytes_of(struct evbuffer *text);

/* A whole response, as long as evhttp's. */
struct bench_bytes canned_response(struct bench_bytes body);

#endif
