/* The array that a backend fills with reports. */
#ifndef ET_BACKENDS_BATCH_H
#define ET_BACKENDS_BATCH_H

#include "backends/poller.h"
#include "sys/alloc.h"

enum { ET_FIRST_BATCH = 32 };

struct et_batch {
	struct et_ready *reports;
	int room;
};

/* Returns how many of `count` reports now fit. Without memory that is fewer, and the rest are still
 * ready at the next wait. */
static inline int
et_batch_fit(struct et_batch *batch, int count)
{
	if (count > batch->room) {
		struct et_ready *grown =
			et_grow(batch->reports, &batch->room, count - 1, sizeof *grown);
		if (grown != NULL)
			batch->reports = grown;
	}
	return ET_MIN(count, batch->room);
}

#endif
