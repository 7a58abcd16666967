/* Adding, deleting and activating events.
 *
 * An event's state is the EVLIST_* bits of the public struct, each of which says that it is in one
 * place: INSERTED in the list of its descriptor or signal, TIMEOUT among the timers, ACTIVE in a
 * queue. They combine freely. FINALIZING is final: nothing adds or activates the event again. */
#include <errno.h>

#include "event/debug.h"
#include "event/io.h"
#include "event/queues.h"
#include "event/run.h"
#include "event/signal.h"
#include "event/timeout.h"
#include "sys/log.h"

enum waiting { WAIT_NEVER, WAIT_UNLESS_EV_FINALIZE, WAIT_ALWAYS };

/* Programs write ev_fd and ev_events between a delete and an add, so both are read afresh. */
static int
insert(struct event_base *base, struct event *ev)
{
	if (ev->ev_kind <= ET_PERSISTENT)
		ev->ev_kind = ev->ev_events & EV_PERSIST ? ET_PERSISTENT : ET_ONE_SHOT;
	int err = ev->ev_events & EV_IO ? et_io_add(base, ev) : et_signal_add(base, ev);
	if (err == 0)
		et_enter_state(base, &ev->ev_evcallback, EVLIST_INSERTED);
	return err;
}

static inline bool
lacks_insertion(const struct event *ev)
{
	return ev->ev_events & (EV_IO | EV_SIGNAL) && !(ev->ev_state & EVLIST_INSERTED);
}

static void
insert_early_write(struct event_base *base, struct event *ev)
{
	if (ev->ev_kind == ET_EARLY_WRITE)
		LIST_REMOVE(ev, ev_link);
	else
		et_enter_state(base, &ev->ev_evcallback, EVLIST_INSERTED);
	et_early_write_insert(base, ev);
}

/* A new timeout supersedes an expiry whose callback has not run yet. */
static void
forget_expiry(struct event_base *base, struct event *ev)
{
	if (ev->ev_res == EV_TIMEOUT)
		et_dequeue(base, &ev->ev_evcallback);
	else
		ev->ev_res &= ~EV_TIMEOUT;
}

static inline ET_ALWAYS_INLINE int
add_locked(struct event_base *base, struct event *ev, const struct timeval *timeout,
           bool early_write)
{
	if (et_unlikely(ev->ev_kind == ET_SIGNAL))
		et_await_callback(base, ev);
	if (et_unlikely(ev->ev_state & EVLIST_FINALIZING))
		return -EALREADY;
	if (timeout != NULL && !et_timer_reserve(base))
		return -ENOMEM;

	if (early_write && ev->ev_fd >= 0 &&
	    (lacks_insertion(ev) || ev->ev_kind == ET_EARLY_WRITE)) {
		insert_early_write(base, ev);
	} else if (lacks_insertion(ev)) {
		int err = insert(base, ev);
		if (err)
			return err;
	}
	if (timeout != NULL) {
		if (et_unlikely(ev->ev_state & EVLIST_ACTIVE))
			forget_expiry(base, ev);
		if (ev->ev_kind == ET_PERSISTENT || ev->ev_kind == ET_EARLY_WRITE)
			ev->ev_interval = *timeout;
		int64_t now = et_timer_origin(base);
		et_timer_start(base, ev, timeout, now + et_us_of(timeout), now);
	}
	et_note_added_priority(base, ev);
	et_debug_note_added(ev, ev->ev_state & EVLIST_ADDED);
	return 0;
}

static ET_COLD int
add_failed(int err, int fd)
{
	return err == -EALREADY ? -1 : et_fail(err, "event_add on descriptor or signal %d", fd);
}

static inline ET_ALWAYS_INLINE int
add(struct event *ev, const struct timeval *timeout, bool early_write)
{
	struct event_base *base = ev->ev_base;
	if (et_unlikely(base == NULL))
		return et_fail(-EINVAL, "event_add: the event has no base");
	et_debug_expect_assigned(ev, "event_add");

	et_base_lock(base);
	int err = add_locked(base, ev, timeout, early_write);
	et_base_unlock(base);
	return err ? add_failed(err, ev->ev_fd) : 0;
}

int
event_add(struct event *ev, const struct timeval *timeout)
{
	return add(ev, timeout, false);
}

int
et_event_add_early_write(struct event *ev, const struct timeval *timeout)
{
	return add(ev, timeout, true);
}

/* There is no caller to tell. After a shortage the timer runs on, and its next expiry tries again.
 */
static ET_COLD bool
can_retry_insertion(struct event *ev, int err)
{
	add_failed(err, ev->ev_fd);
	if (err == -ENOMEM || err == -ENOSPC)
		return true;
	ev->ev_interval = (struct timeval){ 0 }; /* The heap keeps no room for it now. */
	return false;
}

void
et_event_rearm(struct event_base *base, struct event *ev)
{
	int err = lacks_insertion(ev) ? insert(base, ev) : 0;
	if (et_unlikely(err) && !can_retry_insertion(ev, err))
		return;
	/* After a timeout, counting from its deadline avoids drift, but missed periods are not made
	 * up for. After activity, the timeout starts afresh, as one that is added now would. */
	bool timed_out = (ev->ev_res & (EV_TIMEOUT | EV_IO)) == EV_TIMEOUT;
	int64_t now = timed_out ? et_now(base) : et_timer_origin(base);
	int64_t interval = et_us_of(&ev->ev_interval);
	int64_t next_period = ET_MIN(et_deadline_of(ev), INT64_MAX / 2) + interval;
	et_timer_start(base, ev, &ev->ev_interval,
	               timed_out && next_period >= now ? next_period : now + interval, now);
	et_debug_note_added(ev, true);
}

static ET_NOINLINE void
remove_insertion(struct event_base *base, struct event *ev)
{
	if (ev->ev_events & EV_IO)
		et_io_remove(base, ev);
	else
		et_signal_remove(base, ev);
	et_leave_state(base, &ev->ev_evcallback, EVLIST_INSERTED);
}

inline ET_ALWAYS_INLINE void
et_event_unregister(struct event_base *base, struct event *ev)
{
	if (ev->ev_state & EVLIST_TIMEOUT)
		et_timer_stop(base, ev);
	if (ev->ev_state & EVLIST_INSERTED)
		remove_insertion(base, ev);
	et_debug_note_added(ev, false);
}

/* A loop that has nothing left to wait for must return. */
static inline void
wake_if_empty(struct event_base *base)
{
	if (et_unlikely(base->sleeping_until != 0) && base->added.now == 0)
		et_base_wake(base);
}

inline ET_ALWAYS_INLINE void
et_event_withdraw(struct event_base *base, struct event *ev)
{
	if (base->running == &ev->ev_evcallback)
		base->repeats_left = 0;
	if (ev->ev_state & EVLIST_ACTIVE)
		et_dequeue(base, &ev->ev_evcallback);
	et_event_unregister(base, ev);
	ev->ev_interval = (struct timeval){ 0 };
	wake_if_empty(base);
}

static inline ET_ALWAYS_INLINE int
delete_event(struct event *ev, enum waiting waiting)
{
	struct event_base *base = ev->ev_base;
	if (et_unlikely(base == NULL))
		return et_fail(-EINVAL, "event_del: the event has no base");

	et_base_lock(base);
	if (et_likely(!(ev->ev_state & EVLIST_FINALIZING))) {
		et_debug_expect_assigned(ev, "event_del");
		et_event_withdraw(base, ev);
		if (base->running == &ev->ev_evcallback && waiting != WAIT_NEVER &&
		    (waiting == WAIT_ALWAYS || !(ev->ev_events & EV_FINALIZE)))
			et_await_callback(base, ev);
	}
	et_base_unlock(base);
	return 0;
}

int
event_del(struct event *ev)
{
	return delete_event(ev, WAIT_UNLESS_EV_FINALIZE);
}

int
event_del_block(struct event *ev)
{
	return delete_event(ev, WAIT_ALWAYS);
}

int
event_del_noblock(struct event *ev)
{
	return delete_event(ev, WAIT_NEVER);
}

void
et_event_retire(struct event *ev)
{
	struct event_base *base = ev->ev_base;
	et_base_lock(base);
	et_event_withdraw(base, ev);
	ev->ev_state |= EVLIST_FINALIZING; /* A running callback must not bring it back. */
	if (!(ev->ev_events & EV_FINALIZE))
		et_await_callback(base, ev);
	et_base_unlock(base);
}

int
event_remove_timer(struct event *ev)
{
	struct event_base *base = ev->ev_base;
	if (base == NULL)
		return et_fail(-EINVAL, "event_remove_timer: the event has no base");
	et_debug_expect_assigned(ev, __func__);

	et_base_lock(base);
	if (ev->ev_state & EVLIST_TIMEOUT) {
		et_timer_stop(base, ev);
		if (ev->ev_kind != ET_SIGNAL)
			ev->ev_interval = (struct timeval){ 0 };
		et_debug_note_added(ev, ev->ev_state & EVLIST_INSERTED);
		wake_if_empty(base);
	}
	et_base_unlock(base);
	return 0;
}

static ET_NOINLINE void
activate_any_and_unlock(struct event *ev, int result, short calls)
{
	struct event_base *base = ev->ev_base;
	if (ev->ev_kind == ET_SIGNAL)
		et_await_callback(base, ev);
	if (!(ev->ev_state & EVLIST_FINALIZING)) {
		if (ev->ev_kind == ET_SIGNAL)
			et_signal_activate(base, ev, (short)result, calls);
		else
			et_activate(base, ev, (short)result);
	}
	et_base_unlock(base);
}

static ET_NOINLINE void
lock_and_activate_any(struct event *ev, int result, short calls)
{
	if (ev->ev_base == NULL) {
		et_fail(-EINVAL, "event_active: the event has no base");
		return;
	}
	et_debug_expect_assigned(ev, "event_active");
	et_base_lock(ev->ev_base);
	activate_any_and_unlock(ev, result, calls);
}

static inline ET_ALWAYS_INLINE void
activate_and_unlock(struct event_base *base, struct event *ev, int result, short calls)
{
	if (et_unlikely(ev->ev_kind == ET_SIGNAL || ev->ev_state & EVLIST_FINALIZING ||
	                ev->ev_priority >= base->quick_priorities)) {
		activate_any_and_unlock(ev, result, calls);
	} else {
		et_activate(base, ev, (short)result);
		et_base_unlock(base);
	}
}

static ET_NOINLINE void
lock_and_activate(struct event *ev, int result, short calls)
{
	struct event_base *base = ev->ev_base;
	et_base_lock(base);
	activate_and_unlock(base, ev, result, calls);
}

/* Each call here is the last step, so a base without a lock needs no stack frame. */
void
event_active(struct event *ev, int result, short ncalls)
{
	struct event_base *base = ev->ev_base;
	if (et_unlikely(base == NULL || et_debugging()))
		lock_and_activate_any(ev, result, ncalls);
	else if (base->lock != NULL)
		lock_and_activate(ev, result, ncalls);
	else
		activate_and_unlock(base, ev, result, ncalls);
}

int
event_pending(const struct event *ev, short events, struct timeval *deadline)
{
	struct event_base *base = ev->ev_base;
	if (base == NULL) {
		et_fail(-EINVAL, "event_pending: the event has no base");
		return 0;
	}
	et_debug_expect_assigned(ev, __func__);

	et_base_lock(base);
	int pending = (ev->ev_state & EVLIST_INSERTED ? ev->ev_events & (EV_IO | EV_SIGNAL) : 0) |
	              (ev->ev_state & EVLIST_TIMEOUT ? EV_TIMEOUT : 0) |
	              (ev->ev_state & EVLIST_ACTIVE ? ev->ev_res : 0);
	pending &= events & (EV_IO | EV_SIGNAL | EV_TIMEOUT);
	if (deadline != NULL && pending & EV_TIMEOUT)
		*deadline = et_wall_time_of(base, et_deadline_of(ev));
	et_base_unlock(base);
	return pending;
}
