/* Freeing a base. Its threads end and its events are deleted; then completions, finalizers and free
 * hooks run, which may add more events; then its own parts go. */
#include "event/cache_sweep.h"
#include "event/io.h"
#include "event/queues.h"
#include "event/run.h"
#include "event/signal.h"
#include "event/timeout.h"
#include "event/watch.h"
#include "event/work.h"
#include "sys/log.h"

void
et_base_release(struct event_base *base)
{
	et_base_await_wakers(base);
	et_observer_free(base);
	et_spares_free(base);
	et_free(base->streaks);
	et_watchers_free_all(base);
	et_common_free_all(base);
	et_signal_free_all(base);
	et_loop_close(&base->loop);
	et_condition_destroy(&base->callback_returned);
	et_lock_free(base->lock);
	et_free(base->active_queues);
	et_free(base);
}

static void
discard(struct event_base *base, struct event *ev)
{
	et_event_withdraw(base, ev);
	if (ev->ev_kind == ET_ONCE)
		et_event_release(ev);
}

static void
discard_list(struct event_base *base, const struct event_dlist *list)
{
	while (!LIST_EMPTY(list))
		discard(base, LIST_FIRST(list));
}

static void
discard_added(struct event_base *base)
{
	struct et_timers *timers = &base->loop.timers;
	ET_FOREACH_FD(fd, &base->loop.fds) {
		while (et_fdtable_slot(&base->loop.fds, fd)->watchers != NULL)
			discard(base, et_fdtable_slot(&base->loop.fds, fd)->watchers);
	}
	discard_list(base, &base->without_fd);
	discard_list(base, &base->early_writes);
	discard_list(base, &base->running_writes);
	for (int number = 0; base->signal_events != NULL && number < ET_NSIG; number++)
		discard_list(base, &base->signal_events->by_number[number]);
	for (int i = 0; i < base->common_timeout_count; i++) {
		while (!TAILQ_EMPTY(&base->common_timeouts[i]->events))
			discard(base, TAILQ_FIRST(&base->common_timeouts[i]->events));
	}
	while (timers->count > 0) {
		if (timers->hole != 0)
			et_timers_close_hole(timers);
		else
			discard(base,
			        et_event_at(
					timers->heap[ET_TIMERS_ROOT + timers->count - 1].position));
	}
}

static void
discard_callback(struct event_base *base, struct event_callback *callback, bool finalize)
{
	if (callback->evcb_closure < ET_FINALIZER) {
		discard(base, et_event_of(callback));
		return;
	}
	et_dequeue(base, callback);
	if (finalize || callback->evcb_closure == ET_DEFERRED) {
		et_unlock(base->lock);
		et_run_library_callback(callback, callback->evcb_closure == ET_DEFERRED);
		et_lock(base->lock);
	} else if (callback->evcb_closure == ET_FREEING_FINALIZER) {
		et_event_release(et_event_of(callback));
	}
}

/* Finalizers may add and queue more, so this goes on until nothing is left. */
static void
discard_everything(struct event_base *base, bool finalize)
{
	et_fdtable_set_removal(&base->loop.fds,
	                       ET_REMOVE_BEFORE_WAIT); /* Closing the poller will do. */
	for (discard_added(base); base->active.now > 0; discard_added(base)) {
		et_admit_deferred(base);
		for (int priority = 0; priority < base->npriorities; priority++) {
			while (!TAILQ_EMPTY(&base->active_queues[priority]))
				discard_callback(base, TAILQ_FIRST(&base->active_queues[priority]),
				                 finalize);
		}
	}
}

void
et_free_hook_add(struct event_base *base, struct et_free_hook *hook)
{
	et_base_lock(base);
	LIST_INSERT_HEAD(&base->free_hooks, hook, link);
	et_base_unlock(base);
}

void
et_free_hook_remove(struct event_base *base, struct et_free_hook *hook)
{
	et_base_lock(base);
	LIST_REMOVE(hook, link);
	et_base_unlock(base);
}

static void
free_base(struct event_base *base, bool finalize)
{
	base = et_or_current(base);
	if (base == NULL) {
		et_warn("event_base_free: there is no base");
		return;
	}
	et_base_lock(base);
	et_debug("base %p is freed with %d added and %d active", (void *)base, base->added.now,
	         base->active.now);
	base->being_freed = true;
	et_work_shut_down(base);
	discard_everything(base, finalize);
	for (struct et_free_hook *hook; (hook = LIST_FIRST(&base->free_hooks)) != NULL;) {
		LIST_REMOVE(hook, link);
		et_unlock(base->lock);
		hook->fn(hook);
		et_lock(base->lock);
		if (base->added.now > 0 || base->active.now > 0)
			discard_everything(base, finalize);
	}
	et_base_unlock(base);

	struct event_base *expected = base;
	atomic_compare_exchange_strong(&event_global_current_base_, &expected, NULL);
	et_base_release(base);
	et_sweep_finally();
}

void
event_base_free(struct event_base *base)
{
	free_base(base, true);
}

void
event_base_free_nofinalize(struct event_base *base)
{
	free_base(base, false);
}
