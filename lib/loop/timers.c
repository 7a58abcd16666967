#include "loop/timers.h"

#include <limits.h>

#include "sys/alloc.h"

enum { ROOT = ET_TIMERS_ROOT, ARITY = ET_TIMERS_ARITY };

static size_t
first_child_of(size_t position)
{
	return ARITY * (position - ROOT) + ROOT + 1;
}

static void
place(struct et_timer *heap, size_t position, struct et_timer timer)
{
	heap[position] = timer;
	*timer.position = (int)position;
}

void
et_timers_free(struct et_timers *timers)
{
	et_free(timers->heap);
}

/* Grows by half, so that a timer never costs more than 24 bytes here. */
bool
et_timers_grow(struct et_timers *timers, int more)
{
	int64_t room = ET_MAX((int64_t)timers->count + more, timers->room * INT64_C(3) / 2 + 8);
	struct et_timer *heap =
		room < INT_MAX - ROOT ? et_realloc(timers->heap, ROOT + room, sizeof *heap) : NULL;
	if (heap == NULL)
		return false;
	timers->heap = heap;
	timers->room = (int)room;
	return true;
}

void
et_timers_sift_up(struct et_timers *timers, int position, struct et_timer timer)
{
	struct et_timer *heap = timers->heap;
	while (position > ROOT && heap[et_timers_parent(position)].key > timer.key) {
		place(heap, position, heap[et_timers_parent(position)]);
		position = et_timers_parent(position);
	}
	place(heap, position, timer);
}

/* Written without branches, which random deadlines would mispredict. */
static size_t
least_of_four(const struct et_timer *heap, size_t first)
{
	const struct et_timer *four = &heap[first];
	size_t left = four[1].key < four[0].key, right = 2 + (four[3].key < four[2].key);
	size_t take_right =
		-(size_t)(ET_MIN(four[2].key, four[3].key) < ET_MIN(four[0].key, four[1].key));
	return first + (left ^ ((left ^ right) & take_right));
}

static size_t
least_of_rest(const struct et_timer *heap, size_t first, size_t end)
{
	size_t least = first;
	for (size_t i = first + 1; i < end; i++)
		least = heap[i].key < heap[least].key ? i : least;
	return least;
}

/* With no branch to predict, the processor cannot fetch ahead by itself. */
static inline ET_ALWAYS_INLINE void
prefetch_grandchildren(const struct et_timer *heap, size_t first_child, size_t end)
{
	size_t first = first_child_of(first_child);
	if (first + ARITY * ARITY > end)
		return;
	__builtin_prefetch(&heap[first]);
	__builtin_prefetch(&heap[first + ARITY]);
	__builtin_prefetch(&heap[first + 2 * ARITY]);
	__builtin_prefetch(&heap[first + 3 * ARITY]);
}

/* A timer that comes next to the top will soon be asked for its deadline, and run. What that takes
 * lies around its position. */
static inline ET_ALWAYS_INLINE void
prefetch_owner(const int *position)
{
	__builtin_prefetch((const char *)position - 32);
	__builtin_prefetch((const char *)position + 16);
	__builtin_prefetch((const char *)position + 80);
}

void
et_timers_sift_down(struct et_timers *timers, int position, struct et_timer timer)
{
	struct et_timer *heap = timers->heap;
	size_t end = ROOT + timers->count, at = position;
	for (size_t first; (first = first_child_of(at)) < end;) {
		prefetch_grandchildren(heap, first, end);
		size_t child = et_likely(first + ARITY <= end) ? least_of_four(heap, first)
		                                               : least_of_rest(heap, first, end);
		if (heap[child].key >= timer.key)
			break;
		if (at <= ROOT + ARITY)
			prefetch_owner(heap[child].position);
		place(heap, at, heap[child]);
		at = child;
	}
	place(heap, at, timer);
}

void
et_timers_close_hole(struct et_timers *timers)
{
	int hole = timers->hole, last = ROOT + --timers->count;
	timers->hole = 0;
	if (hole == last)
		return;
	if (timers->heap[last].key < timers->heap[hole].key)
		et_timers_sift_up(timers, hole, timers->heap[last]);
	else
		et_timers_sift_down(timers, hole, timers->heap[last]);
}

/* Gives up, leaving some permutation, once it has made a few moves per timer. */
static bool
sort_if_nearly_sorted(struct et_timer *timers, int count)
{
	int64_t moves_left = 4 * (int64_t)count + 64;
	int sorted = 1;
	while (sorted < count && timers[sorted - 1].key <= timers[sorted].key)
		sorted++;
	for (int i = sorted; i < count && moves_left > 0; i++) {
		struct et_timer timer = timers[i];
		int at = i;
		for (; at > 0 && timers[at - 1].key > timer.key; at--)
			timers[at] = timers[at - 1];
		timers[at] = timer;
		moves_left -= i - at;
	}
	return moves_left > 0;
}

/* Sorts by key, in place. `timers` lies past the root of a heap; their positions are spoilt. */
void
et_timers_sort(struct et_timer *timers, int count)
{
	if (sort_if_nearly_sorted(timers, count))
		return;

	/* A heapsort on inverted keys, so that the greatest is popped first and lands last. */
	struct et_timers rest = { .heap = timers - ROOT, .count = count };
	for (int i = count - 1; i >= 0; i--)
		et_timers_sift_down(&rest, ROOT + i,
		                    (struct et_timer){ ~timers[i].key, timers[i].position });
	while (rest.count > 0) {
		struct et_timer greatest = { ~timers[0].key, timers[0].position };
		et_timers_pop(&rest);
		timers[rest.count] = greatest;
	}
}
