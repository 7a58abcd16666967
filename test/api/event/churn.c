/* Random adds, deletes and replaced descriptors, against a model: in each turn, just those events
 * run that are added and whose number now stands for a ready file. */
#include <stdlib.h>
#include <unistd.h>

#include "actors.h"

enum {
	NUMBERS = 3,
	FIRST_FD = 100 * FD_STEP,
	PER_NUMBER = 3,
	FILES = 5,
	PROGRAMS = 60,
	STEPS = 120
};

struct watcher {
	struct event ev;
	bool added;
	short got;
};

static struct {
	int fds[2];
	bool readable;
} files[FILES]; /* These stay open, so that closing a number never clears the kernel's entry. */

static struct watcher watchers[NUMBERS][PER_NUMBER];
static int file_at[NUMBERS], mistakes;
static uint64_t seed;

static int
fd_of(int number)
{
	return FIRST_FD + number * FD_STEP;
}

static int
roll(int sides)
{
	return (int)random_below(&seed, sides);
}

static void
record(evutil_socket_t fd, short what, void *arg)
{
	struct watcher *watcher = arg;
	mistakes += watcher->got != 0;
	watcher->got = what;
}

static void
stop(struct watcher *watcher)
{
	if (watcher->added)
		mistakes += event_del(&watcher->ev) != 0;
	watcher->added = false;
}

static void
restart(int number, struct watcher *watcher)
{
	const short masks[] = { EV_READ, EV_READ, EV_WRITE, EV_READ | EV_WRITE };
	short what = masks[roll(COUNT(masks))];
	stop(watcher);
	event_assign(&watcher->ev, base, fd_of(number), what | (roll(2) ? EV_PERSIST : 0), record,
	             watcher);
	mistakes += event_add(&watcher->ev, NULL) != 0;
	watcher->added = true;
}

static void
replace_file(int number, bool before_del)
{
	file_at[number] = roll(FILES);
	if (before_del)
		dup2(files[file_at[number]].fds[0], fd_of(number));
	for (int i = 0; i < PER_NUMBER; i++)
		stop(&watchers[number][i]);
	dup2(files[file_at[number]].fds[0], fd_of(number));
}

static void
toggle_readable(int file)
{
	mistakes += 1 != (files[file].readable ? read(files[file].fds[0], &(char){ 0 }, 1)
	                                       : write(files[file].fds[1], "x", 1));
	files[file].readable = !files[file].readable;
}

static void
check_a_turn(void)
{
	mistakes += event_base_loop(base, ONE_TURN) < 0;
	for (int number = 0; number < NUMBERS; number++) {
		short ready = EV_WRITE | (files[file_at[number]].readable ? EV_READ : 0);
		for (int i = 0; i < PER_NUMBER; i++) {
			struct watcher *watcher = &watchers[number][i];
			mistakes += watcher->got !=
			            (watcher->added ? watcher->ev.ev_events & ready : 0);
			if (watcher->got != 0 && !(watcher->ev.ev_events & EV_PERSIST))
				watcher->added = false;
			watcher->got = 0;
		}
	}
}

static void
take_a_step(bool may_replace_before_del)
{
	int number = roll(NUMBERS), choice = roll(10);
	struct watcher *watcher = &watchers[number][roll(PER_NUMBER)];
	if (choice < 3)
		restart(number, watcher);
	else if (choice < 4)
		stop(watcher);
	else if (choice < 6)
		replace_file(number, may_replace_before_del && roll(2));
	else if (choice < 8)
		toggle_readable(roll(FILES));
	else
		check_a_turn();
}

static void
play_programs(int flags, bool may_replace_before_del)
{
	capture_log();
	for (int i = 0; i < FILES; i++)
		socket_pair(files[i].fds);
	for (int program = 0; program < PROGRAMS; program++) {
		seed = program;
		use_flags(flags);
		for (int number = 0; number < NUMBERS; number++)
			replace_file(number, false);
		for (int step = 0; step < STEPS && mistakes == 0; step++)
			take_a_step(may_replace_before_del);
		ck_assert_msg(mistakes == 0, "program %d went wrong", program);
		base_tear_down();
		memset(watchers, 0, sizeof watchers);
	}
	LOG_IS_EMPTY();
}

TEST(events_follow_files_that_are_replaced_after_del)
{
	play_programs(0, false);
}
END_TEST

TEST_OURS_EACH(events_follow_files_that_are_replaced_at_any_time, 3)
{
	if (_i == 2)
		setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	play_programs(_i == 1 ? EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST : 0, true);
}
END_TEST
