/* Deadlines, their order, and persistent intervals. */
#include <stdlib.h>

#include "actors.h"

static void
set_up(void)
{
	base_set_up_with_fake_time();
	show_times();
}

TEST_FIXTURE(set_up, base_tear_down)

TEST(timer_fires_at_its_deadline_with_the_timeout_bit)
{
	show_results();
	timer("b", MS(2500));
	added("a", quiet_socket(NULL), EV_READ, MS(7));
	LOOP_GIVES(0, 1, "a:T@7 b:T@2500");
}
END_TEST

TEST(deadlines_order_to_the_microsecond_and_never_fire_early)
{
	timer("c", US(1003));
	timer("a", US(1001));
	timer("b", US(1002));
	fake_time_advance_us(1000);
	LOOP_GIVES(ONE_TURN, 0, "");
	fake_time_advance_us(2);
	LOOP_GIVES(ONE_TURN, 0, "a@1 b@1");
}
END_TEST

TEST(timer_added_without_a_timeout_is_not_pending)
{
	ck_assert(!evtimer_pending(timer("a", NULL), NULL));
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST(adding_again_replaces_the_deadline_unless_with_null)
{
	OK(event_add(timer("later", MS(10)), MS(40)));
	OK(event_add(timer("sooner", MS(50)), MS(20)));
	OK(event_add(timer("same", MS(30)), NULL));
	struct event *both = timer("both", MS(5));
	OK(event_add(both, MS(60)));
	OK(event_add(both, MS(25)));
	LOOP_GIVES(0, 1, "sooner@20 both@25 same@30 later@40");
}
END_TEST

TEST(negative_timeout_is_already_due)
{
	timer("zero", MS(0));
	timer("second", &(struct timeval){ -1, 0 });
	timer("epoch", &(struct timeval){ -2000000000, 0 });
	LOOP_GIVES(0, 1, "epoch@0 second@0 zero@0");
}
END_TEST

TEST(very_long_timeouts_work)
{
	const time_t year = 365 * 24 * 3600;
	timer("thirty", &(struct timeval){ 30 * year, 0 });
	timer("ten", &(struct timeval){ 10 * year, 0 });
	timer("soon", MS(1));
	LOOP_GIVES(EVLOOP_ONCE, 0, "soon@1");
	fake_time_advance_us(10 * year * INT64_C(1000000) - 2000);
	LOOP_GIVES(ONE_TURN, 0, "");
	LOOP_GIVES(EVLOOP_ONCE, 0, "ten@315360000000");
	LOOP_GIVES(ONE_TURN, 0, "");
}
END_TEST

TEST_OURS_EACH(largest_timeout_does_not_wrap, 2)
{
	const time_t largest = sizeof MS(0)->tv_sec == 8 ? INT64_MAX : INT32_MAX;
	struct event *ev =
		added("never", -1, _i ? EV_PERSIST : 0, &(struct timeval){ largest, 999999 });
	struct timeval due, now;
	assert_loop_rests();
	STORY_IS("");
	ck_assert(evtimer_pending(ev, &due));
	evutil_gettimeofday(&now, NULL);
	ck_assert(evutil_timercmp(&due, &now, >));
}
END_TEST

TEST(adding_with_a_timeout_cancels_an_expiry_but_no_other_activation)
{
	show_results();
	struct event *expired = actor("expired", -1, 0), *read = active_at("read", 0);
	event_active(expired, EV_TIMEOUT, 1);
	OK(event_add(expired, MS(10)));
	OK(event_add(read, MS(20)));
	LOOP_GIVES(0, 1, "read:R@0 expired:T@10");
}
END_TEST

TEST_OURS(adding_with_a_timeout_clears_only_the_timeout_bit)
{
	show_results();
	struct event *ev = actor("a", -1, 0);
	event_active(ev, EV_TIMEOUT | EV_READ, 1);
	OK(event_add(ev, MS(10)));
	LOOP_GIVES(0, 1, "a:R@0");
}
END_TEST

TEST_OURS(activation_survives_its_events_timeout_and_keeps_its_place)
{
	show_results();
	activate_self(added("a", quiet_socket(NULL), EV_READ, MS(10)));
	active_at("b", 0);
	fake_time_advance_us(50000);
	LOOP_GIVES(0, 1, "a:TR@50 b:R@50");
}
END_TEST

static void
postpone_other(struct event *self)
{
	OK(event_add(other, MS(10)));
}

TEST_OURS_EACH(expired_event_that_is_postponed_before_its_callback_still_watches, 2)
{
	int peer;
	show_results();
	always(active_at("first", 0), postpone_other);
	other = added("io", quiet_socket(&peer), EV_READ | (_i ? EV_PERSIST : 0), MS(0));
	LOOP_GIVES(ONE_TURN, 0, "first:R@0");
	send_text(peer, "x");
	LOOP_GIVES(EVLOOP_ONCE, 0, "io:R@0");
}
END_TEST

TEST(remove_timer_leaves_io_and_activation_and_forgets_the_interval)
{
	struct event *ev = added("a", quiet_socket(NULL), EV_READ | EV_PERSIST, MS(10));
	event_active(ev, EV_WRITE, 1);
	OK(event_remove_timer(ev));
	OK(event_remove_timer(ev));
	ck_assert_int_eq(event_pending(ev, ANY_STATE, NULL), EV_READ | EV_WRITE);
	run_for_ms(50);
	STORY_IS("a@0");
}
END_TEST

TEST(persistent_timer_does_not_drift)
{
	always(added("a", -1, EV_PERSIST, MS(25)), take_10_ms);
	for (int i = 1; i <= 3; i++) {
		fake_time_advance_us(25000 * i + 3000 - fake_time_elapsed_us());
		OK(event_base_loop(base, ONE_TURN));
	}
	STORY_IS("a@28 a@53 a@78");
	LOOP_GIVES(EVLOOP_ONCE, 0, "a@100");
}
END_TEST

TEST(persistent_timer_does_not_catch_up_in_a_burst)
{
	added("a", -1, EV_PERSIST, MS(10));
	fake_time_advance_us(55000);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "a@55");
	LOOP_GIVES(EVLOOP_ONCE, 0, "a@65");
}
END_TEST

static void
expect_pending_then_change_interval(struct event *self)
{
	ck_assert(evtimer_pending(self, NULL));
	OK(event_add(self, MS(30)));
}

TEST(persistent_timer_is_rearmed_before_its_callback_which_has_the_last_word)
{
	always(added("once", -1, EV_PERSIST, MS(5)), delete_self);
	at_first(added("a", -1, EV_PERSIST, MS(10)), expect_pending_then_change_interval);
	run_for_ms(75);
	STORY_IS("once@5 a@10 a@40 a@70");
}
END_TEST

TEST(activity_restarts_a_persistent_timeout_and_expiry_keeps_the_io)
{
	int peer;
	show_results();
	struct event *ev = added("a", quiet_socket(&peer), EV_READ | EV_PERSIST, MS(10));
	for (int i = 0; i < 2; i++) {
		fake_time_advance_us(7000);
		send_text(peer, "x");
		at_first(ev, read_a_byte);
		OK(event_base_loop(base, EVLOOP_ONCE));
		OK(event_base_loop(base, EVLOOP_ONCE));
	}
	STORY_IS("a:R@7 a:T@17 a:R@24 a:T@34");
}
END_TEST

TEST_OURS_EACH(del_forgets_the_interval, 2)
{
	struct event *ev = added("a", quiet_socket(NULL), EV_READ | EV_PERSIST, MS(10));
	OK(event_del(ev));
	if (_i)
		OK(event_add(ev, NULL));
	activate_self(ev);
	run_for_ms(50);
	STORY_IS("a@0");
}
END_TEST

struct numbered {
	struct event ev;
	int64_t due_us;
	int order;
};

static const struct numbered *previous;
static int fired, misplaced;

static void
check_order(evutil_socket_t fd, short what, void *arg)
{
	const struct numbered *self = arg;
	bool tie = previous != NULL && previous->due_us == self->due_us;
	misplaced += self->due_us > fake_time_elapsed_us() ||
	             self->due_us + 1000 <= fake_time_elapsed_us() ||
	             (previous != NULL && previous->due_us > self->due_us) ||
	             (tie && !on_reference() && previous->order > self->order);
	previous = self;
	fired++;
}

static void
schedule(struct numbered *one, int64_t us)
{
	static int order;
	if (!event_initialized(&one->ev))
		evtimer_assign(&one->ev, base, check_order, one);
	one->due_us = fake_time_elapsed_us() + us;
	one->order = order++;
	misplaced += evtimer_add(&one->ev, US(us)) != 0;
}

TEST_OURS(equal_deadlines_fire_in_the_order_added_however_many)
{
	enum { TIMERS = 200000 };
	struct numbered *timers = calloc(TIMERS, sizeof *timers);
	for (int i = 0; i < TIMERS; i++)
		schedule(&timers[i], 5000);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(fired, TIMERS);
	ck_assert_int_eq(misplaced, 0);
	free(timers);
}
END_TEST

TEST_OURS(timer_added_again_goes_behind_its_equals)
{
	struct event *a = timer("a", MS(10)), *b = timer("b", MS(5)), *c = timer("c", MS(20));
	timer("d", MS(10));
	OK(event_add(c, MS(10)));
	OK(event_add(b, MS(10)));
	OK(event_add(a, MS(10)));
	timer("e", MS(10));
	LOOP_GIVES(0, 1, "d@10 c@10 b@10 a@10 e@10");
}
END_TEST

TEST_EACH(order_holds_through_random_adds_moves_and_deletes, 4)
{
	static struct numbered timers[1000];
	uint64_t seed = _i;
	const int in_use = _i % 2 ? COUNT(timers) : 9, step_us = _i / 2 ? 1000 : 1;
	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < in_use; i++) {
			struct numbered *one = &timers[random_below(&seed, in_use)];
			if (event_initialized(&one->ev) && random_below(&seed, 3) == 0)
				evtimer_del(&one->ev);
			else
				schedule(one, (1 + random_below(&seed, 20000 / step_us)) * step_us);
		}
		int expected = fired + count_of(EVENT_BASE_COUNT_ADDED);
		previous = NULL;
		event_base_loop(base, round % 10 == 9 ? 0 : EVLOOP_ONCE);
		misplaced += fired + count_of(EVENT_BASE_COUNT_ADDED) != expected;
	}
	ck_assert_int_gt(fired, 50);
	ck_assert_int_eq(misplaced, 0);
}
END_TEST

static void
note_time(evutil_socket_t fd, short what, void *when)
{
	*(int64_t *)when = fake_time_elapsed_us();
}

static int64_t set_at, fired_at;

static void
work_slowly_and_set_a_timer(evutil_socket_t fd, short what, void *timeout)
{
	fake_time_advance_us(300 * 1000);
	set_at = fake_time_elapsed_us();
	OK(event_base_once(base, -1, EV_TIMEOUT, note_time, &fired_at, timeout));
}

TEST_EACH(timer_set_after_slow_work_waits_its_time, 2)
{
	const struct timeval *timeout = MS(200);
	if (_i == 1)
		timeout = event_base_init_common_timeout(base, timeout);
	OK(event_base_once(base, -1, EV_TIMEOUT, work_slowly_and_set_a_timer, (void *)timeout,
	                   MS(1)));
	event_base_dispatch(base);
	ck_assert_int_ge(fired_at - set_at, 190 * 1000);
}
END_TEST

static void
work_slowly(evutil_socket_t fd, short what, void *next)
{
	fake_time_advance_us(300 * 1000);
	event_active(next, EV_READ, 1);
}

static void
note_activity_then_timeout(evutil_socket_t fd, short what, void *unused)
{
	note_time(fd, what, what & EV_TIMEOUT ? &fired_at : &set_at);
	if (what & EV_TIMEOUT)
		event_base_loopbreak(base);
}

TEST(idle_timeout_restarted_after_slow_work_waits_its_time)
{
	struct event *ev = event_new(base, quiet_socket(NULL), EV_READ | EV_PERSIST,
	                             note_activity_then_timeout, NULL);
	OK(event_add(ev, MS(200)));
	OK(event_base_once(base, -1, EV_TIMEOUT, work_slowly, ev, MS(1)));
	event_base_dispatch(base);
	ck_assert_int_ge(set_at, 300 * 1000);
	ck_assert_int_ge(fired_at - set_at, 190 * 1000);
	event_free(ev);
}
END_TEST
