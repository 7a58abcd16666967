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

/* Input that is no longer in the kernel, but must be served at the same pace. Zeroed at first. */
struct et_leftover {
	TAILQ_ENTRY(et_leftover) link;
	struct event *ev; /* NULL unless it is listed. */
};

/* The next poll does not sleep, and then counts `ev` as readable if it is still added. */
void et_leftover_add(struct et_leftover *leftover, struct event *ev);
void et_leftover_cancel(struct event_base *base, struct et_leftover *leftover);

#endif
