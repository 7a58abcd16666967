/* An event's life: making it, asking about it and ending it. pending.c adds and activates it. */
#include "event/event.h"

#include <errno.h>

#include "event/debug.h"
#include "event/queues.h"
#include "sys/cache.h"
#include "sys/log.h"

enum { MOST_SPARES = 256 };

static char self_marker;

void *
event_self_cbarg(void)
{
	return &self_marker;
}

static inline int
assign(struct event *ev, struct event_base *base, evutil_socket_t fd, short events,
       event_callback_fn fn, void *arg)
{
	if (et_unlikely(events & EV_SIGNAL && events & EV_IO))
		return et_fail(-EINVAL, "event_assign: EV_SIGNAL cannot be combined with I/O");
	if (et_debugging() && !et_debug_admit(ev, fd, events))
		return -1;
	if (et_unlikely(base == NULL)) { /* Otherwise the base has noted it. */
		et_note_events_in_use();
		base = et_or_current(base);
	}

	ev->ev_state = EVLIST_INIT;
	ev->ev_priority = base ? (unsigned)base->npriorities / 2 : 0;
	ev->ev_kind = events & EV_SIGNAL    ? ET_SIGNAL
	              : events & EV_PERSIST ? ET_PERSISTENT
	                                    : ET_ONE_SHOT;
	ev->ev_fn = fn;
	ev->ev_arg = arg == &self_marker ? ev : arg;
	ev->ev_fd = fd;
	ev->ev_base = base;
	ev->ev_interval = ev->ev_timeout = (struct timeval){ 0 };
	ev->ev_events = events;
	ev->ev_res = 0;
	return 0;
}

int
event_assign(struct event *ev, struct event_base *base, evutil_socket_t fd, short events,
             event_callback_fn callback, void *arg)
{
	return assign(ev, base, fd, events, callback, arg);
}

struct event *
event_new(struct event_base *base, evutil_socket_t fd, short events, event_callback_fn callback,
          void *arg)
{
	struct event *ev = et_cache_take(ET_FREE_LIST_EVENTS, sizeof *ev);
	if (et_unlikely(ev == NULL || assign(ev, base, fd, events, callback, arg) < 0)) {
		et_free(ev);
		return NULL;
	}
	return ev;
}

int
event_base_set(struct event_base *base, struct event *ev)
{
	if (base == NULL || ev->ev_state != EVLIST_INIT)
		return -1;
	et_debug_expect_assigned(ev, __func__);
	ev->ev_base = base;
	ev->ev_priority = base->npriorities / 2;
	return 0;
}

inline void
et_event_release(struct event *ev)
{
	et_debug_forget(ev);
	et_cache_give(ET_FREE_LIST_EVENTS, ev, sizeof *ev);
}

void
event_free(struct event *ev)
{
	const struct event_base *base = ev->ev_base;
	if (base != NULL && (base->lock != NULL || base->running == &ev->ev_evcallback ||
	                     ev->ev_state & (EVLIST_ADDED | EVLIST_ACTIVE)))
		et_event_retire(ev);
	et_event_release(ev);
}

static int
queue_finalizer(struct event *ev, enum et_kind kind, event_finalize_callback_fn finalizer)
{
	struct event_base *base = ev->ev_base;
	if (base == NULL)
		return et_fail(-EINVAL, "event_finalize: the event has no base");

	et_base_lock(base);
	if (!(ev->ev_state & EVLIST_FINALIZING)) {
		et_event_withdraw(base, ev);
		et_activate(base, ev, EV_FINALIZE);
		ev->ev_state |= EVLIST_FINALIZING;
	}
	ev->ev_kind = kind;
	ev->ev_evcallback.evcb_cb_union.evcb_evfinalize = finalizer;
	et_base_unlock(base);
	return 0;
}

int
event_finalize(unsigned flags, struct event *ev, event_finalize_callback_fn finalizer)
{
	return queue_finalizer(ev, ET_FINALIZER, finalizer);
}

int
event_free_finalize(unsigned flags, struct event *ev, event_finalize_callback_fn finalizer)
{
	return queue_finalizer(ev, ET_FREEING_FINALIZER, finalizer);
}

/* One thread often makes the once-events that another runs. Each would then be malloc's work on the
 * first thread and, with that one's cache full, free's on the other. So a shared base keeps some.
 */

void
et_spares_open(struct event_base *base)
{
	base->room_for_spares = et_caches_allowed() ? MOST_SPARES : 0;
}

void
et_spares_free(struct event_base *base)
{
	for (struct event *ev; (ev = LIST_FIRST(&base->spare_events)) != NULL; et_free(ev))
		LIST_FIRST(&base->spare_events) = LIST_NEXT(ev, ev_link);
}

void
et_once_event_release(struct event_base *base, struct event *ev)
{
	if (base->room_for_spares == 0) {
		et_event_release(ev);
		return;
	}
	base->room_for_spares--;
	LIST_INSERT_HEAD(&base->spare_events, ev, ev_link);
}

/* Takes the lock itself. False if there is no spare. */
static bool
activate_spare(struct event_base *base, event_callback_fn callback, void *arg)
{
	et_base_lock(base);
	struct event *ev = LIST_FIRST(&base->spare_events);
	if (ev != NULL) {
		LIST_REMOVE(ev, ev_link);
		base->room_for_spares++;
		assign(ev, base, -1, 0, callback, arg);
		ev->ev_kind = ET_ONCE;
		et_activate(base, ev, EV_TIMEOUT);
	}
	et_base_unlock(base);
	return ev != NULL;
}

int
event_base_once(struct event_base *base, evutil_socket_t fd, short events,
                event_callback_fn callback, void *arg, const struct timeval *timeout)
{
	if (base == NULL || events & (EV_SIGNAL | EV_PERSIST) || !(events & (EV_IO | EV_TIMEOUT)))
		return -1;
	short io = events & EV_IO;
	bool at_once = !io && (timeout == NULL || !evutil_timerisset(timeout));
	if (at_once && base->lock != NULL && activate_spare(base, callback, arg))
		return 0;
	struct event *ev = event_new(base, io ? fd : -1, io, callback, arg);
	if (ev == NULL)
		return -1;
	ev->ev_kind = ET_ONCE;

	if (at_once) {
		event_active(ev, EV_TIMEOUT, 1);
	} else if (event_add(ev, timeout) < 0) {
		et_event_release(ev);
		return -1;
	}
	return 0;
}

int
event_initialized(const struct event *ev)
{
	return (ev->ev_state & EVLIST_INIT) != 0;
}

evutil_socket_t
event_get_fd(const struct event *ev)
{
	et_debug_expect_assigned(ev, __func__);
	return ev->ev_fd;
}

struct event_base *
event_get_base(const struct event *ev)
{
	et_debug_expect_assigned(ev, __func__);
	return ev->ev_base;
}

short
event_get_events(const struct event *ev)
{
	et_debug_expect_assigned(ev, __func__);
	return ev->ev_events;
}

event_callback_fn
event_get_callback(const struct event *ev)
{
	et_debug_expect_assigned(ev, __func__);
	return ev->ev_fn;
}

void *
event_get_callback_arg(const struct event *ev)
{
	et_debug_expect_assigned(ev, __func__);
	return ev->ev_arg;
}

int
event_get_priority(const struct event *ev)
{
	et_debug_expect_assigned(ev, __func__);
	return ev->ev_priority;
}

void
event_get_assignment(const struct event *ev, struct event_base **base, evutil_socket_t *fd,
                     short *events, event_callback_fn *callback, void **arg)
{
	et_debug_expect_assigned(ev, __func__);
	if (base != NULL)
		*base = ev->ev_base;
	if (fd != NULL)
		*fd = ev->ev_fd;
	if (events != NULL)
		*events = ev->ev_events;
	if (callback != NULL)
		*callback = ev->ev_fn;
	if (arg != NULL)
		*arg = ev->ev_arg;
}

size_t
event_get_struct_event_size(void)
{
	return sizeof(struct event);
}
