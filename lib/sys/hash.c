#include "sys/hash.h"

#include "sys/alloc.h"
#include "sys/text.h"

enum { GROWTH = 4 };

/* FNV-1a, with its upper half mixed into the bits that choose a bucket. */
uint32_t
et_hash_text(const char *text, size_t len)
{
	uint32_t hash = 2166136261U;
	for (size_t i = 0; i < len; i++)
		hash = (hash ^ (uint8_t)et_to_lower(text[i])) * 16777619U;
	return hash ^ hash >> 16;
}

static struct et_hash_entry **
bucket_of(struct et_hash_table *table, size_t hash)
{
	return table->buckets ? &table->buckets[hash & table->mask] : &table->only_bucket;
}

static void
push(struct et_hash_entry **bucket, struct et_hash_entry *entry)
{
	entry->next = *bucket;
	*bucket = entry;
}

static struct et_hash_entry *
pop(struct et_hash_entry **bucket)
{
	struct et_hash_entry *entry = *bucket;
	if (entry != NULL)
		*bucket = entry->next;
	return entry;
}

static void
grow(struct et_hash_table *table)
{
	size_t size = (table->mask + 1) * GROWTH;
	struct et_hash_entry **buckets = et_calloc(size, sizeof(struct et_hash_entry *)), *entry;
	if (buckets == NULL)
		return;
	for (size_t i = 0; i <= table->mask; i++)
		while ((entry = pop(bucket_of(table, i))) != NULL)
			push(&buckets[entry->hash & (size - 1)], entry);
	et_free(table->buckets);
	table->buckets = buckets;
	table->mask = size - 1;
}

void
et_hash_add(struct et_hash_table *table, struct et_hash_entry *entry, uint32_t hash)
{
	if (table->count++ > table->mask)
		grow(table);
	entry->hash = hash;
	push(bucket_of(table, hash), entry);
}

void
et_hash_remove(struct et_hash_table *table, struct et_hash_entry *entry)
{
	struct et_hash_entry **link = bucket_of(table, entry->hash);
	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	table->count--;
}

struct et_hash_entry *
et_hash_find(const struct et_hash_table *table, uint32_t hash, const struct et_hash_entry *previous)
{
	struct et_hash_entry *entry =
		previous ? previous->next : *bucket_of((struct et_hash_table *)table, hash);
	while (entry != NULL && entry->hash != hash)
		entry = entry->next;
	return entry;
}

void
et_hash_clear(struct et_hash_table *table, void (*release)(struct et_hash_entry *))
{
	struct et_hash_entry *entry;
	for (size_t i = 0; i <= table->mask; i++)
		while ((entry = pop(bucket_of(table, i))) != NULL)
			release(entry);
	et_free(table->buckets);
	*table = (struct et_hash_table){ 0 };
}
