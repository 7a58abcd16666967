/* The lock and condition hooks for POSIX threads. Only sys/lock calls them. */
#include "sys/alloc.h"
#include "sys/lock.h"

static int protocol = PTHREAD_PRIO_NONE;

static bool
init_mutex(pthread_mutex_t *mutex, unsigned type)
{
	pthread_mutexattr_t attributes;
	if (pthread_mutexattr_init(&attributes) != 0)
		return false;
	int kind = type & ET_LOCK_RECURSIVE ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_DEFAULT;
	bool made = pthread_mutexattr_settype(&attributes, kind) == 0 &&
	            pthread_mutexattr_setprotocol(&attributes, protocol) == 0 &&
	            pthread_mutex_init(mutex, &attributes) == 0;
	pthread_mutexattr_destroy(&attributes);
	return made;
}

static void *
mutex_new(unsigned type)
{
	pthread_mutex_t *mutex = et_malloc(sizeof(pthread_mutex_t));
	if (mutex != NULL && init_mutex(mutex, type))
		return mutex;
	et_free(mutex);
	return NULL;
}

static void
mutex_free(void *mutex, unsigned type)
{
	pthread_mutex_destroy(mutex);
	et_free(mutex);
}

static int
mutex_lock(unsigned mode, void *mutex)
{
	return pthread_mutex_lock(mutex);
}

static int
mutex_unlock(unsigned mode, void *mutex)
{
	return pthread_mutex_unlock(mutex);
}

static void *
condition_new(unsigned type)
{
	pthread_cond_t *condition = et_malloc(sizeof(pthread_cond_t));
	if (condition != NULL && pthread_cond_init(condition, NULL) == 0)
		return condition;
	et_free(condition);
	return NULL;
}

static void
condition_free(void *condition)
{
	pthread_cond_destroy(condition);
	et_free(condition);
}

static int
condition_signal(void *condition, int broadcast)
{
	return (broadcast ? pthread_cond_broadcast(condition) : pthread_cond_signal(condition)) ? -1
	                                                                                        : 0;
}

/* It is never given a timeout. A thread that was cancelled here
 * would end with the mutex held. */
static int
condition_wait(void *condition, void *mutex, const struct timeval *timeout)
{
	int cancelling;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
	int err = pthread_cond_wait(condition, mutex);
	pthread_setcancelstate(cancelling, &cancelling);
	return err ? -1 : 0;
}

const struct et_lock_hooks et_native_locks = { mutex_new, mutex_free, mutex_lock, mutex_unlock };

const struct et_condition_hooks et_native_conditions = { condition_new, condition_free,
	                                                 condition_signal, condition_wait };

void
et_native_locks_inherit_priority(bool inherit)
{
	protocol = inherit ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE;
}
