/* struct event as programs see it, and the states that add, del and active move it through. */
#include <signal.h>
#include <stdlib.h>

#include "actors.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

static int
flags_of(const struct event *ev)
{
	return ev->ev_evcallback.evcb_flags;
}

TEST(assignment_shows_in_fields_and_getters)
{
	struct event ev;
	const short what = EV_READ | EV_PERSIST | EV_TIMEOUT;
	memset(&ev, 0xff, sizeof ev);
	OK(event_base_priority_init(base, 7));
	OK(event_assign(&ev, base, 12345, what, tell, "a"));

	ck_assert_uint_eq(event_get_struct_event_size(), sizeof ev);
	ck_assert(ev.ev_fd == 12345 && event_get_fd(&ev) == 12345);
	ck_assert(ev.ev_events == what && event_get_events(&ev) == what);
	ck_assert(ev.ev_base == base && event_get_base(&ev) == base);
	ck_assert(ev.ev_evcallback.evcb_cb_union.evcb_callback == tell);
	ck_assert(event_get_callback(&ev) == tell);
	ck_assert_ptr_eq(ev.ev_evcallback.evcb_arg, event_get_callback_arg(&ev));
	ck_assert_str_eq(event_get_callback_arg(&ev), "a");
	ck_assert_int_eq(ev.ev_evcallback.evcb_pri, 3);
	ck_assert_int_eq(ev.ev_res, 0);
	ck_assert_int_eq(flags_of(&ev), EVLIST_INIT);
	ck_assert(event_initialized(&ev));
	ck_assert_int_eq(event_pending(&ev, ANY_STATE, NULL), 0);
}
END_TEST

TEST(get_assignment_fills_what_is_asked_for)
{
	struct event *ev = event_new(base, 7, EV_WRITE, do_nothing, event_self_cbarg());
	struct event_base *its_base;
	evutil_socket_t fd;
	short what;
	event_callback_fn callback;
	void *arg;
	event_get_assignment(ev, NULL, NULL, NULL, NULL, NULL);
	event_get_assignment(ev, &its_base, &fd, &what, &callback, &arg);
	ck_assert(its_base == base && fd == 7 && what == EV_WRITE);
	ck_assert(callback == do_nothing && arg == ev);
	event_free(ev);
}
END_TEST

static void
tell_flags(struct event *self)
{
	note("%#x", flags_of(self));
}

TEST(flags_follow_the_state)
{
	struct event *ev =
		always(added("a", quiet_socket(NULL), EV_READ | EV_PERSIST, NULL), tell_flags);
	ck_assert_int_eq(flags_of(ev), EVLIST_INIT | EVLIST_INSERTED);
	OK(event_add(ev, MS(10)));
	ck_assert_int_eq(flags_of(ev), EVLIST_INIT | EVLIST_INSERTED | EVLIST_TIMEOUT);
	event_active(ev, EV_WRITE, 0);
	ck_assert_int_eq(flags_of(ev),
	                 EVLIST_INIT | EVLIST_INSERTED | EVLIST_TIMEOUT | EVLIST_ACTIVE);
	ck_assert_int_eq(ev->ev_res, EV_WRITE);
	LOOP_GIVES(ONE_TURN, 0, "a 0x83");
	OK(event_del(ev));
	ck_assert_int_eq(flags_of(ev), EVLIST_INIT);
	ck_assert_int_eq(flags_of(added("s", SIGUSR1, EV_SIGNAL, NULL)),
	                 EVLIST_INIT | EVLIST_INSERTED);
}
END_TEST

TEST(deadline_field_is_on_the_monotonic_clock)
{
	struct timeval now;
	struct event *ev = timer("a", MS(1500));
	OK(event_gettime_monotonic(base, &now));
	ck_assert_int_eq(microseconds(&ev->ev_timeout) - microseconds(&now), 1500000);
	OK(event_add(ev, US(2700001)));
	ck_assert_int_eq(microseconds(&ev->ev_timeout) - microseconds(&now), 2700001);
}
END_TEST

TEST_EACH(one_shot_is_wholly_removed_before_its_callback, 3)
{
	int peer;
	struct event *ev = always(added("a", quiet_socket(&peer), EV_READ, MS(10)), tell_flags);
	if (_i == 0)
		send_text(peer, "x");
	if (_i == 1)
		activate_self(ev);
	LOOP_GIVES(0, 1, "a 0x80");
}
END_TEST

static void
scrap_self(evutil_socket_t fd, short what, void *self)
{
	if (event_get_events(self) & EV_PERSIST)
		OK(event_del(self));
	explicit_bzero(self, sizeof(struct event));
	free(self);
	note("gone");
}

TEST_EACH(idle_event_may_be_scrapped_in_its_callback, 6)
{
	const short kinds[] = { 0, EV_READ, EV_SIGNAL };
	const int fds[] = { -1, readable_socket(NULL), SIGUSR1 };
	struct event *ev = malloc(sizeof *ev);
	OK(event_assign(ev, base, fds[_i / 2], kinds[_i / 2] | (_i % 2 ? EV_PERSIST : 0),
	                scrap_self, event_self_cbarg()));
	OK(event_add(ev, MS(5)));
	if (kinds[_i / 2] == EV_SIGNAL)
		raise(SIGUSR1);
	timer("later", MS(20));
	LOOP_GIVES(0, 1, "gone later");
}
END_TEST

TEST(deleted_timers_may_be_scrapped_at_once)
{
	struct event *timers = calloc(20, sizeof *timers);
	timer("a", MS(10));
	for (int i = 0; i < 20; i++) {
		OK(evtimer_assign(&timers[i], base, tell, "deleted"));
		OK(evtimer_add(&timers[i], MS(i * 7 % 20)));
	}
	for (int i = 0; i < 20; i++) {
		OK(evtimer_del(&timers[i]));
		memset(&timers[i], 0xff, sizeof *timers);
	}
	free(timers);
	timer("b", MS(11));
	LOOP_GIVES(0, 1, "a b");
}
END_TEST

TEST(idle_event_may_be_moved)
{
	struct event first, second;
	OK(event_assign(&first, base, readable_socket(NULL), EV_READ, tell, "a"));
	OK(event_add(&first, MS(5)));
	OK(event_del(&first));
	second = first;
	memset(&first, 0xff, sizeof first);
	OK(event_add(&second, MS(5)));
	LOOP_GIVES(0, 1, "a");
}
END_TEST

TEST(add_reads_descriptor_and_mask_from_the_struct_each_time)
{
	show_results();
	struct event *ev = added("a", readable_socket(NULL), EV_READ | EV_PERSIST, NULL);
	OK(event_del(ev));
	ev->ev_fd = quiet_socket(NULL);
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "");
	OK(event_del(ev));
	ev->ev_events = EV_WRITE | EV_PERSIST;
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a:W");
}
END_TEST

TEST_EACH(persistence_is_read_from_the_struct_too, 2)
{
	struct event *ev = actor("a", readable_socket(NULL), EV_READ | (_i ? EV_PERSIST : 0));
	ev->ev_events ^= EV_PERSIST;
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a");
	LOOP_GIVES(ONE_TURN, _i, _i ? "" : "a");
}
END_TEST

TEST(timeout_bit_in_the_mask_means_nothing)
{
	struct event *ev = added("a", -1, EV_TIMEOUT, NULL);
	ck_assert_int_eq(event_pending(ev, ANY_STATE, NULL), 0);
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST(active_passes_any_bits_through_and_merges_them)
{
	show_results();
	struct event *a = actor("a", -1, 0), *b = evuser_new(base, tell, "b");
	event_active(a, EV_WRITE, 5);
	evuser_trigger(b);
	event_active(a, EV_CLOSED | EV_SIGNAL, 0);
	LOOP_GIVES(0, 1, "a:WSC b:");
	event_active(a, EV_READ, 0);
	LOOP_GIVES(0, 1, "a:R");
	event_free(b);
}
END_TEST

TEST(pending_gives_registration_timer_and_result_masked_by_the_query)
{
	struct timeval untouched = { 1, 2 };
	struct event *ev = added("a", quiet_socket(NULL), EV_READ | EV_CLOSED | EV_PERSIST, NULL);
	ck_assert_int_eq(event_pending(ev, ~0, &untouched), EV_READ | EV_CLOSED);
	OK(event_add(ev, MS(10)));
	event_active(ev, EV_WRITE, 0);
	ck_assert_int_eq(event_pending(ev, ~0, NULL), EV_READ | EV_CLOSED | EV_TIMEOUT | EV_WRITE);
	ck_assert_int_eq(event_pending(ev, EV_WRITE | EV_SIGNAL, &untouched), EV_WRITE);
	ck_assert(untouched.tv_sec == 1 && untouched.tv_usec == 2);
}
END_TEST

TEST(del_removes_registration_timer_and_activation)
{
	struct event *ev = added("a", readable_socket(NULL), EV_READ, MS(0));
	activate_self(ev);
	OK(event_del(ev));
	OK(event_del(ev));
	OK(event_del_block(ev));
	OK(event_del_noblock(ev));
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST(free_removes_the_event_first)
{
	struct event *ev = event_new(base, readable_socket(NULL), EV_READ, tell, "a");
	OK(event_add(ev, MS(0)));
	activate_self(ev);
	event_free(ev);
	LOOP_GIVES(0, 1, "");
}
END_TEST

TEST_OURS_EACH(adding_an_active_event_registers_it, 2)
{
	int peer;
	struct event *ev = _i ? actor("a", SIGUSR1, EV_SIGNAL | EV_PERSIST)
	                      : actor("a", quiet_socket(&peer), EV_READ | EV_PERSIST);
	activate_self(ev);
	OK(event_add(ev, NULL));
	LOOP_GIVES(ONE_TURN, 0, "a");
	if (_i)
		raise(SIGUSR1);
	else
		send_text(peer, "x");
	LOOP_GIVES(ONE_TURN, 0, "a");
}
END_TEST

TEST(active_by_fd_gives_each_added_event_the_bits_it_shares)
{
	show_results();
	int fd = quiet_socket(NULL);
	fill_socket(fd);
	added("reader", fd, EV_READ, NULL);
	added("writer", fd, EV_WRITE, NULL);
	actor("not added", fd, EV_READ);
	event_base_active_by_fd(base, fd, EV_READ | EV_CLOSED);
	event_base_active_by_fd(base, -1, EV_WRITE);
	event_base_active_by_fd(base, 100000, EV_WRITE);
	LOOP_GIVES(ONE_TURN, 0, "reader:R");
}
END_TEST

TEST(active_by_fd_with_the_timeout_bit_takes_running_timers_instead)
{
	show_results();
	int fd = quiet_socket(NULL);
	added("untimed", fd, EV_READ, NULL);
	added("timed", fd, EV_READ, MS(100));
	timer("plain", MS(100));
	event_base_active_by_fd(base, fd, EV_TIMEOUT | EV_READ);
	LOOP_GIVES(ONE_TURN, 0, "timed:T");
	event_base_active_by_fd(base, -1, EV_TIMEOUT);
	LOOP_GIVES(ONE_TURN, 0, "plain:T");
	timer("common", event_base_init_common_timeout(base, MS(100)));
	event_base_active_by_fd(base, -1, EV_TIMEOUT);
	LOOP_GIVES(ONE_TURN, 0, "common:T");
}
END_TEST

static void
tell_if_running(struct event *self)
{
	note(event_base_get_running_event(base) == self ? "yes" : "no");
}

TEST(running_event_is_the_one_in_its_callback)
{
	always(active_at("a", 0), tell_if_running);
	always(added("b", -1, EV_PERSIST, MS(0)), tell_if_running);
	LOOP_GIVES(ONE_TURN, 0, "a yes b yes");
}
END_TEST

TEST_OURS(no_event_is_running_outside_a_callback)
{
	ck_assert_ptr_null(event_base_get_running_event(base));
	active_at("a", 0);
	LOOP_GIVES(0, 1, "a");
	ck_assert_ptr_null(event_base_get_running_event(base));
}
END_TEST
