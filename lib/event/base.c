/* Making a base, and making it anew after a fork. */
#include "event/base.h"

#include <errno.h>

#include "event/debug.h"
#include "event/io.h"
#include "event/observe/timeline.h"
#include "event/tuning.h"
#include "event/work.h"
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
	et_spares_open(base);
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

struct event_base *
event_base_new_with_config(const struct event_config *config)
{
	et_hooks.events_in_use = et_hooks.bases_in_use = true;
	struct event_config resolved = et_config_resolve(config);
	struct event_base *base = et_malloc(sizeof *base);
	int err = base ? set_up(base, &resolved) : -ENOMEM;
	if (err) {
		if (base != NULL)
			et_base_release(base);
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

/* So that a plain base pays nothing for observation, that shares a test with something else: every
 * priority is made to look out of range, which sends each activation down the slow path. */
void
et_base_choose_paths(struct event_base *base)
{
	base->quick_priorities = base->observed ? 0 : base->npriorities;
	base->tuned = base->observed || base->policy != EVENTAIL_POLICY_STRICT;
}

int
et_base_after_fork(struct event_base *base)
{
	et_base_await_wakers(base);
	int err = et_loop_after_fork(&base->loop);
	et_work_after_fork(base);
	return err;
}

int
event_reinit(struct event_base *base)
{
	et_base_lock(base);
	int err = et_base_after_fork(base);
	et_base_unlock(base);
	return err ? et_fail(err, "event_reinit") : 0;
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
et_base_shares_sockets(const struct event_base *base)
{
	return base != NULL && base->flags & EVENT_BASE_FLAG_STARTUP_IOCP && et_locks_available();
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
	et_timeline_shut_down();
	et_cache_empty();
}
