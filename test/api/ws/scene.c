#include "scene.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/sockets.h"

struct evhttp *http;
struct sockaddr_in address;
struct evws_connection *session;
int session_options, client = -1;
void (*before_upgrade)(struct evhttp_request *req);
void (*after_message)(void), (*after_close)(void);

static void
echo(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *arg)
{
	ck_assert(data != NULL && arg == &session);
	if (type == WS_TEXT_FRAME) {
		char *text = strndup((const char *)data, len);
		note("text:%.20s", text);
		evws_send_text(ws, text);
		free(text);
	} else {
		ck_assert_int_eq(type, WS_BINARY_FRAME);
		note("binary:%zu", len);
		evws_send_binary(ws, (const char *)data, len);
	}
	if (after_message != NULL)
		after_message();
}

static void
closed(struct evws_connection *ws, void *arg)
{
	ck_assert(ws == session && arg == &client);
	note("closed");
	if (after_close != NULL)
		after_close();
	session = NULL;
}

void
upgrade_to_echo(struct evhttp_request *req, void *unused)
{
	if (before_upgrade != NULL)
		before_upgrade(req);
	session = evws_new_session(req, echo, &session, session_options);
	if (session != NULL)
		evws_connection_set_closecb(session, closed, &client);
}

void
scene_set_up(void)
{
	base_set_up();
	http = evhttp_new(base);
	evhttp_set_gencb(http, upgrade_to_echo, NULL);
	ck_assert_int_eq(evhttp_accept_socket(http, loopback_socket(SOCK_STREAM, &address)), 0);
}

void
scene_tear_down(void)
{
	if (http != NULL)
		evhttp_free(http);
	ck_assert_ptr_null(session);
	if (client >= 0)
		close(client);
	client = -1;
	base_tear_down();
}

void
send_bytes(struct bytes bytes)
{
	while (bytes.len > 0) {
		ssize_t sent;
		RUN_UNTIL((sent = send(client, bytes.data, bytes.len, MSG_NOSIGNAL)) >= 0 ||
		          errno != EAGAIN);
		ck_assert_int_gt(sent, 0);
		bytes = (struct bytes){ bytes.data + sent, bytes.len - sent };
	}
}

size_t
receive(char *into, size_t len)
{
	size_t total = 0;
	for (ssize_t got; total < len; total += got) {
		RUN_UNTIL((got = recv(client, into + total, len - total, 0)) >= 0 ||
		          errno != EAGAIN);
		if (got <= 0)
			break;
	}
	return total;
}

void
expect_bytes(struct bytes expected)
{
	char *got = malloc(expected.len + 1);
	ck_assert_uint_eq(receive(got, expected.len), expected.len);
	ck_assert_mem_eq(got, expected.data, expected.len);
	free(got);
}

void
expect_end(void)
{
	ck_assert_uint_eq(receive(&(char){ 0 }, 1), 0);
	shutdown(client, SHUT_WR);
	RUN_UNTIL(session == NULL);
}

const char *
ask(struct bytes request)
{
	static char head[1024];
	memset(head, 0, sizeof head);
	client = connect_to(&address);
	send_bytes(request);
	for (size_t len = 0; len < sizeof head - 1 && !strstr(head, "\r\n\r\n"); len++) {
		if (receive(head + len, 1) == 0)
			break;
	}
	return head;
}

void
open_session(void)
{
	ck_assert_ptr_nonnull(strstr(ask((struct bytes)BYTES(HANDSHAKE "\r\n")), " 101 "));
}

struct bufferevent *
new_filter(struct event_base *unused_base, void *unused)
{
	return bufferevent_filter_new(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE), NULL,
	                              NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
}
