/*
 * A chat room that passes each text message on to everyone in it:
 *
 *	cc websocket_chat.c $(pkg-config --cflags --libs libevent)
 *
 * Given a port, it serves ws://127.0.0.1:PORT/chat until it is stopped. Without one, a guest in
 * the same process joins, speaks, hears itself and leaves.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/ws.h>

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEATS = 100, MOST_UNSENT = 1 << 20 };

static struct evws_connection *seats[SEATS];
static bool heard;

static void
pass_on(struct evws_connection *from, int type, const unsigned char *data, size_t len, void *seat)
{
	char *text = type == WS_TEXT_FRAME ? strndup((const char *)data, len) : NULL;
	for (int i = 0; text != NULL && i < SEATS; i++) {
		if (seats[i] == NULL)
			continue;
		/* Someone who does not listen must not make the room's memory grow. */
		struct bufferevent *transport = evws_connection_get_bufferevent(seats[i]);
		if (evbuffer_get_length(bufferevent_get_output(transport)) > MOST_UNSENT)
			evws_connection_free(seats[i]);
		else
			evws_send_text(seats[i], text);
	}
	free(text);
}

static void
leave(struct evws_connection *ws, void *seat)
{
	*(struct evws_connection **)seat = NULL;
}

static void
join(struct evhttp_request *req, void *unused)
{
	for (int i = 0; i < SEATS; i++) {
		if (seats[i] != NULL)
			continue;
		seats[i] = evws_new_session(req, pass_on, NULL, 0); /* This answers `req`. */
		if (seats[i] != NULL)
			evws_connection_set_closecb(seats[i], leave, &seats[i]);
		return;
	}
	evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
}

/* The guest, in place of a browser */

static void
guest_done(struct bufferevent *guest, short what, void *base)
{
	if (what & BEV_EVENT_CONNECTED)
		return;
	heard = evbuffer_search(bufferevent_get_input(guest), "\x81\x05hello", 7, NULL).pos >= 0;
	puts(heard ? "the guest heard its hello" : "the guest heard nothing");
	bufferevent_free(guest);
	event_base_loopbreak(base);
}

static void
invite_guest(struct event_base *base, evutil_socket_t listening)
{
	static const char script[] =
		"GET /chat HTTP/1.1\r\nHost: room\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
		"Sec-WebSocket-Key: Z3Vlc3QgaW4gdGhlIHJvbw==\r\nSec-WebSocket-Version: 13\r\n\r\n"
		"\x81\x85\0\0\0\0hello" /* A text frame, */
		"\x88\x80\0\0\0\0";     /* and a close frame. */
	struct sockaddr_in at;
	getsockname(listening, (struct sockaddr *)&at, &(socklen_t){ sizeof at });
	struct bufferevent *guest = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(guest, NULL, NULL, guest_done, base);
	bufferevent_socket_connect(guest, (struct sockaddr *)&at, sizeof at);
	bufferevent_write(guest, script, sizeof script - 1);
	bufferevent_enable(guest, EV_READ);
}

int
main(int argc, char **argv)
{
	struct event_base *base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	evhttp_set_cb(http, "/chat", join, NULL);
	ev_uint16_t port = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
	if (bound == NULL)
		return EXIT_FAILURE;
	if (port == 0)
		invite_guest(base, evhttp_bound_socket_get_fd(bound));
	event_base_dispatch(base);

	evhttp_free(http);
	event_base_free(base);
	return heard ? EXIT_SUCCESS : EXIT_FAILURE;
}
