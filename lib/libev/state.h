/* A libev loop, and what its parts ask of each other.
 *
 * The engine (lib/loop) does the waiting. This folder keeps libev's watchers and its order of
 * calls. A watcher has two independent states, both in its public struct:
 *
 *   inactive --start--> active --stop, or a last expiry--> inactive
 *   not pending --feed--> pending --callback, stop or ev_clear_pending--> not pending
 *
 * A turn (run.c) feeds the watchers that are ready, then runs all that are pending (pending.c).
 * ev_verify checks that the watchers and the loop's lists agree. */
#ifndef ET_LIBEV_STATE_H
#define ET_LIBEV_STATE_H

#pragma GCC visibility push(default)
#include <ev.h>
#pragma GCC visibility pop

#include "loop/loop.h"
#include "sys/alloc.h"
#include "sys/log.h"
#include "sys/map.h"
#include "sys/queue.h"

enum { ET_EV_PRIORITIES = EV_MAXPRI - EV_MINPRI + 1 };

struct et_ev_entry {
	ev_watcher *watcher;
	int events;
};

/* The pending watchers of one priority. A watcher's `pending` is its place here, from 1. */
struct et_ev_queue {
	struct et_ev_entry *entries;
	int count, room;
};

/* Watchers in no particular order. Where it holds the active ones of a type, `active` is their
 * place, from 1. */
struct et_ev_set {
	ev_watcher **members;
	int count, room;
};

struct ev_loop {
	struct et_ev_queue queues[ET_EV_PRIORITIES];
	struct et_ev_queue *highest; /* Every queue above it is empty. */
	ev_loop_callback invoke;

	int references; /* Active watchers, less ev_unref calls. */
	int breaking;   /* An EVBREAK_ value. */
	unsigned iteration, depth, flags;
	long pid;                   /* Kept under EVFLAG_FORKCHECK only. */
	bool forked;                /* ev_loop_fork was called. */
	bool must_not_sleep;        /* In the coming poll, as after a watcher was fed EV_ERROR. */
	bool is_embedded;           /* An outer loop finds the poller ready until it is polled. */
	unsigned embedded_rebuilds; /* Which of the pollers so far the outer loop watches. */

	ev_tstamp uptime;             /* The monotonic clock, which timers go by. */
	ev_tstamp date;               /* ev_now: the uptime plus date_offset. */
	int64_t uptime_key, date_key; /* The same two in the heaps' unit. */
	ev_tstamp date_offset, date_read_at;
	ev_tstamp io_collect_interval, timeout_collect_interval;

	int idle_count;
	struct et_ev_set prepares, checks, forks, cleanups, asyncs, stats;
	struct et_ev_set idles[ET_EV_PRIORITIES];
	struct et_ev_set due; /* Scratch space for expiry. */
	struct et_timers periodics;
	struct et_loop engine;

	void (*release)(struct ev_loop *loop);
	void (*acquire)(struct ev_loop *loop);
	void *userdata;

	atomic_bool async_sent;
	ev_watcher wakeup_watcher; /* Feeds the signal and async watchers. */
	ev_watcher tombstone;      /* Takes the place of a watcher that is no longer pending. */
	ev_io date_alarm;          /* Readable when the date has been set. */
	ev_io notifier;
	struct et_map stats_by_watch, children_by_pid; /* See index.h. */
	LIST_HEAD(, et_ev_once) onces;
	ev_watcher_list *signals[ET_NSIG];
};

/* process.c */

/* Like et_grow, but aborts without memory: libev's calls have no way to fail. */
ET_COLD void *et_ev_grow(void *array, int *room, int index, size_t size);
ET_COLD _Noreturn void et_ev_out_of_memory(void);
/* Reports -errno to the program, or aborts. The caller then tries again. */
ET_COLD void et_ev_system_error(int err, const char *message);

#define et_ev_require(condition, ...)                                                              \
	(et_likely(condition) ? (void)0 : et_fatal(ET_ABORT, __VA_ARGS__))

/* run.c */

/* Renews what a fork shares with the parent, if there was one. */
void et_ev_renew_after_fork(struct ev_loop *loop);
int et_ev_wakeup_open(struct ev_loop *loop); /* 0 or -errno. */

/* clock.c */
void et_ev_clock_init(struct ev_loop *loop);
void et_ev_clock_update(struct ev_loop *loop);
void et_ev_clock_open_alarm(struct ev_loop *loop);

/* io.c */
extern const struct et_front_end et_ev_front_end;
/* Fails the watchers of every descriptor that is not open. False if there is none. */
bool et_ev_fail_closed_fds(struct ev_loop *loop);
/* A descriptor of the loop's own: it runs at EV_MAXPRI and does not keep ev_run going. */
void et_ev_own_fd_open(struct ev_loop *loop, ev_io *watcher, int fd,
                       void (*readable)(struct ev_loop *, ev_io *, int));
/* True if it was open. */
bool et_ev_own_fd_close(struct ev_loop *loop, ev_io *watcher);

/* timer.c and periodic.c */
void et_ev_timers_expire(struct ev_loop *loop);
void et_ev_timers_postpone(struct ev_loop *loop, ev_tstamp delay);
void et_ev_periodics_expire(struct ev_loop *loop);
void et_ev_periodics_reschedule(struct ev_loop *loop);

/* The rest, each in the file of its watcher */
void et_ev_idles_feed(struct ev_loop *loop);
int et_ev_signals_open(struct ev_loop *loop); /* 0 or -errno. */
void et_ev_signals_feed(struct ev_loop *loop);
void et_ev_asyncs_feed(struct ev_loop *loop);
void et_ev_children_open(struct ev_loop *loop);
void et_ev_children_close(struct ev_loop *loop);
void et_ev_stats_rewatch(struct ev_loop *loop);
/* ev_once, but false without memory. If the loop is destroyed first, it frees `arg`. */
bool et_ev_once_owning(struct ev_loop *loop, int fd, int events, ev_tstamp timeout,
                       void (*callback)(int revents, void *arg), void *arg);
void et_ev_onces_free(struct ev_loop *loop);

#endif
