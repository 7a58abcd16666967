/* Times what a base does, for its statistics, its log of slow callbacks and its timeline.
 *
 * An observed base reports each activation, each run of a callback and each poll. One of the
 * library's callbacks may call several of the program's (event/callee.h), so a run is cut into
 * stretches, and is blamed on the program's function that had the longest. */
#ifndef ET_EVENT_OBSERVE_OBSERVER_H
#define ET_EVENT_OBSERVE_OBSERVER_H

#include <eventail.h>

#include "event/base.h"
#include "event/observe/symbol.h"
#include "event/pool.h"

/* One callback's run. Times are nanoseconds on the precise clock. */
struct et_run {
	int priority;
	int64_t waited, began, ended;

	/* A stretch ends wherever the run calls the program, or that call returns. */
	struct et_callee current;
	int64_t current_since;
	const struct et_symbol *blamed; /* The program's function with the longest, if any. */
	int64_t blamed_for;
	int fd;

	struct et_observer *observer;
	struct et_run *outer; /* A callback may run another base's loop. */
};

/* A callback that more urgent ones are keeping in its queue. */
struct et_starved {
	int priority;
	int64_t waited; /* 0: there is none. */
	struct et_callee callee;
};

struct et_log_budget {
	int64_t second_began;
	int lines;
	uint64_t left_out;
};

struct et_observer {
	/* Under the base's lock */
	bool counting, tracing;
	int64_t slow_ns; /* 0: no log. */
	int64_t report_every_ns, reported_at;
	int64_t seek_starved_at;
	struct et_map activated_at;
	uint64_t polls, polling_ns;
	struct eventail_stats levels[EVENT_MAX_PRIORITIES];
	struct eventail_work_stats jobs[EVENT_MAX_PRIORITIES];

	/* The loop's thread alone */
	unsigned number; /* Bases are numbered from 1 as they come to be observed. */
	struct et_symbols symbols;
	struct et_log_budget slow_runs, slow_waits;
	unsigned tracks_named_in; /* The trace file for which `named_tracks` holds. */
	bool named_tracks[1 + EVENT_MAX_PRIORITIES + ET_MOST_POOL_THREADS];
};

/* For a base with `observed` set. Those that end something release the lock for a while. */
void et_observe_queued(struct event_base *base, const struct event_callback *callback);
void et_observe_unqueued(struct event_base *base, const struct event_callback *callback);
void et_observe_run_begin(struct event_base *base, struct et_run *run,
                          struct event_callback *callback);
void et_observe_run_end(struct event_base *base, struct et_run *run);
int64_t et_observe_poll_begin(struct event_base *base, bool may_sleep);
void et_observe_poll_end(struct event_base *base, int64_t began);

/* How long the first real callback at a level has waited by `now`; 0 if there is none. */
int64_t et_wait_so_far(struct event_base *base, int priority, int64_t now);

/* Makes base->observer if there is none. NULL if memory ran out. */
struct et_observer *et_observer_of(struct event_base *base);

/* Call after changing what the observer is to do. */
void et_observer_update(struct event_base *base);

void et_observer_free(struct event_base *base);

/* Milliseconds as text, with 1 or 3 decimals. Not %f, whose decimal point depends on the locale. */
struct et_ms {
	char text[32];
};
struct et_ms et_in_ms(uint64_t ns, int decimals);

/* These run with the base unlocked. */
void et_observe_job(struct event_base *base, const struct et_job *job, int64_t queued_ns);
void et_log_if_slow(struct et_observer *observer, const struct et_run *run, int64_t slow_ns);
void et_log_starved(struct et_observer *observer, const struct et_starved *starved);
void et_log_stats(struct event_base *base);

#endif
