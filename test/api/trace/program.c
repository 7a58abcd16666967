#include "program.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/event_struct.h>

#include "support/loop.h"

enum { EVENTS = 10, READERS = 3, STEPS = 60, MOST_MOVES = 400 };
enum { ANY_STATE = EV_TIMEOUT | EV_READ | EV_WRITE };

/* The libraries differ on purpose if an active event times out, and if deadlines are equal. So only
 * the last events get timers, and those are never activated in any other way. The first ones read
 * from one socket, as the order across descriptors is not promised. */
enum { FIRST_TIMER = 7 };

static FILE *out;
static uint64_t dice;
static struct event events[EVENTS];
static int levels, moves, deadlines, sockets[2];
static bool readable;

static int
roll(int sides)
{
	return (int)random_below(&dice, sides);
}

/* Each deadline lies a different number of microseconds past a whole millisecond. */
static struct timeval
delay_of(int ms)
{
	struct timeval now;
	event_base_gettimeofday_cached(base, &now);
	return (struct timeval){ 0, ms * 1000 + (1000 + ++deadlines - now.tv_usec % 1000) % 1000 };
}

static void on_event(evutil_socket_t fd, short what, void *ev);

static void
assign(int id)
{
	short what = (id < READERS ? EV_READ : 0) | (id < FIRST_TIMER && roll(2) ? EV_PERSIST : 0);
	event_assign(&events[id], base, id < READERS ? sockets[0] : -1, what, on_event,
	             &events[id]);
}

static void
activate(void)
{
	int id = roll(FIRST_TIMER);
	short result = (short)(roll(4) * EV_READ);
	fprintf(out, " active(%d,%d)", id, result);
	event_active(&events[id], result, 1);
}

static void
add(void)
{
	int id = roll(READERS);
	if (events[id].ev_evcallback.evcb_flags & EVLIST_ACTIVE)
		return; /* libevent would forget to register it. */
	fprintf(out, " add(%d)=%d", id, event_add(&events[id], NULL));
}

static void
start_timer(void)
{
	int id = FIRST_TIMER + roll(EVENTS - FIRST_TIMER);
	struct timeval delay = delay_of(roll(8));
	fprintf(out, " timer(%d,%d)=%d", id, (int)delay.tv_usec, event_add(&events[id], &delay));
}

static void
remove_timer(void)
{
	int id = FIRST_TIMER + roll(EVENTS - FIRST_TIMER);
	fprintf(out, " untime(%d)=%d", id, event_remove_timer(&events[id]));
}

static void
delete_one(void)
{
	int id = roll(EVENTS);
	fprintf(out, " del(%d)=%d", id, event_del(&events[id]));
	if (roll(4) == 0)
		assign(id);
}

static void
reprioritise(void)
{
	int id = roll(EVENTS), priority = roll(levels + 1);
	fprintf(out, " priority(%d,%d)=%d", id, priority,
	        event_priority_set(&events[id], priority));
}

static void
set_readable(bool wanted)
{
	if (wanted != readable &&
	    (wanted ? write(sockets[1], "x", 1) : read(sockets[0], &(char){ 0 }, 1)) != 1)
		abort();
	readable = wanted;
}

static void
toggle_socket(void)
{
	set_readable(!readable);
	fprintf(out, " readable(%d)", readable);
}

static void
activate_by_descriptor(void)
{
	fprintf(out, " by_fd");
	event_base_active_by_fd(base, sockets[0], EV_READ);
}

static void
on_once(evutil_socket_t fd, short what, void *unused)
{
	fprintf(out, " [once]");
}

static void
run_once(void)
{
	fprintf(out, " once=%d", event_base_once(base, -1, EV_TIMEOUT, on_once, NULL, NULL));
}

static void
dawdle(void)
{
	fake_time_advance_us(roll(4) * 1000);
	event_base_update_cache_time(base); /* Or libevent alone would oversleep by as much. */
}

static void
stop(void)
{
	struct timeval delay = delay_of(roll(8));
	switch (roll(5)) {
	case 0:
		fprintf(out, " break=%d", event_base_loopbreak(base));
		break;
	case 1:
		fprintf(out, " exit=%d", event_base_loopexit(base, NULL));
		break;
	case 2:
		fprintf(out, " exit(%d)=%d", (int)delay.tv_usec, event_base_loopexit(base, &delay));
		break;
	default:
		fprintf(out, " continue=%d", event_base_loopcontinue(base));
	}
}

static void
look(void)
{
	int id = roll(EVENTS);
	fprintf(out, " pending(%d)=%d flags=%d counts=%d,%d", id,
	        event_pending(&events[id], ANY_STATE, NULL), events[id].ev_evcallback.evcb_flags,
	        event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED),
	        event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE));
}

static void
make_a_move(void)
{
	static void (*const choices[])(void) = {
		activate,   activate,     activate,     activate,      add,
		add,        start_timer,  start_timer,  remove_timer,  delete_one,
		delete_one, reprioritise, reprioritise, toggle_socket, activate_by_descriptor,
		run_once,   dawdle,       stop,         look,
	};
	if (moves < MOST_MOVES) {
		moves++;
		choices[roll(COUNT(choices))]();
	} else {
		set_readable(false); /* Or a persistent reader would keep the loop going. */
	}
}

static void
on_event(evutil_socket_t fd, short what, void *ev)
{
	fprintf(out, " [%d:%d@%d", (int)((struct event *)ev - events), what,
	        (int)(fake_time_elapsed_us() / 1000));
	for (int count = roll(4); count > 0; count--)
		make_a_move();
	fputc(']', out);
}

static void
on_poll(void)
{
	fputs(" |", out);
}

static void
on_watchdog(evutil_socket_t fd, short what, void *unused)
{
	fprintf(out, " [watchdog]");
	event_base_loopbreak(base);
}

/* A loop that may block gets a watchdog, or it could sleep for ever. */
static void
run_loop(void)
{
	struct event watchdog;
	struct timeval patience = delay_of(20);
	int flags = roll(8);
	evtimer_assign(&watchdog, base, on_watchdog, NULL);
	event_priority_set(&watchdog, 0);
	if (!(flags & EVLOOP_NONBLOCK))
		evtimer_add(&watchdog, &patience);

	fprintf(out, " loop(%d){", flags);
	int result = event_base_loop(base, flags);
	fprintf(out, " }=%d,%d,%d", result, event_base_got_break(base), event_base_got_exit(base));
	evtimer_del(&watchdog);
}

static void
make_base(void)
{
	static const int level_counts[] = { 1, 2, 3, 5, 70, 255 };
	struct event_config *config = event_config_new();
	levels = level_counts[roll(COUNT(level_counts))];
	if (roll(2)) {
		struct timeval interval = { 0, roll(4) * 1000 };
		bool timed = roll(2);
		int callbacks = roll(6) - 1, min_priority = roll(levels + 2) - 1;
		event_config_set_max_dispatch_interval(config, timed ? &interval : NULL, callbacks,
		                                       min_priority);
		fprintf(out, " limit(%d,%d,%d)", timed ? (int)interval.tv_usec : -1, callbacks,
		        min_priority);
	}
	int flags = roll(4) == 0 ? EVENT_BASE_FLAG_NO_CACHE_TIME : 0;
	flags |= roll(4) == 0 ? EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST : 0;
	event_config_set_flag(config, flags);
	base = event_base_new_with_config(config);
	event_config_free(config);
	fprintf(out, " flags(%d) levels(%d)=%d", flags, levels,
	        event_base_priority_init(base, levels));
}

void
play_program(uint64_t seed, FILE *trace)
{
	struct event idle;
	out = trace;
	dice = seed * 0x9e3779b97f4a7c15U;
	moves = deadlines = 0;
	readable = false;
	fake_time_start();
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) < 0)
		abort();

	fprintf(out, "seed(%llu)", (unsigned long long)seed);
	make_base();
	for (int id = 0; id < EVENTS; id++)
		assign(id);

	/* Eventail skips a poll that could report nothing, so polls compare only beside an idle
	 * descriptor. Without one, the loop can run dry. */
	bool shows_polls = roll(2);
	event_assign(&idle, base, sockets[1], EV_READ, do_nothing, NULL);
	if (shows_polls)
		event_add(&idle, NULL);
	before_each_poll = shows_polls ? on_poll : NULL;

	for (int step = 0; step < STEPS; step++) {
		if (roll(5) == 0)
			run_loop();
		else
			make_a_move();
	}
	fputc('\n', out);
	base_tear_down();
	close(sockets[0]);
	close(sockets[1]);
}
