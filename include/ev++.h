/**
 * @file ev++.h
 * Classes over ev.h. Each watcher class derives from its C struct, knows its loop, and stops itself
 * when destroyed. A `set` that takes the watcher's own settings restarts it if it is active.
 */
#ifndef EVPP_H__
#define EVPP_H__

#include <stdexcept>

#include "ev.h"

/* Windows and some logging headers define this name, which ev::ERROR needs. */
#undef ERROR

#if __cplusplus >= 201103L
#define EVPP_NOTHROW_ noexcept
#else
#define EVPP_NOTHROW_ throw()
#endif

/** The classes, and short names for the constants and calls of ev.h. */
namespace ev
{

/** Seconds; see ::ev_tstamp. */
typedef ev_tstamp tstamp;

/** The EV_ event bits. */
enum {
	UNDEF = EV_UNDEF,       /**< @copybrief EV_UNDEF */
	NONE = EV_NONE,         /**< @copybrief EV_NONE */
	READ = EV_READ,         /**< @copybrief EV_READ */
	WRITE = EV_WRITE,       /**< @copybrief EV_WRITE */
	TIMER = EV_TIMER,       /**< @copybrief EV_TIMER */
	PERIODIC = EV_PERIODIC, /**< @copybrief EV_PERIODIC */
	SIGNAL = EV_SIGNAL,     /**< @copybrief EV_SIGNAL */
	CHILD = EV_CHILD,       /**< @copybrief EV_CHILD */
	STAT = EV_STAT,         /**< @copybrief EV_STAT */
	IDLE = EV_IDLE,         /**< @copybrief EV_IDLE */
	PREPARE = EV_PREPARE,   /**< @copybrief EV_PREPARE */
	CHECK = EV_CHECK,       /**< @copybrief EV_CHECK */
	EMBED = EV_EMBED,       /**< @copybrief EV_EMBED */
	FORK = EV_FORK,         /**< @copybrief EV_FORK */
	ASYNC = EV_ASYNC,       /**< @copybrief EV_ASYNC */
	ERROR = EV_ERROR,       /**< @copybrief EV_ERROR */
	TIMEOUT = EV_TIMER      /**< libev 3's name. */
};

/** Flags for a new loop. */
enum {
	AUTO = EVFLAG_AUTO,           /**< @copybrief EVFLAG_AUTO */
	NOENV = EVFLAG_NOENV,         /**< @copybrief EVFLAG_NOENV */
	FORKCHECK = EVFLAG_FORKCHECK, /**< @copybrief EVFLAG_FORKCHECK */
	SELECT = EVBACKEND_SELECT,    /**< @copybrief EVBACKEND_SELECT */
	POLL = EVBACKEND_POLL,        /**< @copybrief EVBACKEND_POLL */
	EPOLL = EVBACKEND_EPOLL,      /**< @copybrief EVBACKEND_EPOLL */
	KQUEUE = EVBACKEND_KQUEUE,    /**< @copybrief EVBACKEND_KQUEUE */
	DEVPOLL = EVBACKEND_DEVPOLL,  /**< @copybrief EVBACKEND_DEVPOLL */
	PORT = EVBACKEND_PORT         /**< @copybrief EVBACKEND_PORT */
};

/** Flags for loop_ref::run. */
enum {
	NOWAIT = EVRUN_NOWAIT, /**< @copybrief EVRUN_NOWAIT */
	ONCE = EVRUN_ONCE,     /**< @copybrief EVRUN_ONCE */
	NONBLOCK = NOWAIT,     /**< libev 3's name. */
	ONESHOT = ONCE         /**< libev 3's name. */
};

/** What loop_ref::break_loop ends. */
enum how_t {
	ONE = EVBREAK_ONE, /**< @copybrief EVBREAK_ONE */
	ALL = EVBREAK_ALL  /**< @copybrief EVBREAK_ALL */
};

/** Thrown when a loop cannot be made. */
struct bad_loop : std::exception {
	/** A fixed message that says so. */
	const char *
	what() const EVPP_NOTHROW_
	{
		return "no event loop could be made with these flags";
	}
};

/** Refers to a loop without owning it, and converts to and from its pointer. */
struct loop_ref {
	/** The loop itself. */
	struct ev_loop *raw_loop;

	/** Refers to `target`. */
	loop_ref(struct ev_loop *target) EV_NOEXCEPT : raw_loop(target)
	{
	}
	/** Lets it be passed to the calls of ev.h. */
	operator struct ev_loop *() const EV_NOEXCEPT
	{
		return raw_loop;
	}
	/** The same, as a pointer to const. */
	operator const struct ev_loop *() const EV_NOEXCEPT
	{
		return raw_loop;
	}

	/** Whether both refer to one loop. */
	bool
	operator==(const loop_ref &other) const EV_NOEXCEPT
	{
		return raw_loop == other.raw_loop;
	}
	/** Whether they refer to different loops. */
	bool
	operator!=(const loop_ref &other) const EV_NOEXCEPT
	{
		return raw_loop != other.raw_loop;
	}
	/** Whether it refers to `other`. */
	bool
	operator==(const struct ev_loop *other) const EV_NOEXCEPT
	{
		return raw_loop == other;
	}
	/** Whether it refers to any loop but `other`. */
	bool
	operator!=(const struct ev_loop *other) const EV_NOEXCEPT
	{
		return raw_loop != other;
	}
	/** Whether this is the default loop. */
	bool
	is_default() const EV_NOEXCEPT
	{
		return ev_is_default_loop(raw_loop);
	}

	/** Runs the loop; see ev_run(). */
	void
	run(int flags = 0)
	{
		ev_run(raw_loop, flags);
	}
	/** Makes run() return; see ev_break(). */
	void
	break_loop(how_t how = ONE) EV_NOEXCEPT
	{
		ev_break(raw_loop, how);
	}
	/** libev 3's name for run(). */
	void
	loop(int flags = 0)
	{
		run(flags);
	}
	/** libev 3's name for break_loop(). */
	void
	unloop(how_t how = ONE) EV_NOEXCEPT
	{
		break_loop(how);
	}
	/** Call in a forked child; see ev_loop_fork(). */
	void
	post_fork() EV_NOEXCEPT
	{
		ev_loop_fork(raw_loop);
	}
	/** Takes back one unref(). */
	void
	ref() EV_NOEXCEPT
	{
		ev_ref(raw_loop);
	}
	/** Counts one active watcher fewer; see ev_unref(). */
	void
	unref() EV_NOEXCEPT
	{
		ev_unref(raw_loop);
	}

	/** @copydoc ev_now */
	tstamp
	now() const EV_NOEXCEPT
	{
		return ev_now(raw_loop);
	}
	/** @copydoc ev_backend */
	unsigned int
	backend() const EV_NOEXCEPT
	{
		return ev_backend(raw_loop);
	}
	/** @copydoc ev_depth */
	unsigned int
	depth() const EV_NOEXCEPT
	{
		return ev_depth(raw_loop);
	}
	/** @copydoc ev_iteration */
	unsigned int
	iteration() const EV_NOEXCEPT
	{
		return ev_iteration(raw_loop);
	}

	/** @copydoc ev_set_io_collect_interval */
	void
	set_io_collect_interval(tstamp interval) EV_NOEXCEPT
	{
		ev_set_io_collect_interval(raw_loop, interval);
	}
	/** @copydoc ev_set_timeout_collect_interval */
	void
	set_timeout_collect_interval(tstamp interval) EV_NOEXCEPT
	{
		ev_set_timeout_collect_interval(raw_loop, interval);
	}
	/** @copydoc ev_feed_fd_event */
	void
	feed_fd_event(int fd, int revents) EV_NOEXCEPT
	{
		ev_feed_fd_event(raw_loop, fd, revents);
	}
	/** @copydoc ev_feed_signal_event */
	void
	feed_signal_event(int signum) EV_NOEXCEPT
	{
		ev_feed_signal_event(raw_loop, signum);
	}

	/** Calls `callback` once, when `fd` is ready or `timeout` has passed; see ev_once(). */
	void
	once(int fd, int events, tstamp timeout, void (*callback)(int, void *),
	     void *arg = 0) EV_NOEXCEPT
	{
		ev_once(raw_loop, fd, events, timeout, callback, arg);
	}

	/** The same for a function that takes the events. */
	template <void (*function)(int)>
	void
	once(int fd, int events, tstamp timeout) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_function<function>);
	}
	/** The same for a function that takes nothing. */
	template <void (*function)()>
	void
	once(int fd, int events, tstamp timeout) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_bare_function<function>);
	}

	/** The same for a method of `object` that takes the events. */
	template <class T, void (T::*method)(int)>
	void
	once(int fd, int events, tstamp timeout, T *object) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_method<T, method>, object);
	}
	/** The same for a method that takes nothing. */
	template <class T, void (T::*method)()>
	void
	once(int fd, int events, tstamp timeout, T *object) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_bare_method<T, method>, object);
	}
	/** The same for an object that can be called with the events. */
	template <class T>
	void
	once(int fd, int events, tstamp timeout, T *object) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_method<T, &T::operator()>, object);
	}

      protected:
	/** Returns `made`, or throws bad_loop if it is null. */
	static struct ev_loop *
	or_throw(struct ev_loop *made)
	{
		if (!made)
			throw bad_loop();
		return made;
	}

      private:
	template <void (*function)(int)>
	static void
	call_function(int revents, void *)
	{
		function(revents);
	}
	template <void (*function)()>
	static void
	call_bare_function(int, void *)
	{
		function();
	}
	template <class T, void (T::*method)(int)>
	static void
	call_method(int revents, void *object)
	{
		(static_cast<T *>(object)->*method)(revents);
	}
	template <class T, void (T::*method)()>
	static void
	call_bare_method(int, void *object)
	{
		(static_cast<T *>(object)->*method)();
	}
};

/** Makes a loop and owns it. */
struct dynamic_loop : loop_ref {
	/** Calls ev_loop_new(), and throws bad_loop if that fails. */
	dynamic_loop(unsigned int flags = AUTO) : loop_ref(or_throw(ev_loop_new(flags)))
	{
	}
	/** Destroys the loop. Its watcher objects must be stopped or gone by then. */
	~dynamic_loop() EV_NOEXCEPT
	{
		ev_loop_destroy(raw_loop);
	}

      private:
	dynamic_loop(const dynamic_loop &);
	void operator=(const dynamic_loop &);
};

/** The default loop, made with `flags` if there is none. It outlives this object. */
struct default_loop : loop_ref {
	/** Calls ev_default_loop(), and throws bad_loop if that fails. */
	default_loop(unsigned int flags = AUTO) : loop_ref(or_throw(ev_default_loop(flags)))
	{
	}

      private:
	default_loop(const default_loop &);
	void operator=(const default_loop &);
};

/** The default loop, made if need be. On failure its `raw_loop` is null. */
inline loop_ref
get_default_loop() EV_NOEXCEPT
{
	return loop_ref(ev_default_loop(0));
}
/** @copydoc ev_now */
inline tstamp
now(struct ev_loop *loop) EV_NOEXCEPT
{
	return ev_now(loop);
}
/** Blocks the thread for `seconds`; see ev_sleep(). */
inline void
delay(tstamp seconds) EV_NOEXCEPT
{
	ev_sleep(seconds);
}
/** @copydoc ev_version_major */
inline int
version_major() EV_NOEXCEPT
{
	return ev_version_major();
}
/** @copydoc ev_version_minor */
inline int
version_minor() EV_NOEXCEPT
{
	return ev_version_minor();
}
/** @copydoc ev_supported_backends */
inline unsigned int
supported_backends() EV_NOEXCEPT
{
	return ev_supported_backends();
}
/** @copydoc ev_recommended_backends */
inline unsigned int
recommended_backends() EV_NOEXCEPT
{
	return ev_recommended_backends();
}
/** @copydoc ev_embeddable_backends */
inline unsigned int
embeddable_backends() EV_NOEXCEPT
{
	return ev_embeddable_backends();
}
/** @copydoc ev_set_allocator */
inline void
set_allocator(void *(*allocate)(void *, long)EV_NOEXCEPT) EV_NOEXCEPT
{
	ev_set_allocator(allocate);
}
/** @copydoc ev_set_syserr_cb */
inline void
set_syserr_cb(void (*report)(const char *) EV_NOEXCEPT) EV_NOEXCEPT
{
	ev_set_syserr_cb(report);
}

/** What all watcher classes have. `Raw` is the C struct and `Watcher` the class. */
template <class Raw, class Watcher> struct base : Raw {
	/** The loop that it starts on. */
	loop_ref loop;

	/** A watcher of `owner`, with no callback yet. */
	base(loop_ref owner) EV_NOEXCEPT : Raw(), loop(owner)
	{
	}

	/** Moves a watcher that is not active to another loop. */
	void
	set(struct ev_loop *owner) EV_NOEXCEPT
	{
		loop = owner;
	}

	/** Makes a function the callback; `user_data` goes in `data`. */
	template <void (*function)(Watcher &, int)>
	void
	set(void *user_data = 0) EV_NOEXCEPT
	{
		set_(user_data, call_function<function>);
	}

	/** Makes a method of `object` the callback. `object` goes in `data`. */
	template <class T, void (T::*method)(Watcher &, int)>
	void
	set(T *object) EV_NOEXCEPT
	{
		set_(object, call_method<T, method>);
	}
	/** The same for a method that takes nothing. */
	template <class T, void (T::*method)()>
	void
	set(T *object) EV_NOEXCEPT
	{
		set_(object, call_bare_method<T, method>);
	}
	/** The same for an object that can be called with the watcher and the events. */
	template <class T>
	void
	set(T *object) EV_NOEXCEPT
	{
		set_(object, call_method<T, &T::operator()>);
	}

	/** Sets `data` and a C callback. */
	void
	set_(const void *user_data, void (*callback)(struct ev_loop *, Raw *, int)) EV_NOEXCEPT
	{
		this->data = const_cast<void *>(user_data);
		this->cb = callback;
	}

	/** Calls the callback now. */
	void
	operator()(int revents = EV_UNDEF)
	{
		ev_invoke(loop, raw(), revents);
	}
	/** Makes it pending; see ev_feed_event(). */
	void
	feed_event(int revents) EV_NOEXCEPT
	{
		ev_feed_event(loop, raw(), revents);
	}
	/** Whether it has been started and not stopped since. */
	bool
	is_active() const EV_NOEXCEPT
	{
		return this->active != 0;
	}
	/** Whether its callback is waiting to run. */
	bool
	is_pending() const EV_NOEXCEPT
	{
		return this->pending != 0;
	}

	/** Keeps an active watcher stopped for as long as it exists. */
	class freeze_guard
	{
		Watcher *resume;

	      public:
		/** Stops `watcher`, if it is active. */
		freeze_guard(Watcher *watcher) EV_NOEXCEPT
		    : resume(watcher->is_active() ? watcher : 0)
		{
			if (resume)
				resume->stop();
		}
		/** Starts it again, if it was. */
		~freeze_guard()
		{
			if (resume)
				resume->start();
		}
	};

      protected:
	/** Itself, as the C struct. */
	Raw *
	raw() EV_NOEXCEPT
	{
		return this;
	}

      private:
	base(const base &);
	void operator=(const base &);

	template <void (*function)(Watcher &, int)>
	static void
	call_function(struct ev_loop *, Raw *self, int revents)
	{
		function(static_cast<Watcher &>(*self), revents);
	}
	template <class T, void (T::*method)(Watcher &, int)>
	static void
	call_method(struct ev_loop *, Raw *self, int revents)
	{
		(static_cast<T *>(self->data)->*method)(static_cast<Watcher &>(*self), revents);
	}
	template <class T, void (T::*method)()>
	static void
	call_bare_method(struct ev_loop *, Raw *self, int)
	{
		(static_cast<T *>(self->data)->*method)();
	}
};

#define EVPP_MEMBERS_(name, type)                                                                  \
	/** A watcher of `owner`, with no callback yet. */                                         \
	name(loop_ref owner = get_default_loop()) EV_NOEXCEPT : base<ev_##type, name>(owner)       \
	{                                                                                          \
	}                                                                                          \
	/** Stops it. */                                                                           \
	~name() EV_NOEXCEPT                                                                        \
	{                                                                                          \
		stop();                                                                            \
	}                                                                                          \
	/** Makes it active, with the settings that it has. */                                     \
	void start() EV_NOEXCEPT                                                                   \
	{                                                                                          \
		ev_##type##_start(loop, raw());                                                    \
	}                                                                                          \
	/** Makes it neither active nor pending. */                                                \
	void stop() EV_NOEXCEPT                                                                    \
	{                                                                                          \
		ev_##type##_stop(loop, raw());                                                     \
	}                                                                                          \
	using base<ev_##type, name>::set

/** Waits for a descriptor; see ev_io. */
struct io : base<ev_io, io> {
	EVPP_MEMBERS_(io, io);
	/** Sets the descriptor and the events; see ev_io_set(). */
	void
	set(int descriptor, int mask) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_io_set(raw(), descriptor, mask);
	}
	/** set() with these arguments, then start(). */
	void
	start(int descriptor, int mask) EV_NOEXCEPT
	{
		set(descriptor, mask);
		start();
	}
	/** Changes the events alone; see ev_io_modify(). */
	void
	set(int mask) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_io_modify(raw(), mask);
	}
};

/** Waits for a delay; see ev_timer. */
struct timer : base<ev_timer, timer> {
	EVPP_MEMBERS_(timer, timer);
	/** Sets the first delay, and the period or 0; see ev_timer_set(). */
	void
	set(tstamp after, tstamp period = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_timer_set(raw(), after, period);
	}
	/** set() with these arguments, then start(). */
	void
	start(tstamp after, tstamp period = 0) EV_NOEXCEPT
	{
		set(after, period);
		start();
	}
	/** @copydoc ev_timer_again */
	void
	again() EV_NOEXCEPT
	{
		ev_timer_again(loop, raw());
	}
	/** @copydoc ev_timer_remaining */
	tstamp
	remaining() EV_NOEXCEPT
	{
		return ev_timer_remaining(loop, raw());
	}
};

/** Waits for dates; see ev_periodic. */
struct periodic : base<ev_periodic, periodic> {
	EVPP_MEMBERS_(periodic, periodic);
	/** Sets `offset` and `interval`, and clears `reschedule_cb`. */
	void
	set(tstamp phase, tstamp period = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_periodic_set(raw(), phase, period, 0);
	}
	/** set() with these arguments, then start(). */
	void
	start(tstamp phase, tstamp period = 0) EV_NOEXCEPT
	{
		set(phase, period);
		start();
	}
	/** @copydoc ev_periodic_again */
	void
	again() EV_NOEXCEPT
	{
		ev_periodic_again(loop, raw());
	}
};

/** Waits for a signal; see ev_signal. */
struct sig : base<ev_signal, sig> {
	EVPP_MEMBERS_(sig, signal);
	/** Names the signal. */
	void
	set(int number) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_signal_set(raw(), number);
	}
	/** set() with these arguments, then start(). */
	void
	start(int number) EV_NOEXCEPT
	{
		set(number);
		start();
	}
};

/** Waits for a child process; see ev_child. */
struct child : base<ev_child, child> {
	EVPP_MEMBERS_(child, child);
	/** Names the child, or 0 for any; see ev_child_set(). */
	void
	set(int process, int trace = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_child_set(raw(), process, trace);
	}
	/** set() with these arguments, then start(). */
	void
	start(int process, int trace = 0) EV_NOEXCEPT
	{
		set(process, trace);
		start();
	}
};

/** Waits for a path to change; see ev_stat. */
struct stat : base<ev_stat, stat> {
	EVPP_MEMBERS_(stat, stat);
	/** Names the path, which is not copied; see ev_stat_set(). */
	void
	set(const char *name, tstamp period = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_stat_set(raw(), name, period);
	}
	/** set() with these arguments, then start(). */
	void
	start(const char *name, tstamp period = 0) EV_NOEXCEPT
	{
		set(name, period);
		start();
	}
	/** @copydoc ev_stat_stat */
	void
	update() EV_NOEXCEPT
	{
		ev_stat_stat(loop, raw());
	}
};

/** Runs when nothing as urgent is pending; see ev_idle. */
struct idle : base<ev_idle, idle> {
	EVPP_MEMBERS_(idle, idle);
	/** Does nothing: this type has no settings. */
	void
	set() EV_NOEXCEPT
	{
	}
};

/** Runs before each poll; see ev_prepare. */
struct prepare : base<ev_prepare, prepare> {
	EVPP_MEMBERS_(prepare, prepare);
	/** Does nothing: this type has no settings. */
	void
	set() EV_NOEXCEPT
	{
	}
};

/** Runs after each poll; see ev_check. */
struct check : base<ev_check, check> {
	EVPP_MEMBERS_(check, check);
	/** Does nothing: this type has no settings. */
	void
	set() EV_NOEXCEPT
	{
	}
};

/** Runs after a fork; see ev_fork. */
struct fork : base<ev_fork, fork> {
	EVPP_MEMBERS_(fork, fork);
	/** Does nothing: this type has no settings. */
	void
	set() EV_NOEXCEPT
	{
	}
};

/** Is woken from another thread or a signal handler; see ev_async. */
struct async : base<ev_async, async> {
	EVPP_MEMBERS_(async, async);
	/** @copydoc ev_async_send */
	void
	send() EV_NOEXCEPT
	{
		ev_async_send(loop, raw());
	}
	/** True from send() until the loop notices it. */
	bool
	async_pending() EV_NOEXCEPT
	{
		return ev_async_pending(raw()) != 0;
	}
};

/** Serves another loop; see ev_embed. */
struct embed : base<ev_embed, embed> {
	EVPP_MEMBERS_(embed, embed);
	/** Names the inner loop; see ev_embed_set(). */
	void
	set_embed(struct ev_loop *inner) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_embed_set(raw(), inner);
	}
	/** set_embed(), then start(). */
	void
	start(struct ev_loop *inner) EV_NOEXCEPT
	{
		set_embed(inner);
		start();
	}
	/** @copydoc ev_embed_sweep */
	void
	sweep()
	{
		ev_embed_sweep(loop, raw());
	}
};

#undef EVPP_MEMBERS_
#undef EVPP_NOTHROW_

} // namespace ev

#endif
