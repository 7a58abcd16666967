/**
 * @file libev/event.h
 * The part of libevent 1.4's interface that libev.so.4 exports. Its structs and constants are not
 * libevent's, so a program uses either this header with -lev or <event.h> with -levent.
 */
#ifndef EV_EVENT_H_
#define EV_EVENT_H_

#include <ev.h>
#include <sys/time.h>

#ifdef __cplusplus
extern "C" {
#endif

#if !EV_COMPAT3
#define EV_TIMEOUT EV_TIMER          /**< The timeout has passed. */
#define EVLOOP_NONBLOCK EVRUN_NOWAIT /**< For event_loop(): take one turn, without sleeping. */
#endif
/** For event_loop: return after one turn. */
#define EVLOOP_ONCE EVRUN_ONCE

/** The event stays added after a descriptor is ready. A timeout always deletes it. */
#define EV_PERSIST 0x10
/** Accepted, and ignored. */
#define EV_ET 0x20

/** @name The bits of ev_flags @{ */
#define EVLIST_TIMEOUT 0x01  /**< It was added with a timeout. */
#define EVLIST_INSERTED 0x02 /**< It watches a descriptor. */
#define EVLIST_SIGNAL 0x04   /**< It watches a signal. */
#define EVLIST_ACTIVE 0x08   /**< It is added. */
#define EVLIST_INTERNAL 0x10 /**< Never set. */
#define EVLIST_INIT 0x80     /**< event_set() has set it up. */
/** @} */

/** A struct ev_loop under another name. */
struct event_base;

/** Gets the descriptor or signal number, the events that happened and the event's argument. */
typedef void (*event_callback_fn)(int fd, short events, void *arg);

/** An event, in the program's memory. Its members are read-only. */
struct event {
	/** @cond private */
	union {
		struct ev_io io;
		struct ev_signal sig;
	} iosig;
	struct ev_timer to;
	/** @endcond */
	struct event_base *ev_base;    /**< The base that it belongs to. */
	event_callback_fn ev_callback; /**< What it calls. */
	void *ev_arg;                  /**< The callback's last argument. */
	int ev_fd;                     /**< The descriptor, or the signal's number. */
	int ev_pri;                    /**< What event_priority_set() was given. */
	int ev_res;                    /**< The events of its latest run. */
	int ev_flags;                  /**< EVLIST_ bits. */
	short ev_events;               /**< The events that event_set() was given. */
};

/** Returns "4.33". */
const char *event_get_version(void);
/** Returns "libev", whatever the backend. */
const char *event_get_method(void);
/** The same as event_get_method(). */
const char *event_base_get_method(const struct event_base *base);

/** Makes a base the current one, and returns it: the default loop at first, later a new one. */
void *event_init(void);
/** A new base, or NULL. */
struct event_base *event_base_new(void);
/** Destroys a base, unless it is the default loop. */
void event_base_free(struct event_base *base);

/** Runs a base as ev_run() does. Returns 0 if events remain and 1 if none do. */
int event_base_loop(struct event_base *base, int flags);
/** event_base_loop() with no flags. */
int event_base_dispatch(struct event_base *base);
/** event_base_loop() on the current base. */
int event_loop(int flags);
/** event_loop() with no flags. */
int event_dispatch(void);

/** Ends the loop after `delay`, or after its next turn if that is NULL. Returns 0. */
int event_base_loopexit(struct event_base *base, struct timeval *delay);
/** event_base_loopexit() on the current base. */
int event_loopexit(struct timeval *delay);

/** Calls `callback` once, when `fd` is ready or `timeout` has passed. 0, or -1 without memory. */
int event_base_once(struct event_base *base, int fd, short events, event_callback_fn callback,
                    void *arg, struct timeval *timeout);
/** event_base_once() on the current base. */
int event_once(int fd, short events, event_callback_fn callback, void *arg,
               struct timeval *timeout);

/** Sets up an event on the current base. With EV_SIGNAL, `fd` is the signal's number. */
void event_set(struct event *event, int fd, short events, event_callback_fn callback, void *arg);
/** Moves an event that is not added to another base. Returns 0. */
int event_base_set(struct event_base *base, struct event *event);
/** Starts waiting. `timeout` replaces any earlier one, and NULL means none. Returns 0. */
int event_add(struct event *event, struct timeval *timeout);
/** Stops waiting, and cancels a callback that has not begun. Returns 0. */
int event_del(struct event *event);
/** Has the callback run as if `events` had happened. `calls` is ignored. */
void event_active(struct event *event, int events, short calls);
/** Which of `events` it waits for or is about to report. With EV_TIMEOUT among them, `deadline`
 * gets the date unless it is NULL. */
int event_pending(struct event *event, short events, struct timeval *deadline);
/** The callback that event_set was given. */
event_callback_fn event_get_callback(const struct event *event);

/** Does nothing and returns 0: this interface has one priority. */
int event_base_priority_init(struct event_base *base, int count);
/** event_base_priority_init() on the current base. */
int event_priority_init(int count);
/** Stores `priority` in `ev_pri`, which changes no order. Returns 0. */
int event_priority_set(struct event *event, int priority);

/** @name Short forms @{ */
/** An event's descriptor. */
#define EVENT_FD(event) ((int)(event)->ev_fd)
/** A signal event's number. */
#define EVENT_SIGNAL(event) ((int)(event)->ev_fd)
/** Non-zero after event_set(). Before it, the memory must be zeroed for this to tell. */
#define event_initialized(event) ((event)->ev_flags & EVLIST_INIT)
/** event_set() for an event that waits for its timeout alone. */
#define evtimer_set(event, callback, arg) event_set(event, -1, 0, callback, arg)
/** Has it run once, after `timeout`. */
#define evtimer_add(event, timeout) event_add(event, timeout)
/** Cancels it. */
#define evtimer_del(event) event_del(event)
/** Non-zero if it is still to run; see event_pending() for `deadline`. */
#define evtimer_pending(event, deadline) event_pending(event, EV_TIMEOUT, deadline)
/** The same as event_initialized(). */
#define evtimer_initialized(event) event_initialized(event)
/** Now evtimer_set(). */
#define timeout_set(event, callback, arg) event_set(event, -1, 0, callback, arg)
/** Now evtimer_add(). */
#define timeout_add(event, timeout) event_add(event, timeout)
/** Now evtimer_del(). */
#define timeout_del(event) event_del(event)
/** Now evtimer_pending(). */
#define timeout_pending(event, deadline) event_pending(event, EV_TIMEOUT, deadline)
/** Now evtimer_initialized(). */
#define timeout_initialized(event) event_initialized(event)
/** Now evsignal_set(). */
#define signal_set(event, number, callback, arg)                                                   \
	event_set(event, number, EV_SIGNAL | EV_PERSIST, callback, arg)
/** Now evsignal_add(). */
#define signal_add(event, timeout) event_add(event, timeout)
/** Now evsignal_del(). */
#define signal_del(event) event_del(event)
/** Now evsignal_pending(). */
#define signal_pending(event, deadline) event_pending(event, EV_SIGNAL, deadline)
/** Now evsignal_initialized(). */
#define signal_initialized(event) event_initialized(event)
/** event_set() for an event that runs each time the signal comes. */
#define evsignal_set(event, number, callback, arg)                                                 \
	event_set(event, number, EV_SIGNAL | EV_PERSIST, callback, arg)
/** Starts catching the signal. `timeout` is usually NULL. */
#define evsignal_add(event, timeout) event_add(event, timeout)
/** Stops catching it. */
#define evsignal_del(event) event_del(event)
/** Non-zero if it waits for the signal or is about to report it. */
#define evsignal_pending(event, deadline) event_pending(event, EV_SIGNAL, deadline)
/** The same as event_initialized(). */
#define evsignal_initialized(event) event_initialized(event)
/** @} */

#ifdef __cplusplus
}
#endif

#endif
