/** @file
 * Sharing the library's objects among threads.
 *
 * Nothing is locked until the program supplies locks, most simply with evthread_use_pthreads().
 * Do that before starting threads and before making any base: a base made earlier stays unlocked.
 * Buffers, bufferevents and listeners are locked only if each is asked to be. */
#ifndef EVENT2_THREAD_H_INCLUDED_
#define EVENT2_THREAD_H_INCLUDED_

#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event_base;
struct timeval;

/** @name Modes for the lock and unlock callbacks
 * @{ */
#define EVTHREAD_WRITE 0x04 /**< Exclusive use of a read-write lock. */
#define EVTHREAD_READ 0x08  /**< Shared use of a read-write lock. */
#define EVTHREAD_TRY 0x10   /**< Return non-zero rather than wait. */
/** @} */

#ifndef EVENT__DISABLE_THREAD_SUPPORT

/** The value for evthread_lock_callbacks::lock_api_version. */
#define EVTHREAD_LOCK_API_VERSION 1

/** @name Kinds of lock; 0 is a simple mutex
 * @{ */
#define EVTHREAD_LOCKTYPE_RECURSIVE 1 /**< Its holder may take it again. */
#define EVTHREAD_LOCKTYPE_READWRITE 2 /**< Readers may share it. The library asks for none. */
/** @} */

/** A program's own locks. All four functions are required. */
struct evthread_lock_callbacks {
	int lock_api_version;         /**< EVTHREAD_LOCK_API_VERSION. */
	unsigned supported_locktypes; /**< Must include EVTHREAD_LOCKTYPE_RECURSIVE. */
	/** Makes an unheld lock of the given kind; NULL on failure. */
	void *(*alloc)(unsigned locktype);
	/** Destroys an unheld lock, given the kind that it was made with. */
	void (*free)(void *lock, unsigned locktype);
	/** Takes the lock; 0 if it did. */
	int (*lock)(unsigned mode, void *lock);
	/** Releases the lock once; 0 if it did. */
	int (*unlock)(unsigned mode, void *lock);
};

/** Makes the library lock through a copy of `callbacks`. NULL removes them, which is safe only once
 * no locked object is left.
 * @return 0, also if the very same callbacks are in place; -1 if one is missing or others
 * are set. */
EVENT2_EXPORT_SYMBOL int
evthread_set_lock_callbacks(const struct evthread_lock_callbacks *callbacks);

/** The value for evthread_condition_callbacks::condition_api_version. */
#define EVTHREAD_CONDITION_API_VERSION 1

/** A program's own condition variables, which event_del() needs in order to wait for a callback
 * that another thread is running. All four functions are required. */
struct evthread_condition_callbacks {
	int condition_api_version; /**< EVTHREAD_CONDITION_API_VERSION. */
	/** Makes a condition; NULL on failure. `condtype` is 0. */
	void *(*alloc_condition)(unsigned condtype);
	/** Destroys a condition that has no waiters. */
	void (*free_condition)(void *cond);
	/** Wakes one waiter, or all of them if `broadcast` is not 0. Returns 0 or -1. */
	int (*signal_condition)(void *cond, int broadcast);
	/** Releases `lock`, sleeps until woken or for at most `timeout` (NULL: no limit), and takes
	 * `lock` again. Returns 0 if woken, 1 if the time ran out and -1 on failure. */
	int (*wait_condition)(void *cond, void *lock, const struct timeval *timeout);
};

/** Does for conditions what evthread_set_lock_callbacks() does for locks, but a set with a
 * function missing is ignored, with result 0. */
EVENT2_EXPORT_SYMBOL int
evthread_set_condition_callbacks(const struct evthread_condition_callbacks *callbacks);

/** Sets the function that names the calling thread. No two live threads may get the same number. */
EVENT2_EXPORT_SYMBOL void evthread_set_id_callback(unsigned long (*id_fn)(void));

#if defined(_WIN32) && !defined(EVENT__DISABLE_THREAD_SUPPORT)
/** Defined where evthread_use_windows_threads() exists. */
#define EVTHREAD_USE_WINDOWS_THREADS_IMPLEMENTED 1

/** What evthread_use_pthreads() is elsewhere. It is in libevent_core. */
EVENT2_EXPORT_SYMBOL int evthread_use_windows_threads(void);
#endif

#ifdef EVENT__HAVE_PTHREADS
/** Defined where evthread_use_pthreads() exists. */
#define EVTHREAD_USE_PTHREADS_IMPLEMENTED 1

/** Sets up locks, conditions and thread ids for POSIX threads. Link with libevent_pthreads.
 * Callbacks that are set already stay, so repeating the call changes nothing.
 * @return 0, or -1 if the program has set locks of its own and no conditions to go with them. */
EVENT2_EXPORT_SYMBOL int evthread_use_pthreads(void);

/** Defined where evthread_use_pthreads_with_flags() exists. */
#define EVENTAIL_HAVE_PTHREADS_WITH_FLAGS 1

/** A thread that holds a lock runs at the priority of the most urgent thread that waits for it. */
#define EVTHREAD_PTHREAD_PRIO_INHERIT 0x01

/** evthread_use_pthreads() with EVTHREAD_PTHREAD_* flags. The first call to succeed decides them.
 * From libevent 2.2. */
EVENT2_EXPORT_SYMBOL int evthread_use_pthreads_with_flags(int flags);
#endif

/** Makes misuse of a lock fatal: releasing one that the thread does not hold, taking a simple one
 * twice, or freeing one that is held. Call it before making any locked object. It also works with
 * no lock callbacks set, to check a program that has one thread. */
EVENT2_EXPORT_SYMBOL void evthread_enable_lock_debugging(void);

/** An older spelling of evthread_enable_lock_debugging(). */
EVENT2_EXPORT_SYMBOL void evthread_enable_lock_debuging(void);

#endif

/** Lets other threads wake `base` from its poll. A base made with locks can be woken already.
 * @return 0 or -1. */
EVENT2_EXPORT_SYMBOL int evthread_make_base_notifiable(struct event_base *base);

#ifdef __cplusplus
}
#endif

#endif
