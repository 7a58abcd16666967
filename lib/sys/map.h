/* A hash table from addresses to numbers. All zero is an empty one. */
#ifndef ET_SYS_MAP_H
#define ET_SYS_MAP_H

#include "sys/compiler.h"

struct et_map_entry {
	uintptr_t key; /* 0: unused. */
	int64_t value;
};

struct et_map {
	struct et_map_entry *entries;
	size_t count, room; /* The room is a power of two. */
};

/* The value's place, good until the map next changes, or NULL if the key is absent. */
int64_t *et_map_find(const struct et_map *map, uintptr_t key);

/* Adds or replaces. False if memory ran out. */
bool et_map_put(struct et_map *map, uintptr_t key, int64_t value);

void et_map_erase(struct et_map *map, uintptr_t key);

/* Empties it and frees its memory. */
void et_map_clear(struct et_map *map);

#endif
