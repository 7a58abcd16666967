#include "event/run.h"

#include "event/debug.h"

void
et_await_callback(struct event_base *base, const struct event *ev)
{
	if (base->running != &ev->ev_evcallback || base->lock == NULL ||
	    base->loop_thread == et_thread_id())
		return;

	unsigned returns = base->awaited_returns;
	base->waiters++;
	while (returns == base->awaited_returns &&
	       et_condition_wait(&base->callback_returned, base->lock))
		continue;
}

void
et_release_waiters(struct event_base *base)
{
	base->waiters = 0;
	base->awaited_returns++;
	et_condition_broadcast(&base->callback_returned);
}

static void
call_for_each_signal(struct event_base *base, struct event *ev)
{
	struct event copy = *ev;
	if (!(ev->ev_events & EV_PERSIST))
		et_event_unregister(base, ev);
	for (base->repeats_left = copy.ev_repeats; base->repeats_left > 0 && !base->got_break;) {
		base->repeats_left--;
		et_call_event(base, &copy);
	}
}

void
et_run_library_callback(struct event_callback *callback, bool abandoned)
{
	if (!et_is_event(callback)) {
		et_deferred_function(callback)(callback->evcb_arg, abandoned);
		return;
	}
	struct event *ev = et_event_of(callback);
	bool release = ev->ev_kind == ET_FREEING_FINALIZER;
	et_debug_forget(ev);
	callback->evcb_cb_union.evcb_evfinalize(ev, ev->ev_arg);
	if (release)
		et_event_release(ev);
}

void
et_run_rarer_kind(struct event_base *base, struct event_callback *callback)
{
	if (callback->evcb_closure == ET_SIGNAL) {
		call_for_each_signal(base, et_event_of(callback));
	} else if (callback->evcb_closure == ET_ONCE) {
		struct event *ev = et_event_of(callback);
		et_event_unregister(base, ev);
		et_call_event(base, ev);
		et_once_event_release(base, ev);
	} else {
		base->running = NULL;
		et_unlock(base->lock);
		et_run_library_callback(callback, false);
		et_lock(base->lock);
	}
}
