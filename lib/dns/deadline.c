#include "dns/deadline.h"

#include "dns/net/socket.h"

static void
wake_by(struct et_dns_deadlines *queue, int64_t at, int64_t now)
{
	if (queue->timer_at != 0 && queue->timer_at <= at)
		return;
	int64_t us = (at - now + ET_NS_PER_US - 1) / ET_NS_PER_US;
	queue->timer_at = at;
	if (event_add(&queue->timer, &(struct timeval){ us / ET_US_PER_S, us % ET_US_PER_S }) < 0)
		event_active(&queue->timer, EV_TIMEOUT, 1); /* Out of memory: try again. */
}

static void
on_timer(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_deadlines *queue = arg;
	struct et_dns_deadline *first;
	et_lock(queue->lock);
	int64_t now = et_clock_ns(ET_CLOCK_PRECISE);
	while ((first = TAILQ_FIRST(&queue->soonest_first)) != NULL && first->at <= now) {
		et_dns_deadline_clear(queue, first);
		queue->expire(first);
	}
	queue->timer_at = 0;
	if (first != NULL)
		wake_by(queue, first->at, now);
	et_unlock(queue->lock);
}

void
et_dns_deadlines_init(struct et_dns_deadlines *queue, struct et_lock *lock,
                      void (*expire)(struct et_dns_deadline *))
{
	TAILQ_INIT(&queue->soonest_first);
	queue->lock = lock;
	queue->expire = expire;
}

void
et_dns_deadlines_stop(struct et_dns_deadlines *queue)
{
	et_dns_forget_event(&queue->timer);
	queue->timer_at = 0;
}

/* The last one that is due by `at`, or NULL. After the delay was shortened, new deadlines belong in
 * the middle, each near the one before. */
static struct et_dns_deadline *
last_due_by(struct et_dns_deadlines *queue, int64_t at)
{
	struct et_dns_deadline *before = TAILQ_LAST(&queue->soonest_first, et_dns_deadline_list);
	if (et_likely(before == NULL || before->at <= at))
		return before;
	before = queue->cursor ? queue->cursor : TAILQ_FIRST(&queue->soonest_first);
	while (before->at <= at)
		before = TAILQ_NEXT(before, link);
	while (before != NULL && before->at > at)
		before = TAILQ_PREV(before, et_dns_deadline_list, link);
	return queue->cursor = before;
}

void
et_dns_deadline_set(struct et_dns_deadlines *queue, struct event_base *base,
                    struct et_dns_deadline *deadline, int64_t delay_ns)
{
	if (queue->timer.ev_base == NULL) {
		event_assign(&queue->timer, base, -1, 0, on_timer, queue);
		et_event_make_internal(&queue->timer);
	}
	int64_t now = et_clock_ns(ET_CLOCK_PRECISE);
	et_dns_deadline_clear(queue, deadline);
	deadline->at = now + delay_ns;

	struct et_dns_deadline *before = last_due_by(queue, deadline->at);
	if (before != NULL)
		TAILQ_INSERT_AFTER(&queue->soonest_first, before, deadline, link);
	else
		TAILQ_INSERT_HEAD(&queue->soonest_first, deadline, link);
	wake_by(queue, deadline->at, now);
}
