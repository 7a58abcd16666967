/* What every type of watcher does: become pending or active, and join a list or a set. */
#ifndef ET_LIBEV_WATCHER_H
#define ET_LIBEV_WATCHER_H

#include "libev/state.h"

/* The entry of a pending watcher. */
struct et_ev_entry *et_ev_entry_of(struct ev_loop *loop, const ev_watcher *watcher);

/* Feeds a watcher that is pending already, has a priority out of range or finds its queue full. */
void et_ev_feed_slowly(struct ev_loop *loop, ev_watcher *watcher, int events);

/* Feeds the members in order, so the last runs first. */
void et_ev_feed_all(struct ev_loop *loop, const struct et_ev_set *set, int events);

/* Start and stop for a type whose active watchers are just a set. False if nothing changed. */
bool et_ev_start_in_set(struct ev_loop *loop, struct et_ev_set *set, void *watcher);
bool et_ev_stop_in_set(struct ev_loop *loop, struct et_ev_set *set, void *watcher);

static inline int
et_ev_clamp_priority(int priority)
{
	return ET_MAX(EV_MINPRI, ET_MIN(priority, EV_MAXPRI));
}

static inline void
et_ev_push(struct ev_loop *loop, struct et_ev_queue *queue, ev_watcher *watcher, int events)
{
	int place = queue->count;
	struct et_ev_entry *entry = &queue->entries[place];
	entry->watcher = watcher;
	entry->events = events;
	watcher->pending = queue->count = place + 1;
	if (queue > loop->highest)
		loop->highest = queue;
}

static inline void
et_ev_feed(struct ev_loop *loop, void *any, int events)
{
	ev_watcher *watcher = any;
	unsigned level = (unsigned)watcher->priority - EV_MINPRI;
	if (et_likely(!watcher->pending && level < ET_EV_PRIORITIES &&
	              loop->queues[level].count < loop->queues[level].room))
		et_ev_push(loop, &loop->queues[level], watcher, events);
	else
		et_ev_feed_slowly(loop, watcher, events);
}

static inline void
et_ev_unfeed(struct ev_loop *loop, void *watcher)
{
	if (et_unlikely(ev_is_pending(watcher)))
		ev_clear_pending(loop, watcher);
}

/* `place` is not 0. */
static inline void
et_ev_activate(struct ev_loop *loop, void *any, int place)
{
	ev_watcher *watcher = any;
	if (et_unlikely((unsigned)watcher->priority - EV_MINPRI >= ET_EV_PRIORITIES))
		watcher->priority = et_ev_clamp_priority(watcher->priority);
	watcher->active = place;
	loop->references++;
}

static inline void
et_ev_deactivate(struct ev_loop *loop, void *any)
{
	((ev_watcher *)any)->active = 0;
	loop->references--;
}

static inline void
et_ev_set_add(struct et_ev_set *set, void *watcher)
{
	if (et_unlikely(set->count == set->room))
		set->members = et_ev_grow(set->members, &set->room, set->count, sizeof(void *));
	set->members[set->count++] = watcher;
}

static inline bool
et_ev_set_has(const struct et_ev_set *set, const void *watcher)
{
	int place = ev_is_active(watcher);
	return place > 0 && place <= set->count && set->members[place - 1] == watcher;
}

static inline void
et_ev_list_add(ev_watcher_list **head, void *any)
{
	ev_watcher_list *watcher = any;
	watcher->next = *head;
	*head = watcher;
}

static inline void
et_ev_list_remove(ev_watcher_list **link, const void *watcher)
{
	while (*link != NULL && *link != watcher)
		link = &(*link)->next;
	if (*link != NULL)
		*link = (*link)->next;
}

#endif
