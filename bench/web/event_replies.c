/* What a web server sends: files, large bodies, streams, and events to many clients. */
#include <sys/socket.h>

#include "files.h"

enum { CLIENTS = 20, CLIENTS_OF_LARGE = 4, PIECES = 16, SUBSCRIBERS = 200, EVENT_SIZE = 100 };

static struct bench_client
downloader(size_t size)
{
	return browser(size < MIB ? CLIENTS : CLIENTS_OF_LARGE, size);
}

static void
get_file(const struct bench_workload *workload)
{
	struct bench_client client = downloader(workload->size);
	serve(&client, send_file,
	      &(struct served_file){ store_file(client.reply), workload->variant });
}

static void
send_by_reference(struct evhttp_request *req, void *arg)
{
	const struct bench_bytes *page = arg;
	struct evbuffer *body = evhttp_request_get_output_buffer(req);
	bench_check(evbuffer_add_reference(body, page->data, page->len, NULL, NULL) == 0);
	evhttp_send_reply(req, HTTP_OK, "OK", NULL);
}

static void
get_large(const struct bench_workload *workload)
{
	struct bench_client client = downloader(workload->size);
	serve(&client, workload->variant ? send_by_reference : send_page, &client.reply);
}

/* Streams */

static struct bench_bytes streamed;

struct stream {
	struct evhttp_request *req;
	size_t sent;
};

static void
send_chunk(struct evhttp_request *req, struct bench_bytes bytes,
           void (*sent)(struct evhttp_connection *, void *), void *arg)
{
	struct evbuffer *chunk = evbuffer_new();
	bench_check(chunk != NULL && evbuffer_add(chunk, bytes.data, bytes.len) == 0);
	evhttp_send_reply_chunk_with_cb(req, chunk, sent, arg);
	evbuffer_free(chunk);
}

/* Each piece waits for the one before to be written. */
static void
send_next_piece(struct evhttp_connection *connection, void *arg)
{
	struct stream *stream = arg;
	if (stream->sent == streamed.len) {
		evhttp_send_reply_end(stream->req);
		return;
	}
	struct bench_bytes piece = { streamed.data + stream->sent, streamed.len / PIECES };
	stream->sent += piece.len;
	send_chunk(stream->req, piece, send_next_piece, stream);
}

/* No more than CLIENTS are under way at once. */
static void
start_stream(struct evhttp_request *req, void *unused)
{
	static struct stream streams[CLIENTS];
	static unsigned started;
	struct stream *stream = &streams[started++ % CLIENTS];
	*stream = (struct stream){ req, 0 };
	evhttp_send_reply_start(req, HTTP_OK, "OK");
	send_next_piece(NULL, stream);
}

static void
get_streamed(const struct bench_workload *workload)
{
	struct evbuffer *framed = evbuffer_new();
	streamed = bench_payload(workload->size);
	add_chunks(framed, streamed, streamed.len / PIECES);
	struct bench_client client = browser(CLIENTS, SMALL_PAGE);
	client.reply = bytes_of(framed);
	client.reply_length = length_at_last_chunk;
	serve(&client, start_stream, NULL);
}

/* Server-sent events */

static struct evhttp_request *subscribers[SUBSCRIBERS];
static int subscriber_count;

static void
subscribe(struct evhttp_request *req, void *unused)
{
	bench_check(subscriber_count < SUBSCRIBERS);
	subscribers[subscriber_count++] = req;
	evhttp_add_header(evhttp_request_get_output_headers(req), "Content-Type",
	                  "text/event-stream");
	evhttp_send_reply_start(req, HTTP_OK, "OK");
}

static void
publish(struct evhttp_request *req, void *unused)
{
	for (int i = 0; i < subscriber_count; i++)
		send_chunk(subscribers[i], streamed, NULL, NULL);
	evhttp_send_reply(req, HTTP_NOCONTENT, "No Content", NULL);
}

/* Sends a request whose response is a head alone, so far, and reads that. */
static void
ask_for_head(int fd, struct bench_bytes request)
{
	char head[KIB];
	bench_check(send(fd, request.data, request.len, 0) == (ssize_t)request.len);
	ssize_t len = recv(fd, head, sizeof head, 0);
	bench_check(len > 12 && memcmp(head, "HTTP/1.1 20", 11) == 0 &&
	            memcmp(head + len - 4, "\r\n\r\n", 4) == 0);
}

static long
hear_one_event(void *arg)
{
	enum { SIZE_LINE = sizeof "64\r\n" - 1 };
	char chunk[SIZE_LINE + EVENT_SIZE + 2];
	const int *fds = arg;
	ask_for_head(fds[SUBSCRIBERS], BENCH_TEXT("GET /publish HTTP/1.1\r\nHost: a.test\r\n\r\n"));
	for (int i = 0; i < SUBSCRIBERS; i++) {
		bench_check(recv(fds[i], chunk, sizeof chunk, MSG_WAITALL) == sizeof chunk);
		bench_check(memcmp(chunk + SIZE_LINE, streamed.data, EVENT_SIZE) == 0);
	}
	return SUBSCRIBERS;
}

static void
listen_to_events(uint16_t port, const void *unused)
{
	int fds[SUBSCRIBERS + 1];
	for (int i = 0; i <= SUBSCRIBERS; i++)
		fds[i] = bench_connect(SOCK_STREAM, port);
	for (int i = 0; i < SUBSCRIBERS; i++)
		ask_for_head(fds[i], BENCH_TEXT(BROWSER_GET));
	bench_measure(hear_one_event, fds);
}

static void
send_events(const struct bench_workload *workload)
{
	streamed = bench_payload(EVENT_SIZE);
	int listener = bench_listen(SOCK_STREAM);
	bench_fork_client(listener, listen_to_events, NULL);
	struct event_base *base = bench_new_base(NULL);
	struct evhttp *http = evhttp_new(base);
	bench_check(http != NULL && evhttp_accept_socket(http, listener) == 0);
	bench_check(evhttp_set_cb(http, "/page", subscribe, NULL) == 0);
	bench_check(evhttp_set_cb(http, "/publish", publish, NULL) == 0);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "web/file-4k", get_file, 4L * KIB }, { "web/file-64k", get_file, 64L * KIB },
                { "web/file-2m", get_file, 2L * MIB },
                { "web/sendfile-4k", get_file, 4L * KIB, true },
                { "web/sendfile-64k", get_file, 64L * KIB, true },
                { "web/sendfile-2m", get_file, 2L * MIB, true },
                { "web/copied-1m", get_large, MIB }, { "web/referenced-1m", get_large, MIB, true },
                { "web/streamed", get_streamed, 64L * KIB }, { "web/events-200", send_events })
