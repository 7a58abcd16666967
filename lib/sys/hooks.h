/* What a program may replace: the allocator, the log and the locks. One copy serves a process. */
#ifndef ET_SYS_HOOKS_H
#define ET_SYS_HOOKS_H

#include <sys/time.h>

#include "sys/compiler.h"

/* All NULL: libc's. */
struct et_memory_hooks {
	void *(*malloc)(size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
};

struct et_lock_hooks {
	void *(*alloc)(unsigned type);
	void (*free)(void *lock, unsigned type);
	int (*lock)(unsigned mode, void *lock);
	int (*unlock)(unsigned mode, void *lock);
};

struct et_condition_hooks {
	void *(*alloc)(unsigned type);
	void (*free)(void *condition);
	int (*signal)(void *condition, int broadcast);
	int (*wait)(void *condition, void *lock, const struct timeval *timeout);
};

struct et_hooks {
	struct et_memory_hooks memory;
	bool caches_off; /* Set along with a memory hook or debug mode. */

	void (*log)(int severity, const char *text); /* NULL: stderr. */
	void (*fatal)(int code);
	bool log_debug;

	struct et_lock_hooks lock; /* All NULL until threads are set up. */
	struct et_condition_hooks condition;
	unsigned long (*thread_id)(void);
	bool plain_pthreads; /* The hooks are ordinary mutexes, which need no hook. */
	bool check_locks;    /* Misuse of a lock aborts. */

	_Atomic bool naming_callbacks; /* Some base has asked which callback is running. */

	bool debug_mode;
	_Atomic bool events_in_use; /* A base or an event was set up: too late for debug mode. */
	_Atomic bool bases_in_use;  /* In debug mode, too late for threads. */
};

extern ET_PRIVATE_EXPORT struct et_hooks et_hooks;

#endif
