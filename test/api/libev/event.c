#include <libev/event.h>

#include "scene.h"

static struct event event;
static int fds[2];

static void
set_up(void)
{
	scene_set_up_with_fake_time();
	ck_assert_ptr_eq(event_init(), the_loop);
	socket_pair(fds);
}

TEST_FIXTURE(set_up, scene_tear_down)

static void
note_call(int fd, short events, void *name)
{
	note("%s:%x", (const char *)name, (unsigned)events);
}

TEST_EACH(only_a_persistent_event_stays_added, 2)
{
	event_set(&event, fds[0], EV_WRITE | (_i ? EV_PERSIST : 0), note_call, "io");
	ck_assert_int_eq(event_add(&event, NULL), 0);
	ck_assert_int_eq(event_pending(&event, EV_READ | EV_WRITE | EV_TIMEOUT, NULL), EV_WRITE);
	ck_assert_int_eq(event_loop(EVLOOP_ONCE), !_i);
	event_loop(EVLOOP_NONBLOCK);
	ASSERT_STORY(_i ? "io:2 io:2" : "io:2");
	ck_assert(event.ev_res == EV_WRITE && event_get_callback(&event) == note_call);
	ck_assert_int_eq(event_del(&event), 0);
	ck_assert_int_eq(event_dispatch(), 1);
}
END_TEST

TEST(a_timeout_deletes_even_a_persistent_event)
{
	event_set(&event, fds[0], EV_READ | EV_PERSIST, note_call, "io");
	event_add(&event, &(struct timeval){ 9, 0 });
	event_add(&event, &(struct timeval){ 2, 500000 });
	event_dispatch();
	ASSERT_STORY("io:100");
	ASSERT_NEAR(elapsed(), 2.5);
}
END_TEST

TEST_OURS(pending_gives_the_deadline)
{
	struct timeval deadline;
	evtimer_set(&event, note_call, "timer");
	evtimer_add(&event, (&(struct timeval){ 9, 0 }));
	ck_assert(evtimer_pending(&event, &deadline));
	ASSERT_NEAR((double)deadline.tv_sec + (double)deadline.tv_usec * 1e-6, ev_time() + 9);
}
END_TEST

TEST(a_signal_event_runs_when_raised_or_activated)
{
	signal_set(&event, SIGUSR1, note_call, "signal");
	signal_add(&event, NULL);
	raise(SIGUSR1);
	turn();
	event_active(&event, EV_SIGNAL, 1);
	turn();
	ASSERT_STORY("signal:400 signal:400");
	signal_del(&event);
}
END_TEST

TEST(a_second_base_runs_its_own_events)
{
	struct event_base *base = event_base_new();
	event_set(&event, fds[0], EV_READ, note_call, "never");
	event_base_set(base, &event);
	event_add(&event, NULL);
	event_base_once(base, fds[0], EV_WRITE, note_call, "there", NULL);
	event_once(-1, EV_TIMEOUT, note_call, "here", &(struct timeval){ 1, 0 });
	event_base_loopexit(base, &(struct timeval){ 3, 0 });
	ck_assert_int_eq(event_base_dispatch(base), 0);
	ASSERT_STORY("there:2");
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 0);
	event_base_free(base);
	event_dispatch();
	ASSERT_STORY("here:100");
}
END_TEST

TEST(an_exit_without_a_delay_comes_at_once)
{
	event_set(&event, fds[0], EV_READ, note_call, "never");
	event_add(&event, NULL);
	event_loopexit(NULL);
	ck_assert_int_eq(event_dispatch(), 0);
	ASSERT_NEAR(elapsed(), 0);
}
END_TEST

TEST(names_and_priorities_are_those_of_libev)
{
	event_set(&event, -1, 0, note_call, NULL);
	ck_assert_str_eq(event_get_version(), "4.33");
	ck_assert_str_eq(event_get_method(), "libev");
	ck_assert_str_eq(event_base_get_method(event.ev_base), "libev");
	ck_assert_int_eq(event_priority_init(3), 0);
	ck_assert_int_eq(event_base_priority_init(event.ev_base, 3), 0);
	ck_assert_int_eq(event_priority_set(&event, 2), 0);
	ck_assert(event.ev_pri == 2 && event_initialized(&event));
}
END_TEST

TEST(a_timeout_can_be_feigned)
{
	evtimer_set(&event, note_call, "timer");
	event_active(&event, EV_TIMEOUT, 1);
	event_loop(EVLOOP_NONBLOCK);
	ASSERT_STORY("timer:100");
}
END_TEST

static void
never_called(int fd, short events, void *arg)
{
	ck_abort();
}

TEST_OURS(freeing_a_base_frees_a_single_call_that_waits)
{
	scene_tear_down();
	ev_set_allocator(counting_allocator);
	struct event_base *doomed = event_base_new();
	for (int granted = 0; granted < 2; granted++) {
		allowance = granted;
		ck_assert_int_eq(event_base_once(doomed, -1, 0, never_called, NULL, NULL), -1);
	}
	ck_assert_int_eq(event_base_once(doomed, -1, 0, never_called, NULL, NULL), 0);
	event_base_free(doomed);
	ck_assert_int_eq(blocks_in_use, 0);
}
END_TEST
