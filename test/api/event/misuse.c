/* Calls that make no sense get an error and leave the base usable. */
#include <errno.h>
#include <limits.h>
#include <signal.h>

#include <event2/watch.h>

#include "actors.h"

static void
prove_the_base_works(void)
{
	added("io", readable_socket(NULL), EV_READ, NULL);
	timer("timer", MS(1));
	LOOP_GIVES(0, 1, "io timer");
	base_tear_down();
}

TEST_FIXTURE(base_set_up_with_fake_time, prove_the_base_works)

TEST_EACH(signal_does_not_mix_with_io, 3)
{
	const short io[] = { EV_READ, EV_WRITE, EV_CLOSED };
	struct event ev;
	REFUSED(event_assign(&ev, base, SIGUSR1, EV_SIGNAL | io[_i], do_nothing, NULL));
	LOG_HAS("warn: event_assign");
	ck_assert_ptr_null(event_new(base, SIGUSR1, EV_SIGNAL | io[_i], do_nothing, NULL));
}
END_TEST

static void
set_signal_with_io(void)
{
	struct event ev;
	event_set(&ev, SIGUSR1, EV_SIGNAL | EV_READ, do_nothing, NULL);
}

TEST(event_set_aborts_as_it_cannot_report)
{
	assert_aborts(set_signal_with_io);
}
END_TEST

TEST_EACH(event_without_a_base_is_refused_with_a_warning, 2)
{
	struct event ev = { 0 };
	if (_i)
		OK(event_assign(&ev, NULL, -1, 0, do_nothing, NULL));
	ck_assert_int_eq(event_initialized(&ev), _i);
	REFUSED(event_add(&ev, MS(1)));
	LOG_HAS("warn: event_add");
	REFUSED(event_del(&ev));
	LOG_HAS("warn: event_del");
	REFUSED(event_remove_timer(&ev));
	LOG_HAS("warn: event_remove_timer");
	REFUSED(event_finalize(0, &ev, tell_finalized));
	LOG_HAS("warn: event_finalize");
	ck_assert_int_eq(event_pending(&ev, ANY_STATE, NULL), 0);
	LOG_HAS("warn: event_pending");
	event_active(&ev, EV_READ, 1);
	LOG_HAS("warn: event_active");
}
END_TEST

TEST(event_without_a_base_can_be_freed)
{
	struct event *ev = event_new(NULL, -1, 0, do_nothing, NULL);
	ck_assert_ptr_null(event_get_base(ev));
	event_free(ev);
}
END_TEST

TEST_OURS(event_without_a_base_has_no_priorities)
{
	struct event ev = { 0 };
	REFUSED(event_priority_set(&ev, 0));
}
END_TEST

TEST_EACH(signal_number_must_be_in_range, 3)
{
	const int numbers[] = { -1, NSIG, INT_MAX };
	struct event *ev = actor("a", numbers[_i], EV_SIGNAL);
	REFUSED(event_add(ev, MS(1)));
	ck_assert_int_eq(event_pending(ev, ANY_STATE, NULL), 0);
	event_base_active_by_signal(base, numbers[_i]);
}
END_TEST

TEST_EACH(uncatchable_signal_is_refused_with_a_warning, 3)
{
	const int numbers[] = { SIGKILL, SIGSTOP, 0 };
	REFUSED(event_add(actor("a", numbers[_i], EV_SIGNAL), NULL));
	LOG_HAS("Invalid argument");
}
END_TEST

TEST_OURS(absurd_descriptor_is_refused_without_a_table_to_match)
{
	REFUSED(event_add(actor("a", INT_MAX, EV_READ), NULL));
	REFUSED(event_add(actor("b", 1 << 22, EV_READ), NULL));
	ck_assert_int_eq(errno, EBADF);
}
END_TEST

TEST(null_arguments_give_minus_1)
{
	struct timeval now;
	REFUSED(event_gettime_monotonic(NULL, &now));
	REFUSED(event_gettime_monotonic(base, NULL));
	REFUSED(event_base_foreach_event(base, NULL, NULL));
	REFUSED(event_base_once(NULL, -1, EV_TIMEOUT, do_nothing, NULL, NULL));
}
END_TEST

TEST_OURS(null_base_or_config_is_refused)
{
	REFUSED(event_base_priority_init(NULL, 2));
	REFUSED(event_config_avoid_method(NULL, "poll"));
	REFUSED(event_config_set_max_dispatch_interval(NULL, NULL, 1, 0));
	ck_assert_ptr_null(evwatch_prepare_new(base, NULL, NULL));
	REFUSED(event_base_loop(NULL, 0));
	LOG_HAS("there is no base");
}
END_TEST

TEST_OURS(uncatchable_signal_is_refused_by_a_signalfd_too)
{
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	REFUSED(event_add(actor("a", SIGKILL, EV_SIGNAL), NULL));
	LOG_HAS("Invalid argument");
}
END_TEST
