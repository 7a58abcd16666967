/* The libevent 1.4 calls that libev exports. libevent may be in the process too and own these
 * names, so no function here calls another that is exported. */
#include "libev/state.h"

#pragma GCC visibility push(default)
#include <libev/event.h>
#pragma GCC visibility pop

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor) TEXT_OF(major) "." TEXT_OF(minor)
#define METHOD "libev"

enum { IO_EVENTS = EV_READ | EV_WRITE, ALL_EVENTS = IO_EVENTS | EV_TIMER | EV_SIGNAL };

struct single_call {
	int fd;
	event_callback_fn callback;
	void *arg;
};

static struct event_base *current;

static struct ev_loop *
loop_of(struct event_base *base)
{
	return (struct ev_loop *)base;
}

static ev_tstamp
seconds_in(const struct timeval *time)
{
	return ET_MAX((ev_tstamp)time->tv_sec + (ev_tstamp)time->tv_usec * 1e-6, 0);
}

const char *
event_get_version(void)
{
	return VERSION_TEXT(EV_VERSION_MAJOR, EV_VERSION_MINOR);
}

const char *
event_get_method(void)
{
	return METHOD;
}

const char *
event_base_get_method(const struct event_base *base)
{
	return METHOD;
}

void *
event_init(void)
{
	current = (struct event_base *)(current ? ev_loop_new(0) : ev_default_loop(0));
	return current;
}

struct event_base *
event_base_new(void)
{
	return (struct event_base *)ev_loop_new(0);
}

void
event_base_free(struct event_base *base)
{
	if (!ev_is_default_loop(loop_of(base)))
		ev_loop_destroy(loop_of(base));
}

int
event_base_loop(struct event_base *base, int flags)
{
	return !ev_run(loop_of(base), flags);
}

int
event_base_dispatch(struct event_base *base)
{
	return !ev_run(loop_of(base), 0);
}

int
event_loop(int flags)
{
	return !ev_run(loop_of(current), flags);
}

int
event_dispatch(void)
{
	return !ev_run(loop_of(current), 0);
}

static void
on_exit_time(int events, void *loop)
{
	ev_break(loop, EVBREAK_ONE);
}

static int
exit_after(struct event_base *base, const struct timeval *delay)
{
	ev_once(loop_of(base), -1, 0, delay ? seconds_in(delay) : 0, on_exit_time, base);
	return 0;
}

int
event_base_loopexit(struct event_base *base, struct timeval *delay)
{
	return exit_after(base, delay);
}

int
event_loopexit(struct timeval *delay)
{
	return exit_after(current, delay);
}

static void
on_single_call(int events, void *arg)
{
	struct single_call call = *(struct single_call *)arg;
	et_free(arg);
	call.callback(call.fd, (short)(events & ALL_EVENTS), call.arg);
}

static int
call_once(struct event_base *base, struct single_call call, int events,
          const struct timeval *timeout)
{
	struct single_call *copy = et_malloc(sizeof *copy);
	if (copy == NULL)
		return -1;
	*copy = call;
	int fd = events & IO_EVENTS ? call.fd : -1;
	ev_tstamp without_timeout = fd < 0 ? 0 : -1;
	if (et_ev_once_owning(loop_of(base), fd, events & IO_EVENTS,
	                      timeout ? seconds_in(timeout) : without_timeout, on_single_call,
	                      copy))
		return 0;
	et_free(copy);
	return -1;
}

int
event_base_once(struct event_base *base, int fd, short events, event_callback_fn callback,
                void *arg, struct timeval *timeout)
{
	return call_once(base, (struct single_call){ fd, callback, arg }, events, timeout);
}

int
event_once(int fd, short events, event_callback_fn callback, void *arg, struct timeval *timeout)
{
	return call_once(current, (struct single_call){ fd, callback, arg }, events, timeout);
}

static void
delete_event(struct event *event)
{
	struct ev_loop *loop = loop_of(event->ev_base);
	if (loop == NULL)
		return;
	if (event->ev_events & EV_SIGNAL)
		ev_signal_stop(loop, &event->iosig.sig);
	else
		ev_io_stop(loop, &event->iosig.io);
	ev_timer_stop(loop, &event->to);
	event->ev_flags = EVLIST_INIT;
}

static void
report(struct event *event, int events, bool stays_added)
{
	if (!stays_added || events & EV_ERROR)
		delete_event(event);
	event->ev_res = events & ALL_EVENTS;
	event->ev_callback(event->ev_fd, (short)event->ev_res, event->ev_arg);
}

static void
on_io(struct ev_loop *loop, ev_io *io, int events)
{
	struct event *event = ET_CONTAINER_OF(io, struct event, iosig);
	report(event, events, event->ev_events & EV_PERSIST);
}

static void
on_signal(struct ev_loop *loop, ev_signal *signal, int events)
{
	report(ET_CONTAINER_OF(signal, struct event, iosig), events, true);
}

static void
on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
	report(ET_CONTAINER_OF(timer, struct event, to), events, false);
}

void
event_set(struct event *event, int fd, short events, event_callback_fn callback, void *arg)
{
	*event = (struct event){ .ev_base = current,
		                 .ev_callback = callback,
		                 .ev_arg = arg,
		                 .ev_fd = fd,
		                 .ev_flags = EVLIST_INIT,
		                 .ev_events = events };
	if (events & EV_SIGNAL)
		ev_init(&event->iosig.sig, on_signal);
	else
		ev_init(&event->iosig.io, on_io);
	ev_init(&event->to, on_timeout);
}

int
event_base_set(struct event_base *base, struct event *event)
{
	event->ev_base = base;
	return 0;
}

static void
start_watching(struct ev_loop *loop, struct event *event)
{
	if (event->ev_events & EV_SIGNAL) {
		ev_signal_set(&event->iosig.sig, event->ev_fd);
		ev_signal_start(loop, &event->iosig.sig);
		event->ev_flags |= EVLIST_SIGNAL;
	} else if (event->ev_events & IO_EVENTS) {
		ev_io_set(&event->iosig.io, event->ev_fd, event->ev_events & IO_EVENTS);
		ev_io_start(loop, &event->iosig.io);
		event->ev_flags |= EVLIST_INSERTED;
	}
}

int
event_add(struct event *event, struct timeval *timeout)
{
	struct ev_loop *loop = loop_of(event->ev_base);
	if (!ev_is_active(&event->iosig))
		start_watching(loop, event);

	ev_timer_stop(loop, &event->to);
	event->ev_flags = (event->ev_flags & ~EVLIST_TIMEOUT) | EVLIST_ACTIVE;
	if (timeout != NULL) {
		ev_timer_set(&event->to, seconds_in(timeout), 0);
		ev_timer_start(loop, &event->to);
		event->ev_flags |= EVLIST_TIMEOUT;
	}
	return 0;
}

int
event_del(struct event *event)
{
	delete_event(event);
	return 0;
}

void
event_active(struct event *event, int events, short calls)
{
	struct ev_loop *loop = loop_of(event->ev_base);
	if (events & EV_TIMER)
		ev_feed_event(loop, &event->to, EV_TIMER);
	if (events & (IO_EVENTS | EV_SIGNAL))
		ev_feed_event(loop, &event->iosig, events & (IO_EVENTS | EV_SIGNAL));
}

static bool
is_in_use(void *watcher)
{
	return ev_is_active(watcher) || ev_is_pending(watcher);
}

int
event_pending(struct event *event, short events, struct timeval *deadline)
{
	int found = is_in_use(&event->iosig) ? event->ev_events & (IO_EVENTS | EV_SIGNAL) : 0;
	if (is_in_use(&event->to))
		found |= EV_TIMER;
	if (found & events & EV_TIMER && deadline != NULL) {
		struct ev_loop *loop = loop_of(event->ev_base);
		ev_tstamp date = ev_now(loop) + ev_timer_remaining(loop, &event->to);
		deadline->tv_sec = (time_t)date;
		deadline->tv_usec = (suseconds_t)((date - (ev_tstamp)deadline->tv_sec) * 1e6);
	}
	return found & events;
}

event_callback_fn
event_get_callback(const struct event *event)
{
	return event->ev_callback;
}

int
event_base_priority_init(struct event_base *base, int count)
{
	return 0;
}

int
event_priority_init(int count)
{
	return 0;
}

int
event_priority_set(struct event *event, int priority)
{
	event->ev_pri = priority;
	return 0;
}
