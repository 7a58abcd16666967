/* A base's statistics, for each priority. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "event/observe/observer.h"
#include "sys/log.h"

struct et_ms
et_in_ms(uint64_t ns, int decimals)
{
	unsigned steps_per_ms = decimals == 1 ? 10 : 1000;
	uint64_t step_ns = ET_NS_PER_MS / steps_per_ms, steps = (ns + step_ns / 2) / step_ns;
	struct et_ms figure;
	snprintf(figure.text, sizeof figure.text, "%" PRIu64 ".%0*u", steps / steps_per_ms,
	         decimals, (unsigned)(steps % steps_per_ms));
	return figure;
}

int
eventail_base_enable_stats(struct event_base *base, int on)
{
	et_base_lock(base);
	struct et_observer *observer = et_observer_of(base);
	if (observer != NULL) {
		observer->counting = on;
		observer->report_every_ns = on ? observer->report_every_ns : 0;
		et_observer_update(base);
	}
	et_base_unlock(base);
	return observer ? 0 : -1;
}

void
eventail_base_reset_stats(struct event_base *base)
{
	et_base_lock(base);
	if (base->observer != NULL) {
		memset(base->observer->levels, 0, sizeof base->observer->levels);
		memset(base->observer->jobs, 0, sizeof base->observer->jobs);
		base->observer->polls = base->observer->polling_ns = 0;
	}
	et_base_unlock(base);
}

static struct eventail_stats
sum_of_levels(const struct et_observer *observer)
{
	struct eventail_stats sum = { .polls = observer->polls,
		                      .polling_ns = observer->polling_ns };
	for (size_t i = 0; i < ET_COUNT(observer->levels); i++) {
		const struct eventail_stats *level = &observer->levels[i];
		sum.callbacks += level->callbacks;
		sum.callback_ns += level->callback_ns;
		sum.longest_callback_ns =
			ET_MAX(sum.longest_callback_ns, level->longest_callback_ns);
		sum.longest_wait_ns = ET_MAX(sum.longest_wait_ns, level->longest_wait_ns);
		sum.turns_passed_over += level->turns_passed_over;
	}
	return sum;
}

/* Otherwise a starved level would show no wait at all. */
static void
count_unfinished_waits(struct event_base *base, int first, int last)
{
	int64_t now = et_clock_ns(ET_CLOCK_PRECISE);
	for (int priority = first; priority <= last; priority++) {
		struct eventail_stats *level = &base->observer->levels[priority];
		uint64_t waited = et_wait_so_far(base, priority, now);
		level->longest_wait_ns = ET_MAX(level->longest_wait_ns, waited);
	}
}

static bool
is_counted(const struct event_base *base, int priority)
{
	return base->observer != NULL && base->observer->counting &&
	       priority >= EVENTAIL_WHOLE_BASE && priority < base->npriorities;
}

int
eventail_base_get_stats(struct event_base *base, int priority, struct eventail_stats *stats)
{
	et_base_lock(base);
	const struct et_observer *observer = base->observer;
	bool known = is_counted(base, priority);
	if (known && priority == EVENTAIL_WHOLE_BASE) {
		count_unfinished_waits(base, 0, base->npriorities - 1);
		*stats = sum_of_levels(observer);
	} else if (known) {
		count_unfinished_waits(base, priority, priority);
		*stats = observer->levels[priority];
	}
	et_base_unlock(base);
	if (!known)
		errno = EINVAL;
	return known ? 0 : -1;
}

static struct eventail_work_stats
sum_of_jobs(const struct et_observer *observer)
{
	struct eventail_work_stats sum = { 0 };
	for (size_t i = 0; i < ET_COUNT(observer->jobs); i++) {
		const struct eventail_work_stats *level = &observer->jobs[i];
		sum.jobs += level->jobs;
		sum.cancelled += level->cancelled;
		sum.job_ns += level->job_ns;
		sum.longest_job_ns = ET_MAX(sum.longest_job_ns, level->longest_job_ns);
		sum.longest_wait_ns = ET_MAX(sum.longest_wait_ns, level->longest_wait_ns);
	}
	return sum;
}

int
eventail_work_get_stats(struct event_base *base, int priority, struct eventail_work_stats *stats)
{
	et_base_lock(base);
	bool known = is_counted(base, priority);
	if (known)
		*stats = priority == EVENTAIL_WHOLE_BASE ? sum_of_jobs(base->observer)
		                                         : base->observer->jobs[priority];
	et_base_unlock(base);
	if (!known)
		errno = EINVAL;
	return known ? 0 : -1;
}

static void
log_jobs(struct event_base *base)
{
	struct eventail_work_stats stats;
	if (eventail_work_get_stats(base, EVENTAIL_WHOLE_BASE, &stats) < 0 ||
	    stats.jobs + stats.cancelled == 0)
		return;
	et_log(ET_LOG_MSG, 0,
	       "base %u: %" PRIu64 " jobs in %s ms, longest %s ms, longest wait %s ms, %" PRIu64
	       " cancelled",
	       base->observer->number, stats.jobs, et_in_ms(stats.job_ns, 3).text,
	       et_in_ms(stats.longest_job_ns, 3).text, et_in_ms(stats.longest_wait_ns, 3).text,
	       stats.cancelled);
}

void
et_log_stats(struct event_base *base)
{
	unsigned number = base->observer->number;
	struct eventail_stats stats;
	if (eventail_base_get_stats(base, EVENTAIL_WHOLE_BASE, &stats) < 0)
		return;
	et_log(ET_LOG_MSG, 0, "base %u: %" PRIu64 " polls in %s ms, %" PRIu64 " callbacks in %s ms",
	       number, stats.polls, et_in_ms(stats.polling_ns, 3).text, stats.callbacks,
	       et_in_ms(stats.callback_ns, 3).text);
	log_jobs(base);

	for (int priority = 0; eventail_base_get_stats(base, priority, &stats) == 0; priority++) {
		if (stats.callbacks == 0 && stats.turns_passed_over == 0 &&
		    stats.longest_wait_ns == 0)
			continue;
		et_log(ET_LOG_MSG, 0,
		       "base %u priority %d: %" PRIu64 " callbacks in %s ms, longest %s ms, "
		       "longest wait %s ms, passed over %" PRIu64 " turns",
		       number, priority, stats.callbacks, et_in_ms(stats.callback_ns, 3).text,
		       et_in_ms(stats.longest_callback_ns, 3).text,
		       et_in_ms(stats.longest_wait_ns, 3).text, stats.turns_passed_over);
	}
}
