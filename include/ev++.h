/** @file ev++.h
 *
 * C++ classes over ev.h, for C++98 and later. A watcher class is its C struct plus the loop that it
 * belongs to, so the C calls and macros work on it too. ev.h has the contract of each call.
 *
 * @code
 * struct greeter {
 *         void on_time(ev::timer &, int) { puts("hello"); }
 * } hello;
 *
 * ev::default_loop loop;
 * ev::timer timer(loop);
 * timer.set<greeter, &greeter::on_time>(&hello);
 * timer.start(0.5);
 * loop.run();
 * @endcode
 *
 * An exception that a watcher's callback throws leaves through the call that ran it. */
#ifndef EVPP_H__
#define EVPP_H__

#include <stdexcept>

#include "ev.h"

/* Several system headers define this, and it would take the place of ev::ERROR. */
#undef ERROR

/** libev's interface for C++. */
namespace ev
{

typedef ev_tstamp tstamp; /**< Seconds. */

/** Events: EV_READ and the rest, without the prefix. */
enum {
	NONE = EV_NONE,         /**< #EV_NONE. */
	UNDEF = EV_UNDEF,       /**< #EV_UNDEF. */
	ERROR = EV_ERROR,       /**< #EV_ERROR. */
	READ = EV_READ,         /**< #EV_READ. */
	WRITE = EV_WRITE,       /**< #EV_WRITE. */
	ASYNC = EV_ASYNC,       /**< #EV_ASYNC. */
	CHECK = EV_CHECK,       /**< #EV_CHECK. */
	CHILD = EV_CHILD,       /**< #EV_CHILD. */
	EMBED = EV_EMBED,       /**< #EV_EMBED. */
	FORK = EV_FORK,         /**< #EV_FORK. */
	IDLE = EV_IDLE,         /**< #EV_IDLE. */
	PERIODIC = EV_PERIODIC, /**< #EV_PERIODIC. */
	PREPARE = EV_PREPARE,   /**< #EV_PREPARE. */
	SIGNAL = EV_SIGNAL,     /**< #EV_SIGNAL. */
	STAT = EV_STAT,         /**< #EV_STAT. */
#if EV_COMPAT3
	TIMEOUT = EV_TIMER, /**< #EV_TIMER. */
#endif
	TIMER = EV_TIMER /**< #EV_TIMER. */
};

/** Flags for a new loop: EVFLAG_ and EVBACKEND_ values, without the prefix. */
enum {
	AUTO = EVFLAG_AUTO,           /**< #EVFLAG_AUTO. */
	FORKCHECK = EVFLAG_FORKCHECK, /**< #EVFLAG_FORKCHECK. */
	NOENV = EVFLAG_NOENV,         /**< #EVFLAG_NOENV. */
	DEVPOLL = EVBACKEND_DEVPOLL,  /**< #EVBACKEND_DEVPOLL. */
	EPOLL = EVBACKEND_EPOLL,      /**< #EVBACKEND_EPOLL. */
	KQUEUE = EVBACKEND_KQUEUE,    /**< #EVBACKEND_KQUEUE. */
	POLL = EVBACKEND_POLL,        /**< #EVBACKEND_POLL. */
	PORT = EVBACKEND_PORT,        /**< #EVBACKEND_PORT. */
	SELECT = EVBACKEND_SELECT     /**< #EVBACKEND_SELECT. */
};

/** Flags for loop_ref::run(): EVRUN_ values, and libev 3's names for them. */
enum {
#if EV_COMPAT3
	NONBLOCK = EVRUN_NOWAIT, /**< #EVRUN_NOWAIT. */
	ONESHOT = EVRUN_ONCE,    /**< #EVRUN_ONCE. */
#endif
	NOWAIT = EVRUN_NOWAIT, /**< #EVRUN_NOWAIT. */
	ONCE = EVRUN_ONCE      /**< #EVRUN_ONCE. */
};

/** Which of the nested runs loop_ref::break_loop() ends. */
enum how_t {
	ONE = EVBREAK_ONE, /**< The innermost. */
	ALL = EVBREAK_ALL  /**< Every one. */
};

/* clang-format off */

/** ev_version_major(). */
inline int version_major() EV_NOEXCEPT { return ev_version_major(); }
/** ev_version_minor(). */
inline int version_minor() EV_NOEXCEPT { return ev_version_minor(); }
/** ev_supported_backends(). */
inline unsigned int supported_backends() EV_NOEXCEPT { return ev_supported_backends(); }
/** ev_recommended_backends(). */
inline unsigned int recommended_backends() EV_NOEXCEPT { return ev_recommended_backends(); }
/** ev_embeddable_backends(). */
inline unsigned int embeddable_backends() EV_NOEXCEPT { return ev_embeddable_backends(); }
/** ev_now(). */
inline tstamp now(struct ev_loop *loop) EV_NOEXCEPT { return ev_now(loop); }
/** ev_sleep(). */
inline void delay(tstamp seconds) EV_NOEXCEPT { ev_sleep(seconds); }

/** ev_set_allocator(). */
inline void set_allocator(void *(*allocate)(void *block, long size) EV_NOEXCEPT) EV_NOEXCEPT
{
	ev_set_allocator(allocate);
}

/** ev_set_syserr_cb(). */
inline void set_syserr_cb(void (*report)(const char *message) EV_NOEXCEPT) EV_NOEXCEPT
{
	ev_set_syserr_cb(report);
}

/** @cond */
namespace detail
{

/* A target is a type that stands for one of the program's callbacks. Its `call` gets the context
 * pointer and all that the callback could want, and passes on what this kind takes. */

template <class Object, class Method, Method method> struct method_target {
	template <class Watcher> static void call(void *object, Watcher &watcher, int events)
	{
		(static_cast<Object *>(object)->*method)(watcher, events);
	}
	static void call(void *object, int events) { (static_cast<Object *>(object)->*method)(events); }
};

template <class Object, class Method, Method method> struct bare_method_target {
	template <class Watcher> static void call(void *object, Watcher &, int) { call(object, 0); }
	static void call(void *object, int) { (static_cast<Object *>(object)->*method)(); }
};

template <class Function, Function function> struct function_target {
	template <class Watcher> static void call(void *, Watcher &watcher, int events)
	{
		function(watcher, events);
	}
	static void call(void *, int events) { function(events); }
};

template <void (*function)()> struct bare_function_target {
	static void call(void *, int) { function(); }
};

inline void *context(const void *object) EV_NOEXCEPT { return const_cast<void *>(object); }

/* The C calls of each type, as overloads. */
#define EV_OVERLOADS_(type) \
	inline void start(struct ev_loop *loop, type *raw) EV_NOEXCEPT { type##_start(loop, raw); } \
	inline void stop(struct ev_loop *loop, type *raw) EV_NOEXCEPT { type##_stop(loop, raw); }
EV_OVERLOADS_(ev_async)
EV_OVERLOADS_(ev_check)
EV_OVERLOADS_(ev_child)
EV_OVERLOADS_(ev_embed)
EV_OVERLOADS_(ev_fork)
EV_OVERLOADS_(ev_idle)
EV_OVERLOADS_(ev_io)
EV_OVERLOADS_(ev_periodic)
EV_OVERLOADS_(ev_prepare)
EV_OVERLOADS_(ev_signal)
EV_OVERLOADS_(ev_stat)
EV_OVERLOADS_(ev_timer)
#undef EV_OVERLOADS_

} // namespace detail
/** @endcond */

/* Loops */

/** Thrown when a loop cannot be made. */
struct bad_loop : std::runtime_error {
	/** Has a fixed message. */
	bad_loop() : std::runtime_error("libev: no loop can be made with these flags") {}
};

/** A loop that belongs to someone else. It converts to and from `struct ev_loop *`. */
struct loop_ref {
	struct ev_loop *raw_loop; /**< The loop. */

	/** Refers to `raw`. */
	loop_ref(struct ev_loop *raw) EV_NOEXCEPT : raw_loop(raw) {}

	/** For the C calls. */
	operator struct ev_loop *() const EV_NOEXCEPT { return raw_loop; }

	/** Whether this is the default loop. */
	bool is_default() const EV_NOEXCEPT { return ev_is_default_loop(raw_loop); }

	/** ev_run(). */
	void run(int flags = 0) { ev_run(raw_loop, flags); }
	/** ev_break(). */
	void break_loop(how_t how = ONE) EV_NOEXCEPT { ev_break(raw_loop, how); }
#if EV_COMPAT3
	/** libev 3's name for run(). */
	void loop(int flags = 0) { run(flags); }
	/** libev 3's name for break_loop(). */
	void unloop(how_t how = ONE) EV_NOEXCEPT { break_loop(how); }
#endif
	/** ev_ref(). */
	void ref() EV_NOEXCEPT { ev_ref(raw_loop); }
	/** ev_unref(). */
	void unref() EV_NOEXCEPT { ev_unref(raw_loop); }
	/** ev_loop_fork(). */
	void post_fork() EV_NOEXCEPT { ev_loop_fork(raw_loop); }

	/** ev_now(). */
	tstamp now() const EV_NOEXCEPT { return ev_now(raw_loop); }
	/** ev_backend(). */
	unsigned int backend() const EV_NOEXCEPT { return ev_backend(raw_loop); }
	/** ev_depth(). */
	unsigned int depth() const EV_NOEXCEPT { return ev_depth(raw_loop); }
	/** ev_iteration(). */
	unsigned int iteration() const EV_NOEXCEPT { return ev_iteration(raw_loop); }

	/** ev_set_io_collect_interval(). */
	void set_io_collect_interval(tstamp seconds) EV_NOEXCEPT
	{
		ev_set_io_collect_interval(raw_loop, seconds);
	}

	/** ev_set_timeout_collect_interval(). */
	void set_timeout_collect_interval(tstamp seconds) EV_NOEXCEPT
	{
		ev_set_timeout_collect_interval(raw_loop, seconds);
	}

	/** ev_feed_fd_event(). */
	void feed_fd_event(int fd, int events) EV_NOEXCEPT { ev_feed_fd_event(raw_loop, fd, events); }
	/** ev_feed_signal_event(). */
	void feed_signal_event(int number) EV_NOEXCEPT { ev_feed_signal_event(raw_loop, number); }

	/** ev_once(). */
	void once(int fd, int events, tstamp timeout, void (*callback)(int, void *),
	          void *arg = 0) EV_NOEXCEPT
	{
		ev_once(raw_loop, fd, events, timeout, callback, arg);
	}

	/** ev_once() for a function that takes the events. */
	template <void (*function)(int)> void once(int fd, int events, tstamp timeout) EV_NOEXCEPT
	{
		once(fd, events, timeout, relay<detail::function_target<void (*)(int), function> >);
	}

	/** ev_once() for a function that takes nothing. */
	template <void (*function)()> void once(int fd, int events, tstamp timeout) EV_NOEXCEPT
	{
		once(fd, events, timeout, relay<detail::bare_function_target<function> >);
	}

	/** ev_once() for a method that takes the events. */
	template <class Object, void (Object::*method)(int)>
	void once(int fd, int events, tstamp timeout, Object *object) EV_NOEXCEPT
	{
		typedef detail::method_target<Object, void (Object::*)(int), method> target;
		once(fd, events, timeout, relay<target>, object);
	}

	/** ev_once() for a method that takes nothing. */
	template <class Object, void (Object::*method)()>
	void once(int fd, int events, tstamp timeout, Object *object) EV_NOEXCEPT
	{
		typedef detail::bare_method_target<Object, void (Object::*)(), method> target;
		once(fd, events, timeout, relay<target>, object);
	}

	/** ev_once() for an object whose `operator()` takes the events. */
	template <class Object>
	void once(int fd, int events, tstamp timeout, Object *object) EV_NOEXCEPT
	{
		once<Object, &Object::operator()>(fd, events, timeout, object);
	}

private:
	template <class Target> static void relay(int events, void *context)
	{
		Target::call(context, events);
	}
};

/** @cond */
namespace detail
{

/* What the two classes that make a loop share. */
struct made_loop : loop_ref {
protected:
	explicit made_loop(struct ev_loop *raw) : loop_ref(raw)
	{
		if (!raw)
			throw bad_loop();
	}

private:
	made_loop(const made_loop &);
	void operator=(const made_loop &);
};

} // namespace detail
/** @endcond */

/** A loop_ref to a new loop, which goes with this object. */
struct dynamic_loop : detail::made_loop {
	/** ev_loop_new(). @throws bad_loop */
	dynamic_loop(unsigned int flags = AUTO) : detail::made_loop(ev_loop_new(flags)) {}
	/** ev_loop_destroy(). */
	~dynamic_loop() EV_NOEXCEPT { ev_loop_destroy(raw_loop); }
};

/** A loop_ref to the default loop, which outlives this object. */
struct default_loop : detail::made_loop {
	/** ev_default_loop(). @throws bad_loop */
	default_loop(unsigned int flags = AUTO) : detail::made_loop(ev_default_loop(flags)) {}
};

/** The default loop, made if need be. */
inline loop_ref get_default_loop() EV_NOEXCEPT { return ev_default_loop(AUTO); }

/* Watchers */

/** What every watcher class has. `Raw` is its C struct, and `Watcher` the class itself.
 *
 * Give a watcher its callback and its settings before starting it. A class's own `set` restarts a
 * watcher that is active. A watcher cannot be copied, and stops when it is destroyed. */
template <class Raw, class Watcher> struct base : Raw {
	loop_ref loop; /**< The loop that it runs in. */

	/** Starts it with the settings that it has. */
	void start() EV_NOEXCEPT { detail::start(loop, this); }
	/** Stops it, if it is active or pending. */
	void stop() EV_NOEXCEPT { detail::stop(loop, this); }

	/** ev_is_active(). */
	bool is_active() const EV_NOEXCEPT { return Raw::active != 0; }
	/** ev_is_pending(). */
	bool is_pending() const EV_NOEXCEPT { return Raw::pending != 0; }

	/** ev_feed_event(). */
	void feed_event(int events) EV_NOEXCEPT { ev_feed_event(loop, raw_(), events); }
	/** Runs its callback now. */
	void operator()(int events = EV_UNDEF) { ev_invoke(loop, raw_(), events); }

	/** Moves it to another loop. It must be neither active nor pending. */
	void set(struct ev_loop *other) EV_NOEXCEPT { loop = other; }

	/** Makes a function the callback. `context` goes in `data`, for the program's own use. */
	template <void (*function)(Watcher &, int)> void set(void *context = 0) EV_NOEXCEPT
	{
		set_(context, relay<detail::function_target<void (*)(Watcher &, int), function> >);
	}

	/** Makes a method of `object` the callback. `data` holds the object. */
	template <class Object, void (Object::*method)(Watcher &, int)>
	void set(Object *object) EV_NOEXCEPT
	{
		typedef void (Object::*type)(Watcher &, int);
		set_(object, relay<detail::method_target<Object, type, method> >);
	}

	/** The same for a method that takes nothing. */
	template <class Object, void (Object::*method)()> void set(Object *object) EV_NOEXCEPT
	{
		set_(object, relay<detail::bare_method_target<Object, void (Object::*)(), method> >);
	}

	/** The same for the object's `operator()`. */
	template <class Object> void set(Object *object) EV_NOEXCEPT
	{
		set<Object, &Object::operator()>(object);
	}

	/** Sets `data`, and a callback of the C kind. */
	void set_(const void *context, void (*callback)(struct ev_loop *, Raw *, int)) EV_NOEXCEPT
	{
		Raw::data = detail::context(context);
		ev_set_cb(raw_(), callback);
	}

protected:
	/** An inactive watcher of `owner`, with no callback. */
	explicit base(struct ev_loop *owner) EV_NOEXCEPT : Raw(), loop(owner) {}
	/** Stops it. */
	~base() EV_NOEXCEPT { stop(); }

	/** The C struct. */
	Raw *raw_() EV_NOEXCEPT { return this; }

	/** Stops it if it is active, and says whether it was. */
	bool pause_() EV_NOEXCEPT
	{
		const bool was_active = is_active();
		if (was_active)
			stop();
		return was_active;
	}

	/** Takes the result of pause_(). */
	void resume_(bool was_active) EV_NOEXCEPT
	{
		if (was_active)
			start();
	}

private:
	base(const base &);
	void operator=(const base &);

	template <class Target> static void relay(struct ev_loop *, Raw *watcher, int events)
	{
		Target::call(watcher->data, *static_cast<Watcher *>(watcher), events);
	}
};

/** @cond */
/* Begins a watcher class: a constructor that takes a loop, and room for overloads of its own. */
#define EV_CLASS_(name, raw_type) \
	name(struct ev_loop *owner = EV_DEFAULT) EV_NOEXCEPT : base<raw_type, name>(owner) {} \
	using base<raw_type, name>::set; \
	using base<raw_type, name>::start;
/** @endcond */

/** An ev_io. */
struct io : base<ev_io, io> {
	EV_CLASS_(io, ev_io)

	/** ev_io_set(). */
	void set(int descriptor, int mask) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_io_set(raw_(), descriptor, mask);
		resume_(was_active);
	}

	/** ev_io_modify(). */
	void set(int mask) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_io_modify(raw_(), mask);
		resume_(was_active);
	}

	/** Sets it and starts it. */
	void start(int descriptor, int mask) EV_NOEXCEPT { set(descriptor, mask); start(); }
};

/** An ev_timer. */
struct timer : base<ev_timer, timer> {
	EV_CLASS_(timer, ev_timer)

	/** ev_timer_set(). */
	void set(tstamp after, tstamp period = 0) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_timer_set(raw_(), after, period);
		resume_(was_active);
	}

	/** Sets it and starts it. */
	void start(tstamp after, tstamp period = 0) EV_NOEXCEPT { set(after, period); start(); }
	/** ev_timer_again(). */
	void again() EV_NOEXCEPT { ev_timer_again(loop, raw_()); }
	/** ev_timer_remaining(). */
	tstamp remaining() EV_NOEXCEPT { return ev_timer_remaining(loop, raw_()); }
};

/** An ev_periodic. */
struct periodic : base<ev_periodic, periodic> {
	EV_CLASS_(periodic, ev_periodic)

	/** ev_periodic_set(), with no function to reschedule it. */
	void set(tstamp phase, tstamp period = 0) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_periodic_set(raw_(), phase, period, 0);
		resume_(was_active);
	}

	/** Sets it and starts it. */
	void start(tstamp phase, tstamp period = 0) EV_NOEXCEPT { set(phase, period); start(); }
	/** ev_periodic_again(). */
	void again() EV_NOEXCEPT { ev_periodic_again(loop, raw_()); }
};

/** An ev_signal. `signal` can be a macro, hence the name. */
struct sig : base<ev_signal, sig> {
	EV_CLASS_(sig, ev_signal)

	/** ev_signal_set(). */
	void set(int number) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_signal_set(raw_(), number);
		resume_(was_active);
	}

	/** Sets it and starts it. */
	void start(int number) EV_NOEXCEPT { set(number); start(); }
};

/** An ev_child. */
struct child : base<ev_child, child> {
	EV_CLASS_(child, ev_child)

	/** ev_child_set(). */
	void set(int process, int trace = 0) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_child_set(raw_(), process, trace);
		resume_(was_active);
	}

	/** Sets it and starts it. */
	void start(int process, int trace = 0) EV_NOEXCEPT { set(process, trace); start(); }
};

/** An ev_stat. */
struct stat : base<ev_stat, stat> {
	EV_CLASS_(stat, ev_stat)

	/** ev_stat_set(). */
	void set(const char *name, tstamp period = 0) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_stat_set(raw_(), name, period);
		resume_(was_active);
	}

	/** Sets it and starts it. A change that was pending is dropped. */
	void start(const char *name, tstamp period = 0) EV_NOEXCEPT
	{
		stop();
		set(name, period);
		start();
	}

	/** ev_stat_stat(). */
	void update() EV_NOEXCEPT { ev_stat_stat(loop, raw_()); }
};

/** An ev_embed. */
struct embed : base<ev_embed, embed> {
	EV_CLASS_(embed, ev_embed)

	/** ev_embed_set(). `set` with a loop chooses the outer one. */
	void set_embed(struct ev_loop *inner) EV_NOEXCEPT
	{
		const bool was_active = pause_();
		ev_embed_set(raw_(), inner);
		resume_(was_active);
	}

	/** Sets it and starts it. */
	void start(struct ev_loop *inner) EV_NOEXCEPT { set_embed(inner); start(); }
	/** ev_embed_sweep(). */
	void sweep() { ev_embed_sweep(loop, raw_()); }
};

/** An ev_async. */
struct async : base<ev_async, async> {
	EV_CLASS_(async, ev_async)

	/** ev_async_send(). */
	void send() EV_NOEXCEPT { ev_async_send(loop, raw_()); }
	/** ev_async_pending(). */
	bool async_pending() EV_NOEXCEPT { return ev_async_pending(raw_()) != 0; }
};

/** @cond */
/* The same for a class whose `set` has nothing to do. */
#define EV_PLAIN_CLASS_(name) EV_CLASS_(name, ev_##name) void set() EV_NOEXCEPT {}
/** @endcond */

/** An ev_idle. */
struct idle : base<ev_idle, idle> { EV_PLAIN_CLASS_(idle) };
/** An ev_prepare. */
struct prepare : base<ev_prepare, prepare> { EV_PLAIN_CLASS_(prepare) };
/** An ev_check. */
struct check : base<ev_check, check> { EV_PLAIN_CLASS_(check) };
/** An ev_fork. */
struct fork : base<ev_fork, fork> { EV_PLAIN_CLASS_(fork) };

#undef EV_PLAIN_CLASS_
#undef EV_CLASS_

/* clang-format on */

} // namespace ev

#endif
