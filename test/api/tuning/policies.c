#include <stdlib.h>
#include <string.h>

#include <eventail.h>

#include "support/loop.h"
#include "support/sockets.h"

struct job {
	const char *name;
	struct event *event;
	struct job *then; /* Activated by this one. */
	int runs_left;    /* The last run breaks the loop. */
};

static struct job jobs[8];
static int job_count, idle_fds[2];

static void
note_poll(void)
{
	note("|");
}

static void
run_job(evutil_socket_t fd, short what, void *arg)
{
	struct job *job = arg;
	if (job->name != NULL)
		note("%s", job->name);
	if (job->then != NULL)
		event_active(job->then->event, EV_READ, 1);
	if (--job->runs_left == 0)
		event_base_loopbreak(base);
}

static struct job *
new_job(const char *name, int priority, evutil_socket_t fd, short events)
{
	struct job *job = &jobs[job_count++];
	*job = (struct job){ .name = name, .event = event_new(base, fd, events, run_job, job) };
	ck_assert_int_eq(event_priority_set(job->event, priority), 0);
	ck_assert_int_eq(event_add(job->event, NULL), 0);
	return job;
}

static struct job *
activate(const char *name, int priority)
{
	struct job *job = new_job(name, priority, -1, 0);
	event_active(job->event, EV_READ, 1);
	return job;
}

/* Ready in every turn. */
static struct job *
saturate(const char *name, int priority)
{
	int fds[2];
	socket_pair(fds);
	return new_job(name, priority, fds[0], EV_WRITE | EV_PERSIST);
}

static void
set_up(void)
{
	base_set_up();
	ck_assert_int_eq(event_base_priority_init(base, 200), 0);
	socket_pair(idle_fds);
	new_job("idle", 0, idle_fds[0], EV_READ);
	before_each_poll = note_poll;
}

static void
tear_down(void)
{
	while (job_count > 0)
		event_free(jobs[--job_count].event);
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static const char *
story_under(enum eventail_policy policy, unsigned patience)
{
	ck_assert_int_eq(eventail_base_set_policy(base, policy, patience), 0);
	ck_assert_int_eq(eventail_base_get_policy(base), policy);
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 0);
	return story();
}

TEST_OURS(default_policy_is_strict)
{
	ck_assert_int_eq(eventail_base_get_policy(base), EVENTAIL_POLICY_STRICT);
}

TEST_OURS(unknown_policy_is_refused)
{
	ck_assert_int_eq(eventail_base_set_policy(base, (enum eventail_policy)3, 0), -1);
	ck_assert_int_eq(eventail_base_get_policy(base), EVENTAIL_POLICY_STRICT);
}

TEST_OURS(strict_polls_between_levels)
{
	activate("low", 199);
	activate("high", 0);
	activate("middle", 64);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_STRICT, 0), "| high | middle | low |");
}

TEST_OURS(strict_starves_all_below_a_saturated_level)
{
	saturate("high", 0)->runs_left = 4;
	activate("low", 1);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_STRICT, 0), "| high | high | high | high");
}

TEST_OURS(drain_runs_every_level_before_the_next_poll)
{
	saturate("high", 0)->runs_left = 3;
	saturate("low", 199);
	activate("middle", 64);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_DRAIN, 0),
	                 "| high middle low | high low | high");
}

TEST_OURS(drain_goes_back_to_the_top_without_a_poll)
{
	activate("first", 5)->then = new_job("urgent", 1, -1, 0);
	activate("second", 5);
	activate("last", 9);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_DRAIN, 0), "| first urgent second last |");
}

static void
continue_loop(evutil_socket_t fd, short what, void *arg)
{
	note("continue");
	event_base_loopcontinue(base);
}

TEST_OURS(drain_still_polls_when_told_to_continue)
{
	activate("low", 199);
	event_base_once(base, -1, EV_TIMEOUT, continue_loop, NULL, NULL);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_DRAIN, 0), "| continue | low |");
}

TEST_OURS(fair_gives_each_waiting_level_one_callback_when_its_patience_ends)
{
	saturate("H", 0)->runs_left = 7;
	activate("m1", 70);
	activate("m2", 70);
	activate("l1", 199);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_FAIR, 2),
	                 "| H | H | H m1 l1 | H | H | H m2 | H");
}

TEST_OURS(fair_is_strict_while_nothing_has_waited_long)
{
	activate("low", 199);
	activate("high", 0);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_FAIR, 0), "| high | low |");
}

TEST_OURS_EACH(fair_bounds_the_wait_under_a_saturated_top_level, 4)
{
	static const unsigned patience[] = { 1, 3, 50, 0 };
	struct job *high = saturate(NULL, 0);
	saturate(NULL, 1)->runs_left = 10;
	before_each_poll = NULL;
	story_under(EVENTAIL_POLICY_FAIR, patience[_i]);
	ck_assert_int_eq(-high->runs_left, 10 * ((patience[_i] ? patience[_i] : 8) + 1));
}

TEST_OURS(fair_bounds_the_wait_under_a_level_that_activates_itself)
{
	struct job *high = activate(NULL, 0);
	high->then = high;
	activate("low", 1)->runs_left = 1;
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_FAIR, 2), "| | | low");
	ck_assert_int_eq(-high->runs_left, 3 * 1024);
}

TEST_OURS(fair_runs_nothing_more_after_a_break)
{
	saturate("H", 0)->runs_left = 2;
	activate("low", 1);
	ck_assert_str_eq(story_under(EVENTAIL_POLICY_FAIR, 1), "| H | H");
}

TEST_OURS(the_manuals_worked_example_holds)
{
	activate("low", 3);
	activate("first", 2);
	activate("second", 2)->then = new_job("urgent", 0, -1, 0);
	activate("high", 1);
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	ck_assert_str_eq(story(), "| high | first second | urgent | low");
}
