#include "sys/lock.h"

#include <errno.h>

#include "sys/alloc.h"
#include "sys/log.h"

static struct et_lock *
lock_around(void *handle, enum et_lock_type type)
{
	struct et_lock *lock = et_malloc(sizeof *lock);
	if (lock != NULL)
		*lock = (struct et_lock){
			.kind = ET_LOCK_HOOKED, .type = type, .references = 1, .handle = handle
		};
	return lock;
}

struct et_lock *
et_lock_new(enum et_lock_type type)
{
	struct et_lock *lock = et_locks_available() ? lock_around(NULL, type) : NULL;
	if (lock == NULL || et_hooks.lock.alloc == NULL)
		return lock;

	if (et_hooks.plain_pthreads && !et_hooks.check_locks) {
		lock->kind = type == ET_LOCK_SIMPLE ? ET_LOCK_MUTEX : ET_LOCK_COUNTED_MUTEX;
		lock->handle = et_mutex_init(&lock->mutex) ? &lock->mutex : NULL;
	} else {
		lock->handle = et_hooks.lock.alloc(type);
	}
	if (lock->handle == NULL) {
		et_free(lock);
		errno = ENOMEM;
		return NULL;
	}
	return lock;
}

struct et_lock *
et_lock_borrow(void *handle)
{
	struct et_lock *lock = lock_around(handle, ET_LOCK_RECURSIVE);
	if (lock != NULL)
		lock->borrowed = true;
	return lock;
}

struct et_lock *
et_lock_share(struct et_lock *lock)
{
	if (lock != NULL)
		lock->references++;
	return lock;
}

void
et_lock_free(struct et_lock *lock)
{
	if (lock == NULL || --lock->references > 0)
		return;
	if (et_hooks.check_locks && lock->depth > 0)
		et_fatal(ET_ABORT, "a lock was freed while it was held");
	if (lock->kind != ET_LOCK_HOOKED)
		et_mutex_destroy(&lock->mutex);
	else if (lock->handle != NULL && !lock->borrowed && et_hooks.lock.free != NULL)
		et_hooks.lock.free(lock->handle, lock->type);
	et_free(lock);
}

static bool
held_by_caller(struct et_lock *lock)
{
	return atomic_load_explicit(&lock->owner, memory_order_relaxed) == et_thread_self();
}

static void
note_entry(struct et_lock *lock)
{
	if (lock->depth++ == 0)
		atomic_store_explicit(&lock->owner, et_thread_self(), memory_order_relaxed);
}

static void
note_exit(struct et_lock *lock)
{
	if (--lock->depth == 0)
		atomic_store_explicit(&lock->owner, 0, memory_order_relaxed);
}

static void
acquire_hooked(struct et_lock *lock)
{
	if (et_hooks.check_locks && lock->type == ET_LOCK_SIMPLE && held_by_caller(lock))
		et_fatal(ET_ABORT, "a thread took a lock that it holds already");
	if (lock->handle != NULL && et_hooks.lock.lock != NULL)
		et_hooks.lock.lock(0, lock->handle);
}

void
et_lock_slowly(struct et_lock *lock)
{
	if (lock->kind == ET_LOCK_HOOKED)
		acquire_hooked(lock);
	else if (!held_by_caller(lock))
		et_mutex_lock(&lock->mutex);
	note_entry(lock);
}

void
et_unlock_slowly(struct et_lock *lock)
{
	if (et_hooks.check_locks && !held_by_caller(lock))
		et_fatal(ET_ABORT, "a thread released a lock that it does not hold");
	note_exit(lock);

	if (lock->kind == ET_LOCK_COUNTED_MUTEX) {
		if (lock->depth == 0)
			et_mutex_unlock(&lock->mutex);
	} else if (lock->handle != NULL && et_hooks.lock.unlock != NULL) {
		et_hooks.lock.unlock(0, lock->handle);
	}
}

unsigned
et_lock_suspend(struct et_lock *lock)
{
	unsigned depth = lock != NULL ? lock->depth : 0;
	for (unsigned i = 0; i < depth; i++)
		et_unlock(lock);
	return depth;
}

void
et_lock_resume(struct et_lock *lock, unsigned depth)
{
	while (depth-- > 0)
		et_lock(lock);
}

int
et_condition_init(struct et_condition *condition, const struct et_lock *lock)
{
	*condition = (struct et_condition){ 0 };
	if (lock == NULL || lock->handle == NULL || et_hooks.condition.alloc == NULL)
		return 0;
	condition->handle = et_hooks.condition.alloc(0);
	return condition->handle ? 0 : -ENOMEM;
}

void
et_condition_destroy(struct et_condition *condition)
{
	if (condition->handle != NULL && et_hooks.condition.free != NULL)
		et_hooks.condition.free(condition->handle);
}

void
et_condition_broadcast(struct et_condition *condition)
{
	if (condition->handle != NULL)
		et_hooks.condition.signal(condition->handle, 1);
}

bool
et_condition_wait(struct et_condition *condition, struct et_lock *lock)
{
	if (condition->handle == NULL)
		return false;
	bool is_counted = lock->kind != ET_LOCK_MUTEX;
	if (is_counted)
		note_exit(lock);
	et_hooks.condition.wait(condition->handle, lock->handle, NULL);
	if (is_counted)
		note_entry(lock);
	return true;
}
