/* Events on descriptors. */
#ifndef ET_EVENT_IO_H
#define ET_EVENT_IO_H

#include "event/event.h"

extern const struct et_front_end et_io_front_end;

/* These link and unlink; the caller keeps EVLIST_INSERTED. 0, or -errno with nothing changed. */
int et_io_add(struct event_base *base, struct event *ev);
void et_io_remove(struct event_base *base, struct event *ev);

/* Makes a linked event the last of its descriptor's to be activated. */
void et_io_move_back(struct event_base *base, struct event *ev);

/* optimistic.c */

/* Lists an event, which is in no list, to be tried. The caller keeps EVLIST_INSERTED. */
void et_early_write_insert(struct event_base *base, struct event *ev);

/* Whether nothing that a poll might report would have to run before one of the listed writes. */
bool et_early_write_may_go_early(const struct event_base *base);

/* Activates the writes that go ahead of the poll's reports. */
void et_early_write_try_leading(struct event_base *base);

/* After the reports: activates all that is still listed, leftover reads too. */
void et_early_write_try_rest(struct event_base *base);

/* Hands those that were tried, and are still added, to the kernel. */
void et_early_write_settle(struct event_base *base);

#endif
