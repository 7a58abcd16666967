/* A base for each test, ways to run it, and a record of what happened. */
#ifndef TEST_SUPPORT_LOOP_H
#define TEST_SUPPORT_LOOP_H

#include <event2/event.h>

#include "support/fake_time.h"
#include "support/story.h"
#include "support/test.h"

#define MS(ms) (&(struct timeval){ (ms) / 1000, (ms) % 1000 * 1000 })

/* Runs the base until `condition` holds, and fails the test if that takes 20 s by the clock. */
#define RUN_UNTIL(condition)                                                                       \
	for (int64_t give_up_at = clock_ms() + 20000;                                              \
	     must_wait(condition, give_up_at, #condition);)                                        \
	run_one_turn()
bool must_wait(bool done, int64_t give_up_at, const char *condition);

extern struct event_base *base;

/* Fixtures. They make and free `base`, and capture the library's log. */
void base_set_up(void);
void base_set_up_with_fake_time(void);
void base_tear_down(void);

int64_t clock_ms(void);

/* Waits 10 ms at most. */
void run_one_turn(void);

/* Best under fake time, where it takes no real time. */
void run_for_ms(int64_t ms);

/* logged() returns the lines since it was last called, each as "severity: text\n". */
void capture_log(void);
const char *logged(void);

/* Event callbacks */
void do_nothing(evutil_socket_t fd, short what, void *unused);
void count_call(evutil_socket_t fd, short what, void *int_counter);

#endif
