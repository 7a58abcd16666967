/* Ends a loop's wait from another thread or a signal handler. */
#ifndef ET_LOOP_WAKEUP_H
#define ET_LOOP_WAKEUP_H

#include <stdatomic.h>

#include "sys/compiler.h"

struct et_wakeup {
	int read_fd; /* Both are -1 until opened. An eventfd is both. */
	atomic_int write_fd;
	atomic_bool rung; /* And not yet heard, so ringing again needs no system call. */
};

#define ET_WAKEUP_CLOSED ((struct et_wakeup){ .read_fd = -1, .write_fd = -1 })

/* 0 or -errno. */
int et_wakeup_open(struct et_wakeup *wakeup, bool as_pipe);
void et_wakeup_close(struct et_wakeup *wakeup);

/* Closes one that others may still ring, once none of them can be writing to its number. */
void et_wakeup_close_in_use(struct et_wakeup *wakeup);

/* Call in the child of each fork. */
void et_wakeup_enter_child(void);

/* Async-signal-safe, no cancellation point, and keeps errno. Does nothing until opened. */
void et_wakeup_ring(struct et_wakeup *wakeup);

/* Call when read_fd is reported, before looking for what the ring was about. */
void et_wakeup_heard(struct et_wakeup *wakeup, bool edge_triggered);

/* A loop that looks for news before each sleep may spare the ringers their system call while it is
 * awake: it mutes after a wait, and listens before it looks. */
static inline void
et_wakeup_mute(struct et_wakeup *wakeup)
{
	atomic_store_explicit(&wakeup->rung, true, memory_order_relaxed);
}

static inline void
et_wakeup_listen(struct et_wakeup *wakeup)
{
	wakeup->rung = false;
}

#endif
