/** @file
 * The calls of libevent 1.4 that take no base. They act on the current base, which is one for the
 * whole process and is chosen by event_init(), so they do not suit programs with several loops. */
#ifndef EVENT2_EVENT_COMPAT_H_INCLUDED_
#define EVENT2_EVENT_COMPAT_H_INCLUDED_

#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event;
struct event_base;

/** Makes a base, on every call, and makes it the current one. Exits with status 1 if it cannot. */
EVENT2_EXPORT_SYMBOL struct event_base *event_init(void);

/** event_base_dispatch() on the current base. */
EVENT2_EXPORT_SYMBOL int event_dispatch(void);

/** event_base_loop() on the current base. */
EVENT2_EXPORT_SYMBOL int event_loop(int flags);

/** event_base_loopexit() on the current base. */
EVENT2_EXPORT_SYMBOL int event_loopexit(const struct timeval *delay);

/** event_base_loopbreak() on the current base. */
EVENT2_EXPORT_SYMBOL int event_loopbreak(void);

/** event_base_once() on the current base. */
EVENT2_EXPORT_SYMBOL int event_once(evutil_socket_t fd, short events,
                                    void (*callback)(evutil_socket_t, short, void *), void *arg,
                                    const struct timeval *timeout);

/** event_base_get_method() of the current base. */
EVENT2_EXPORT_SYMBOL const char *event_get_method(void);

/** event_base_priority_init() on the current base. */
EVENT2_EXPORT_SYMBOL int event_priority_init(int npriorities);

/** event_assign() to the current base, with bad arguments fatal. If there is no current base, give
 * the event one with event_base_set() before adding it. */
EVENT2_EXPORT_SYMBOL void event_set(struct event *ev, evutil_socket_t fd, short events,
                                    void (*callback)(evutil_socket_t, short, void *), void *arg);

/** event_set() for a timer. */
#define evtimer_set(ev, cb, arg) event_set((ev), -1, 0, (cb), (arg))
/** event_set() for a persistent signal event. */
#define evsignal_set(ev, sig, cb, arg) event_set((ev), (sig), EV_SIGNAL | EV_PERSIST, (cb), (arg))

/** @name Older names of the evtimer_* macros
 * @{ */
/** Now evtimer_set(). */
#define timeout_set(ev, cb, arg) evtimer_set(ev, cb, arg)
/** Now evtimer_add(). */
#define timeout_add(ev, tv) event_add((ev), (tv))
/** Now evtimer_del(). */
#define timeout_del(ev) event_del(ev)
/** Now evtimer_pending(). */
#define timeout_pending(ev, tv) event_pending((ev), EV_TIMEOUT, (tv))
/** Now evtimer_initialized(). */
#define timeout_initialized(ev) event_initialized(ev)
/** @} */

/** @name Older names of the evsignal_* macros
 * @{ */
/** Now evsignal_set(). */
#define signal_set(ev, sig, cb, arg) evsignal_set(ev, sig, cb, arg)
/** Now evsignal_add(). */
#define signal_add(ev, tv) event_add((ev), (tv))
/** Now evsignal_del(). */
#define signal_del(ev) event_del(ev)
/** Now evsignal_pending(). */
#define signal_pending(ev, tv) event_pending((ev), EV_SIGNAL, (tv))
/** Now evsignal_initialized(). */
#define signal_initialized(ev) event_initialized(ev)
/** @} */

#ifndef EVENT_FD
/** An event's descriptor. */
#define EVENT_FD(ev) ((int)event_get_fd(ev))
/** An event's signal number. */
#define EVENT_SIGNAL(ev) event_get_signal(ev)
#endif

#ifdef __cplusplus
}
#endif

#endif
