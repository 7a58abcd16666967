/* Pipelined replies that share a write, and replies that must not wait for an ACK. */
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>

#include "scene.h"
#include "secure.h"

#define GET_LAST "GET /last HTTP/1.1\r\n\r\n"

TEST_FIXTURE(server_set_up_with_fake_time, scene_tear_down)

static int client, writes;

static void
count_write(struct evbuffer *output, const struct evbuffer_cb_info *change, void *unused)
{
	writes += change->n_deleted > 0;
}

static struct bufferevent *
new_counted_transport(struct event_base *on, void *unused)
{
	struct bufferevent *bev = bufferevent_socket_new(on, -1, 0);
	evbuffer_add_cb(bufferevent_get_output(bev), count_write, NULL);
	return bev;
}

enum manner { SIMPLY, WITH_CALLBACK, BY_REFERENCE, SLOWLY, MANNERS };

static void
note_complete(struct evhttp_request *req, void *unused)
{
	note("complete");
}

static void
reply_in_manner(struct evhttp_request *req, void *manner)
{
	if (*(int *)manner == WITH_CALLBACK)
		evhttp_request_set_on_complete_cb(req, note_complete, NULL);
	if (*(int *)manner == SLOWLY)
		fake_time_advance_us(2000);
	if (*(int *)manner == BY_REFERENCE)
		evbuffer_add_reference(req->output_buffer, "ok", 2, NULL, NULL);
	else
		evbuffer_add(req->output_buffer, "ok", 2);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

TEST_EACH(only_replies_that_nobody_awaits_share_a_write, MANNERS)
{
	int manner = _i;
	evhttp_set_bevcb(http, new_counted_transport, NULL);
	evhttp_set_gencb(http, reply_in_manner, &manner);
	EXPECT(ask(GET GET GET GET), OK OK OK OK);
	ck_assert_int_eq(writes, manner == SIMPLY && !on_reference() ? 1 : 4);
}
END_TEST

enum ending { FREE_CONNECTION, FREE_SERVER, WRITE_DIRECTLY, BREAK_LOOP, EXIT_LOOP, HOLD, ENDINGS };

static void
end_the_run(struct evhttp_request *req, void *ending)
{
	note("last");
	switch (*(int *)ending) {
	case FREE_CONNECTION:
		evhttp_connection_free(req->evcon);
		break;
	case FREE_SERVER:
		evhttp_free(http);
		http = NULL;
		break;
	case WRITE_DIRECTLY:
		send_text(bufferevent_getfd(evhttp_connection_get_bufferevent(req->evcon)), "raw");
		break;
	case BREAK_LOOP:
		reply_ok(req);
		event_base_loopbreak(base);
		return;
	case EXIT_LOOP:
		reply_ok(req);
		event_base_loopexit(base, NULL);
		return;
	default:
		break;
	}
	event_base_loopbreak(base);
}

TEST_EACH(earlier_replies_are_written_whatever_a_later_handler_does, ENDINGS)
{
	enum { REPLY = sizeof OK - 1 + 28 };
	int ending = _i;
	evhttp_set_cb(http, "/last", end_the_run, &ending);
	client = ask("");
	send_text(client, GET GET GET_LAST GET);
	event_base_dispatch(base);
	ck_assert_str_eq(story(), "/ / last");

	char got[1000] = "";
	ck_assert_int_ge(recv(client, got, sizeof got - 1, MSG_DONTWAIT), 2 * REPLY);
	ck_assert_mem_eq(got + 2L * REPLY - 2, ending == WRITE_DIRECTLY ? "okraw" : "ok",
	                 ending == WRITE_DIRECTLY ? 5 : 2);
}
END_TEST

static void
reply_with_30000_bytes(struct evhttp_request *req, void *bev)
{
	int fd = bufferevent_getfd(*(struct bufferevent **)bev);
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ 2048 }, sizeof(int));
	evbuffer_add(req->output_buffer, repeated("x", 30000), 30000);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

static struct bufferevent *
remember_transport(struct event_base *on, void *place)
{
	return *(struct bufferevent **)place = bufferevent_socket_new(on, -1, 0);
}

/* Two replies, most of which the socket cannot take yet, and then `rest`. */
static void
stall_a_run(const char *rest)
{
	static struct bufferevent *bev;
	evhttp_set_bevcb(http, remember_transport, &bev);
	evhttp_set_gencb(http, reply_with_30000_bytes, &bev);
	evhttp_set_cb(http, "/last", hold, NULL);
	client = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){ 2048 }, sizeof(int));
	ck_assert_int_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
	char requests[200];
	snprintf(requests, sizeof requests, GET GET "%s", rest);
	send_text(client, requests);
	settle();
	ck_assert_uint_gt(evbuffer_get_length(bufferevent_get_output(bev)), 30000);
}

TEST_OURS(a_half_close_in_the_next_request_loses_no_reply)
{
	stall_a_run("GET /");
	shutdown(client, SHUT_WR);
	ck_assert_uint_gt(swallow(client, SIZE_MAX), 60000);
	ck_assert_int_eq(evhttp_get_connection_count(http), 0);
}
END_TEST

TEST_OURS(a_held_request_keeps_its_connection_if_an_earlier_reply_fails)
{
	stall_a_run(GET_LAST);
	reset(client);
	run_for_ms(100);
	ck_assert_ptr_nonnull(evhttp_request_get_connection(held));
	ck_assert_str_eq(story(), "");
	reply_ok(held);
	EXPECT_STORY("close");
}
END_TEST

static void
note_no_delay(struct evhttp_request *req, void *unused)
{
	int on = 0, fd = bufferevent_getfd(evhttp_connection_get_bufferevent(req->evcon));
	getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, &(socklen_t){ sizeof on });
	note("no-delay:%d", on != 0);
	reply_ok(req);
}

TEST_OURS_EACH(the_last_part_of_a_reply_waits_for_no_ack, 2 * TRANSPORTS)
{
	int fd = _i % 2 ? loopback_socket(SOCK_STREAM, &address)
	                : evhttp_bound_socket_get_fd(
				  evhttp_bind_socket_with_handle(http, "127.0.0.1", 0));
	if (_i % 2)
		ck_assert_int_eq(evhttp_accept_socket(http, fd), 0);
	getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
	evhttp_set_gencb(http, note_no_delay, NULL);
	serve_over(_i / 2);
	connect_over(_i / 2);
	get();
	EXPECT_STORY("no-delay:1 done:200:ok");
}
END_TEST

#ifdef __linux__
enum run_end { REPLY_ENDS, NO_PIECE_FOLLOWS, PIECE_IS_SLOW, PROGRAM_WANTS_NAGLE, RUN_ENDS };

static int server_fd, pieces_sent;

static bool
has_no_delay(void)
{
	int on = 0;
	getsockopt(server_fd, IPPROTO_TCP, TCP_NODELAY, &on, &(socklen_t){ sizeof on });
	return on != 0;
}

static void
send_next_piece(struct evhttp_connection *evcon, void *end)
{
	note("%d", has_no_delay());
	if (pieces_sent == 3 && *(int *)end == PIECE_IS_SLOW)
		fake_time_advance_us(2000);
	if (++pieces_sent <= 4) {
		struct evbuffer *piece = evbuffer_new();
		evbuffer_add(piece, "x", 1);
		evhttp_send_reply_chunk_with_cb(held, piece, send_next_piece, end);
		evbuffer_free(piece);
	} else if (*(int *)end == REPLY_ENDS) {
		evhttp_send_reply_end(held);
	}
}

TEST_OURS_EACH(pieces_share_packets_only_while_they_follow_promptly, RUN_ENDS)
{
	static const char *const stories[] = { "1 1 0 0 0 complete", "1 1 0 0 0", "1 1 0 0 1",
		                               "0 0 0 0 0" };
	int end = _i, fd = ask_and_hold(GET);
	server_fd = bufferevent_getfd(evhttp_connection_get_bufferevent(held->evcon));
	if (end == PROGRAM_WANTS_NAGLE)
		setsockopt(server_fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 0 }, sizeof(int));
	pieces_sent = 0;
	evhttp_send_reply_start(held, HTTP_OK, NULL);
	send_next_piece(NULL, &end);
	EXPECT_STORY(stories[end]);
	ck_assert_int_eq(has_no_delay(), end != PROGRAM_WANTS_NAGLE);
	if (end != REPLY_ENDS)
		evhttp_send_reply_end(held);
	EXPECT(fd, STREAM_HEAD "1\r\nx\r\n1\r\nx\r\n1\r\nx\r\n1\r\nx\r\n0\r\n\r\n");
}
END_TEST
#endif

#ifdef EVENT__HAVE_SYS_SENDFILE_H
static void
reply_with_file(struct evhttp_request *req, void *length)
{
	FILE *file = tmpfile();
	fputs("ok", file);
	fflush(file);
	evbuffer_set_flags(req->output_buffer, EVBUFFER_FLAG_DRAINS_TO_FD);
	ck_assert_int_eq(
		evbuffer_add_file(req->output_buffer, dup(fileno(file)), 0, *(int *)length), 0);
	fclose(file);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

TEST(a_small_file_for_sendfile_shares_the_write_of_its_head)
{
	evhttp_set_bevcb(http, new_counted_transport, NULL);
	evhttp_set_gencb(http, reply_with_file, &(int){ 2 });
	writes = 0;
	EXPECT(ask(GET), OK);
	ck_assert_int_eq(writes, on_reference() ? 2 : 1);
}
END_TEST

TEST(one_that_is_too_short_is_sent_as_far_as_it_goes)
{
	evhttp_set_gencb(http, reply_with_file, &(int){ 3 });
	EXPECT(ask(GET), "HTTP/1.1 200 OK\r\nDate: D\r\nContent-Length: 3\r\n\r\nok" CLOSED);
}
END_TEST
#endif
