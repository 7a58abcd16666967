/* Buffers paired with plain byte strings, and calls that must do the same to both. The property
 * test and the fuzz target each choose the calls in their own way. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/buffer_compat.h>

#include "support/test.h"

enum { MODEL_POOL = 1 << 17, MODEL_CAPACITY = 1 << 20 };

struct model {
	struct evbuffer *buffer;
	char bytes[MODEL_CAPACITY];
	size_t len;
	bool front_frozen, end_frozen;
	bool maybe_unshareable; /* It has held file data or shared bytes since it was last empty. */
	struct evbuffer_cb_entry *callback;
	size_t reported_len;
};

/* An allocator that can be told to refuse the nth request from now. */
struct scarcity {
	void (*refuse)(long nth);
	bool (*has_refused)(void);
	void (*free)(void *block);
};

struct world {
	/* Set before model_begin */
	size_t (*pick)(size_t bound);
	void (*on_mismatch)(const char *file, int line, const char *condition);
	const struct scarcity *scarcity; /* NULL: memory never runs out. */
	bool everything; /* Also the calls and arguments that libevent gets wrong, or lacks. */
	bool large_pieces, shows_empty_extents;

	int step;
	char pool[MODEL_POOL];
	struct evbuffer_file_segment *pool_segments[2];
	int pipe[2];
	long references;
};

extern struct world world;

/* Makes the text that all contents are taken from. */
void model_fill_pool(size_t bytes_per_ending);

void model_begin(void);
void model_step(void);
void model_end(void);

/* A call on `m`; those for two buffers use `second`, which may be the same. */
typedef void model_call(struct model *m, struct model *second);

model_call model_add, model_add_iovec, model_printf, model_prepend, model_expand, model_reserve,
	model_reference, model_file, model_read, model_drain, model_remove, model_readln,
	model_write, model_add_buffer, model_prepend_buffer, model_remove_buffer, model_share;
model_call model_copyout, model_peek, model_pullup, model_search, model_search_eol, model_find;

/* An assertion that costs nothing while it holds. */
#define EXPECT(condition)                                                                          \
	((condition) ? (void)0 : world.on_mismatch(__FILE__, __LINE__, #condition))

static inline size_t
smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t
pick(size_t bound)
{
	return world.pick(bound);
}

size_t pick_size(void);

/* Whether an allocation was refused in this step, which excuses a failure. */
static inline bool
refused(void)
{
	return world.scarcity != NULL && world.scarcity->has_refused();
}

/* Where the first line ending from `start` is, or -1. */
ev_ssize_t model_find_eol(const struct model *m, size_t start, int style, size_t *ending);

#endif
