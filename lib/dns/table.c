#include "dns/table.h"

#include "sys/alloc.h"
#include "wire/dns_name.h"

enum { GROWTH = 4 };

/* FNV-1a, with its upper half mixed into the bits that choose a bucket. */
uint32_t
et_dns_hash_name(struct et_span name)
{
	uint32_t hash = 2166136261U;
	for (size_t i = 0; i < name.len; i++)
		hash = (hash ^ et_dns_fold((uint8_t)name.data[i])) * 16777619U;
	return hash ^ hash >> 16;
}

static struct et_dns_entry **
bucket_of(struct et_dns_table *table, size_t hash)
{
	return table->buckets ? &table->buckets[hash & table->mask] : &table->only_bucket;
}

static void
push(struct et_dns_entry **bucket, struct et_dns_entry *entry)
{
	entry->next = *bucket;
	*bucket = entry;
}

static struct et_dns_entry *
pop(struct et_dns_entry **bucket)
{
	struct et_dns_entry *entry = *bucket;
	if (entry != NULL)
		*bucket = entry->next;
	return entry;
}

static void
grow(struct et_dns_table *table)
{
	size_t size = (table->mask + 1) * GROWTH;
	struct et_dns_entry **buckets = et_calloc(size, sizeof(struct et_dns_entry *)), *entry;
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
et_dns_table_add(struct et_dns_table *table, struct et_dns_entry *entry, uint32_t hash)
{
	if (table->count++ > table->mask)
		grow(table);
	entry->hash = hash;
	push(bucket_of(table, hash), entry);
}

void
et_dns_table_remove(struct et_dns_table *table, struct et_dns_entry *entry)
{
	struct et_dns_entry **link = bucket_of(table, entry->hash);
	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	table->count--;
}

void
et_dns_table_clear(struct et_dns_table *table, void (*release)(struct et_dns_entry *))
{
	struct et_dns_entry *entry;
	for (size_t i = 0; i <= table->mask; i++)
		while ((entry = pop(bucket_of(table, i))) != NULL)
			release(entry);
	et_free(table->buckets);
	*table = (struct et_dns_table){ 0 };
}
