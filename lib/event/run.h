/* Running one callback.
 *
 * The base is unlocked meanwhile, and base->running names the callback. A thread that deletes that
 * event waits until it has returned, so that the thread may then free what the callback uses. */
#ifndef ET_EVENT_RUN_H
#define ET_EVENT_RUN_H

#include "event/event.h"

/* Runs a finalizer or a deferred callback that has left its queue, with the base unlocked. */
void et_run_library_callback(struct event_callback *callback, bool abandoned);

/* Returns once the callback of `ev` is not running on another thread. The lock may be released. */
void et_await_callback(struct event_base *base, const struct event *ev);

/* The unusual paths of et_run_callback */
void et_run_rarer_kind(struct event_base *base, struct event_callback *callback);
ET_COLD void et_release_waiters(struct event_base *base);

/* From the moment the lock is released, the event may be freed. */
static inline ET_ALWAYS_INLINE void
et_call_event(struct event_base *base, const struct event *ev)
{
	event_callback_fn fn = ev->ev_fn;
	evutil_socket_t fd = ev->ev_fd;
	short result = ev->ev_res;
	void *arg = ev->ev_arg;

	et_unlock(base->lock);
	fn(fd, result, arg);
	et_lock(base->lock);
}

/* For a callback that has left its queue. */
static inline ET_ALWAYS_INLINE void
et_run_callback(struct event_base *base, struct event_callback *callback)
{
	base->running = callback;
	if (et_likely(callback->evcb_closure <= ET_EARLY_WRITE)) {
		struct event *ev = et_event_of(callback);
		if (ev->ev_kind == ET_ONE_SHOT) {
			if (ev->ev_state & EVLIST_ADDED)
				et_event_unregister(base, ev);
		} else if (ev->ev_interval.tv_sec | ev->ev_interval.tv_usec) {
			et_event_rearm(base, ev);
		}
		et_call_event(base, ev);
	} else {
		et_run_rarer_kind(base, callback);
	}
	base->running = NULL;
	if (et_unlikely(base->waiters > 0))
		et_release_waiters(base);
}

#endif
