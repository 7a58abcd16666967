/* Events that run without the kernel's word: early writes, and reads of input that is left over.
 *
 * Waiting for the kernel to say "writable" costs two epoll_ctl calls for each reply, so a stream
 * with new output just tries the write:
 *
 *   add --> base->early_writes --activated--> base->running_writes
 *                                             --still added after its callback--> the poller
 *
 * The write runs where the kernel's report would have: among the next poll's reports, ahead of that
 * turn's timers. Of two events on one descriptor the one added last goes first, so a write leads
 * the reports unless it is marked ET_FOLLOWS_READ. If the poll would have nothing to do but sleep,
 * dispatch.c runs the writes before it instead, unless one is marked ET_AFTER_POLL. */
#include "event/io.h"
#include "event/queues.h"

void
et_early_write_insert(struct event_base *base, struct event *ev)
{
	ev->ev_kind = ET_EARLY_WRITE;
	LIST_INSERT_HEAD(&base->early_writes, ev, ev_link);
	base->writes_lead = true;
	et_base_wake(base);
}

void
et_event_hold_write(struct event *ev, enum et_write_hold hold)
{
	et_base_lock(ev->ev_base);
	if (ev->ev_kind == ET_EARLY_WRITE)
		ev->ev_state |= hold;
	else if (hold == ET_FOLLOWS_READ && ev->ev_state & EVLIST_INSERTED && ev->ev_fd >= 0)
		et_io_move_back(ev->ev_base, ev);
	et_base_unlock(ev->ev_base);
}

bool
et_early_writes_may_precede_poll(const struct event_base *base)
{
	const struct event *ev;
	LIST_FOREACH(ev, &base->early_writes, ev_link) {
		if (ev->ev_priority > base->most_urgent_added ||
		    ev->ev_state & (ET_AFTER_POLL | ET_FOLLOWS_READ))
			return false;
	}
	return true;
}

/* Leaves those that have any of `states`. */
static void
activate_all_but(struct event_base *base, short states)
{
	struct event *ev, *next;
	int count = 0;
	base->writes_lead = false;
	LIST_FOREACH_SAFE(ev, &base->early_writes, ev_link, next) {
		if (!(ev->ev_state & states)) {
			LIST_REMOVE(ev, ev_link);
			LIST_INSERT_HEAD(&base->running_writes, ev, ev_link);
			count++;
		}
	}

	/* The move has reversed them, back into the order in which they were added. */
	ev = LIST_FIRST(&base->running_writes);
	for (int i = 0; i < count; i++, ev = LIST_NEXT(ev, ev_link))
		et_activate(base, ev, EV_WRITE);
}

void
et_early_writes_activate_leading(struct event_base *base)
{
	activate_all_but(base, ET_FOLLOWS_READ);
}

void
et_early_writes_activate_rest(struct event_base *base)
{
	et_early_writes_activate_leading(base);
	struct et_leftover *leftover;
	TAILQ_FOREACH(leftover, &base->leftovers, link) {
		if (leftover->ev->ev_state & EVLIST_INSERTED)
			et_activate(base, leftover->ev, EV_READ);
		leftover->ev = NULL;
	}
	TAILQ_INIT(&base->leftovers);
	activate_all_but(base, 0);
}

void
et_early_writes_hand_to_poller(struct event_base *base)
{
	struct event *ev, *next;
	LIST_FOREACH_SAFE(ev, &base->running_writes, ev_link, next) {
		if (ev->ev_state & EVLIST_ACTIVE)
			continue;
		bool follows = ev->ev_state & ET_FOLLOWS_READ;
		et_io_remove(base, ev);
		if (et_io_add(base, ev) != 0) /* The next try will meet the error, or outlast it. */
			et_early_write_insert(base, ev);
		else if (follows)
			et_io_move_back(base, ev);
	}
}

/* Leftover input */

void
et_leftover_add(struct et_leftover *leftover, struct event *ev)
{
	struct event_base *base = ev->ev_base;
	et_base_lock(base);
	if (leftover->ev == NULL) {
		leftover->ev = ev;
		TAILQ_INSERT_TAIL(&base->leftovers, leftover, link);
		et_base_wake(base);
	}
	et_base_unlock(base);
}

void
et_leftover_cancel(struct event_base *base, struct et_leftover *leftover)
{
	et_base_lock(base);
	if (leftover->ev != NULL)
		TAILQ_REMOVE(&base->leftovers, leftover, link);
	leftover->ev = NULL;
	et_base_unlock(base);
}
