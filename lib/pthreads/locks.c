/* The thread hooks for POSIX threads. */
#include <event2/thread.h>

#include <pthread.h>

#include "sys/alloc.h"

static int protocol = PTHREAD_PRIO_NONE;

static bool
init_mutex(pthread_mutex_t *mutex, unsigned type)
{
	pthread_mutexattr_t attributes;
	if (pthread_mutexattr_init(&attributes) != 0)
		return false;
	int kind = type & EVTHREAD_LOCKTYPE_RECURSIVE ? PTHREAD_MUTEX_RECURSIVE
	                                              : PTHREAD_MUTEX_DEFAULT;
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
	return mode & EVTHREAD_TRY ? pthread_mutex_trylock(mutex) : pthread_mutex_lock(mutex);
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

/* Only sys/lock can reach this, and it never gives a timeout. A thread that was cancelled here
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

static unsigned long
thread_id(void)
{
	return (unsigned long)pthread_self();
}

static int
set_up_locked(int flags)
{
	static const struct evthread_lock_callbacks locks = {
		.lock_api_version = EVTHREAD_LOCK_API_VERSION,
		.supported_locktypes = EVTHREAD_LOCKTYPE_RECURSIVE,
		.alloc = mutex_new,
		.free = mutex_free,
		.lock = mutex_lock,
		.unlock = mutex_unlock,
	};
	static const struct evthread_condition_callbacks conditions = {
		.condition_api_version = EVTHREAD_CONDITION_API_VERSION,
		.alloc_condition = condition_new,
		.free_condition = condition_free,
		.signal_condition = condition_signal,
		.wait_condition = condition_wait,
	};

	/* Other threads may be reading the hooks by now, so a repeat writes nothing. */
	if (et_hooks.thread_id == NULL)
		evthread_set_id_callback(thread_id);
	if (et_hooks.lock.alloc != NULL && et_hooks.condition.alloc != NULL)
		return 0;

	if (et_hooks.lock.alloc == NULL)
		protocol = flags & EVTHREAD_PTHREAD_PRIO_INHERIT ? PTHREAD_PRIO_INHERIT
		                                                 : PTHREAD_PRIO_NONE;
	if (evthread_set_lock_callbacks(&locks) != 0)
		return -1; /* Our conditions could not wait on the program's locks. */
	if (evthread_set_condition_callbacks(&conditions) == 0)
		et_hooks.plain_pthreads = protocol == PTHREAD_PRIO_NONE;
	return 0;
}

int
evthread_use_pthreads_with_flags(int flags)
{
	static pthread_mutex_t setting_up = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&setting_up);
	int result = set_up_locked(flags);
	pthread_mutex_unlock(&setting_up);
	return result;
}

int
evthread_use_pthreads(void)
{
	return evthread_use_pthreads_with_flags(0);
}
