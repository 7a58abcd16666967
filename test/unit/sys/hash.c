/* The hash table and the map, each against a plain array that says what it should hold. */
#include "sys/hash.h"
#include "support/test.h"
#include "sys/hooks.h"
#include "sys/map.h"

enum { ITEMS = 600, STEPS = 20000 };

static struct item {
	struct et_hash_entry entry;
	bool added;
} items[ITEMS];
static struct et_hash_table table;

/* Three items share each hash. */
static uint32_t
hash_of(const struct item *item)
{
	return et_hash_pointer(&items[(item - items) / 3]);
}

static int
times_found(const struct item *item)
{
	int times = 0;
	for (struct et_hash_entry *at = NULL; (at = et_hash_find(&table, hash_of(item), at));) {
		ck_assert_uint_eq(at->hash, hash_of(item));
		times += at == &item->entry;
	}
	return times;
}

static void
release(struct et_hash_entry *entry)
{
	struct item *item = ET_CONTAINER_OF(entry, struct item, entry);
	ck_assert(item->added);
	item->added = false;
}

static void *
refuse(size_t size)
{
	return NULL;
}

TEST_EACH(the_table_holds_what_was_added_with_or_without_memory_to_grow, 2)
{
	et_hooks.memory.malloc = _i ? refuse : NULL;
	uint64_t seed = 1;
	for (int step = 0; step < STEPS; step++) {
		struct item *item = &items[random_below(&seed, ITEMS)];
		ck_assert_int_eq(times_found(item), item->added);
		if (item->added)
			et_hash_remove(&table, &item->entry);
		else
			et_hash_add(&table, &item->entry, hash_of(item));
		item->added = !item->added;
	}
	ck_assert(_i ? table.mask == 0 : table.count <= table.mask + 1);

	et_hash_clear(&table, release);
	for (int i = 0; i < ITEMS; i++)
		ck_assert(!items[i].added && times_found(&items[i]) == 0);
}

TEST(a_table_that_stays_small_does_not_grow)
{
	for (int step = 0; step < STEPS; step++) {
		et_hash_add(&table, &items[0].entry, step);
		et_hash_remove(&table, &items[0].entry);
	}
	ck_assert_ptr_null(table.buckets);
}

TEST(text_hashes_ignore_letter_case_and_nothing_else)
{
	ck_assert_uint_eq(et_hash_text("Example.ORG", 11), et_hash_text("eXAMPLE.org!", 11));
	ck_assert_uint_ne(et_hash_text("ab", 2), et_hash_text("ba", 2));
	ck_assert_uint_ne(et_hash_text("[", 1), et_hash_text("{", 1));
}

TEST(the_map_holds_the_last_value_of_each_key)
{
	static int64_t expected[ITEMS]; /* 0: absent. */
	struct et_map map = { 0 };
	uint64_t seed = 2;
	for (int step = 1; step < STEPS; step++) {
		uint32_t i = random_below(&seed, ITEMS);
		uintptr_t key = (uintptr_t)&expected[i];
		const int64_t *value = et_map_find(&map, key);
		ck_assert_int_eq(value ? *value : 0, expected[i]);
		expected[i] = random_below(&seed, 2) ? step : 0;
		if (expected[i] != 0)
			ck_assert(et_map_put(&map, key, step));
		else
			et_map_erase(&map, key);
	}
	size_t present = 0;
	for (int i = 0; i < ITEMS; i++)
		present += expected[i] != 0;
	ck_assert_uint_eq(map.count, present);
	et_map_clear(&map);
}
