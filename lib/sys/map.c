#include "sys/map.h"

#include "sys/alloc.h"

static size_t
home_of(const struct et_map *map, uintptr_t key)
{
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->room - 1);
}

/* Where the key is, or else where it would go. */
static struct et_map_entry *
probe(const struct et_map *map, uintptr_t key)
{
	size_t at = home_of(map, key);
	while (map->entries[at].key != 0 && map->entries[at].key != key)
		at = (at + 1) & (map->room - 1);
	return &map->entries[at];
}

int64_t *
et_map_find(const struct et_map *map, uintptr_t key)
{
	struct et_map_entry *entry = map->count ? probe(map, key) : NULL;
	return entry && entry->key ? &entry->value : NULL;
}

static bool
grow(struct et_map *map)
{
	struct et_map grown = { .count = map->count, .room = ET_MAX(2 * map->room, 16) };
	grown.entries = et_calloc(grown.room, sizeof *grown.entries);
	if (grown.entries == NULL)
		return false;
	for (size_t i = 0; i < map->room; i++) {
		if (map->entries[i].key != 0)
			*probe(&grown, map->entries[i].key) = map->entries[i];
	}
	et_free(map->entries);
	*map = grown;
	return true;
}

bool
et_map_put(struct et_map *map, uintptr_t key, int64_t value)
{
	if (2 * map->count >= map->room && et_map_find(map, key) == NULL && !grow(map))
		return false;
	struct et_map_entry *entry = probe(map, key);
	map->count += entry->key == 0;
	*entry = (struct et_map_entry){ key, value };
	return true;
}

void
et_map_erase(struct et_map *map, uintptr_t key)
{
	if (et_map_find(map, key) == NULL)
		return;

	/* Entries that were pushed past the gap move back, so that no search stops short of them.
	 */
	struct et_map_entry *entries = map->entries;
	size_t mask = map->room - 1, gap = probe(map, key) - entries;
	for (size_t at = (gap + 1) & mask; entries[at].key != 0; at = (at + 1) & mask) {
		if (((at - home_of(map, entries[at].key)) & mask) >= ((at - gap) & mask)) {
			entries[gap] = entries[at];
			gap = at;
		}
	}
	entries[gap].key = 0;
	map->count--;
}

void
et_map_clear(struct et_map *map)
{
	et_free(map->entries);
	*map = (struct et_map){ 0 };
}
