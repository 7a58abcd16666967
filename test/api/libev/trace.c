/* Random programs that feed, clear, start, stop and re-prioritise watchers, from outside the loop
 * and from callbacks. They keep to what libev specifies: one descriptor, and no equal deadlines. */
#include "scene.h"
#include "support/traces.h"

enum kind { IO, TIMER, PERIODIC, IDLE, PREPARE, CHECK, ASYNC, SIGNAL, KINDS };
enum { WATCHERS = 3 * KINDS, STEPS = 60, MOST_ACTIONS = 400 };

static union ev_any_watcher watchers[WATCHERS];
static struct ev_loop *played;
static uint64_t state;
static FILE *trace;
static int actions, fds[2];

static uint32_t
draw(uint32_t bound)
{
	return random_below(&state, bound);
}

static enum kind
kind_of(const union ev_any_watcher *any)
{
	return (any - watchers) % KINDS;
}

/* Time moves in tenths of a second; the rest sets each deadline apart from every other. */
static double
draw_delay(void)
{
	return draw(5) * 0.1 + 0.01 + actions * 1e-4;
}

static void
set(union ev_any_watcher *any)
{
	if (kind_of(any) == IO)
		ev_io_set(&any->io, fds[0], draw(2) ? EV_READ : EV_READ | EV_WRITE);
	else if (kind_of(any) == TIMER)
		ev_timer_set(&any->timer, draw_delay(), draw(2) ? 0 : 0.3);
	else if (kind_of(any) == PERIODIC)
		ev_periodic_set(&any->periodic, ev_now(played) + draw_delay(), draw(2) ? 0 : 0.3,
		                NULL);
	else if (kind_of(any) == SIGNAL)
		ev_signal_set(&any->signal, draw(2) ? SIGUSR1 : SIGUSR2);
}

#define SWITCH(kind, member)                                                                       \
	case kind:                                                                                 \
		(on ? ev_##member##_start : ev_##member##_stop)(played, &any->member);             \
		break

static void
switch_watcher(union ev_any_watcher *any, bool on)
{
	if (on && !ev_is_active(any))
		set(any);
	switch (kind_of(any)) {
		SWITCH(IO, io);
		SWITCH(TIMER, timer);
		SWITCH(PERIODIC, periodic);
		SWITCH(IDLE, idle);
		SWITCH(PREPARE, prepare);
		SWITCH(CHECK, check);
		SWITCH(ASYNC, async);
		SWITCH(SIGNAL, signal);
	case KINDS:
		break;
	}
}

static void
provoke(union ev_any_watcher *any)
{
	if (kind_of(any) == IO) {
		ev_feed_fd_event(played, fds[0], EV_READ);
	} else if (kind_of(any) == TIMER && ev_is_active(any)) {
		any->timer.repeat = draw_delay();
		ev_timer_again(played, &any->timer);
		any->timer.repeat = 0;
	} else if (kind_of(any) == ASYNC && ev_is_active(any)) {
		ev_async_send(played, &any->async);
	} else if (kind_of(any) == SIGNAL && ev_is_active(any)) {
		ev_feed_signal_event(played, any->signal.signum);
	}
}

static void
act(void)
{
	if (actions == MOST_ACTIONS)
		return;
	actions++;
	union ev_any_watcher *any = &watchers[draw(WATCHERS)];
	int action = (int)draw(10);
	if (action < 3) {
		ev_feed_event(played, any, 1 << draw(20));
	} else if (action == 3) {
		fprintf(trace, " cleared=%x", ev_clear_pending(played, any));
	} else if (action < 7) {
		switch_watcher(any, action != 4);
	} else if (action == 7) {
		switch_watcher(any, false);
		ev_set_priority(any, (int)draw(5) + EV_MINPRI);
	} else {
		provoke(any);
	}
	fprintf(trace, " %d@%d=%d,%d/%u", action, (int)(any - watchers), ev_is_active(any) != 0,
	        ev_is_pending(any), ev_pending_count(played));
}

static void
on_event(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	fprintf(trace, " [%d:%x", (int)((union ev_any_watcher *)watcher - watchers), events);
	for (int left = (int)draw(3); left > 0; left--)
		act();
	if (draw(20) == 0)
		ev_invoke_pending(loop);
	if (draw(40) == 0)
		ev_break(loop, EVBREAK_ONE);
	fputs("]", trace);
}

static void
step(void)
{
	int choice = (int)draw(8);
	if (choice == 0) {
		ev_invoke_pending(played);
	} else if (choice < 3) {
		fake_time_advance_us(100000);
		bool alive = ev_run(played, EVRUN_NOWAIT);
		fprintf(trace, " |%d,%u", alive, ev_iteration(played));
		ev_verify(played);
	} else {
		act();
	}
}

static void
play(uint64_t seed, FILE *traces)
{
	state = seed;
	trace = traces;
	actions = 0;
	played = ev_loop_new(0);
	/* libev's first periodic moves ev_now, so that is done before time passes. */
	ev_periodic first;
	ev_periodic_init(&first, NULL, 0, 0, NULL);
	ev_periodic_start(played, &first);
	ev_periodic_stop(played, &first);

	fprintf(trace, "seed %ld:", (long)seed);
	for (int i = 0; i < WATCHERS; i++) {
		ev_init(&watchers[i].w, on_event);
		ev_set_priority(&watchers[i], (int)draw(5) + EV_MINPRI);
	}
	for (int i = 0; i < STEPS; i++)
		step();
	for (int i = 0; i < WATCHERS; i++)
		switch_watcher(&watchers[i], false);
	ev_loop_destroy(played);
	fputs("\n", trace);
}

TEST(random_programs_leave_the_same_traces_on_both_libraries)
{
	fake_time_start();
	socket_pair(fds);
	compare_traces(play);
}
END_TEST
