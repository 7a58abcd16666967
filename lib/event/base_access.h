/* Small things that the layers above ask of a base beyond the public API. All are thread-safe. */
#ifndef ET_EVENT_BASE_ACCESS_H
#define ET_EVENT_BASE_ACCESS_H

#include "sys/queue.h"

#include <event2/event.h>
#include <event2/event_struct.h>

#include "sys/compiler.h"

/* The base itself, or for NULL the 1.4 API's current one, which may be NULL too. */
ET_PRIVATE_EXPORT struct event_base *et_base_or_current(struct event_base *base);

/* The priority that a new event would get. */
static inline int
et_default_priority(struct event_base *base)
{
	return event_base_get_npriorities(base) / 2;
}

/* Makes an assigned, idle event housekeeping: it does not keep the loop alive, does not end
 * EVLOOP_ONCE and does not cost less urgent levels their turn. */
static inline void
et_event_make_internal(struct event *ev)
{
	ev->ev_evcallback.evcb_flags |= EVLIST_INTERNAL;
}

/* Call after deleting a descriptor's events and before closing it. It passes the deletion to the
 * kernel now, which would go on reporting a file that a forked child still holds. */
ET_PRIVATE_EXPORT void et_base_release_fd(struct event_base *base, evutil_socket_t fd);

/* Whether its socket bufferevents are all thread-safe, as libevent's are under IOCP. */
bool et_base_shares_sockets(const struct event_base *base);

/* What et_classic_io said when the base was made. */
ET_PRIVATE_EXPORT bool et_base_classic_io(const struct event_base *base);

#endif
