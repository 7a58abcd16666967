/* Events on descriptors. A descriptor's events are in a list that hangs from its slot, newest
 * first, and the poller is asked for the union of what they want. Wanting more is passed on at
 * once, so that event_add can fail; wanting less waits for the next poll. */
#include "event/io.h"

#include <errno.h>

#include "event/queues.h"
#include "sys/log.h"
#include "sys/socket.h"

/* A slot counts its events for each of these. */
static const struct {
	short event_bit;
	uint8_t poller_bit;
} directions[] = { { EV_READ, ET_IN }, { EV_WRITE, ET_OUT }, { EV_CLOSED, ET_RDHUP } };

static void
change_counts(struct et_fd *slot, short events, int by)
{
	for (size_t i = 0; i < ET_COUNT(directions); i++)
		slot->counts[i] += events & directions[i].event_bit ? by : 0;
}

static unsigned
counted_mask(const struct et_fd *slot)
{
	unsigned mask = 0;
	for (size_t i = 0; i < ET_COUNT(directions); i++)
		mask |= slot->counts[i] > 0 ? directions[i].poller_bit : 0;
	return mask;
}

static bool
count_is_full(const struct et_fd *slot, short events)
{
	for (size_t i = 0; i < ET_COUNT(directions); i++) {
		if (slot->counts[i] == UINT16_MAX && events & directions[i].event_bit)
			return true;
	}
	return false;
}

/* A LIST whose first event has no back pointer, because its head is in a slot that may move. */
static void
link_first(struct et_fd *slot, struct event *ev)
{
	struct event *next = slot->watchers;
	ev->ev_link.le_next = next;
	ev->ev_link.le_prev = NULL;
	if (next != NULL)
		next->ev_link.le_prev = &ev->ev_link.le_next;
	slot->watchers = ev;
}

static void
unlink_event(struct et_fd *slot, struct event *ev)
{
	struct event *next = ev->ev_link.le_next;
	if (next != NULL)
		next->ev_link.le_prev = ev->ev_link.le_prev;
	if (ev->ev_link.le_prev != NULL)
		*ev->ev_link.le_prev = next;
	else
		slot->watchers = next;
}

/* How the descriptor is to be watched once `ev`, already counted, has joined it. */
static unsigned
mask_with(const struct et_fd *slot, const struct event *ev)
{
	unsigned mask = counted_mask(slot);
	if (mask == (slot->wanted & ET_DIRECTIONS))
		return mask | (slot->wanted & ET_EDGE);
	if (ev->ev_events & EV_ET)
		return mask | ET_EDGE;
	/* Its first report ends such an event, and then the kernel need not be told. With two
	 * directions, the second may still become ready while the event waits its turn. */
	bool one_report_will_do = slot->watchers == NULL && (mask & (mask - 1)) == 0 &&
	                          (ev->ev_kind == ET_ONE_SHOT || ev->ev_kind == ET_ONCE);
	return one_report_will_do ? mask | ET_ONESHOT : mask;
}

static int
widen_interest(struct event_base *base, int fd, unsigned mask)
{
	struct et_fdtable *fds = &base->loop.fds;
	const struct et_fd *slot = et_fdtable_slot(fds, fd);
	int err = 0;
	if (mask == slot->wanted)
		return 0;
	if (base->flags & EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST ||
	    fds->chosen->features & ET_FEATURE_LATE_ERRORS)
		et_fdtable_queue(fds, fd, mask, true);
	else
		err = et_fdtable_set(fds, fd, mask);

	if (slot->queued || slot->state == ET_SLOT_ALWAYS_READY)
		et_base_wake(base);
	return err;
}

int
et_io_add(struct event_base *base, struct event *ev)
{
	int fd = ev->ev_fd;
	if (fd < 0) {
		LIST_INSERT_HEAD(&base->without_fd, ev, ev_link);
		return 0;
	}
	int err = et_base_renew_if_inherited(base);
	if (err || (!et_fdtable_has_slot(&base->loop.fds, fd) &&
	            (err = et_fdtable_reserve(&base->loop.fds, fd))))
		return err;

	struct et_fd *slot = et_fdtable_slot(&base->loop.fds, fd);
	const struct event *other = slot->watchers;
	if (count_is_full(slot, ev->ev_events))
		return -ERANGE;
	if (et_unlikely(et_hooks.debug_mode) && other != NULL &&
	    (other->ev_events ^ ev->ev_events) & EV_ET) {
		et_warn("descriptor %d cannot have both edge-triggered and level-triggered events",
		        fd);
		return -EINVAL;
	}

	change_counts(slot, ev->ev_events, +1);
	err = widen_interest(base, fd, mask_with(slot, ev));
	if (err)
		change_counts(slot, ev->ev_events, -1);
	else
		link_first(slot, ev);
	return err;
}

void
et_io_move_back(struct event_base *base, struct event *ev)
{
	struct event *last = ev;
	while (LIST_NEXT(last, ev_link) != NULL)
		last = LIST_NEXT(last, ev_link);
	if (last != ev) {
		unlink_event(et_fdtable_slot(&base->loop.fds, ev->ev_fd), ev);
		LIST_INSERT_AFTER(last, ev, ev_link);
	}
}

/* The kernel hears of it at the next poll, by when the event is often back. */
static void
narrow_interest(struct event_base *base, int fd, unsigned mask)
{
	struct et_fdtable *fds = &base->loop.fds;
	et_fdtable_queue(fds, fd, mask, false);
	if (et_unlikely(fds->waiting || fds->removal == ET_REMOVE_AT_ONCE)) {
		et_loop_flush_fd(&base->loop, fd);
		if (!(fds->backend->features & ET_FEATURE_LIVE_UPDATE))
			et_base_wake(base);
	}
}

void
et_io_remove(struct event_base *base, struct event *ev)
{
	if (ev->ev_kind == ET_EARLY_WRITE || ev->ev_fd < 0) {
		LIST_REMOVE(ev, ev_link);
		ev->ev_state &= ~(ET_AFTER_POLL | ET_FOLLOWS_READ);
		ev->ev_kind = ev->ev_kind == ET_EARLY_WRITE ? ET_PERSISTENT : ev->ev_kind;
		return;
	}
	struct et_fd *slot = et_fdtable_slot(&base->loop.fds, ev->ev_fd);
	unlink_event(slot, ev);
	change_counts(slot, ev->ev_events, -1);

	unsigned mask = counted_mask(slot);
	if (mask != (slot->wanted & ET_DIRECTIONS))
		narrow_interest(base, ev->ev_fd, mask ? mask | (slot->wanted & ET_EDGE) : 0);
}

void
et_base_release_fd(struct event_base *base, evutil_socket_t fd)
{
	et_base_lock(base);
	if (et_fdtable_has_slot(&base->loop.fds, fd))
		et_loop_flush_fd(&base->loop, fd);
	et_base_unlock(base);
}

/* For a descriptor that is watched for EV_CLOSED alone, and has an error. On a pipe that means that
 * the reader has gone. On a socket that has not hung up it is a notice, such as a transmit
 * timestamp. The kernel would repeat that until it is read, so edges serve until the real close. */
static ET_COLD bool
error_means_closed(struct event_base *base, struct et_fd *slot, unsigned mask)
{
	struct et_fdtable *fds = &base->loop.fds;
	const struct event *first = slot->watchers;
	int fd = et_fdtable_fd_of(fds, slot);
	if (first == NULL)
		return false;
	bool closed = mask & (ET_RDHUP | ET_HUP) || et_socket_type(fd) < 0;
	if (!(first->ev_events & EV_ET))
		et_fdtable_queue(fds, fd, closed ? ET_RDHUP : ET_RDHUP | ET_EDGE, false);
	return closed;
}

static void
activate_ready(void *owner, struct et_fd *slot, unsigned mask)
{
	struct event_base *base = owner;
	short edge = base->loop.fds.chosen->features & ET_FEATURE_EDGE ? EV_ET : 0;
	short ready = (mask & (ET_IN | ET_HUP | ET_ERR) ? EV_READ : 0) |
	              (mask & (ET_OUT | ET_HUP | ET_ERR) ? EV_WRITE : 0) |
	              (mask & (ET_RDHUP | ET_HUP) ? EV_CLOSED : 0);
	if (et_unlikely(mask & ET_ERR) && !(slot->wanted & (ET_IN | ET_OUT)) &&
	    error_means_closed(base, slot, mask))
		ready |= EV_CLOSED;

	if (et_unlikely(base->writes_lead))
		et_early_writes_activate_leading(base);
	for (struct event *ev = slot->watchers; ev != NULL; ev = LIST_NEXT(ev, ev_link)) {
		if (ev->ev_events & ready)
			et_activate(base, ev, ev->ev_events & (ready | edge));
	}
}

/* A program may close a descriptor before it deletes its events, so only a failed add is news. An
 * event that was being watched must not be lost to a shortage. */
static void
handle_refusal(void *owner, int fd, int err)
{
	struct et_fdtable *fds = &((struct event_base *)owner)->loop.fds;
	bool is_add = et_fdtable_slot(fds, fd)->refresh;
	if (err == -ENOSPC && !is_add)
		et_fdtable_ask_for_rebuild(fds);
	else if (err != -EBADF || is_add)
		et_fail(err, "descriptor %d cannot be watched", fd);
}

const struct et_front_end et_io_front_end = {
	.ready = activate_ready,
	.refused = handle_refusal,
	.refuses_devices = true,
	.follows_files = true,
};
