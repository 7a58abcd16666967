/* Many timeouts of about the same length behind one timer, which does not keep the loop alive.
 *
 * Unlike an event, a deadline is guarded by its owner's lock alone, so any thread that holds the
 * lock may clear one and free its memory. */
#ifndef ET_DNS_DEADLINE_H
#define ET_DNS_DEADLINE_H

#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/free_hook.h"
#include "sys/clock.h"
#include "sys/lock.h"

struct et_dns_deadline {
	TAILQ_ENTRY(et_dns_deadline) link;
	int64_t at; /* 0 while it is clear. */
};

struct et_dns_deadlines {
	TAILQ_HEAD(et_dns_deadline_list, et_dns_deadline) soonest_first;
	struct et_dns_deadline *cursor; /* Where the last search of the list ended, or NULL. */
	struct et_lock *lock;
	void (*expire)(struct et_dns_deadline *); /* Gets it cleared, with the lock held. */
	int64_t timer_at;                         /* 0 while the timer is idle. */
	struct event timer;
};

/* `queue` is all zeros. */
void et_dns_deadlines_init(struct et_dns_deadlines *queue, struct et_lock *lock,
                           void (*expire)(struct et_dns_deadline *));

/* Call with the queue empty and the lock released: it waits for the timer's callback. */
void et_dns_deadlines_stop(struct et_dns_deadlines *queue);

void et_dns_deadline_set(struct et_dns_deadlines *queue, struct event_base *base,
                         struct et_dns_deadline *deadline, int64_t delay_ns);

/* The timer is left as it is, and finds nothing to do. */
static inline void
et_dns_deadline_clear(struct et_dns_deadlines *queue, struct et_dns_deadline *deadline)
{
	if (deadline == queue->cursor)
		queue->cursor = TAILQ_NEXT(deadline, link);
	if (deadline->at != 0)
		TAILQ_REMOVE(&queue->soonest_first, deadline, link);
	deadline->at = 0;
}

#endif
