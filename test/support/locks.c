#include "support/locks.h"

#ifndef EVENT__DISABLE_THREAD_SUPPORT

#include <stdlib.h>

#include <event2/thread.h>

#include "support/test.h"

static int held, takings;

static void *
make_lock(unsigned type)
{
	return calloc(1, sizeof(int));
}

static void
free_lock(void *depth, unsigned type)
{
	ck_assert_int_eq(*(int *)depth, 0);
	free(depth);
}

static int
take(unsigned mode, void *depth)
{
	++*(int *)depth;
	held++;
	takings++;
	return 0;
}

static int
release(unsigned mode, void *depth)
{
	int was = (*(int *)depth)--;
	ck_assert_msg(was > 0, "a lock that is not held was released");
	held--;
	return 0;
}

void
count_locks(void)
{
	static const struct evthread_lock_callbacks locks = { EVTHREAD_LOCK_API_VERSION,
		                                              EVTHREAD_LOCKTYPE_RECURSIVE,
		                                              make_lock,
		                                              free_lock,
		                                              take,
		                                              release };
	ck_assert_int_eq(evthread_set_lock_callbacks(&locks), 0);
}

void
forget_takings(void)
{
	takings = 0;
}

void
assert_locks_balanced(const char *call)
{
	ck_assert_msg(takings > 0, "%s took no lock", call);
	ck_assert_msg(held == 0, "%s kept a lock", call);
}

#endif
