/* Making and freeing a base. */
#include "event/base.h"

#include <errno.h>
#include <sched.h>

#include <event2/thread.h>

#include "event/cache_sweep.h"
#include "event/debug.h"
#include "event/io.h"
#include "event/observe/timeline.h"
#include "event/queues.h"
#include "event/signal.h"
#include "event/timeout.h"
#include "event/watch.h"
#include "sys/cache.h"
#include "sys/env.h"
#include "sys/log.h"

_Atomic(struct event_base *) event_global_current_base_;

/* Takes the first backend that is allowed and opens. A lack of memory or descriptors is reported
 * instead, since a lesser backend would hide it and stay for good. */
static int
open_engine(struct event_base *base, const struct event_config *config)
{
	bool precise = (config->flags & EVENT_BASE_FLAG_PRECISE_TIMER) &&
	               !(config->flags & EVENT_BASE_FLAG_EPOLL_DISALLOW_TIMERFD);
	for (int i = 0; et_backends[i] != NULL; i++) {
		if (!et_config_allows(config, i))
			continue;
		int err = et_loop_open(&base->loop, et_backends[i], precise ? ET_POLLER_PRECISE : 0,
		                       &et_io_front_end, base);
		if (err == 0 || err == -ENOMEM || err == -EMFILE || err == -ENFILE)
			return err;
	}
	return -ENOSYS;
}

static int
set_up_locking(struct event_base *base)
{
	if (!et_locks_available() || base->flags & EVENT_BASE_FLAG_NOLOCK)
		return 0;
	base->lock = et_lock_new(ET_LOCK_SIMPLE);
	if (base->lock == NULL || et_condition_init(&base->callback_returned, base->lock))
		return -ENOMEM;
	return et_loop_open_wakeup(&base->loop);
}

/* libevent opens its pipe for signals along with the base, so a filter that is installed after that
 * need allow no call that makes a descriptor. */
static int
keep_to_classic_calls(struct event_base *base)
{
	base->loop.classic_io = true;
	if (!(base->flags & EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST))
		et_fdtable_set_removal(&base->loop.fds, ET_REMOVE_AT_ONCE);
	return et_loop_open_wakeup(&base->loop);
}

static int
set_up(struct event_base *base, const struct event_config *config)
{
	*base = (struct event_base){
		.running_priority = ET_NOT_RUNNING,
		.limit = config->limit,
		.flags = config->flags,
		.clock = config->flags & EVENT_BASE_FLAG_PRECISE_TIMER ? ET_CLOCK_PRECISE
		                                                       : ET_CLOCK_COARSE,
		.most_urgent_added = UINT8_MAX,
		.loop.wakeup = ET_WAKEUP_CLOSED,
	};
	TAILQ_INIT(&base->next_turn);
	TAILQ_INIT(&base->leftovers);
	TAILQ_INIT(&base->prepare_watchers);
	TAILQ_INIT(&base->check_watchers);

	int err = open_engine(base, config);
	if (err)
		return err;
	if (!(base->loop.fds.chosen->features & ET_FEATURE_LIVE_UPDATE))
		base->flags &= ~EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST;
	if (et_classic_io() && (err = keep_to_classic_calls(base)))
		return err;
	err = event_base_priority_init(base, 1) < 0 ? -ENOMEM : set_up_locking(base);
	return err || base->flags & EVENT_BASE_FLAG_IGNORE_ENV ? err
	                                                       : et_tune_from_environment(base);
}

static void
await_ringers(struct event_base *base)
{
	if (et_loop_is_inherited(&base->loop))
		base->ringers = 0; /* Those threads did not come along. */
	while (base->ringers > 0)
		sched_yield();
}

static void
release(struct event_base *base)
{
	await_ringers(base);
	et_observer_free(base);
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

struct event_base *
event_base_new_with_config(const struct event_config *config)
{
	et_hooks.events_in_use = et_hooks.bases_in_use = true;
	struct event_config resolved = et_config_resolve(config);
	struct event_base *base = et_malloc(sizeof *base);
	int err = base ? set_up(base, &resolved) : -ENOMEM;
	if (err) {
		if (base != NULL)
			release(base);
		et_fail(err, "event_base_new%s",
		        err == -ENOSYS ? ": no event mechanism is available" : "");
		return NULL;
	}
	et_debug("base %p uses %s", (void *)base, event_base_get_method(base));
	if (et_env("EVENT_SHOW_METHOD") != NULL)
		et_log(ET_LOG_MSG, 0, "libevent using: %s (Eventail " PACKAGE_VERSION ")",
		       event_base_get_method(base));
	return base;
}

struct event_base *
event_base_new(void)
{
	return event_base_new_with_config(NULL);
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
	discard_list(base, &base->to_try);
	discard_list(base, &base->being_tried);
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
et_free_hook_add(struct event_base *base, struct et_free_hook *free_hook)
{
	et_base_lock(base);
	LIST_INSERT_HEAD(&base->free_hooks, free_hook, link);
	et_base_unlock(base);
}

void
et_free_hook_remove(struct event_base *base, struct et_free_hook *free_hook)
{
	et_base_lock(base);
	LIST_REMOVE(free_hook, link);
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
	discard_everything(base, finalize);
	for (struct et_free_hook *free_hook; (free_hook = LIST_FIRST(&base->free_hooks)) != NULL;) {
		LIST_REMOVE(free_hook, link);
		et_unlock(base->lock);
		free_hook->fn(free_hook);
		et_lock(base->lock);
		if (base->added.now > 0)
			discard_everything(base, finalize);
	}
	et_base_unlock(base);

	struct event_base *expected = base;
	atomic_compare_exchange_strong(&event_global_current_base_, &expected, NULL);
	release(base);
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

int
et_base_after_fork(struct event_base *base)
{
	await_ringers(base);
	return et_loop_after_fork(&base->loop);
}

int
event_reinit(struct event_base *base)
{
	et_base_lock(base);
	int err = et_base_after_fork(base);
	et_base_unlock(base);
	return err ? et_fail(err, "event_reinit") : 0;
}

void
et_base_unlock_and_wake(struct event_base *base)
{
	base->wake_on_unlock = false;
	if (et_loop_is_inherited(&base->loop)) { /* The loop that sleeps is the parent's. */
		et_unlock(base->lock);
		return;
	}
	base->ringers++;
	et_unlock(base->lock);
	et_wakeup_send(&base->loop.wakeup);
	base->ringers--;
}

int
evthread_make_base_notifiable(struct event_base *base)
{
	if (base == NULL)
		return -1;
	et_base_lock(base);
	int err = et_loop_open_wakeup(&base->loop);
	et_base_unlock(base);
	return err ? et_fail(err, "evthread_make_base_notifiable") : 0;
}

const char *
event_base_get_method(const struct event_base *base)
{
	bool changelist = base->flags & EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST;
	return changelist ? "epoll (with changelist)" : base->loop.fds.chosen->name;
}

int
event_base_get_features(const struct event_base *base)
{
	return (int)base->loop.fds.chosen->features & ET_PUBLIC_FEATURES;
}

struct event_base *
et_base_or_current(struct event_base *base)
{
	return et_or_current(base);
}

bool
et_base_classic_io(const struct event_base *base)
{
	return base->loop.classic_io;
}

void
libevent_global_shutdown(void)
{
	et_debug_shut_down();
	et_trace_shut_down();
	et_cache_empty();
}
