/* However a server's bytes are cut, a client's request has the same outcome, and just one. */
#include <sys/queue.h>

#include <event2/bufferevent.h>
#include <event2/http_struct.h>
#include <eventail.h>

#include "fuzz/http_peer.h"

enum { METHOD_BITS = 3, EXPECTS_CONTINUE = 4, STREAMS = 8, HAS_DEADLINE = 16 };

static int
note_head(struct evhttp_request *req, void *unused)
{
	evbuffer_add_printf(run.transcript, "%d %s\n", req->response_code, req->response_code_line);
	return 0;
}

static void
note_error(enum evhttp_request_error error, void *unused)
{
	evbuffer_add_printf(run.transcript, "error %d\n", error);
}

static void
note_done(struct evhttp_request *req, void *outcomes)
{
	fuzz_check(run.paused == NULL);
	++*(int *)outcomes;
	if (req != NULL)
		http_transcribe(req);
}

static void
end_body(struct evhttp_request *req, void *unused)
{
	eventail_http_end_body(req);
}

static void
ask(int fd)
{
	static const enum evhttp_cmd_type methods[] = { EVHTTP_REQ_GET, EVHTTP_REQ_HEAD,
		                                        EVHTTP_REQ_POST, EVHTTP_REQ_CONNECT };
	struct evhttp_connection *conn = evhttp_connection_base_bufferevent_reuse_new(
		run.base, NULL, bufferevent_socket_new(run.base, fd, 0));
	if (run.small_limits) {
		evhttp_connection_set_max_headers_size(conn, SMALL_HEAD);
		evhttp_connection_set_max_body_size(conn, SMALL_BODY);
	}

	int outcomes = 0;
	struct evhttp_request *req = evhttp_request_new(note_done, &outcomes);
	evhttp_request_set_header_cb(req, note_head);
	evhttp_request_set_error_cb(req, note_error);
	http_watch_body(req);
	if (run.variant & EXPECTS_CONTINUE) {
		evhttp_add_header(req->output_headers, "Expect", "100-continue");
		evbuffer_add(req->output_buffer, "body", 4);
	}
	if (run.variant & STREAMS)
		fuzz_check(eventail_http_stream_body(req, end_body, NULL) == 0);
	if (run.variant & HAS_DEADLINE)
		fuzz_check(eventail_http_set_deadline(req, &(struct timeval){ 1000, 0 }) == 0);
	fuzz_check(evhttp_make_request(conn, req, methods[run.variant & METHOD_BITS], "/") == 0);
	http_converse();
	fuzz_check(outcomes == 1);
	evhttp_connection_free(conn);
}

FUZZ_TARGET(http_response)
{
	http_compare_runs(input, ask);
}
