/* ev_verify: finds watchers that were moved, freed or set up again while in use. */
#include "libev/deadline.h"

static void
expect(bool holds, const char *kind)
{
	et_ev_require(holds, "ev_verify: %s watcher was changed while in use", kind);
}

static void
verify_queue(struct ev_loop *loop, int level)
{
	const struct et_ev_queue *queue = &loop->queues[level];
	for (int i = 0; i < queue->count; i++) {
		const ev_watcher *watcher = queue->entries[i].watcher;
		expect(watcher == &loop->tombstone ||
		               (watcher->pending == i + 1 &&
		                et_ev_clamp_priority(watcher->priority) == level + EV_MINPRI),
		       "a pending");
	}
}

static void
verify_set(const struct et_ev_set *set, const char *kind)
{
	for (int i = 0; i < set->count; i++)
		expect(set->members[i]->active == i + 1, kind);
}

static void
verify_heap(const struct et_timers *heap, const char *kind)
{
	for (int i = 0; i < heap->count; i++) {
		const ev_watcher_time *watcher = et_ev_scheduled(heap, i);
		expect(watcher == NULL ||
		               (watcher->active == ET_TIMERS_ROOT + i &&
		                heap->heap[watcher->active].key <= et_ev_key(watcher->at)),
		       kind);
	}
}

/* `number_at` is where each member holds `number`. A watcher started twice makes a cycle, which
 * the slower of two walkers finds. */
static void
verify_list(const ev_watcher_list *next, size_t number_at, int number, const char *kind)
{
	const ev_watcher_list *slow = next;
	for (unsigned step = 0; next != NULL; step++) {
		expect(next->active && *(const int *)((const char *)next + number_at) == number,
		       kind);
		next = next->next;
		slow = step % 2 ? slow->next : slow;
		expect(next == NULL || next != slow, kind);
	}
}

void
ev_verify(struct ev_loop *loop)
{
	for (int level = 0; level < ET_EV_PRIORITIES; level++) {
		verify_queue(loop, level);
		verify_set(&loop->idles[level], "an idle");
	}
	verify_set(&loop->prepares, "a prepare");
	verify_set(&loop->checks, "a check");
	verify_set(&loop->forks, "a fork");
	verify_set(&loop->cleanups, "a cleanup");
	verify_set(&loop->asyncs, "an async");
	verify_set(&loop->stats, "a stat");
	verify_heap(&loop->engine.timers, "a timer");
	verify_heap(&loop->periodics, "a periodic");
	ET_FOREACH_FD(fd, &loop->engine.fds)
		verify_list(et_fdtable_slot(&loop->engine.fds, fd)->watchers, offsetof(ev_io, fd),
		            fd, "an io");
	for (int number = 1; number < ET_NSIG; number++)
		verify_list(loop->signals[number], offsetof(ev_signal, signum), number, "a signal");
}
