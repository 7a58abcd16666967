#include <sys/socket.h>

#include "scene.h"
#include "support/memory.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static int outcomes, successes;

static void
reply_in_kind(struct evhttp_request *req, void *streams)
{
	ck_assert_str_eq(text_of(req->input_buffer), "body");
	ck_assert_str_eq(evhttp_find_header(req->input_headers, "Host"), "v:1");
	if (streams == NULL) {
		evhttp_send_reply(req, 200, NULL, req->input_buffer);
		return;
	}
	evhttp_send_reply_start(req, 200, NULL);
	evhttp_send_reply_chunk(req, req->input_buffer);
	evhttp_send_reply_end(req);
}

static void
check_response(struct evhttp_request *req, void *code)
{
	outcomes++;
	if (req == NULL || req->response_code == 0 || req->response_code == HTTP_SERVUNAVAIL)
		return;
	ck_assert_int_eq(req->response_code, *(int *)code);
	ck_assert_ptr_nonnull(evhttp_find_header(req->input_headers, "Date"));
	ck_assert_ptr_nonnull(
		strstr(text_of(req->input_buffer), *(int *)code == 200 ? "body" : "</html>"));
	successes++;
}

static bool
post(const char *target, int *code)
{
	struct evhttp_request *req = evhttp_request_new(check_response, code);
	if (req == NULL)
		return false;
	if (evhttp_add_header(req->output_headers, "Host", "v:1") ||
	    evbuffer_add(req->output_buffer, "body", 4)) {
		evhttp_request_free(req);
		return false;
	}
	return evhttp_make_request(conn, req, EVHTTP_REQ_POST, target) == 0;
}

static bool
build_server(void)
{
	struct evhttp *vhost = (http = evhttp_new(base)) ? evhttp_new(base) : NULL;
	if (vhost == NULL)
		return false;
	if (evhttp_add_virtual_host(http, "v", vhost) != 0) {
		evhttp_free(vhost);
		return false;
	}
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	return bound && !evhttp_add_server_alias(vhost, "w") &&
	       !evhttp_set_cb(vhost, "/a", reply_in_kind, NULL) &&
	       !evhttp_set_cb(vhost, "//b", reply_in_kind, "streams") &&
	       !getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address,
	                    &(socklen_t){ sizeof address });
}

static bool
exchange(void)
{
	static int ok = 200, not_found = 404;
	outcomes = successes = 0;
	if ((base = event_base_new()) != NULL && build_server() &&
	    (conn = evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port))) !=
	            NULL) {
		int made = post("/%61", &ok) + post("//b", &ok) + post("/c", &not_found);
		while (outcomes < made)
			ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	}
	scene_tear_down();
	return successes == 3;
}

TEST_OURS(a_refused_allocation_fails_a_request_and_never_alters_one)
{
	refuse_each_allocation(exchange);
}
END_TEST

TEST_OURS(a_trickling_body_costs_about_its_length)
{
	watch_memory();
	server_set_up();
	int fd = ask("POST / HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n");
	long before = live_bytes();
	for (int i = 0; i < 2000; i++)
		send_all(fd, "x", 1);
	ck_assert_int_lt(live_bytes() - before, 32768);
	scene_tear_down();
}
END_TEST

TEST_OURS(chunk_extensions_are_not_kept_along_with_the_body)
{
	enum { ROUNDS = 100, PIECE = 0x300 };
	watch_memory();
	server_set_up();
	struct evbuffer *round = evbuffer_new();
	for (int i = 0; i < 7; i++)
		evbuffer_add_printf(round, "\r\n1;%s\r\nx", repeated("e", 8000));
	evbuffer_add_printf(round, "\r\n%x\r\n%s", PIECE, repeated("x", PIECE));
	const void *bytes = evbuffer_pullup(round, -1);

	int fd = ask(CHUNKED_POST "1\r\nx");
	long before = live_bytes();
	for (int i = 0; i < ROUNDS; i++)
		send_all(fd, bytes, evbuffer_get_length(round));
	ck_assert_int_lt(live_bytes() - before, 4L * ROUNDS * PIECE);
	send_text(fd, "\r\n0\r\n\r\n");
	EXPECT(fd, OK);
	evbuffer_free(round);
	scene_tear_down();
}
END_TEST

#endif
