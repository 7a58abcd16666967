/* Debug mode: a record of every assigned event, against which each use is checked. */
#ifndef ET_EVENT_DEBUG_H
#define ET_EVENT_DEBUG_H

#include "event/event.h"

enum et_debug_step {
	ET_DEBUG_USE,
	ET_DEBUG_REASSIGN,
	ET_DEBUG_ADDED,
	ET_DEBUG_DELETED,
	ET_DEBUG_FORGET
};

/* Aborts, naming `caller`, if the step is a misuse. Marked ET_COLD, it would lead GCC to take the
 * end of event_add for cold too. */
void et_debug_step(const struct event *ev, enum et_debug_step step, const char *caller);

/* Records that `ev` is about to be assigned. False if memory ran out. */
ET_COLD bool et_debug_admit(const struct event *ev, evutil_socket_t fd, short events);

void et_debug_shut_down(void);

static inline bool
et_debugging(void)
{
#ifdef DISABLE_DEBUG_MODE
	return false;
#else
	return et_unlikely(et_hooks.debug_mode);
#endif
}

static inline void
et_debug_expect_assigned(const struct event *ev, const char *caller)
{
	if (et_debugging())
		et_debug_step(ev, ET_DEBUG_USE, caller);
}

static inline void
et_debug_note_added(const struct event *ev, bool added)
{
	if (et_debugging())
		et_debug_step(ev, added ? ET_DEBUG_ADDED : ET_DEBUG_DELETED, NULL);
}

static inline void
et_debug_forget(const struct event *ev)
{
	if (et_debugging())
		et_debug_step(ev, ET_DEBUG_FORGET, NULL);
}

/* From now on it is too late for debug mode. */
static inline void
et_note_events_in_use(void)
{
	if (et_unlikely(!atomic_load_explicit(&et_hooks.events_in_use, memory_order_relaxed)))
		et_hooks.events_in_use = true;
}

#endif
