/*
 * An upload of any size in constant memory:
 *
 *	cc http_upload.c $(pkg-config --cflags --libs libevent)
 *
 * The server hands each piece to a slow store, and pauses the body until the store is ready for
 * more. The client, in the same process, sends 64 MiB, or as many MiB as the argument says.
 */
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/http_struct.h>
#include <eventail.h>

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MIB = 1 << 20 };

struct upload {
	struct evhttp_request *req;
	struct event *stored; /* Stands in for a disk, a thread or another server. */
	ev_uint64_t total;
	size_t largest_piece;
};

static struct event_base *base;
static bool all_stored;

static void
store_is_ready(evutil_socket_t fd, short what, void *arg)
{
	struct upload *upload = arg;
	eventail_http_resume_body(upload->req);
}

static void
store_piece(struct evhttp_request *req, void *arg)
{
	struct upload *upload = arg;
	size_t size = evbuffer_get_length(evhttp_request_get_input_buffer(req));
	upload->total += size;
	if (size > upload->largest_piece)
		upload->largest_piece = size;
	eventail_http_pause_body(req);
	event_add(upload->stored, &(struct timeval){ 0, 0 });
}

static void
end_upload(struct upload *upload, int code)
{
	evhttp_send_reply(upload->req, code, NULL, NULL);
	event_free(upload->stored);
	free(upload);
}

static void
abandon_upload(struct evhttp_request *req, void *upload)
{
	end_upload(upload, HTTP_BADREQUEST);
}

/* The handler runs when the last piece has been stored. */
static void
finish_upload(struct evhttp_request *req, void *unused)
{
	struct upload *upload = req->cb_arg;
	printf("stored %llu MiB, at most %zu KiB at a time\n",
	       (unsigned long long)upload->total / MIB, upload->largest_piece / 1024);
	end_upload(upload, upload->largest_piece <= MIB ? HTTP_CREATED : HTTP_INTERNAL);
}

static int
begin_upload(struct evhttp_request *req, void *unused)
{
	struct upload *upload = calloc(1, sizeof *upload);
	if (upload == NULL ||
	    (upload->stored = evtimer_new(base, store_is_ready, upload)) == NULL) {
		free(upload);
		return -1;
	}
	upload->req = req;
	req->cb_arg = upload;
	evhttp_request_set_chunked_cb(req, store_piece);
	return eventail_http_set_gone_cb(req, abandon_upload, upload);
}

static int
watch_request(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_header_cb(req, begin_upload);
	return 0;
}

static void
take_response(struct evhttp_request *req, void *unused)
{
	all_stored = req != NULL && evhttp_request_get_response_code(req) == HTTP_CREATED;
	event_base_loopbreak(base);
}

int
main(int argc, char **argv)
{
	base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	evhttp_set_newreqcb(http, watch_request, NULL);
	evhttp_set_gencb(http, finish_upload, NULL);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	struct sockaddr_in at = { 0 };
	if (bound == NULL || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&at,
	                                 &(socklen_t){ sizeof at }) != 0)
		return EXIT_FAILURE;

	static char zeros[MIB];
	struct evhttp_request *put = evhttp_request_new(take_response, NULL);
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 64; left > 0; left--)
		evbuffer_add_reference(evhttp_request_get_output_buffer(put), zeros, MIB, NULL,
		                       NULL);
	struct evhttp_connection *client =
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(at.sin_port));
	if (evhttp_make_request(client, put, EVHTTP_REQ_PUT, "/backup") == 0)
		event_base_dispatch(base);

	evhttp_connection_free(client);
	evhttp_free(http);
	event_base_free(base);
	return all_stored ? EXIT_SUCCESS : EXIT_FAILURE;
}
