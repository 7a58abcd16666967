/* Draining a server before it stops.
 *
 *   SERVING --eventail_http_drain--> STARTING --from the loop--> WAITING
 *   WAITING --the last connection has gone, or the deadline--> DONE
 *
 * Starting takes in the connections that the kernel has queued, closes the listeners, and tells
 * each connection and session. It is done from the loop because it calls the program. */
#include "http/server/server.h"

#include <eventail.h>

#include "http/server/upgrade.h"
#include "sys/error.h"

/* With no deadline, a timer must still keep the loop running for the callback. */
static const struct timeval never = { INT32_MAX / 2, 0 };

static bool
is_empty(const struct evhttp *http)
{
	return http->open_count == 0 && http->lingering_count == 0;
}

void
et_http_cancel_drain(struct evhttp *http)
{
	struct et_http_drain *drain = &http->drain;
	if (drain->state != ET_DRAIN_STARTING && drain->state != ET_DRAIN_WAITING)
		return;
	drain->state = ET_DRAIN_DONE;
	event_del(&drain->step);
	event_del(&drain->deadline);
	event_debug_unassign(&drain->step);
	event_debug_unassign(&drain->deadline);
}

static void
finish(struct evhttp *http)
{
	et_http_cancel_drain(http);
	eventail_http_drain_cb callback = http->drain.callback;
	if (callback != NULL)
		ET_CALL_PROGRAM(callback, -1, callback(http, http->open_count, http->drain.arg));
}

/* False if the program has freed the server meanwhile. */
static bool
start(struct evhttp *http)
{
	if (!et_http_stop_listening(http))
		return false;
	http->drain.state = ET_DRAIN_WAITING;
	struct et_http_server_connection *side;
	TAILQ_FOREACH(side, &http->connections, link) {
		et_http_enter(&side->shared);
		side->is_draining = true;
		et_http_close_when_idle(&side->shared);
		et_http_leave(&side->shared);
	}
	return true;
}

static void
on_step(evutil_socket_t fd, short what, void *arg)
{
	struct evhttp *http = arg;
	if (http->drain.state == ET_DRAIN_STARTING && !start(http))
		return;
	struct et_http_session *session;
	LIST_FOREACH(session, &http->sessions, link) {
		if (session->drain != NULL)
			session->drain(session);
	}
	if (is_empty(http))
		finish(http);
}

static void
on_deadline(evutil_socket_t fd, short what, void *arg)
{
	struct evhttp *http = arg;
	if (http->drain.state == ET_DRAIN_WAITING || start(http))
		finish(http);
}

void
et_http_drain_note_departure(struct evhttp *http)
{
	if (et_unlikely(http->drain.state == ET_DRAIN_WAITING) && is_empty(http))
		event_active(&http->drain.step, EV_TIMEOUT, 1);
}

void
et_http_drain_note_session(struct evhttp *http)
{
	if (http->drain.state == ET_DRAIN_WAITING)
		event_active(&http->drain.step, EV_TIMEOUT, 1);
}

int
eventail_http_drain(struct evhttp *http, const struct timeval *timeout, eventail_http_drain_cb cb,
                    void *arg)
{
	struct et_http_drain *drain = &http->drain;
	struct event_base *base = et_base_or_current(http->base);
	if (base == NULL || http->parent != NULL)
		return (int)et_public_result(-EINVAL);
	if (drain->state != ET_DRAIN_SERVING)
		return (int)et_public_result(-EALREADY);

	evtimer_assign(&drain->deadline, base, on_deadline, http);
	if (event_add(&drain->deadline, timeout != NULL ? timeout : &never) != 0) {
		event_debug_unassign(&drain->deadline);
		return (int)et_public_result(-ENOMEM);
	}
	drain->state = ET_DRAIN_STARTING;
	drain->callback = cb;
	drain->arg = arg;
	evtimer_assign(&drain->step, base, on_step, http);
	event_active(&drain->step, EV_TIMEOUT, 1);
	return 0;
}
