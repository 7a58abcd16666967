/* Each scene runs in a child, since debug mode answers misuse by ending the process. */
#include <signal.h>
#include <unistd.h>

#include <event2/thread.h>

#include "actors.h"

static void
start(void)
{
	event_enable_debug_mode();
	base_set_up_with_fake_time();
}

TEST(unassign_clears_the_initialised_mark_in_any_mode)
{
	struct event ev;
	OK(evtimer_assign(&ev, NULL, do_nothing, NULL));
	event_debug_unassign(&ev);
	ck_assert(!event_initialized(&ev));
}
END_TEST

TEST(correct_program_runs_silently)
{
	start();
	struct event *ev = added("io", readable_socket(NULL), EV_READ, MS(5));
	added("signal", SIGUSR1, EV_SIGNAL, MS(1));
	timer("common", event_base_init_common_timeout(base, MS(2)));
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "once", MS(3)));
	event_free(evtimer_new(base, tell, "freed"));
	LOOP_GIVES(0, 1, "io signal common once");
	OK(evtimer_assign(ev, base, tell, "assigned again"));
	OK(event_add(ev, MS(1)));
	OK(event_del(ev));
	event_debug_unassign(ev);
	OK(event_finalize(0, timer("finalized", MS(1)), tell_finalized));
	OK(event_base_loopexit(base, NULL));
	LOOP_GIVES(0, 0, "~finalized");
	base_tear_down();
	libevent_global_shutdown();
	LOG_IS_EMPTY();
}
END_TEST

TEST(many_events_are_told_apart)
{
	static struct event events[3000];
	int calls = 0;
	start();
	for (int i = 0; i < COUNT(events); i++)
		evtimer_assign(&events[i], base, count_call, &calls);
	for (int i = 0; i < COUNT(events); i += 2)
		event_debug_unassign(&events[i]);
	for (int i = 1; i < COUNT(events); i += 2)
		evtimer_add(&events[i], MS(1));
	LOOP_GIVES(0, 1, "");
	ck_assert_int_eq(calls, COUNT(events) / 2);
	base_tear_down();
}
END_TEST

#ifndef EVENT__DISABLE_DEBUG_MODE

static void
enable_twice(void)
{
	event_enable_debug_mode();
	event_enable_debug_mode();
}

static void
enable_after_a_base(void)
{
	base_set_up();
	event_enable_debug_mode();
}

static void
enable_after_an_event(void)
{
	actor("a", -1, 0);
	event_enable_debug_mode();
}

TEST(enabling_late_exits_with_1)
{
	assert_exits_with(1, enable_twice);
	assert_exits_with(1, enable_after_a_base);
	assert_exits_with(1, enable_after_an_event);
}
END_TEST

#ifndef EVENT__DISABLE_THREAD_SUPPORT
static void
set_up_threads_after_a_base(void)
{
	start();
	evthread_use_pthreads();
}

TEST(thread_set_up_after_a_base_exits_with_1)
{
	assert_exits_with(1, set_up_threads_after_a_base);
}
END_TEST
#endif

static int variant;

static void
use_a_copy(void)
{
	start();
	struct event copy = *actor("a", -1, 0);
	switch (variant) {
	case 0:
		event_add(&copy, MS(1));
		break;
	case 1:
		event_active(&copy, EV_READ, 1);
		break;
	case 2:
		event_pending(&copy, EV_READ, NULL);
		break;
	case 3:
		event_priority_set(&copy, 0);
		break;
	case 4:
		event_get_base(&copy);
		break;
	case 5:
		event_get_events(&copy);
		break;
	case 6:
		event_get_callback(&copy);
		break;
	case 7:
		event_get_callback_arg(&copy);
		break;
	case 8:
		event_get_priority(&copy);
		break;
	case 9:
		event_get_assignment(&copy, NULL, NULL, NULL, NULL, NULL);
		break;
	default:
		event_get_fd(&copy);
	}
}

TEST_EACH(using_an_event_never_assigned_aborts, 11)
{
	variant = _i;
	assert_aborts(use_a_copy);
}
END_TEST

static void
use_after_the_end(void)
{
	start();
	struct event *ev = actor("a", -1, 0);
	if (variant) {
		OK(event_finalize(0, ev, tell_finalized));
		LOOP_GIVES(0, 1, "~a");
	} else {
		event_debug_unassign(ev);
	}
	event_pending(ev, EV_READ, NULL);
}

TEST_EACH(using_an_unassigned_or_finalized_event_aborts, 2)
{
	variant = _i;
	assert_aborts(use_after_the_end);
}
END_TEST

static void
overwrite_an_added_event(void)
{
	start();
	struct event *ev =
		variant / 2 ? timer("a", MS(1)) : added("a", quiet_socket(NULL), EV_READ, NULL);
	if (variant % 2)
		event_debug_unassign(ev);
	else
		evtimer_assign(ev, base, do_nothing, NULL);
}

TEST_EACH(assigning_or_unassigning_an_added_event_aborts, 4)
{
	variant = _i;
	assert_aborts(overwrite_an_added_event);
}
END_TEST

static void
assign_a_blocking_descriptor(void)
{
	int fds[2];
	start();
	OK(pipe(fds));
	actor("a", fds[0], variant ? EV_SIGNAL : EV_READ);
}

TEST(assigning_a_blocking_descriptor_aborts_unless_it_is_a_signals_number)
{
	assert_aborts(assign_a_blocking_descriptor);
	variant = 1;
	assert_exits_with(0, assign_a_blocking_descriptor);
}
END_TEST

TEST_EACH(mixing_edge_and_level_on_a_descriptor_is_refused, 2)
{
	start();
	int fd = quiet_socket(NULL);
	added("a", fd, EV_READ | (_i ? EV_ET : 0), NULL);
	REFUSED(event_add(actor("b", fd, EV_WRITE | (_i ? 0 : EV_ET)), NULL));
	LOG_HAS("edge-triggered");
	base_tear_down();
}
END_TEST

#endif
