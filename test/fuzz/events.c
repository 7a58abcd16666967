/* Any sequence of event calls, from outside the loop and inside callbacks, under each policy: a
 * callback has a cause, comes in order, neither early nor overslept, and none that is owed is lost.
 */
#include <stdlib.h>
#include <unistd.h>

#include <event2/event_struct.h>
#include <eventail.h>

#include "fuzz/fuzz.h"
#include "support/fake_time.h"

enum { SLOTS = 6, MOST_LEVELS = 4, POLL_STEP_US = 1000, LONGEST_RUN_US = 10000000 };

/* An event and what it should do. Only event_active gives EV_READ, and only the pipe EV_WRITE. */
struct slot {
	struct event *ev;
	bool persistent, watches_pipe, was_added, activated, timed;
	int64_t deadline, interval;
	long ticket; /* Its place in the queue, or 0 if the loop put it there. */
};

static struct scene {
	struct et_span input;
	struct event_base *base;
	struct slot slots[SLOTS];
	int pipe[2];
	bool looping;
	int64_t busy_until;
	long tickets, callbacks;
	int unnamed; /* Once-events and finalizers that have yet to run. */
} scene;

static void act(struct slot *slot);

static int
choose(int bound)
{
	if (fake_time_elapsed_us() > LONGEST_RUN_US) /* libFuzzer's watchdog sees fake time too. */
		scene.input.len = 0;
	return fuzz_byte(&scene.input) % bound;
}

static bool
is_in(const struct slot *slot, int list)
{
	return slot->ev != NULL && slot->ev->ev_evcallback.evcb_flags & list;
}

static void
check_states(void)
{
	int active = 0, others = 0;
	for (const struct slot *slot = scene.slots; slot < scene.slots + SLOTS; slot++) {
		active += is_in(slot, EVLIST_ACTIVE);
		others += is_in(slot, EVLIST_INSERTED) + is_in(slot, EVLIST_TIMEOUT);
		int pending = slot->ev ? event_pending(slot->ev, EV_READ | EV_TIMEOUT, NULL) : 0;
		fuzz_check(pending == (slot->activated * EV_READ | slot->timed * EV_TIMEOUT));
	}
	fuzz_check(event_base_get_num_events(scene.base, EVENT_BASE_COUNT_ADDED) ==
	           active + others + scene.unnamed);
}

static void
check_on_time(int64_t deadline)
{
	int64_t now = fake_time_elapsed_us();
	fuzz_check(now >= deadline);
	fuzz_check(now <= scene.busy_until || now < deadline + POLL_STEP_US);
}

static void
check_order(const struct slot *running)
{
	int priority = event_get_priority(running->ev);
	bool is_fair = eventail_base_get_policy(scene.base) == EVENTAIL_POLICY_FAIR;
	for (const struct slot *slot = scene.slots; slot < scene.slots + SLOTS; slot++) {
		if (!is_in(slot, EVLIST_ACTIVE))
			continue;
		fuzz_check(is_fair || event_get_priority(slot->ev) >= priority);
		if (event_get_priority(slot->ev) == priority && slot->ticket != 0)
			fuzz_check(slot->ticket > running->ticket);
	}
}

static void
go_on_from_callback(struct slot *own)
{
	scene.callbacks++;
	check_states();
	for (int calls = choose(4); calls > 0; calls--)
		act(own != NULL && choose(2) ? own : &scene.slots[choose(SLOTS)]);
}

static void
forget_plans(struct slot *slot)
{
	*slot = (struct slot){ .ev = slot->ev,
		               .persistent = slot->persistent,
		               .watches_pipe = slot->watches_pipe };
}

static void
on_event(evutil_socket_t fd, short what, void *arg)
{
	struct slot *slot = arg;
	fuzz_check(what != 0 && event_base_get_running_event(scene.base) == slot->ev);
	fuzz_check(slot->activated == !!(what & EV_READ));
	fuzz_check(!(what & EV_WRITE) || (slot->watches_pipe && slot->was_added));
	if (what & EV_TIMEOUT) {
		fuzz_check(slot->timed);
		check_on_time(slot->deadline);
		slot->timed = false;
	}
	check_order(slot);

	slot->activated = false;
	slot->ticket = 0;
	if (!slot->persistent) {
		forget_plans(slot);
	} else if (slot->interval > 0) {
		int64_t now = fake_time_elapsed_us(), next_beat = slot->deadline + slot->interval;
		slot->deadline =
			what == EV_TIMEOUT && next_beat >= now ? next_beat : now + slot->interval;
		slot->timed = true;
	}
	if (scene.input.len == 0) { /* So that the loop runs dry. */
		event_del(slot->ev);
		forget_plans(slot);
	}
	go_on_from_callback(slot);
}

static void
on_once(evutil_socket_t fd, short what, void *deadline)
{
	fuzz_check(what == EV_TIMEOUT);
	check_on_time(*(int64_t *)deadline);
	free(deadline);
	scene.unnamed--;
	go_on_from_callback(NULL);
}

static void
on_finalized(struct event *ev, void *arg)
{
	scene.unnamed--;
	go_on_from_callback(NULL);
}

/* Few durations, so that deadlines often meet. */
static struct timeval
choose_timeout(int64_t *us)
{
	static const int durations[] = { 0, 1, 999, 1000, 2000, 5000, 30000, 900000 };
	*us = durations[choose(8)];
	struct timeval timeout = { 0, *us };
	return *us > 0 && choose(2) ? *event_base_init_common_timeout(scene.base, &timeout)
	                            : timeout;
}

static void
assign(struct slot *slot)
{
	*slot = (struct slot){ .ev = slot->ev };
	slot->persistent = choose(2);
	slot->watches_pipe = choose(4) == 1;
	int fd = slot->watches_pipe ? scene.pipe[1] : -1;
	short events = (short)(slot->persistent * EV_PERSIST | slot->watches_pipe * EV_WRITE);
	if (slot->ev == NULL)
		fuzz_check((slot->ev = event_new(scene.base, fd, events, on_event, slot)) != NULL);
	else
		fuzz_check(event_del(slot->ev) == 0 &&
		           event_assign(slot->ev, scene.base, fd, events, on_event, slot) == 0);
}

static void
add(struct slot *slot)
{
	fuzz_check(event_add(slot->ev, NULL) == 0);
	slot->was_added = true;
}

static void
add_with_timeout(struct slot *slot)
{
	struct timeval timeout = choose_timeout(&slot->interval);
	fuzz_check(event_add(slot->ev, &timeout) == 0);
	slot->deadline = fake_time_elapsed_us() + slot->interval;
	slot->was_added = slot->timed = true;
}

static void
remove_timer(struct slot *slot)
{
	if (is_in(slot, EVLIST_TIMEOUT)) {
		slot->timed = false;
		slot->interval = 0;
	}
	fuzz_check(event_remove_timer(slot->ev) == 0);
}

static void
withdraw(struct slot *slot)
{
	fuzz_check(event_del(slot->ev) == 0);
	forget_plans(slot);
}

static void
activate(struct slot *slot)
{
	if (!is_in(slot, EVLIST_ACTIVE))
		slot->ticket = ++scene.tickets;
	event_active(slot->ev, EV_READ, 1);
	slot->activated = true;
}

static void
set_priority(struct slot *slot)
{
	int priority = choose(MOST_LEVELS);
	bool allowed =
		priority < event_base_get_npriorities(scene.base) && !is_in(slot, EVLIST_ACTIVE);
	fuzz_check(event_priority_set(slot->ev, priority) == (allowed ? 0 : -1));
}

static void
release(struct slot *slot)
{
	if (choose(2)) {
		fuzz_check(event_free_finalize(0, slot->ev, on_finalized) == 0);
		scene.unnamed++;
	} else {
		event_free(slot->ev);
	}
	*slot = (struct slot){ 0 };
}

static void
schedule_once(struct slot *unused)
{
	int64_t *deadline = malloc(sizeof *deadline);
	fuzz_check(deadline != NULL);
	struct timeval timeout = choose_timeout(deadline);
	*deadline += fake_time_elapsed_us();
	fuzz_check(event_base_once(scene.base, -1, EV_TIMEOUT, on_once, deadline, &timeout) == 0);
	scene.unnamed++;
}

static void
take_time(struct slot *unused)
{
	fake_time_advance_us(choose(256) * 50);
	event_base_update_cache_time(scene.base);
	scene.busy_until = fake_time_elapsed_us();
}

static void
reconfigure(struct slot *unused)
{
	bool is_idle = event_base_get_num_events(scene.base, EVENT_BASE_COUNT_ACTIVE) == 0;
	fuzz_check(event_base_priority_init(scene.base, 1 + choose(MOST_LEVELS)) ==
	           (is_idle ? 0 : -1));
	enum eventail_policy policy = choose(EVENTAIL_POLICY_FAIR + 1);
	if (!scene.looping)
		fuzz_check(eventail_base_set_policy(scene.base, policy, 1 + choose(3)) == 0);
}

static int
loop(int flags)
{
	scene.looping = true;
	int result = event_base_loop(scene.base, flags);
	scene.looping = false;
	return result;
}

static void
run_or_interrupt(struct slot *unused)
{
	if (scene.looping)
		(choose(2) ? event_base_loopbreak : event_base_loopcontinue)(scene.base);
	else
		fuzz_check(loop(choose((EVLOOP_ONCE | EVLOOP_NONBLOCK) + 1)) >= 0);
}

static void
act(struct slot *slot)
{
	static void (*const calls[])(struct slot *) = {
		assign,        add,       add_with_timeout, add_with_timeout, remove_timer,
		withdraw,      activate,  activate,         set_priority,     release,
		schedule_once, take_time, reconfigure,      run_or_interrupt,
	};
	if (slot->ev == NULL)
		assign(slot);
	calls[choose(sizeof calls / sizeof calls[0])](slot);
	check_states();
}

static void
run_dry(void)
{
	while (loop(0) != 1)
		fuzz_check(event_base_got_break(scene.base));
	fuzz_check(scene.unnamed == 0);
	for (struct slot *slot = scene.slots; slot < scene.slots + SLOTS; slot++) {
		fuzz_check(!slot->activated && !slot->timed);
		if (slot->ev != NULL)
			event_free(slot->ev);
	}
}

FUZZ_TARGET(events)
{
	fake_time_start();
	scene = (struct scene){ .input = input, .base = event_base_new() };
	fuzz_check(scene.base != NULL && pipe(scene.pipe) == 0);
	reconfigure(NULL);
	bool observed = choose(2);
	if (observed)
		fuzz_check(eventail_base_enable_stats(scene.base, 1) == 0 &&
		           eventail_base_log_slow(scene.base, 1) == 0);

	while (scene.input.len > 0)
		act(&scene.slots[choose(SLOTS)]);
	run_dry();

	struct eventail_stats stats;
	if (observed)
		fuzz_check(eventail_base_get_stats(scene.base, EVENTAIL_WHOLE_BASE, &stats) == 0 &&
		           stats.callbacks == (uint64_t)scene.callbacks);
	event_base_free(scene.base);
	close(scene.pipe[0]);
	close(scene.pipe[1]);
	fake_time_stop();
}
