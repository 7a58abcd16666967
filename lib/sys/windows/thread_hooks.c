/* The lock and condition hooks for Windows threads. Only sys/lock calls them. */
#include <windows.h>

#include "sys/alloc.h"
#include "sys/lock.h"

/* A simple lock's handle is only its first member, and may lie in a struct et_lock. */
struct hooked_lock {
	struct et_mutex mutex;
	bool recursive;
	unsigned depth;
	atomic_ulong owner;
};

static void *
lock_new(unsigned type)
{
	struct hooked_lock *lock = et_calloc(1, sizeof *lock);
	if (lock != NULL)
		lock->recursive = type & ET_LOCK_RECURSIVE;
	return lock;
}

static void
lock_free(void *lock, unsigned type)
{
	et_free(lock);
}

static int
lock_take(unsigned mode, void *handle)
{
	struct hooked_lock *lock = handle;
	if (!lock->recursive || lock->owner != GetCurrentThreadId())
		et_mutex_lock(&lock->mutex);
	if (lock->recursive) {
		lock->owner = GetCurrentThreadId();
		lock->depth++;
	}
	return 0;
}

static int
lock_release(unsigned mode, void *handle)
{
	struct hooked_lock *lock = handle;
	if (lock->recursive && --lock->depth > 0)
		return 0;
	lock->owner = 0;
	et_mutex_unlock(&lock->mutex);
	return 0;
}

static void *
condition_new(unsigned type)
{
	return et_calloc(1, sizeof(CONDITION_VARIABLE));
}

static void
condition_free(void *condition)
{
	et_free(condition);
}

static int
condition_signal(void *condition, int broadcast)
{
	(broadcast ? WakeAllConditionVariable : WakeConditionVariable)(condition);
	return 0;
}

/* It is never given a timeout. */
static int
condition_wait(void *condition, void *mutex, const struct timeval *timeout)
{
	return SleepConditionVariableSRW(condition, mutex, INFINITE, 0) ? 0 : -1;
}

const struct et_lock_hooks et_native_locks = { lock_new, lock_free, lock_take, lock_release };

const struct et_condition_hooks et_native_conditions = { condition_new, condition_free,
	                                                 condition_signal, condition_wait };

/* Windows has no such locks. */
void
et_native_locks_inherit_priority(bool inherit)
{
}
