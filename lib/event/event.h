/* struct event from the inside. Its layout is fixed, so its private fields get better names here.
 */
#ifndef ET_EVENT_EVENT_H
#define ET_EVENT_EVENT_H

#include "event/base.h"

#define ev_state ev_evcallback.evcb_flags /* EVLIST_* */
#define ev_priority ev_evcallback.evcb_pri
#define ev_kind ev_evcallback.evcb_closure
#define ev_fn ev_evcallback.evcb_cb_union.evcb_callback
#define ev_arg ev_evcallback.evcb_arg
#define ev_link ev_.ev_io.ev_io_next       /* Among the events of its descriptor or signal. */
#define ev_interval ev_.ev_io.ev_timeout   /* A persistent event's timeout. */
#define ev_repeats ev_.ev_signal.ev_ncalls /* In its place, the calls owed to a signal event. */

/* How an entry of an active queue is run. */
enum et_kind {
	ET_ONE_SHOT,
	ET_PERSISTENT,
	ET_EARLY_WRITE, /* Persistent, and added with no word to the kernel so far. */
	ET_SIGNAL,
	ET_ONCE, /* One-shot, and the base's to free. */
	ET_FINALIZER,
	ET_FREEING_FINALIZER,
	/* The rest are a struct et_deferred, not an event. */
	ET_DEFERRED,
	ET_DEFERRED_FINALIZER,
};

enum { EV_IO = EV_READ | EV_WRITE | EV_CLOSED, EVLIST_ADDED = EVLIST_INSERTED | EVLIST_TIMEOUT };

static inline bool
et_is_event(const struct event_callback *callback)
{
	return callback->evcb_closure < ET_DEFERRED;
}

static inline struct event *
et_event_of(struct event_callback *callback)
{
	return ET_CONTAINER_OF(callback, struct event, ev_evcallback);
}

/* The public union has no member of this type. A cast there and back is well defined. */
static inline et_deferred_fn *
et_deferred_function(const struct event_callback *callback)
{
	return (et_deferred_fn *)(void (*)(void))callback->evcb_cb_union.evcb_callback;
}

static inline void
et_note_added_priority(struct event_base *base, const struct event *ev)
{
	if (ev->ev_priority <
	            atomic_load_explicit(&base->most_urgent_added, memory_order_relaxed) &&
	    et_is_real(&ev->ev_evcallback))
		atomic_store_explicit(&base->most_urgent_added, ev->ev_priority,
		                      memory_order_relaxed);
}

/* Gives back the memory of an idle event from event_new. */
void et_event_release(struct event *ev);

/* The same for a once-event that has run, which a base with a lock may keep as a spare. */
void et_once_event_release(struct event_base *base, struct event *ev);
void et_spares_open(struct event_base *base);
void et_spares_free(struct event_base *base);

/* Stops its timer and takes it off its descriptor or signal. An activation stays. */
void et_event_unregister(struct event_base *base, struct event *ev);

/* All of event_del but the waiting. */
void et_event_withdraw(struct event_base *base, struct event *ev);

/* Adds a persistent event again, as its callback is about to run. */
void et_event_rearm(struct event_base *base, struct event *ev);

/* Withdraws the event for good. If its callback is running on another thread, waits for that. */
void et_event_retire(struct event *ev);

#endif
