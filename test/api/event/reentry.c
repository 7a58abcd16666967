/* Every kind of callback does every kind of thing: to its own event, to one that is queued behind
 * it, and to the base. */
#include <signal.h>
#include <unistd.h>

#include <event2/watch.h>
#include <eventail.h>

#include "actors.h"

enum caller {
	BY_ITSELF,
	BY_A_SIBLING,
	BY_A_ONCE_EVENT,
	BY_A_FINALIZER,
	BY_PREPARE,
	BY_CHECK,
	CALLERS
};
enum timing { UNTIMED, TIMED, COMMON };

static const struct kind {
	short what;
	enum timing timing;
} kinds[] = {
	{ EV_READ, UNTIMED },
	{ EV_READ | EV_PERSIST, UNTIMED },
	{ EV_READ | EV_PERSIST, TIMED },
	{ EV_WRITE | EV_ET, COMMON },
	{ 0, TIMED },
	{ EV_PERSIST, TIMED },
	{ EV_PERSIST, COMMON },
	{ EV_SIGNAL, UNTIMED },
	{ EV_SIGNAL | EV_PERSIST, TIMED },
};

static struct play {
	enum caller caller;
	const struct action *action;
	struct event *subject, *bystander;
	bool acted;
	int calls_after, bystander_calls, finalizers_owed;
} play;
static int socket_fd;

static void on_subject(evutil_socket_t fd, short what, void *unused);

static void
note_finalized(struct event *ev, void *unused)
{
	play.finalizers_owed--;
}

static void
free_it(struct event *ev)
{
	event_free(ev);
	play.subject = NULL;
}

static void
finalize_it(struct event *ev)
{
	play.finalizers_owed++;
	OK(event_free_finalize(0, ev, note_finalized));
	play.subject = NULL;
}

static void
make_it_a_timer(struct event *ev)
{
	OK(event_del(ev));
	OK(evtimer_assign(ev, base, on_subject, NULL));
	OK(event_add(ev, MS(2)));
}

static void
replace_it(struct event *ev)
{
	event_free(ev);
	play.subject = event_new(base, socket_fd, EV_READ, on_subject, NULL);
	OK(event_add(play.subject, NULL));
}

static void
give_it_a_timeout(struct event *ev)
{
	OK(event_add(ev, MS(2)));
}

static void
give_it_a_common_timeout(struct event *ev)
{
	OK(event_add(ev, event_base_init_common_timeout(base, MS(2))));
}

static void
make_it_urgent(struct event *ev)
{
	OK(event_del(ev));
	OK(event_priority_set(ev, 0));
	activate_self(ev);
}

static void
remove_its_timer_and_activate_it(struct event *ev)
{
	OK(event_remove_timer(ev));
	activate_self(ev);
}

static void
take_its_level_away(struct event *ev)
{
	OK(event_del(ev));
	OK(event_del(play.bystander));
	int queued = count_of(EVENT_BASE_COUNT_ACTIVE);
	ck_assert_int_eq(event_base_priority_init(base, 1), queued > 0 ? -1 : 0);
	activate_self(ev);
	activate_self(play.bystander);
}

static void
reinit(struct event *ev)
{
	OK(event_reinit(base));
}

static void
change_policy(struct event *ev)
{
	bool is_strict = eventail_base_get_policy(base) == EVENTAIL_POLICY_STRICT;
	OK(eventail_base_set_policy(base,
	                            is_strict ? EVENTAIL_POLICY_DRAIN : EVENTAIL_POLICY_STRICT, 0));
}

static void
toggle_statistics(struct event *ev)
{
	bool on = eventail_base_get_stats(base, 0, &(struct eventail_stats){ 0 }) == 0;
	OK(eventail_base_enable_stats(base, !on));
}

static void
nest_the_loop(struct event *ev)
{
	REFUSED(event_base_loop(base, EVLOOP_NONBLOCK));
}

static const struct action {
	deed *deed;
	enum { ENDS_IT, RUNS_IT_AGAIN, LEAVES_IT } effect;
} actions[] = {
	{ delete_self, ENDS_IT },
	{ free_it, ENDS_IT },
	{ finalize_it, ENDS_IT },
	{ make_it_a_timer, RUNS_IT_AGAIN },
	{ replace_it, RUNS_IT_AGAIN },
	{ activate_self, RUNS_IT_AGAIN },
	{ give_it_a_timeout, RUNS_IT_AGAIN },
	{ give_it_a_common_timeout, RUNS_IT_AGAIN },
	{ make_it_urgent, RUNS_IT_AGAIN },
	{ remove_its_timer_and_activate_it, RUNS_IT_AGAIN },
	{ take_its_level_away, RUNS_IT_AGAIN },
	{ reinit, LEAVES_IT },
	{ change_policy, LEAVES_IT },
	{ toggle_statistics, LEAVES_IT },
	{ nest_the_loop, LEAVES_IT },
	{ break_loop, LEAVES_IT },
	{ continue_loop, LEAVES_IT },
	{ exit_loop, LEAVES_IT },
};

static void
act_as(enum caller caller)
{
	if (play.acted || caller != play.caller)
		return;
	play.acted = true;
	play.action->deed(play.subject);
}

static void
on_subject(evutil_socket_t fd, short what, void *unused)
{
	play.calls_after += play.acted;
	act_as(BY_ITSELF);
}

static void
on_sibling(evutil_socket_t fd, short what, void *unused)
{
	act_as(BY_A_SIBLING);
}

static void
on_once(evutil_socket_t fd, short what, void *unused)
{
	act_as(BY_A_ONCE_EVENT);
}

static void
on_finalize(struct event *ev, void *unused)
{
	act_as(BY_A_FINALIZER);
}

static void
on_prepare(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info, void *unused)
{
	evwatch_free(watcher);
	act_as(BY_PREPARE);
}

static void
on_check(struct evwatch *watcher, const struct evwatch_check_cb_info *info, void *unused)
{
	evwatch_free(watcher);
	act_as(BY_CHECK);
}

/* The callers come first in the turn in which the subject is due. */
static void
queue_callers(struct event *sibling)
{
	evtimer_assign(sibling, base, on_sibling, NULL);
	event_active(sibling, EV_TIMEOUT, 1);
	event_base_once(base, -1, EV_TIMEOUT, on_once, NULL, NULL);
	event_free_finalize(0, evtimer_new(base, do_nothing, NULL), on_finalize);
	evwatch_prepare_new(base, on_prepare, NULL);
	evwatch_check_new(base, on_check, NULL);
}

static void
make_subject_due(const struct kind *kind)
{
	int fd = kind->what & EV_SIGNAL              ? SIGUSR1
	         : kind->what & (EV_READ | EV_WRITE) ? socket_fd
	                                             : -1;
	const struct timeval *timeouts[] = { NULL, MS(1),
		                             event_base_init_common_timeout(base, MS(1)) };
	play.subject = event_new(base, fd, kind->what, on_subject, NULL);
	event_add(play.subject, timeouts[kind->timing]);
	if (kind->what & EV_SIGNAL)
		raise(SIGUSR1);
	fake_time_advance_us(1000);
}

static bool
had_its_effect(void)
{
	if (play.action->effect == ENDS_IT)
		return play.calls_after == 0;
	return play.calls_after > 0 ||
	       (play.action->effect == LEAVES_IT && play.caller == BY_ITSELF);
}

static bool
plays_out(const struct kind *kind, bool tuned)
{
	struct event sibling;
	base = event_base_new();
	event_base_priority_init(base, 3);
	if (tuned) {
		eventail_base_set_policy(base, EVENTAIL_POLICY_FAIR, 1);
		eventail_base_enable_stats(base, true);
	}
	queue_callers(&sibling);
	make_subject_due(kind);
	play.bystander = evtimer_new(base, count_call, &play.bystander_calls);
	evtimer_add(play.bystander, MS(0));

	int failures = 0;
	for (int turn = 0; turn < 4; turn++, fake_time_advance_us(2000))
		failures += event_base_loop(base, ONE_TURN) < 0;
	if (play.subject != NULL)
		event_free(play.subject);
	event_free(play.bystander);
	int left = count_of(EVENT_BASE_COUNT_ADDED | EVENT_BASE_COUNT_ACTIVE);
	event_base_free(base);
	return play.acted && had_its_effect() && failures == 0 && left == 0 &&
	       play.finalizers_owed == 0 && play.bystander_calls > 0;
}

TEST_OURS_EACH(callback_may_free_cancel_or_reconfigure, COUNT(actions))
{
	fake_time_start();
	capture_log();
	socket_fd = readable_socket(NULL);
	for (int kind = 0; kind < COUNT(kinds); kind++) {
		for (int run = 0; run < 2 * CALLERS; run++) {
			play = (struct play){ .caller = run / 2, .action = &actions[_i] };
			if (!plays_out(&kinds[kind], run % 2))
				ck_abort_msg("kind %d, caller %d, tuned %d", kind, run / 2,
				             run % 2);
		}
	}
}
END_TEST
