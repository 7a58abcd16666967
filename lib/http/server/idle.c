/* Clients that keep the server waiting. Unless the program has chosen a read timeout, each has a
 * deadline for its request's head. And when descriptors run out, the one that has been silent
 * longest is closed to make room.
 *
 * The server has two queues for that, oldest first: connections that wait for a head, and those
 * that wait for more of a body. An entry may be stale, since it is checked only when room is
 * needed. */
#include "http/server/server.h"

#include "http/bufferevent.h"
#include "sys/clock.h"

/* Before that, a burst's connections would push each other out unread. */
enum { HEAD_IDLE_MS = 250 };

/* An upload has more to lose, and a poor network can hold one up for seconds. */
enum { BODY_IDLE_MS = 10000 };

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
	/* The queues are the loop's, so a worker leaves a stale entry. */
	if (side->idle_queue == NULL || et_http_on_worker(conn->lock))
		return;
	TAILQ_REMOVE(side->idle_queue, side, idle_link);
	side->idle_queue = NULL;
}

static void
join_queue(struct evhttp_connection *conn, struct et_connection_list *queue)
{
	struct et_http_server_connection *side = et_server_side(conn);
	et_assert(!et_http_on_worker(conn->lock));
	et_http_not_idle(conn);
	side->idle_queue = queue;
	side->idle_since_ns = et_clock_ns(ET_CLOCK_COARSE);
	TAILQ_INSERT_TAIL(queue, side, idle_link);
}

void
et_http_idle_before_head(struct evhttp_connection *conn)
{
	join_queue(conn, &et_server_side(conn)->server->idle_before_head);
}

void
et_http_idle_in_body(struct evhttp_connection *conn)
{
	join_queue(conn, &et_server_side(conn)->server->idle_in_body);
}

/* An upload may since have ended, been paused or had a reply, and then silence is no fault. */
static bool
waits_for_client(const struct evhttp_connection *conn)
{
	if (et_http_was_taken_over(conn))
		return false;
	return et_http_is_reading_head(&conn->reader) ||
	       (et_exchange_state(conn) == ET_EXCHANGE_RECEIVING && (conn->bev->enabled & EV_READ));
}

/* Says whether it closed one. */
static bool
close_first_overdue(struct et_connection_list *queue, int64_t after_ms)
{
	int64_t latest_ns = et_clock_ns(ET_CLOCK_COARSE) - after_ms * ET_NS_PER_MS;
	struct et_http_server_connection *first;
	bool overdue = false;
	while (!overdue && (first = TAILQ_FIRST(queue)) != NULL &&
	       first->idle_since_ns <= latest_ns) {
		struct evhttp_connection *conn = &first->shared;
		et_http_enter(conn);
		overdue = waits_for_client(conn);
		if (overdue)
			et_exchange_drop(conn, EVREQ_HTTP_TIMEOUT);
		else
			et_http_not_idle(conn);
		et_http_leave(conn);
	}
	return overdue;
}

void
et_http_close_idlest(struct evhttp *http)
{
	if (!close_first_overdue(&http->idle_before_head, HEAD_IDLE_MS))
		close_first_overdue(&http->idle_in_body, BODY_IDLE_MS);
}
