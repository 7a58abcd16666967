/* The engine counts each signal as it arrives. The loop then activates the base's collector, a
 * housekeeping event of the most urgent priority, which activates the events of those signals. */
#include "event/signal.h"

#include <errno.h>

#include "event/debug.h"
#include "event/queues.h"
#include "sys/alloc.h"

void
et_signal_activate(struct event_base *base, struct event *ev, short result, short calls)
{
	if (!(ev->ev_state & EVLIST_ACTIVE))
		ev->ev_repeats = calls;
	et_activate(base, ev, result);
}

/* Deliveries to an event that is still queued add up. */
static void
deliver(void *arg, int number, unsigned times)
{
	struct event_base *base = arg;
	struct event *ev;
	LIST_FOREACH(ev, &base->signal_events->by_number[number], ev_link) {
		et_signal_activate(base, ev, EV_SIGNAL, 0);
		ev->ev_repeats = ET_MIN(ev->ev_repeats + (int64_t)times, SHRT_MAX);
	}
}

static void
collect(evutil_socket_t fd, short what, void *arg)
{
	struct event_base *base = arg;
	et_base_lock(base);
	et_signals_collect(base->loop.signals, deliver, base);
	et_base_unlock(base);
}

static int
set_up(struct event_base *base)
{
	struct et_signal_events *events = et_calloc(1, sizeof *events);
	if (events == NULL || event_assign(&events->collector, base, -1, 0, collect, base) < 0) {
		et_free(events);
		return -ENOMEM;
	}
	et_event_make_internal(&events->collector);
	events->collector.ev_priority = 0;
	base->signal_events = events;
	return 0;
}

static bool
uses_signalfd(const struct event_base *base)
{
	return base->flags & EVENT_BASE_FLAG_USE_SIGNALFD && et_signalfd_exists();
}

int
et_signal_add(struct event_base *base, struct event *ev)
{
	int number = ev->ev_fd;
	if (number <= 0 || number >= ET_NSIG)
		return -EINVAL;
	int err = et_base_renew_if_inherited(base);
	if (err || (base->signal_events == NULL && (err = set_up(base))) ||
	    (err = et_loop_open_signals(&base->loop,
	                                uses_signalfd(base) ? ET_SIGNALS_BY_SIGNALFD : 0)))
		return err;
	if (base->loop.fds.needs_rebuild)
		et_base_wake(base);

	struct event_dlist *list = &base->signal_events->by_number[number];
	if (LIST_EMPTY(list) && (err = et_signals_subscribe(base->loop.signals, number)))
		return err;
	LIST_INSERT_HEAD(list, ev, ev_link);
	return 0;
}

void
et_signal_remove(struct event_base *base, struct event *ev)
{
	LIST_REMOVE(ev, ev_link);
	if (LIST_EMPTY(&base->signal_events->by_number[ev->ev_fd]))
		et_signals_unsubscribe(base->loop.signals, ev->ev_fd);
}

void
et_signal_free_all(struct event_base *base)
{
	if (base->signal_events != NULL)
		et_debug_forget(&base->signal_events->collector);
	et_free(base->signal_events);
}

void
event_base_active_by_signal(struct event_base *base, int number)
{
	et_base_lock(base);
	if (base->signal_events != NULL && number > 0 && number < ET_NSIG) {
		struct event *ev;
		LIST_FOREACH(ev, &base->signal_events->by_number[number], ev_link)
			et_signal_activate(base, ev, EV_SIGNAL, 1);
	}
	et_base_unlock(base);
}

const char *
event_base_get_signal_method(const struct event_base *base)
{
	return uses_signalfd(base) ? "signalfd_signal" : "signal";
}
