/* Storage. A chain is one extent of a buffer, with whatever keeps its bytes alive. */
#ifndef ET_BUFFER_CHAIN_H
#define ET_BUFFER_CHAIN_H

#include <stdatomic.h>

#include <event2/buffer.h>

#include "sys/cache.h"

enum et_chain_kind {
	ET_CHAIN_OWN,       /* The bytes follow the header. Only this kind has room to write in. */
	ET_CHAIN_REFERENCE, /* They are the program's. */
	ET_CHAIN_FILE, /* They are a segment's, and `bytes` is NULL if they are not in memory. */
	ET_CHAIN_VIEW, /* They are another chain's. */
};

struct et_chain {
	struct et_chain *next;
	unsigned char *bytes;
	size_t start, end, capacity; /* The contents are bytes[start] to bytes[end - 1]. */
	uint8_t kind;
	uint8_t free_list; /* Where it goes when it is freed, or ET_FREE_LIST_NONE. */
	uint8_t growth; /* How many chains in a row have overflowed into one another up to here. */
	bool for_sendfile : 1; /* It was added to a buffer that drains to a descriptor. */
	bool shown : 1;        /* The program has had an address or a position in it. */
	atomic_uint holders;   /* Its views plus its buffer; but 0 until it first has a view. */
};

/* A chain of any kind but OWN. */
struct et_foreign_chain {
	struct et_chain chain;
	union {
		struct {
			evbuffer_ref_cleanup_cb cleanup;
			void *arg;
		};
		struct {
			struct evbuffer_file_segment *segment;
			ev_off_t offset; /* Of bytes[0] in the segment. */
			struct et_window *window;
			unsigned char one_byte; /* Stands in if there is no memory for that. */
		};
		struct et_chain *viewed;
	};
};

/* Capacities are powers of two between these, each with its free list in the cache; or larger,
 * exact and never cached. The smallest leaves room for its header, since glibc is twice as slow
 * with blocks over 1 KiB. */
enum {
	ET_CHAIN_SMALLEST_LOG = 10,
	ET_CHAIN_LARGEST_LOG = 22,
	ET_CHAIN_SMALLEST = (1 << ET_CHAIN_SMALLEST_LOG) - sizeof(struct et_chain),
	ET_CHAIN_LARGEST = 1 << ET_CHAIN_LARGEST_LOG,
	ET_CHAIN_USUALLY_ROUNDED = 256 * 1024, /* Beyond this, a growing buffer would waste much. */

	ET_FREE_LIST_BUFFERS = ET_FREE_LIST_CHAINS,
	ET_FREE_LIST_FOREIGN,
	ET_FREE_LIST_SMALLEST,
	ET_FREE_LIST_NONE =
		ET_FREE_LIST_SMALLEST + ET_CHAIN_LARGEST_LOG - ET_CHAIN_SMALLEST_LOG + 1,
};

_Static_assert((int)ET_FREE_LIST_NONE <= (int)ET_FREE_LIST_COUNT,
               "each capacity needs a free list");

/* For static analysis, which cannot see that a buffer's length is the sum of its chains'. */
static inline void
et_chain_assume_present(const struct et_chain *chain)
{
	if (chain == NULL)
		__builtin_unreachable();
}

static inline size_t
et_chain_len(const struct et_chain *chain)
{
	et_chain_assume_present(chain);
	return chain->end - chain->start;
}

static inline unsigned char *
et_chain_data(const struct et_chain *chain)
{
	return chain->bytes + chain->start;
}

static inline unsigned char *
et_chain_tail(const struct et_chain *chain)
{
	return chain->bytes + chain->end;
}

/* Free bytes after the contents; 0 for NULL. */
static inline size_t
et_chain_room(const struct et_chain *chain)
{
	return chain != NULL ? chain->capacity - chain->end : 0;
}

/* Whether its memory is its own alone, so that freeing it concerns nobody else. */
static inline bool
et_chain_is_private(const struct et_chain *chain)
{
	return chain->kind == ET_CHAIN_OWN &&
	       atomic_load_explicit(&chain->holders, memory_order_relaxed) == 0;
}

/* Free bytes before the contents; 0 for NULL. A view may still show what was drained. */
static inline size_t
et_chain_headroom(const struct et_chain *chain)
{
	return chain != NULL && et_chain_is_private(chain) ? chain->start : 0;
}

static inline struct et_foreign_chain *
et_chain_foreign(struct et_chain *chain)
{
	return (struct et_foreign_chain *)chain;
}

/* One byte more than the contents can fill, for the NUL that programs put after a pullup. */
static inline size_t
et_chain_block_size(size_t capacity)
{
	return sizeof(struct et_chain) + capacity + 1;
}

static inline size_t
et_chain_list_capacity(unsigned list)
{
	unsigned log = list - ET_FREE_LIST_SMALLEST + ET_CHAIN_SMALLEST_LOG;
	return list == ET_FREE_LIST_SMALLEST ? ET_CHAIN_SMALLEST : (size_t)1 << log;
}

/* An empty chain with room for `size` bytes or more, and for just that many if they are over
 * `most_rounded`. NULL if memory ran out. */
static inline struct et_chain *
et_chain_new_rounded(size_t size, size_t most_rounded)
{
	unsigned list = ET_FREE_LIST_NONE;
	struct et_chain *chain = NULL;
	if (et_likely(size <= ET_CHAIN_SMALLEST)) {
		list = ET_FREE_LIST_SMALLEST;
		size = ET_CHAIN_SMALLEST;
		chain = et_cache_take(list, et_chain_block_size(size));
	} else if (et_likely(size <= most_rounded)) {
		int log = 32 - __builtin_clz(((unsigned)size - 1) | 1U << ET_CHAIN_SMALLEST_LOG);
		list = ET_FREE_LIST_SMALLEST + log - ET_CHAIN_SMALLEST_LOG;
		size = (size_t)1 << log;
		chain = et_cache_take(list, et_chain_block_size(size));
	} else if (size <= EV_SSIZE_MAX - et_chain_block_size(0)) {
		chain = et_malloc(et_chain_block_size(size));
	}
	if (et_likely(chain != NULL))
		*chain = (struct et_chain){ .bytes = (unsigned char *)(chain + 1),
			                    .capacity = size,
			                    .free_list = list,
			                    .growth = list == ET_FREE_LIST_SMALLEST };
	return chain;
}

static inline struct et_chain *
et_chain_new(size_t size)
{
	return et_chain_new_rounded(size, ET_CHAIN_USUALLY_ROUNDED);
}

/* The same, for bytes that overflow `neighbour`, which may be NULL. A header or trailer around a
 * large addition gets the smallest size. A run of small ones gets ever larger chains, though past
 * 4 KiB none is over a quarter of what came before it. */
static inline struct et_chain *
et_chain_new_beside(const struct et_chain *neighbour, size_t size)
{
	static const uint8_t doublings[] = { 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4 };
	if (neighbour == NULL)
		return et_chain_new(size);
	size_t grown = (size_t)ET_CHAIN_SMALLEST << doublings[neighbour->growth];
	struct et_chain *chain = et_chain_new(ET_MAX(size, grown));
	if (chain != NULL)
		chain->growth = ET_MIN(neighbour->growth + 1U, ET_COUNT(doublings) - 1);
	return chain;
}

/* A full chain over bytes[start] to bytes[end - 1]. The caller fills in the rest of its kind. */
static inline struct et_foreign_chain *
et_chain_new_foreign(enum et_chain_kind kind, const void *bytes, size_t start, size_t end)
{
	struct et_foreign_chain *foreign = et_cache_take(ET_FREE_LIST_FOREIGN, sizeof *foreign);
	if (foreign != NULL)
		foreign->chain = (struct et_chain){ .bytes = (unsigned char *)bytes,
			                            .start = start,
			                            .end = end,
			                            .capacity = end,
			                            .kind = kind };
	return foreign;
}

/* Frees a chain of kind OWN that nothing else holds. */
static inline void
et_chain_free_own(struct et_chain *chain)
{
	unsigned list = chain->free_list;
	if (et_likely(list == ET_FREE_LIST_SMALLEST))
		et_cache_give(list, chain, et_chain_block_size(ET_CHAIN_SMALLEST));
	else if (et_unlikely(list == ET_FREE_LIST_NONE))
		et_free(chain);
	else
		et_cache_give(list, chain, et_chain_block_size(et_chain_list_capacity(list)));
}

/* A second chain over the present contents of an OWN or REFERENCE one. NULL if memory ran out. */
struct et_chain *et_chain_new_view(struct et_chain *viewed);

/* Lets go of `chain` and all that follow it. This can run the program's cleanup functions. */
void et_chain_release_all(struct et_chain *chain);

#endif
