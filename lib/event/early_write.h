/* Events that run without a report from the kernel: early writes, and reads of leftover input.
 * early_write.c explains them. These calls are thread-safe. */
#ifndef ET_EVENT_EARLY_WRITE_H
#define ET_EVENT_EARLY_WRITE_H

#include "sys/queue.h"

#include <event2/event.h>
#include <event2/event_struct.h>

#include "sys/compiler.h"

/* event_add for a persistent EV_WRITE event whose descriptor probably has room, and whose callback
 * cannot block. The event is pending like any other, but the kernel is not asked: the callback runs
 * once with EV_WRITE, where the next poll's report would have put it. If the event is still added
 * after that, it waits for the kernel as usual, unless this was called again meanwhile. 0 or -1. */
int et_event_add_early_write(struct event *ev, const struct timeval *timeout);

/* What holds back such an event until it is deleted. These are bits of its flags. */
enum et_write_hold {
	/* It is never tried before the poll. */
	ET_AFTER_POLL = 0x100,
	/* Nor before its descriptor's read event, which was added later. */
	ET_FOLLOWS_READ = 0x200,
};

/* An event that waits for the kernel only changes its place, for ET_FOLLOWS_READ. */
void et_event_hold_write(struct event *ev, enum et_write_hold hold);

/* For a callback that would make several of these writes at once. Looks at the next `most`
 * callbacks of the running level, and lists the argument of each early write among them that need
 * not follow a read. Returns how many. */
int et_early_writes_ahead(struct event_base *base, void **args, int most);

/* Whether the program or the environment has asked for that. */
bool et_base_batches_writes(const struct event_base *base);
void et_base_batch_writes(struct event_base *base, bool on);

/* Where the streams keep their batch. It is theirs to fill and to free, on the loop's thread. */
struct et_write_batch **et_base_write_batch(struct event_base *base);

/* Input that is no longer in the kernel, but must be served at the same pace. Zeroed at first. */
struct et_leftover {
	TAILQ_ENTRY(et_leftover) link;
	struct event *ev; /* NULL unless it is listed. */
};

/* The next poll does not sleep, and then counts `ev` as readable if it is still added. */
void et_leftover_add(struct et_leftover *leftover, struct event *ev);
void et_leftover_cancel(struct event_base *base, struct et_leftover *leftover);

#endif
