#include "sys/fork.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

unsigned et_fork_depth;

static void
count_fork(void)
{
	et_fork_depth++;
}

/* Threads that race here register the handler twice, which does no harm. */
bool
et_watch_forks(void)
{
	static atomic_bool watching;
	if (!watching && et_call_in_children(count_fork))
		watching = true;
	return watching;
}

bool
et_call_in_children(void (*fn)(void))
{
	return pthread_atfork(NULL, NULL, fn) == 0;
}

long
et_process_id(void)
{
	return getpid();
}
