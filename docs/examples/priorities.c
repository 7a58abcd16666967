/*
 * Event priorities, in an ordinary libevent program:
 *
 *	cc priorities.c $(pkg-config --cflags --libs libevent)
 *
 * A small server lives through the same busy moment three times, under three set-ups.
 */
#include <event2/event.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum priority { URGENT, NORMAL, BULK, PRIORITIES };
enum { UPLOADS = 4 };

struct server;

/* A connected pair of sockets: the server watches one end, and the story writes to the other. */
struct peer {
	struct server *server;
	struct event *readable;
	evutil_socket_t near_end, far_end;
	enum priority priority;
};

struct server {
	struct event_base *base;
	struct peer uploads[UPLOADS], customer, admin;
	int jobs_done, uploads_done;
	int customer_wait; /* Both in uploads that ran first. */
	int alarm_wait;
};

static void
require(int condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "priorities: could not %s\n", what);
		exit(EXIT_FAILURE);
	}
}

static void
say(struct peer *peer, const char *words)
{
	require(send(peer->far_end, words, strlen(words), 0) > 0, "send");
}

static void
show(struct server *server, enum priority priority, const char *job)
{
	static const char *const marks[] = { "!!!", " ! ", " . " };
	printf("   %d %s %s\n", ++server->jobs_done, marks[priority], job);
}

static void
on_message(evutil_socket_t fd, short what, void *arg)
{
	struct peer *peer = arg;
	struct server *server = peer->server;
	char message[64] = "";
	require(recv(fd, message, sizeof(message) - 1, 0) > 0, "receive");
	show(server, peer->priority, message);

	if (peer == &server->customer) {
		server->customer_wait = server->uploads_done;
	} else if (peer == &server->admin) {
		server->alarm_wait = server->uploads_done - 1;
	} else if (++server->uploads_done == 1) {
		puts("         (just now, the admin sends an alarm)");
		say(&server->admin, "ALARM: the disk is almost full");
	}
}

static void
on_heartbeat(evutil_socket_t fd, short what, void *server)
{
	show(server, URGENT, "heartbeat timer");
}

/* A base with one priority has no use for ours. */
static void
add_event(struct event *ev, enum priority priority, const struct timeval *timeout)
{
	require(ev != NULL, "make an event");
	if (event_base_get_npriorities(event_get_base(ev)) == PRIORITIES)
		require(event_priority_set(ev, (int)priority) == 0, "set a priority");
	require(event_add(ev, timeout) == 0, "add an event");
}

static void
connect_peer(struct server *server, struct peer *peer, enum priority priority)
{
	evutil_socket_t ends[2];
	require(evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "make sockets");
	struct event *readable = event_new(server->base, ends[0], EV_READ, on_message, peer);
	*peer = (struct peer){ server, readable, ends[0], ends[1], priority };
	add_event(readable, priority, NULL);
}

static void
disconnect_peer(struct peer *peer)
{
	event_free(peer->readable);
	close(peer->near_end);
	close(peer->far_end);
}

static void
live_the_busy_moment(struct server *server, const struct event_config *config, int priorities)
{
	*server = (struct server){ .base = event_base_new_with_config(config) };
	require(server->base != NULL, "make a base");
	require(event_base_priority_init(server->base, priorities) == 0, "set up priorities");

	for (int i = 0; i < UPLOADS; i++) {
		connect_peer(server, &server->uploads[i], BULK);
		say(&server->uploads[i], "upload of holiday photos");
	}
	connect_peer(server, &server->customer, NORMAL);
	say(&server->customer, "customer: where is my parcel?");
	connect_peer(server, &server->admin, URGENT);
	struct event *heartbeat = evtimer_new(server->base, on_heartbeat, server);
	add_event(heartbeat, URGENT, &(struct timeval){ 0, 0 });

	require(event_base_dispatch(server->base) >= 0, "run the loop");
	printf("   The customer waited for %d uploads, and the alarm for %d.\n",
	       server->customer_wait, server->alarm_wait);

	event_free(heartbeat);
	for (int i = 0; i < UPLOADS; i++)
		disconnect_peer(&server->uploads[i]);
	disconnect_peer(&server->customer);
	disconnect_peer(&server->admin);
	event_base_free(server->base);
}

int
main(void)
{
	struct server server;
	struct event_config *config = event_config_new();
	require(config != NULL, "make a configuration");

	puts("Four uploads ( . ), a customer ( ! ) and a timer (!!!) all want the server at once.");

	puts("\nWith one priority, callbacks run in the order that the kernel reports them:");
	live_the_busy_moment(&server, config, 1);

	puts("\nWith event_base_priority_init(base, 3), the most urgent queue goes first:");
	live_the_busy_moment(&server, config, PRIORITIES);
	require(server.customer_wait == 0, "serve the customer first");

	puts("\nWith event_config_set_max_dispatch_interval too, the loop looks up after each "
	     "upload:");
	event_config_set_max_dispatch_interval(config, NULL, 1, BULK);
	live_the_busy_moment(&server, config, PRIORITIES);
	require(server.alarm_wait == 0, "serve the alarm at once");

	event_config_free(config);
	return EXIT_SUCCESS;
}
