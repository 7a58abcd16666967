/*
 * A busy priority starves those below it. Eventail's statistics show that, and a policy cures it.
 *
 *	cc starvation.c $(pkg-config --cflags --libs libevent)
 */
#include <eventail.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum priority { TRAFFIC, CHORES, PRIORITIES };
enum { TURNS = 45 };

struct day {
	struct event_base *base;
	char chores_by_turn[TURNS + 1];
	int turn;
};

static void
require(int condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "starvation: could not %s\n", what);
		exit(EXIT_FAILURE);
	}
}

static void
on_traffic(evutil_socket_t fd, short what, void *arg)
{
	struct day *day = arg;
	if (day->turn == TURNS)
		event_base_loopbreak(day->base);
	else
		day->chores_by_turn[day->turn++] = '.';
}

static void
on_chore(evutil_socket_t fd, short what, void *arg)
{
	struct day *day = arg;
	day->chores_by_turn[day->turn - 1] = '#';
}

/* An empty socket is always writable, so this event is ready in every turn. */
static struct event *
always_ready(struct day *day, evutil_socket_t fd, enum priority priority,
             event_callback_fn callback)
{
	struct event *ev = event_new(day->base, fd, EV_WRITE | EV_PERSIST, callback, day);
	require(ev && event_priority_set(ev, (int)priority) == 0 && event_add(ev, NULL) == 0,
	        "add an event");
	return ev;
}

/* Returns how many chores were done. */
static int
live_a_day(const char *name, enum eventail_policy policy)
{
	struct day day = { .base = event_base_new() };
	require(day.base && event_base_priority_init(day.base, PRIORITIES) == 0, "make a base");
	require(eventail_base_set_policy(day.base, policy, 0) == 0, "set the policy");
	require(eventail_base_enable_stats(day.base, 1) == 0, "turn statistics on");

	evutil_socket_t ends[2];
	require(evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "make sockets");
	struct event *traffic = always_ready(&day, ends[0], TRAFFIC, on_traffic);
	struct event *chore = always_ready(&day, ends[1], CHORES, on_chore);
	require(event_base_dispatch(day.base) == 0, "run the loop");

	struct eventail_stats chores;
	require(eventail_base_get_stats(day.base, CHORES, &chores) == 0, "read the statistics");
	printf("   %-6s  %s  %2d done, passed over %2d times\n", name, day.chores_by_turn,
	       (int)chores.callbacks, (int)chores.turns_passed_over);

	event_free(traffic);
	event_free(chore);
	close(ends[0]);
	close(ends[1]);
	event_base_free(day.base);
	return (int)chores.callbacks;
}

int
main(void)
{
	puts("Urgent traffic is ready in every turn. A # marks a turn in which a chore ran too:\n");
	require(live_a_day("strict", EVENTAIL_POLICY_STRICT) == 0, "show starvation");
	require(live_a_day("fair", EVENTAIL_POLICY_FAIR) == TURNS / 9,
	        "do a chore every ninth turn");
	require(live_a_day("drain", EVENTAIL_POLICY_DRAIN) == TURNS, "do a chore in every turn");
	puts("\nstrict is libevent's rule, and the default. A program that cannot be rebuilt "
	     "takes\n"
	     "another from the environment: EVENTAIL_POLICY=fair");
	return EXIT_SUCCESS;
}
