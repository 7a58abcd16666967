/* Buffers paired with plain byte strings, and random calls that must do the same to both. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include "buffers.h"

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

struct world {
	uint64_t seed;
	int run, step;
	bool everything; /* Also the calls and arguments that libevent gets wrong, or lacks. */
	bool refusing;   /* Allocations fail at random. */
	char pool[MODEL_POOL];
	struct evbuffer_file_segment *pool_segments[2];
	int pipe[2];
	long references;
};

extern struct world world;

/* A call on `m`; those for two buffers use `second`, which may be the same. */
typedef void model_call(struct model *m, struct model *second);

model_call model_add, model_add_iovec, model_printf, model_prepend, model_expand, model_reserve,
	model_reference, model_file, model_read, model_drain, model_remove, model_readln,
	model_write, model_add_buffer, model_prepend_buffer, model_remove_buffer, model_share;
model_call model_copyout, model_peek, model_pullup, model_search, model_search_eol, model_find;

/* An assertion that costs nothing while it holds. */
#define EXPECT(condition) ((condition) ? (void)0 : model_fail(__func__, #condition))
void model_fail(const char *where, const char *condition);

static inline size_t
smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

size_t pick(size_t bound);
size_t pick_size(void);

/* Whether an allocation was refused in this step, which excuses a failure. */
bool refused(void);

/* Where the first line ending from `start` is, or -1. */
ev_ssize_t model_find_eol(const struct model *m, size_t start, int style, size_t *ending);

#endif
