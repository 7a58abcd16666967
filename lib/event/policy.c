/* The order in which the queues run, when a program has chosen it.
 *
 *   STRICT  as process_active: a turn ends with the first queue that runs a real callback.
 *   DRAIN   a turn goes on until every queue is empty, always with the most urgent first.
 *   FAIR    as STRICT, but a queue that was passed over `patience` turns running gets one callback.
 */
#include "event/policy.h"

#include <errno.h>

#include "event/queues.h"
#include "sys/alloc.h"
#include "sys/log.h"

enum {
	DEFAULT_PATIENCE = 8,
	/* Without an end to the turn, a queue that keeps refilling itself would starve the rest. */
	FAIR_CALLBACKS_PER_TURN = 1024,
};

/* Notes that a level is left waiting once more, unless the fair policy says that it is owed a turn.
 */
static bool
can_wait(struct event_base *base, int priority)
{
	if (base->policy == EVENTAIL_POLICY_FAIR && !base->got_break && !base->got_exit) {
		struct et_streak *streak = &base->streaks[priority];
		unsigned length = streak->last_turn == base->turn - 1 ? streak->length : 0;
		if (length >= base->patience)
			return false;
		*streak = (struct et_streak){ .last_turn = base->turn, .length = length + 1 };
	}
	if (base->observed && base->observer->counting)
		base->observer->levels[priority].turns_passed_over++;
	return true;
}

/* Goes over the levels that are less urgent than the one that ran. */
static void
pass_over(struct event_base *base, int priority, int64_t began)
{
	base->turn++;
	while ((priority = et_next_busy_queue(base, priority + 1)) >= 0) {
		if (!TAILQ_EMPTY(&base->active_queues[priority]) && !can_wait(base, priority))
			et_run_queue(base, priority, began, 1);
	}
}

bool
et_policy_process_active(struct event_base *base)
{
	bool drain = base->policy == EVENTAIL_POLICY_DRAIN;
	int64_t quota = base->policy == EVENTAIL_POLICY_FAIR ? FAIR_CALLBACKS_PER_TURN : INT64_MAX;
	int64_t began = et_start_dispatch_limit(base);

	bool ran_real_callback = false;
	int priority = -1;
	while ((!ran_real_callback || drain) && !base->leave_queue &&
	       (priority = et_next_busy_queue(base, 0)) >= 0) {
		ran_real_callback |= et_run_queue(base, priority, began, quota);
		if (drain) /* It goes back to the top with no poll between. */
			base->leave_queue &= ~ET_PREEMPTED;
	}
	if (priority >= 0)
		pass_over(base, priority, began);
	return ran_real_callback;
}

int
et_policy_set(struct event_base *base, enum eventail_policy policy, unsigned patience)
{
	if ((unsigned)policy > EVENTAIL_POLICY_FAIR)
		return -EINVAL;
	if (policy == EVENTAIL_POLICY_FAIR && base->streaks == NULL &&
	    (base->streaks = et_calloc(EVENT_MAX_PRIORITIES, sizeof *base->streaks)) == NULL)
		return -ENOMEM;
	base->policy = policy;
	base->patience = patience ? patience : DEFAULT_PATIENCE;
	et_base_choose_paths(base);
	return 0;
}

int
eventail_base_set_policy(struct event_base *base, enum eventail_policy policy, unsigned patience)
{
	et_base_lock(base);
	int err = et_policy_set(base, policy, patience);
	et_base_unlock(base);
	return err ? et_fail(err, "eventail_base_set_policy") : 0;
}

enum eventail_policy
eventail_base_get_policy(struct event_base *base)
{
	et_base_lock(base);
	enum eventail_policy policy = base->policy;
	et_base_unlock(base);
	return policy;
}
