#include "event/debug.h"

#include "sys/log.h"
#include "sys/map.h"
#include "sys/socket.h"
#include "sys/thread.h"

/* Each assigned event, with whether it is added. Its own flags cannot be trusted for that: its
 * memory may have been freed and reused. */
static struct et_map assigned;
static struct et_mutex mutex = ET_MUTEX_INIT;

void
et_debug_step(const struct event *ev, enum et_debug_step step, const char *caller)
{
	et_mutex_lock(&mutex);
	int64_t *record = et_map_find(&assigned, (uintptr_t)ev);
	bool known = record != NULL, added = known && *record;
	if (step == ET_DEBUG_FORGET)
		et_map_erase(&assigned, (uintptr_t)ev);
	else if (known && (step == ET_DEBUG_ADDED || step == ET_DEBUG_DELETED))
		*record = step == ET_DEBUG_ADDED;
	et_mutex_unlock(&mutex);

	if (step == ET_DEBUG_USE && !known)
		et_fatal(ET_ABORT, "%s: event %p is not assigned", caller, (const void *)ev);
	if (step == ET_DEBUG_REASSIGN && added)
		et_fatal(ET_ABORT, "%s: event %p is still added", caller, (const void *)ev);
}

bool
et_debug_admit(const struct event *ev, evutil_socket_t fd, short events)
{
	if (fd >= 0 && !(events & EV_SIGNAL) && et_socket_is_blocking(fd))
		et_fatal(ET_ABORT, "event_assign: descriptor %d is in blocking mode", (int)fd);
	et_debug_step(ev, ET_DEBUG_REASSIGN, "event_assign");

	et_mutex_lock(&mutex);
	bool recorded = et_map_put(&assigned, (uintptr_t)ev, false);
	et_mutex_unlock(&mutex);
	return recorded;
}

void
et_debug_shut_down(void)
{
	et_map_clear(&assigned);
	et_hooks.debug_mode = false;
}

void
event_enable_debug_mode(void)
{
#ifndef DISABLE_DEBUG_MODE
	if (et_hooks.debug_mode)
		et_fatal(1, "event_enable_debug_mode: debug mode is on already");
	if (et_hooks.events_in_use)
		et_fatal(1,
		         "event_enable_debug_mode: it is too late once a base or an event exists");
	et_hooks.debug_mode = et_hooks.caches_off = true;
#endif
}

void
event_debug_unassign(struct event *ev)
{
	if (et_debugging())
		et_debug_step(ev, ET_DEBUG_REASSIGN, __func__);
	et_debug_forget(ev);
	ev->ev_state &= ~EVLIST_INIT;
}
