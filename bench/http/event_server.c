/* The server's cost per request. */
#include "browser.h"

#include <stdio.h>

enum { BUSY = 50, PIECES = 16, UPLOAD_CHUNK = 256, ROUTE_SIZE = 64 };

static void
get(const struct bench_workload *workload)
{
	struct bench_client client = browser(workload->variant, workload->size);
	serve(&client, send_page, NULL);
}

static void
get_and_close(const struct bench_workload *workload)
{
	struct bench_client client = browser(BUSY, SMALL_PAGE);
	client.request =
		BENCH_TEXT("GET /page HTTP/1.1\r\nConnection: close\r\n" BROWSER_HEADERS "\r\n");
	client.reconnect = true;
	serve(&client, send_page, NULL);
}

static void
send_page_now(evutil_socket_t fd, short what, void *req)
{
	send_page(req, NULL);
}

static void
send_page_next_turn(struct evhttp_request *req, void *unused)
{
	struct event_base *base = evhttp_connection_get_base(evhttp_request_get_connection(req));
	bench_check(event_base_once(base, -1, EV_TIMEOUT, send_page_now, req,
	                            &(struct timeval){ 0, 1 }) == 0);
}

static void
get_held(const struct bench_workload *workload)
{
	struct bench_client client = browser(BUSY, SMALL_PAGE);
	serve(&client, send_page_next_turn, NULL);
}

static void
get_with_many_headers(const struct bench_workload *workload)
{
	struct evbuffer *request = evbuffer_new();
	evbuffer_add_printf(request, "GET /page HTTP/1.1\r\n");
	for (long i = 0; i < workload->size; i++)
		evbuffer_add_printf(request, "X-Field-%05ld: value %09u\r\n", i,
		                    bench_random(1000000000));
	evbuffer_add_printf(request, "\r\n");
	struct bench_client client = browser(1, SMALL_PAGE);
	client.request = bytes_of(request);
	serve(&client, send_page, NULL);
}

/* It asks for the middle route, where a list takes its average time. */
static void
get_among_routes(const struct bench_workload *workload)
{
	struct evbuffer *request = evbuffer_new();
	evbuffer_add_printf(request, "GET /api/v1/item/%ld HTTP/1.1\r\n%s\r\n", workload->size / 2,
	                    BROWSER_HEADERS);
	struct bench_client client = browser(BUSY, SMALL_PAGE);
	client.request = bytes_of(request);

	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = start_server(base, &client);
	for (long i = 0; i < workload->size; i++) {
		char path[ROUTE_SIZE];
		snprintf(path, sizeof path, "/api/v1/item/%ld", i);
		bench_check(evhttp_set_cb(http, path, send_page, NULL) == 0);
	}
	event_base_dispatch(base);
}

static void
take_upload(struct evhttp_request *req, void *arg)
{
	const struct bench_bytes *body = arg;
	bench_check(evbuffer_get_length(evhttp_request_get_input_buffer(req)) == body->len);
	send_page(req, NULL);
}

static void
post(const struct bench_workload *workload)
{
	struct bench_bytes body = bench_payload(workload->size);
	struct evbuffer *request = evbuffer_new();
	evbuffer_add_printf(request, "POST /page HTTP/1.1\r\n%s", BROWSER_HEADERS);
	if (workload->variant) {
		evbuffer_add_printf(request, "Transfer-Encoding: chunked\r\n\r\n");
		add_chunks(request, body, workload->variant);
	} else {
		evbuffer_add_printf(request, "Content-Length: %zu\r\n\r\n%s", body.len, body.data);
	}
	struct bench_client client = browser(BUSY, SMALL_PAGE);
	client.request = bytes_of(request);
	serve(&client, take_upload, &body);
}

static void
send_in_pieces(struct evhttp_request *req, void *arg)
{
	const struct bench_bytes *body = arg;
	struct evbuffer *piece = evbuffer_new();
	evhttp_send_reply_start(req, HTTP_OK, "OK");
	for (size_t at = 0; at < body->len; at += body->len / PIECES) {
		evbuffer_add(piece, body->data + at, body->len / PIECES);
		evhttp_send_reply_chunk(req, piece);
	}
	evhttp_send_reply_end(req);
	evbuffer_free(piece);
}

static void
get_chunked(const struct bench_workload *workload)
{
	struct bench_bytes body = bench_payload(workload->size);
	struct evbuffer *framed = evbuffer_new();
	add_chunks(framed, body, body.len / PIECES);
	struct bench_client client = browser(BUSY, SMALL_PAGE);
	client.reply = bytes_of(framed);
	client.reply_length = length_at_last_chunk;
	serve(&client, send_in_pieces, &body);
}

static void
idle_memory(const struct bench_workload *workload)
{
	struct bench_client client = browser(workload->size, SMALL_PAGE);
	client.idle_memory = true;
	serve(&client, send_page, NULL);
}

BENCH_WORKLOADS({ "http/get-1", get, SMALL_PAGE, 1 }, { "http/get-50", get, SMALL_PAGE, BUSY },
                { "http/get-64k", get, 65536, BUSY }, { "http/get-held", get_held },
                { "http/connection-per-request", get_and_close }, { "http/post-1k", post, 1024 },
                { "http/post-64k", post, 65536 },
                { "http/post-chunked", post, 16384, UPLOAD_CHUNK },
                { "http/chunked-1k", get_chunked, 1024 },
                { "http/chunked-64k", get_chunked, 65536 },
                { "http/headers-500", get_with_many_headers, 500 },
                { "http/headers-5000", get_with_many_headers, 5000 },
                { "http/routes-1000", get_among_routes, 1000 },
                { "http/routes-10000", get_among_routes, 10000 },
                { "http/idle-memory", idle_memory, 4000 })
