/* Set-up that a process does once. */
#ifndef ET_SYS_ONCE_H
#define ET_SYS_ONCE_H

#include "sys/thread.h"

struct et_once {
	et_native_once among_threads;
	atomic_bool done;
};

#define ET_ONCE_INIT                                                                               \
	{                                                                                          \
		.among_threads = ET_NATIVE_ONCE_INIT                                               \
	}

/* Returns once `set_up` has run, on this thread or another. */
void et_once(struct et_once *once, void (*set_up)(void));

#endif
