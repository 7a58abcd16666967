#include "libev/index.h"

/* A map has no key 0. */
static uintptr_t
key_of(int number)
{
	return (uintptr_t)number << 1 | 1;
}

ev_watcher_list *
et_ev_index_find(const struct et_map *index, int number)
{
	const int64_t *head = et_map_find(index, key_of(number));
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a map's values are numbers. */
	return head ? (ev_watcher_list *)(intptr_t)*head : NULL;
}

static void
set_head(struct et_map *index, int number, const ev_watcher_list *head)
{
	if (head == NULL)
		et_map_erase(index, key_of(number));
	else if (!et_map_put(index, key_of(number), (intptr_t)head))
		et_ev_out_of_memory();
}

void
et_ev_index_add(struct et_map *index, int number, void *watcher)
{
	ev_watcher_list *head = et_ev_index_find(index, number);
	et_ev_list_add(&head, watcher);
	set_head(index, number, head);
}

bool
et_ev_index_remove(struct et_map *index, int number, const void *watcher)
{
	ev_watcher_list *head = et_ev_index_find(index, number);
	et_ev_list_remove(&head, watcher);
	set_head(index, number, head);
	return head == NULL;
}
