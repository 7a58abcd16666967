/* The 1.4 API: the same calls on an implicit base. */
#include <event2/event_compat.h>

#include "event/base.h"
#include "sys/log.h"

struct event_base *
event_init(void)
{
	struct event_base *base = event_base_new();
	if (base == NULL)
		et_fatal(1, "event_init: no base could be made");
	event_global_current_base_ = base;
	return base;
}

void
event_set(struct event *ev, evutil_socket_t fd, short events, event_callback_fn callback, void *arg)
{
	if (event_assign(ev, NULL, fd, events, callback, arg) < 0)
		et_fatal(ET_ABORT, "event_set: the event could not be assigned");
}

int
event_dispatch(void)
{
	return event_base_loop(event_global_current_base_, 0);
}

int
event_loop(int flags)
{
	return event_base_loop(event_global_current_base_, flags);
}

int
event_loopexit(const struct timeval *delay)
{
	return event_base_loopexit(event_global_current_base_, delay);
}

int
event_loopbreak(void)
{
	return event_base_loopbreak(event_global_current_base_);
}

int
event_once(evutil_socket_t fd, short events, event_callback_fn callback, void *arg,
           const struct timeval *timeout)
{
	return event_base_once(event_global_current_base_, fd, events, callback, arg, timeout);
}

const char *
event_get_method(void)
{
	struct event_base *base = event_global_current_base_;
	return base ? event_base_get_method(base) : NULL;
}

int
event_priority_init(int npriorities)
{
	return event_base_priority_init(event_global_current_base_, npriorities);
}
