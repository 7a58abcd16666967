/* Locks and conditions. A NULL lock is an object that is not shared, and every call accepts one.
 *
 * They go through the program's hooks, except that a futex stands in for plain pthread mutexes. */
#ifndef ET_SYS_LOCK_H
#define ET_SYS_LOCK_H

#include <pthread.h>
#include <stdatomic.h>

#include "sys/hooks.h"

#ifdef HAVE_SYS_SINGLE_THREADED_H
#include <sys/single_threaded.h>
#endif

/* The values of EVTHREAD_LOCKTYPE_*. */
enum et_lock_type { ET_LOCK_SIMPLE, ET_LOCK_RECURSIVE };

enum { ET_FUTEX_FREE, ET_FUTEX_HELD, ET_FUTEX_CONTENDED };

struct et_lock {
	atomic_uint futex;
	enum {
		ET_LOCK_BARE_FUTEX,
		ET_LOCK_RECURSIVE_FUTEX,
		ET_LOCK_HOOKED,
	} kind;
	enum et_lock_type type;
	bool borrowed; /* `handle` is the program's to free. */
	atomic_uint references;
	unsigned depth;
	atomic_ulong owner;
	void *handle; /* What the hooks know it by. NULL if locks are only being checked. */
};

struct et_condition {
	atomic_uint futex; /* Counts broadcasts. */
	void *handle;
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
void et_futex_wake(atomic_uint *futex, int how_many);

/* Until a process starts its second thread, its locks need no atomic instructions. */
static inline bool
et_is_single_threaded(void)
{
#ifdef HAVE_SYS_SINGLE_THREADED_H
	return __libc_single_threaded;
#else
	return false;
#endif
}

static inline bool
et_futex_try(atomic_uint *futex)
{
	unsigned expected = ET_FUTEX_FREE;
	if (!et_is_single_threaded())
		return atomic_compare_exchange_strong_explicit(futex, &expected, ET_FUTEX_HELD,
		                                               memory_order_acquire,
		                                               memory_order_relaxed);
	if (et_unlikely(atomic_load_explicit(futex, memory_order_relaxed) != expected))
		return false;
	atomic_store_explicit(futex, ET_FUTEX_HELD, memory_order_relaxed);
	return true;
}

static inline void
et_futex_release(atomic_uint *futex)
{
	if (et_is_single_threaded())
		atomic_store_explicit(futex, ET_FUTEX_FREE, memory_order_relaxed);
	else if (et_unlikely(atomic_exchange_explicit(futex, ET_FUTEX_FREE, memory_order_release) ==
	                     ET_FUTEX_CONTENDED))
		et_futex_wake(futex, 1);
}

/* Takes `lock` only if that needs no call. */
static inline ET_ALWAYS_INLINE bool
et_lock_quickly(struct et_lock *lock)
{
	return lock == NULL ||
	       et_likely(lock->kind == ET_LOCK_BARE_FUTEX && et_futex_try(&lock->futex));
}

static inline ET_ALWAYS_INLINE void
et_lock(struct et_lock *lock)
{
	if (!et_lock_quickly(lock))
		et_lock_slowly(lock);
}

static inline ET_ALWAYS_INLINE void
et_unlock(struct et_lock *lock)
{
	if (lock == NULL)
		return;
	if (et_likely(lock->kind == ET_LOCK_BARE_FUTEX))
		et_futex_release(&lock->futex);
	else
		et_unlock_slowly(lock);
}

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
