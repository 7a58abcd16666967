/* Write events that are tried before the kernel is asked; see et_event_add_optimistic. Such an
 * event goes from base->to_try to base->being_tried, and from there to its descriptor if still
 * added. */
#include "event/active.h"
#include "event/io.h"

bool
et_optimistic_try(struct event_base *base, int priority)
{
	struct event *ev, *next;
	int count = 0;
	LIST_FOREACH_SAFE(ev, &base->to_try, ev_link, next) {
		if (ev->ev_priority <= priority) {
			LIST_REMOVE(ev, ev_link);
			LIST_INSERT_HEAD(&base->being_tried, ev, ev_link);
			count++;
		}
	}

	/* The move has reversed them, back into the order in which they were added. */
	ev = LIST_FIRST(&base->being_tried);
	for (int i = 0; i < count; i++, ev = LIST_NEXT(ev, ev_link))
		et_activate(base, ev, EV_WRITE);
	return count > 0;
}

void
et_optimistic_settle(struct event_base *base)
{
	struct event *ev, *next;
	LIST_FOREACH_SAFE(ev, &base->being_tried, ev_link, next) {
		if (ev->ev_state & EVLIST_ACTIVE)
			continue;
		et_io_remove(base, ev);
		if (et_io_add(base, ev) != 0) {
			/* The next try will meet the error, or outlast it. */
			ev->ev_kind = ET_OPTIMISTIC;
			LIST_INSERT_HEAD(&base->to_try, ev, ev_link);
		}
	}
}
