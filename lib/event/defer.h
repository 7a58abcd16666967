/* Deferred callbacks: work that the layers above queue on a base. These calls are thread-safe. */
#ifndef ET_EVENT_DEFER_H
#define ET_EVENT_DEFER_H

#include "sys/queue.h"

#include <event2/event.h>
#include <event2/event_struct.h>

#include "sys/compiler.h"

/* Work for the loop to run later, with the base unlocked. The caller provides the memory, which the
 * function may free. If the base is freed first, the function is called from there with `abandoned`
 * set: it must then drop what it holds and call nothing of the program's. */
typedef void et_deferred_fn(void *arg, bool abandoned);

struct et_deferred {
	struct event_callback callback;
};

ET_PRIVATE_EXPORT void et_defer_init(struct et_deferred *deferred, int priority, et_deferred_fn *fn,
                                     void *arg);

/* As et_event_make_internal, for one that is not queued. */
static inline void
et_defer_make_internal(struct et_deferred *deferred)
{
	deferred->callback.evcb_flags |= EVLIST_INTERNAL;
}

/* Puts it at the back of its priority level, without preempting. False if it was queued already. */
ET_PRIVATE_EXPORT bool et_defer(struct event_base *base, struct et_deferred *deferred);

/* True if it was queued. It does not wait for a call in progress. */
ET_PRIVATE_EXPORT bool et_defer_cancel(struct event_base *base, struct et_deferred *deferred);

/* A queued one moves to the back of the new level. */
void et_defer_set_priority(struct event_base *base, struct et_deferred *deferred, int priority);

/* Queues an idle `deferred` as a finalizer: it runs after any callback in progress, or from
 * event_base_free (but not from event_base_free_nofinalize). */
ET_PRIVATE_EXPORT void et_defer_finalizer(struct event_base *base, struct et_deferred *deferred,
                                          et_deferred_fn *fn);

#endif
