/* Connections that wait for a request's head. Unless the program has chosen a read timeout, each
 * has a deadline for it. When descriptors run out, the one that has waited longest is closed to
 * make room, and a drain closes them all.
 *
 * The server has a queue of them, oldest first. An entry may be stale, since it is checked only
 * when room is needed. */
#include "http/server/server.h"

#include <event2/buffer.h>

#include "http/bufferevent.h"
#include "sys/clock.h"

/* Until then its client is likely to be sending a request, which a close would lose. A drain gives
 * a new connection longer, for a TLS handshake. */
enum { IDLE_MS = 250, NEW_IDLE_MS = 1000 };

static const struct timeval time_for_head = { 120, 0 };

static void
head_is_overdue(struct evhttp_connection *conn)
{
	if (!conn->read_timeout_chosen && !et_http_was_taken_over(conn))
		et_exchange_drop(conn, EVREQ_HTTP_TIMEOUT);
}

void
et_http_start_head_deadline(struct evhttp_connection *conn)
{
	struct et_http_timer *deadline = &et_server_side(conn)->head_deadline;
	if (!conn->read_timeout_chosen && !et_http_timer_is_set(deadline))
		et_http_timer_set_internal(deadline, &time_for_head, head_is_overdue);
}

void
et_http_not_idle(struct evhttp_connection *conn)
{
	struct et_http_server_connection *side = et_server_side(conn);
	/* The queue is the loop's, so a worker leaves a stale entry. */
	if (side->idleness == ET_BUSY || et_http_on_worker(conn->lock))
		return;
	TAILQ_REMOVE(&side->server->idle, side, idle_link);
	side->idleness = ET_BUSY;
}

void
et_http_become_idle(struct evhttp_connection *conn, bool is_new)
{
	struct et_http_server_connection *side = et_server_side(conn);
	et_assert(!et_http_on_worker(conn->lock));
	et_http_not_idle(conn);
	side->idleness = is_new ? ET_IDLE_WHEN_NEW : ET_IDLE_AFTER_REPLY;
	side->idle_since_ns = et_clock_ns(ET_CLOCK_COARSE);
	TAILQ_INSERT_TAIL(&side->server->idle, side, idle_link);
	if (et_unlikely(side->is_draining))
		et_http_close_when_idle(conn);
}

/* One with replies unsent joins the queue again when they have gone. */
static bool
waits_for_head(const struct evhttp_connection *conn)
{
	return et_http_is_reading_head(&conn->reader) && !et_http_was_taken_over(conn) &&
	       !et_pipeline_has_unsent(conn);
}

bool
et_http_close_idlest(struct evhttp *http)
{
	int64_t latest_ns = et_clock_ns(ET_CLOCK_COARSE) - IDLE_MS * ET_NS_PER_MS;
	struct et_http_server_connection *first;
	bool overdue = false;
	while (!overdue && (first = TAILQ_FIRST(&http->idle)) != NULL &&
	       first->idle_since_ns <= latest_ns) {
		struct evhttp_connection *conn = &first->shared;
		et_http_enter(conn);
		overdue = waits_for_head(conn);
		if (overdue)
			et_exchange_drop(conn, EVREQ_HTTP_TIMEOUT);
		else
			et_http_not_idle(conn);
		et_http_leave(conn);
	}
	return overdue;
}

static void
close_if_idle(struct evhttp_connection *conn)
{
	if (!waits_for_head(conn))
		return;
	if (conn->reader.memory > 0 || evbuffer_get_length(conn->bev->input) > 0)
		et_http_start_head_deadline(conn);
	else
		et_exchange_drop(conn, EVREQ_HTTP_EOF);
}

void
et_http_close_when_idle(struct evhttp_connection *conn)
{
	struct et_http_server_connection *side = et_server_side(conn);
	if (side->idleness == ET_BUSY)
		return;
	int64_t idle_ms = (et_clock_ns(ET_CLOCK_COARSE) - side->idle_since_ns) / ET_NS_PER_MS;
	int64_t left_ms = (side->idleness == ET_IDLE_WHEN_NEW ? NEW_IDLE_MS : IDLE_MS) - idle_ms;
	left_ms = ET_MAX(left_ms, 0);
	struct timeval delay = { left_ms / 1000, left_ms % 1000 * 1000 };
	et_http_timer_set_internal(&side->head_deadline, &delay, close_if_idle);
}
