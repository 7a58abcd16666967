/* What timers and periodics share. `at` is the true deadline and `active` the place in a heap. */
#ifndef ET_LIBEV_DEADLINE_H
#define ET_LIBEV_DEADLINE_H

#include <math.h>

#include "libev/watcher.h"

/* The heaps count in ticks of about 4 ns, which reach five centuries either way. */
#define ET_EV_TICKS_PER_S 0x1p28
#define ET_EV_FARTHEST 0x1.fp33

static inline int64_t
et_ev_key(ev_tstamp time)
{
	time = time < ET_EV_FARTHEST ? time : ET_EV_FARTHEST;
	time = time > -ET_EV_FARTHEST ? time : -ET_EV_FARTHEST;
	return (int64_t)(time * ET_EV_TICKS_PER_S);
}

static inline void *
et_ev_watcher_at(const int *position)
{
	return ET_CONTAINER_OF(position, ev_watcher_time, active);
}

static inline int64_t
et_ev_deadline_of(const int *position)
{
	return et_ev_key(((ev_watcher_time *)et_ev_watcher_at(position))->at);
}

static inline void
et_ev_schedule(struct ev_loop *loop, struct et_timers *heap, void *any, int64_t now)
{
	ev_watcher_time *watcher = any;
	if (!et_timers_reserve(heap, 1))
		et_ev_out_of_memory();
	et_ev_activate(loop, watcher, 1);
	et_timers_add(heap, &watcher->active, et_ev_key(watcher->at), now);
}

/* The earliest watcher whose deadline is before `now`, not at it; or NULL. It stays in the heap. */
static inline void *
et_ev_first_due(struct et_timers *heap, int64_t now)
{
	const struct et_timer *top = et_timers_first(heap, now - 1, et_ev_deadline_of);
	return top != NULL && top->key < now ? et_ev_watcher_at(top->position) : NULL;
}

/* The time from `now` to the earliest deadline. */
static inline ev_tstamp
et_ev_time_left(struct et_timers *heap, int64_t now)
{
	const struct et_timer *top = et_timers_first(heap, INT64_MAX, et_ev_deadline_of);
	return top ? (ev_tstamp)(top->key - now) / ET_EV_TICKS_PER_S : INFINITY;
}

/* Empties loop->due from its end, so that the earliest runs first. */
static inline void
et_ev_feed_due(struct ev_loop *loop, int events)
{
	for (int i = loop->due.count; i-- > 0;)
		et_ev_feed(loop, loop->due.members[i], events);
	loop->due.count = 0;
}

/* The watcher at one of a heap's `count` indexes, or NULL for the place that a removal left empty.
 */
static inline void *
et_ev_scheduled(const struct et_timers *heap, int index)
{
	int position = ET_TIMERS_ROOT + index;
	return position == heap->hole ? NULL : et_ev_watcher_at(heap->heap[position].position);
}

#endif
