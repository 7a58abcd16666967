/**
 * @file ev++.h
 * Classes over ev.h. Each watcher class derives from its C struct, knows its loop, and stops itself
 * when destroyed. A member function does what the C call of the same name does.
 */
#ifndef EVPP_H__
#define EVPP_H__

#include <stdexcept>

#include "ev.h"

#if __cplusplus >= 201103L
#define EVPP_NOTHROW_ noexcept
#else
#define EVPP_NOTHROW_ throw()
#endif

namespace ev
{

typedef ev_tstamp tstamp;

/** The EV_ event bits. */
enum {
	UNDEF = EV_UNDEF,
	NONE = EV_NONE,
	READ = EV_READ,
	WRITE = EV_WRITE,
	TIMER = EV_TIMER,
	PERIODIC = EV_PERIODIC,
	SIGNAL = EV_SIGNAL,
	CHILD = EV_CHILD,
	STAT = EV_STAT,
	IDLE = EV_IDLE,
	PREPARE = EV_PREPARE,
	CHECK = EV_CHECK,
	EMBED = EV_EMBED,
	FORK = EV_FORK,
	ASYNC = EV_ASYNC,
	ERROR = EV_ERROR,
	TIMEOUT = EV_TIMER
};

/** Flags for a new loop. */
enum {
	AUTO = EVFLAG_AUTO,
	NOENV = EVFLAG_NOENV,
	FORKCHECK = EVFLAG_FORKCHECK,
	SELECT = EVBACKEND_SELECT,
	POLL = EVBACKEND_POLL,
	EPOLL = EVBACKEND_EPOLL,
	KQUEUE = EVBACKEND_KQUEUE,
	DEVPOLL = EVBACKEND_DEVPOLL,
	PORT = EVBACKEND_PORT
};

/** Flags for loop_ref::run. */
enum { NOWAIT = EVRUN_NOWAIT, ONCE = EVRUN_ONCE, NONBLOCK = NOWAIT, ONESHOT = ONCE };

/** What loop_ref::break_loop ends. */
enum how_t { ONE = EVBREAK_ONE, ALL = EVBREAK_ALL };

/** Thrown when a loop cannot be made. */
struct bad_loop : std::exception {
	const char *
	what() const EVPP_NOTHROW_
	{
		return "no event loop could be made with these flags";
	}
};

/** Refers to a loop without owning it, and converts to and from its pointer. */
struct loop_ref {
	struct ev_loop *raw_loop;

	loop_ref(struct ev_loop *target) EV_NOEXCEPT : raw_loop(target)
	{
	}
	operator struct ev_loop *() const EV_NOEXCEPT
	{
		return raw_loop;
	}
	operator const struct ev_loop *() const EV_NOEXCEPT
	{
		return raw_loop;
	}

	bool
	operator==(const loop_ref &other) const EV_NOEXCEPT
	{
		return raw_loop == other.raw_loop;
	}
	bool
	operator!=(const loop_ref &other) const EV_NOEXCEPT
	{
		return raw_loop != other.raw_loop;
	}
	bool
	operator==(const struct ev_loop *other) const EV_NOEXCEPT
	{
		return raw_loop == other;
	}
	bool
	operator!=(const struct ev_loop *other) const EV_NOEXCEPT
	{
		return raw_loop != other;
	}
	bool
	is_default() const EV_NOEXCEPT
	{
		return ev_is_default_loop(raw_loop);
	}

	void
	run(int flags = 0)
	{
		ev_run(raw_loop, flags);
	}
	void
	break_loop(how_t how = ONE) EV_NOEXCEPT
	{
		ev_break(raw_loop, how);
	}
	/** libev 3's names for run and break_loop. */
	void
	loop(int flags = 0)
	{
		run(flags);
	}
	void
	unloop(how_t how = ONE) EV_NOEXCEPT
	{
		break_loop(how);
	}
	/** ev_loop_fork. */
	void
	post_fork() EV_NOEXCEPT
	{
		ev_loop_fork(raw_loop);
	}
	void
	ref() EV_NOEXCEPT
	{
		ev_ref(raw_loop);
	}
	void
	unref() EV_NOEXCEPT
	{
		ev_unref(raw_loop);
	}

	tstamp
	now() const EV_NOEXCEPT
	{
		return ev_now(raw_loop);
	}
	unsigned int
	backend() const EV_NOEXCEPT
	{
		return ev_backend(raw_loop);
	}
	unsigned int
	depth() const EV_NOEXCEPT
	{
		return ev_depth(raw_loop);
	}
	unsigned int
	iteration() const EV_NOEXCEPT
	{
		return ev_iteration(raw_loop);
	}

	void
	set_io_collect_interval(tstamp interval) EV_NOEXCEPT
	{
		ev_set_io_collect_interval(raw_loop, interval);
	}
	void
	set_timeout_collect_interval(tstamp interval) EV_NOEXCEPT
	{
		ev_set_timeout_collect_interval(raw_loop, interval);
	}
	void
	feed_fd_event(int fd, int revents) EV_NOEXCEPT
	{
		ev_feed_fd_event(raw_loop, fd, revents);
	}
	void
	feed_signal_event(int signum) EV_NOEXCEPT
	{
		ev_feed_signal_event(raw_loop, signum);
	}

	/** ev_once, for a C callback. */
	void
	once(int fd, int events, tstamp timeout, void (*callback)(int, void *),
	     void *arg = 0) EV_NOEXCEPT
	{
		ev_once(raw_loop, fd, events, timeout, callback, arg);
	}

	/** For a function, with or without the events. */
	template <void (*function)(int)>
	void
	once(int fd, int events, tstamp timeout) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_function<function>);
	}
	template <void (*function)()>
	void
	once(int fd, int events, tstamp timeout) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_bare_function<function>);
	}

	/** For a method, with or without the events, or else the object's operator(). */
	template <class T, void (T::*method)(int)>
	void
	once(int fd, int events, tstamp timeout, T *object) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_method<T, method>, object);
	}
	template <class T, void (T::*method)()>
	void
	once(int fd, int events, tstamp timeout, T *object) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_bare_method<T, method>, object);
	}
	template <class T>
	void
	once(int fd, int events, tstamp timeout, T *object) EV_NOEXCEPT
	{
		once(fd, events, timeout, call_method<T, &T::operator()>, object);
	}

      protected:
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
	dynamic_loop(unsigned int flags = AUTO) : loop_ref(or_throw(ev_loop_new(flags)))
	{
	}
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
	default_loop(unsigned int flags = AUTO) : loop_ref(or_throw(ev_default_loop(flags)))
	{
	}

      private:
	default_loop(const default_loop &);
	void operator=(const default_loop &);
};

/** @name The ev_ calls of the same names; delay is ev_sleep @{ */
inline loop_ref
get_default_loop() EV_NOEXCEPT
{
	return loop_ref(ev_default_loop(0));
}
inline tstamp
now(struct ev_loop *loop) EV_NOEXCEPT
{
	return ev_now(loop);
}
inline void
delay(tstamp seconds) EV_NOEXCEPT
{
	ev_sleep(seconds);
}
inline int
version_major() EV_NOEXCEPT
{
	return ev_version_major();
}
inline int
version_minor() EV_NOEXCEPT
{
	return ev_version_minor();
}
inline unsigned int
supported_backends() EV_NOEXCEPT
{
	return ev_supported_backends();
}
inline unsigned int
recommended_backends() EV_NOEXCEPT
{
	return ev_recommended_backends();
}
inline unsigned int
embeddable_backends() EV_NOEXCEPT
{
	return ev_embeddable_backends();
}
inline void
set_allocator(void *(*allocate)(void *, long)EV_NOEXCEPT) EV_NOEXCEPT
{
	ev_set_allocator(allocate);
}
inline void
set_syserr_cb(void (*report)(const char *) EV_NOEXCEPT) EV_NOEXCEPT
{
	ev_set_syserr_cb(report);
}
/** @} */

/** What all watcher classes have. `Raw` is the C struct and `Watcher` the class. */
template <class Raw, class Watcher> struct base : Raw {
	loop_ref loop;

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

	/** Makes a method the callback, or else the object's operator(). This uses `data`. */
	template <class T, void (T::*method)(Watcher &, int)>
	void
	set(T *object) EV_NOEXCEPT
	{
		set_(object, call_method<T, method>);
	}
	template <class T, void (T::*method)()>
	void
	set(T *object) EV_NOEXCEPT
	{
		set_(object, call_bare_method<T, method>);
	}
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
	void
	feed_event(int revents) EV_NOEXCEPT
	{
		ev_feed_event(loop, raw(), revents);
	}
	bool
	is_active() const EV_NOEXCEPT
	{
		return this->active != 0;
	}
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
		freeze_guard(Watcher *watcher) EV_NOEXCEPT
		    : resume(watcher->is_active() ? watcher : 0)
		{
			if (resume)
				resume->stop();
		}
		~freeze_guard()
		{
			if (resume)
				resume->start();
		}
	};

      protected:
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

/* Each class takes its loop, or the default one. Its own `set` restarts an active watcher, and
 * `start` with arguments is `set` and then `start`. */
#define EVPP_MEMBERS_(name, type)                                                                  \
	name(loop_ref owner = get_default_loop()) EV_NOEXCEPT : base<ev_##type, name>(owner)       \
	{                                                                                          \
	}                                                                                          \
	~name() EV_NOEXCEPT                                                                        \
	{                                                                                          \
		stop();                                                                            \
	}                                                                                          \
	void start() EV_NOEXCEPT                                                                   \
	{                                                                                          \
		ev_##type##_start(loop, raw());                                                    \
	}                                                                                          \
	void stop() EV_NOEXCEPT                                                                    \
	{                                                                                          \
		ev_##type##_stop(loop, raw());                                                     \
	}                                                                                          \
	using base<ev_##type, name>::set

/** An ev_io. */
struct io : base<ev_io, io> {
	EVPP_MEMBERS_(io, io);
	void
	set(int descriptor, int mask) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_io_set(raw(), descriptor, mask);
	}
	void
	start(int descriptor, int mask) EV_NOEXCEPT
	{
		set(descriptor, mask);
		start();
	}
	void
	set(int mask) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_io_modify(raw(), mask);
	}
};

/** An ev_timer. */
struct timer : base<ev_timer, timer> {
	EVPP_MEMBERS_(timer, timer);
	void
	set(tstamp after, tstamp period = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_timer_set(raw(), after, period);
	}
	void
	start(tstamp after, tstamp period = 0) EV_NOEXCEPT
	{
		set(after, period);
		start();
	}
	void
	again() EV_NOEXCEPT
	{
		ev_timer_again(loop, raw());
	}
	tstamp
	remaining() EV_NOEXCEPT
	{
		return ev_timer_remaining(loop, raw());
	}
};

/** An ev_periodic. */
struct periodic : base<ev_periodic, periodic> {
	EVPP_MEMBERS_(periodic, periodic);
	void
	set(tstamp phase, tstamp period = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_periodic_set(raw(), phase, period, 0);
	}
	void
	start(tstamp phase, tstamp period = 0) EV_NOEXCEPT
	{
		set(phase, period);
		start();
	}
	void
	again() EV_NOEXCEPT
	{
		ev_periodic_again(loop, raw());
	}
};

/** An ev_signal. */
struct sig : base<ev_signal, sig> {
	EVPP_MEMBERS_(sig, signal);
	void
	set(int number) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_signal_set(raw(), number);
	}
	void
	start(int number) EV_NOEXCEPT
	{
		set(number);
		start();
	}
};

/** An ev_child. */
struct child : base<ev_child, child> {
	EVPP_MEMBERS_(child, child);
	void
	set(int process, int trace = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_child_set(raw(), process, trace);
	}
	void
	start(int process, int trace = 0) EV_NOEXCEPT
	{
		set(process, trace);
		start();
	}
};

/** An ev_stat. */
struct stat : base<ev_stat, stat> {
	EVPP_MEMBERS_(stat, stat);
	void
	set(const char *name, tstamp period = 0) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_stat_set(raw(), name, period);
	}
	void
	start(const char *name, tstamp period = 0) EV_NOEXCEPT
	{
		set(name, period);
		start();
	}
	/** ev_stat_stat. */
	void
	update() EV_NOEXCEPT
	{
		ev_stat_stat(loop, raw());
	}
};

/** An ev_idle. */
struct idle : base<ev_idle, idle> {
	EVPP_MEMBERS_(idle, idle);
	void
	set() EV_NOEXCEPT
	{
	}
};

/** An ev_prepare. */
struct prepare : base<ev_prepare, prepare> {
	EVPP_MEMBERS_(prepare, prepare);
	void
	set() EV_NOEXCEPT
	{
	}
};

/** An ev_check. */
struct check : base<ev_check, check> {
	EVPP_MEMBERS_(check, check);
	void
	set() EV_NOEXCEPT
	{
	}
};

/** An ev_fork. */
struct fork : base<ev_fork, fork> {
	EVPP_MEMBERS_(fork, fork);
	void
	set() EV_NOEXCEPT
	{
	}
};

/** An ev_async. */
struct async : base<ev_async, async> {
	EVPP_MEMBERS_(async, async);
	void
	send() EV_NOEXCEPT
	{
		ev_async_send(loop, raw());
	}
	bool
	async_pending() EV_NOEXCEPT
	{
		return ev_async_pending(raw()) != 0;
	}
};

/** An ev_embed. */
struct embed : base<ev_embed, embed> {
	EVPP_MEMBERS_(embed, embed);
	void
	set_embed(struct ev_loop *inner) EV_NOEXCEPT
	{
		freeze_guard stopped(this);
		ev_embed_set(raw(), inner);
	}
	void
	start(struct ev_loop *inner) EV_NOEXCEPT
	{
		set_embed(inner);
		start();
	}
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
