#include "fuzz/http_peer.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/http_struct.h>
#include <event2/keyvalq_struct.h>
#include <eventail.h>

#include "support/fake_time.h"
#include "wire/http_head.h"

enum { LONGEST_MESSAGE = 16384, MOST_CUTS = 100 };

struct http_run run;

static void
take_piece(struct evhttp_request *req, void *unused)
{
	fuzz_check(run.paused == NULL && evbuffer_get_length(req->input_buffer) > 0);
	evbuffer_add_buffer(run.body, req->input_buffer);
	if (run.pauses) {
		fuzz_check(eventail_http_pause_body(req) == 0);
		run.paused = req;
	}
}

void
http_watch_body(struct evhttp_request *req)
{
	if (run.in_pieces)
		evhttp_request_set_chunked_cb(req, take_piece);
}

void
http_transcribe(struct evhttp_request *req)
{
	evbuffer_add_printf(run.transcript, "%d.%d %zu\n", req->major, req->minor,
	                    req->headers_size);
	struct evkeyval *header;
	TAILQ_FOREACH(header, req->input_headers, next) {
		fuzz_check(*header->key != '\0' && strpbrk(header->key, ":\r\n") == NULL);
		fuzz_check(strpbrk(header->value, "\r\n") == NULL);
		evbuffer_add_printf(run.transcript, "%s: %s\n", header->key, header->value);
	}
	evbuffer_add_buffer(run.body, req->input_buffer);
	fuzz_check(evbuffer_get_length(run.body) == req->body_size);
	fuzz_check(!run.small_limits ||
	           (req->headers_size <= SMALL_HEAD && req->body_size <= SMALL_BODY));
	evbuffer_add_buffer(run.transcript, run.body);
}

static void
settle(void)
{
	for (int quiet_turns = 0; quiet_turns < 3; quiet_turns++) {
		event_base_loop(run.base, EVLOOP_NONBLOCK);
		while (evbuffer_read(run.heard, run.fd, -1) > 0)
			quiet_turns = 0;
		if (run.paused != NULL) {
			fuzz_check(eventail_http_resume_body(run.paused) == 0);
			run.paused = NULL;
			quiet_turns = 0;
		}
	}
}

/* A send fails once the library has closed, which the transcript shows. */
static void
say(struct et_span bytes)
{
	send(run.fd, bytes.data, bytes.len, MSG_NOSIGNAL);
	settle();
}

void
http_converse(void)
{
	struct et_span rest = run.message;
	for (int i = 0; run.cuts != 0 && i < MOST_CUTS && rest.len > 0; i++)
		say(fuzz_bytes(&rest, 1 + (i * 7 + run.cuts / 16) % (1 + run.cuts % 16)));
	say(rest);
	say(et_span_of("\n")); /* A fault in a line need not show before the line ends. */
	shutdown(run.fd, SHUT_WR);
	settle();
}

static struct evbuffer *
transcript_of(struct et_span message, uint8_t options, uint8_t cuts, void (*play)(int fd))
{
	int fds[2];
	fuzz_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
	run = (struct http_run){
		.base = event_base_new(),
		.message = message,
		.small_limits = options & 1,
		.in_pieces = options & 2,
		.pauses = options & 4,
		.variant = options / 8,
		.transcript = evbuffer_new(),
		.heard = evbuffer_new(),
		.body = evbuffer_new(),
		.fd = fds[1],
		.cuts = cuts,
	};
	play(fds[0]);
	event_base_free(run.base);
	evbuffer_free(run.heard);
	evbuffer_free(run.body);
	close(run.fd);
	return run.transcript;
}

void
http_compare_runs(struct et_span input, void (*play)(int fd))
{
	uint8_t options = fuzz_byte(&input), cuts = fuzz_byte(&input) | 0x80;
	struct et_span message = fuzz_bytes(&input, LONGEST_MESSAGE);
	fake_time_start();
	struct evbuffer *whole = transcript_of(message, options, 0, play);
	struct evbuffer *cut = transcript_of(message, options, cuts, play);
	fake_time_stop();

	size_t len = evbuffer_get_length(whole);
	fuzz_check(evbuffer_get_length(cut) == len);
	fuzz_check(len == 0 ||
	           memcmp(evbuffer_pullup(whole, -1), evbuffer_pullup(cut, -1), len) == 0);
	evbuffer_free(whole);
	evbuffer_free(cut);
}
