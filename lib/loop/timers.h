/* A 4-ary min-heap of deadlines, in whatever unit the caller keeps time.
 *
 * A timer is known by an int of its own, where the heap keeps its position (never 0). Its owner
 * keeps the true deadline, of which the heap holds only a lower bound. So the usual fates of a
 * timer cost no sifting: putting it off changes nothing here, and removing it leaves a hole for the
 * next one to take. An entry is corrected as its time draws near. */
#ifndef ET_LOOP_TIMERS_H
#define ET_LOOP_TIMERS_H

#include "sys/compiler.h"

/* With the root here, four siblings share a cache line in a large malloc block. */
enum { ET_TIMERS_ROOT = 2, ET_TIMERS_ARITY = 4 };

struct et_timer {
	int64_t key;
	int *position;
};

/* All zero is an empty heap. It must not move once in use. */
struct et_timers {
	struct et_timer *heap;
	int count, room;
	int hole; /* The position of the one entry that belongs to no timer, or 0. */
};

/* Asks a timer's owner for its true deadline, or for its rank among equals. */
typedef int64_t et_timer_key_fn(const int *position);

void et_timers_free(struct et_timers *timers);
bool et_timers_grow(struct et_timers *timers, int more);
void et_timers_sift_up(struct et_timers *timers, int position, struct et_timer timer);
void et_timers_sift_down(struct et_timers *timers, int position, struct et_timer timer);
void et_timers_close_hole(struct et_timers *timers);
void et_timers_sort(struct et_timer *timers, int count);

/* The root's is a place before it, which holds no timer. */
static inline int
et_timers_parent(int position)
{
	return (int)((unsigned)(position - ET_TIMERS_ROOT - 1 + ET_TIMERS_ARITY) /
	             ET_TIMERS_ARITY) +
	       ET_TIMERS_ROOT - 1;
}

/* Makes sure that `more` adds will succeed. */
static inline bool
et_timers_reserve(struct et_timers *timers, int more)
{
	return et_likely(more <= timers->room - timers->count) || et_timers_grow(timers, more);
}

/* Call when a timer's deadline changes. An entry that is about to reach the top is corrected here,
 * or a million of them could fall to one turn of the loop. */
static inline void
et_timers_move(struct et_timers *timers, int *position, int64_t deadline, int64_t now)
{
	int64_t key = timers->heap[*position].key;
	/* In a large heap the entry and its parent are each a cache miss, and so these overlap. */
	__builtin_prefetch(&timers->heap[et_timers_parent(*position)]);
	if (deadline < key)
		et_timers_sift_up(timers, *position, (struct et_timer){ deadline, position });
	else if (et_unlikely(key - now < (deadline - now) >> 2))
		et_timers_sift_down(timers, *position, (struct et_timer){ deadline, position });
}

static inline void
et_timers_add(struct et_timers *timers, int *position, int64_t deadline, int64_t now)
{
	if (timers->hole == 0) {
		et_timers_sift_up(timers, ET_TIMERS_ROOT + timers->count++,
		                  (struct et_timer){ deadline, position });
		return;
	}
	*position = timers->hole;
	timers->hole = 0;
	timers->heap[*position].position = position;
	et_timers_move(timers, position, deadline, now);
}

/* The timer's memory is not touched again. */
static inline void
et_timers_remove(struct et_timers *timers, const int *position)
{
	if (timers->hole != 0)
		et_timers_close_hole(timers);
	timers->hole = *position;
	timers->heap[*position].position = &timers->hole;
}

/* Removes the entry that et_timers_first gave, and returns its timer. */
static inline int *
et_timers_pop(struct et_timers *timers)
{
	int *position = timers->heap[ET_TIMERS_ROOT].position;
	if (--timers->count > 0)
		et_timers_sift_down(timers, ET_TIMERS_ROOT,
		                    timers->heap[ET_TIMERS_ROOT + timers->count]);
	return position;
}

/* The top entry, or NULL. No timer is due before its key. If that is `horizon` or sooner, it is the
 * true deadline of the earliest timer. */
static inline ET_ALWAYS_INLINE const struct et_timer *
et_timers_first(struct et_timers *timers, int64_t horizon, et_timer_key_fn *deadline_of)
{
	while (timers->count > 0) {
		struct et_timer *top = &timers->heap[ET_TIMERS_ROOT];
		if (timers->hole == ET_TIMERS_ROOT) {
			et_timers_close_hole(timers);
			continue;
		}
		int64_t deadline = top->key > horizon ? top->key : deadline_of(top->position);
		if (deadline <= top->key) /* Less, if a program wrote to a running timer. */
			return top;
		et_timers_sift_down(timers, ET_TIMERS_ROOT,
		                    (struct et_timer){ deadline, top->position });
	}
	return NULL;
}

/* Timers that were added together lie in order at the end of the heap. Those that equal the top can
 * leave with no sifting, and keep their places. Returns how many. */
static inline ET_ALWAYS_INLINE int
et_timers_take_last_equals(struct et_timers *timers, et_timer_key_fn *deadline_of,
                           et_timer_key_fn *rank_of)
{
	struct et_timer *top = &timers->heap[ET_TIMERS_ROOT], *last = top + timers->count - 1;
	int64_t deadline = top->key;
	int taken = 0;
	for (; last->key == deadline && last > top && deadline_of(last->position) == deadline;
	     last--) {
		last->key = rank_of(last->position);
		taken++;
	}
	timers->count -= taken;
	return taken;
}

/* Removes all the timers that share the earliest deadline, if it is `now` or sooner. Returns how
 * many; *due lists them by rising rank, and lasts until the heap is next changed. */
static inline ET_ALWAYS_INLINE int
et_timers_take_due(struct et_timers *timers, int64_t now, et_timer_key_fn *deadline_of,
                   et_timer_key_fn *rank_of, struct et_timer **due)
{
	/* Each pop frees the heap's last place, which then holds the timer. A hole would free
	 * another. */
	if (timers->count == 0 || timers->heap[ET_TIMERS_ROOT].key > now)
		return 0;
	if (timers->hole != 0)
		et_timers_close_hole(timers);

	int taken = 0;
	const struct et_timer *top;
	while ((top = et_timers_first(timers, now, deadline_of)) != NULL && top->key <= now) {
		now = top->key;
		taken += et_timers_take_last_equals(timers, deadline_of, rank_of);
		int *position = et_timers_pop(timers);
		*due = &timers->heap[ET_TIMERS_ROOT + timers->count];
		**due = (struct et_timer){ rank_of(position), position };
		taken++;
	}
	if (taken > 1)
		et_timers_sort(*due, taken);
	return taken;
}

#endif
