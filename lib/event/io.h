/* Events on descriptors. */
#ifndef ET_EVENT_IO_H
#define ET_EVENT_IO_H

#include "event/event.h"

extern const struct et_fd_handlers et_io_handlers;

/* These link and unlink; the caller keeps EVLIST_INSERTED. 0, or -errno with nothing changed. */
int et_io_add(struct event_base *base, struct event *ev);
void et_io_remove(struct event_base *base, struct event *ev);

/* Activates the optimistic events that are at least as urgent as `priority`. Returns whether there
 * were any. */
bool et_optimistic_try(struct event_base *base, int priority);

/* Hands those that were tried, and are still added, to the kernel. */
void et_optimistic_settle(struct event_base *base);

#endif
