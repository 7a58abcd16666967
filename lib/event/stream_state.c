#include "event/stream_state.h"

#include "event/early_write.h"
#include "event/event.h"

struct et_stream_state *
et_base_stream_state(struct event_base *base)
{
	return &base->streams;
}

static struct event_callback *
next_to_run(const struct event_base *base)
{
	int priority = ET_MIN(base->running_priority, base->npriorities - 1);
	return TAILQ_FIRST(&base->active_queues[priority]);
}

int
et_early_writes_ahead(struct event_base *base, void **args, int most)
{
	int count = 0;
	et_base_lock(base);
	for (struct event_callback *queued = next_to_run(base); queued != NULL && most-- > 0;
	     queued = TAILQ_NEXT(queued, evcb_active_next)) {
		if (queued->evcb_closure == ET_EARLY_WRITE &&
		    !(queued->evcb_flags & ET_FOLLOWS_READ) &&
		    et_event_of(queued)->ev_res & EV_WRITE)
			args[count++] = queued->evcb_arg;
	}
	et_base_unlock(base);
	return count;
}

int
et_reads_ahead(struct event_base *base, event_callback_fn fn, void **args, int most)
{
	int count = 0;
	et_base_lock(base);
	for (struct event_callback *queued = next_to_run(base); queued != NULL && most-- > 0;
	     queued = TAILQ_NEXT(queued, evcb_active_next)) {
		if (queued->evcb_closure == ET_PERSISTENT && et_event_of(queued)->ev_fn == fn &&
		    et_event_of(queued)->ev_res & EV_READ)
			args[count++] = queued->evcb_arg;
	}
	et_base_unlock(base);
	return count;
}
