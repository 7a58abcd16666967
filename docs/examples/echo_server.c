/*
 * A TCP server that sends back what it gets:
 *
 *	cc -o echo_server echo_server.c $(pkg-config --cflags --libs libevent_core)
 *	./echo_server 7000
 *
 * Port 0 takes any free one. SIGINT or SIGTERM closes the door, and the program ends when its last
 * client has left.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>

#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_UNSENT = 1 << 20, IDLE_SECONDS = 120 };

struct server {
	struct evconnlistener *listener;
	struct event *interrupt, *terminate;
};

static void
echo(struct bufferevent *client, void *unused)
{
	struct evbuffer *output = bufferevent_get_output(client);
	if (evbuffer_add_buffer(output, bufferevent_get_input(client)) != 0)
		bufferevent_free(client);
	else if (evbuffer_get_length(output) > MOST_UNSENT)
		bufferevent_disable(client, EV_READ); /* It sends faster than it reads. */
}

static void
resume_reading(struct bufferevent *client, void *unused)
{
	if (bufferevent_enable(client, EV_READ) != 0)
		bufferevent_free(client);
}

static void
hang_up(struct bufferevent *client, void *unused)
{
	bufferevent_free(client);
}

static void
on_end(struct bufferevent *client, short what, void *unused)
{
	/* A client that has finished sending is still owed the rest of its echo. */
	if (what == (BEV_EVENT_EOF | BEV_EVENT_READING) &&
	    evbuffer_get_length(bufferevent_get_output(client)) > 0)
		bufferevent_setcb(client, NULL, hang_up, on_end, NULL);
	else
		bufferevent_free(client);
}

static void
welcome(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int peer_size,
        void *unused)
{
	struct bufferevent *client = bufferevent_socket_new(evconnlistener_get_base(listener), fd,
	                                                    BEV_OPT_CLOSE_ON_FREE);
	if (client == NULL) {
		evutil_closesocket(fd);
		return;
	}
	const struct timeval patience = { IDLE_SECONDS, 0 };
	bufferevent_set_timeouts(client, &patience, &patience);
	bufferevent_setcb(client, echo, resume_reading, on_end, NULL);
	resume_reading(client, NULL);
}

/* The loop ends by itself once it has nothing left to wait for. */
static void
stop_accepting(evutil_socket_t signal_number, short what, void *arg)
{
	struct server *server = arg;
	evconnlistener_free(server->listener);
	event_free(server->interrupt);
	event_free(server->terminate);
}

int
main(int argc, char **argv)
{
	if (argc != 2)
		errx(EXIT_FAILURE, "usage: echo_server PORT");
	struct event_base *base = event_base_new();
	if (base == NULL)
		errx(EXIT_FAILURE, "cannot make a base");

	struct sockaddr_in at = {
		.sin_family = AF_INET,
		.sin_port = htons(strtoul(argv[1], NULL, 10)),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct server server;
	server.listener = evconnlistener_new_bind(base, welcome, NULL,
	                                          LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE,
	                                          SOMAXCONN, (struct sockaddr *)&at, sizeof at);
	if (server.listener == NULL)
		err(EXIT_FAILURE, "cannot listen on port %s", argv[1]);

	server.interrupt = evsignal_new(base, SIGINT, stop_accepting, &server);
	server.terminate = evsignal_new(base, SIGTERM, stop_accepting, &server);
	if (server.interrupt == NULL || event_add(server.interrupt, NULL) != 0 ||
	    server.terminate == NULL || event_add(server.terminate, NULL) != 0)
		errx(EXIT_FAILURE, "cannot watch for signals");

	getsockname(evconnlistener_get_fd(server.listener), (struct sockaddr *)&at,
	            &(socklen_t){ sizeof at });
	fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(at.sin_port));
	int result = event_base_dispatch(base);
	event_base_free(base);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
