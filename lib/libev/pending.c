/* The scheduler: a stack of pending watchers for each priority, all drained before a poll. */
#include "libev/watcher.h"

/* Searches every queue first, so that changing the priority too early does no harm. A watcher
 * that is in none has been moved, and still has its place in the queue of its priority. */
struct et_ev_entry *
et_ev_entry_of(struct ev_loop *loop, const ev_watcher *watcher)
{
	unsigned index = (unsigned)watcher->pending - 1;
	for (int level = 0; level < ET_EV_PRIORITIES; level++) {
		struct et_ev_queue *queue = &loop->queues[level];
		if (index < (unsigned)queue->count && queue->entries[index].watcher == watcher)
			return &queue->entries[index];
	}
	struct et_ev_queue *own =
		&loop->queues[et_ev_clamp_priority(watcher->priority) - EV_MINPRI];
	if (index >= (unsigned)own->count)
		et_fatal(ET_ABORT, "libev: a pending watcher belongs to another loop");
	return &own->entries[index];
}

void
et_ev_feed_slowly(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	if (watcher->pending) {
		et_ev_entry_of(loop, watcher)->events |= events;
		return;
	}
	struct et_ev_queue *queue =
		&loop->queues[et_ev_clamp_priority(watcher->priority) - EV_MINPRI];
	queue->entries =
		et_ev_grow(queue->entries, &queue->room, queue->count, sizeof *queue->entries);
	et_ev_push(loop, queue, watcher, events);
}

void
ev_feed_event(struct ev_loop *loop, void *watcher, int revents)
{
	et_ev_feed(loop, watcher, revents);
}

void
et_ev_feed_all(struct ev_loop *loop, const struct et_ev_set *set, int events)
{
	for (int i = 0; i < set->count; i++)
		et_ev_feed(loop, set->members[i], events);
}

int
ev_clear_pending(struct ev_loop *loop, void *watcher)
{
	if (!ev_is_pending(watcher))
		return 0;
	struct et_ev_entry *entry = et_ev_entry_of(loop, watcher);
	((ev_watcher *)watcher)->pending = 0;
	entry->watcher = &loop->tombstone;
	return entry->events;
}

void
ev_invoke(struct ev_loop *loop, void *watcher, int revents)
{
	EV_CB_INVOKE((ev_watcher *)watcher, revents);
}

void
ev_invoke_pending(struct ev_loop *loop)
{
	for (;;) {
		struct et_ev_queue *queue = loop->highest;
		while (et_unlikely(queue->count == 0)) {
			if (queue == loop->queues)
				return;
			loop->highest = --queue;
		}
		const struct et_ev_entry *entry = &queue->entries[--queue->count];
		ev_watcher *watcher = entry->watcher;
		watcher->pending = 0;
		watcher->cb(loop, watcher, entry->events);
	}
}

unsigned int
ev_pending_count(struct ev_loop *loop)
{
	unsigned count = 0;
	for (int level = 0; level < ET_EV_PRIORITIES; level++)
		count += loop->queues[level].count;
	return count;
}
