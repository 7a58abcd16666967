/* Pings, which keep a quiet connection alive in NATs and proxies, and find a peer that has died.
 *
 *   WAITING --the interval has passed--> PINGED --any input--> WAITING
 *                                        PINGED --the timeout has passed--> the session is dropped
 *
 * A ping queues behind other output, in the kernel too. While that moves, the peer is alive and
 * cannot have seen the ping yet, so the timeout starts again. Likewise while output moves and the
 * session has paused its reading, since no pong is heard then. Only the loop's thread is here. */
#include "ws/session.h"

#include "stream/unsent.h"
#include "sys/alloc.h"
#include "sys/error.h"

struct et_ws_keepalive {
	enum { WAITING, PINGED } state;
	struct timeval interval, timeout;
	struct event *timer;
	int64_t ping_at,
		sent; /* Places in the output: of the ping, and how far it had been sent. */
};

static int64_t
sent_so_far(const struct evws_connection *ws)
{
	return ws->queued - (int64_t)(et_ws_unsent(ws) + et_stream_unsent_in_kernel(ws->http.bev));
}

static void
wait_for(struct evws_connection *ws, const struct timeval *delay)
{
	if (event_add(ws->keepalive->timer, delay) != 0)
		et_ws_fail(ws, ET_WS_INTERNAL_ERROR);
}

static void
on_timer_locked(struct evws_connection *ws)
{
	struct et_ws_keepalive *keepalive = ws->keepalive;
	int64_t sent = sent_so_far(ws);
	if (ws->state == ET_WS_CONNECTING) {
		wait_for(ws, &keepalive->interval);
		return;
	}
	if (ws->state != ET_WS_OPEN)
		return;
	if (keepalive->state == WAITING) {
		keepalive->state = PINGED;
		keepalive->ping_at = ws->queued;
		et_ws_send_frame(ws, ET_WS_PING, (struct et_span){ "", 0 });
	} else if ((keepalive->sent >= keepalive->ping_at && !ws->paused) ||
	           sent <= keepalive->sent) {
		et_ws_give_up(ws, "the peer did not answer a ping");
		return;
	}
	keepalive->sent = sent;
	wait_for(ws, &keepalive->timeout);
}

static void
on_timer(evutil_socket_t fd, short what, void *arg)
{
	struct evws_connection *ws = arg;
	bufferevent_lock(ws->http.bev);
	on_timer_locked(ws);
	bufferevent_unlock(ws->http.bev);
}

void
et_ws_note_input(struct evws_connection *ws)
{
	if (ws->keepalive->state != PINGED)
		return;
	ws->keepalive->state = WAITING;
	bufferevent_lock(ws->http.bev);
	wait_for(ws, &ws->keepalive->interval);
	bufferevent_unlock(ws->http.bev);
}

void
et_ws_stop_keepalive(struct evws_connection *ws)
{
	if (ws->keepalive == NULL)
		return;
	if (ws->keepalive->timer != NULL)
		event_free(ws->keepalive->timer);
	et_free(ws->keepalive);
	ws->keepalive = NULL;
}

static bool
is_positive(const struct timeval *time)
{
	return time->tv_sec >= 0 && time->tv_usec >= 0 && evutil_timerisset(time);
}

int
eventail_ws_set_keepalive(struct evws_connection *ws, const struct timeval *interval,
                          const struct timeval *timeout)
{
	timeout = timeout != NULL ? timeout : interval;
	if (interval != NULL && (!is_positive(interval) || !is_positive(timeout)))
		return (int)et_public_result(-EINVAL);
	et_ws_stop_keepalive(ws);
	if (interval == NULL || ws->freed)
		return 0;

	if ((ws->keepalive = et_malloc(sizeof *ws->keepalive)) == NULL)
		return -1;
	*ws->keepalive = (struct et_ws_keepalive){
		WAITING, *interval, *timeout, evtimer_new(ws->http.bev->ev_base, on_timer, ws), 0, 0
	};
	if (ws->keepalive->timer != NULL && event_add(ws->keepalive->timer, interval) == 0)
		return 0;
	et_ws_stop_keepalive(ws);
	return (int)et_public_result(-ENOMEM);
}
