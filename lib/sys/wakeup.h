/* Ends a loop's wait from another thread or a signal handler, by making a descriptor readable.
 *
 * While a wake-up is pending, further ones cost no system call. So the loop must clear it before it
 * looks for what it was woken for, or news that came in between would wake nobody. */
#ifndef ET_SYS_WAKEUP_H
#define ET_SYS_WAKEUP_H

#include <stdatomic.h>

#include "sys/compiler.h"

struct et_wakeup {
	int read_fd; /* Both are -1 until opened. An eventfd is both. */
	atomic_int write_fd;
	atomic_bool pending;
};

#define ET_WAKEUP_CLOSED ((struct et_wakeup){ .read_fd = -1, .write_fd = -1 })

/* 0 or -errno. */
int et_wakeup_open(struct et_wakeup *wakeup, bool as_pipe);
void et_wakeup_close(struct et_wakeup *wakeup);

/* Closes one that others may still send to, once none of them can be writing to its number. */
void et_wakeup_close_in_use(struct et_wakeup *wakeup);

/* Call in the child of each fork. */
void et_wakeup_enter_child(void);

/* Async-signal-safe, no cancellation point, and keeps errno. Does nothing until opened. */
void et_wakeup_send(struct et_wakeup *wakeup);

/* Call when the poller reports read_fd. */
void et_wakeup_clear(struct et_wakeup *wakeup, bool edge_triggered);

/* A loop that looks for news before each sleep needs no wake-up while it is awake. It may spare the
 * wakers their system call: it disables after a wait, and enables before it looks. */
static inline void
et_wakeup_disable(struct et_wakeup *wakeup)
{
	atomic_store_explicit(&wakeup->pending, true, memory_order_relaxed);
}

static inline void
et_wakeup_enable(struct et_wakeup *wakeup)
{
	wakeup->pending = false;
}

#endif
