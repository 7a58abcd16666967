/* Descriptors that are closed, duplicated and replaced behind the library's back. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actors.h"

static void
set_up(void)
{
	base_set_up_with_fake_time();
	show_results();
}

TEST_FIXTURE(set_up, base_tear_down)

/* Most tests run for a one-shot and for a persistent event, which the kernel holds differently. */
static short
persistence(int run)
{
	return run % 2 ? EV_PERSIST : 0;
}

static void
replace(int fd, int with)
{
	ck_assert_int_eq(dup2(with, fd), fd);
	close(with);
}

TEST_EACH(del_after_close_is_silent, 2)
{
	int fd = readable_socket(NULL);
	struct event *ev = added("a", fd, EV_READ | persistence(_i), NULL);
	close(fd);
	OK(event_del(ev));
	assert_loop_rests();
	STORY_IS("");
	LOG_IS_EMPTY();
}
END_TEST

TEST(descriptor_closed_while_added_is_no_cause_for_a_warning)
{
	int fd = quiet_socket(NULL);
	struct event *reader = added("reader", fd, EV_READ, NULL);
	OK(event_del(added("writer", fd, EV_WRITE, NULL)));
	close(fd);
	if (!method_is("epoll"))
		OK(event_del(reader));
	assert_loop_rests();
	STORY_IS("");
	LOG_IS_EMPTY();
}
END_TEST

LINUX_ONLY(changelists, "epoll")
#ifdef EVENT__HAVE_SYS_EPOLL_H
TEST(changelist_warns_of_a_bad_descriptor_at_the_next_poll)
{
	unsetenv("EVENT_NOEPOLL");
	use_flags(EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
	added("a", 200, EV_READ, NULL);
	LOG_IS_EMPTY();
	assert_loop_rests();
	LOG_HAS("Bad file descriptor");
	STORY_IS("");
}
END_TEST
#endif

TEST_EACH(close_after_del_is_silent_and_reaches_the_peer, 2)
{
	int peer, fd = quiet_socket(&peer);
	struct event *ev = added("a", fd, EV_READ | persistence(_i), NULL);
	LOOP_GIVES(ONE_TURN, 0, "");
	OK(event_del(ev));
	close(fd);
	ck_assert_int_eq(read(peer, &(char){ 0 }, 1), 0);
	assert_loop_rests();
	LOG_IS_EMPTY();
}
END_TEST

TEST_EACH(deleted_event_causes_no_wakeups, 2)
{
	OK(event_del(added("a", readable_socket(NULL), EV_READ | persistence(_i), NULL)));
	assert_loop_rests();
	STORY_IS("");
}
END_TEST

TEST_EACH(adding_again_after_close_is_refused_by_epoll, 2)
{
	int fd = quiet_socket(NULL);
	struct event *ev = added("a", fd, EV_READ | persistence(_i), NULL);
	OK(event_del(ev));
	close(fd);
	ck_assert_int_eq(event_add(ev, NULL), method_is("epoll") || method_is("afd") ? -1 : 0);
	OK(event_del(ev));
	assert_loop_rests();
}
END_TEST

static void
swap_socket_and_add(struct event *self)
{
	OK(event_del(self));
	replace(event_get_fd(self), readable_socket(NULL));
	OK(event_add(self, NULL));
}

TEST_EACH(callback_may_replace_its_descriptor_and_add_again, 4)
{
	use_flags(_i / 2 ? EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST : 0);
	at_first(added("a", readable_socket(NULL), EV_READ | persistence(_i), NULL),
	         swap_socket_and_add);
	LOOP_GIVES(ONE_TURN, 0, "a:R");
	LOOP_GIVES(ONE_TURN, 0, "a:R");
	LOG_IS_EMPTY();
}
END_TEST

TEST_EACH(file_that_goes_away_and_comes_back_gets_the_new_mask, 2)
{
	int fd = quiet_socket(NULL), original = dup(fd);
	OK(event_del(added("first", fd, EV_READ | persistence(_i), NULL)));
	replace(fd, quiet_socket(NULL));
	OK(event_del(added("second", fd, EV_WRITE | persistence(_i), NULL)));
	replace(fd, original);
	added("third", fd, EV_WRITE | persistence(_i), NULL);
	LOOP_GIVES(ONE_TURN, 0, "third:W");
}
END_TEST

TEST_EACH(entry_left_by_a_dup_does_not_fail_a_later_add, 2)
{
	int fd = quiet_socket(NULL), copy = dup(fd);
	struct event *ev = added("old", fd, EV_READ | persistence(_i), NULL);
	close(fd);
	OK(event_del(ev));
	LOOP_GIVES(ONE_TURN | EVLOOP_NO_EXIT_ON_EMPTY, 0, "");
	replace(fd, copy);
	added("new", fd, EV_WRITE, NULL);
	LOOP_GIVES(0, 1, "new:W");
}
END_TEST

/* Leaves a readable file open under another number, and returns the number that it had. */
static int
abandon_readable_file(short flags)
{
	int fd = readable_socket(NULL);
	OK(event_del(added("deleted", fd, EV_READ | flags, NULL)));
	ck_assert_int_ge(dup(fd), 0);
	return fd;
}

TEST_EACH(file_kept_open_by_a_dup_causes_no_wakeups, 2)
{
	close(abandon_readable_file(persistence(_i)));
	assert_loop_rests();
	STORY_IS("");
	LOG_IS_EMPTY();
}
END_TEST

TEST_EACH(old_file_does_not_fire_the_event_of_its_successor, 2)
{
	int peer, fd = abandon_readable_file(persistence(_i));
	replace(fd, quiet_socket(&peer));
	added("new", fd, EV_READ, NULL);
	assert_loop_rests();
	STORY_IS("");
	send_text(peer, "x");
	LOOP_GIVES(0, 1, "new:R");
}
END_TEST

TEST_OURS(file_closed_before_del_and_kept_by_a_dup_does_not_spin)
{
	int fd = readable_socket(NULL);
	struct event *ev = added("a", fd, EV_READ | EV_PERSIST, NULL);
	ck_assert_int_ge(dup(fd), 0);
	close(fd);
	OK(event_del(ev));
	assert_loop_rests();
	STORY_IS("");
}
END_TEST

TEST_EACH(shedding_an_old_file_loses_no_event_and_needs_no_spare_descriptor, 2)
{
	int level_peer, edge_peer, once_peer;
	always(added("level", quiet_socket(&level_peer), EV_READ | EV_PERSIST, NULL), read_a_byte);
	always(added("edge", quiet_socket(&edge_peer), EV_READ | EV_ET | EV_PERSIST, NULL),
	       read_a_byte);
	added("once", quiet_socket(&once_peer), EV_READ, NULL);
	added("signal", SIGUSR1, EV_SIGNAL, NULL);
	added("same turn", readable_socket(NULL), EV_READ, NULL);
	close(abandon_readable_file(EV_PERSIST));
	if (_i)
		exhaust_descriptors();

	assert_loop_rests();
	STORY_IS("same turn:R");
	send_text(level_peer, "x");
	LOOP_GIVES(ONE_TURN, 0, "level:R");
	send_text(edge_peer, "x");
	LOOP_GIVES(ONE_TURN, 0, has_feature(EV_FEATURE_ET) ? "edge:RE" : "edge:R");
	send_text(once_peer, "x");
	LOOP_GIVES(ONE_TURN, 0, "once:R");
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "signal:S");
	LOG_IS_EMPTY();
	if (_i)
		release_descriptors();
}
END_TEST

TEST_OURS(events_work_on_when_shedding_an_old_file_gets_no_descriptor_at_all)
{
	struct rlimit usual;
	int peer;
	always(added("a", quiet_socket(&peer), EV_READ | EV_PERSIST, NULL), read_a_byte);
	close(abandon_readable_file(EV_PERSIST));
	int before = open_descriptors();
	OK(getrlimit(RLIMIT_NOFILE, &usual));
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, usual.rlim_max }));
	for (int i = 0; i < 2; i++) {
		assert_loop_rests();
		send_text(peer, "x");
		LOOP_GIVES(EVLOOP_NONBLOCK, 0, "a:R");
		OK(setrlimit(RLIMIT_NOFILE, &usual));
	}
	ck_assert_int_eq(open_descriptors(), before);
	LOG_IS_EMPTY();
}
END_TEST

TEST(shedding_an_old_file_survives_another_that_was_closed_while_added)
{
	int peer, closed = quiet_socket(NULL);
	added("live", quiet_socket(&peer), EV_READ, NULL);
	struct event *dead = added("dead", closed, EV_READ, NULL);
	close(abandon_readable_file(EV_PERSIST));
	close(closed);
	if (!method_is("epoll"))
		OK(event_del(dead));
	assert_loop_rests();
	send_text(peer, "x");
	LOOP_GIVES(ONE_TURN, 0, "live:R");
	OK(event_del(dead));
	LOG_IS_EMPTY();
}
END_TEST

/* poll and select watch numbers, so they would fire on either library. */
LINUX_ONLY(epoll_calls, "epoll")
#ifdef EVENT__HAVE_SYS_EPOLL_H
static void
use_epoll(void)
{
	unsetenv("EVENT_NOEPOLL");
	use_flags(0);
}

TEST_EACH(shedding_an_old_file_does_not_give_a_closed_descriptors_event_to_its_successor, 4)
{
	use_epoll();
	int fd = quiet_socket(NULL);
	struct event *dead = added("dead", fd, EV_READ | persistence(_i), NULL);
	replace(fd, _i / 2 ? fileno(tmpfile()) : readable_socket(NULL));
	close(abandon_readable_file(EV_PERSIST));
	assert_loop_rests();
	STORY_IS("");

	OK(event_del(dead));
	replace(fd, readable_socket(NULL));
	added("new", fd, EV_READ, NULL);
	LOOP_GIVES(0, 1, "new:R");
	LOG_IS_EMPTY();
}
END_TEST

TEST(direction_deleted_before_a_close_causes_no_wakeups_though_a_dup_lives)
{
	use_epoll();
	int fd = quiet_socket(NULL);
	added("reader", fd, EV_READ | EV_PERSIST, NULL);
	OK(event_del(added("writer", fd, EV_WRITE | EV_PERSIST, NULL)));
	ck_assert_int_ge(dup(fd), 0);
	close(fd);
	assert_loop_rests();
	STORY_IS("");
	LOG_IS_EMPTY();
}
END_TEST

TEST(closed_descriptors_number_may_become_the_bases_own)
{
	unsetenv("EVENT_NOEPOLL");
	int peer, first = quiet_socket(&peer);
	use_flags(EVENT_BASE_FLAG_PRECISE_TIMER);
	struct event *dead[] = { added("dead", first, EV_READ, NULL),
		                 added("dead", peer, EV_READ, NULL) };
	close(first);
	close(peer);
	REFUSED(event_reinit(base));
	for (int i = 0; i < COUNT(dead); i++)
		OK(event_del(dead[i]));
	added("a", readable_socket(NULL), EV_READ, NULL);
	LOOP_GIVES(0, 1, "a:R");
}
END_TEST

TEST(persistent_event_whose_descriptor_was_closed_ends_at_its_timeout)
{
	use_epoll();
	int fd = quiet_socket(NULL);
	struct event *ev = added("a", fd, EV_READ | EV_PERSIST, MS(5));
	close(fd);
	LOOP_GIVES(0, 1, "a:T");
	ck_assert(!event_pending(ev, ANY_STATE, NULL));
}
END_TEST

TEST(reinit_watches_the_file_that_a_number_stands_for_now)
{
	use_epoll();
	int fd = quiet_socket(NULL);
	added("a", fd, EV_READ, NULL);
	replace(fd, readable_socket(NULL));
	close(abandon_readable_file(EV_PERSIST));
	assert_loop_rests();
	STORY_IS("");
	OK(event_reinit(base));
	LOOP_GIVES(0, 1, "a:R");
}
END_TEST
#endif

TEST_EACH(one_shot_does_not_silence_a_second_event_on_its_descriptor, 4)
{
	int peer, fd = quiet_socket(&peer);
	struct event *events[] = { actor("writer", fd, EV_WRITE),
		                   actor("reader", fd, EV_READ | persistence(_i)) };
	OK(event_add(events[_i / 2], NULL));
	OK(event_add(events[!(_i / 2)], NULL));
	LOOP_GIVES(ONE_TURN, 0, "writer:W");
	assert_loop_rests();
	send_text(peer, "x");
	LOOP_GIVES(ONE_TURN, 0, "reader:R");
}
END_TEST

static void
add_other(struct event *self)
{
	OK(event_add(other, NULL));
}

TEST(event_added_beside_a_one_shot_that_has_just_fired_is_armed)
{
	int fd = readable_socket(NULL);
	added("one-shot", fd, EV_READ, NULL);
	other = actor("second", fd, EV_READ | EV_PERSIST);
	always(active_at("first", 0), add_other);
	LOOP_GIVES(ONE_TURN, 0, "first:R one-shot:R");
	LOOP_GIVES(ONE_TURN, 0, "second:R");
	LOOP_GIVES(ONE_TURN, 0, "second:R");
}
END_TEST

static void
delete_and_add_other(struct event *self)
{
	delete_other(self);
	add_other(self);
}

TEST(one_shot_cancelled_and_added_again_fires_next_turn)
{
	other = added("one-shot", readable_socket(NULL), EV_READ, NULL);
	always(active_at("first", 0), delete_and_add_other);
	LOOP_GIVES(ONE_TURN, 0, "first:R");
	LOOP_GIVES(ONE_TURN, 0, "one-shot:R");
}
END_TEST

TEST(starved_one_shot_gathers_what_becomes_ready_meanwhile)
{
	OK(event_base_priority_init(base, 2));
	int peer;
	added("a", quiet_socket(&peer), EV_READ | EV_WRITE, NULL);
	always(active_at("urgent", 0), break_loop);
	LOOP_GIVES(0, 0, "urgent:R");
	send_text(peer, "x");
	LOOP_GIVES(0, 1, "a:RW");
}
END_TEST

TEST_EACH(one_shot_added_again_fires_each_time, 2)
{
	if (_i)
		setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	use_flags(0);
	other = always(added("a", readable_socket(NULL), EV_READ, NULL), add_other);
	for (int i = 0; i < 3; i++)
		LOOP_GIVES(ONE_TURN, 0, "a:R");
}
END_TEST

static int polls;

static void
count_poll(void)
{
	polls++;
}

static void
assert_abandoned_file_costs_no_wakeup(void)
{
	close(abandon_readable_file(EV_PERSIST));
	timer("timer", MS(5));
	polls = 0;
	before_each_poll = count_poll;
	LOOP_GIVES(0, 1, "timer:T");
	ck_assert_int_eq(polls, 1);
}

TEST(classic_io_deletes_at_once)
{
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	use_flags(0);
	assert_abandoned_file_costs_no_wakeup();
}
END_TEST

TEST(only_the_first_abandoned_file_costs_a_wakeup)
{
	close(abandon_readable_file(EV_PERSIST));
	assert_loop_rests();
	assert_abandoned_file_costs_no_wakeup();
}
END_TEST
