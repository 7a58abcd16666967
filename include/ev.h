/**
 * @file ev.h
 * libev 4.33's interface, served by Eventail's engine. Link with -lev.
 *
 * A watcher is a struct in the program's memory that waits for one kind of event. It is *active*
 * from its start call to its stop call, and *pending* from an event until its callback begins.
 * While it is either, it must not be moved, freed or initialised, nor have its priority changed.
 * While it is active, its set macro must not be used.
 *
 * One thread at a time may use a loop; ev_async_send and ev_feed_signal are the exceptions.
 */
#ifndef EV_H_
#define EV_H_

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/** The libev release whose interface this is. */
#define EV_VERSION_MAJOR 4
#define EV_VERSION_MINOR 33

/** Define as 0 to drop libev 3's names and get `ev_loop` as a type name instead. */
#ifndef EV_COMPAT3
#define EV_COMPAT3 1
#endif

/** @name Features. All are present; the values are those of a full libev. @{ */
#ifndef EV_FEATURES
#define EV_FEATURES 0x7f
#endif
#define EV_FEATURE_CODE 1
#define EV_FEATURE_DATA 2
#define EV_FEATURE_CONFIG 4
#define EV_FEATURE_API 8
#define EV_FEATURE_WATCHERS 16
#define EV_FEATURE_BACKENDS 32
#define EV_FEATURE_OS 64
#ifndef EV_MULTIPLICITY
#define EV_MULTIPLICITY EV_FEATURE_CONFIG
#endif
#define EV_PROTOTYPES 1
#define EV_IO_ENABLE 1
#define EV_PREPARE_ENABLE 1
#define EV_ASYNC_ENABLE EV_FEATURE_WATCHERS
#define EV_CHECK_ENABLE EV_FEATURE_WATCHERS
#define EV_CHILD_ENABLE EV_FEATURE_WATCHERS
#define EV_CLEANUP_ENABLE EV_FEATURE_WATCHERS
#define EV_EMBED_ENABLE EV_FEATURE_WATCHERS
#define EV_FORK_ENABLE EV_FEATURE_WATCHERS
#define EV_IDLE_ENABLE EV_FEATURE_WATCHERS
#define EV_PERIODIC_ENABLE EV_FEATURE_WATCHERS
#define EV_SIGNAL_ENABLE EV_FEATURE_WATCHERS
#define EV_STAT_ENABLE EV_FEATURE_WATCHERS
#define EV_WALK_ENABLE 0 /**< As in libev, there is no ev_walk. */
/** @} */

/** @name Spelling that differs between C and C++ @{ */
#ifdef __cplusplus
#define EV_CPP(text) text
#else
#define EV_CPP(text)
#endif
#if defined __cplusplus && __cplusplus >= 201103L
#define EV_NOEXCEPT noexcept
#else
#define EV_NOEXCEPT
#endif
#define EV_THROW EV_NOEXCEPT
#define EV_API_DECL extern
#define EV_INLINE static __inline__
/** @} */

/** @name The loop as a parameter (P) or argument (A) named `loop`; a final _ adds a comma @{ */
#define EV_P struct ev_loop *loop
#define EV_P_ EV_P,
#define EV_A loop
#define EV_A_ EV_A,
#define EV_DEFAULT ev_default_loop(0) /**< The default loop, made if need be. */
#define EV_DEFAULT_ EV_DEFAULT,
#define EV_DEFAULT_UC ev_default_loop_uc_() /**< The default loop, or NULL. */
#define EV_DEFAULT_UC_ EV_DEFAULT_UC,
/** @} */

/** The range of priorities. Higher runs first, and a watcher starts out with 0. */
#define EV_MINPRI (-2)
#define EV_MAXPRI 2

#define EV_TSTAMP_T double
#define EV_ATOMIC_T sig_atomic_t volatile

#ifdef __cplusplus
extern "C" {
#endif

struct ev_loop;

/** Seconds: a length of time, or a date counted from 1970. */
typedef EV_TSTAMP_T ev_tstamp;

/** The bits of a callback's `revents`. */
enum {
	EV_UNDEF = -1,         /**< Never reported. */
	EV_NONE = 0,           /**< No event. */
	EV_READ = 0x01,        /**< A read would not block. */
	EV_WRITE = 0x02,       /**< A write would not block. */
	EV_IO = EV_READ,       /**< Names the ev_io type. */
	EV__IOFDSET = 0x80,    /**< Private: ev_io_set was used since the last start. */
	EV_TIMER = 0x100,      /**< An ev_timer ran out. */
	EV_PERIODIC = 0x200,   /**< An ev_periodic's date has passed. */
	EV_SIGNAL = 0x400,     /**< The signal came, once or more. */
	EV_CHILD = 0x800,      /**< A child's state changed. */
	EV_STAT = 0x1000,      /**< A path's attributes changed. */
	EV_IDLE = 0x2000,      /**< Nothing as urgent is pending. */
	EV_PREPARE = 0x4000,   /**< The loop is about to poll. */
	EV_CHECK = 0x8000,     /**< The loop has polled. */
	EV_EMBED = 0x10000,    /**< The embedded loop has work. */
	EV_FORK = 0x20000,     /**< The loop goes on in a forked child. */
	EV_CLEANUP = 0x40000,  /**< The loop is being destroyed. */
	EV_ASYNC = 0x80000,    /**< ev_async_send was called, once or more. */
	EV_CUSTOM = 0x1000000, /**< Free for the program to feed. */
#if EV_COMPAT3
	EV_TIMEOUT = EV_TIMER, /**< libev 3's name. */
#endif
	EV_ERROR = -0x7fffffff - 1 /**< The watcher cannot work, and has been stopped. */
};

/** Flags for a new loop, to be joined with any EVBACKEND_ bits. */
enum {
	EVFLAG_AUTO = 0, /**< The defaults. */
#if EV_COMPAT3
	EVFLAG_NOSIGFD = 0, /**< Has no effect. */
#endif
	EVFLAG_NOINOTIFY = 0x100000, /**< ev_stat only polls. */
	EVFLAG_SIGNALFD = 0x200000,  /**< Block watched signals and read them from a signalfd. */
	EVFLAG_NOSIGMASK = 0x400000, /**< Has no effect: only a signalfd changes the mask. */
	EVFLAG_NOTIMERFD = 0x800000, /**< Spend no descriptor on noticing that the date was set. */
	EVFLAG_NOENV = 0x1000000,    /**< Do not let LIBEV_FLAGS replace these flags. */
	EVFLAG_FORKCHECK = 0x2000000 /**< Act as if ev_loop_fork followed every fork. */
};

/** Ways to poll. A loop takes the best of those that it is allowed. */
enum {
	EVBACKEND_SELECT = 0x01,
	EVBACKEND_POLL = 0x02,
	EVBACKEND_EPOLL = 0x04,
	EVBACKEND_KQUEUE = 0x08,   /**< Not available. */
	EVBACKEND_DEVPOLL = 0x10,  /**< Not available. */
	EVBACKEND_PORT = 0x20,     /**< Not available. */
	EVBACKEND_LINUXAIO = 0x40, /**< Served by epoll. */
	EVBACKEND_IOURING = 0x80,  /**< Served by epoll. */
	EVBACKEND_ALL = 0xff,
	EVBACKEND_MASK = 0xffff /**< The flag bits that are kept for backends. */
};

/** Flags for ev_run. */
enum {
	EVRUN_NOWAIT = 1, /**< One turn, without sleeping. */
	EVRUN_ONCE = 2    /**< One turn, which may sleep and need not run a callback. */
};

/** What ev_break ends. */
enum {
	EVBREAK_CANCEL = 0, /**< Nothing: takes back an earlier ev_break. */
	EVBREAK_ONE = 1,    /**< The innermost ev_run. */
	EVBREAK_ALL = 2     /**< Every nested ev_run. */
};

/** @name The members that watchers share. Only `data` is the program's to write. @{ */
#define EV_COMMON void *data;
#define EV_DECL_PRIORITY int priority;
#define EV_CB_DECLARE(type) void (*cb)(struct ev_loop *, struct type *, int);
#define EV_WATCHER(type)                                                                           \
	int active, pending;                                                                       \
	EV_DECL_PRIORITY EV_COMMON EV_CB_DECLARE(type)
#define EV_WATCHER_LIST(type) EV_WATCHER(type) struct ev_watcher_list *next;
#define EV_WATCHER_TIME(type) EV_WATCHER(type) ev_tstamp at;
/** @} */

/** Declares `name` as a callback for an ev_`type`. */
#define EV_CB(type, name) void name(struct ev_loop *loop, struct ev_##type *w, int revents)
/** Calls a watcher's callback, with the variable `loop`. */
#define EV_CB_INVOKE(watcher, revents) (watcher)->cb(loop, (watcher), (revents))

/* Any watcher is reached through the next three types, which the optimiser has to know. */
#ifdef __GNUC__
#define EV_MAY_ALIAS_ __attribute__((__may_alias__))
#else
#define EV_MAY_ALIAS_
#endif

/** The beginning of every watcher. */
typedef struct EV_MAY_ALIAS_ ev_watcher {
	EV_WATCHER(ev_watcher)
} ev_watcher;

/** The beginning of the watchers that are kept in lists. */
typedef struct EV_MAY_ALIAS_ ev_watcher_list {
	EV_WATCHER_LIST(ev_watcher_list)
} ev_watcher_list;

/** The beginning of the watchers that have a deadline. */
typedef struct EV_MAY_ALIAS_ ev_watcher_time {
	EV_WATCHER_TIME(ev_watcher_time)
} ev_watcher_time;

/** Runs in each turn in which a descriptor is ready. Several may watch the same one. */
typedef struct ev_io {
	EV_WATCHER_LIST(ev_io)
	int fd;     /**< Read-only. */
	int events; /**< Read-only; test single bits, since private ones may be set. */
} ev_io;

/** Runs after a delay, counted from ev_now on a clock that setting the date does not move. */
typedef struct ev_timer {
	EV_WATCHER_TIME(ev_timer)
	ev_tstamp
		repeat; /**< The period, or 0 to stop after one run. May be written at any time. */
} ev_timer;

/** Runs at dates on the wall clock. Changes to the members count from its next scheduling. */
typedef struct ev_periodic {
	EV_WATCHER_TIME(ev_periodic)
	ev_tstamp offset;   /**< The date; or with an interval, the phase. */
	ev_tstamp interval; /**< If not 0, it runs at each offset + N * interval. */
	/** If set, it alone gives the next date, `now` or later. It must not call the library. */
	ev_tstamp (*reschedule_cb)(struct ev_periodic *watcher, ev_tstamp now) EV_NOEXCEPT;
} ev_periodic;

/** Runs, from the loop, after a signal came. Stopping a signal's last one sets SIG_DFL. */
typedef struct ev_signal {
	EV_WATCHER_LIST(ev_signal)
	int signum; /**< Read-only. */
} ev_signal;

/** Runs, at EV_MAXPRI, when a child process changes state. For the default loop only. */
typedef struct ev_child {
	EV_WATCHER_LIST(ev_child)
	int flags;   /**< Private. */
	int pid;     /**< Read-only: the child, or 0 for any. */
	int rpid;    /**< The child that this event is about. */
	int rstatus; /**< Its status from waitpid. */
} ev_child;

/** What lstat says of a path. st_nlink is 0 if and only if lstat failed. */
typedef struct stat ev_statdata;

/** Runs when a path appears, disappears or changes its attributes. */
typedef struct ev_stat {
	EV_WATCHER_LIST(ev_stat)
	ev_timer timer;     /**< Private. */
	ev_tstamp interval; /**< Read-only: the time between looks, where polling is needed. */
	const char *path;   /**< Read-only, and not copied. */
	ev_statdata prev;   /**< The attributes before the last change. */
	ev_statdata attr;   /**< The latest attributes. */
	int wd;             /**< Private. */
} ev_stat;

/** Runs in each turn with nothing pending at its priority or above. The loop never sleeps. */
typedef struct ev_idle {
	EV_WATCHER(ev_idle)
} ev_idle;

/** Runs before each poll. */
typedef struct ev_prepare {
	EV_WATCHER(ev_prepare)
} ev_prepare;

/** Runs after each poll, ahead of the descriptors and timers of its priority. */
typedef struct ev_check {
	EV_WATCHER(ev_check)
} ev_check;

/** Runs at the start of the first turn after ev_loop_fork. */
typedef struct ev_fork {
	EV_WATCHER(ev_fork)
} ev_fork;

/** Runs in ev_loop_destroy. It does not keep ev_run going. */
typedef struct ev_cleanup {
	EV_WATCHER(ev_cleanup)
} ev_cleanup;

/** Serves another loop's descriptors: by itself if the callback is NULL, or else when the callback
 * calls ev_embed_sweep. */
typedef struct ev_embed {
	EV_WATCHER(ev_embed)
	struct ev_loop *other; /**< Read-only. The members after it are private. */
	ev_io io;
	ev_prepare prepare;
	ev_check check;
	ev_timer timer;
	ev_periodic periodic;
	ev_idle idle;
	ev_fork fork;
	ev_cleanup cleanup;
} ev_embed;

/** Runs after ev_async_send. */
typedef struct ev_async {
	EV_WATCHER(ev_async)
	EV_ATOMIC_T sent; /**< Private. */
} ev_async;

/** Room for a watcher of any type. */
union ev_any_watcher {
	struct ev_watcher w;
	struct ev_watcher_list wl;
	struct ev_async async;
	struct ev_check check;
	struct ev_child child;
	struct ev_cleanup cleanup;
	struct ev_embed embed;
	struct ev_fork fork;
	struct ev_idle idle;
	struct ev_io io;
	struct ev_periodic periodic;
	struct ev_prepare prepare;
	struct ev_signal signal;
	struct ev_stat stat;
	struct ev_timer timer;
};

/** @name The process @{ */

/** The version of the library that is running. */
int ev_version_major(void) EV_NOEXCEPT;
int ev_version_minor(void) EV_NOEXCEPT;

/** The EVBACKEND_ bits that were built in. */
unsigned int ev_supported_backends(void) EV_NOEXCEPT;
/** Those that a loop chooses from when its flags name none. */
unsigned int ev_recommended_backends(void) EV_NOEXCEPT;
/** Those whose loops an ev_embed can serve. */
unsigned int ev_embeddable_backends(void) EV_NOEXCEPT;

/** Reads the wall clock. */
ev_tstamp ev_time(void) EV_NOEXCEPT;
/** Blocks the thread for `delay`, or until a signal is handled. */
void ev_sleep(ev_tstamp delay) EV_NOEXCEPT;

/** Routes all memory through `allocate`, which acts like realloc and frees for size 0. If it fails,
 * making a loop gives NULL and any other call aborts. */
void ev_set_allocator(void *(*allocate)(void *block, long size)EV_NOEXCEPT) EV_NOEXCEPT;
/** `report` is told, with errno set, of a failed system call that the loop cannot do without. When
 * it returns the call is tried again. With none, the process aborts. */
void ev_set_syserr_cb(void (*report)(const char *message) EV_NOEXCEPT) EV_NOEXCEPT;

/** @} @name Loops @{ */

/** The default loop, made with `flags` if there is none; NULL on failure. It handles SIGCHLD and
 * reaps every child. Not thread-safe until it exists. */
struct ev_loop *ev_default_loop(unsigned int flags EV_CPP(= 0)) EV_NOEXCEPT;
/** A further loop, or NULL if none of the allowed backends can be had. */
struct ev_loop *ev_loop_new(unsigned int flags EV_CPP(= 0)) EV_NOEXCEPT;
/** Runs the cleanup watchers and frees the loop. Other watchers are abandoned, not stopped, so
 * their signals stay caught. */
void ev_loop_destroy(struct ev_loop *loop);
/** Call in a forked child that goes on using the loop. It takes effect in the next turn. */
void ev_loop_fork(struct ev_loop *loop) EV_NOEXCEPT;

/** Private: use EV_DEFAULT_UC. */
extern struct ev_loop *ev_default_loop_ptr;

EV_INLINE struct ev_loop *
ev_default_loop_uc_(void) EV_NOEXCEPT
{
	return ev_default_loop_ptr;
}

/** Whether this is the default loop. */
EV_INLINE int
ev_is_default_loop(struct ev_loop *loop) EV_NOEXCEPT
{
	return loop == ev_default_loop_ptr;
}

/** Runs turns until no watcher is active, ev_break is called or `flags` says so. A callback may
 * call it again. Returns non-zero if active watchers remain. */
int ev_run(struct ev_loop *loop, int flags EV_CPP(= 0));
/** Makes ev_run return once the pending watchers have run. Outside ev_run it has no effect. */
void ev_break(struct ev_loop *loop, int how EV_CPP(= EVBREAK_ONE)) EV_NOEXCEPT;

/** Call ev_unref after starting a watcher that should not keep ev_run going, and ev_ref before
 * stopping it. */
void ev_ref(struct ev_loop *loop) EV_NOEXCEPT;
void ev_unref(struct ev_loop *loop) EV_NOEXCEPT;

/** The date at which the last poll ended. It stands still while callbacks run. */
ev_tstamp ev_now(struct ev_loop *loop) EV_NOEXCEPT;
/** Brings ev_now up to date. */
void ev_now_update(struct ev_loop *loop) EV_NOEXCEPT;
/** The time between these two calls does not count for timers, and periodics skip it. Make no other
 * call on the loop in between. */
void ev_suspend(struct ev_loop *loop) EV_NOEXCEPT;
void ev_resume(struct ev_loop *loop) EV_NOEXCEPT;

/** The EVBACKEND_ bit in use. */
unsigned int ev_backend(struct ev_loop *loop) EV_NOEXCEPT;
/** The number of turns so far. It goes up between the prepare and check watchers. */
unsigned int ev_iteration(struct ev_loop *loop) EV_NOEXCEPT;
/** The number of ev_run calls in progress. */
unsigned int ev_depth(struct ev_loop *loop) EV_NOEXCEPT;
/** Aborts with a message if the loop's records and its watchers disagree. */
void ev_verify(struct ev_loop *loop) EV_NOEXCEPT;

/** Keeps polls at least `interval` apart, unless a timer is due, so that each finds more. */
void ev_set_io_collect_interval(struct ev_loop *loop, ev_tstamp interval) EV_NOEXCEPT;
/** Lets a sleep last `interval` even if a timer is due sooner, so that timers run in groups. */
void ev_set_timeout_collect_interval(struct ev_loop *loop, ev_tstamp interval) EV_NOEXCEPT;

/** A pointer that the loop keeps for the program; NULL at first. */
void ev_set_userdata(struct ev_loop *loop, void *data) EV_NOEXCEPT;
void *ev_userdata(struct ev_loop *loop) EV_NOEXCEPT;

/** A function of a loop alone. */
typedef void (*ev_loop_callback)(struct ev_loop *loop);
/** Has ev_run call `invoke` wherever it would call ev_invoke_pending. */
void ev_set_invoke_pending_cb(struct ev_loop *loop, ev_loop_callback invoke) EV_NOEXCEPT;
/** Has the loop call `release` just before each poll and `acquire` just after. In between, another
 * thread may start and stop watchers; it then wakes the loop with ev_async_send. */
void ev_set_loop_release_cb(struct ev_loop *loop, void (*release)(struct ev_loop *) EV_NOEXCEPT,
                            void (*acquire)(struct ev_loop *) EV_NOEXCEPT) EV_NOEXCEPT;

/** Calls `callback` once: when `fd` is ready for `events` or `timeout` has passed. Either is left
 * out if negative. It cannot be cancelled. */
void ev_once(struct ev_loop *loop, int fd, int events, ev_tstamp timeout,
             void (*callback)(int revents, void *arg), void *arg) EV_NOEXCEPT;

/** @} @name Pending watchers @{ */

/** Makes a watcher pending, active or not. If it is already, `revents` joins its events. */
void ev_feed_event(struct ev_loop *loop, void *watcher, int revents) EV_NOEXCEPT;
/** Feeds each active watcher of `fd` those of `revents` that it waits for. */
void ev_feed_fd_event(struct ev_loop *loop, int fd, int revents) EV_NOEXCEPT;
/** Feeds this loop's watchers of a signal. */
void ev_feed_signal_event(struct ev_loop *loop, int signum) EV_NOEXCEPT;
/** Acts as if the signal had come. Safe in any thread and in a signal handler. */
void ev_feed_signal(int signum) EV_NOEXCEPT;
/** Makes a watcher not pending. Returns the events that it loses, or 0. */
int ev_clear_pending(struct ev_loop *loop, void *watcher) EV_NOEXCEPT;
/** Calls a watcher's callback now, and changes nothing else. */
void ev_invoke(struct ev_loop *loop, void *watcher, int revents);
/** Runs pending watchers until none is left: the highest priority first, and within a priority the
 * one fed last. */
void ev_invoke_pending(struct ev_loop *loop);
/** The length of the pending queues. A cleared watcher counts until its turn has passed. */
unsigned int ev_pending_count(struct ev_loop *loop) EV_NOEXCEPT;

/** @} @name Starting and stopping
 * Starting an active watcher does nothing. Stopping one, active or not, also makes it not pending,
 * so it may then be freed. @{ */

void ev_io_start(struct ev_loop *loop, ev_io *watcher) EV_NOEXCEPT;
void ev_io_stop(struct ev_loop *loop, ev_io *watcher) EV_NOEXCEPT;
void ev_timer_start(struct ev_loop *loop, ev_timer *watcher) EV_NOEXCEPT;
void ev_timer_stop(struct ev_loop *loop, ev_timer *watcher) EV_NOEXCEPT;
void ev_periodic_start(struct ev_loop *loop, ev_periodic *watcher) EV_NOEXCEPT;
void ev_periodic_stop(struct ev_loop *loop, ev_periodic *watcher) EV_NOEXCEPT;
void ev_signal_start(struct ev_loop *loop, ev_signal *watcher) EV_NOEXCEPT;
void ev_signal_stop(struct ev_loop *loop, ev_signal *watcher) EV_NOEXCEPT;
void ev_child_start(struct ev_loop *loop, ev_child *watcher) EV_NOEXCEPT;
void ev_child_stop(struct ev_loop *loop, ev_child *watcher) EV_NOEXCEPT;
void ev_stat_start(struct ev_loop *loop, ev_stat *watcher) EV_NOEXCEPT;
void ev_stat_stop(struct ev_loop *loop, ev_stat *watcher) EV_NOEXCEPT;
void ev_idle_start(struct ev_loop *loop, ev_idle *watcher) EV_NOEXCEPT;
void ev_idle_stop(struct ev_loop *loop, ev_idle *watcher) EV_NOEXCEPT;
void ev_prepare_start(struct ev_loop *loop, ev_prepare *watcher) EV_NOEXCEPT;
void ev_prepare_stop(struct ev_loop *loop, ev_prepare *watcher) EV_NOEXCEPT;
void ev_check_start(struct ev_loop *loop, ev_check *watcher) EV_NOEXCEPT;
void ev_check_stop(struct ev_loop *loop, ev_check *watcher) EV_NOEXCEPT;
void ev_fork_start(struct ev_loop *loop, ev_fork *watcher) EV_NOEXCEPT;
void ev_fork_stop(struct ev_loop *loop, ev_fork *watcher) EV_NOEXCEPT;
void ev_cleanup_start(struct ev_loop *loop, ev_cleanup *watcher) EV_NOEXCEPT;
void ev_cleanup_stop(struct ev_loop *loop, ev_cleanup *watcher) EV_NOEXCEPT;
void ev_embed_start(struct ev_loop *loop, ev_embed *watcher) EV_NOEXCEPT;
void ev_embed_stop(struct ev_loop *loop, ev_embed *watcher) EV_NOEXCEPT;
void ev_async_start(struct ev_loop *loop, ev_async *watcher) EV_NOEXCEPT;
void ev_async_stop(struct ev_loop *loop, ev_async *watcher) EV_NOEXCEPT;

/** Makes the timer not pending, then has it run in `repeat` seconds, or stops it if that is 0. */
void ev_timer_again(struct ev_loop *loop, ev_timer *watcher) EV_NOEXCEPT;
/** The time from ev_now until it runs; if it is not active, the delay that a start would use. */
ev_tstamp ev_timer_remaining(struct ev_loop *loop, ev_timer *watcher) EV_NOEXCEPT;
/** Stops and starts it, so that changes to its members count. */
void ev_periodic_again(struct ev_loop *loop, ev_periodic *watcher) EV_NOEXCEPT;
/** Updates `attr` now, without an event. */
void ev_stat_stat(struct ev_loop *loop, ev_stat *watcher) EV_NOEXCEPT;
/** Runs one turn of the embedded loop, without sleeping. */
void ev_embed_sweep(struct ev_loop *loop, ev_embed *watcher) EV_NOEXCEPT;
/** Has the loop feed the watcher soon. Safe in any thread and in a signal handler. Sends may merge,
 * and the callback sees all that was written before them. */
void ev_async_send(struct ev_loop *loop, ev_async *watcher) EV_NOEXCEPT;

/** @} @name Any watcher. Macros may evaluate `w` more than once. @{ */

#define EV_BASE_(w) ((ev_watcher *)(void *)(w))
#define EV_STATEMENT_(...)                                                                         \
	do {                                                                                       \
		__VA_ARGS__;                                                                       \
	} while (0)

/** Sets up the shared members, except `data`. The type's set macro does the rest. */
#define ev_init(w, callback)                                                                       \
	EV_STATEMENT_(EV_BASE_(w)->active = 0; EV_BASE_(w)->pending = 0;                           \
	              EV_BASE_(w)->priority = 0; ev_set_cb(w, callback))
/** Non-zero while it is active. */
#define ev_is_active(w) (+EV_BASE_(w)->active)
/** Its place in its priority's queue, counting from 1, or 0 if it is not pending. */
#define ev_is_pending(w) (+EV_BASE_(w)->pending)
/** Its callback, which may be changed at any time. */
#define ev_cb(w) ((w)->cb)
#define ev_cb_(w) ((w)->cb)
#define ev_set_cb(w, callback) ((w)->cb = (callback))
/** Its priority. One out of range counts as the nearest in range. */
#define ev_priority(w) (+EV_BASE_(w)->priority)
#define ev_set_priority(w, value) (EV_BASE_(w)->priority = (value))

/** @} @name Each type's own settings @{ */

/** Must be used again whenever the number may stand for a different file. */
#define ev_io_set(w, descriptor, mask)                                                             \
	EV_STATEMENT_((w)->fd = (descriptor); (w)->events = EV__IOFDSET | (mask))
/** Changes the events of a stopped watcher whose file is still the same. */
#define ev_io_modify(w, mask) EV_STATEMENT_((w)->events = (EV__IOFDSET & (w)->events) | (mask))
/** The first run is `delay` after the start; `period` must not be negative. */
#define ev_timer_set(w, delay, period)                                                             \
	EV_STATEMENT_(((ev_watcher_time *)(void *)(w))->at = (delay); (w)->repeat = (period))
/** See the members of ev_periodic. */
#define ev_periodic_set(w, phase, period, scheduler)                                               \
	EV_STATEMENT_((w)->offset = (phase); (w)->interval = (period);                             \
	              (w)->reschedule_cb = (scheduler))
/** The date of an active periodic's next run. */
#define ev_periodic_at(w) (+((ev_watcher_time *)(void *)(w))->at)
/** Names the signal. */
#define ev_signal_set(w, number) EV_STATEMENT_((w)->signum = (number))
/** With `trace`, being stopped or continued is reported as well as the end. */
#define ev_child_set(w, child, trace)                                                              \
	EV_STATEMENT_((w)->pid = (child); (w)->flags = (trace) ? 1 : 0)
/** `name` should be absolute. A `period` of 0 means 5 s, and the least is 0.1 s. */
#define ev_stat_set(w, name, period)                                                               \
	EV_STATEMENT_((w)->path = (name); (w)->interval = (period); (w)->wd = -2)
/** The inner loop's backend must be embeddable. */
#define ev_embed_set(w, inner) EV_STATEMENT_((w)->other = (inner))
/** Non-zero from ev_async_send until the loop notices it. */
#define ev_async_pending(w) (+(w)->sent)
/* These types have no settings. */
#define ev_async_set(w)
#define ev_check_set(w)
#define ev_cleanup_set(w)
#define ev_fork_set(w)
#define ev_idle_set(w)
#define ev_prepare_set(w)

/** @} @name ev_init and the type's set macro in one @{ */
#define ev_io_init(w, callback, descriptor, mask)                                                  \
	EV_STATEMENT_(ev_init(w, callback); ev_io_set(w, descriptor, mask))
#define ev_timer_init(w, callback, delay, period)                                                  \
	EV_STATEMENT_(ev_init(w, callback); ev_timer_set(w, delay, period))
#define ev_periodic_init(w, callback, phase, period, scheduler)                                    \
	EV_STATEMENT_(ev_init(w, callback); ev_periodic_set(w, phase, period, scheduler))
#define ev_signal_init(w, callback, number)                                                        \
	EV_STATEMENT_(ev_init(w, callback); ev_signal_set(w, number))
#define ev_child_init(w, callback, child, trace)                                                   \
	EV_STATEMENT_(ev_init(w, callback); ev_child_set(w, child, trace))
#define ev_stat_init(w, callback, name, period)                                                    \
	EV_STATEMENT_(ev_init(w, callback); ev_stat_set(w, name, period))
#define ev_embed_init(w, callback, inner)                                                          \
	EV_STATEMENT_(ev_init(w, callback); ev_embed_set(w, inner))
#define ev_async_init(w, callback) ev_init(w, callback)
#define ev_check_init(w, callback) ev_init(w, callback)
#define ev_cleanup_init(w, callback) ev_init(w, callback)
#define ev_fork_init(w, callback) ev_init(w, callback)
#define ev_idle_init(w, callback) ev_init(w, callback)
#define ev_prepare_init(w, callback) ev_init(w, callback)
/** @} */

#if EV_COMPAT3
/** @name libev 3's names @{ */
#define EVLOOP_NONBLOCK EVRUN_NOWAIT
#define EVLOOP_ONESHOT EVRUN_ONCE
#define EVUNLOOP_CANCEL EVBREAK_CANCEL
#define EVUNLOOP_ONE EVBREAK_ONE
#define EVUNLOOP_ALL EVBREAK_ALL

/* It shares its name with the struct. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
EV_INLINE void
ev_loop(struct ev_loop *loop, int flags)
{
	ev_run(loop, flags);
}
#pragma GCC diagnostic pop

EV_INLINE void
ev_unloop(struct ev_loop *loop, int how)
{
	ev_break(loop, how);
}

EV_INLINE unsigned int
ev_loop_count(struct ev_loop *loop)
{
	return ev_iteration(loop);
}

EV_INLINE unsigned int
ev_loop_depth(struct ev_loop *loop)
{
	return ev_depth(loop);
}

EV_INLINE void
ev_loop_verify(struct ev_loop *loop)
{
	ev_verify(loop);
}

EV_INLINE void
ev_default_destroy(void)
{
	ev_loop_destroy(ev_default_loop(0));
}

EV_INLINE void
ev_default_fork(void)
{
	ev_loop_fork(ev_default_loop(0));
}

/** @} */
#else
typedef struct ev_loop ev_loop;
#endif

#ifdef __cplusplus
}
#endif

#endif
