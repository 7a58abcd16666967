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

#define EV_VERSION_MAJOR 4  /**< This is the interface of libev 4.33. */
#define EV_VERSION_MINOR 33 /**< See #EV_VERSION_MAJOR. */

#ifndef EV_COMPAT3
/** Define as 0 to drop libev 3's names and get `ev_loop` as a type name instead. */
#define EV_COMPAT3 1
#endif

/** @name Features
 * For `#if`. All but the last are non-zero, with the values of a full libev. @{ */
#ifndef EV_FEATURES
#define EV_FEATURES 0x7f /**< Every EV_FEATURE_ bit. */
#endif
#define EV_FEATURE_CODE 1      /**< Code is built for speed rather than size. */
#define EV_FEATURE_DATA 2      /**< So are data structures. */
#define EV_FEATURE_CONFIG 4    /**< There are priorities and several loops. */
#define EV_FEATURE_API 8       /**< The lesser calls exist, such as ev_depth(). */
#define EV_FEATURE_WATCHERS 16 /**< Every type of watcher exists. */
#define EV_FEATURE_BACKENDS 32 /**< There is a choice of backends. */
#define EV_FEATURE_OS 64       /**< The system's own means, such as inotify, are used. */
#ifndef EV_MULTIPLICITY
#define EV_MULTIPLICITY EV_FEATURE_CONFIG /**< Calls take a loop. */
#endif
#define EV_PROTOTYPES 1                        /**< This header declares the functions. */
#define EV_IO_ENABLE 1                         /**< There is ev_io. */
#define EV_PREPARE_ENABLE 1                    /**< There is ev_prepare. */
#define EV_ASYNC_ENABLE EV_FEATURE_WATCHERS    /**< There is ev_async. */
#define EV_CHECK_ENABLE EV_FEATURE_WATCHERS    /**< There is ev_check. */
#define EV_CHILD_ENABLE EV_FEATURE_WATCHERS    /**< There is ev_child. */
#define EV_CLEANUP_ENABLE EV_FEATURE_WATCHERS  /**< There is ev_cleanup. */
#define EV_EMBED_ENABLE EV_FEATURE_WATCHERS    /**< There is ev_embed. */
#define EV_FORK_ENABLE EV_FEATURE_WATCHERS     /**< There is ev_fork. */
#define EV_IDLE_ENABLE EV_FEATURE_WATCHERS     /**< There is ev_idle. */
#define EV_PERIODIC_ENABLE EV_FEATURE_WATCHERS /**< There is ev_periodic. */
#define EV_SIGNAL_ENABLE EV_FEATURE_WATCHERS   /**< There is ev_signal. */
#define EV_STAT_ENABLE EV_FEATURE_WATCHERS     /**< There is ev_stat. */
#define EV_WALK_ENABLE 0                       /**< As in libev, there is no ev_walk. */
/** @} */

/** @name Spelling that differs between C and C++ @{ */
/** `text` in C++, and nothing in C. */
#ifdef __cplusplus
#define EV_CPP(text) text
#else
#define EV_CPP(text)
#endif
/** `noexcept` from C++11 on. A callback declared with it must not throw. */
#if defined __cplusplus && __cplusplus >= 201103L
#define EV_NOEXCEPT noexcept
#else
#define EV_NOEXCEPT
#endif
#define EV_THROW EV_NOEXCEPT        /**< The older name of #EV_NOEXCEPT. */
#define EV_API_DECL extern          /**< The linkage of the library's functions. */
#define EV_INLINE static __inline__ /**< That of the functions defined here. */
/** @} */

/** @name Passing a loop @{ */
#define EV_P struct ev_loop *loop           /**< Declares the parameter `loop`. */
#define EV_P_ EV_P,                         /**< #EV_P, when more parameters follow. */
#define EV_A loop                           /**< Passes `loop` on. */
#define EV_A_ EV_A,                         /**< #EV_A, when more arguments follow. */
#define EV_DEFAULT ev_default_loop(0)       /**< The default loop, made if need be. */
#define EV_DEFAULT_ EV_DEFAULT,             /**< #EV_DEFAULT, when more arguments follow. */
#define EV_DEFAULT_UC ev_default_loop_uc_() /**< The default loop, or NULL. */
#define EV_DEFAULT_UC_ EV_DEFAULT_UC,       /**< #EV_DEFAULT_UC, when more arguments follow. */
/** @} */

#define EV_MINPRI (-2) /**< The priority that runs last. A watcher starts out with 0. */
#define EV_MAXPRI 2    /**< The priority that runs first. */

#define EV_TSTAMP_T double                /**< The type behind #ev_tstamp. */
#define EV_ATOMIC_T sig_atomic_t volatile /**< A flag that a signal handler may write. */

#ifdef __cplusplus
extern "C" {
#endif

/** A set of watchers and the means to wait for them. It is opaque. */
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
	EVBACKEND_SELECT = 0x01,   /**< select(2), with no limit on descriptor numbers. */
	EVBACKEND_POLL = 0x02,     /**< poll(2). */
	EVBACKEND_EPOLL = 0x04,    /**< epoll(7), where idle descriptors cost a turn nothing. */
	EVBACKEND_KQUEUE = 0x08,   /**< On the BSDs and macOS. */
	EVBACKEND_DEVPOLL = 0x10,  /**< Not available. */
	EVBACKEND_PORT = 0x20,     /**< Not available. */
	EVBACKEND_LINUXAIO = 0x40, /**< Served by epoll. */
	EVBACKEND_IOURING = 0x80,  /**< Served by epoll. */
	EVBACKEND_ALL = 0xff,      /**< Every bit above. */
	EVBACKEND_MASK = 0xffff    /**< The flag bits that are kept for backends. */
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

/** @name The members that watchers share @{ */
/** Declares `data`. */
#define EV_COMMON void *data; /**< The program's own. The library never touches it. */
/** Declares `priority`. */
#define EV_DECL_PRIORITY int priority; /**< Use ev_priority() and ev_set_priority(). */
/** Declares `cb`, the callback of a struct `type`. */
#define EV_CB_DECLARE(type) void (*cb)(struct ev_loop *, struct type *, int); /**< Use ev_cb(). */
/** Declares the members that every watcher begins with; see ev_watcher. */
#define EV_WATCHER(type)                                                                           \
	int active;  /**< Use ev_is_active(). */                                                   \
	int pending; /**< Use ev_is_pending(). */                                                  \
	EV_DECL_PRIORITY EV_COMMON EV_CB_DECLARE(type)
/** Declares those of an ev_watcher_list. */
#define EV_WATCHER_LIST(type) EV_WATCHER(type) struct ev_watcher_list *next; /**< Private. */
/** Declares those of an ev_watcher_time. */
#define EV_WATCHER_TIME(type) EV_WATCHER(type) ev_tstamp at; /**< Private. */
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
	int fd;     /**< Read-only: the descriptor. */
	int events; /**< Read-only; test single bits, since private ones may be set. */
} ev_io;

/** Runs after a delay, counted from ev_now on a clock that setting the date does not move. */
typedef struct ev_timer {
	EV_WATCHER_TIME(ev_timer)
	/** The period, or 0 to stop after one run. May be written at any time. */
	ev_tstamp repeat;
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
	int signum; /**< Read-only: the signal's number. */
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
	ev_tstamp interval; /**< The time between looks. Starting raises one that is too short. */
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
	struct ev_loop *other; /**< Read-only: the inner loop. */
	/** @cond private */
	ev_io io;
	ev_prepare prepare;
	ev_check check;
	ev_timer timer;
	ev_periodic periodic;
	ev_idle idle;
	ev_fork fork;
	ev_cleanup cleanup;
	/** @endcond */
} ev_embed;

/** Runs after ev_async_send. */
typedef struct ev_async {
	EV_WATCHER(ev_async)
	EV_ATOMIC_T sent; /**< Private. */
} ev_async;

/** Room for a watcher of any type. */
union ev_any_watcher {
	struct ev_watcher w;         /**< The members that all share. */
	struct ev_watcher_list wl;   /**< The same, for a type that is kept in lists. */
	struct ev_async async;       /**< When it reports EV_ASYNC. */
	struct ev_check check;       /**< When it reports EV_CHECK. */
	struct ev_child child;       /**< When it reports EV_CHILD. */
	struct ev_cleanup cleanup;   /**< When it reports EV_CLEANUP. */
	struct ev_embed embed;       /**< When it reports EV_EMBED. */
	struct ev_fork fork;         /**< When it reports EV_FORK. */
	struct ev_idle idle;         /**< When it reports EV_IDLE. */
	struct ev_io io;             /**< When it reports EV_READ or EV_WRITE. */
	struct ev_periodic periodic; /**< When it reports EV_PERIODIC. */
	struct ev_prepare prepare;   /**< When it reports EV_PREPARE. */
	struct ev_signal signal;     /**< When it reports EV_SIGNAL. */
	struct ev_stat stat;         /**< When it reports EV_STAT. */
	struct ev_timer timer;       /**< When it reports EV_TIMER. */
};

/** @name The process @{ */

/** The #EV_VERSION_MAJOR of the library that is running. */
int ev_version_major(void) EV_NOEXCEPT;
/** The #EV_VERSION_MINOR of the library that is running. */
int ev_version_minor(void) EV_NOEXCEPT;

/** The EVBACKEND_ bits that were built in. */
unsigned int ev_supported_backends(void) EV_NOEXCEPT;
/** The backends that a loop chooses from when its flags name none. */
unsigned int ev_recommended_backends(void) EV_NOEXCEPT;
/** The backends whose loops an ev_embed can serve. */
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
 * their signals stay caught. A callback that returns to ev_run may destroy the default loop only.
 */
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

/** Takes back one ev_unref(). Call it before stopping the watcher that that was for. */
void ev_ref(struct ev_loop *loop) EV_NOEXCEPT;
/** Has ev_run() count one active watcher fewer. Call it after starting a watcher that should not
 * keep the loop going. */
void ev_unref(struct ev_loop *loop) EV_NOEXCEPT;

/** The date at which the last poll ended. It stands still while callbacks run. */
ev_tstamp ev_now(struct ev_loop *loop) EV_NOEXCEPT;
/** Brings ev_now up to date. */
void ev_now_update(struct ev_loop *loop) EV_NOEXCEPT;
/** Stops the loop's time, as before the process is stopped. The next call on the loop must be
 * ev_resume(). */
void ev_suspend(struct ev_loop *loop) EV_NOEXCEPT;
/** Ends ev_suspend(). Timers do not count the time in between, and periodics skip it. */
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

/** Has the loop keep a pointer for the program. */
void ev_set_userdata(struct ev_loop *loop, void *data) EV_NOEXCEPT;
/** The pointer from ev_set_userdata(), or NULL. */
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

/** Watches the descriptor from the next poll on. If it is not open, the watcher gets EV_ERROR. */
void ev_io_start(struct ev_loop *loop, ev_io *watcher) EV_NOEXCEPT;
/** Stops watching. Call it before the descriptor is closed, or at least before the next poll. */
void ev_io_stop(struct ev_loop *loop, ev_io *watcher) EV_NOEXCEPT;
/** Counts the delay from ev_now(), which may lag the clock. A negative `repeat` aborts. */
void ev_timer_start(struct ev_loop *loop, ev_timer *watcher) EV_NOEXCEPT;
/** Stops the timer. It keeps the time that was left, and a later start goes on from there. */
void ev_timer_stop(struct ev_loop *loop, ev_timer *watcher) EV_NOEXCEPT;
/** Works out the first date from ev_now() and waits for it. A negative `interval` aborts. */
void ev_periodic_start(struct ev_loop *loop, ev_periodic *watcher) EV_NOEXCEPT;
/** Stops waiting. A later start works out its date afresh. */
void ev_periodic_stop(struct ev_loop *loop, ev_periodic *watcher) EV_NOEXCEPT;
/** Watches the signal. The loop's first watcher of it installs a handler with SA_RESTART, or with
 * EVFLAG_SIGNALFD blocks it in this thread. A number that is no signal aborts. */
void ev_signal_start(struct ev_loop *loop, ev_signal *watcher) EV_NOEXCEPT;
/** Stops watching. The signal's last watcher sets SIG_DFL, or with EVFLAG_SIGNALFD unblocks it. */
void ev_signal_stop(struct ev_loop *loop, ev_signal *watcher) EV_NOEXCEPT;
/** Watches the child. It may have ended already, if the loop has not run since the fork. Any loop
 * but the default one aborts. */
void ev_child_start(struct ev_loop *loop, ev_child *watcher) EV_NOEXCEPT;
/** Stops watching; the child is reaped all the same. A watcher does not stop when its child ends.
 */
void ev_child_stop(struct ev_loop *loop, ev_child *watcher) EV_NOEXCEPT;
/** Reads the attributes into `attr` and `prev`, and reports each change from then on. */
void ev_stat_start(struct ev_loop *loop, ev_stat *watcher) EV_NOEXCEPT;
/** Stops watching the path, whose string may then be freed. */
void ev_stat_stop(struct ev_loop *loop, ev_stat *watcher) EV_NOEXCEPT;
/** Keeps the loop awake, and runs the watcher whenever nothing as urgent is pending. */
void ev_idle_start(struct ev_loop *loop, ev_idle *watcher) EV_NOEXCEPT;
/** Stops it. With no idle watcher left, the loop may sleep again. */
void ev_idle_stop(struct ev_loop *loop, ev_idle *watcher) EV_NOEXCEPT;
/** Runs the watcher before each poll. What it starts or stops counts for that poll. */
void ev_prepare_start(struct ev_loop *loop, ev_prepare *watcher) EV_NOEXCEPT;
/** Ends its runs before each poll. */
void ev_prepare_stop(struct ev_loop *loop, ev_prepare *watcher) EV_NOEXCEPT;
/** Runs the watcher after each poll. It does not keep the loop from sleeping. */
void ev_check_start(struct ev_loop *loop, ev_check *watcher) EV_NOEXCEPT;
/** Ends its runs after each poll. */
void ev_check_stop(struct ev_loop *loop, ev_check *watcher) EV_NOEXCEPT;
/** Runs the watcher after each ev_loop_fork(), before the loop's descriptors are renewed. */
void ev_fork_start(struct ev_loop *loop, ev_fork *watcher) EV_NOEXCEPT;
/** Ends its runs after a fork. */
void ev_fork_stop(struct ev_loop *loop, ev_fork *watcher) EV_NOEXCEPT;
/** Has ev_loop_destroy() run the watcher, while the loop can still be used. */
void ev_cleanup_start(struct ev_loop *loop, ev_cleanup *watcher) EV_NOEXCEPT;
/** Keeps ev_loop_destroy() from running it. */
void ev_cleanup_stop(struct ev_loop *loop, ev_cleanup *watcher) EV_NOEXCEPT;
/** Serves the inner loop from this one. A backend that is not embeddable aborts. */
void ev_embed_start(struct ev_loop *loop, ev_embed *watcher) EV_NOEXCEPT;
/** Stops serving it. The inner loop's watchers stay active. */
void ev_embed_stop(struct ev_loop *loop, ev_embed *watcher) EV_NOEXCEPT;
/** Makes the watcher ready for ev_async_send(). Earlier sends are forgotten. */
void ev_async_start(struct ev_loop *loop, ev_async *watcher) EV_NOEXCEPT;
/** Stops it. A send that has not been served is lost. */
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
 * and the callback sees all that was written before them. The loop and the watcher must outlast the
 * call, which may still be running when the callback does. */
void ev_async_send(struct ev_loop *loop, ev_async *watcher) EV_NOEXCEPT;

/** @} @name Any watcher
 * These macros and those after them may evaluate `w` more than once. @{ */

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
/** Its callback. */
#define ev_cb(w) ((w)->cb)
/** The same as ev_cb(). */
#define ev_cb_(w) ((w)->cb)
/** Changes its callback, which is allowed at any time. */
#define ev_set_cb(w, callback) ((w)->cb = (callback))
/** Its priority, from #EV_MINPRI to #EV_MAXPRI once it has been started. */
#define ev_priority(w) (+EV_BASE_(w)->priority)
/** Sets the priority of a watcher that is neither active nor pending. One out of range counts as
 * the nearest in range. */
#define ev_set_priority(w, value) (EV_BASE_(w)->priority = (value))

/** @} @name Each type's own settings @{ */

/** Sets the descriptor, and EV_READ, EV_WRITE or both. It must be used again whenever the number
 * may stand for a different file. */
#define ev_io_set(w, descriptor, mask)                                                             \
	EV_STATEMENT_((w)->fd = (descriptor); (w)->events = EV__IOFDSET | (mask))
/** Changes the events of a stopped watcher whose file is still the same. */
#define ev_io_modify(w, mask) EV_STATEMENT_((w)->events = (EV__IOFDSET & (w)->events) | (mask))
/** The first run is `delay` after the start; `period` must not be negative. */
#define ev_timer_set(w, delay, period)                                                             \
	EV_STATEMENT_(((ev_watcher_time *)(void *)(w))->at = (delay); (w)->repeat = (period))
/** Sets `offset`, `interval` and `reschedule_cb`; see ev_periodic. */
#define ev_periodic_set(w, phase, period, scheduler)                                               \
	EV_STATEMENT_((w)->offset = (phase); (w)->interval = (period);                             \
	              (w)->reschedule_cb = (scheduler))
/** The date of an active periodic's next run. */
#define ev_periodic_at(w) (+((ev_watcher_time *)(void *)(w))->at)
/** Names the signal. */
#define ev_signal_set(w, number) EV_STATEMENT_((w)->signum = (number))
/** Names the child, or 0 for any. With `trace`, being stopped or continued is reported as well as
 * the end. */
#define ev_child_set(w, child, trace)                                                              \
	EV_STATEMENT_((w)->pid = (child); (w)->flags = (trace) ? 1 : 0)
/** Names the path, which should be absolute, and the time between looks. A `period` of 0 means 5 s,
 * and the least is 0.1 s. */
#define ev_stat_set(w, name, period)                                                               \
	EV_STATEMENT_((w)->path = (name); (w)->interval = (period); (w)->wd = -2)
/** Names the inner loop, whose backend must be embeddable. */
#define ev_embed_set(w, inner) EV_STATEMENT_((w)->other = (inner))
/** Non-zero from ev_async_send until the loop notices it. */
#define ev_async_pending(w) (+(w)->sent)
#define ev_async_set(w)   /**< Does nothing: an ev_async has no settings. */
#define ev_check_set(w)   /**< Does nothing: an ev_check has no settings. */
#define ev_cleanup_set(w) /**< Does nothing: an ev_cleanup has no settings. */
#define ev_fork_set(w)    /**< Does nothing: an ev_fork has no settings. */
#define ev_idle_set(w)    /**< Does nothing: an ev_idle has no settings. */
#define ev_prepare_set(w) /**< Does nothing: an ev_prepare has no settings. */

/** @} @name Setting up a watcher in one step @{ */
/** ev_init(), then ev_io_set(). */
#define ev_io_init(w, callback, descriptor, mask)                                                  \
	EV_STATEMENT_(ev_init(w, callback); ev_io_set(w, descriptor, mask))
/** ev_init(), then ev_timer_set(). */
#define ev_timer_init(w, callback, delay, period)                                                  \
	EV_STATEMENT_(ev_init(w, callback); ev_timer_set(w, delay, period))
/** ev_init(), then ev_periodic_set(). */
#define ev_periodic_init(w, callback, phase, period, scheduler)                                    \
	EV_STATEMENT_(ev_init(w, callback); ev_periodic_set(w, phase, period, scheduler))
/** ev_init(), then ev_signal_set(). */
#define ev_signal_init(w, callback, number)                                                        \
	EV_STATEMENT_(ev_init(w, callback); ev_signal_set(w, number))
/** ev_init(), then ev_child_set(). */
#define ev_child_init(w, callback, child, trace)                                                   \
	EV_STATEMENT_(ev_init(w, callback); ev_child_set(w, child, trace))
/** ev_init(), then ev_stat_set(). */
#define ev_stat_init(w, callback, name, period)                                                    \
	EV_STATEMENT_(ev_init(w, callback); ev_stat_set(w, name, period))
/** ev_init(), then ev_embed_set(). */
#define ev_embed_init(w, callback, inner)                                                          \
	EV_STATEMENT_(ev_init(w, callback); ev_embed_set(w, inner))
#define ev_async_init(w, callback) ev_init(w, callback)   /**< ev_init() for an ev_async. */
#define ev_check_init(w, callback) ev_init(w, callback)   /**< ev_init() for an ev_check. */
#define ev_cleanup_init(w, callback) ev_init(w, callback) /**< ev_init() for an ev_cleanup. */
#define ev_fork_init(w, callback) ev_init(w, callback)    /**< ev_init() for an ev_fork. */
#define ev_idle_init(w, callback) ev_init(w, callback)    /**< ev_init() for an ev_idle. */
#define ev_prepare_init(w, callback) ev_init(w, callback) /**< ev_init() for an ev_prepare. */
/** @} */

#if EV_COMPAT3
/** @name libev 3's names @{ */
#define EVLOOP_NONBLOCK EVRUN_NOWAIT   /**< Now #EVRUN_NOWAIT. */
#define EVLOOP_ONESHOT EVRUN_ONCE      /**< Now #EVRUN_ONCE. */
#define EVUNLOOP_CANCEL EVBREAK_CANCEL /**< Now #EVBREAK_CANCEL. */
#define EVUNLOOP_ONE EVBREAK_ONE       /**< Now #EVBREAK_ONE. */
#define EVUNLOOP_ALL EVBREAK_ALL       /**< Now #EVBREAK_ALL. */

/* It shares its name with the struct. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
/** Now ev_run(). */
EV_INLINE void
ev_loop(struct ev_loop *loop, int flags)
{
	ev_run(loop, flags);
}
#pragma GCC diagnostic pop

/** Now ev_break(). */
EV_INLINE void
ev_unloop(struct ev_loop *loop, int how)
{
	ev_break(loop, how);
}

/** Now ev_iteration(). */
EV_INLINE unsigned int
ev_loop_count(struct ev_loop *loop)
{
	return ev_iteration(loop);
}

/** Now ev_depth(). */
EV_INLINE unsigned int
ev_loop_depth(struct ev_loop *loop)
{
	return ev_depth(loop);
}

/** Now ev_verify(). */
EV_INLINE void
ev_loop_verify(struct ev_loop *loop)
{
	ev_verify(loop);
}

/** Now ev_loop_destroy() on the default loop. */
EV_INLINE void
ev_default_destroy(void)
{
	ev_loop_destroy(ev_default_loop(0));
}

/** Now ev_loop_fork() on the default loop. */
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
