/* Common timeouts: for each duration, a list of events by deadline, and one timer in the heap. */
#include "event/debug.h"
#include "event/timeout.h"
#include "sys/alloc.h"
#include "sys/log.h"

#define common_link ev_timeout_pos.ev_next_with_common_timeout

static int
index_of(const struct timeval *tagged)
{
	return (int)(tagged->tv_usec >> ET_COMMON_INDEX_SHIFT) % ET_MAX_COMMON_TIMEOUTS;
}

bool
et_common_is_known(const struct event_base *base, const struct timeval *tagged)
{
	return index_of(tagged) < base->common_timeout_count;
}

/* The list's timer may be early, since nothing resets it when the first event leaves. */
static void
schedule_first(struct event_base *base, struct et_common_timeout *common)
{
	struct event *first = TAILQ_FIRST(&common->events);
	if (first != NULL)
		et_timer_start_plain(base, &common->timer, et_deadline_of(first), et_now(base));
}

void
et_common_start(struct event_base *base, struct event *ev, const struct timeval *tagged,
                int64_t deadline)
{
	struct et_common_timeout *common = base->common_timeouts[index_of(tagged)];
	if (ev->ev_state & EVLIST_TIMEOUT)
		et_timer_stop(base, ev);
	et_enter_state(base, &ev->ev_evcallback, EVLIST_TIMEOUT);
	ev->ev_timeout = et_timeval_of(deadline);
	ev->ev_timeout.tv_usec |= common->tagged.tv_usec & ~ET_COMMON_USEC_MASK;

	/* Only a persistent event that counts from its last deadline can belong before the end. */
	struct event *before = TAILQ_LAST(&common->events, event_list);
	while (before != NULL && et_deadline_of(before) > deadline)
		before = TAILQ_PREV(before, event_list, common_link);
	if (before != NULL) {
		TAILQ_INSERT_AFTER(&common->events, before, ev, common_link);
	} else {
		TAILQ_INSERT_HEAD(&common->events, ev, common_link);
		schedule_first(base, common);
	}
}

void
et_common_stop(struct event_base *base, struct event *ev)
{
	TAILQ_REMOVE(&base->common_timeouts[index_of(&ev->ev_timeout)]->events, ev, common_link);
}

static void
expire_due(evutil_socket_t fd, short what, void *arg)
{
	struct et_common_timeout *common = arg;
	struct event_base *base = common->timer.ev_base;

	et_base_lock(base);
	int64_t now = et_now(base);
	for (struct event *ev; (ev = TAILQ_FIRST(&common->events)) && et_deadline_of(ev) <= now;)
		et_timer_expired(base, ev);
	schedule_first(base, common);
	et_base_unlock(base);
}

static struct et_common_timeout *
new_list(struct event_base *base, struct timeval duration)
{
	int index = base->common_timeout_count;
	struct et_common_timeout **lists =
		et_grow(base->common_timeouts, &base->common_timeouts_room, index,
	                sizeof(struct et_common_timeout *));
	if (lists == NULL)
		return NULL;
	base->common_timeouts = lists;

	struct et_common_timeout *common = et_malloc(sizeof *common);
	if (common == NULL || !et_timer_reserve(base) ||
	    event_assign(&common->timer, base, -1, 0, expire_due, common) < 0) {
		et_free(common);
		return NULL;
	}
	et_event_make_internal(&common->timer);
	common->timer.ev_priority = 0;
	TAILQ_INIT(&common->events);
	common->tagged = duration;
	common->tagged.tv_usec |= ET_COMMON_TAG | index << ET_COMMON_INDEX_SHIFT;
	return lists[base->common_timeout_count++] = common;
}

static struct et_common_timeout *
list_for(struct event_base *base, int64_t us)
{
	for (int i = 0; i < base->common_timeout_count; i++) {
		if (et_us_of(&base->common_timeouts[i]->tagged) == us)
			return base->common_timeouts[i];
	}
	if (base->common_timeout_count < ET_MAX_COMMON_TIMEOUTS)
		return new_list(base, et_timeval_of(us));
	et_warn("event_base_init_common_timeout: a base has room for %d common timeouts, and all "
	        "are in use",
	        ET_MAX_COMMON_TIMEOUTS);
	return NULL;
}

const struct timeval *
event_base_init_common_timeout(struct event_base *base, const struct timeval *duration)
{
	struct timeval fits = et_timeval_of(ET_MAX(et_us_of(duration), 0));
	et_base_lock(base);
	struct et_common_timeout *common = list_for(base, et_us_of(&fits));
	et_base_unlock(base);
	return common ? &common->tagged : NULL;
}

void
et_common_free_all(struct event_base *base)
{
	for (int i = 0; i < base->common_timeout_count; i++) {
		et_debug_forget(&base->common_timeouts[i]->timer);
		et_free(base->common_timeouts[i]);
	}
	et_free(base->common_timeouts);
}
