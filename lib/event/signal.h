/* Events on signals. */
#ifndef ET_EVENT_SIGNAL_H
#define ET_EVENT_SIGNAL_H

#include "event/event.h"

struct et_signal_events {
	struct event collector; /* Housekeeping: turns caught signals into activations. */
	struct event_dlist by_number[ET_NSIG];
};

/* These link and unlink; the caller keeps EVLIST_INSERTED. 0, or -errno with nothing changed. */
int et_signal_add(struct event_base *base, struct event *ev);
void et_signal_remove(struct event_base *base, struct event *ev);

/* As et_activate. If it was not queued yet, its callback will be called `calls` times. */
void et_signal_activate(struct event_base *base, struct event *ev, short result, short calls);

void et_signal_free_all(struct event_base *base);

#endif
