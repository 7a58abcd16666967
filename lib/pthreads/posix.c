#include <event2/thread.h>

#include "pthreads/locks.h"

int
evthread_use_pthreads_with_flags(int flags)
{
	return et_use_native_locks(flags & EVTHREAD_PTHREAD_PRIO_INHERIT);
}

int
evthread_use_pthreads(void)
{
	return et_use_native_locks(false);
}
