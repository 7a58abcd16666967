/* Lists of watchers, found by a number. */
#ifndef ET_LIBEV_INDEX_H
#define ET_LIBEV_INDEX_H

#include "libev/watcher.h"

/* A map has no key 0. */
static inline uintptr_t
et_ev_index_key(int number)
{
	return (uintptr_t)number << 1 | 1;
}

static inline ev_watcher_list *
et_ev_index_find(const struct et_map *index, int number)
{
	const int64_t *head = et_map_find(index, et_ev_index_key(number));
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a map's values are numbers. */
	return head ? (ev_watcher_list *)(intptr_t)*head : NULL;
}

static inline void
et_ev_index_set(struct et_map *index, int number, const ev_watcher_list *head)
{
	if (head == NULL)
		et_map_erase(index, et_ev_index_key(number));
	else if (!et_map_put(index, et_ev_index_key(number), (intptr_t)head))
		et_ev_out_of_memory();
}

static inline void
et_ev_index_add(struct et_map *index, int number, void *watcher)
{
	ev_watcher_list *head = et_ev_index_find(index, number);
	et_ev_list_add(&head, watcher);
	et_ev_index_set(index, number, head);
}

/* True if it was the last with that number. */
static inline bool
et_ev_index_remove(struct et_map *index, int number, const void *watcher)
{
	ev_watcher_list *head = et_ev_index_find(index, number);
	et_ev_list_remove(&head, watcher);
	et_ev_index_set(index, number, head);
	return head == NULL;
}

#endif
