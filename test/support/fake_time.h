/* Stands between either library and libc's clocks and polls, so that tests need not sleep. */
#ifndef TEST_SUPPORT_FAKE_TIME_H
#define TEST_SUPPORT_FAKE_TIME_H

#include <stdint.h>

/* Stops the clocks. From now on a poll that would sleep for a time moves them on by that much and
 * returns. For tests in which one thread polls, and no other process takes part. */
void fake_time_start(void);

/* Goes back to the real clocks, which may be behind. */
void fake_time_stop(void);

/* As if a callback had taken this long. */
void fake_time_advance_us(int64_t us);

/* As if someone had set the date. */
void fake_time_step_wall_clock_us(int64_t us);

int64_t fake_time_elapsed_us(void);

/* If set, called as each epoll_wait, poll or select begins, with or without fake time. */
extern void (*before_each_poll)(void);

/* On Windows: the backend has given up this poll before its wait. */
void fake_time_abandon_poll(void);

#endif
