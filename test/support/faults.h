/* Makes the system calls of the library under test, and of OpenSSL, fail one at a time. The test's
 * own calls never fail, though its end of a connection sees a reset that was dealt to the other.
 * TEST_FAULT=n disturbs only the nth call, and prints each fault. */
#ifndef TEST_SUPPORT_FAULTS_H
#define TEST_SUPPORT_FAULTS_H

#include <stdbool.h>

/* Plays `scene` undisturbed, then once for each of its system calls and each way in which that call
 * can go wrong, and checks that no descriptor or block leaks. The scene frees all that it made, and
 * returns true if it finished or false if it was told of a failure. It must finish after EINTR,
 * EAGAIN or a short count. Call it before the library has allocated anything. It captures the log
 * and ignores SIGPIPE. */
void fail_each_system_call(bool (*scene)(void));

/* The same without libevent's API. `count_blocks`, if not NULL, is called after each play. */
void fail_each_system_call_counting(bool (*scene)(void), long (*count_blocks)(void));

/* Whether this play has had its fault yet. */
bool system_call_was_failed(void);

/* That fault's call, such as "accept4", and its error, which is 0 for a short count. */
const char *failed_system_call(void);
int failed_system_call_error(void);

/* Outside a scene: every use of `call`, even the test's own, gives `error`, until this is called
 * again with NULL. The three functions above tell of it. */
void refuse_system_call(const char *call, int error);

#endif
