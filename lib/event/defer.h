/* What the layers above ask of a base beyond the public API. All of it is thread-safe. */
#ifndef ET_EVENT_DEFER_H
#define ET_EVENT_DEFER_H

#include "sys/queue.h"

#include <event2/event.h>
#include <event2/event_struct.h>

#include "sys/hooks.h"

/* Work for the loop to run later, with the base unlocked. The caller provides the memory, which the
 * function may free. If the base is freed first, the function is called from there with `abandoned`
 * set: it must then drop what it holds and call nothing of the program's. */
typedef void et_deferred_fn(void *arg, bool abandoned);

struct et_deferred {
	struct event_callback callback;
};

ET_PRIVATE_EXPORT void et_defer_init(struct et_deferred *deferred, int priority, et_deferred_fn *fn,
                                     void *arg);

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

/* For an object that may outlive its base, or that only the base still leads to. Freeing the base
 * deletes its events, takes this back and calls `fn`, which may use the base one last time but
 * calls nothing of the program's. It does not keep the loop alive. */
struct et_free_hook {
	LIST_ENTRY(et_free_hook) link;
	void (*fn)(struct et_free_hook *free_hook);
};

ET_PRIVATE_EXPORT void et_free_hook_add(struct event_base *base, struct et_free_hook *free_hook);
ET_PRIVATE_EXPORT void et_free_hook_remove(struct event_base *base, struct et_free_hook *free_hook);

/* The base itself, or for NULL the 1.4 API's current one, which may be NULL too. */
ET_PRIVATE_EXPORT struct event_base *et_base_or_current(struct event_base *base);

/* The priority that a new event would get. */
static inline int
et_default_priority(struct event_base *base)
{
	return event_base_get_npriorities(base) / 2;
}

/* Makes an assigned, idle event housekeeping: it does not keep the loop alive, does not end
 * EVLOOP_ONCE and does not cost less urgent levels their turn. */
static inline void
et_event_make_internal(struct event *ev)
{
	ev->ev_evcallback.evcb_flags |= EVLIST_INTERNAL;
}

/* Call after deleting a descriptor's events and before closing it. It passes the deletion to the
 * kernel now, which would go on reporting a file that a forked child still holds. */
ET_PRIVATE_EXPORT void et_base_release_fd(struct event_base *base, evutil_socket_t fd);

/* event_add for a persistent EV_WRITE event whose descriptor probably has room, and whose callback
 * cannot block. The event is pending like any other, but the kernel is not asked: the callback runs
 * once with EV_WRITE, where the next poll's report would have put it. If the event is still added
 * after that, it waits for the kernel as usual, unless this was called again meanwhile. 0 or -1. */
int et_event_add_early_write(struct event *ev, const struct timeval *timeout);

/* What holds back such an event until it is deleted. These are bits of its flags. */
enum et_write_hold {
	ET_AFTER_POLL = 0x100, /* It is never tried before the poll. */
	ET_FOLLOWS_READ =
		0x200, /* Nor before its descriptor's read event, which was added later. */
};

/* An event that waits for the kernel only changes its place, for ET_FOLLOWS_READ. */
void et_event_hold_write(struct event *ev, enum et_write_hold hold);

/* Input that is no longer in the kernel, but must be served at the same pace. Zeroed at first. */
struct et_leftover {
	TAILQ_ENTRY(et_leftover) link;
	struct event *ev; /* NULL unless it is listed. */
};

/* The next poll does not sleep, and then counts `ev` as readable if it is still added. */
void et_leftover_add(struct et_leftover *leftover, struct event *ev);
void et_leftover_cancel(struct event_base *base, struct et_leftover *leftover);

typedef void et_any_fn(void);

struct et_callee {
	et_any_fn *fn;
	evutil_socket_t fd; /* Negative: the caller's. */
};

/* Says which function this thread's running callback is in from now on. Returns the one before. */
ET_PRIVATE_EXPORT struct et_callee et_switch_callee(struct et_callee next);

/* Runs `statement`, which calls the program's function `function` on behalf of `descriptor` (or
 * -1), so that the log of slow callbacks and the timeline can name it. */
#define ET_CALL_PROGRAM(function, descriptor, statement)                                           \
	do {                                                                                       \
		bool naming_ = et_unlikely(et_hooks.naming_callbacks);                             \
		struct et_callee caller_ = { 0 };                                                  \
		if (naming_)                                                                       \
			caller_ = et_switch_callee(                                                \
				(struct et_callee){ (et_any_fn *)(function), (descriptor) });      \
		statement;                                                                         \
		if (naming_)                                                                       \
			et_switch_callee(caller_);                                                 \
	} while (0)

/* Whether EVENTAIL_CLASSIC_IO was set when the base was made: keep to libevent's system calls. */
ET_PRIVATE_EXPORT bool et_base_classic_io(const struct event_base *base);

#endif
