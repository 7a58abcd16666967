/* Lists of watchers, found by a number. */
#ifndef ET_LIBEV_INDEX_H
#define ET_LIBEV_INDEX_H

#include "libev/watcher.h"

/* NULL if none has that number. */
ev_watcher_list *et_ev_index_find(const struct et_map *index, int number);

void et_ev_index_add(struct et_map *index, int number, void *watcher);

/* True if it was the last with that number. */
bool et_ev_index_remove(struct et_map *index, int number, const void *watcher);

#endif
