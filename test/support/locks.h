/* Locks that only count, for a test with one thread. A race would show a missing lock or unlock
 * only now and then; these show it every time. */
#ifndef TEST_SUPPORT_LOCKS_H
#define TEST_SUPPORT_LOCKS_H

#include <event2/event-config.h>

/* Call before the library has made a lock. */
void count_locks(void);

/* Fails unless the call takes a lock, and releases just what it took. */
#define LOCKS(call) (forget_takings(), (void)(call), assert_locks_balanced(#call))
void forget_takings(void);
void assert_locks_balanced(const char *call);

#endif
