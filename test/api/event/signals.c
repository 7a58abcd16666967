#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "actors.h"
#include "support/qemu.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

static void
own_handler(int number)
{
}

static struct sigaction
disposition(int number)
{
	struct sigaction current;
	OK(sigaction(number, NULL, &current));
	return current;
}

static bool
is_blocked(int number)
{
	sigset_t blocked;
	OK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
	return sigismember(&blocked, number);
}

static struct event *
watch(const char *name, int number)
{
	return added(name, number, EV_SIGNAL | EV_PERSIST, NULL);
}

static void
raise_times(int number, int times)
{
	while (times-- > 0)
		raise(number);
}

static void
tell_arguments(evutil_socket_t number, short what, void *unused)
{
	note("%d/%#x", number == SIGUSR2, what);
}

TEST(callback_gets_the_number_once_for_each_delivery)
{
	struct event *ev = evsignal_new(base, SIGUSR2, tell_arguments, NULL);
	OK(evsignal_add(ev, NULL));
	ck_assert_int_eq(evsignal_pending(ev, NULL), EV_SIGNAL);
	ck_assert_int_eq(event_get_signal(ev), SIGUSR2);
	raise_times(SIGUSR2, 3);
	STORY_IS("");
	LOOP_GIVES(EVLOOP_ONCE, 0, "1/0x8 1/0x8 1/0x8");
	LOOP_GIVES(ONE_TURN, 0, "");
	event_free(ev);
}
END_TEST

TEST(every_event_for_the_signal_fires_and_no_other)
{
	watch("a", SIGUSR1);
	watch("b", SIGUSR1);
	watch("other", SIGUSR2);
	raise_times(SIGUSR1, 2);
	LOOP_GIVES(EVLOOP_ONCE, 0, "b b a a");
}
END_TEST

TEST(highest_signal_can_be_watched)
{
	SKIP_UNDER_QEMU("it cannot raise the two highest signals");
	SKIP_UNDER_VALGRIND("it keeps the highest signal for itself");
	watch("last", SIGRTMAX);
	raise(SIGRTMAX);
	LOOP_GIVES(EVLOOP_ONCE, 0, "last");
}
END_TEST

TEST(handler_restarts_calls_blocks_others_and_leaves_mask_and_errno)
{
	SKIP_ON_WINDOWS("Unix signals");
	watch("a", SIGUSR1);
	struct sigaction installed = disposition(SIGUSR1);
	ck_assert(installed.sa_flags & SA_RESTART);
	ck_assert(sigismember(&installed.sa_mask, SIGTERM));
	ck_assert(!is_blocked(SIGUSR1));
	errno = EDOM;
	raise_times(SIGUSR1, 1000);
	ck_assert_int_eq(errno, EDOM);
}
END_TEST

TEST_EACH(disposition_returns_in_full_when_the_last_event_goes, 2)
{
	struct sigaction own = { .sa_handler = own_handler, .sa_flags = SA_NODEFER };
	sigaddset(&own.sa_mask, SIGHUP);
	OK(sigaction(SIGUSR1, &own, NULL));
	struct event *a = watch("a", SIGUSR1), *b = watch("b", SIGUSR1);
	OK(event_del(a));
	ck_assert(disposition(SIGUSR1).sa_handler != own_handler);
	if (_i)
		base_tear_down();
	else
		OK(event_del(b));
	own = disposition(SIGUSR1);
	ck_assert(own.sa_handler == own_handler);
	ck_assert_int_eq(own.sa_flags & (SA_NODEFER | SA_RESTART), SA_NODEFER);
	ck_assert(sigismember(&own.sa_mask, SIGHUP) && !sigismember(&own.sa_mask, SIGTERM));
}
END_TEST

static void
raise_again(struct event *self)
{
	raise(SIGUSR1);
}

TEST(one_shot_is_removed_first_yet_sees_every_delivery)
{
	signal(SIGUSR1, SIG_IGN);
	always(added("a", SIGUSR1, EV_SIGNAL, NULL), raise_again);
	raise_times(SIGUSR1, 2);
	LOOP_GIVES(0, 1, "a a");
	ck_assert(disposition(SIGUSR1).sa_handler == SIG_IGN);
}
END_TEST

TEST(signal_raised_in_the_callback_comes_next_turn)
{
	at_first(watch("a", SIGUSR1), raise_again);
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "a");
	LOOP_GIVES(ONE_TURN, 0, "a");
	LOOP_GIVES(ONE_TURN, 0, "");
}
END_TEST

TEST_EACH(del_or_break_drops_the_remaining_calls, 2)
{
	always(watch("a", SIGUSR1), _i ? delete_self : break_loop);
	raise_times(SIGUSR1, 3);
	LOOP_GIVES(EVLOOP_NONBLOCK, _i, "a");
	LOOP_GIVES(EVLOOP_NONBLOCK, _i, "");
}
END_TEST

static void
free_self(evutil_socket_t number, short what, void *self)
{
	note("freed");
	event_free(self);
}

TEST_EACH(event_may_free_itself_with_calls_outstanding, 2)
{
	OK(event_add(event_new(base, SIGUSR1, EV_SIGNAL | (_i ? EV_PERSIST : 0), free_self,
	                       event_self_cbarg()),
	             NULL));
	raise_times(SIGUSR1, 3);
	LOOP_GIVES(0, 1, "freed");
}
END_TEST

TEST(active_makes_ncalls_calls_even_if_never_added)
{
	event_active(actor("a", SIGUSR1, EV_SIGNAL), EV_SIGNAL, 2);
	event_active(actor("none", SIGUSR1, EV_SIGNAL), EV_SIGNAL, 0);
	LOOP_GIVES(0, 1, "a a");
}
END_TEST

TEST(active_by_signal_runs_each_added_event_once)
{
	show_results();
	watch("a", SIGUSR1);
	watch("other", SIGUSR2);
	event_base_active_by_signal(base, SIGUSR1);
	event_base_active_by_signal(base, SIGHUP);
	LOOP_GIVES(ONE_TURN, 0, "a:S");
}
END_TEST

TEST(active_by_fd_times_a_signal_event_out_with_one_call)
{
	show_results();
	added("a", SIGUSR1, EV_SIGNAL, MS(10));
	event_base_active_by_fd(base, SIGUSR1, EV_TIMEOUT);
	LOOP_GIVES(0, 1, "a:T");
}
END_TEST

TEST(signal_event_can_time_out)
{
	show_results();
	added("a", SIGUSR1, EV_SIGNAL, MS(10));
	LOOP_GIVES(0, 1, "a:T");
	ck_assert(disposition(SIGUSR1).sa_handler == SIG_DFL);
}
END_TEST

static void
raise_as_the_poll_begins(void)
{
	before_each_poll = NULL;
	raise(SIGUSR1);
}

TEST(signal_just_before_the_poll_ends_its_wait)
{
	watch("a", SIGUSR1);
	before_each_poll = raise_as_the_poll_begins;
	LOOP_GIVES(EVLOOP_ONCE, 0, "a");
}
END_TEST

TEST(signal_event_alone_keeps_the_loop_alive)
{
	watch("a", SIGUSR1);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "");
	raise(SIGUSR1);
	assert_loop_rests();
	STORY_IS("a");
}
END_TEST

TEST(delivery_to_a_deleted_event_does_not_reach_a_later_one)
{
	struct event *ev = watch("a", SIGUSR1);
	watch("keeps the loop", SIGUSR2);
	raise(SIGUSR1);
	OK(event_del(ev));
	LOOP_GIVES(ONE_TURN, 0, "");
	OK(event_add(ev, NULL));
	raise(SIGUSR2);
	LOOP_GIVES(ONE_TURN, 0, "keeps the loop");
}
END_TEST

TEST(delivery_survives_del_and_add_before_the_next_turn)
{
	struct event *ev = watch("a", SIGUSR1);
	raise(SIGUSR1);
	OK(event_del(ev));
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a");
}
END_TEST

TEST(deliveries_to_a_queued_event_add_up)
{
	OK(event_base_priority_init(base, 2));
	watch("a", SIGUSR1);
	raise(SIGUSR1);
	always(active_at("urgent", 0), raise_again);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "urgent a a");
}
END_TEST

TEST(flood_of_deliveries_does_not_wrap_the_count)
{
	int calls = 0;
	struct event *ev = evsignal_new(base, SIGUSR1, count_call, &calls);
	OK(evsignal_add(ev, NULL));
	raise_times(SIGUSR1, 33000);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "");
	ck_assert_int_ge(calls, 32767);
	event_free(ev);
}
END_TEST

TEST_OURS_EACH(signal_goes_to_every_base_that_asked, 2)
{
	struct event_base *bases[2];
	signal(SIGUSR1, own_handler);
	bases[0] = base;
	watch("first", SIGUSR1);
	watch("first-only", SIGUSR2);
	base_set_up();
	bases[1] = base;
	watch("second", SIGUSR1);
	raise(SIGUSR1);
	raise(SIGUSR2);
	LOOP_GIVES(EVLOOP_ONCE, 0, "second");
	base = bases[0];
	LOOP_GIVES(EVLOOP_ONCE, 0, "first first-only");

	event_base_free(bases[_i]);
	base = bases[!_i];
	raise(SIGUSR1);
	LOOP_GIVES(EVLOOP_ONCE, 0, _i ? "first" : "second");
	base_tear_down();
	ck_assert(disposition(SIGUSR1).sa_handler == own_handler);
	LOG_IS_EMPTY();
}
END_TEST

TEST(each_bases_first_add_installs_the_handler_afresh)
{
	struct event_base *first = base;
	watch("first", SIGUSR1);
	signal(SIGUSR1, SIG_IGN);
	base_set_up();
	watch("second", SIGUSR1);
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "second");
	event_base_free(first);
}
END_TEST

LINUX_ONLY(signalfd_on_request, "signalfd")
#ifdef EVENT__HAVE_SYS_SIGNALFD_H
TEST_OURS(signalfd_is_used_only_on_request)
{
	ck_assert_str_eq(event_base_get_signal_method(base), "signal");
	setenv("EVENT_USE_SIGNALFD", "", 1);
	use_flags(0);
	ck_assert_str_eq(event_base_get_signal_method(base), "signalfd_signal");
	use_flags(EVENT_BASE_FLAG_IGNORE_ENV);
	ck_assert_str_eq(event_base_get_signal_method(base), "signal");
}
END_TEST

TEST_OURS(signalfd_blocks_the_signal_and_installs_no_handler)
{
	base_tear_down();
	int before = open_descriptors();
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	struct event *a = watch("a", SIGUSR1), *b = watch("b", SIGUSR1);
	watch("realtime", SIGRTMIN);
	ck_assert(is_blocked(SIGUSR1) && disposition(SIGUSR1).sa_handler == SIG_DFL);
	raise(SIGUSR1);
	LOOP_GIVES(EVLOOP_ONCE, 0, "b a");
	OK(event_del(a));
	ck_assert(is_blocked(SIGUSR1));
	OK(event_del(b));
	ck_assert(!is_blocked(SIGUSR1));
	raise_times(SIGRTMIN, 2);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "realtime realtime");
	base_tear_down();
	ck_assert(!is_blocked(SIGRTMIN));
	ck_assert_int_eq(open_descriptors(), before);
}
END_TEST
#endif

TEST_OURS(signalfd_leaves_blocked_what_the_program_had_blocked)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, SIGUSR1);
	OK(pthread_sigmask(SIG_BLOCK, &only, NULL));
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	OK(event_del(watch("a", SIGUSR1)));
	ck_assert(is_blocked(SIGUSR1));
}
END_TEST

TEST_OURS(signalfd_delivery_that_was_never_collected_does_not_kill_on_del)
{
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	struct event *ev = watch("a", SIGUSR1);
	raise(SIGUSR1);
	OK(event_del(ev));
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST_OURS_EACH(signal_read_from_a_signalfd_goes_to_every_base_that_asked, 2)
{
	use_flags(_i ? EVENT_BASE_FLAG_USE_SIGNALFD : 0);
	struct event_base *first = base;
	watch("first", SIGUSR1);
	base = NULL;
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	watch("second", SIGUSR1);
	raise(SIGUSR1);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "second");
	base_tear_down();
	base = first;
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "first");
}
END_TEST
