#include <signal.h>
#include <stdlib.h>

#include "actors.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

static void
finalize_self(struct event *self)
{
	OK(event_finalize(0, self, tell_finalized));
	note("queued");
}

static void
finalize_other(struct event *self)
{
	finalize_self(other);
}

TEST(finalizer_replaces_registration_timer_and_activation)
{
	struct event *ev = added("a", readable_socket(NULL), EV_READ | EV_PERSIST, MS(1));
	activate_self(ev);
	OK(event_finalize(1, ev, tell_finalized));
	STORY_IS("");
	ck_assert(ev->ev_evcallback.evcb_flags & EVLIST_FINALIZING);
	ck_assert_int_eq(event_pending(ev, ANY_STATE, NULL), 0);
	LOOP_GIVES(0, 1, "~a");
}
END_TEST

TEST_EACH(finalizer_runs_after_the_callback_in_progress, 2)
{
	struct event *ev = _i ? actor("a", SIGUSR1, EV_SIGNAL) : actor("a", -1, EV_FINALIZE);
	event_active(always(ev, finalize_self), EV_READ, 3);
	active_at("b", 0);
	LOOP_GIVES(0, 1, "a queued b ~a");
}
END_TEST

TEST(finalizer_has_the_events_priority_and_preempts)
{
	OK(event_base_priority_init(base, 3));
	finalize_self(waiting_at("low", 2));
	other = waiting_at("high", 0);
	always(active_at("a", 1), finalize_other);
	active_at("b", 1);
	LOOP_GIVES(0, 1, "queued a queued ~high b ~low");
}
END_TEST

TEST(finalizing_event_ignores_add_del_and_active)
{
	struct event *ev = actor("a", -1, 0);
	OK(event_finalize(0, ev, tell_finalized));
	for (int i = 0; i < 2; i++) {
		REFUSED(event_add(ev, MS(1)));
		OK(event_del(ev));
		activate_self(ev);
		LOOP_GIVES(0, 1, i == 0 ? "~a" : "");
	}
	OK(event_assign(ev, base, -1, 0, tell, "again"));
	OK(event_add(ev, MS(1)));
	LOOP_GIVES(0, 1, "again");
}
END_TEST

static void
tell_argument(struct event *ev, void *name)
{
	ck_assert_ptr_eq(event_get_callback_arg(ev), name);
	note("~%s", (char *)name);
}

static void
scrap(struct event *ev, void *name)
{
	tell_argument(ev, name);
	explicit_bzero(ev, sizeof *ev);
	free(ev);
}

static void
free_with_the_library(struct event *ev, void *name)
{
	tell_argument(ev, name);
	event_free(ev);
}

TEST_EACH(event_is_freed_by_its_finalizer_or_after_it, 2)
{
	struct event *own = malloc(sizeof *own);
	OK(evtimer_assign(own, base, tell, "own"));
	OK(event_finalize(0, own, scrap));
	OK(event_finalize(0, evtimer_new(base, tell, "new"), free_with_the_library));
	OK(event_free_finalize(0, evtimer_new(base, tell, "freed"), tell_argument));
	if (_i)
		base_tear_down();
	else
		ck_assert_int_eq(event_base_dispatch(base), 1);
	STORY_IS("~own ~new ~freed");
}
END_TEST

static void
finalize_another(struct event *ev, void *arg)
{
	tell_finalized(ev, arg);
	finalize_other(ev);
}

TEST(base_free_runs_finalizers_that_finalizers_queue)
{
	OK(event_base_priority_init(base, 2));
	other = waiting_at("b", 0);
	OK(event_finalize(0, waiting_at("a", 1), finalize_another));
	base_tear_down();
	STORY_IS("~a queued ~b");
}
END_TEST

TEST(base_free_nofinalize_skips_them)
{
	OK(event_finalize(0, actor("a", -1, 0), tell_finalized));
	event_base_free_nofinalize(base);
	base = NULL;
	STORY_IS("");
}
END_TEST
