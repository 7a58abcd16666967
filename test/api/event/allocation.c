/* The loop under an allocator that counts and refuses. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <event2/thread.h>
#include <event2/watch.h>

#include "actors.h"
#include "support/memory.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static void
ignore_finalized(struct event *ev, void *unused)
{
}

TEST(base_and_events_are_blocks_from_the_hooks)
{
	watch_memory();
	base_set_up();
	long of_the_base = live_blocks();
	ck_assert_int_gt(of_the_base, 0);
	struct event *ev = evtimer_new(base, do_nothing, NULL);
	ck_assert_int_eq(live_blocks(), of_the_base + 1);
	event_free(ev);
	ck_assert_int_eq(live_blocks(), of_the_base);
	free_watched(evtimer_new(base, do_nothing, NULL));
	base_tear_down();
	ck_assert_int_eq(live_blocks(), 0);
}
END_TEST

TEST_EACH(freed_base_leaves_nothing_behind, 2)
{
	watch_memory();
	base_set_up_with_fake_time();
	OK(event_base_priority_init(base, 10));
	added("io", quiet_socket(NULL), EV_READ, event_base_init_common_timeout(base, MS(50)));
	added("signal", SIGUSR1, EV_SIGNAL, MS(50));
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "fired", NULL));
	LOOP_GIVES(ONE_TURN, 0, "fired");
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "active", NULL));
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "timer", MS(5)));
	OK(event_base_once(base, quiet_socket(NULL), EV_READ, tell, "io", NULL));
	OK(event_base_once(base, -1, EV_READ, tell, "no descriptor", NULL));
	if (_i) {
		event_base_free_nofinalize(base);
	} else {
		OK(event_free_finalize(0, evtimer_new(base, tell, ""), ignore_finalized));
		event_base_free(base);
	}
	libevent_global_shutdown();
	libevent_global_shutdown();
	ck_assert_int_eq(live_blocks(), 0);
}
END_TEST

TEST_OURS(event_given_up_for_freeing_is_freed_even_if_its_finalizer_is_skipped)
{
	watch_memory();
	base_set_up();
	OK(event_free_finalize(0, evtimer_new(base, tell, ""), ignore_finalized));
	event_base_free_nofinalize(base);
	ck_assert_int_eq(live_blocks(), 0);
}
END_TEST

TEST(idle_events_hold_no_memory)
{
	static struct event events[2000];
	watch_memory();
	base_set_up();
	int fd = quiet_socket(NULL);
	long settled = 0;
	for (int i = 0; i < COUNT(events); i++) {
		event_assign(&events[i], base, fd, EV_READ, do_nothing, NULL);
		event_add(&events[i], MS(1000 + i));
		event_del(&events[i]);
		if (i == 10)
			settled = live_bytes();
	}
	ck_assert_int_eq(live_bytes(), settled);
	base_tear_down();
}
END_TEST

static struct event timers[70], readers[40];
static int sockets[COUNT(readers)], calls;

static bool
make_base(void)
{
	struct event_config *config = event_config_new();
	if (config == NULL)
		return false;
	if (event_config_avoid_method(config, "kqueue") == 0)
		base = event_base_new_with_config(config);
	event_config_free(config);
	return base != NULL;
}

/* Whatever is accepted must fire, and whatever is refused must not. */
static int
add_all_that_can_be(void)
{
	static struct event on_signal;
	const struct timeval *common = event_base_init_common_timeout(base, MS(2));
	int accepted = 0;
	for (int i = 0; i < COUNT(readers); i++) {
		event_assign(&readers[i], base, sockets[i], EV_READ, count_call, &calls);
		accepted += event_add(&readers[i], i % 2 ? MS(900) : NULL) == 0;
	}
	for (int i = 0; i < COUNT(timers); i++) {
		evtimer_assign(&timers[i], base, count_call, &calls);
		accepted += evtimer_add(&timers[i], i % 9 == 8 && common ? common : MS(1)) == 0;
	}
	accepted += event_base_once(base, -1, EV_TIMEOUT, count_call, &calls, MS(1)) == 0;
	event_assign(&on_signal, base, SIGUSR1, EV_SIGNAL, count_call, &calls);
	if (event_add(&on_signal, NULL) == 0)
		accepted += raise(SIGUSR1) == 0;
	return accepted;
}

static bool
busy_scene(void)
{
	if (!make_base())
		return false;
	int levels = event_base_priority_init(base, 5) == 0 ? 5 : 1;
	ck_assert_int_eq(event_base_get_npriorities(base), levels);
	calls = 0;
	int accepted = add_all_that_can_be();
	if (event_base_dispatch(base) < 0)
		ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(calls, accepted);
	base_tear_down();
	return accepted == COUNT(readers) + COUNT(timers) + 2;
}

TEST_OURS_EACH(refused_allocation_is_reported_and_loses_nothing, 3)
{
	fake_time_start();
#ifndef EVENT__DISABLE_THREAD_SUPPORT
	watch_memory();
	if (_i == 1)
		OK(evthread_use_pthreads());
#endif
	if (_i == 2)
		setenv("EVENT_EPOLL_USE_CHANGELIST", "1", 1);
	for (int i = 0; i < COUNT(sockets); i++)
		sockets[i] = readable_socket(NULL);
	int before = open_descriptors();
	refuse_each_allocation(busy_scene);
	ck_assert_int_eq(open_descriptors(), before);
}
END_TEST

static void
ignore_prepare(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info, void *unused)
{
}

static bool
rebuilding_scene(void)
{
	static struct event on_file;
	if (!make_base())
		return false;
	bool finished = evwatch_prepare_new(base, ignore_prepare, NULL) != NULL;
	int file = ON_WINDOWS ? dup(sockets[0]) : fileno(tmpfile());
	int accepted = add_all_that_can_be();
	event_assign(&on_file, base, file, EV_READ, count_call, &calls);
	accepted += event_add(&on_file, NULL) == 0;
	finished &= event_reinit(base) == 0;

	calls = 0;
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(calls, accepted);
	base_tear_down();
	close(file);
	return finished;
}

TEST_OURS(refusal_while_the_kernels_state_is_rebuilt_loses_no_event)
{
	fake_time_start();
	for (int i = 0; i < COUNT(sockets); i++)
		sockets[i] = readable_socket(NULL);
	refuse_each_allocation(rebuilding_scene);
}
END_TEST

static void
fill_the_heap_then_refuse(struct event *self)
{
	for (int i = 0; i < calls; i++) {
		evtimer_assign(&timers[i], base, do_nothing, NULL);
		OK(evtimer_add(&timers[i], MS(1000)));
	}
	refuse_allocation(1);
}

TEST_OURS(persistent_timer_is_rearmed_without_an_allocation_that_could_fail)
{
	watch_memory();
	fake_time_start();
	for (calls = 0; calls < COUNT(timers); calls++) {
		struct event repeating;
		base_set_up();
		OK(event_assign(&repeating, base, -1, EV_PERSIST, tell, "repeat"));
		OK(event_add(&repeating, MS(10)));
		always(active_at("first", 0), fill_the_heap_then_refuse);
		fake_time_advance_us(10000);
		LOOP_GIVES(ONE_TURN, 0, "first repeat");
		ck_assert(evtimer_pending(&repeating, NULL));
		refuse_allocation(0);
		base_tear_down();
	}
}
END_TEST

#endif
