/** @file
 * Events, and the loop that runs their callbacks.
 *
 * An event names something to wait for (a descriptor, a signal, a time) and a callback. It belongs
 * to one event_base. event_add() makes it *pending*; when the thing happens it becomes *active*,
 * which puts it in the base's queue for its priority.
 *
 * One *turn* of the loop polls, activates what is ready or due, and runs the most urgent queue that
 * is not empty, first in first out. Less urgent queues wait for a later turn.
 *
 * Unless it says otherwise, a call that returns int gives 0 for success and -1 for failure.
 * event2/thread.h tells how to use a base from several threads. */
#ifndef EVENT2_EVENT_H_INCLUDED_
#define EVENT2_EVENT_H_INCLUDED_

#include <event2/util.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A set of events with the loop that serves them. */
struct event_base;
/** Something to wait for, and what to call then. Its layout is in event2/event_struct.h. */
struct event;
/** Choices for making a base. */
struct event_config;

/* Making a base */

/** Makes a base with default settings and one priority. NULL on failure. */
EVENT2_EXPORT_SYMBOL struct event_base *event_base_new(void);

/** Makes a base as `config` asks; NULL asks for the defaults. The base keeps no pointer to it.
 * @return NULL on failure, or if no polling method meets the demands. */
EVENT2_EXPORT_SYMBOL struct event_base *
event_base_new_with_config(const struct event_config *config);

/** Frees a base whose loop is not running. Queued finalizers run. Other events are removed, but
 * neither run nor freed; free yours first, since they cannot be used afterwards. */
EVENT2_EXPORT_SYMBOL void event_base_free(struct event_base *base);

/** event_base_free() without running the finalizers. */
EVENT2_EXPORT_SYMBOL void event_base_free_nofinalize(struct event_base *base);

/** Gives a base kernel state of its own in the child of a fork, with its events as they were. Call
 * it there before any other use of the base. */
EVENT2_EXPORT_SYMBOL int event_reinit(struct event_base *base);

/** What a polling method can do. */
enum event_method_feature {
	EV_FEATURE_ET = 0x01,         /**< It honours EV_ET. */
	EV_FEATURE_O1 = 0x02,         /**< Idle descriptors add nothing to the cost of a poll. */
	EV_FEATURE_FDS = 0x04,        /**< The kernel polls any kind of descriptor through it. */
	EV_FEATURE_EARLY_CLOSE = 0x08 /**< It reports EV_CLOSED. */
};

/** Defined where the last two flags below and event_base_get_signal_method() exist. They are from
 * libevent 2.2. */
#define EVENTAIL_HAVE_SIGNAL_METHOD 1

/** Flags for event_config_set_flag(). */
enum event_base_config_flag {
	/** The base has no lock, even with threads set up, and only one thread may use it. */
	EVENT_BASE_FLAG_NOLOCK = 0x01,
	/** The EVENT_* environment variables have no say in how the base works. */
	EVENT_BASE_FLAG_IGNORE_ENV = 0x02,
	/** On Windows, makes socket bufferevents thread-safe once threads are set up. */
	EVENT_BASE_FLAG_STARTUP_IOCP = 0x04,
	/** The clock is read whenever the time is needed, not once for all of a
	 * turn's callbacks. */
	EVENT_BASE_FLAG_NO_CACHE_TIME = 0x08,
	/** epoll may learn of changes as late as the next poll, so event_add() may miss a bad
	 * descriptor. */
	EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST = 0x10,
	/** Timers use the precise clock in place of one that moves in steps of a
	 * few milliseconds. */
	EVENT_BASE_FLAG_PRECISE_TIMER = 0x20,
	/** Precise timers on epoll do without a timerfd. */
	EVENT_BASE_FLAG_EPOLL_DISALLOW_TIMERFD = 0x40,
	/** Signals are read from a signalfd, with no handler. Adding a signal's first event blocks
	 * it in the calling thread; other threads must block it themselves, and children inherit
	 * the mask. EVENT_USE_SIGNALFD in the environment does the same. */
	EVENT_BASE_FLAG_USE_SIGNALFD = 0x80
};

/** Makes a config that asks for the defaults. NULL if memory ran out. */
EVENT2_EXPORT_SYMBOL struct event_config *event_config_new(void);

/** Frees a config. Bases made from it are not affected. */
EVENT2_EXPORT_SYMBOL void event_config_free(struct event_config *config);

/** Rules out a polling method by its exact name. An unknown name has no effect. */
EVENT2_EXPORT_SYMBOL int event_config_avoid_method(struct event_config *config, const char *method);

/** Rules out methods that lack any of these EV_FEATURE_* bits. Replaces an earlier demand. */
EVENT2_EXPORT_SYMBOL int event_config_require_features(struct event_config *config, int features);

/** Adds EVENT_BASE_FLAG_* bits to those set so far. */
EVENT2_EXPORT_SYMBOL int event_config_set_flag(struct event_config *config, int flags);

/** For Windows; accepted and ignored. */
EVENT2_EXPORT_SYMBOL int event_config_set_num_cpus_hint(struct event_config *config, int cpus);

/** Bounds how long a queue may keep the loop from polling for more urgent work. At least one
 * callback runs in each turn.
 * @param max_interval How long a turn's callbacks may take; NULL for no limit.
 * @param max_callbacks How many may run in a turn; negative for no limit.
 * @param min_priority Priorities with smaller numbers than this are exempt. */
EVENT2_EXPORT_SYMBOL int event_config_set_max_dispatch_interval(struct event_config *config,
                                                                const struct timeval *max_interval,
                                                                int max_callbacks,
                                                                int min_priority);

/** The names of the polling methods built in, best first, and then NULL. Do not free the array. */
EVENT2_EXPORT_SYMBOL const char **event_get_supported_methods(void);

/** The name of the polling method that a base uses. */
EVENT2_EXPORT_SYMBOL const char *event_base_get_method(const struct event_base *base);

/** How a base learns of signals: "signal" or "signalfd_signal". */
EVENT2_EXPORT_SYMBOL const char *event_base_get_signal_method(const struct event_base *base);

/** The EV_FEATURE_* bits of a base's polling method. */
EVENT2_EXPORT_SYMBOL int event_base_get_features(const struct event_base *base);

/* Running the loop */

/** @name Flags for event_base_loop()
 * @{ */
/** Wait for something to happen, and return once no callback is left to run. */
#define EVLOOP_ONCE 0x01
/** Never wait, and return once a poll finds nothing to do. */
#define EVLOOP_NONBLOCK 0x02
/** Go on even with no events, for instance until another thread adds some. */
#define EVLOOP_NO_EXIT_ON_EMPTY 0x04
/** @} */

/** Runs turns until it is told to stop, `flags` are satisfied or no event is pending or active.
 * @return 1 if the events ran out; -1 if polling failed or the loop is running already; else 0. */
EVENT2_EXPORT_SYMBOL int event_base_loop(struct event_base *base, int flags);

/** event_base_loop() with no flags. */
EVENT2_EXPORT_SYMBOL int event_base_dispatch(struct event_base *base);

/** Ends the loop after `delay` (NULL: none), once the queue that is running then is empty. The
 * request is a timer of default priority: it may be made before the loop starts, keeps the loop
 * alive until it is due and cannot be taken back. */
EVENT2_EXPORT_SYMBOL int event_base_loopexit(struct event_base *base, const struct timeval *delay);

/** Ends the loop as soon as the running callback returns; other active events stay active. A break
 * asked for while the loop is not running is forgotten. */
EVENT2_EXPORT_SYMBOL int event_base_loopbreak(struct event_base *base);

/** Starts a new turn as soon as the running callback returns. No activation is lost. */
EVENT2_EXPORT_SYMBOL int event_base_loopcontinue(struct event_base *base);

/** Whether an event_base_loopexit() has come due since the loop was last entered. */
EVENT2_EXPORT_SYMBOL int event_base_got_exit(struct event_base *base);

/** Whether event_base_loopbreak() was called since the loop was last entered. */
EVENT2_EXPORT_SYMBOL int event_base_got_break(struct event_base *base);

/* Events */

/** @name What an event waits for, and what its callback is told
 * @{ */
#define EV_TIMEOUT 0x01  /**< The timeout passed. There is no need to ask for it. */
#define EV_READ 0x02     /**< The descriptor can be read, or has ended or failed. */
#define EV_WRITE 0x04    /**< The descriptor can be written, or has failed. */
#define EV_SIGNAL 0x08   /**< The signal came. It cannot be mixed with descriptor bits. */
#define EV_PERSIST 0x10  /**< Stay pending after each callback, and restart the timeout. */
#define EV_ET 0x20       /**< Report only changes of readiness; see EV_FEATURE_ET. */
#define EV_FINALIZE 0x40 /**< event_del() never waits for the callback; see event_finalize(). */
#define EV_CLOSED 0x80   /**< The peer has stopped sending, though data may be left to read. */
/** @} */

/** An event's callback. It gets the descriptor or signal number, the EV_* bits of what happened and
 * the event's argument. It may add, delete or free any event, its own included. */
typedef void (*event_callback_fn)(evutil_socket_t fd, short what, void *arg);

/** Makes an event that is not yet pending, at the base's middle priority.
 * @param fd A descriptor, a signal number with EV_SIGNAL, or -1 for neither.
 * @param events EV_* bits; 0 for a timer or an event that only event_active() triggers.
 * @return NULL if memory ran out or the bits conflict. */
EVENT2_EXPORT_SYMBOL struct event *event_new(struct event_base *base, evutil_socket_t fd,
                                             short events, event_callback_fn callback, void *arg);

/** event_new() in the caller's memory, which must not hold a pending or active event. */
EVENT2_EXPORT_SYMBOL int event_assign(struct event *ev, struct event_base *base, evutil_socket_t fd,
                                      short events, event_callback_fn callback, void *arg);

/** A stand-in for `arg` above, which makes the callback's argument the event itself. */
EVENT2_EXPORT_SYMBOL void *event_self_cbarg(void);

/** Moves an idle event to `base`, at that base's middle priority. */
EVENT2_EXPORT_SYMBOL int event_base_set(struct event_base *base, struct event *ev);

/** Deletes an event from event_new() as event_del() does, and frees it. */
EVENT2_EXPORT_SYMBOL void event_free(struct event *ev);

/** Makes an event pending. A `timeout` starts its timer, or restarts it if it is running; NULL
 * leaves the timer as it is. Inside a callback it counts from the turn's cached time, or from the
 * present if that is over 5 ms old. Unless the event has EV_PERSIST, it stops being pending before
 * its callback runs. */
EVENT2_EXPORT_SYMBOL int event_add(struct event *ev, const struct timeval *timeout);

/** Makes an event neither pending nor active, if it was either. If another thread is running its
 * callback, this waits for that to return, unless the event has EV_FINALIZE. */
EVENT2_EXPORT_SYMBOL int event_del(struct event *ev);

/** event_del() that never waits for the callback. */
EVENT2_EXPORT_SYMBOL int event_del_noblock(struct event *ev);

/** event_del() that waits for the callback even with EV_FINALIZE. */
EVENT2_EXPORT_SYMBOL int event_del_block(struct event *ev);

/** Stops an event's timer, and leaves it waiting for its descriptor or signal. */
EVENT2_EXPORT_SYMBOL int event_remove_timer(struct event *ev);

/** Queues an event's callback with the bits in `result`, whether it is pending or not. If it is
 * active already the bits are merged into one call. A signal event is called `ncalls` times. */
EVENT2_EXPORT_SYMBOL void event_active(struct event *ev, int result, short ncalls);

/** Activates each pending event on `fd` with those of `events` that it waits for. If they include
 * EV_TIMEOUT, it times out the events on `fd` that have a timer instead. */
EVENT2_EXPORT_SYMBOL void event_base_active_by_fd(struct event_base *base, evutil_socket_t fd,
                                                  short events);

/** Activates each pending event for `sig` as though the signal had come once. */
EVENT2_EXPORT_SYMBOL void event_base_active_by_signal(struct event_base *base, int sig);

/** Calls `callback` once, when `fd` is ready or `timeout` has passed, with no event to free and no
 * way to cancel. EV_TIMEOUT alone with a NULL or zero timeout queues it at once. EV_SIGNAL and
 * EV_PERSIST are refused. If the base is freed first there is no call. */
EVENT2_EXPORT_SYMBOL int event_base_once(struct event_base *base, evutil_socket_t fd, short events,
                                         event_callback_fn callback, void *arg,
                                         const struct timeval *timeout);

/** A finalizer. It gets the event and its argument, which no callback is using any more. */
typedef void (*event_finalize_callback_fn)(struct event *ev, void *arg);

/** Deletes an event without waiting, and has the loop call `finalizer` once any callback in
 * progress has returned. The event is unusable until it is assigned again; the finalizer may free
 * it. Pass 0 for `flags`. */
EVENT2_EXPORT_SYMBOL int event_finalize(unsigned flags, struct event *ev,
                                        event_finalize_callback_fn finalizer);

/** event_finalize() for an event from event_new(), which is freed after the finalizer returns. */
EVENT2_EXPORT_SYMBOL int event_free_finalize(unsigned flags, struct event *ev,
                                             event_finalize_callback_fn finalizer);

/** @name The calls above, for a plain timer
 * @{ */
/** event_new() for an event that waits for its timeout alone. */
#define evtimer_new(base, cb, arg) event_new((base), -1, 0, (cb), (arg))
/** event_assign() for such an event. */
#define evtimer_assign(ev, base, cb, arg) event_assign((ev), (base), -1, 0, (cb), (arg))
/** Has it run once, `tv` from now. This replaces an earlier timeout. */
#define evtimer_add(ev, tv) event_add((ev), (tv))
/** Cancels it, as event_del() does. */
#define evtimer_del(ev) event_del(ev)
/** Non-zero if it is still to run; see event_pending() for `tv`. */
#define evtimer_pending(ev, tv) event_pending((ev), EV_TIMEOUT, (tv))
/** The same as event_initialized(). */
#define evtimer_initialized(ev) event_initialized(ev)
/** @} */

/** @name The calls above, for a persistent signal event
 * @{ */
/** event_new() for an event that runs each time the signal `sig` comes. */
#define evsignal_new(base, sig, cb, arg)                                                           \
	event_new((base), (sig), EV_SIGNAL | EV_PERSIST, (cb), (arg))
/** event_assign() for such an event. */
#define evsignal_assign(ev, base, sig, cb, arg)                                                    \
	event_assign((ev), (base), (sig), EV_SIGNAL | EV_PERSIST, (cb), (arg))
/** Starts catching the signal, as event_add() does. `tv` is usually NULL. */
#define evsignal_add(ev, tv) event_add((ev), (tv))
/** Stops catching it, as event_del() does. */
#define evsignal_del(ev) event_del(ev)
/** Non-zero if it waits for the signal or is about to report it. */
#define evsignal_pending(ev, tv) event_pending((ev), EV_SIGNAL, (tv))
/** The same as event_initialized(). */
#define evsignal_initialized(ev) event_initialized(ev)
/** @} */

/** @name The calls above, for an event that the program triggers itself
 * @{ */
/** event_new() for an event that waits for nothing, and need not be added. */
#define evuser_new(base, cb, arg) event_new((base), -1, 0, (cb), (arg))
/** Queues its callback, which gets no EV_* bits. */
#define evuser_trigger(ev) event_active((ev), 0, 0)
/** Takes back a trigger whose callback has not begun. */
#define evuser_del(ev) event_del(ev)
/** Always 0, since it asks event_pending() about no bits. */
#define evuser_pending(ev, tv) event_pending((ev), 0, (tv))
/** The same as event_initialized(). */
#define evuser_initialized(ev) event_initialized(ev)
/** @} */

/* Priorities. 0 is the most urgent, and a busy priority starves all those after it. */

/** A base has fewer priorities than this. */
#define EVENT_MAX_PRIORITIES 256

/** Gives a base from 1 to 255 priorities. Events assigned later get `npriorities / 2`; earlier ones
 * keep their numbers. Fails while any event is active. */
EVENT2_EXPORT_SYMBOL int event_base_priority_init(struct event_base *base, int npriorities);

/** How many priorities a base has. */
EVENT2_EXPORT_SYMBOL int event_base_get_npriorities(struct event_base *base);

/** Sets an event's priority. Fails if the event is active or its base has no such priority. */
EVENT2_EXPORT_SYMBOL int event_priority_set(struct event *ev, int priority);

/* Asking about events */

/** Which of `events` the event is pending or active for. If the answer has EV_TIMEOUT and `expiry`
 * is not NULL, that gets the deadline as wall-clock time. */
EVENT2_EXPORT_SYMBOL int event_pending(const struct event *ev, short events,
                                       struct timeval *expiry);

/** Tells an assigned event (1) from zeroed memory (0). Other memory may give either. */
EVENT2_EXPORT_SYMBOL int event_initialized(const struct event *ev);

/** An event's descriptor or signal number, as assigned. */
EVENT2_EXPORT_SYMBOL evutil_socket_t event_get_fd(const struct event *ev);

/** A signal event's signal number. */
#define event_get_signal(ev) ((int)event_get_fd(ev))

/** The base that an event belongs to. */
EVENT2_EXPORT_SYMBOL struct event_base *event_get_base(const struct event *ev);

/** An event's EV_* bits, as assigned. */
EVENT2_EXPORT_SYMBOL short event_get_events(const struct event *ev);

/** An event's callback. */
EVENT2_EXPORT_SYMBOL event_callback_fn event_get_callback(const struct event *ev);

/** The argument that an event's callback gets. */
EVENT2_EXPORT_SYMBOL void *event_get_callback_arg(const struct event *ev);

/** An event's priority. */
EVENT2_EXPORT_SYMBOL int event_get_priority(const struct event *ev);

/** Stores what event_assign() was given through each of the pointers that is not NULL. */
EVENT2_EXPORT_SYMBOL void event_get_assignment(const struct event *ev, struct event_base **base,
                                               evutil_socket_t *fd, short *events,
                                               event_callback_fn *callback, void **arg);

/** The size of struct event in the library that is loaded. */
EVENT2_EXPORT_SYMBOL size_t event_get_struct_event_size(void);

/** The event whose callback the calling thread is in, or NULL. */
EVENT2_EXPORT_SYMBOL struct event *event_base_get_running_event(struct event_base *base);

/** @name What event_base_get_num_events() counts
 * @{ */
#define EVENT_BASE_COUNT_ACTIVE 1U  /**< Queued callbacks. */
#define EVENT_BASE_COUNT_VIRTUAL 2U /**< Work that keeps the loop alive without an event. */
#define EVENT_BASE_COUNT_ADDED 4U   /**< One each for being watched, timed and active. */
/** @} */

/** The sum of the counts that `kinds` selects. Events inside bufferevents and the like count. */
EVENT2_EXPORT_SYMBOL int event_base_get_num_events(struct event_base *base, unsigned int kinds);

/** The sum of the peaks of those counts. If `clear` is not 0, those peaks then restart from 0. */
EVENT2_EXPORT_SYMBOL int event_base_get_max_events(struct event_base *base, unsigned int kinds,
                                                   int clear);

/** Looks at one event, and returns 0 to see the next. The base is locked meanwhile, so it may only
 * read the event, with the event_get_* calls. */
typedef int (*event_base_foreach_event_cb)(const struct event_base *base, const struct event *ev,
                                           void *arg);

/** Shows `visit` each pending or active event once.
 * @return The first result other than 0, or 0; -1 if `base` or `visit` is NULL. */
EVENT2_EXPORT_SYMBOL int event_base_foreach_event(struct event_base *base,
                                                  event_base_foreach_event_cb visit, void *arg);

/** Lists the pending events and then the active ones, a line each, for debugging. */
EVENT2_EXPORT_SYMBOL void event_base_dump_events(struct event_base *base, FILE *output);

/* Time */

/** A tagged copy of `duration`, to pass wherever this base takes a timeout. Timers that share it
 * wait in one list, at constant cost however many they are. It may be copied, but not used in
 * arithmetic, and lasts as long as the base.
 * @return NULL if memory ran out or the base has 256 different ones already. */
EVENT2_EXPORT_SYMBOL const struct timeval *
event_base_init_common_timeout(struct event_base *base, const struct timeval *duration);

/** The wall-clock time at which this turn's poll ended; outside callbacks, the present. */
EVENT2_EXPORT_SYMBOL int event_base_gettimeofday_cached(struct event_base *base,
                                                        struct timeval *now);

/** Brings the turn's cached time up to the present, as a slow callback should before it starts
 * timers. Does nothing outside the loop. */
EVENT2_EXPORT_SYMBOL int event_base_update_cache_time(struct event_base *base);

/** Reads the monotonic clock that the base's timers run on, never from the cache. */
EVENT2_EXPORT_SYMBOL int event_gettime_monotonic(struct event_base *base, struct timeval *now);

/* Logging and debugging. These settings hold for the whole process: make them before it has
 * threads. */

/** @name The severities of log messages
 * @{ */
#define EVENT_LOG_DEBUG 0 /**< Seen only after event_enable_debug_logging(). */
#define EVENT_LOG_MSG 1   /**< Information. */
#define EVENT_LOG_WARN 2  /**< Something failed or was misused. */
#define EVENT_LOG_ERR 3   /**< The process is about to end. */
/** @} */

/** @name Their older names
 * @{ */
#define _EVENT_LOG_DEBUG EVENT_LOG_DEBUG /**< Now #EVENT_LOG_DEBUG. */
#define _EVENT_LOG_MSG EVENT_LOG_MSG     /**< Now #EVENT_LOG_MSG. */
#define _EVENT_LOG_WARN EVENT_LOG_WARN   /**< Now #EVENT_LOG_WARN. */
#define _EVENT_LOG_ERR EVENT_LOG_ERR     /**< Now #EVENT_LOG_ERR. */
/** @} */

/** Takes one message: a line of at most 1023 bytes with no newline. Locks may be held, so it must
 * not call into the library. */
typedef void (*event_log_cb)(int severity, const char *text);

/** Sends the library's messages to `callback`. NULL sends them to stderr again. */
EVENT2_EXPORT_SYMBOL void event_set_log_callback(event_log_cb callback);

/** Hears of an error that the library cannot survive, after it was logged. It must not call into
 * the library. If it returns, the process exits with `code`. */
typedef void (*event_fatal_cb)(int code);

/** Has `callback` run in place of the abort or exit that follows a fatal error. NULL
 * undoes that. */
EVENT2_EXPORT_SYMBOL void event_set_fatal_callback(event_fatal_cb callback);

/** @name Values for event_enable_debug_logging()
 * @{ */
#define EVENT_DBG_ALL 0xffffffffu /**< Every debug message. */
#define EVENT_DBG_NONE 0          /**< None, which is the default. */
/** @} */

/** Turns messages of severity EVENT_LOG_DEBUG on or off. Their wording may change at any time. */
EVENT2_EXPORT_SYMBOL void event_enable_debug_logging(ev_uint32_t which);

/** Makes misuse of events fatal, such as using one that was never assigned or assigning one that is
 * pending. It may be called once, before any base or event exists. Each assigned event then costs
 * some memory until it is freed or passed to event_debug_unassign(). */
EVENT2_EXPORT_SYMBOL void event_enable_debug_mode(void);

/** Marks an idle event as no longer assigned, so that debug mode can forget it. */
EVENT2_EXPORT_SYMBOL void event_debug_unassign(struct event *ev);

/* The library as a whole */

#ifndef EVENT__DISABLE_MM_REPLACEMENT
/** Defined where event_set_mem_functions() exists. */
#define EVENT_SET_MEM_FUNCTIONS_IMPLEMENTED

/** Makes the library get all its memory from these, strings that it hands out included, and stop
 * keeping freed blocks for reuse. Call it while the library holds no memory: before anything else.
 * `realloc_fn` must accept a NULL block. Three NULLs restore the C library's allocator. */
EVENT2_EXPORT_SYMBOL void event_set_mem_functions(void *(*malloc_fn)(size_t size),
                                                  void *(*realloc_fn)(void *block, size_t size),
                                                  void (*free_fn)(void *block));
#endif

/** Frees what the library keeps for itself, so that a leak checker finds nothing. Call it last,
 * after freeing every object. */
EVENT2_EXPORT_SYMBOL void libevent_global_shutdown(void);

/** The libevent release that these headers stand in for, as text. */
#define LIBEVENT_VERSION EVENT__VERSION
/** The same as a number: a byte each for major, minor and patch level, then a zero byte. */
#define LIBEVENT_VERSION_NUMBER EVENT__NUMERIC_VERSION

/** LIBEVENT_VERSION of the library that is loaded. */
EVENT2_EXPORT_SYMBOL const char *event_get_version(void);

/** LIBEVENT_VERSION_NUMBER of the library that is loaded. */
EVENT2_EXPORT_SYMBOL ev_uint32_t event_get_version_number(void);

#ifdef __cplusplus
}
#endif

#endif
