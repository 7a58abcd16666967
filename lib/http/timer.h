/* A timer that belongs to a connection, and whose callback runs with that entered. */
#ifndef ET_HTTP_TIMER_H
#define ET_HTTP_TIMER_H

#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/http.h>

#include "sys/compiler.h"

typedef void et_http_timer_fn(struct evhttp_connection *conn);

struct et_http_timer {
	struct evhttp_connection *conn; /* Its owner sets this, and leaves the rest as zeros. */
	et_http_timer_fn *fn;           /* NULL unless it is set. */
	struct event event;
};

static inline bool
et_http_timer_is_set(const struct et_http_timer *timer)
{
	return timer->fn != NULL;
}

/* Each replaces what it was set for. The second does not keep the loop running. */
void et_http_timer_set(struct et_http_timer *timer, const struct timeval *delay,
                       et_http_timer_fn *fn);
void et_http_timer_set_internal(struct et_http_timer *timer, const struct timeval *delay,
                                et_http_timer_fn *fn);

void et_http_timer_clear(struct et_http_timer *timer);

#endif
