/* What clients send to a web server: pipelined requests, forms and uploads. */
#include <event2/keyvalq_struct.h>

#include "http/browser.h"

enum { CLIENTS = 20, PIPELINED = 16, FIELDS = 20 };

static size_t
length_of_all_responses(struct bench_bytes received)
{
	size_t whole = 0;
	for (int i = 0; i < PIPELINED; i++) {
		if (whole >= received.len)
			return 0;
		size_t len = announced_length(
			(struct bench_bytes){ received.data + whole, received.len - whole });
		if (len == 0)
			return 0;
		whole += len;
	}
	return whole;
}

static void
pipeline(const struct bench_workload *workload)
{
	struct evbuffer *requests = evbuffer_new();
	for (int i = 0; i < PIPELINED; i++)
		evbuffer_add_printf(requests,
		                    "GET /page?id=%d HTTP/1.1\r\nHost: www.example.test\r\n"
		                    "User-Agent: mirror/2.6\r\nAccept: */*\r\n\r\n",
		                    i);
	struct bench_client client = browser(CLIENTS, SMALL_PAGE);
	client.request = bytes_of(requests);
	client.reply_length = length_of_all_responses;
	serve(&client, send_page, NULL);
}

static struct bench_client
poster(long connections, const char *type, struct bench_bytes body)
{
	struct evbuffer *request = evbuffer_new();
	evbuffer_add_printf(
		request, "POST /page HTTP/1.1\r\n%sContent-Type: %s\r\nContent-Length: %zu\r\n\r\n",
		BROWSER_HEADERS, type, body.len);
	evbuffer_add(request, body.data, body.len);
	struct bench_client client = browser(connections, SMALL_PAGE);
	client.request = bytes_of(request);
	return client;
}

static void
take_form(struct evhttp_request *req, void *unused)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(req);
	struct evkeyvalq fields;
	bench_check(evbuffer_add(body, "", 1) == 0);
	bench_check(evhttp_parse_query_str((char *)evbuffer_pullup(body, -1), &fields) == 0);
	const char *value = evhttp_find_header(&fields, "field10");
	bench_check(value != NULL && strcmp(value, "some text, no. 10") == 0);
	evhttp_clear_headers(&fields);
	send_page(req, NULL);
}

static void
post_form(const struct bench_workload *workload)
{
	struct evbuffer *form = evbuffer_new();
	for (int i = 0; i < FIELDS; i++)
		evbuffer_add_printf(form, "%sfield%d=some+text%%2C+no.+%d", i > 0 ? "&" : "", i, i);
	struct bench_client client =
		poster(CLIENTS, "application/x-www-form-urlencoded", bytes_of(form));
	serve(&client, take_form, NULL);
}

/* Takes the body out a block at a time, as on its way to a file or a parser. */
static void
take_upload(struct evhttp_request *req, void *arg)
{
	static char block[64 * KIB];
	const struct bench_bytes *sent = arg;
	size_t total = 0;
	for (int len;
	     (len = evbuffer_remove(evhttp_request_get_input_buffer(req), block, sizeof block)) > 0;
	     total += len)
		bench_check(block[0] == sent->data[total]);
	bench_check(total == sent->len);
	send_page(req, NULL);
}

static void
upload(const struct bench_workload *workload)
{
	struct bench_bytes body = bench_payload(workload->size);
	struct bench_client client = poster(1, "application/octet-stream", body);
	serve(&client, take_upload, &body);
}

BENCH_WORKLOADS({ "web/pipelined-16", pipeline }, { "web/form", post_form },
                { "web/upload-1m", upload, MIB }, { "web/upload-16m", upload, 16L * MIB })
