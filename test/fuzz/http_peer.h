/* The far end of an HTTP connection. It sends the input whole, then again in pieces, and checks
 * that the target's transcript is the same. The input's first byte holds options, and its second
 * chooses the cuts. */
#ifndef TEST_FUZZ_HTTP_PEER_H
#define TEST_FUZZ_HTTP_PEER_H

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#include "fuzz/fuzz.h"

enum { SMALL_HEAD = 120, SMALL_BODY = 20 };

struct http_run {
	struct event_base *base;
	struct et_span message;
	bool small_limits, in_pieces, pauses;
	unsigned variant; /* Below 32, for the target to interpret. */

	struct evbuffer *transcript;
	struct evbuffer *heard; /* What the library sent. */
	struct evbuffer *body;  /* Pieces of the message that is being read. */
	struct evhttp_request *paused;

	/* The rest is the peer's own. */
	int fd;
	uint8_t cuts;
};

extern struct http_run run;

/* `play` gives `fd` to the library, calls http_converse, and frees what it made. */
void http_compare_runs(struct et_span input, void (*play)(int fd));

/* Sends the message and half-closes, running the loop dry after each step. */
void http_converse(void);

/* Gives a request a chunk callback if the options say so. */
void http_watch_body(struct evhttp_request *req);

/* Writes the version, headers and body into the transcript. */
void http_transcribe(struct evhttp_request *req);

#endif
