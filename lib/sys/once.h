/* Set-up that a process does once. */
#ifndef ET_SYS_ONCE_H
#define ET_SYS_ONCE_H

#include "sys/lock.h"

struct et_once {
	pthread_once_t among_threads; /* Initialise this to PTHREAD_ONCE_INIT. */
	atomic_bool done;
};

/* glibc's pthread_once always calls futex, which the seccomp list of a program with one thread need
 * not allow. */
static inline void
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

#endif
