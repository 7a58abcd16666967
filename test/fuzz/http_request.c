/* However a client's bytes are cut, a server's handler gets the same requests and the client the
 * same replies, and the connection ends with the input. */
#include "http/server/server.h"

#include <stdlib.h>

#include "fuzz/http_peer.h"

enum { STREAMS = 1, ANY_METHOD = 2 };

static int
watch_request(struct evhttp_request *req, void *unused)
{
	http_watch_body(req);
	return 0;
}

static void
reply(struct evhttp_request *req, void *unused)
{
	fuzz_check(strpbrk(req->uri, "\r\n") == NULL);
	evbuffer_add_printf(run.transcript, "%#x %s ", req->type, req->uri);
	http_transcribe(req);
	evbuffer_add(req->output_buffer, "ok\n", 3);
	if (run.variant & STREAMS) {
		evhttp_send_reply_start(req, HTTP_OK, NULL);
		evhttp_send_reply_end(req);
	} else {
		evhttp_send_reply(req, HTTP_OK, NULL, NULL);
	}
}

/* Leaves out the date, and the 100 that only a client still holding its body gets. */
static void
transcribe_replies(void)
{
	for (char *line; (line = evbuffer_readln(run.heard, NULL, EVBUFFER_EOL_CRLF)); free(line)) {
		if (*line != '\0' && strncmp(line, "Date: ", 6) != 0 &&
		    strcmp(line, "HTTP/1.1 100 Continue") != 0)
			evbuffer_add_printf(run.transcript, "%s\n", line);
	}
}

static void
serve(int fd)
{
	struct evhttp *http = evhttp_new(run.base), *vhost = evhttp_new(run.base);
	evhttp_add_virtual_host(http, "*.test", vhost);
	evhttp_set_cb(vhost, "/a b", reply, NULL);
	evhttp_set_gencb(http, reply, NULL);
	if (run.in_pieces)
		evhttp_set_newreqcb(http, watch_request, NULL);
	if (run.variant & ANY_METHOD)
		evhttp_set_allowed_methods(http, 0xffff);
	if (run.small_limits) {
		evhttp_set_max_headers_size(http, SMALL_HEAD);
		evhttp_set_max_body_size(http, SMALL_BODY);
	}

	const struct sockaddr peer = { .sa_family = AF_UNIX };
	et_http_serve(http, NULL, fd, &peer, sizeof peer);
	http_converse();
	fuzz_check(evhttp_get_connection_count(http) == 0);
	evhttp_free(http);
	transcribe_replies();
}

FUZZ_TARGET(http_request)
{
	http_compare_runs(input, serve);
}
