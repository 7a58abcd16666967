#include "http/timer.h"

#include "http/connection.h"

static void
expired(evutil_socket_t fd, short what, void *arg)
{
	struct et_http_timer *timer = arg;
	struct evhttp_connection *conn = timer->conn;
	et_http_enter(conn);
	et_http_timer_fn *fn = timer->fn;
	/* A worker may have cleared it or set it again while this waited for the lock. */
	if (fn != NULL && !evtimer_pending(&timer->event, NULL)) {
		et_http_timer_clear(timer);
		fn(conn);
	}
	et_http_leave(conn);
}

static void
assign(struct et_http_timer *timer, et_http_timer_fn *fn)
{
	et_http_timer_clear(timer);
	timer->fn = fn;
	evtimer_assign(&timer->event, et_base_or_current(timer->conn->base), expired, timer);
}

static void
start(struct et_http_timer *timer, const struct timeval *delay)
{
	if (event_add(&timer->event, delay) != 0) /* Too early is better than never. */
		event_active(&timer->event, EV_TIMEOUT, 1);
}

void
et_http_timer_set(struct et_http_timer *timer, const struct timeval *delay, et_http_timer_fn *fn)
{
	assign(timer, fn);
	start(timer, delay);
}

void
et_http_timer_set_internal(struct et_http_timer *timer, const struct timeval *delay,
                           et_http_timer_fn *fn)
{
	assign(timer, fn);
	et_event_make_internal(&timer->event);
	start(timer, delay);
}

void
et_http_timer_clear(struct et_http_timer *timer)
{
	if (!et_http_timer_is_set(timer))
		return;
	timer->fn = NULL;
	event_del_noblock(&timer->event);
	event_debug_unassign(&timer->event);
}
