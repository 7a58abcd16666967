/* Each callback by each thing that a program may do from inside it. */
#include <eventail.h>
#include <sys/socket.h>

#include "scene.h"
#include "support/memory.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static int chosen_place, chosen_action, acts, closes;

static void
tear_down(void)
{
	scene_tear_down();
	ck_assert_int_eq(acts, 1);
	ck_assert_int_eq(live_blocks(), 0);
}

TEST_FIXTURE(watch_memory, tear_down)

static bool
is_time_to_act(int place)
{
	return place == chosen_place && acts == 0 && ++acts;
}

/* The server */

enum { MAKER, NEW, HEADER, CHUNK, HANDLER, DRAINED, COMPLETE, GONE, ERROR, PAGE, CLOSE, PLACES };
enum { FREE_SERVER, FREE_CONNECTION, FREE_REQUEST, CANCEL, REPLY, DELETE_SOCKET, CHANGE, ACTIONS };

static struct evhttp_request *request; /* While the program may still use it. */
static struct evhttp_connection *served;
static int connections;

static void
delete_socket(struct evhttp_bound_socket *bound, void *unused)
{
	evhttp_del_accept_socket(http, bound);
}

static void
change_settings(struct evhttp_connection *evcon)
{
	evhttp_connection_set_timeout(evcon, 100);
	evhttp_connection_set_max_headers_size(evcon, 1000);
	evhttp_connection_set_max_body_size(evcon, 1000);
	evhttp_connection_set_retries(evcon, 1);
}

static void
act_as_server(int place)
{
	if (!is_time_to_act(place))
		return;
	struct evhttp_request *req = request;
	if (chosen_action <= REPLY)
		request = NULL;

	if (chosen_action == FREE_SERVER) {
		evhttp_free(http);
		http = NULL;
	} else if (chosen_action == FREE_CONNECTION && served != NULL) {
		evhttp_connection_free(served);
	} else if (chosen_action == FREE_REQUEST && req != NULL) {
		evhttp_request_free(req);
	} else if (chosen_action == CANCEL && req != NULL) {
		evhttp_cancel_request(req);
	} else if (chosen_action == REPLY && req != NULL) {
		evhttp_send_error(req, HTTP_INTERNAL, NULL);
	} else if (chosen_action == DELETE_SOCKET) {
		evhttp_foreach_bound_socket(http, delete_socket, NULL);
	} else if (chosen_action == CHANGE) {
		evhttp_del_cb(http, "/");
		evhttp_set_bevcb(http, NULL, NULL);
		evhttp_set_errorcb(http, NULL, NULL);
		if (served != NULL)
			change_settings(served);
	}
}

static struct bufferevent *
on_accept(struct event_base *on, void *unused)
{
	act_as_server(MAKER);
	return bufferevent_socket_new(on, -1, 0);
}

static int
on_header(struct evhttp_request *req, void *unused)
{
	act_as_server(HEADER);
	return 0;
}

static void
on_chunk(struct evhttp_request *req, void *unused)
{
	act_as_server(CHUNK);
}

static void
on_complete(struct evhttp_request *req, void *unused)
{
	request = req;
	act_as_server(COMPLETE);
	request = NULL;
}

static void
on_error(enum evhttp_request_error error, void *unused)
{
	act_as_server(ERROR);
}

static int
on_page(struct evhttp_request *req, struct evbuffer *page, int code, const char *reason, void *arg)
{
	act_as_server(PAGE);
	return -1;
}

static void
on_close(struct evhttp_connection *evcon, void *unused)
{
	closes++;
	request = NULL;
	act_as_server(CLOSE);
	served = NULL;
}

static void
end_reply(void)
{
	struct evhttp_request *req = request;
	request = NULL;
	if (req != NULL)
		evhttp_send_reply_end(req);
}

static void
on_drained(struct evhttp_connection *evcon, void *unused)
{
	act_as_server(DRAINED);
	end_reply();
}

static void
on_gone(struct evhttp_request *req, void *unused)
{
	act_as_server(GONE);
	end_reply();
}

static void
handle(struct evhttp_request *req, void *unused)
{
	act_as_server(HANDLER);
	if (request != NULL && chosen_place == GONE) {
		eventail_http_set_gone_cb(req, on_gone, NULL);
	} else if (request != NULL) {
		evhttp_send_reply_start(req, HTTP_OK, NULL);
		evbuffer_add(req->input_buffer, "ok", 2);
		evhttp_send_reply_chunk_with_cb(req, req->input_buffer, on_drained, NULL);
	}
}

static int
on_new(struct evhttp_request *req, void *unused)
{
	request = req;
	connections += served == NULL;
	served = req->evcon;
	evhttp_connection_set_closecb(served, on_close, NULL);
	evhttp_request_set_header_cb(req, on_header);
	evhttp_request_set_chunked_cb(req, on_chunk);
	evhttp_request_set_error_cb(req, on_error);
	evhttp_request_set_on_complete_cb(req, on_complete, NULL);
	act_as_server(NEW);
	return 0;
}

TEST_OURS_EACH(a_servers_callback_may_do_anything, PLACES *ACTIONS)
{
	chosen_place = _i / ACTIONS;
	chosen_action = _i % ACTIONS;
	server_set_up();
	evhttp_set_bevcb(http, on_accept, NULL);
	evhttp_set_newreqcb(http, on_new, NULL);
	evhttp_set_errorcb(http, on_page, NULL);
	evhttp_set_cb(http, "/", handle, NULL);
	evhttp_set_gencb(http, handle, NULL);

	bool malformed = chosen_place == ERROR || chosen_place == PAGE;
	int fd = ask(malformed ? CHUNKED_POST "1\r\na\r\n?\r\n"
	                       : CHUNKED_POST "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
	if (chosen_place != GONE)
		hear(fd, "0\r\n\r\n");
	shutdown(fd, SHUT_WR);
	ck_assert_ptr_nonnull(strstr(hear(fd, CLOSED), CLOSED));
	ck_assert_int_eq(closes, connections);
	ck_assert(http == NULL || evhttp_get_connection_count(http) == 0);
}

/* The client */

enum { GOT_HEADER, GOT_CHUNK, GOT_RESPONSE, GOT_ERROR, GOT_NOTHING, GOT_CLOSE, CLIENT_PLACES };
enum { HANG_UP, CANCEL_FIRST, FREE_FIRST, CANCEL_SECOND, ASK_AGAIN, RETUNE, CLIENT_ACTIONS };

/* They are owned, so each is valid until it is freed here. */
static struct asked {
	struct evhttp_request *req;
	int outcomes;
} asked[3];

static void make_request(struct asked *one);

static void
act_as_client(int place)
{
	if (!is_time_to_act(place))
		return;
	struct evhttp_connection *evcon = conn;
	struct evhttp_request *first = asked[0].req;
	if (chosen_action == HANG_UP) {
		conn = NULL;
		evhttp_connection_free(evcon);
	} else if (chosen_action == CANCEL_FIRST) {
		evhttp_cancel_request(first);
	} else if (chosen_action == FREE_FIRST) {
		asked[0].req = NULL;
		evhttp_request_free(first);
	} else if (chosen_action == CANCEL_SECOND) {
		evhttp_cancel_request(asked[1].req);
	} else if (chosen_action == ASK_AGAIN) {
		make_request(&asked[2]);
	} else {
		change_settings(evcon);
	}
}

static int
got_header(struct evhttp_request *req, void *one)
{
	act_as_client(GOT_HEADER);
	return one == asked && (chosen_place == GOT_ERROR || chosen_place == GOT_NOTHING) ? -1 : 0;
}

static void
got_chunk(struct evhttp_request *req, void *one)
{
	act_as_client(GOT_CHUNK);
}

static void
got_error(enum evhttp_request_error error, void *one)
{
	act_as_client(GOT_ERROR);
}

static void
got_outcome(struct evhttp_request *req, void *one)
{
	((struct asked *)one)->outcomes++;
	ck_assert(one == asked || (req != NULL && req->body_size == 2));
	act_as_client(req ? GOT_RESPONSE : GOT_NOTHING);
}

static void
got_close(struct evhttp_connection *evcon, void *unused)
{
	act_as_client(GOT_CLOSE);
}

static void
make_request(struct asked *one)
{
	one->req = evhttp_request_new(got_outcome, one);
	evhttp_request_own(one->req);
	evhttp_request_set_header_cb(one->req, got_header);
	evhttp_request_set_chunked_cb(one->req, got_chunk);
	evhttp_request_set_error_cb(one->req, got_error);
	evhttp_add_header(one->req->output_headers, "Connection", "close");
	make(one->req, EVHTTP_REQ_GET, "/");
}

static bool
all_are_back(void)
{
	for (int i = 0; i < COUNT(asked); i++) {
		if (asked[i].req != NULL && asked[i].req->evcon != NULL)
			return false;
	}
	return true;
}

TEST_OURS_EACH(a_clients_callback_may_do_anything, CLIENT_PLACES *CLIENT_ACTIONS)
{
	chosen_place = _i / CLIENT_ACTIONS;
	chosen_action = _i % CLIENT_ACTIONS;
	server_set_up();
	conn = evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port));
	evhttp_connection_set_closecb(conn, got_close, NULL);
	make_request(&asked[0]);
	make_request(&asked[1]);
	RUN_UNTIL(all_are_back());

	ck_assert_int_le(asked[0].outcomes, 1);
	ck_assert_int_eq(asked[1].outcomes,
	                 chosen_action != HANG_UP && chosen_action != CANCEL_SECOND);
	ck_assert_int_eq(asked[2].outcomes, chosen_action == ASK_AGAIN);
	for (int i = 0; i < COUNT(asked); i++) {
		if (asked[i].req != NULL)
			evhttp_request_free(asked[i].req);
	}
}

#endif
