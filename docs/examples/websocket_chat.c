/*
 * A chat room that passes each text message on to everyone in it:
 *
 *	cc websocket_chat.c $(pkg-config --cflags --libs libevent)
 *
 * Given a port, it serves ws://127.0.0.1:PORT/chat until it is stopped. Without one, a guest in
 * the same process joins, speaks, hears itself and leaves.
 */
#include <event2/event.h>
#include <event2/http.h>
#include <event2/ws.h>
#include <eventail.h>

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
	struct evws_connection *behind[SEATS];
	if (type != WS_TEXT_FRAME)
		return;
	/* Someone who does not listen must not make the room's memory grow. */
	ev_ssize_t count =
		eventail_ws_broadcast(seats, SEATS, type, data, len, MOST_UNSENT, behind);
	for (ev_ssize_t i = 0; i < count; i++)
		evws_connection_free(behind[i]);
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
		if (seats[i] == NULL)
			return;
		evws_connection_set_closecb(seats[i], leave, &seats[i]);
		/* Someone whose network has gone must not keep a seat. */
		eventail_ws_set_keepalive(seats[i], &(struct timeval){ 30, 0 }, NULL);
		return;
	}
	evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
}

/* The guest, in place of a browser */

static void
guest_hears(struct evws_connection *guest, int type, const unsigned char *data, size_t len,
            void *base)
{
	heard = len == strlen("hello") && memcmp(data, "hello", len) == 0;
	evws_close(guest, WS_CR_NORMAL);
}

static void
guest_done(struct evws_connection *guest, void *base)
{
	puts(heard ? "the guest heard its hello" : "the guest heard nothing");
	event_base_loopbreak(base);
}

static void
invite_guest(struct event_base *base, evutil_socket_t listening)
{
	struct sockaddr_in at = { 0 };
	char url[64];
	getsockname(listening, (struct sockaddr *)&at, &(socklen_t){ sizeof at });
	snprintf(url, sizeof url, "ws://127.0.0.1:%d/chat", ntohs(at.sin_port));
	struct eventail_ws_options options = { .on_message = guest_hears,
		                               .on_close = guest_done,
		                               .arg = base };
	struct evws_connection *guest = eventail_ws_connect(base, url, &options);
	if (guest == NULL)
		exit(EXIT_FAILURE);
	evws_send_text(guest, "hello");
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
