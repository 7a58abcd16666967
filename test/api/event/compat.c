/* The 1.4 API and its current base. */
#include <signal.h>
#include <stdlib.h>

#include "actors.h"

static void
set_up(void)
{
	fake_time_start();
	capture_log();
}

TEST_FIXTURE(set_up, base_tear_down)

static struct event_base *
current_base(void)
{
	struct event ev;
	evtimer_set(&ev, do_nothing, NULL);
	return ev.ev_base;
}

extern struct event_base *event_global_current_base_;

TEST(a_program_can_read_and_write_the_current_base_by_its_private_name)
{
	base_set_up();
	struct event_base *first = event_init();
	ck_assert_ptr_eq(event_global_current_base_, first);
	event_global_current_base_ = base;
	ck_assert_ptr_eq(current_base(), base);

	event_global_current_base_ = first;
	event_base_free(first);
	ck_assert_ptr_null(event_global_current_base_);
}
END_TEST

TEST(each_init_makes_a_new_current_base_until_it_is_freed)
{
	base_set_up();
	ck_assert_ptr_null(current_base());
	struct event_base *first = event_init(), *second = event_init();
	ck_assert(first != second && current_base() == second);
	event_base_free(first);
	ck_assert_ptr_eq(current_base(), second);
	event_base_free(NULL);
	ck_assert_ptr_null(current_base());
	LOG_IS_EMPTY();
	event_base_free(NULL);
	LOG_HAS("warn: event_base_free");
}
END_TEST

static void
init_with_no_method(void)
{
	setenv("EVENT_NOEPOLL", "1", 1);
	setenv("EVENT_NOKQUEUE", "1", 1);
	setenv("EVENT_NOPOLL", "1", 1);
	setenv("EVENT_NOSELECT", "1", 1);
	setenv("EVENT_NOAFD", "1", 1);
	setenv("EVENT_NOWIN32", "1", 1);
	event_init();
}

TEST(failed_init_exits_with_1)
{
	assert_exits_with(1, init_with_no_method);
}
END_TEST

TEST(null_base_means_the_current_one)
{
	struct timeval now;
	OK(event_base_gettimeofday_cached(NULL, &now));
	REFUSED(event_base_update_cache_time(NULL));
	base = event_init();
	OK(event_priority_init(5));
	ck_assert_int_eq(event_base_get_npriorities(NULL), 5);
	ck_assert_str_eq(event_get_method(), event_base_get_method(base));
	OK(event_base_update_cache_time(NULL));
	struct event *ev = evtimer_new(NULL, do_nothing, NULL);
	ck_assert(event_get_base(ev) == base && event_get_priority(ev) == 2);
	event_free(ev);
}
END_TEST

TEST(baseless_calls_run_the_current_base)
{
	struct event timeout, on_signal;
	base = event_init();
	timeout_set(&timeout, tell, "timeout");
	OK(timeout_add(&timeout, MS(30)));
	signal_set(&on_signal, SIGUSR1, tell, "signal");
	OK(signal_add(&on_signal, NULL));
	raise(SIGUSR1);
	OK(event_loop(EVLOOP_ONCE));
	OK(signal_del(&on_signal));
	OK(event_once(-1, EV_TIMEOUT, tell, "once", MS(10)));
	OK(event_loopexit(MS(20)));
	OK(event_dispatch());
	STORY_IS("signal once");
	OK(event_loopbreak());
	ck_assert(event_base_got_break(base));
	ck_assert_int_eq(event_dispatch(), 1);
	STORY_IS("timeout");
}
END_TEST

TEST(event_may_be_set_with_no_current_base_and_then_bound)
{
	struct event ev;
	base_set_up();
	OK(event_base_priority_init(base, 6));
	event_set(&ev, readable_socket(NULL), EV_READ | EV_TIMEOUT, tell, "a");
	OK(event_base_set(base, &ev));
	ck_assert_int_eq(event_get_priority(&ev), 3);
	OK(event_add(&ev, NULL));
	LOOP_GIVES(0, 1, "a");
	LOG_IS_EMPTY();
}
END_TEST

TEST(only_an_assigned_idle_event_can_be_bound)
{
	base_set_up();
	REFUSED(event_base_set(base, &(struct event){ 0 }));
	REFUSED(event_base_set(base, timer("timer", MS(1))));
	REFUSED(event_base_set(base, active_at("active", 0)));
	REFUSED(event_base_set(base, added("io", quiet_socket(NULL), EV_READ, NULL)));
}
END_TEST

static void
change_direction(evutil_socket_t fd, short what, void *arg)
{
	struct event *self = arg;
	struct event_base *its_base = self->ev_base;
	tell(fd, what, "a");
	OK(event_del(self));
	event_set(self, fd, (what ^ (EV_READ | EV_WRITE)) | EV_PERSIST, change_direction, self);
	OK(event_base_set(its_base, self));
	OK(event_add(self, NULL));
}

TEST(callback_may_set_its_own_event_anew)
{
	static struct event ev;
	base_set_up();
	show_results();
	OK(event_assign(&ev, base, readable_socket(NULL), EV_READ | EV_PERSIST, change_direction,
	                &ev));
	OK(event_add(&ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a:R");
	LOOP_GIVES(ONE_TURN, 0, "a:W");
	LOOP_GIVES(ONE_TURN, 0, "a:R");
}
END_TEST
