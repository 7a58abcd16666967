#include "event/observe/observer.h"

#include "event/event.h"
#include "event/observe/timeline.h"
#include "sys/alloc.h"

static _Thread_local struct et_run *this_threads_run;

static int64_t
now_ns(void)
{
	return et_clock_ns(ET_CLOCK_PRECISE);
}

struct et_observer *
et_observer_of(struct event_base *base)
{
	static atomic_uint bases_observed;
	if (base->observer == NULL &&
	    (base->observer = et_calloc(1, sizeof *base->observer)) != NULL)
		base->observer->number = ++bases_observed;
	return base->observer;
}

void
et_observer_update(struct event_base *base)
{
	struct et_observer *observer = base->observer;
	bool names_needed = observer->tracing || observer->slow_ns > 0;
	if (names_needed)
		et_hooks.naming_callbacks = true;
	base->observed = observer->counting || names_needed;
	if (!base->observed)
		et_map_clear(&observer->activated_at);
	et_base_choose_paths(base);
}

void
et_observer_free(struct event_base *base)
{
	struct et_observer *observer = base->observer;
	if (observer == NULL)
		return;
	if (observer->report_every_ns > 0)
		et_log_stats(base);
	if (observer->tracing)
		et_timeline_leave();
	et_map_clear(&observer->activated_at);
	et_symbols_free(&observer->symbols);
	et_free(observer);
}

/* Without memory, this one wait goes unmeasured. */
void
et_observe_queued(struct event_base *base, const struct event_callback *callback)
{
	et_map_put(&base->observer->activated_at, (uintptr_t)callback, now_ns());
}

void
et_observe_unqueued(struct event_base *base, const struct event_callback *callback)
{
	et_map_erase(&base->observer->activated_at, (uintptr_t)callback);
}

static int64_t
wait_of(const struct et_observer *observer, const struct event_callback *callback, int64_t now)
{
	const int64_t *activated_at = et_map_find(&observer->activated_at, (uintptr_t)callback);
	return activated_at ? ET_MAX(now - *activated_at, 0) : 0;
}

static struct et_callee
callee_of(struct event_callback *callback)
{
	return (struct et_callee){ (et_any_fn *)callback->evcb_cb_union.evcb_callback,
		                   et_is_event(callback) ? et_event_of(callback)->ev_fd : -1 };
}

static struct event_callback *
first_real(struct event_base *base, int priority)
{
	struct event_callback *callback = TAILQ_FIRST(&base->active_queues[priority]);
	while (callback != NULL && !et_is_real(callback))
		callback = TAILQ_NEXT(callback, evcb_active_next);
	return callback;
}

int64_t
et_wait_so_far(struct event_base *base, int priority, int64_t now)
{
	const struct event_callback *callback = first_real(base, priority);
	return callback ? wait_of(base->observer, callback, now) : 0;
}

/* A starved callback may never run, so its wait has to be noticed while it lasts. This gives the
 * longest of those that were overdue when `run` went ahead of them, at most once a second. */
static ET_NOINLINE struct et_starved
seek_starved(struct event_base *base, const struct et_run *run)
{
	struct et_observer *observer = run->observer;
	struct et_starved longest = { 0 };
	for (int priority = run->priority + 1; priority < base->npriorities; priority++) {
		int64_t waited = et_wait_so_far(base, priority, run->began);
		if (waited > ET_MAX(observer->slow_ns, longest.waited))
			longest = (struct et_starved){ priority, waited,
				                       callee_of(first_real(base, priority)) };
	}
	observer->seek_starved_at = run->began + (longest.waited > 0 ? ET_NS_PER_S : ET_NS_PER_MS);
	return longest;
}

void
et_observe_run_begin(struct event_base *base, struct et_run *run, struct event_callback *callback)
{
	int64_t now = now_ns();
	*run = (struct et_run){
		.priority = callback->evcb_pri,
		.waited = wait_of(base->observer, callback, now),
		.began = now,
		.current = callee_of(callback),
		.current_since = now,
		.observer = base->observer,
		.outer = this_threads_run,
	};
	this_threads_run = run;
	et_observe_unqueued(base, callback);
}

static void
end_stretch(struct et_run *run, int64_t now)
{
	const struct et_symbol *symbol = et_symbol_of(&run->observer->symbols, run->current.fn);
	int64_t took = now - run->current_since;
	if (run->blamed == NULL || symbol->in_program > run->blamed->in_program ||
	    (symbol->in_program == run->blamed->in_program && took > run->blamed_for)) {
		run->blamed = symbol;
		run->blamed_for = took;
		run->fd = run->current.fd;
	}
	run->current_since = now;
}

struct et_callee
et_switch_callee(struct et_callee next)
{
	struct et_run *run = this_threads_run;
	if (run == NULL)
		return next;
	struct et_callee previous = run->current;
	end_stretch(run, now_ns());
	run->current = (struct et_callee){ next.fn, next.fd < 0 ? previous.fd : next.fd };
	return previous;
}

static void
count_run(struct eventail_stats *stats, const struct et_run *run)
{
	uint64_t took = run->ended - run->began;
	stats->callbacks++;
	stats->callback_ns += took;
	stats->longest_callback_ns = ET_MAX(stats->longest_callback_ns, took);
	stats->longest_wait_ns = ET_MAX(stats->longest_wait_ns, (uint64_t)run->waited);
}

/* The rest calls the dynamic linker, the disk and the program's log, so it is done unlocked. */
void
et_observe_run_end(struct event_base *base, struct et_run *run)
{
	struct et_observer *observer = run->observer;
	this_threads_run = run->outer;
	run->ended = now_ns();
	if (observer->counting)
		count_run(&observer->levels[run->priority], run);

	int64_t slow_ns = observer->slow_ns;
	bool slow = slow_ns > 0 && ET_MAX(run->ended - run->began, run->waited) > slow_ns;
	bool tracing = observer->tracing;
	struct et_starved starved = { 0 };
	if (slow_ns > 0 && run->began >= observer->seek_starved_at)
		starved = seek_starved(base, run);
	if (!slow && !tracing && starved.waited == 0)
		return;

	et_unlock(base->lock);
	end_stretch(run, run->ended);
	if (slow)
		et_log_if_slow(observer, run, slow_ns);
	if (starved.waited > 0)
		et_log_starved(observer, &starved);
	if (tracing)
		et_timeline_run(observer, run);
	et_lock(base->lock);
}

static void
count_job(struct eventail_work_stats *stats, const struct et_job *job, int64_t waited)
{
	if (job->state != ET_JOB_FINISHED) {
		stats->cancelled++;
		return;
	}
	uint64_t took = job->ended_ns - job->began_ns;
	stats->jobs++;
	stats->job_ns += took;
	stats->longest_job_ns = ET_MAX(stats->longest_job_ns, took);
	stats->longest_wait_ns = ET_MAX(stats->longest_wait_ns, (uint64_t)waited);
}

/* It is called from the job's completion, so the pool's threads need not know the observer. */
void
et_observe_job(struct event_base *base, const struct et_job *job, int64_t queued_ns)
{
	int64_t waited = job->began_ns - queued_ns;
	et_base_lock(base);
	struct et_observer *observer = base->observer;
	if (observer->counting)
		count_job(&observer->jobs[job->priority], job, waited);
	bool tracing = observer->tracing;
	et_base_unlock(base);
	if (tracing && job->state == ET_JOB_FINISHED)
		et_timeline_job(observer, job, waited);
}

int64_t
et_observe_poll_begin(struct event_base *base, bool may_sleep)
{
	if (may_sleep && base->observer->tracing)
		et_timeline_flush();
	return now_ns();
}

void
et_observe_poll_end(struct event_base *base, int64_t began)
{
	struct et_observer *observer = base->observer;
	int64_t now = now_ns();
	if (observer->counting) {
		observer->polls++;
		observer->polling_ns += now - began;
	}
	bool report = observer->report_every_ns > 0 &&
	              now - observer->reported_at >= observer->report_every_ns;
	bool tracing = observer->tracing;
	if (!report && !tracing)
		return;
	if (report)
		observer->reported_at = now;

	et_unlock(base->lock);
	if (tracing)
		et_timeline_poll(observer, began, now);
	if (report)
		et_log_stats(base);
	et_lock(base->lock);
}
