/* Locks and conditions. A NULL lock is an object that is not shared, and every call accepts one.
 *
 * They go through the program's hooks. Where those are evthread_use_pthreads' own, the mutex lies
 * in the lock and is called directly. */
#ifndef ET_SYS_LOCK_H
#define ET_SYS_LOCK_H

#include "sys/thread.h"

/* The values of EVTHREAD_LOCKTYPE_*. */
enum et_lock_type { ET_LOCK_SIMPLE, ET_LOCK_RECURSIVE };

struct et_lock {
	enum {
		ET_LOCK_MUTEX,
		ET_LOCK_COUNTED_MUTEX, /* Recursive: only the outermost entry takes the mutex. */
		ET_LOCK_HOOKED,
	} kind;
	enum et_lock_type type;
	bool borrowed; /* `handle` is the program's to free. */
	atomic_uint references;
	unsigned depth;
	atomic_ulong owner;
	void *handle; /* What the hooks know it by. NULL if locks are only being checked. */
	struct et_mutex mutex; /* Unless it is hooked, `handle` points here. */
};

struct et_condition {
	void *handle; /* What the hooks know it by. NULL if the program gave none. */
};

/* Whether et_lock_new can work: threads are set up, or lock debugging is on. */
static inline bool
et_locks_available(void)
{
	return et_hooks.lock.alloc != NULL || et_hooks.check_locks;
}

/* NULL if memory ran out or there are no locks to be had. */
struct et_lock *et_lock_new(enum et_lock_type type);

/* A recursive lock that the program made for its own hooks, and keeps. NULL if memory ran out. */
struct et_lock *et_lock_borrow(void *handle);

/* Objects that share a lock each hold a reference; the last et_lock_free destroys it. */
struct et_lock *et_lock_share(struct et_lock *lock);
void et_lock_free(struct et_lock *lock);

void et_lock_slowly(struct et_lock *lock);
void et_unlock_slowly(struct et_lock *lock);

static inline ET_ALWAYS_INLINE void
et_lock(struct et_lock *lock)
{
	if (lock == NULL)
		return;
	if (et_likely(lock->kind == ET_LOCK_MUTEX))
		et_mutex_lock(&lock->mutex);
	else
		et_lock_slowly(lock);
}

static inline ET_ALWAYS_INLINE void
et_unlock(struct et_lock *lock)
{
	if (lock == NULL)
		return;
	if (et_likely(lock->kind == ET_LOCK_MUTEX))
		et_mutex_unlock(&lock->mutex);
	else
		et_unlock_slowly(lock);
}

/* Lets go of a recursive lock however often the caller has taken it, and returns that number. */
unsigned et_lock_suspend(struct et_lock *lock);
void et_lock_resume(struct et_lock *lock, unsigned depth);

/* The calling thread as the program's hook names it; 1 for all if there is no hook. */
static inline unsigned long
et_thread_id(void)
{
	return et_hooks.thread_id ? et_hooks.thread_id() : 1;
}

/* A condition is made for one simple lock, which is held around the calls below. 0 or -ENOMEM. */
int et_condition_init(struct et_condition *condition, const struct et_lock *lock);
void et_condition_destroy(struct et_condition *condition);
void et_condition_broadcast(struct et_condition *condition);

/* May return early. False if the program gave no hooks to wait with. */
bool et_condition_wait(struct et_condition *condition, struct et_lock *lock);

#endif
