/* What a base keeps for all its streams together, and what it shows them of its queue so that they
 * can make their system calls in batches. */
#ifndef ET_EVENT_STREAM_STATE_H
#define ET_EVENT_STREAM_STATE_H

#include <stdatomic.h>

#include <event2/event.h>

#include "sys/compiler.h"

/* The pointers are the streams' to fill and to free, on the loop's thread. */
struct et_stream_state {
	atomic_bool batch_sends, batch_receives; /* As the program or the environment has asked. */
	struct et_uring_batch *batch;
	struct et_splicer *splicer;
};

struct et_stream_state *et_base_stream_state(struct event_base *base);

/* From a callback, these look at the next `most` callbacks of the running level, and list the
 * argument of each that is an early write which need not follow a read; or that is a call of `fn`
 * for EV_READ. They return how many. */
int et_early_writes_ahead(struct event_base *base, void **args, int most);
int et_reads_ahead(struct event_base *base, event_callback_fn fn, void **args, int most);

#endif
