#include <event2/thread.h>

#include "pthreads/locks.h"

int
evthread_use_windows_threads(void)
{
	return et_use_native_locks(false);
}
