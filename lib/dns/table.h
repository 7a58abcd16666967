/* A hash table of entries that its user embeds and compares. All zeros is an empty one. */
#ifndef ET_DNS_TABLE_H
#define ET_DNS_TABLE_H

#include "sys/compiler.h"
#include "wire/span.h"

struct et_dns_entry {
	struct et_dns_entry *next;
	uint32_t hash;
};

struct et_dns_table {
	struct et_dns_entry **buckets;
	struct et_dns_entry *only_bucket; /* Serves until there are `buckets`. */
	size_t mask, count;
};

/* The same for every letter case. */
uint32_t et_dns_hash_name(struct et_span name);

/* Cannot fail: without memory to grow, the table only gets slower. */
void et_dns_table_add(struct et_dns_table *table, struct et_dns_entry *entry, uint32_t hash);
void et_dns_table_remove(struct et_dns_table *table, struct et_dns_entry *entry);

/* The next entry with this hash after `previous`, or the first if that is NULL. */
static inline struct et_dns_entry *
et_dns_table_find(const struct et_dns_table *table, uint32_t hash, struct et_dns_entry *previous)
{
	struct et_dns_entry *entry = previous         ? previous->next
	                             : table->buckets ? table->buckets[hash & table->mask]
	                                              : table->only_bucket;
	while (entry != NULL && entry->hash != hash)
		entry = entry->next;
	return entry;
}

/* Hands each entry to `release`, which may be NULL if there are none, and frees the buckets. */
void et_dns_table_clear(struct et_dns_table *table, void (*release)(struct et_dns_entry *));

#endif
