/* The hash table. Its user embeds an entry in each item and compares keys itself; the table knows
 * only hashes. All zeros is an empty table.
 *
 * The hashes have no secret seed, so a peer must not be able to choose many of the keys. */
#ifndef ET_SYS_HASH_H
#define ET_SYS_HASH_H

#include "sys/compiler.h"

struct et_hash_entry {
	struct et_hash_entry *next;
	uint32_t hash;
};

struct et_hash_table {
	struct et_hash_entry **buckets;
	struct et_hash_entry *only_bucket; /* Serves until there are `buckets`. */
	size_t mask, count;
};

/* The same for every case of ASCII letters, so it suits keys that are compared either way. */
uint32_t et_hash_text(const char *text, size_t len);

static inline uint32_t
et_hash_pointer(const void *pointer)
{
	return (uint32_t)((uintptr_t)pointer * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* Cannot fail: without memory to grow, the table only gets slower. */
void et_hash_add(struct et_hash_table *table, struct et_hash_entry *entry, uint32_t hash);
void et_hash_remove(struct et_hash_table *table, struct et_hash_entry *entry);

/* The next entry with this hash after `previous`, or the first if that is NULL. */
struct et_hash_entry *et_hash_find(const struct et_hash_table *table, uint32_t hash,
                                   const struct et_hash_entry *previous);

/* Hands each entry to `release`, which may be NULL if there are none, and frees the buckets. */
void et_hash_clear(struct et_hash_table *table, void (*release)(struct et_hash_entry *));

#endif
