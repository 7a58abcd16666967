/*
 * Sending a large reply and hanging up, without losing the end of it:
 *
 *	cc graceful_close.c $(pkg-config --cflags --libs libevent_core)
 *
 * bufferevent_free would throw away what is still queued. The same call closes a TLS bufferevent,
 * with close_notify. The client is in the same process.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <eventail.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char reply[4 << 20];
static size_t received;
static int outcome = -1;

static void
on_closed(struct bufferevent *server, int error, void *unused)
{
	printf("server: %s\n", error == 0 ? "closed cleanly" : strerror(error));
	outcome = error;
	bufferevent_free(server);
}

static void
on_client_event(struct bufferevent *client, short what, void *unused)
{
	received = evbuffer_get_length(bufferevent_get_input(client));
	printf("client: %zu bytes, then %s\n", received, what & BEV_EVENT_EOF ? "EOF" : "an error");
	bufferevent_free(client);
}

int
main(void)
{
	evutil_socket_t fds[2];
	if (evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, fds) != 0 ||
	    evutil_make_socket_nonblocking(fds[0]) != 0 ||
	    evutil_make_socket_nonblocking(fds[1]) != 0)
		return EXIT_FAILURE;
	struct event_base *base = event_base_new();
	struct bufferevent *server = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	struct bufferevent *client = bufferevent_socket_new(base, fds[1], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(client, NULL, NULL, on_client_event, NULL);
	bufferevent_enable(client, EV_READ);

	const struct timeval patience = { 10, 0 };
	bufferevent_write(server, reply, sizeof reply);
	if (eventail_bufferevent_close(server, EVENTAIL_CLOSE_BOTH, &patience, on_closed, NULL) !=
	    0)
		return EXIT_FAILURE;

	event_base_dispatch(base);
	event_base_free(base);
	return outcome == 0 && received == sizeof reply ? EXIT_SUCCESS : EXIT_FAILURE;
}
