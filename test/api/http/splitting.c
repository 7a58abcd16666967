/* However the bytes of a stream are split, the result is the same. */
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>

#include "scene.h"

#define POST "POST / HTTP/1.1\r\n"
#define STATUS "HTTP/1.1 200 OK\r\n"
#define CODING "Transfer-Encoding: chunked\r\n\r\n"
#define CODED "Transfer-Encoding=chunked;"
#define CHUNKS "1;x=\"\\\"\"\r\nd\r\n0B\r\n\r\n0\r\n\r\nefgh\r\n2\nij\n0\r\nT: 1\r\n 2\r\n\r\n"
#define TEN "0123456789"

enum { MOST_HEAD = 64, MOST_BODY = 20, RANDOM_SPLITS = 20 };

struct example {
	const char *stream, *result;
	enum { BOTH, OURS } libraries;
};

/* The first piece has `first` bytes, and each later one from 1 to `most`. */
struct split {
	size_t first;
	uint32_t most;
};

static void
send_split(int fd, const char *stream, struct split split)
{
	uint64_t seed = split.most;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	for (size_t len = split.first; *stream != '\0'; len = 1 + random_below(&seed, split.most)) {
		len = strnlen(stream, len);
		send_all(fd, stream, len);
		stream += len;
	}
	shutdown(fd, SHUT_WR);
}

/* Whole, in two at every place, byte by byte, and in random pieces. */
static void
try_splits(const struct example *example, void (*play)(const char *stream, struct split split))
{
	size_t len = strlen(example->stream);
	size_t splits = example->libraries == OURS && on_reference() ? 0 : len + RANDOM_SPLITS;
	for (size_t i = 0; i < splits; i += ON_WINDOWS ? 5 : 1) { /* Wine is slow. */
		struct split split = i < len ? (struct split){ len - i, UINT32_MAX }
		                             : (struct split){ 1, 1 + i - len };
		play(example->stream, split);
		const char *result = story();
		if (strcmp(result, example->result) != 0)
			ck_abort_msg("split %zu,%u gave [%s]", split.first, split.most, result);
	}
	scene_tear_down();
}

static void
note_request(struct evhttp_request *req, void *unused)
{
	note("%s|%s|%s", req->uri, list_of(req->input_headers), text_of(req->input_buffer));
	reply_ok(req);
}

static void
play_client(const char *stream, struct split split)
{
	int fd = ask("");
	send_split(fd, stream, split);
	for (const char *at = hear(fd, CLOSED); (at = strstr(at, "HTTP/1.1 ")) != NULL; at++)
		note("%.3s", at + strlen("HTTP/1.1 "));
	close(fd);
}

static const struct example requests[] = {
	{ "\r\nPOST /a HTTP/1.1\r\nA: 1\r\n 2\nContent-Length: 3\r\n\r\nabc\r\n" GET,
	  "/a|A=1 2;Content-Length=3;|abc /|| 200 200", OURS },
	{ POST CODING CHUNKS GET, "/|" CODED "|d\r\n0\r\n\r\nefghij /|| 200 200", OURS },
	{ GET POST "Content-Length: 3\r\n\r\nab", "/|| 200", BOTH },
	{ GET POST "A: 1\r2\r\n\r\n" GET, "/|| 200 400", BOTH },
	{ POST CODING "2\r\nh\r\n0\r\n\r\n", "400", OURS },
	{ POST CODING "1\r\nhi\r\n0\r\n\r\n", "400", OURS },
	/* At each limit, and one byte over. */
	{ POST "A: " TEN TEN TEN TEN "012345\r\n\r\n", "/|A=" TEN TEN TEN TEN "012345;| 200",
	  OURS },
	{ POST "A: " TEN TEN TEN TEN "0123456\r\n\r\n", "400", BOTH },
	{ POST CODING "a\r\n" TEN "\r\na\r\n" TEN "\r\n0\r\n\r\n", "/|" CODED "|" TEN TEN " 200",
	  BOTH },
	{ POST CODING "a\r\n" TEN "\r\nb\r\n" TEN "!\r\n0\r\n\r\n", "413", BOTH },
};

TEST_EACH(requests_and_their_chunks, COUNT(requests))
{
	server_set_up();
	evhttp_set_max_headers_size(http, MOST_HEAD);
	evhttp_set_max_body_size(http, MOST_BODY);
	evhttp_set_gencb(http, note_request, NULL);
	try_splits(&requests[_i], play_client);
}

static bool finished;

static void
note_response(struct evhttp_request *req, void *unused)
{
	finished = true;
	if (req != NULL)
		note("%d|%s|%s|%s", req->response_code, req->response_code_line,
		     list_of(req->input_headers), text_of(req->input_buffer));
}

/* A client's chunk callback gets whole chunks, so its calls are the same too. */
static int
take_chunks(struct evhttp_request *req, void *unused)
{
	if (evhttp_find_header(req->input_headers, "Transfer-Encoding") != NULL)
		evhttp_request_set_chunked_cb(req, note_chunk);
	return 0;
}

static void
play_server(const char *stream, struct split split)
{
	use_connection(
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port)));
	evhttp_connection_set_closecb(conn, NULL, NULL);
	evhttp_connection_set_max_headers_size(conn, MOST_HEAD);
	evhttp_connection_set_max_body_size(conn, MOST_BODY);
	struct evhttp_request *req = evhttp_request_new(note_response, NULL);
	evhttp_request_set_error_cb(req, note_error);
	evhttp_request_set_header_cb(req, take_chunks);
	finished = false;
	make(req, EVHTTP_REQ_GET, "/");
	int fd = answer("");
	send_split(fd, stream, split);
	RUN_UNTIL(finished);
	close(fd);
}

static const struct example responses[] = {
	{ "HTTP/1.1 103 Early\r\nB: 1\r\n\r\n" STATUS "A: 1\n\t2\r\nContent-Length: 3\r\n\r\nabc!",
	  "200|OK|A=1 2;Content-Length=3;|abc", OURS },
	{ STATUS CODING CHUNKS, "chunk:d chunk:\r\n0\r\n\r\nefgh chunk:ij 200|OK|" CODED "|",
	  OURS },
	{ "HTTP/1.0 200\r\n\r\n" TEN TEN, "200|||" TEN TEN, BOTH },
	{ "HTTP/1.0 200\r\n\r\n" TEN TEN "!", "error:TOO_LONG", BOTH },
	{ STATUS "Content-Length: 3\r\n\r\nab", "error:EOF", BOTH },
	{ STATUS CODING "1\r\na\r\n2\r\nb", "chunk:a error:EOF", BOTH },
	{ STATUS CODING "1\r\na\r\nzz\r\n", "chunk:a error:INVALID", OURS },
};

TEST_EACH(responses_and_their_chunks, COUNT(responses))
{
	client_set_up();
	try_splits(&responses[_i], play_server);
}
