#include "support/loop.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "support/faults.h"

struct event_base *base;

static struct story_record log_lines;

static void
record_log_line(int severity, const char *text)
{
	static const char *const labels[] = { "debug", "msg", "warn", "err" };
	char line[1100];
	snprintf(line, sizeof line, "%s: %s\n", labels[severity], text);
	story_add(&log_lines, "", line);
}

void
capture_log(void)
{
	event_set_log_callback(record_log_line);
}

const char *
logged(void)
{
	return story_take(&log_lines);
}

void
base_set_up(void)
{
	capture_log();
	base = event_base_new();
	ck_assert_ptr_nonnull(base);
}

void
base_set_up_with_fake_time(void)
{
	fake_time_start();
	base_set_up();
}

void
base_tear_down(void)
{
	if (base != NULL)
		event_base_free(base);
	base = NULL;
}

int64_t
clock_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

/* Returns whether the time ran out. */
static bool
run_once_within(int64_t ms)
{
	int expired = 0;
	struct event *limit = evtimer_new(base, count_call, &expired);
	ck_assert_ptr_nonnull(limit);
	ck_assert_int_eq(event_add(limit, MS(ms)), 0);
	int result = event_base_loop(base, EVLOOP_ONCE);
	ck_assert_msg(result == 0 || system_call_was_failed(), "the loop returned %d", result);
	event_free(limit);
	return expired;
}

bool
must_wait(bool done, int64_t give_up_at, const char *condition)
{
	int64_t grace_ms = under_valgrind() ? 180000 : ON_WINDOWS ? 30000 : 0;
	if (!done && clock_ms() >= give_up_at + grace_ms)
		ck_abort_msg("never came true: %s", condition);
	return !done;
}

void
run_one_turn(void)
{
	run_once_within(10);
}

void
run_for_ms(int64_t ms)
{
	int64_t end = clock_ms() + ms;
	for (int64_t left = ms; left >= 0 && !run_once_within(left);)
		left = end - clock_ms();
}

void
do_nothing(evutil_socket_t fd, short what, void *unused)
{
}

void
count_call(evutil_socket_t fd, short what, void *int_counter)
{
	++*(int *)int_counter;
}
