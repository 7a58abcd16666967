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

/* early_write.c */

/* Makes an event, which is in no list, an early write. The caller keeps EVLIST_INSERTED. */
void et_early_write_insert(struct event_base *base, struct event *ev);

/* Whether nothing that a poll might report would have to run before one of the listed writes. */
bool et_early_writes_may_precede_poll(const struct event_base *base);

/* Activates the writes that go ahead of the poll's reports. */
void et_early_writes_activate_leading(struct event_base *base);

/* After the reports: activates all that is still listed, leftover reads too. */
void et_early_writes_activate_rest(struct event_base *base);

/* Those that have run, and are still added, become ordinary events. */
void et_early_writes_hand_to_poller(struct event_base *base);

#endif
