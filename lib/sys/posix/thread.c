#include "sys/thread.h"

#include <sched.h>

#include "sys/once.h"

#ifdef HAVE_SYS_SINGLE_THREADED_H
#include <sys/single_threaded.h>
#endif

bool
et_mutex_init(struct et_mutex *mutex)
{
	return pthread_mutex_init(&mutex->native, NULL) == 0;
}

void
et_mutex_destroy(struct et_mutex *mutex)
{
	pthread_mutex_destroy(&mutex->native);
}

void
et_mutex_lock(struct et_mutex *mutex)
{
	pthread_mutex_lock(&mutex->native);
}

void
et_mutex_unlock(struct et_mutex *mutex)
{
	pthread_mutex_unlock(&mutex->native);
}

unsigned long
et_thread_self(void)
{
	return (unsigned long)pthread_self();
}

bool
et_is_single_threaded(void)
{
#ifdef HAVE_SYS_SINGLE_THREADED_H
	return __libc_single_threaded;
#else
	return false;
#endif
}

void
et_spin_until_zero(const atomic_int *count)
{
	while (*count > 0)
		sched_yield();
}

/* glibc's pthread_once always calls futex, which the seccomp list of a program with one thread need
 * not allow. */
void
et_once(struct et_once *once, void (*set_up)(void))
{
	if (once->done)
		return;
	if (et_is_single_threaded())
		set_up();
	else
		pthread_once(&once->among_threads, set_up);
	once->done = true;
}
