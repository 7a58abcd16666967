/* Prepare and check watchers. */
#include "actors.h"

#include <event2/watch.h>

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

static struct evwatch *victim;
static deed *on_prepare;

static void
tell_prepare(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info, void *name)
{
	ck_assert_ptr_eq(evwatch_base(watcher), base);
	note("%s", (char *)name);
}

static void
tell_check(struct evwatch *watcher, const struct evwatch_check_cb_info *info, void *name)
{
	tell_prepare(watcher, NULL, name);
}

TEST_OURS(watchers_surround_each_poll_in_order_of_creation)
{
	show_polls();
	evwatch_check_new(base, tell_check, "c1");
	evwatch_prepare_new(base, tell_prepare, "p1");
	struct evwatch *second = evwatch_prepare_new(base, tell_prepare, "p2");
	evwatch_check_new(base, tell_check, "c2");
	active_at("a", 0);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "p1 p2 | c1 c2 a p1 p2 | c1 c2");
	evwatch_free(second);
	LOOP_GIVES(ONE_TURN, 0, "p1 | c1 c2");
}
END_TEST

TEST_OURS(watchers_run_with_no_descriptor_but_do_not_keep_the_loop_alive)
{
	evwatch_prepare_new(base, tell_prepare, "prepare");
	evwatch_check_new(base, tell_check, "check");
	LOOP_GIVES(0, 1, "");
	active_at("a", 0);
	LOOP_GIVES(0, 1, "prepare check a");
}
END_TEST

static void
tell_timeout(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info, void *unused)
{
	struct timeval timeout;
	if (evwatch_prepare_get_timeout(info, &timeout))
		note("%d", (int)microseconds(&timeout));
	else
		note("none");
}

TEST_OURS(prepare_is_told_the_coming_wait)
{
	evwatch_prepare_new(base, tell_timeout, NULL);
	timer("timer", MS(1500));
	active_at("active", 0);
	LOOP_GIVES(0, 1, "0 active 1500000 timer");
	added("io", readable_socket(NULL), EV_READ, NULL);
	LOOP_GIVES(0, 1, "none io");
}
END_TEST

static void
tell_if_expired(struct evwatch *watcher, const struct evwatch_check_cb_info *info, void *ev)
{
	struct timeval cached, now;
	OK(event_base_gettimeofday_cached(base, &cached));
	evutil_gettimeofday(&now, NULL);
	ck_assert(evutil_timercmp(&cached, &now, ==));
	note(((struct event *)ev)->ev_evcallback.evcb_flags & EVLIST_ACTIVE ? "expired"
	                                                                    : "running");
}

TEST_OURS(check_comes_after_the_time_is_refreshed_and_before_timers_expire)
{
	evwatch_check_new(base, tell_if_expired, timer("timer", MS(10)));
	LOOP_GIVES(0, 1, "running timer");
}
END_TEST

static void
free_victim(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info, void *name)
{
	tell_prepare(watcher, info, name);
	if (victim != NULL)
		evwatch_free(victim);
	victim = NULL;
}

TEST_OURS_EACH(callback_may_free_any_watcher, 3)
{
	const char *const stories[] = { "a b c | b c |", "a b c | a c |", "a b | a b |" };
	struct evwatch *watchers[3];
	show_polls();
	watchers[0] = evwatch_prepare_new(base, tell_prepare, "a");
	watchers[1] = evwatch_prepare_new(base, free_victim, "b");
	watchers[2] = evwatch_prepare_new(base, tell_prepare, "c");
	victim = watchers[_i];
	OK(event_base_loop(base, ONE_TURN));
	LOOP_GIVES(ONE_TURN, 0, stories[_i]);
}
END_TEST

static void
act_once(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info, void *unused)
{
	evwatch_free(watcher);
	on_prepare(other);
}

static void
hurry(struct event *ev)
{
	OK(event_add(ev, MS(5)));
}

TEST_OURS_EACH(what_prepare_does_shortens_the_coming_poll, 4)
{
	const struct {
		deed *action;
		int result;
		const char *story;
		int elapsed_us;
	} cases[] = {
		{ hurry, 1, "a", 5000 },
		{ activate_self, 1, "a", 0 },
		{ break_loop, 0, "", 0 },
		{ delete_self, 1, "", 0 },
	};
	other = timer("a", MS(1000));
	on_prepare = cases[_i].action;
	evwatch_prepare_new(base, act_once, NULL);
	LOOP_GIVES(0, cases[_i].result, cases[_i].story);
	ck_assert_int_eq(fake_time_elapsed_us(), cases[_i].elapsed_us);
}
END_TEST
