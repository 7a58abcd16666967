/* The system's own threads. These work whether or not the program has set up locking; what it can
 * replace is in sys/lock.h. */
#ifndef ET_SYS_THREAD_H
#define ET_SYS_THREAD_H

#include <stdatomic.h>

#include "sys/hooks.h"

/* Windows' own types are a pointer wide and start as zero, which spares all the library windows.h.
 */
#ifdef _WIN32
typedef void *et_native_mutex, *et_native_cond, *et_native_once, *et_native_thread;
typedef unsigned long et_native_key;
#define ET_NATIVE_MUTEX_INIT NULL
#define ET_NATIVE_ONCE_INIT NULL
#else
#include <pthread.h>

typedef pthread_mutex_t et_native_mutex;
typedef pthread_cond_t et_native_cond;
typedef pthread_t et_native_thread;
typedef pthread_once_t et_native_once;
typedef pthread_key_t et_native_key;
#define ET_NATIVE_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define ET_NATIVE_ONCE_INIT PTHREAD_ONCE_INIT
#endif

/* Not recursive. */
struct et_mutex {
	et_native_mutex native;
};

#define ET_MUTEX_INIT                                                                              \
	{                                                                                          \
		ET_NATIVE_MUTEX_INIT                                                               \
	}

/* Also frees a mutex that a forked child has inherited locked. False if it lacks resources. */
bool et_mutex_init(struct et_mutex *mutex);
void et_mutex_destroy(struct et_mutex *mutex);
void et_mutex_lock(struct et_mutex *mutex);
void et_mutex_unlock(struct et_mutex *mutex);

/* A condition variable for an et_mutex. */
struct et_cond {
	et_native_cond native;
};

/* Also resets one that a forked child has inherited. False if it lacks resources. */
bool et_cond_init(struct et_cond *cond);
void et_cond_destroy(struct et_cond *cond);
void et_cond_wait(struct et_cond *cond, struct et_mutex *mutex); /* May return early. */
void et_cond_signal(struct et_cond *cond);
void et_cond_broadcast(struct et_cond *cond);

struct et_thread {
	et_native_thread native;
	void (*run)(struct et_thread *thread);
};

/* Starts a thread that takes no signals but those of its own faults. `thread` must not move until
 * it is joined. 0 or -errno. */
int et_thread_start(struct et_thread *thread, void (*run)(struct et_thread *thread));
void et_thread_join(struct et_thread *thread);

/* How many the process may run on; at least 1. */
int et_cpu_count(void);

/* Never 0. */
unsigned long et_thread_self(void);

/* True only if the process has never started a second thread. */
bool et_is_single_threaded(void);

/* Lets other threads run until `count` is 0. For counts that stay up for one system call. */
void et_spin_until_zero(const atomic_int *count);

/* Calls a function as each thread that has armed the hook exits, until the hook is destroyed. */
struct et_exit_hook {
	et_native_key key;
	void (*fn)(void *unused);
};

bool et_exit_hook_init(struct et_exit_hook *hook, void (*fn)(void *unused));
bool et_exit_hook_arm(struct et_exit_hook *hook);
void et_exit_hook_destroy(struct et_exit_hook *hook);

/* The hooks that evthread_use_pthreads installs. A simple lock's handle is a struct et_mutex. */
extern const struct et_lock_hooks et_native_locks;
extern const struct et_condition_hooks et_native_conditions;

/* Whether the locks that et_native_locks makes from now on lend a waiter's priority to the holder.
 */
void et_native_locks_inherit_priority(bool inherit);

#endif
